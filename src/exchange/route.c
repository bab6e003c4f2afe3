#include "src/exchange/route.h"

#include "kernels/dictionary/dictionary_steps.h"
#include "kernels/store/event_steps.h"

enum { ELEMENTS, RECORD_BYTES, NOTE };

ep_status ep_plan_route(ep_comm *comm, const uint64_t *owners, uint64_t count, ep_route *route) {
  *route = (ep_route){.comm = comm, .order.count = count};
  return comm->size == 1 ? EP_OK
                         : ep_partition(comm->device, owners, count, (uint64_t)comm->size, &route->order, &route->sent);
}

ep_status ep_plan_route_by_hash(ep_comm *comm, ep_column keys, uint64_t count, ep_route *route) {
  ep_owner_args a = {.keys = keys, .owner_count = (uint64_t)comm->size, .hash_mask = comm->device->hash_mask};
  if (comm->size == 1) return ep_plan_route(comm, NULL, count, route);
  EP_TRY(EP_SCRATCH(comm->device, a.owners, count));
  EP_TRY(ep_run_hash_to_owner(comm->device, count, &a));
  return ep_plan_route(comm, a.owners, count, route);
}

ep_status ep_plan_route_by_range(ep_comm *comm, const uint64_t *keys, uint64_t count, const uint64_t *bounds,
                                 ep_route *route) {
  ep_key_owner_args a = {.keys = keys, .owner_count = (uint64_t)comm->size};
  if (comm->size == 1) return ep_plan_route(comm, NULL, count, route);
  EP_TRY(EP_UPLOAD(comm->device, a.bounds, bounds, a.owner_count));
  EP_TRY(EP_SCRATCH(comm->device, a.owners, count));
  EP_TRY(ep_run_key_to_owner(comm->device, count, &a));
  return ep_plan_route(comm, a.owners, count, route);
}

static ep_status carry(ep_route *route, const ep_packed_messages *out, ep_packed_messages *in, uint64_t **firsts) {
  ep_comm *comm = route->comm;
  ep_transfer t;
  uint64_t *record_bytes;
  EP_TRY(EP_HOST_SCRATCH(comm->device, *firsts, out->peers + 1));
  EP_TRY(EP_HOST_SCRATCH(comm->device, route->notes, out->peers + 1));
  EP_TRY(EP_HOST_SCRATCH(comm->device, record_bytes, out->peers));
  EP_TRY(ep_begin_exchange(comm, out->bytes, out->starts, out->starts + 1, &t));
  for (uint64_t r = 0; r < out->peers; r++) {
    t.said[r].note[ELEMENTS] = out->firsts[r + 1] - out->firsts[r];
    t.said[r].note[RECORD_BYTES] = out->record_bytes[r];
    t.said[r].note[NOTE] = route->note;
  }
  EP_TRY(ep_end_exchange(comm, &comm->device->scratch, &t));
  (*firsts)[0] = route->notes[0] = 0;
  for (uint64_t r = 0; r < out->peers; r++) {
    (*firsts)[r + 1] = (*firsts)[r] + t.heard[r].note[ELEMENTS];
    record_bytes[r] = t.heard[r].note[RECORD_BYTES];
    route->notes[r + 1] = route->notes[r] + t.heard[r].note[NOTE];
  }
  *in = (ep_packed_messages){t.to, out->peers, *firsts, t.starts, record_bytes};
  return EP_OK;
}

ep_status ep_send_message(ep_route *route, ep_message *message) {
  ep_comm *comm = route->comm;
  ep_packed_messages out, in;
  route->arrived = route->order.count;
  if (comm->size == 1) return EP_OK;
  EP_TRY(ep_pack_messages(comm->device, message, route->order.positions, route->sent, (uint64_t)comm->size, &out));
  EP_TRY(carry(route, &out, &in, &route->received));
  route->arrived = route->received[comm->size];
  if (route->arrived > UINT32_MAX)
    return EP_FAIL(comm->device->error, "one rank was sent more than 2^32 values at once; use a smaller --batch");
  return ep_unpack_messages(comm->device, &in, NULL, message);
}

ep_status ep_reply_message(ep_route *route, ep_message *message) {
  ep_comm *comm = route->comm;
  ep_packed_messages out, in;
  if (comm->size == 1) return EP_OK;
  EP_TRY(ep_pack_messages(comm->device, message, NULL, route->received, (uint64_t)comm->size, &out));
  EP_TRY(carry(route, &out, &in, &(uint64_t *){NULL}));
  return ep_unpack_messages(comm->device, &in, route->order.positions, message);
}

ep_status ep_send_array(ep_route *route, void *pointer, uint32_t width, uint32_t bits, bool is_reply) {
  ep_message message;
  EP_TRY(ep_start_message(route->comm->device, 1, &message));
  ep_add_array(&message, pointer, width, bits);
  return is_reply ? ep_reply_message(route, &message) : ep_send_message(route, &message);
}

static ep_status wrap_column(const ep_route *route, ep_column *column, ep_message *message) {
  EP_TRY(ep_start_message(route->comm->device, 2, message));
  ep_add_column(message, column, false);
  return EP_OK;
}

ep_status ep_send_column(ep_route *route, ep_column *column) {
  ep_message message;
  EP_TRY(wrap_column(route, column, &message));
  return ep_send_message(route, &message);
}

ep_status ep_reply_column(ep_route *route, ep_column *column) {
  ep_message message;
  EP_TRY(wrap_column(route, column, &message));
  return ep_reply_message(route, &message);
}
