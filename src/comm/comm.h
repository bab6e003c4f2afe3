// The ranks of a job. Every function that takes an ep_comm, here and elsewhere, is collective unless it says otherwise.
//
// Each operation starts by asking whether any rank has failed. So a rank that fails just returns up to main, whose
// ep_agree meets the others' next operation, and they all leave with the lowest failed rank's message.
#pragma once

#include "kernels/runtime/device.h"

typedef struct {
  ep_device *device;
  int rank, size;
  int node_size; // ranks on this node
  bool uses_mpi, passes_device_memory;
  ep_status verdict; // once it is a failure, nothing more is sent
  uint64_t round_bytes, bytes_sent, collectives;
  ep_buffer outgoing, incoming, summands;
} ep_comm;

// Both can be asked before the ranks have met.
int ep_local_rank(void);
bool ep_mpi_may_use_cuda(void);

// The device need not be open yet.
ep_status ep_comm_open(ep_comm *comm, ep_device *device, ep_error *error);
void ep_comm_close(ep_comm *comm);

ep_status ep_agree(ep_comm *comm, ep_status mine);

// Gives EP_STOPPED on all ranks if a signal has come to any. They can still work together afterwards.
ep_status ep_stop_together(ep_comm *comm);

typedef enum { EP_REDUCE_SUM, EP_REDUCE_MAX, EP_REDUCE_OR } ep_reduction;

// These take host memory. Results go to host scratch.
ep_status ep_reduce(ep_comm *comm, uint64_t *values, uint64_t count, ep_reduction reduction);
ep_status ep_broadcast(ep_comm *comm, void *data, uint64_t bytes);
// Gives all ranks the data of the first that `has` any, and that rank; or comm->size if none has.
ep_status ep_take_first(ep_comm *comm, bool has, void *data, uint64_t bytes, int *first);
// Points `all` at every rank's `mine`, in rank order.
#define EP_ALLGATHER(comm, all, mine) ep_allgather(comm, &(all), mine, sizeof *(all))
ep_status ep_allgather(ep_comm *comm, void *pointer, const void *mine, uint64_t bytes);
// Where each rank's `count` elements start when all are put in rank order, and then their total.
ep_status ep_offsets(ep_comm *comm, uint64_t count, uint64_t **offsets);
// On rank 0, points `pointer` at every rank's bytes, and gives their offsets.
ep_status ep_gather_bytes(ep_comm *comm, const void *mine, uint64_t size, void *pointer, uint64_t **offsets);

// From the offsets of what goes to each rank, those of what comes from each.
ep_status ep_swap_offsets(ep_comm *comm, const uint64_t *sent, uint64_t **received);
// Sends elements [sent[r], sent[r + 1]) to rank r, in rounds of bounded size. The arrays may be in any memory.
ep_status ep_exchange(ep_comm *comm, const void *from, const uint64_t *sent, void *to, const uint64_t *received,
                      uint64_t width);

// These take device memory. The first makes every rank's array the sum of all.
ep_status ep_add_arrays(ep_comm *comm, uint64_t *values, uint64_t count);
// Sends to the rank `distance` after this one, and receives from the one as far before it, round the ring.
ep_status ep_pass_on(ep_comm *comm, int distance, const void *from, void *to, uint64_t bytes);
// Points `all` at every rank's elements, in rank order.
#define EP_SHARE(comm, all, mine, count, total) ep_share(comm, &(all), mine, count, sizeof *(all), total)
ep_status ep_share(ep_comm *comm, void *pointer, const void *mine, uint64_t count, uint64_t width, uint64_t *total);

// Not collective. The first of the elements that `rank` gets when `count` are dealt out evenly.
static inline uint64_t ep_even_start(const ep_comm *comm, uint64_t count, int rank) {
  const uint64_t ranks = (uint64_t)comm->size;
  return count / ranks * (uint64_t)rank + count % ranks * (uint64_t)rank / ranks;
}
