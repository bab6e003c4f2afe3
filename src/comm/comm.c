#include "src/comm/comm.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>

#include "io/system/signals.h"
#include "kernels/runtime/portable.h"
#include "kernels/runtime/tunable.h"
#include "src/comm/mpi_calls.h"

enum { BROADCAST_BYTES = 1 << 30 }; // within the int that MPI counts in

// The ranks also compare what they are about to do, so that a fault in our own logic is a message and not a hang.
typedef struct ep_meeting_slot {
  int32_t status, operation;
  uint64_t words[EP_MEETING_BYTES / sizeof(uint64_t)];
} slot;

void ep_check_mpi(int result, const char *call) {
  if (result == MPI_SUCCESS) return;
  char reason[MPI_MAX_ERROR_STRING] = "";
  int length;
  (void)MPI_Error_string(result, reason, &length);
  fprintf(stderr, "edgepack: error: %s failed: %s; check the network and the other ranks' nodes\n", call, reason);
  (void)MPI_Abort(MPI_COMM_WORLD, EP_FAILED);
}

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

// A process that no launcher started is alone, and starting MPI would only cost it a third of a second.
static bool was_launched(void) {
  return first_variable((const char *[]){"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD", "PMI_PORT",
                                         "MPIRUN_RANK", "PALS_RANKID", "ALPS_APP_PE", NULL}) ||
         ep_tunable("SLURM_STEP_NUM_TASKS", 1) > 1;
}

ep_status ep_comm_open(ep_comm *comm, ep_device *device, ep_error *error) {
  *comm = (ep_comm){.device = device, .size = 1, .node_size = 1, .uses_mpi = was_launched()};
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
  comm->slots = calloc(2 * (size_t)comm->size, sizeof *comm->slots);
  ep_check_mpi(comm->slots ? MPI_SUCCESS : MPI_ERR_NO_MEM, "starting");
  if (comm->size == 1 && !getenv("OMPI_COMM_WORLD_SIZE") && ep_tunable("SLURM_STEP_NUM_TASKS", 1) > 1)
    return EP_MISUSE(
        error,
        "srun started several tasks, but MPI sees only one; use srun --mpi=pmix for Open MPI, or --mpi=pmi2 for MPICH");
  return EP_OK;
}

void ep_comm_close(ep_comm *comm) {
  free(comm->slots);
  if (comm->uses_mpi) ep_check_mpi(MPI_Finalize(), "MPI_Finalize");
}

static const slot *heard_from(const ep_comm *comm, int rank) {
  return &comm->slots[comm->size + rank];
}

// Every meeting is the same call of the same size, whatever it is for. With a stride of 0 all ranks are told the same.
static ep_status meet(ep_comm *comm, ep_status mine, int operation, const void *said, uint64_t bytes, uint64_t stride) {
  if (comm->verdict != EP_OK) return comm->verdict;
  if (comm->size == 1) return comm->verdict = mine;
  for (int r = 0; r < comm->size; r++) {
    comm->slots[r].status = (int32_t)mine;
    comm->slots[r].operation = operation;
    if (bytes && bytes <= EP_MEETING_BYTES)
      memcpy(comm->slots[r].words, (const uint8_t *)said + (uint64_t)r * stride, bytes);
  }
  MPI_COUNTED(comm, MPI_Alltoall, comm->slots, sizeof(slot), MPI_BYTE, comm->slots + comm->size, sizeof(slot), MPI_BYTE,
              MPI_COMM_WORLD);
  bool in_step = true;
  for (int r = 0; r < comm->size; r++) {
    in_step &= heard_from(comm, r)->operation == operation;
    if (heard_from(comm, r)->status == EP_OK) continue;
    MPI_COUNTED(comm, MPI_Bcast, comm->device->error, sizeof(ep_error), MPI_BYTE, r, MPI_COMM_WORLD);
    return comm->verdict = (ep_status)heard_from(comm, r)->status;
  }
  if (in_step) return EP_OK;
  return comm->verdict =
             EP_FAIL(comm->device->error,
                     "the ranks fell out of step; check that all run the same edgepack with the same arguments");
}

ep_status ep_agree(ep_comm *comm, ep_status mine) {
  return meet(comm, mine, 0, NULL, 0, 0);
}

static void take_heard(const ep_comm *comm, const void *said, void *heard, uint64_t bytes) {
  for (int r = 0; r < comm->size; r++)
    memcpy((uint8_t *)heard + (uint64_t)r * bytes, comm->size == 1 ? said : heard_from(comm, r)->words, bytes);
}

