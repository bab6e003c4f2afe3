// A snapshot's edges as inserts, with their original ids. Every rank reads its own edges of each block, and holds an
// even share of the ids.
#include "io/snapshot/snapshot.h"

#include <stdlib.h>

#include "io/input/columnar/shown.h"
#include "io/snapshot/edges.h"
#include "io/snapshot/files.h"

enum { END_BYTES = 48, VALUE_BYTES = 16 };

typedef struct {
  ep_snapshot snapshot;
  ep_split_plan plan;
  ep_column ids;
  uint64_t split_edges, position; // of the next block
  uint64_t first, count;          // this rank's split
  ep_device_table table;
} snapshot_state;

static snapshot_state *state_of(const ep_input *input) {
  return input->state;
}

static bool recognises(const ep_input *input, const ep_input_place *place) {
  (void)input;
  return place->is_folder;
}

static ep_status open_snapshot(ep_input *input, const char *folder) {
  snapshot_state *s = input->state = calloc(1, sizeof *s);
  if (!s) return EP_OUT_OF_HOST_MEMORY(input->device->error);
  EP_TRY(ep_snapshot_open(input->device, folder, input->snapshot = &s->snapshot));
  s->snapshot.porters.threads = input->threads;
  return EP_OK;
}

// The head is the digest, by which the other ranks know that they have the same graph.
static ep_status open_folder(ep_input *input, const ep_input_place *place) {
  EP_TRY(open_snapshot(input, place->name));
  const ep_manifest *m = &input->snapshot->manifest;
  for (uint64_t k = 0; k < ep_file_count(m); k++) EP_TRY(ep_check_shard(input->snapshot, k, &input->facts.size));
  memcpy(input->buffers->head.data, &m->digest, input->facts.head_size = sizeof m->digest);
  return EP_OK;
}

static ep_status describe(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                          ep_dialect *d) {
  (void)schema;
  if (!input->state) EP_TRY(open_snapshot(input, d->name));
  const ep_manifest *m = &input->snapshot->manifest;
  if (ep_load64(head->text) != m->digest) return ep_input_changed(d->name, input->device->error);
  head->at = head->size;
  d->format_name = "a snapshot";
  d->row_word = "edge";
  d->is_strict = d->unordered = true;
  d->syntax = ep_plain_syntax(',');
  d->stored = &m->schema;
  if (options->is_for_vertices || !m->schema.settled) return EP_OK; // it has no rows to parse
  if (m->schema.column_count > EP_MAX_FIELDS - EP_FIRST_STORED_FIELD)
    return EP_FAIL(input->device->error, "%s has more than %d columns with its ends, which is the limit of an input",
                   d->name, EP_MAX_FIELDS);
  d->header.count = d->field_count = EP_FIRST_STORED_FIELD + m->schema.column_count;
  EP_TRY(EP_HOST_SCRATCH(input->device, d->header.items, d->field_count));
  for (uint32_t k = 0; k < d->field_count; k++) {
    const ep_column_spec *column = k < EP_FIRST_STORED_FIELD ? NULL : &m->schema.columns[k - EP_FIRST_STORED_FIELD];
    d->header.items[k] = column ? column->name : ep_role_names[k];
    if (!column || column->typed)
      d->kinds[k] = ep_pack_type(column ? column->type : (ep_type){.kind = ep_id_kind(&m->schema)});
  }
  return EP_OK;
}

static bool is_read(const snapshot_state *s, uint32_t field) {
  return s->plan.fields && s->plan.fields[field].role != EP_ROLE_DROPPED;
}

static ep_status start(ep_input *input, const ep_split_plan *plan) {
  snapshot_state *s = state_of(input);
  const ep_manifest *m = &s->snapshot.manifest;
  const uint64_t ranks = (uint64_t)plan->ranks, first = ep_start_of_part(m->vertices, ranks, (uint64_t)plan->rank);
  s->plan = *plan;
  s->position = plan->starts_at_border ? ep_min(plan->border, m->edges) : 0;
  s->split_edges =
      ep_clamp(plan->most_bytes / (END_BYTES + VALUE_BYTES * m->schema.column_count), 1, m->edges / ranks + 1);
  EP_TRY(ep_read_ids(&s->snapshot, first, ep_start_of_part(m->vertices, ranks, (uint64_t)plan->rank + 1) - first,
                     &s->ids));
  s->ids.nulls = NULL; // no edge has an erased end
  return EP_OK;
}

static ep_status fetch(ep_input *input, ep_split_summary *summary) {
  snapshot_state *s = state_of(input);
  const uint64_t edges = s->snapshot.manifest.edges,
                 last = s->position < s->plan.border ? ep_min(s->plan.border, edges) : edges;
  s->first = ep_min(s->position + s->split_edges * (uint64_t)s->plan.rank, last);
  s->count = ep_min(s->split_edges, last - s->first);
  s->position = ep_min(s->position + s->split_edges * (uint64_t)s->plan.ranks, last);
  *summary = (ep_split_summary){.length = s->count, .is_last = s->position == edges};
  return EP_OK;
}

