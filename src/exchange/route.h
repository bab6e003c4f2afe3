// Sending each element of some arrays to the rank that owns it, and answers back. What arrives is in rank order,
// and in its sender's order within that, so input order survives.
#pragma once

#include "kernels/array/array.h"
#include "src/comm/comm.h"

typedef struct {
  ep_comm *comm;
  ep_selection order;        // the elements, by owner
  uint64_t *sent, *received; // offsets per rank, on the host
  uint64_t arrived;
} ep_route;

ep_status ep_plan_route(ep_comm *comm, const uint64_t *owners, uint64_t count, ep_route *route);
// Rank r owns the keys from bounds[r], on the host, up to the next rank's.
ep_status ep_plan_route_by_range(ep_comm *comm, const uint64_t *keys, uint64_t count, const uint64_t *bounds,
                                 ep_route *route);

// Points `pointer` at what arrives. Elements are 1, 4 or 8 bytes wide.
#define EP_SEND(route, pointer, from) ep_send(route, &(pointer), from, sizeof *(pointer))
ep_status ep_send(const ep_route *route, void *pointer, const void *from, uint32_t width);
ep_status ep_send_column(const ep_route *route, ep_column from, ep_column *arrived);

// Takes one answer for each element that arrived, and points `pointer` at the answers to this rank's elements.
#define EP_REPLY(route, pointer, answers) ep_reply(route, &(pointer), answers, sizeof *(pointer))
ep_status ep_reply(const ep_route *route, void *pointer, const void *answers, uint32_t width);
// For a column without nulls.
ep_status ep_reply_column(const ep_route *route, ep_column answers, ep_column *replied);
