// Merging the ranks' dictionaries of a column into one, in ascending order. Each rank sorts one range of the values.
#pragma once

#include "kernels/dictionary/dictionary.h"
#include "src/comm/comm.h"

typedef struct {
  ep_column values;      // this rank's stretch
  uint64_t *counts;      // of the edges that have each
  uint64_t count, total; // on this rank, and in all
  bool is_spread;        // else rank 0 has them all
  uint32_t *map;         // from this rank's codes; NULL if there were too many categories
} ep_categories;

// `counts`, on the host, are by this rank's codes. Gives up, and succeeds, if there are more than `most` categories.
ep_status ep_merge_dictionaries(ep_comm *comm, const ep_dictionary *mine, const uint64_t *counts, ep_kind kind,
                                uint64_t most, ep_categories *categories);