ep_status ep_meet(ep_comm *comm, const void *said, void *heard, uint64_t bytes) {
  assert(bytes <= EP_MEETING_BYTES);
  EP_TRY(meet(comm, EP_OK, __LINE__, said, bytes, bytes));
  take_heard(comm, said, heard, bytes);
  return EP_OK;
}

static void flip_signs(uint64_t *values, uint64_t count) {
  for (uint64_t k = 0; k < count; k++) values[k] ^= UINT64_C(1) << 63;
}

// Some MPIs, such as MPICH 4.0, compare unsigned integers as signed ones. All agree on signed integers.
static void reduce_many(ep_comm *comm, uint64_t *values, uint64_t count, ep_reduction reduction) {
  assert(count <= INT_MAX);
  if (reduction != EP_REDUCE_MAX) {
    MPI_Op op = reduction == EP_REDUCE_SUM ? MPI_SUM : MPI_BOR;
    MPI_COUNTED(comm, MPI_Allreduce, MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, op, MPI_COMM_WORLD);
    return;
  }
  flip_signs(values, count);
  MPI_COUNTED(comm, MPI_Allreduce, MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  flip_signs(values, count);
}

ep_status ep_reduce(ep_comm *comm, uint64_t *values, uint64_t count, ep_reduction reduction) {
  const bool is_small = count * sizeof *values <= EP_MEETING_BYTES;
  EP_TRY(meet(comm, EP_OK, __LINE__, values, count * sizeof *values, 0));
  if (!is_small && comm->size > 1) reduce_many(comm, values, count, reduction);
  for (int r = 0; is_small && r < comm->size; r++) {
    for (uint64_t k = 0; k < count && r != comm->rank; k++) {
      const uint64_t other = heard_from(comm, r)->words[k];
      values[k] = reduction == EP_REDUCE_SUM  ? values[k] + other
                  : reduction == EP_REDUCE_OR ? values[k] | other
                                              : ep_max(values[k], other);
    }
  }
  return EP_OK;
}

ep_status ep_stop_together(ep_comm *comm) {
  uint64_t requested = ep_stop_requested();
  EP_TRY(ep_reduce(comm, &requested, 1, EP_REDUCE_OR));
  return requested ? ep_stopped(comm->device->error) : EP_OK;
}

ep_status ep_broadcast(ep_comm *comm, void *data, uint64_t bytes) {
  EP_TRY(meet(comm, EP_OK, __LINE__, data, comm->rank == 0 ? bytes : 0, 0));
  if (comm->rank != 0 && bytes && bytes <= EP_MEETING_BYTES) memcpy(data, heard_from(comm, 0)->words, bytes);
  for (uint64_t at = 0; comm->size > 1 && bytes > EP_MEETING_BYTES && at < bytes; at += BROADCAST_BYTES)
    MPI_COUNTED(comm, MPI_Bcast, (uint8_t *)data + at, (int)ep_min(BROADCAST_BYTES, bytes - at), MPI_BYTE, 0,
                MPI_COMM_WORLD);
  return EP_OK;
}

ep_status ep_take_first(ep_comm *comm, bool has, void *data, uint64_t bytes, int *first) {
  EP_TRY(meet(comm, EP_OK, __LINE__, &(uint64_t){has}, sizeof(uint64_t), 0));
  *first = comm->size == 1 && !has;
  if (comm->size == 1) return EP_OK;
  while (*first < comm->size && !heard_from(comm, *first)->words[0]) ++*first;
  if (*first < comm->size) MPI_COUNTED(comm, MPI_Bcast, data, (int)bytes, MPI_BYTE, *first, MPI_COMM_WORLD);
  return EP_OK;
}

ep_status ep_allgather(ep_comm *comm, void *pointer, const void *mine, uint64_t bytes) {
  uint8_t *all;
  EP_TRY(EP_HOST_SCRATCH(comm->device, all, bytes * (uint64_t)comm->size));
  memcpy(pointer, &all, sizeof all);
  EP_TRY(meet(comm, EP_OK, __LINE__, mine, bytes, 0));
  if (comm->size == 1 || bytes <= EP_MEETING_BYTES)
    take_heard(comm, mine, all, bytes);
  else
    MPI_COUNTED(comm, MPI_Allgather, mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
  return EP_OK;
}

ep_status ep_offsets(ep_comm *comm, uint64_t count, uint64_t **offsets) {
  uint64_t *counts;
  EP_TRY(EP_ALLGATHER(comm, counts, &count));
  EP_TRY(EP_HOST_SCRATCH(comm->device, *offsets, (uint64_t)comm->size + 1));
  (*offsets)[0] = 0;
  for (int r = 0; r < comm->size; r++) (*offsets)[r + 1] = (*offsets)[r] + counts[r];
  return EP_OK;
}
