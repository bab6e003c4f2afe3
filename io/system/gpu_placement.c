#include "io/system/gpu_placement.h"

#include <stdbool.h>
#include <string.h>

static bool are_neighbours(const ep_rank_gpu *a, const ep_rank_gpu *b) {
  return *a->address && *b->address && strcmp(a->node, b->node) == 0;
}

static bool share_gpu(const ep_rank_gpu *a, const ep_rank_gpu *b) {
  return are_neighbours(a, b) && a->identity == b->identity;
}

uint64_t ep_count_sharers(const ep_rank_gpu *gpus_of_ranks, int ranks, int rank) {
  uint64_t sharers = 0;
  for (int r = 0; r < ranks; r++) sharers += share_gpu(&gpus_of_ranks[rank], &gpus_of_ranks[r]);
  return sharers;
}

static void put_node(FILE *out, const ep_rank_gpu *gpus_of_ranks, int ranks, int first) {
  int listed = 0, used = 0, gpus = 0;
  fprintf(out, "%s:", gpus_of_ranks[first].node);
  for (int r = first; r < ranks; r++) {
    if (!are_neighbours(&gpus_of_ranks[first], &gpus_of_ranks[r])) continue;
    int sharer = first;
    while (!share_gpu(&gpus_of_ranks[sharer], &gpus_of_ranks[r])) sharer++;
    used += sharer == r;
    if (gpus_of_ranks[r].gpus_on_node > gpus) gpus = gpus_of_ranks[r].gpus_on_node;
    fprintf(out, "%s rank %d has GPU %d (%s)", listed++ ? "," : "", r, gpus_of_ranks[r].ordinal,
            gpus_of_ranks[r].address);
  }
  putc('\n', out);
  if (listed > used && gpus > used)
    fprintf(out,
            "warning: on %s, %d ranks share %d GPU(s) while %d idle; let every rank see all of the node's GPUs, as "
            "--gpus-per-node does, and check CUDA_VISIBLE_DEVICES\n",
            gpus_of_ranks[first].node, listed, used, gpus - used);
}

void ep_put_placement(FILE *out, const ep_rank_gpu *gpus_of_ranks, int ranks) {
  for (int r = 0; r < ranks; r++) {
    int first = 0;
    while (first < r && !are_neighbours(&gpus_of_ranks[first], &gpus_of_ranks[r])) first++;
    if (first == r && *gpus_of_ranks[r].address) put_node(out, gpus_of_ranks, ranks, r);
  }
}
