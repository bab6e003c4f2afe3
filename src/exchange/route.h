// Sending each element of some arrays to the rank that owns it, and answers back, in one packed message for each peer.
// What arrives is in rank order, and in its sender's order within that, so input order survives.
#pragma once

#include "kernels/message/message.h"
#include "src/exchange/exchange.h"

// In scratch.
typedef struct {
  ep_comm *comm;
  ep_selection order; // the elements, by owner; a lone rank has only their count
  uint64_t *sent;     // offsets per rank, on the host

  // Once something has been sent.
  uint64_t *received, arrived;
  // A word that goes to all ranks with the next message. `notes` then sums those of the ranks before each, and of all.
  uint64_t note, *notes;
} ep_route;

// None of these is collective.
ep_status ep_plan_route(ep_comm *comm, const uint64_t *owners, uint64_t count, ep_route *route);
// Each rank owns a range of the keys' hashes.
ep_status ep_plan_route_by_hash(ep_comm *comm, ep_column keys, uint64_t count, ep_route *route);
// Rank r owns the keys from bounds[r], on the host, up to the next rank's.
ep_status ep_plan_route_by_range(ep_comm *comm, const uint64_t *keys, uint64_t count, const uint64_t *bounds,
                                 ep_route *route);

// The rest is collective. Each puts what arrives in the place of what it sends; a lone rank keeps its arrays.
ep_status ep_send_message(ep_route *route, ep_message *message);
// It has an answer for each element that arrived, and gets those to this rank's elements.
ep_status ep_reply_message(ep_route *route, ep_message *message);

// The same for one array, whose values have at most so many bits, or 0 if that isn't known; and for one column.
#define EP_SEND(route, pointer, bits) ep_send_array(route, &(pointer), sizeof *(pointer), bits, false)
#define EP_REPLY(route, pointer, bits) ep_send_array(route, &(pointer), sizeof *(pointer), bits, true)
ep_status ep_send_array(ep_route *route, void *pointer, uint32_t width, uint32_t bits, bool is_reply);
ep_status ep_send_column(ep_route *route, ep_column *column);
ep_status ep_reply_column(ep_route *route, ep_column *column);
