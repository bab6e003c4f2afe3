#include "src/exchange/exchange.h"

#include <limits.h>

#include "kernels/runtime/portable.h"
#include "kernels/runtime/tunable.h"

// Pinning memory is slow, and /dev/shm may be small.
enum { SMALLEST_ROUND = 64 << 10, GPU_ROUND = 128 << 20, HOST_ROUND = 8 << 20, MPI_ROUND = 16 << 20 };

typedef struct ep_links {
  ep_transport *node, *mpi; // the first may be NULL
} links;

static uint64_t size_round(uint64_t batch_bytes, uint64_t most) {
  return ep_clamp(ep_tunable("EDGEPACK_ROUND_BYTES", ep_clamp(batch_bytes / 2, SMALLEST_ROUND, most)), 1, INT_MAX / 2);
}

ep_status ep_open_links(ep_comm *comm, ep_transport_choice choice, uint64_t batch_bytes, ep_error *reason) {
  uint64_t facts[] = {comm->node_size > 1, !comm->device->is_gpu, choice == EP_TRANSPORT_MPI};
  *reason->message = 0;
  if (comm->size == 1) return EP_OK;
  EP_TRY(EP_LASTING(comm->device, comm->links, 1));
  EP_TRY(ep_reduce(comm, facts, sizeof facts / sizeof *facts, EP_REDUCE_OR));
  if (facts[0] && !facts[2])
    EP_TRY(ep_open_node_transport(comm, size_round(batch_bytes, facts[1] ? HOST_ROUND : GPU_ROUND), &comm->links->node,
                                  reason));
  return ep_open_mpi_transport(comm, size_round(batch_bytes, facts[1] ? HOST_ROUND : MPI_ROUND), comm->links->node,
                               &comm->links->mpi);
}

void ep_close_links(ep_comm *comm) {
  if (!comm->links) return;
  if (comm->links->node) comm->links->node->close(comm->links->node);
  if (comm->links->mpi) comm->links->mpi->close(comm->links->mpi);
  comm->links = NULL;
}

ep_traffic ep_traffic_of(const ep_comm *comm) {
  if (!comm->links) return (ep_traffic){0};
  const ep_transport *node = comm->links->node, *mpi = comm->links->mpi;
  return (ep_traffic){.uses_node = node,
                      .bytes_in_node = node ? node->bytes_sent : 0,
                      .bytes_by_mpi = mpi->bytes_sent,
                      .host_memory = mpi->most_memory + (node && !comm->device->is_gpu ? node->most_memory : 0)};
}

ep_status ep_begin_exchange(ep_comm *comm, const void *from, const uint64_t *begins, const uint64_t *ends,
                            ep_transfer *t) {
  const links *l = comm->links;
  *t = (ep_transfer){.from = from, .begins = begins};
  EP_TRY(EP_HOST_SCRATCH(comm->device, t->said, (uint64_t)comm->size));
  EP_TRY(EP_HOST_SCRATCH(comm->device, t->heard, (uint64_t)comm->size));
  for (int r = 0; r < comm->size; r++) t->said[r] = (ep_envelope){.bytes = ends[r] - begins[r]};
  if (l && l->node) EP_TRY(l->node->begin(l->node, t));
  return l ? l->mpi->begin(l->mpi, t) : EP_OK;
}

static ep_status make_room(ep_comm *comm, ep_arena *arena, uint64_t *starts, ep_transfer *t) {
  const uint64_t own = t->said[comm->rank].bytes;
  starts[0] = 0;
  for (int r = 0; r < comm->size; r++) starts[r + 1] = starts[r] + t->heard[r].bytes;
  t->starts = starts;
  EP_TRY(ep_arena_take(arena, &t->to, starts[comm->size] + sizeof(uint64_t)));
  return own ? ep_copy(comm->device, t->to + starts[comm->rank], t->from + t->begins[comm->rank], own) : EP_OK;
}

// MPI's rounds come first, since a rank that has failed since the meeting must still take part in those.
ep_status ep_end_exchange(ep_comm *comm, ep_arena *arena, ep_transfer *t) {
  const links *l = comm->links;
  uint64_t *starts;
  EP_TRY(EP_HOST_SCRATCH(comm->device, starts, (uint64_t)comm->size + 1));
  if (l) EP_TRY(ep_wait(comm->device));
  EP_TRY(ep_meet(comm, t->said, t->heard, sizeof *t->said));
  const ep_status room = make_room(comm, arena, starts, t);
  if (l) EP_TRY(l->mpi->end(l->mpi, t));
  EP_TRY(room);
  return l && l->node ? l->node->end(l->node, t) : EP_OK;
}

static ep_status exchange_into(ep_comm *comm, ep_arena *arena, const void *from, const uint64_t *begins,
                               const uint64_t *ends, uint64_t width, void *pointer, uint64_t **starts) {
  const uint64_t ranks = (uint64_t)comm->size;
  uint64_t *bytes;
  ep_transfer t;
  EP_TRY(EP_HOST_SCRATCH(comm->device, bytes, 2 * ranks));
  EP_TRY(EP_HOST_SCRATCH(comm->device, *starts, ranks + 1));
  for (uint64_t r = 0; r < ranks; r++) {
    bytes[r] = begins ? begins[r] * width : 0;
    bytes[ranks + r] = ends[r] * width;
  }
  EP_TRY(ep_begin_exchange(comm, from, bytes, bytes + ranks, &t));
  EP_TRY(ep_end_exchange(comm, arena, &t));
  for (uint64_t r = 0; r <= ranks; r++) (*starts)[r] = t.starts[r] / width;
  memcpy(pointer, &t.to, sizeof t.to);
  return EP_OK;
}

ep_status ep_exchange(ep_comm *comm, const void *from, const uint64_t *begins, const uint64_t *ends, uint64_t width,
                      void *pointer, uint64_t **starts) {
  return exchange_into(comm, &comm->device->scratch, from, begins, ends, width, pointer, starts);
}

// `count` for the rank `only`, or for all if that is negative, and 0 for the others.
static ep_status per_rank(ep_comm *comm, uint64_t count, int only, uint64_t **counts) {
  EP_TRY(EP_HOST_SCRATCH(comm->device, *counts, (uint64_t)comm->size));
  for (int r = 0; r < comm->size; r++) (*counts)[r] = only < 0 || r == only ? count : 0;
  return EP_OK;
}

ep_status ep_pass_on(ep_comm *comm, int distance, const void *from, uint64_t bytes, void *pointer) {
  uint64_t *ends, *starts;
  EP_TRY(per_rank(comm, bytes, (comm->rank + distance) % comm->size, &ends));
  return ep_exchange(comm, from, NULL, ends, 1, pointer, &starts);
}

ep_status ep_share(ep_comm *comm, void *pointer, const void *mine, uint64_t count, uint64_t width, uint64_t *total) {
  uint64_t *ends, *starts;
  EP_TRY(per_rank(comm, count, -1, &ends));
  EP_TRY(ep_exchange(comm, mine, NULL, ends, width, pointer, &starts));
  *total = starts[comm->size];
  return EP_OK;
}

ep_status ep_gather_bytes(ep_comm *comm, const void *mine, uint64_t size, void *pointer, uint64_t **offsets) {
  uint64_t *ends;
  EP_TRY(per_rank(comm, size, 0, &ends));
  EP_TRY(exchange_into(comm, &comm->device->host_scratch, mine, NULL, ends, 1, pointer, offsets));
  return ep_wait(comm->device);
}
