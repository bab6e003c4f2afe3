#include "src/comm/comm.h"

#include <assert.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include "io/system/signals.h"
#include "kernels/runtime/portable.h"
#include "kernels/runtime/tunable.h"

// Well below the int that MPI counts in, and quick to pin.
enum { ROUND_BYTES = 16 << 20 };

// Ranks can't agree on anything once MPI itself has failed.
static void check(int result, const char *call) {
  if (result == MPI_SUCCESS) return;
  char reason[MPI_MAX_ERROR_STRING] = "";
  int length;
  (void)MPI_Error_string(result, reason, &length);
  fprintf(stderr, "edgepack: error: %s failed: %s; check the network and the other ranks' nodes\n", call, reason);
  (void)MPI_Abort(MPI_COMM_WORLD, EP_FAILED);
}
#define MPI_CHECKED(call, ...) check(call(__VA_ARGS__), #call)
#define MPI_COUNTED(call, ...) (comm->collectives++, MPI_CHECKED(call, __VA_ARGS__))

static const char *first_variable(const char *const *names) {
  while (*names && !getenv(*names)) names++;
  return *names ? getenv(*names) : NULL;
}

int ep_local_rank(void) {
  const char *rank =
      first_variable((const char *[]){"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                                      "PALS_LOCAL_RANKID", "SLURM_LOCALID", NULL});
  return rank ? (int)(strtoul(rank, NULL, 10) & INT_MAX) : 0;
}

bool ep_mpi_may_use_cuda(void) {
#ifdef OMPI_HAVE_MPI_EXT_CUDA
  return MPIX_Query_cuda_support() && !ep_tunable("EDGEPACK_STAGE_ON_HOST", 0);
#else
  return false;
#endif
}

// A process that no launcher started is alone, and starting MPI would only cost it a third of a second.
static bool was_launched(void) {
  return first_variable((const char *[]){"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD", "PMI_PORT",
                                         "MPIRUN_RANK", "PALS_RANKID", "ALPS_APP_PE", NULL}) ||
         ep_tunable("SLURM_STEP_NUM_TASKS", 1) > 1;
}

ep_status ep_comm_open(ep_comm *comm, ep_device *device, ep_error *error) {
  *comm = (ep_comm){.device = device,
                    .size = 1,
                    .node_size = 1,
                    .summands.memory = EP_PINNED_MEMORY,
                    .uses_mpi = was_launched(),
                    .round_bytes = ep_min(ep_tunable("EDGEPACK_ROUND_BYTES", ROUND_BYTES), INT_MAX / 2)};
  if (!comm->uses_mpi) return EP_OK;
  int provided;
  MPI_Comm node;
  MPI_CHECKED(MPI_Init_thread, NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_CHECKED(MPI_Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_CHECKED(MPI_Comm_rank, MPI_COMM_WORLD, &comm->rank);
  MPI_CHECKED(MPI_Comm_size, MPI_COMM_WORLD, &comm->size);
  MPI_CHECKED(MPI_Comm_split_type, MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_CHECKED(MPI_Comm_size, node, &comm->node_size);
  MPI_CHECKED(MPI_Comm_free, &node);
  comm->passes_device_memory = ep_mpi_may_use_cuda();
  comm->outgoing.memory = comm->incoming.memory = comm->passes_device_memory ? EP_DEVICE_MEMORY : EP_PINNED_MEMORY;
  if (comm->size == 1 && !getenv("OMPI_COMM_WORLD_SIZE") && ep_tunable("SLURM_STEP_NUM_TASKS", 1) > 1)
    return EP_MISUSE(
        error,
        "srun started several tasks, but MPI sees only one; use srun --mpi=pmix for Open MPI, or --mpi=pmi2 for MPICH");
  return EP_OK;
}

void ep_comm_close(ep_comm *comm) {
  ep_buffer_free(comm->device, &comm->outgoing);
  ep_buffer_free(comm->device, &comm->incoming);
  ep_buffer_free(comm->device, &comm->summands);
  if (comm->uses_mpi) check(MPI_Finalize(), "MPI_Finalize");
}

// The ranks also compare what they are about to do, so that a fault in our own logic is a message and not a hang.
static ep_status agree_on(ep_comm *comm, ep_status mine, int operation) {
  if (comm->verdict != EP_OK) return comm->verdict;
  if (comm->size == 1) return comm->verdict = mine;
  int least[] = {mine == EP_OK ? INT_MAX : comm->rank, operation, -operation}, status = (int)mine;
  MPI_COUNTED(MPI_Allreduce, MPI_IN_PLACE, least, 3, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (least[0] == INT_MAX && least[1] == -least[2]) return mine;
  if (least[0] == INT_MAX)
    return comm->verdict =
               EP_FAIL(comm->device->error,
                       "the ranks fell out of step; check that all run the same edgepack with the same arguments");
  MPI_COUNTED(MPI_Bcast, &status, 1, MPI_INT, least[0], MPI_COMM_WORLD);
  MPI_COUNTED(MPI_Bcast, comm->device->error, sizeof(ep_error), MPI_BYTE, least[0], MPI_COMM_WORLD);
  return comm->verdict = (ep_status)status;
}

ep_status ep_agree(ep_comm *comm, ep_status mine) {
  return agree_on(comm, mine, 0);
}

static void flip_signs(uint64_t *values, uint64_t count) {
  for (uint64_t k = 0; k < count; k++) values[k] ^= UINT64_C(1) << 63;
}

// Some MPIs, such as MPICH 4.0, compare unsigned integers as signed ones. All agree on signed integers.
ep_status ep_reduce(ep_comm *comm, uint64_t *values, uint64_t count, ep_reduction reduction) {
  EP_TRY(agree_on(comm, EP_OK, __LINE__));
  if (comm->size == 1) return EP_OK;
  assert(count <= INT_MAX);
  if (reduction != EP_REDUCE_MAX) {
    MPI_Op op = reduction == EP_REDUCE_SUM ? MPI_SUM : MPI_BOR;
    MPI_COUNTED(MPI_Allreduce, MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, op, MPI_COMM_WORLD);
    return EP_OK;
  }
  flip_signs(values, count);
  MPI_COUNTED(MPI_Allreduce, MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  flip_signs(values, count);
  return EP_OK;
}

ep_status ep_stop_together(ep_comm *comm) {
  uint64_t requested = ep_stop_requested();
  EP_TRY(ep_reduce(comm, &requested, 1, EP_REDUCE_OR));
  return requested ? ep_stopped(comm->device->error) : EP_OK;
}

ep_status ep_broadcast(ep_comm *comm, void *data, uint64_t bytes) {
  EP_TRY(agree_on(comm, EP_OK, __LINE__));
  for (uint64_t at = 0; comm->size > 1 && at < bytes; at += ROUND_BYTES)
    MPI_COUNTED(MPI_Bcast, (uint8_t *)data + at, (int)ep_min(ROUND_BYTES, bytes - at), MPI_BYTE, 0, MPI_COMM_WORLD);
  return EP_OK;
}

ep_status ep_take_first(ep_comm *comm, bool has, void *data, uint64_t bytes, int *first) {
  EP_TRY(agree_on(comm, EP_OK, __LINE__));
  *first = has ? comm->rank : comm->size;
  if (comm->size == 1) return EP_OK;
  MPI_COUNTED(MPI_Allreduce, MPI_IN_PLACE, first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (*first < comm->size) MPI_COUNTED(MPI_Bcast, data, (int)bytes, MPI_BYTE, *first, MPI_COMM_WORLD);
  return EP_OK;
}

ep_status ep_allgather(ep_comm *comm, void *pointer, const void *mine, uint64_t bytes) {
  uint8_t *all;
  EP_TRY(EP_HOST_SCRATCH(comm->device, all, bytes * (uint64_t)comm->size));
  memcpy(pointer, &all, sizeof all);
  EP_TRY(agree_on(comm, EP_OK, __LINE__));
  if (comm->size == 1)
    memcpy(all, mine, bytes);
  else
    MPI_COUNTED(MPI_Allgather, mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
  return EP_OK;
}

static ep_status sum_up(ep_comm *comm, const uint64_t *counts, uint64_t **offsets) {
  EP_TRY(EP_HOST_SCRATCH(comm->device, *offsets, (uint64_t)comm->size + 1));
  (*offsets)[0] = 0;
  for (int r = 0; r < comm->size; r++) (*offsets)[r + 1] = (*offsets)[r] + counts[r];
  return EP_OK;
}

ep_status ep_offsets(ep_comm *comm, uint64_t count, uint64_t **offsets) {
  uint64_t *counts;
  EP_TRY(EP_ALLGATHER(comm, counts, &count));
  return sum_up(comm, counts, offsets);
}

ep_status ep_swap_offsets(ep_comm *comm, const uint64_t *sent, uint64_t **received) {
  uint64_t *counts;
  EP_TRY(EP_HOST_SCRATCH(comm->device, counts, (uint64_t)comm->size));
  for (int r = 0; r < comm->size; r++) counts[r] = sent[r + 1] - sent[r];
  EP_TRY(agree_on(comm, EP_OK, __LINE__));
  if (comm->size > 1) MPI_COUNTED(MPI_Alltoall, MPI_IN_PLACE, 1, MPI_UINT64_T, counts, 1, MPI_UINT64_T, MPI_COMM_WORLD);
  return sum_up(comm, counts, received);
}

// One direction of an exchange.
typedef struct {
  uint8_t *data;
  const uint64_t *begins, *ends; // per rank
  ep_buffer *stage;
  int *counts, *places;
} side;

static ep_status plan_round(ep_comm *comm, side *s, uint64_t width, uint64_t done, uint64_t share) {
  int place = 0;
  for (int r = 0; r < comm->size; place += s->counts[r++]) {
    const uint64_t bytes = r == comm->rank ? 0 : (s->ends[r] - s->begins[r]) * width;
    s->counts[r] = (int)ep_min(share, bytes - ep_min(bytes, done));
    s->places[r] = place;
  }
  return ep_buffer_reserve(comm->device, s->stage, (uint64_t)place, 0);
}

static ep_status copy_round(ep_comm *comm, const side *s, uint64_t width, uint64_t done, bool into_stage) {
  for (int r = 0; r < comm->size; r++) {
    if (s->counts[r] == 0) continue;
    uint8_t *staged = (uint8_t *)s->stage->data + s->places[r], *data = s->data + s->begins[r] * width + done;
    EP_TRY(ep_copy(comm->device, into_stage ? staged : data, into_stage ? data : staged, (uint64_t)s->counts[r]));
    if (into_stage) comm->bytes_sent += (uint64_t)s->counts[r];
  }
  return EP_OK;
}

// `peers` is how many other ranks each may send to.
static ep_status exchange(ep_comm *comm, side out, side in, uint64_t width, uint64_t peers) {
  const int me = comm->rank;
  const uint64_t ranks = (uint64_t)comm->size, share = ep_max(1, comm->round_bytes / ep_max(1, peers));
  EP_TRY(ep_copy(comm->device, in.data + in.begins[me] * width, out.data + out.begins[me] * width,
                 (out.ends[me] - out.begins[me]) * width));
  uint64_t longest = 0;
  for (int r = 0; r < comm->size; r++) longest = ep_max(longest, r == me ? 0 : (out.ends[r] - out.begins[r]) * width);
  EP_TRY(EP_HOST_SCRATCH(comm->device, out.counts, 4 * ranks));
  out.places = out.counts + ranks;
  in.counts = out.counts + 2 * ranks;
  in.places = out.counts + 3 * ranks;
  out.stage = &comm->outgoing;
  in.stage = &comm->incoming;
  EP_TRY(ep_reduce(comm, &longest, 1, EP_REDUCE_MAX));

  for (uint64_t done = 0; done < longest; done += share) {
    EP_TRY(plan_round(comm, &out, width, done, share));
    EP_TRY(copy_round(comm, &out, width, done, true));
    EP_TRY(ep_wait(comm->device));
    EP_TRY(plan_round(comm, &in, width, done, share));
    EP_TRY(agree_on(comm, EP_OK, __LINE__));
    MPI_COUNTED(MPI_Alltoallv, comm->outgoing.data, out.counts, out.places, MPI_BYTE, comm->incoming.data, in.counts,
                in.places, MPI_BYTE, MPI_COMM_WORLD);
    EP_TRY(copy_round(comm, &in, width, done, false));
  }
  return EP_OK;
}

static side side_of(const void *data, const uint64_t *begins, const uint64_t *ends) {
  return (side){.data = (uint8_t *)data, .begins = begins, .ends = ends};
}

ep_status ep_exchange(ep_comm *comm, const void *from, const uint64_t *sent, void *to, const uint64_t *received,
                      uint64_t width) {
  return exchange(comm, side_of(from, sent, sent + 1), side_of(to, received, received + 1), width,
                  (uint64_t)comm->size - 1);
}

// `count` for the rank `only`, or for all if that is negative, and 0 for the others.
static ep_status per_rank(ep_comm *comm, uint64_t count, int only, uint64_t **counts) {
  EP_TRY(EP_HOST_SCRATCH(comm->device, *counts, (uint64_t)comm->size));
  for (int r = 0; r < comm->size; r++) (*counts)[r] = only < 0 || r == only ? count : 0;
  return EP_OK;
}

ep_status ep_pass_on(ep_comm *comm, int distance, const void *from, void *to, uint64_t bytes) {
  uint64_t *zeros, *sent, *received;
  EP_TRY(per_rank(comm, 0, -1, &zeros));
  EP_TRY(per_rank(comm, bytes, (comm->rank + distance) % comm->size, &sent));
  EP_TRY(per_rank(comm, bytes, (comm->rank + comm->size - distance) % comm->size, &received));
  return exchange(comm, side_of(from, zeros, sent), side_of(to, zeros, received), 1, 1);
}

ep_status ep_share(ep_comm *comm, void *pointer, const void *mine, uint64_t count, uint64_t width, uint64_t *total) {
  uint64_t *zeros, *sent, *received;
  uint8_t *all;
  EP_TRY(per_rank(comm, 0, -1, &zeros));
  EP_TRY(per_rank(comm, count, -1, &sent));
  EP_TRY(ep_offsets(comm, count, &received));
  *total = received[comm->size];
  EP_TRY(EP_SCRATCH(comm->device, all, *total * width));
  memcpy(pointer, &all, sizeof all);
  return exchange(comm, side_of(mine, zeros, sent), side_of(all, received, received + 1), width,
                  (uint64_t)comm->size - 1);
}

ep_status ep_add_arrays(ep_comm *comm, uint64_t *values, uint64_t count) {
  const uint64_t share = ep_ceil_div(comm->round_bytes, sizeof *values);
  // Even a CUDA-aware MPI may do its arithmetic on the host.
  ep_buffer *stage = comm->passes_device_memory ? &comm->summands : &comm->outgoing;
  for (uint64_t done = 0; comm->size > 1 && done < count; done += share) {
    const uint64_t size = ep_min(share, count - done), bytes = size * sizeof *values;
    EP_TRY(ep_buffer_reserve(comm->device, stage, bytes, 0));
    EP_TRY(ep_fetch(comm->device, stage->data, values + done, bytes));
    EP_TRY(ep_reduce(comm, stage->data, size, EP_REDUCE_SUM));
    EP_TRY(ep_copy(comm->device, values + done, stage->data, bytes));
    comm->bytes_sent += bytes;
  }
  return EP_OK;
}

ep_status ep_gather_bytes(ep_comm *comm, const void *mine, uint64_t size, void *pointer, uint64_t **offsets) {
  uint64_t *sent;
  EP_TRY(EP_HOST_SCRATCH(comm->device, sent, (uint64_t)comm->size + 1));
  for (int r = 0; r <= comm->size; r++) sent[r] = r ? size : 0;
  EP_TRY(ep_swap_offsets(comm, sent, offsets));
  uint8_t *all;
  EP_TRY(EP_HOST_SCRATCH(comm->device, all, (*offsets)[comm->size]));
  memcpy(pointer, &all, sizeof all);
  EP_TRY(ep_exchange(comm, mine, sent, all, *offsets, 1));
  return ep_wait(comm->device);
}
