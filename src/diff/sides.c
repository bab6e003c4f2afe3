#include "src/diff/sides.h"

#include "io/schema/format.h"
#include "io/schema/widen.h"
#include "kernels/query/diff_steps.h"
#include "kernels/query/ends.h"
#include "src/graph/numbering.h"
#include "src/snapshot/load.h"

static const ep_type INTEGERS = {.kind = EP_INT64}, STRINGS = {.kind = EP_STRING};

ep_comparison ep_comparison_make(ep_job *job) {
  return (ep_comparison){job,
                         {{.scan.job = job}, {.scan.job = job}},
                         EP_DEVICE_BUFFER,
                         EP_DEVICE_BUFFER,
                         EP_DEVICE_BUFFER,
                         EP_DEVICE_BUFFER,
                         0};
}

void ep_comparison_free(ep_comparison *c) {
  ep_buffer *all[] = {&c->keys, &c->hashes, &c->verdicts, &c->places};
  for (size_t k = 0; k < sizeof all / sizeof *all; k++) ep_buffer_free(&c->job->device, all[k]);
  for (int side = EP_EARLIER; side <= EP_LATER; side++) ep_snapshot_close(&c->sides[side].scan.snapshot);
}

static const ep_schema *schema_of(const ep_comparison *c, int side) {
  return &c->sides[side].scan.snapshot.manifest.schema;
}

static const char *describe_edges(const ep_schema *schema) {
  return schema->parallel ? "parallel edges" : *schema->roles[EP_EDGE_ID] ? "edges with ids" : "one edge for each pair";
}

static ep_status require_same_model(const ep_comparison *c, const char *const *folders) {
  const ep_schema *a = schema_of(c, EP_EARLIER), *b = schema_of(c, EP_LATER);
  if (a->undirected != b->undirected)
    return EP_MISUSE(&c->job->error,
                     "%s is undirected, but %s is directed; compare with what `ingest %s --undirected` makes of it",
                     folders[b->undirected], folders[a->undirected], folders[a->undirected]);
  if (a->parallel == b->parallel && strcmp(a->roles[EP_EDGE_ID], b->roles[EP_EDGE_ID]) == 0) return EP_OK;
  if (*a->roles[EP_EDGE_ID] && *b->roles[EP_EDGE_ID])
    return EP_MISUSE(&c->job->error,
                     "%s has its edges' ids in '%s', but %s in '%s'; ingest one into a new folder with --rename",
                     folders[0], a->roles[EP_EDGE_ID], folders[1], b->roles[EP_EDGE_ID]);
  return EP_MISUSE(&c->job->error,
                   "%s has %s, but %s has %s; compare graphs that were ingested with the same --parallel or --edge-id",
                   folders[0], describe_edges(a), folders[1], describe_edges(b));
}

static ep_status require_columns_of(const ep_comparison *c, int side, const char *const *folders) {
  const ep_schema *own = schema_of(c, side);
  for (const ep_column_spec *column = own->columns; column < own->columns + own->column_count; column++) {
    const ep_column_spec *other = ep_find_column(schema_of(c, !side), column->name);
    const ep_excerpt name = ep_excerpt_of(ep_text_of(column->name));
    if (!other)
      return EP_MISUSE(
          &c->job->error,
          "%s has the column '%s', but %s lacks it; to compare the others, ingest %s into a new folder with --keep",
          folders[side], name.text, folders[!side], folders[side]);
    if (column->typed && other->typed && !column->holds_ids && !ep_same_type(column->type, other->type))
      return EP_MISUSE(
          &c->job->error, "'%s' is %s in %s, but %s in %s; ingest one into a new folder with the other's --type",
          name.text, ep_name_type(column->type).text, folders[side], ep_name_type(other->type).text, folders[!side]);
  }
  return EP_OK;
}

ep_status ep_open_sides(ep_comparison *c, const char *const folders[2]) {
  for (int side = EP_EARLIER; side <= EP_LATER; side++)
    EP_TRY(ep_open_snapshot(c->job, folders[side], &c->sides[side].scan.snapshot, &(uint64_t){0}));
  EP_TRY(require_same_model(c, folders));
  for (int side = EP_EARLIER; side <= EP_LATER; side++) EP_TRY(require_columns_of(c, side, folders));
  const ep_schema *later = schema_of(c, EP_LATER);
  for (int side = EP_EARLIER; side <= EP_LATER; side++) {
    const ep_schema *own = schema_of(c, side);
    EP_TRY(EP_LASTING(&c->job->device, c->sides[side].columns, later->column_count));
    for (uint32_t k = 0; k < later->column_count; k++)
      c->sides[side].columns[k] = (uint32_t)(ep_find_column(own, later->columns[k].name) - own->columns);
  }
  return EP_OK;
}

ep_type ep_common_type(const ep_comparison *c, uint32_t column) {
  const ep_column_spec *earlier = &schema_of(c, EP_EARLIER)->columns[c->sides[EP_EARLIER].columns[column]],
                       *later = &schema_of(c, EP_LATER)->columns[column];
  return !later->typed || earlier->type.kind == EP_STRING ? earlier->type : later->type;
}

