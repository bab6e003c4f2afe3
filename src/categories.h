// Merging the ranks' dictionaries of a column into one, in ascending order.
#pragma once

#include "kernels/dictionary.h"
#include "src/comm.h"

typedef struct {
  ep_column values;      // on rank 0
  uint64_t count, total; // on this rank, and in all
  uint32_t *map;         // from this rank's codes; NULL if there were too many categories
} ep_categories;

// Gives up, and succeeds, if there are more than `most`.
ep_status ep_merge_dictionaries(ep_comm *comm, const ep_dictionary *mine, ep_kind kind, uint64_t most,
                                ep_categories *categories);
