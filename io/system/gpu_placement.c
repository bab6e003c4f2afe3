#include "io/system/gpu_placement.h"

#include <stdbool.h>
#include <string.h>

static bool are_neighbours(const ep_seat *a, const ep_seat *b) {
  return *a->address && *b->address && strcmp(a->node, b->node) == 0;
}

static bool share_gpu(const ep_seat *a, const ep_seat *b) {
  return are_neighbours(a, b) && a->identity == b->identity;
}

uint64_t ep_count_sharers(const ep_seat *seats, int ranks, int rank) {
  uint64_t sharers = 0;
  for (int r = 0; r < ranks; r++) sharers += share_gpu(&seats[rank], &seats[r]);
  return sharers;
}

static void put_node(FILE *out, const ep_seat *seats, int ranks, int first) {
  int seated = 0, used = 0, gpus = 0;
  fprintf(out, "%s:", seats[first].node);
  for (int r = first; r < ranks; r++) {
    if (!are_neighbours(&seats[first], &seats[r])) continue;
    int sharer = first;
    while (!share_gpu(&seats[sharer], &seats[r])) sharer++;
    used += sharer == r;
    if (seats[r].gpus_on_node > gpus) gpus = seats[r].gpus_on_node;
    fprintf(out, "%s rank %d has GPU %d (%s)", seated++ ? "," : "", r, seats[r].ordinal, seats[r].address);
  }
  putc('\n', out);
  if (seated > used && gpus > used)
    fprintf(out,
            "warning: on %s, %d ranks share %d GPU(s) while %d idle; let every rank see all of the node's GPUs, as "
            "--gpus-per-node does, and check CUDA_VISIBLE_DEVICES\n",
            seats[first].node, seated, used, gpus - used);
}

void ep_put_placement(FILE *out, const ep_seat *seats, int ranks) {
  for (int r = 0; r < ranks; r++) {
    int first = 0;
    while (first < r && !are_neighbours(&seats[first], &seats[r])) first++;
    if (first == r && *seats[r].address) put_node(out, seats, ranks, r);
  }
}
