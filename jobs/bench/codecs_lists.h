// The sorted lists that the codecs are timed on, in host scratch.
#pragma once

#include "jobs/bench/bench.h"

enum { EP_LIST_UNIVERSE_BITS = 29 };

typedef struct {
  uint64_t *values; // the lists, one after another
  uint64_t count, lists;
} ep_lists;

// One list of distinct values below 2^29.
ep_status ep_draw_list(ep_bench *bench, bool clustered, uint64_t count, ep_lists *list);
// The lists of the terms that the queries name, each once and in the collection's order.
ep_status ep_read_queried_lists(ep_bench *bench, ep_lists *lists);
