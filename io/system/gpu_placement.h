// Words for which rank has which GPU.
#pragma once

#include <stdint.h>
#include <stdio.h>

typedef struct {
  char node[64];
  char address[16];  // the GPU's place on the bus, or "" for a rank without one
  uint64_t identity; // the same for ranks that share it
  int ordinal;
  int gpus_on_node; // that the job may use
} ep_rank_gpu;

// How many ranks, with this one, use its GPU.
uint64_t ep_count_sharers(const ep_rank_gpu *gpus_of_ranks, int ranks, int rank);
// A line for each node with GPUs, and a warning for each where ranks share one while another idles.
void ep_put_placement(FILE *out, const ep_rank_gpu *gpus_of_ranks, int ranks);
