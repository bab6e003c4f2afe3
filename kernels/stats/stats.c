#include "kernels/stats/stats.h"

#include "kernels/stats/steps.h"

enum { INTEGER_ID_SEED = 1, STRING_ID_SEED = 2, EDGE_SEED = 3 };

ep_status ep_gather_stats(ep_device *device, ep_kind kind, ep_column column, uint64_t count, ep_stats **groups) {
  const uint64_t group_count = ep_ceil_div(count, EP_ROW_GROUP);
  ep_stats_args a = {.column = column, .kind = kind, .count = count};
  EP_TRY(EP_SCRATCH(device, a.groups, group_count));
  EP_TRY(ep_run_summarize_group(device, group_count, &a));
  return EP_DOWNLOAD(device, *groups, a.groups, group_count);
}

ep_status ep_string_extremes(ep_device *device, ep_column column, uint64_t count, ep_column *extremes,
                             uint64_t *found) {
  ep_extremes_args a = {.column = column, .count = count};
  uint32_t least;
  EP_TRY(EP_FILLED(device, a.extremes, 0xFF, 2));
  EP_TRY(ep_run_offer_strings(device, ep_lane_count(count), &a));
  EP_TRY(ep_fetch(device, &least, a.extremes, sizeof least));
  *found = least == EP_NONE ? 0 : 2;
  EP_TRY(ep_gather_column(device, column, (ep_selection){a.extremes, *found}, &column));
  return ep_download_column(device, column, *found, extremes);
}

static ep_status add_to_digest(ep_device *device, ep_digest_args a, uint64_t *digest) {
  EP_TRY(EP_UPLOAD(device, a.digest, digest, 1));
  EP_TRY(ep_run_add_to_digest(device, ep_lane_count(a.count), &a));
  return ep_fetch(device, digest, a.digest, sizeof *digest);
}

ep_status ep_digest_vertices(ep_device *device, ep_column ids, uint64_t first, uint64_t count, uint64_t *digest) {
  return add_to_digest(
      device,
      (ep_digest_args){
          .values = ids, .first = first, .count = count, .seed = ids.bytes ? STRING_ID_SEED : INTEGER_ID_SEED},
      digest);
}

ep_status ep_digest_edges(ep_device *device, const uint64_t *keys, uint64_t count, uint64_t *digest) {
  return add_to_digest(device, (ep_digest_args){.keys = keys, .count = count, .seed = EDGE_SEED}, digest);
}

ep_status ep_digest_values(ep_device *device, const uint64_t *keys, ep_column values, uint64_t count, uint64_t seed,
                           uint64_t *digest) {
  return add_to_digest(device, (ep_digest_args){.keys = keys, .values = values, .count = count, .seed = seed}, digest);
}
