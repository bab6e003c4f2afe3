// MPI_Alltoallv, in rounds. MPI sees only pinned host memory. Each way has two stages, so that the device's copies for
// the rounds before and after overlap the one under way.
#include "kernels/runtime/portable.h"
#include "src/comm/mpi_calls.h"
#include "src/exchange/transport.h"

// With many peers a round serves only some, so that no message is cut finer than this part of a round.
enum { MOST_PEERS_CUT = 8 };
enum { OUT, IN };

typedef struct {
  ep_transport base;
  uint64_t round_bytes;
  ep_buffer stages[2]; // each way's two halves
  int *counts[2], *places[2];
} mpi_transport;

// A round takes one piece of each message to and from the peers at some distances round the ring.
typedef struct {
  uint64_t piece, pieces, distances, rounds;
} schedule;

static schedule plan(const mpi_transport *m, const ep_transfer *t) {
  const uint64_t peers = (uint64_t)m->base.comm->size - 1;
  uint64_t longest = 0;
  for (uint64_t r = 0; r <= peers; r++) longest = ep_max(longest, t->heard[r].longest);
  if (longest == 0 || peers == 0) return (schedule){0};
  schedule s = {.piece = ep_min(longest, m->round_bytes / ep_min(peers, MOST_PEERS_CUT))};
  s.pieces = ep_ceil_div(longest, s.piece);
  s.distances = ep_min(peers, m->round_bytes / s.piece);
  s.rounds = s.pieces * ep_ceil_div(peers, s.distances);
  return s;
}

static void lay_out(mpi_transport *m, const ep_transfer *t, schedule s, uint64_t round, int way) {
  const ep_comm *comm = m->base.comm;
  const uint64_t done = round % s.pieces * s.piece, nearest = 1 + round / s.pieces * s.distances;
  for (int r = 0, place = 0; r < comm->size; place += m->counts[way][r++]) {
    const uint64_t distance = (uint64_t)((comm->size + (way == OUT ? r - comm->rank : comm->rank - r)) % comm->size),
                   bytes = m->base.peers[r] && distance - nearest < s.distances
                               ? (way == OUT ? t->said : t->heard)[r].bytes
                               : 0;
    m->counts[way][r] = (int)ep_min(s.piece, bytes - ep_min(bytes, done));
    m->places[way][r] = place;
  }
}

static uint8_t *stage_of(const mpi_transport *m, uint64_t round, int way) {
  return (uint8_t *)m->stages[way].data + round % 2 * m->round_bytes;
}

static ep_status copy_round(mpi_transport *m, const ep_transfer *t, schedule s, uint64_t round, int way) {
  const ep_comm *comm = m->base.comm;
  const uint64_t done = round % s.pieces * s.piece;
  lay_out(m, t, s, round, way);
  for (int r = 0; r < comm->size; r++) {
    const uint64_t bytes = (uint64_t)m->counts[way][r];
    uint8_t *staged = stage_of(m, round, way) + m->places[way][r];
    if (bytes && way == OUT) EP_TRY(ep_copy(comm->device, staged, t->from + t->begins[r] + done, bytes));
    if (bytes && way == IN && t->to) EP_TRY(ep_copy(comm->device, t->to + t->starts[r] + done, staged, bytes));
  }
  return EP_OK;
}

static ep_status begin(ep_transport *base, ep_transfer *t) {
  uint64_t longest = 0;
  for (int r = 0; r < base->comm->size; r++) {
    if (!base->peers[r]) continue;
    longest = ep_max(longest, t->said[r].bytes);
    base->bytes_sent += t->said[r].bytes;
  }
  for (int r = 0; r < base->comm->size; r++) t->said[r].longest = longest;
  return EP_OK;
}

static ep_status prepare_round(mpi_transport *m, const ep_transfer *t, schedule s, uint64_t round) {
  if (round == 0) EP_TRY(copy_round(m, t, s, round, OUT));
  EP_TRY(ep_wait(m->base.comm->device));
  if (round + 1 < s.rounds) EP_TRY(copy_round(m, t, s, round + 1, OUT));
  return round ? copy_round(m, t, s, round - 1, IN) : EP_OK;
}

// The rounds have no meetings, so a rank that fails still takes part in them all. Only a broken device can fail to
// send, and the next meeting then ends the job before anything is published.
static ep_status end(ep_transport *base, const ep_transfer *t) {
  mpi_transport *m = (mpi_transport *)base;
  const schedule s = plan(m, t);
  ep_status status = EP_OK;
  for (uint64_t round = 0; round < s.rounds; round++) {
    if (status == EP_OK) status = prepare_round(m, t, s, round);
    if (status != EP_OK) memset(stage_of(m, round, OUT), 0, m->round_bytes);
    lay_out(m, t, s, round, OUT);
    lay_out(m, t, s, round, IN);
    MPI_COUNTED(base->comm, MPI_Alltoallv, stage_of(m, round, OUT), m->counts[OUT], m->places[OUT], MPI_BYTE,
                stage_of(m, round, IN), m->counts[IN], m->places[IN], MPI_BYTE, MPI_COMM_WORLD);
  }
  return status == EP_OK && s.rounds ? copy_round(m, t, s, s.rounds - 1, IN) : status;
}

static void close_transport(ep_transport *base) {
  for (int way = OUT; way <= IN; way++) ep_buffer_free(base->comm->device, &((mpi_transport *)base)->stages[way]);
}

ep_status ep_open_mpi_transport(ep_comm *comm, uint64_t round_bytes, const ep_transport *other,
                                ep_transport **transport) {
  ep_device *device = comm->device;
  const uint64_t ranks = (uint64_t)comm->size;
  mpi_transport *m;
  EP_TRY(EP_LASTING(device, m, 1));
  *m = (mpi_transport){.base = {.begin = begin, .end = end, .close = close_transport, .comm = comm},
                       .round_bytes = ep_max(round_bytes, MOST_PEERS_CUT)};
  *transport = &m->base;
  EP_TRY(EP_LASTING(device, m->base.peers, ranks));
  for (int r = 0; r < comm->size; r++) {
    m->base.peers[r] = r != comm->rank && !(other && other->peers[r]);
    if (m->base.peers[r]) m->base.most_memory = 4 * m->round_bytes;
  }
  for (int way = OUT; way <= IN && m->base.most_memory; way++) {
    m->stages[way].memory = EP_PINNED_MEMORY;
    EP_TRY(ep_buffer_resize(device, &m->stages[way], 2 * m->round_bytes));
    EP_TRY(EP_LASTING(device, m->counts[way], ranks));
    EP_TRY(EP_LASTING(device, m->places[way], ranks));
  }
  return EP_OK;
}
