#include "src/query/listed_ids.h"

#include "src/exchange/exchange.h"
#include "src/job/id_list.h"

// Each rank looks its own ids up in the list, so the numbers come out in order.
static ep_status match_list(ep_job *job, const ep_dealt_column *table, ep_id_list *list, uint64_t **numbers,
                            uint64_t *count) {
  ep_comm *comm = &job->comm;
  const ep_dictionary *distinct = &list->distinct;
  const uint64_t first = ep_even_share(comm, table->count).first, mine = ep_even_share(comm, table->count).count;
  uint32_t *codes;
  uint64_t *states, *found, *offsets, found_count = 0, meant;
  EP_TRY(EP_SCRATCH(comm->device, codes, mine));
  EP_TRY(ep_cuckoo_find(comm->device, &distinct->index, ep_dictionary_keys(distinct), table->mine, NULL, mine, codes));
  EP_TRY(EP_DOWNLOAD(comm->device, codes, codes, mine));
  if (table->mine.nulls) {
    uint8_t *erased;
    EP_TRY(EP_DOWNLOAD(comm->device, erased, table->mine.nulls, mine));
    for (uint64_t k = 0; k < mine; k++)
      if (erased[k]) codes[k] = EP_NONE;
  }
  EP_TRY(EP_HOST_SCRATCH(comm->device, states, distinct->count));
  memset(states, 0, distinct->count * sizeof *states);
  for (uint64_t k = 0; k < mine; k++)
    if (codes[k] != EP_NONE) states[codes[k]] = EP_IS_IN_GRAPH;
  if (list->line_count) EP_TRY(ep_reduce(comm, states, distinct->count, EP_REDUCE_OR));
  EP_TRY(ep_choose_meant_ids(list, states, &meant, &job->error));
  EP_TRY(EP_HOST_SCRATCH(comm->device, found, meant));
  for (uint64_t k = 0; k < mine && found_count < meant; k++)
    if (codes[k] != EP_NONE && states[codes[k]] & EP_IS_MEANT) found[found_count++] = first + k;
  EP_TRY(ep_gather_bytes(comm, found, found_count * sizeof *found, numbers, &offsets));
  *count = offsets[comm->size] / sizeof *found;
  EP_TRY(ep_broadcast(comm, count, sizeof *count));
  if (comm->rank != 0) *numbers = found;
  if (*count < meant)
    ep_warn(job, "%s of the %s listed ids are not in the graph", ep_format_count(meant - *count).text,
            ep_format_count(meant).text);
  return ep_broadcast(comm, *numbers, *count * sizeof *found);
}

ep_status ep_find_listed_ids(ep_job *job, const ep_dealt_column *table, const char *flag, const char *path,
                             uint64_t **numbers, uint64_t *count) {
  ep_id_list list = {.path = path, .strings = table->mine.bytes, .distinct = ep_dictionary_make()};
  ep_text text;
  EP_TRY(ep_read_id_file(&job->comm, flag, path, &text));
  ep_status status = ep_split_id_list(&job->device, text, &list);
  if (status == EP_OK) status = match_list(job, table, &list, numbers, count);
  ep_dictionary_free(&job->device, &list.distinct);
  return status;
}
