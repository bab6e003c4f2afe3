#include "src/ids.h"

#include <inttypes.h>

#include "io/dialect.h"
#include "kernels/run.h"
#include "src/route.h"

ep_status ep_load_id_table(ep_comm *comm, ep_snapshot *snapshot, ep_id_table *table) {
  EP_TRY(EP_HOST_SCRATCH(comm->device, table->starts, (uint64_t)comm->size + 1));
  for (int r = 0; r <= comm->size; r++) table->starts[r] = ep_even_start(comm, snapshot->manifest.vertices, r);
  return ep_read_ids(snapshot, table->starts[comm->rank], table->starts[comm->rank + 1] - table->starts[comm->rank],
                     &table->mine);
}

ep_status ep_look_up_ids(ep_comm *comm, const ep_id_table *table, uint64_t *keys, uint64_t count, ep_column *ids) {
  ep_number_args a = {.first = table->starts[comm->rank]};
  ep_route route;
  uint64_t *numbers;
  EP_TRY(EP_SCRATCH(comm->device, numbers, 2 * count));
  EP_TRY(ep_run_split_key(comm->device, count,
                          &(ep_csr_args){.keys = keys, .srcs = numbers, .dsts = numbers + 1, .stride = 2}));
  EP_TRY(ep_plan_route_by_range(comm, numbers, 2 * count, table->starts, &route));
  EP_TRY(EP_SEND(&route, a.wide, numbers));
  EP_TRY(EP_SCRATCH(comm->device, a.narrow, route.arrived));
  EP_TRY(ep_run_narrow_number(comm->device, route.arrived, &a));
  EP_TRY(ep_gather_column(comm->device, table->mine, (ep_selection){a.narrow, route.arrived}, ids));
  return ep_reply_column(&route, *ids, ids);
}

enum { MOST_LIST_BYTES = 1 << 30 };

static ep_status read_whole(ep_device *device, const char *path, ep_buffer *text, uint64_t *size) {
  ep_input input = {0};
  ep_status status = ep_buffer_reserve(device, text, EP_HEAD_BYTES, 0);
  if (status == EP_OK) status = ep_open_input(device, path, NULL, text->data, &input);
  for (*size = input.facts.head_size; status == EP_OK && *size == text->bytes;) {
    uint64_t got = 0;
    if (*size >= MOST_LIST_BYTES)
      status = EP_FAIL(device->error, "--only-src %s is longer than the limit of 1 GiB", path);
    else
      status = ep_buffer_reserve(device, text, 2 * *size, *size);
    if (status == EP_OK)
      status = ep_source_fill(input.text, (uint8_t *)text->data + *size, text->bytes - *size, &got, device->error);
    *size += got;
  }
  ep_close_input(&input);
  return status;
}

// Strings are unquoted where they stand. With no cells, it only counts.
static ep_status split_list(uint8_t *text, uint64_t size, const char *path, bool strings, uint64_t *cells,
                            uint64_t *count, ep_error *error) {
  ep_head head = {
      .text = text, .size = size, .at = ep_starts_with_bom((ep_text){text, (uint32_t)size}) ? 3 : 0, .line = 1};
  // A string id may start with # too, so among those only a blank after it makes a comment.
  if (!strings) ep_skip_comments(&head);
  while (head.at + 1 < size && (text[head.at] == '#' || text[head.at] == '%') && text[head.at + 1] == ' ')
    ep_take_line(&head);
  for (*count = 0; head.at < size; ep_take_line(&head)) {
    for (bool more = true; more;) {
      ep_cursor cursor = ep_row_cursor(text, head.at, size, ' ');
      const ep_field field = ep_next_field(&cursor);
      const uint64_t offset = (uint64_t)(field.text.at - text);
      uint64_t cell = 0;
      more = cursor.more;
      head.at = cursor.at;
      if (field.text.length == 0) continue;
      if (cursor.fault || (!strings && !ep_parse_plain_integer(field.text, &cell)))
        return EP_FAIL(error,
                       "%s, line %" PRIu64
                       ": '%s' is not an id of this graph's kind; part the ids with blanks or line ends",
                       path, head.line, ep_excerpt_of(field.text).text);
      if (cells) cells[*count] = strings ? ep_string_cell(offset, ep_unquote(field, text + offset)) : cell;
      ++*count;
    }
  }
  return EP_OK;
}

static ep_status load_list(ep_comm *comm, const char *path, bool strings, ep_buffer *text, ep_dictionary *listed) {
  ep_device *device = comm->device;
  uint64_t size = 0;
  if (comm->rank == 0) EP_TRY(read_whole(device, path, text, &size));
  EP_TRY(ep_broadcast(comm, &size, sizeof size));
  EP_TRY(ep_buffer_reserve(device, text, size, 0));
  EP_TRY(ep_broadcast(comm, text->data, size));
  ep_column host = {.bytes = strings ? text->data : NULL};
  ep_key_batch batch;
  uint32_t *codes;
  EP_TRY(split_list(text->data, size, path, strings, NULL, &batch.count, device->error));
  EP_TRY(EP_HOST_SCRATCH(device, host.cells, batch.count));
  EP_TRY(split_list(text->data, size, path, strings, host.cells, &batch.count, device->error));
  EP_TRY(ep_upload_column(device, host, batch.count, size, &batch.keys));
  EP_TRY(EP_FILLED(device, batch.ops, EP_INSERT, batch.count));
  EP_TRY(EP_SCRATCH(device, codes, batch.count));
  return ep_dictionary_encode(device, listed, batch, codes, &(ep_selection){0});
}

// Each rank looks its own ids up in the list, so the numbers come out in order.
static ep_status match_list(ep_job *job, const ep_id_table *table, const ep_dictionary *listed, uint64_t **numbers,
                            uint64_t *count) {
  ep_comm *comm = &job->comm;
  const uint64_t first = table->starts[comm->rank], mine = table->starts[comm->rank + 1] - first;
  uint32_t *codes;
  uint64_t *found, *offsets, found_count = 0;
  EP_TRY(EP_SCRATCH(comm->device, codes, mine));
  EP_TRY(ep_cuckoo_find(comm->device, &listed->index, ep_dictionary_keys(listed), table->mine, NULL, mine, codes));
  EP_TRY(EP_DOWNLOAD(comm->device, codes, codes, mine));
  EP_TRY(EP_HOST_SCRATCH(comm->device, found, listed->count));
  for (uint64_t k = 0; k < mine && found_count < listed->count; k++)
    if (codes[k] != EP_NONE) found[found_count++] = first + k;
  EP_TRY(ep_gather_bytes(comm, found, found_count * sizeof *found, numbers, &offsets));
  *count = offsets[comm->size] / sizeof *found;
  EP_TRY(ep_broadcast(comm, count, sizeof *count));
  if (comm->rank != 0) *numbers = found;
  if (*count < listed->count)
    ep_say(job, "%s of the %s listed ids are not in the graph", ep_spell_count(listed->count - *count).text,
           ep_spell_count(listed->count).text);
  return ep_broadcast(comm, *numbers, *count * sizeof *found);
}

ep_status ep_find_listed_ids(ep_job *job, const ep_id_table *table, const char *path, uint64_t **numbers,
                             uint64_t *count) {
  ep_buffer text = {0};
  ep_dictionary listed = ep_dictionary_make();
  ep_status status = load_list(&job->comm, path, table->mine.bytes, &text, &listed);
  if (status == EP_OK) status = match_list(job, table, &listed, numbers, count);
  ep_dictionary_free(&job->device, &listed);
  ep_buffer_free(&job->device, &text);
  return status;
}
