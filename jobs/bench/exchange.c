// Every rank sends to every other, by each transport: plain bytes, and events that are packed and unpacked.
#include "jobs/bench/bench.h"
#include "src/exchange/route.h"

enum { KEYS = 1 << 23, SCALE = 23 };

typedef struct {
  ep_comm *comm;
  uint64_t *keys, count, *bounds, *firsts;
  uint64_t *arrived, arrivals;
} subject;

static ep_status send_bytes(void *context) {
  subject *s = context;
  uint64_t *starts;
  EP_TRY(ep_exchange(s->comm, s->keys, s->firsts, s->firsts + 1, sizeof *s->keys, &s->arrived, &starts));
  s->arrivals = starts[s->comm->size];
  EP_TRY(ep_wait(s->comm->device));
  return ep_agree(s->comm, EP_OK);
}

static ep_status send_keys(void *context) {
  subject *s = context;
  ep_route route;
  ep_message message;
  s->arrived = s->keys;
  EP_TRY(ep_plan_route_by_range(s->comm, s->keys, s->count, s->bounds, &route));
  EP_TRY(ep_start_message(s->comm->device, 2, &message));
  ep_add_edge_keys(&message, &s->arrived, SCALE);
  EP_TRY(ep_send_message(&route, &message));
  s->arrivals = route.arrived;
  EP_TRY(ep_wait(s->comm->device));
  return ep_agree(s->comm, EP_OK);
}

static ep_status add_hashes(ep_device *device, const uint64_t *keys, uint64_t count, uint64_t *sum) {
  EP_TRY(EP_DOWNLOAD(device, keys, keys, count));
  for (uint64_t i = 0; i < count; i++) *sum += ep_hash_word(keys[i], 0);
  return EP_OK;
}

static ep_status time_variant(ep_bench *b, subject *s, ep_timed *send, const char *variant, const char *unit,
                              double amount) {
  const ep_scratch_mark mark = ep_mark_scratch(b->device);
  ep_samples seconds;
  uint64_t sums[2] = {0};
  EP_TRY(ep_time_runs(b, send, s, &seconds));
  EP_TRY(send(s));
  EP_TRY(add_hashes(b->device, s->keys, s->count, &sums[0]));
  EP_TRY(add_hashes(b->device, s->arrived, s->arrivals, &sums[1]));
  EP_TRY(ep_reduce(s->comm, sums, 2, EP_REDUCE_SUM));
  EP_TRY(ep_expect(b, sums[0] == sums[1], "what arrived"));
  if (s->comm->rank == 0) ep_put_rate(b, variant, unit, amount, &seconds);
  ep_rewind_scratch(b->device, mark);
  return EP_OK;
}

static ep_status time_transport(ep_bench *b, subject *s, ep_transport_choice choice) {
  const int ranks = s->comm->size;
  const double sent = (double)s->count * sizeof *s->keys * (ranks - 1) / ranks;
  ep_error reason;
  ep_close_links(s->comm);
  EP_TRY(ep_open_links(s->comm, choice, b->job->slice_bytes, &reason));
  if (choice == EP_TRANSPORT_AUTO && !ep_traffic_of(s->comm).uses_node) return EP_OK;
  if (!ep_start_case(b, "%d ranks, %s", ranks, choice == EP_TRANSPORT_AUTO ? "auto" : "mpi")) return EP_OK;
  EP_TRY(time_variant(b, s, send_bytes, "bytes", "GB/s a rank", 1e-9 * sent));
  return time_variant(b, s, send_keys, "keys to their owners", "M/s a rank", 1e-6 * (double)s->count);
}

ep_status ep_bench_exchange(ep_bench *b) {
  ep_comm *comm = &b->job->comm;
  subject s = {.comm = comm, .count = (uint64_t)KEYS >> b->shrink};
  if (comm->size == 1)
    return EP_MISUSE(b->device->error, "bench exchange needs several ranks; start it with mpirun -np 4");
  EP_TRY(ep_draw_cells(b, (ep_draw_args){.shape = EP_UNIFORM_KEYS, .seed = (uint64_t)comm->rank, .scale = SCALE},
                       s.count, &s.keys));
  EP_TRY(EP_HOST_SCRATCH(b->device, s.bounds, (uint64_t)comm->size + 1));
  EP_TRY(EP_HOST_SCRATCH(b->device, s.firsts, (uint64_t)comm->size + 1));
  for (int r = 0; r <= comm->size; r++) {
    s.bounds[r] = ep_edge_key(ep_even_start(comm, 1 << SCALE, r), 0);
    s.firsts[r] = ep_even_start(comm, s.count, r);
  }
  EP_TRY(time_transport(b, &s, EP_TRANSPORT_AUTO));
  return time_transport(b, &s, EP_TRANSPORT_MPI);
}
