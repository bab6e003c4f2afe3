// Bytes from every rank to every other, by whichever transport serves each pair. What arrives is in rank order, in
// scratch, with a spare word after it. Every call here is collective unless it says otherwise.
#pragma once

#include "src/exchange/transport.h"

typedef enum { EP_TRANSPORT_AUTO, EP_TRANSPORT_MPI } ep_transport_choice;

// Gives the ranks their transports, whose buffers are in proportion to `batch_bytes`. If they can't have the one that
// they would choose, `reason` says why; else it is empty. Close them even if this fails.
ep_status ep_open_links(ep_comm *comm, ep_transport_choice choice, uint64_t batch_bytes, ep_error *reason);
void ep_close_links(ep_comm *comm);

// Of this rank.
typedef struct {
  bool uses_node;
  uint64_t bytes_in_node, bytes_by_mpi; // that it has sent
  uint64_t host_memory;                 // of the buffers; those on a GPU count as the device's
} ep_traffic;

// Not collective.
ep_traffic ep_traffic_of(const ep_comm *comm);

// The first is not collective: it leaves the device copying out the bytes [begins[r], ends[r]) of `from` for each rank
// r. Ranges may overlap. Until the second the caller may add notes to the envelopes, queue other work, and make small
// collectives.
ep_status ep_begin_exchange(ep_comm *comm, const void *from, const uint64_t *begins, const uint64_t *ends,
                            ep_transfer *transfer);
// `to` and `starts` then say what has come from each rank, and `starts` ends with the total.
ep_status ep_end_exchange(ep_comm *comm, ep_arena *arena, ep_transfer *transfer);

// Sends the elements [begins[r], ends[r]) to rank r, and points `pointer` at those that arrive on the device. `starts`
// says where each rank's begin, and then their total.
ep_status ep_exchange(ep_comm *comm, const void *from, const uint64_t *begins, const uint64_t *ends, uint64_t width,
                      void *pointer, uint64_t **starts);
// Sends to the rank `distance` after this one, and receives from the one as far before it, round the ring.
ep_status ep_pass_on(ep_comm *comm, int distance, const void *from, uint64_t bytes, void *pointer);
// Points `all` at every rank's elements.
#define EP_SHARE(comm, all, mine, count, total) ep_share(comm, &(all), mine, count, sizeof *(all), total)
ep_status ep_share(ep_comm *comm, void *pointer, const void *mine, uint64_t count, uint64_t width, uint64_t *total);
// On rank 0, points `pointer` at every rank's bytes, on the host, and gives their offsets.
ep_status ep_gather_bytes(ep_comm *comm, const void *mine, uint64_t size, void *pointer, uint64_t **offsets);