// An undirected edge comes once.
static ep_status choose_edges(snapshot_state *s, uint64_t **keys, ep_selection *chosen) {
  ep_device *device = s->snapshot.device;
  ep_ends_args a = {.one_direction = s->snapshot.manifest.schema.undirected};
  EP_TRY(ep_read_keys(&s->snapshot, s->first, s->count, keys));
  a.keys = *keys;
  EP_TRY(EP_FILLED(device, a.ops, EP_INSERT, s->count));
  EP_TRY(EP_SCRATCH(device, a.wanted, s->count));
  EP_TRY(ep_run_test_ends(device, s->count, &a));
  EP_TRY(ep_select(device, a.wanted, s->count, chosen));
  return EP_GATHER(device, *keys, a.keys, *chosen);
}

// A table's strings lie in one array.
static ep_status join_strings(ep_device *device, ep_device_table *table, uint32_t fields) {
  ep_packed_strings *packed;
  EP_TRY(EP_HOST_SCRATCH(device, packed, fields));
  for (uint32_t k = 0; k < fields; k++) {
    packed[k] = (ep_packed_strings){0};
    if (table->columns[k].column.type.kind == EP_STRING && table->columns[k].column.values.cells)
      EP_TRY(ep_pack_strings(device, table->columns[k].column.values, table->rows, &packed[k]));
    table->size += packed[k].size;
  }
  EP_TRY(EP_SCRATCH(device, table->bytes, table->size + EP_CONSTANT_ROOM));
  for (uint64_t k = 0, at = 0; k < fields; at += packed[k++].size) {
    if (!packed[k].offsets) continue;
    EP_TRY(ep_copy(device, table->bytes + at, packed[k].bytes, packed[k].size));
    EP_TRY(ep_point_at_strings(device, packed[k].offsets, table->rows, at, table->columns[k].column.values.cells));
  }
  return EP_OK;
}

static ep_status find_rows(ep_input *input, uint64_t state, uint64_t *lines) {
  (void)state;
  snapshot_state *s = state_of(input);
  const ep_manifest *m = &s->snapshot.manifest;
  const uint32_t fields = s->plan.dialect->field_count;
  ep_selection chosen;
  ep_column ends;
  uint64_t *keys;
  EP_TRY(choose_edges(s, &keys, &chosen));
  s->table = (ep_device_table){.rows = *lines = chosen.count, .is_strict = true};
  EP_TRY(EP_HOST_SCRATCH(input->device, s->table.columns, fields));
  EP_TRY(s->plan.look_up_ends(s->plan.of_ranks, s->ids, m->vertices, keys, chosen.count, &ends));
  for (uint32_t k = 0; k < fields; k++) {
    ep_typed_column *column = &s->table.columns[k].column;
    s->table.columns[k] = (ep_table_column){0};
    if (k < EP_FIRST_STORED_FIELD) {
      *column =
          (ep_typed_column){.type.kind = ep_id_kind(&m->schema), .values = ep_column_from(ends, k * chosen.count)};
    } else if (is_read(s, k)) {
      column->type = m->schema.columns[k - EP_FIRST_STORED_FIELD].type;
      EP_TRY(ep_read_values(&s->snapshot, k - EP_FIRST_STORED_FIELD, s->first, s->count, &column->values));
      EP_TRY(ep_gather_column(input->device, column->values, chosen, &column->values));
    }
  }
  return join_strings(input->device, &s->table, fields);
}

static ep_status decode(ep_input *input, const ep_row_plan *plan, ep_parsed_slice *parsed) {
  return ep_take_table_rows(input->device, &state_of(input)->table, plan, parsed);
}

static ep_status show(const ep_input *input, ep_selection selected, ep_shown_rows *shown) {
  const snapshot_state *s = state_of(input);
  return ep_show_device_rows(input->device, &s->table, s->plan.dialect->field_count, selected, shown);
}

// Progress goes by the size of the index.
static uint64_t consumed(const ep_input *input, uint64_t offset) {
  const double share = (double)offset / (double)ep_max(input->snapshot->manifest.edges, 1);
  return input->file ? (uint64_t)((double)input->file->size * share) : 0;
}

static void close_folder(ep_input *input) {
  ep_snapshot_close(&state_of(input)->snapshot);
  free(input->state);
}

const ep_input_format ep_snapshot_format = {.is_shared = true,
                                            .index = EP_INDEX_NAME,
                                            .recognises = recognises,
                                            .open = open_folder,
                                            .describe = describe,
                                            .start = start,
                                            .fetch = fetch,
                                            .find_rows = find_rows,
                                            .decode = decode,
                                            .show = show,
                                            .consumed = consumed,
                                            .close = close_folder};
