// Within a node, a rank lays its messages end to end, shows them in its window, and each peer copies out its own.
//
// A window has two halves, which rounds take by turns. Every rank waits for its device before it meets the others, so a
// half has been read by the time it is written again, and a round needs one meeting. The first round's is the
// exchange's.
#include "kernels/runtime/portable.h"
#include "src/exchange/transport.h"
#include "src/exchange/windows.h"

typedef struct {
  ep_transport base;
  ep_windows windows;
  uint64_t round_bytes;
  uint64_t rounds; // so far, the same on all ranks
} node_transport;

// The part of a message that a round shows.
typedef struct {
  uint64_t in_message, in_window, bytes;
} overlap;

static overlap overlap_of(const node_transport *n, const ep_envelope *message, uint64_t round) {
  const uint64_t first = round * n->round_bytes, begin = ep_clamp(message->place, first, first + n->round_bytes),
                 end = ep_clamp(message->place + message->bytes, first, first + n->round_bytes);
  return (overlap){begin - message->place, n->rounds % 2 * n->round_bytes + begin - first, end - begin};
}

static ep_status show(node_transport *n, const ep_transfer *t, uint64_t round) {
  const ep_comm *comm = n->base.comm;
  uint64_t end = 0;
  for (int r = 0; r < comm->size; r++) {
    const overlap part = overlap_of(n, &t->said[r], round);
    if (!n->base.peers[r] || !part.bytes || t->said[r].place < end) continue;
    end = t->said[r].place + t->said[r].bytes;
    EP_TRY(ep_copy(comm->device, n->windows.of_rank[comm->rank] + part.in_window,
                   t->from + t->begins[r] + part.in_message, part.bytes));
  }
  ep_sync_windows(&n->windows);
  return EP_OK;
}

static ep_status take(node_transport *n, const ep_transfer *t, uint64_t round) {
  const ep_comm *comm = n->base.comm;
  ep_sync_windows(&n->windows);
  for (int distance = 1; distance < comm->size; distance++) { // so that not all read from one peer at once
    const int r = (comm->rank + distance) % comm->size;
    const overlap part = overlap_of(n, &t->heard[r], round);
    if (n->base.peers[r] && part.bytes)
      EP_TRY(ep_copy(comm->device, t->to + t->starts[r] + part.in_message, n->windows.of_rank[r] + part.in_window,
                     part.bytes));
  }
  n->rounds++;
  return EP_OK;
}

// A message that goes to one peer after another is shown once.
static ep_status begin(ep_transport *base, ep_transfer *t) {
  uint64_t shown = 0;
  for (int r = 0, last = -1; r < base->comm->size; r++) {
    if (!base->peers[r]) continue;
    const bool is_repeat = last >= 0 && t->begins[r] == t->begins[last] && t->said[r].bytes == t->said[last].bytes;
    t->said[r].place = is_repeat ? t->said[last].place : shown;
    shown = t->said[r].place + t->said[r].bytes;
    base->bytes_sent += t->said[r].bytes;
    last = r;
  }
  for (int r = 0; r < base->comm->size; r++) t->said[r].shown_bytes = shown;
  return show((node_transport *)base, t, 0);
}

static ep_status end(ep_transport *base, const ep_transfer *t) {
  node_transport *n = (node_transport *)base;
  uint64_t most = 0;
  for (int r = 0; r < base->comm->size; r++) most = ep_max(most, t->heard[r].shown_bytes);
  EP_TRY(take(n, t, 0));
  for (uint64_t round = 1; round * n->round_bytes < most; round++) {
    EP_TRY(show(n, t, round));
    EP_TRY(ep_wait(base->comm->device));
    EP_TRY(ep_meet(base->comm, t->said, t->heard, sizeof *t->said));
    EP_TRY(take(n, t, round));
  }
  return EP_OK;
}

static void close_transport(ep_transport *base) {
  ep_close_windows(base->comm, &((node_transport *)base)->windows);
}

ep_status ep_open_node_transport(ep_comm *comm, uint64_t round_bytes, ep_transport **transport, ep_error *reason) {
  node_transport *n;
  bool *peers;
  EP_TRY(EP_LASTING(comm->device, n, 1));
  EP_TRY(EP_LASTING(comm->device, peers, (uint64_t)comm->size));
  EP_TRY(ep_agree(comm, EP_OK)); // so that all ranks have windows to close, or none
  *n = (node_transport){{begin, end, close_transport, comm, peers, .most_memory = 2 * round_bytes},
                        .round_bytes = round_bytes};
  *transport = &n->base;
  EP_TRY(ep_open_windows(comm, 2 * round_bytes, &n->windows, reason));
  for (int r = 0; r < comm->size; r++) peers[r] = r != comm->rank && n->windows.of_rank[r];
  if (!*reason->message) return EP_OK;
  close_transport(*transport);
  *transport = NULL;
  return EP_OK;
}
