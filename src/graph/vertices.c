#include "src/graph/vertices.h"

#include "kernels/dictionary/dictionary_steps.h"

ep_status ep_find_vertex(ep_graph *graph, const char *id, uint32_t *number) {
  ep_comm *comm = &graph->job->comm;
  const ep_text text = ep_text_of(id);
  const bool strings = graph->schema->string_ids;
  uint64_t cell = ep_string_cell(0, text.length);
  *number = EP_NONE;
  if (!strings && !ep_parse_plain_integer(text, &cell)) return EP_OK;
  if (graph->schema->ids == EP_IDS_INDEX) {
    if (cell < graph->vertices) *number = (uint32_t)cell;
    return EP_OK;
  }
  ep_key_batch batch = {.count = 1};
  uint32_t *numbers;
  EP_TRY(ep_upload_column(comm->device, (ep_column){.cells = &cell, .bytes = strings ? (uint8_t *)id : NULL}, 1,
                          text.length, &batch.keys));
  EP_TRY(EP_FILLED(comm->device, batch.ops, EP_DELETE, 1));
  EP_TRY(ep_number_keys(comm, &graph->numbering, batch, 0, &numbers));
  return ep_fetch(comm->device, number, numbers, sizeof *number);
}

ep_status ep_require_vertex(ep_graph *graph, const char *flag, const char *id, uint32_t *number) {
  EP_TRY(ep_find_vertex(graph, id, number));
  if (*number != EP_NONE) return EP_OK;
  return EP_FAIL(&graph->job->error, "--%s %s: no vertex has that id; give one as the input spells it, without quotes",
                 flag, ep_excerpt_of(ep_text_of(id)).text);
}

ep_status ep_name_vertex(ep_graph *graph, uint32_t number, ep_excerpt *name) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  const ep_numbering *numbering = &graph->numbering;
  ep_column id = {.cells = &(uint64_t){number}};
  uint32_t code = number;
  if (graph->schema->ids != EP_IDS_INDEX) {
    if (ep_lists_numbers(comm, numbering)) {
      ep_search_args a = {numbering->owned.numbers.data, number, NULL};
      EP_TRY(EP_FILLED(device, a.position, 0xFF, 1));
      EP_TRY(ep_run_search_number(device, numbering->owned.keys.count, &a));
      EP_TRY(ep_fetch(device, &code, a.position, sizeof code));
    }
    if (code != EP_NONE)
      EP_TRY(ep_download_column(device, ep_column_from(ep_dictionary_keys(&numbering->owned.keys), code), 1, &id));
  }
  const ep_formatted digits = ep_format_cell((ep_type){.kind = EP_INT64}, id.cells[0]);
  ep_excerpt mine = ep_excerpt_of(id.bytes ? ep_cell_text(id.cells[0], id.bytes) : ep_text_of(digits.text)), *all;
  if (code == EP_NONE) *mine.text = 0;
  EP_TRY(EP_ALLGATHER(comm, all, &mine));
  int owner = 0;
  while (owner + 1 < comm->size && !*all[owner].text) owner++;
  *name = all[owner];
  return EP_OK;
}