ep_status ep_read_common(ep_comparison *c, int side, const ep_scanned_window *window, uint32_t column,
                         ep_selection wanted, ep_column *values) {
  const uint32_t own = c->sides[side].columns[column];
  const ep_column_spec *spec = &schema_of(c, side)->columns[own];
  EP_TRY(ep_read_wanted(&c->sides[side].scan, window, own, wanted, values));
  if (ep_common_type(c, column).kind != EP_STRING || spec->type.kind == EP_STRING) return EP_OK;
  if (spec->typed) return ep_widen_column(&c->job->device, spec->name, spec->type, STRINGS, wanted.count, values);
  values->bytes = values->nulls;
  return EP_OK;
}

typedef struct {
  ep_comparison *comparison;
  ep_numbering vertices, edge_ids; // of both sides together
  ep_dealt_column numbers;         // those, by the current side's own
} reading;

static ep_status number_values(ep_comm *comm, ep_numbering *numbering, ep_column keys, uint64_t count,
                               uint64_t **wide) {
  ep_key_batch batch = {{keys.cells, NULL, keys.bytes}, NULL, count};
  ep_selection numbers = {.count = count};
  EP_TRY(ep_ops_of_values(comm->device, keys, count, &batch.ops));
  EP_TRY(ep_number_keys(comm, numbering, batch, 0, &numbers.positions));
  return ep_widen_numbers(comm->device, numbers, 0, wide);
}

static ep_status number_vertices(reading *r, const ep_dealt_column *ids) {
  ep_comm *comm = &r->comparison->job->comm;
  const uint64_t mine = ep_even_share(comm, ids->count).count, window = ep_loading_window(r->comparison->job, 2);
  r->numbers = (ep_dealt_column){.count = ids->count};
  EP_TRY(EP_SCRATCH(comm->device, r->numbers.mine.cells, mine));
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  for (uint64_t done = 0; done < ep_ceil_div(ids->count, (uint64_t)comm->size); done += window) {
    const uint64_t first = ep_min(done, mine), count = ep_min(window, mine - first);
    uint64_t *numbers;
    EP_TRY(number_values(comm, &r->vertices, ep_column_from(ids->mine, first), count, &numbers));
    EP_TRY(ep_copy(comm->device, r->numbers.mine.cells + first, numbers, count * sizeof *numbers));
    ep_rewind_scratch(comm->device, mark);
  }
  return EP_OK;
}

// An edge's key is its id if it has one, and its ends then count among its values.
static ep_status read_window(reading *r, int side, uint64_t round) {
  ep_comparison *c = r->comparison;
  ep_comm *comm = &c->job->comm;
  ep_device *device = comm->device;
  const ep_schema *schema = schema_of(c, EP_LATER);
  ep_scanned_window window;
  ep_selection wanted;
  ep_column ends;
  uint64_t *places;
  EP_TRY(ep_scan_wanted(&c->sides[side].scan, round, &window, &wanted));
  EP_TRY(ep_look_up_ends(comm, &r->numbers, window.keys, wanted.count, &ends));
  ep_edge_print_args a = {ends.cells, wanted.count, schema->undirected, .out = window.keys};
  EP_TRY(ep_run_join_ends(device, a.count, &a));
  EP_TRY(EP_UPLOAD(device, a.out, window.keys, a.count));
  for (uint32_t k = 0; k < schema->column_count; k++) {
    EP_TRY(ep_read_common(c, side, &window, k, wanted, &a.values));
    if (!schema->columns[k].holds_ids)
      EP_TRY(ep_run_hash_value(device, a.count, &a));
    else if (ep_common_type(c, k).kind == EP_STRING)
      EP_TRY(number_values(comm, &r->edge_ids, a.values, a.count, &window.keys));
    else
      window.keys = a.values.cells;
  }
  const uint64_t kept = c->count * sizeof *a.out, bytes = a.count * sizeof *a.out;
  c->count += a.count;
  EP_TRY(ep_buffer_append(device, &c->keys, kept, window.keys, bytes));
  EP_TRY(ep_buffer_append(device, &c->hashes, kept, a.out, bytes));
  if (!schema->parallel) return EP_OK;
  EP_TRY(ep_widen_numbers(device, wanted, window.range.first | (side ? EP_LATER_SIDE : 0), &places));
  return ep_buffer_append(device, &c->places, kept, places, bytes);
}

static ep_status read_side(reading *r, int side) {
  ep_comparison *c = r->comparison;
  ep_device *device = &c->job->device;
  ep_side *s = &c->sides[side];
  ep_dealt_column *ids = &s->scan.ids;
  EP_TRY(ep_plan_scan(&s->scan, true, ep_window(c->job, schema_of(c, side)->column_count)));
  if (!schema_of(c, side)->string_ids && schema_of(c, !side)->string_ids)
    EP_TRY(
        ep_widen_column(device, "id", INTEGERS, STRINGS, ep_even_share(&c->job->comm, ids->count).count, &ids->mine));
  const ep_scratch_mark before = ep_mark_scratch(device);
  EP_TRY(number_vertices(r, ids));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  s->first = c->count;
  for (uint64_t round = 0; round < s->scan.rounds; round++, ep_rewind_scratch(device, mark))
    EP_TRY(read_window(r, side, round));
  s->count = c->count - s->first;
  ep_rewind_scratch(device, before);
  return EP_OK;
}

ep_status ep_read_sides(ep_comparison *c) {
  reading r = {c, ep_numbering_make(), ep_numbering_make(), {{0}, 0}};
  ep_status status = read_side(&r, EP_EARLIER);
  if (status == EP_OK) status = read_side(&r, EP_LATER);
  ep_numbering_free(&c->job->device, &r.vertices);
  ep_numbering_free(&c->job->device, &r.edge_ids);
  return status;
}
