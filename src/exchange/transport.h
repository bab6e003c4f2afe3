// The seam for transports. Each carries the bytes between this rank and some of its peers.
//
// An exchange is begun by every transport, then the ranks meet and swap envelopes, and then each transport ends it.
#pragma once

#include "src/comm/comm.h"

enum { EP_NOTE_WORDS = 3 };

// What a rank tells a peer at the meeting.
typedef struct {
  uint64_t bytes;
  uint64_t place;       // of them, in what the sender shows its node
  uint64_t shown_bytes; // all of that
  uint64_t longest;     // of the sender's messages by MPI
  uint64_t note[EP_NOTE_WORDS];
} ep_envelope;

// The arrays are per rank, in host scratch. `from` and `to` may be any memory.
typedef struct {
  const uint8_t *from;
  const uint64_t *begins; // of each message in `from`
  ep_envelope *said, *heard;
  uint8_t *to; // NULL if this rank has failed since the meeting
  const uint64_t *starts;
} ep_transfer;

// The head of a transport's own state.
typedef struct ep_transport ep_transport;
struct ep_transport {
  // Not collective. Completes the envelopes. It may leave copies on the device's stream.
  ep_status (*begin)(ep_transport *transport, ep_transfer *transfer);
  // Collective. What has arrived is there for the device's next work.
  ep_status (*end)(ep_transport *transport, const ep_transfer *transfer);
  // Collective. Frees it.
  void (*close)(ep_transport *transport);
  ep_comm *comm;
  bool *peers; // per rank, whether it carries their bytes; in lasting memory
  uint64_t bytes_sent;
  uint64_t most_memory; // that its buffers take
};

// Both are collective, and leave `transport` to be closed even if they fail.
// For the ranks of this node. If any rank can't have it, none does: it is then NULL, and `reason` says why.
ep_status ep_open_node_transport(ep_comm *comm, uint64_t round_bytes, ep_transport **transport, ep_error *reason);
// For all ranks that `other`, which may be NULL, doesn't serve.
ep_status ep_open_mpi_transport(ep_comm *comm, uint64_t round_bytes, const ep_transport *other,
                                ep_transport **transport);
