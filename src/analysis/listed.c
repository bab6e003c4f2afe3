#include "src/analysis/listed.h"

#include "src/job/id_list.h"

// On the host, for each distinct entry; EP_NONE if no vertex has it.
static ep_status find_numbers(ep_graph *graph, const ep_id_list *list, uint32_t **numbers) {
  ep_device *device = &graph->job->device;
  ep_key_batch batch = {.keys = ep_dictionary_keys(&list->distinct), .count = list->distinct.count};
  if (graph->schema->ids == EP_IDS_INDEX) {
    EP_TRY(EP_HOST_SCRATCH(device, *numbers, batch.count));
    for (uint64_t k = 0; k < list->count; k++)
      (*numbers)[list->codes[k]] = list->cells[k] < graph->vertices ? (uint32_t)list->cells[k] : EP_NONE;
    return EP_OK;
  }
  EP_TRY(EP_FILLED(device, batch.ops, EP_DELETE, batch.count));
  EP_TRY(ep_number_keys(&graph->job->comm, &graph->numbering, batch, 0, numbers));
  return EP_DOWNLOAD(device, *numbers, *numbers, batch.count);
}

static ep_status flag_list(ep_graph *graph, const char *flag, ep_id_list *list, bool end, uint8_t *flags) {
  ep_device *device = &graph->job->device;
  ep_selection found = {0};
  uint64_t *states, meant;
  EP_TRY(find_numbers(graph, list, &found.positions));
  EP_TRY(EP_HOST_SCRATCH(device, states, list->distinct.count));
  for (uint64_t k = 0; k < list->distinct.count; k++) states[k] = found.positions[k] != EP_NONE ? EP_IS_IN_GRAPH : 0;
  EP_TRY(ep_choose_meant_ids(list, states, &meant, device->error));
  for (uint64_t k = 0; k < list->count && end; k++)
    if (list->codes[k] != EP_NONE && states[list->codes[k]] == EP_IS_MEANT)
      return EP_FAIL(device->error,
                     "--%s %s lists '%s', but no vertex has that id; give each as the input spells it, with no header",
                     flag, list->path,
                     list->strings ? ep_excerpt_of(ep_cell_text(list->cells[k], list->text)).text
                                   : ep_format_cell((ep_type){.kind = EP_INT64}, list->cells[k]).text);
  if (!meant && !list->may_become_strings)
    return EP_MISUSE(device->error, "--%s %s lists no id; give one a line, or leave the option out", flag, list->path);
  for (uint64_t k = 0; k < list->distinct.count; k++)
    if (states[k] == (EP_IS_IN_GRAPH | EP_IS_MEANT)) found.positions[found.count++] = found.positions[k];
  EP_TRY(EP_UPLOAD(device, found.positions, found.positions, found.count));
  return ep_set_flags(device, flags, 1, found);
}

ep_status ep_flag_listed_vertices(ep_graph *graph, const char *flag, ep_argument argument, bool end, uint8_t **flags) {
  ep_device *device = &graph->job->device;
  ep_id_list list = {.path = argument.text,
                     .strings = graph->schema->string_ids,
                     .may_become_strings = !end && graph->schema->ids == EP_IDS_AUTO,
                     .distinct = ep_dictionary_make()};
  EP_TRY(EP_FILLED(device, *flags, 0, graph->vertices));
  ep_status status = ep_split_id_list(device, argument.list, &list);
  if (status == EP_OK) status = flag_list(graph, flag, &list, end, *flags);
  ep_dictionary_free(device, &list.distinct);
  return status;
}
