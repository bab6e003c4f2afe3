#include "src/snapshot/summary.h"

#include "io/schema/format.h"
#include "src/exchange/exchange.h"

enum { ATTRIBUTE_SEED = 4 };

static ep_status keep(ep_device *device, ep_text text, ep_text *kept) {
  uint8_t *copy;
  EP_TRY(EP_LASTING(device, copy, text.length));
  memcpy(copy, text.at, text.length);
  *kept = (ep_text){copy, text.length};
  return EP_OK;
}

static ep_status offer(ep_device *device, ep_extremes *extremes, ep_text least, ep_text greatest) {
  if (!extremes->has_strings || ep_compare_texts(least, extremes->least) < 0)
    EP_TRY(keep(device, least, &extremes->least));
  if (!extremes->has_strings || ep_compare_texts(greatest, extremes->greatest) > 0)
    EP_TRY(keep(device, greatest, &extremes->greatest));
  extremes->has_strings = true;
  return EP_OK;
}

ep_status ep_summarize(ep_device *device, const ep_manifest *m, uint32_t c, const uint64_t *keys, ep_column values,
                       uint64_t count, ep_stats **groups, ep_stats *shard, ep_extremes *extremes, uint64_t *digest) {
  const ep_column_spec *spec = ep_spec_of(m, c);
  const uint64_t seed =
      ep_is_attribute(m, c) ? ep_hash_word(ep_column_seed(spec), ATTRIBUTE_SEED) : ep_column_seed(spec);
  EP_TRY(ep_digest_values(device, keys, values, count, seed, digest));
  EP_TRY(ep_gather_stats(device, spec->type.kind, values, count, groups));
  for (uint64_t g = 0; g < ep_ceil_div(count, EP_ROW_GROUP); g++) ep_merge_stats(spec->type.kind, shard, &(*groups)[g]);
  if (spec->type.kind != EP_STRING) return EP_OK;
  ep_column both;
  uint64_t found;
  EP_TRY(ep_string_extremes(device, values, count, &both, &found));
  return found
             ? offer(device, extremes, ep_cell_text(both.cells[0], both.bytes), ep_cell_text(both.cells[1], both.bytes))
             : EP_OK;
}

ep_status ep_merge_extremes(ep_comm *comm, ep_extremes *extremes) {
  bool *has_strings;
  uint8_t *least, *greatest;
  uint64_t *least_at, *greatest_at;
  EP_TRY(EP_ALLGATHER(comm, has_strings, &extremes->has_strings));
  EP_TRY(ep_gather_bytes(comm, extremes->has_strings ? extremes->least.at : (const uint8_t *)"", extremes->least.length,
                         &least, &least_at));
  EP_TRY(ep_gather_bytes(comm, extremes->has_strings ? extremes->greatest.at : (const uint8_t *)"",
                         extremes->greatest.length, &greatest, &greatest_at));
  for (int r = 1; comm->rank == 0 && r < comm->size; r++)
    if (has_strings[r])
      EP_TRY(offer(comm->device, extremes, (ep_text){least + least_at[r], (uint32_t)(least_at[r + 1] - least_at[r])},
                   (ep_text){greatest + greatest_at[r], (uint32_t)(greatest_at[r + 1] - greatest_at[r])}));
  return EP_OK;
}
