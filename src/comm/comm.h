// The ranks of a job. Every function that takes an ep_comm, here and elsewhere, is collective unless it says otherwise.
//
// Each operation starts with a meeting, which tells whether any rank has failed, and carries the data too if it is
// small. So a rank that fails just returns up to main, whose ep_agree meets the others' next operation, and they all
// leave with the lowest failed rank's message.
#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/portable.h"

enum { EP_MEETING_BYTES = 248 };

typedef struct {
  ep_device *device;
  int rank, size;
  int node_size; // ranks on this node
  bool uses_mpi;
  ep_status verdict; // once it is a failure, nothing more is sent
  uint64_t collectives;
  struct ep_meeting_slot *slots; // to each rank, and then from each
  struct ep_links *links;        // for exchanges, once ep_open_links has made them
} ep_comm;

// It can be asked before the ranks have met.
int ep_local_rank(void);

// The device need not be open yet.
ep_status ep_comm_open(ep_comm *comm, ep_device *device, ep_error *error);
void ep_comm_close(ep_comm *comm);

ep_status ep_agree(ep_comm *comm, ep_status mine);
// One collective, in which this rank says `bytes`, at most EP_MEETING_BYTES, to each rank and hears as many from each.
// Both arrays are on the host.
ep_status ep_meet(ep_comm *comm, const void *said, void *heard, uint64_t bytes);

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

// Not collective. The first of the elements that `rank` gets when `count` are dealt out evenly.
static inline uint64_t ep_even_start(const ep_comm *comm, uint64_t count, int rank) {
  return ep_start_of_part(count, (uint64_t)comm->size, (uint64_t)rank);
}

typedef struct {
  uint64_t first, count;
} ep_range;

// Not collective. This rank's elements.
static inline ep_range ep_even_share(const ep_comm *comm, uint64_t count) {
  const uint64_t first = ep_even_start(comm, count, comm->rank);
  return (ep_range){first, ep_even_start(comm, count, comm->rank + 1) - first};
}
