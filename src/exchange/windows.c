#include "src/exchange/windows.h"

#include "io/system/host_memory.h"
#include "kernels/runtime/portable.h"
#include "kernels/runtime/tunable.h"

typedef struct {
  int node; // its first rank
  bool is_gpu;
  ep_memory_handle handle;
} window_offer;

// An obstacle is no failure of the job, so it goes to `reason`.
static void note_obstacle(const ep_comm *comm, ep_status status, ep_error *reason) {
  if (status != EP_OK && !*reason->message)
    ep_describe(reason, "rank %d: %.500s", comm->rank, comm->device->error->message);
}

static ep_status share_reason(ep_comm *comm, ep_error *reason) {
  return ep_take_first(comm, *reason->message, reason, sizeof *reason, &(int){0});
}

static ep_status offer_window(ep_comm *comm, uint64_t bytes, ep_windows *w, window_offer *offer) {
  ep_device *device = comm->device;
  if (!device->is_gpu) // MPI may hang or crash where it has no room
    return bytes * (uint64_t)comm->node_size <= ep_shared_memory_left() / 2
               ? EP_OK
               : EP_FAIL(device->error, "/dev/shm or the limits of its process leave too little room");
  EP_TRY(ep_buffer_resize(device, &w->own, bytes));
  return device->backend->share(device, w->own.data, &offer->handle);
}

static ep_status map_gpu_windows(ep_comm *comm, const window_offer *offers, ep_windows *w) {
  w->of_rank[comm->rank] = w->own.data;
  for (int r = 0; r < comm->size; r++)
    if (r != comm->rank && offers[r].node == offers[comm->rank].node)
      EP_TRY(comm->device->backend->map(comm->device, &offers[r].handle, (void **)&w->of_rank[r]));
  return EP_OK;
}

static ep_status map_host_windows(ep_comm *comm, MPI_Comm node, uint64_t bytes, const window_offer *offers,
                                  ep_windows *w) {
  void *own;
  if (MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, node, &own, &w->shared) != MPI_SUCCESS) {
    w->shared = MPI_WIN_NULL;
    return EP_FAIL(comm->device->error, "MPI gives no shared-memory window");
  }
  MPI_CHECKED(MPI_Win_set_errhandler, w->shared, MPI_ERRORS_RETURN);
  MPI_CHECKED(MPI_Win_lock_all, MPI_MODE_NOCHECK, w->shared);
  for (int r = 0, neighbour = 0; r < comm->size; r++)
    if (offers[r].node == offers[comm->rank].node)
      MPI_CHECKED(MPI_Win_shared_query, w->shared, neighbour++, &(MPI_Aint){0}, &(int){0}, &w->of_rank[r]);
  return EP_OK;
}

static uint64_t mark_of(int rank) {
  return UINT64_C(0x9E3779B97F4A7C15) * ((uint64_t)rank + 1);
}

// Where an IOMMU is in the way, CUDA may grant peer access that then reads nothing.
static ep_status read_marks(ep_comm *comm, const ep_windows *w) {
  for (int r = 0; r < comm->size; r++) {
    uint64_t mark = 0;
    if (!w->of_rank[r]) continue;
    EP_TRY(ep_copy(comm->device, w->of_rank[comm->rank] + sizeof mark, w->of_rank[r], sizeof mark));
    EP_TRY(ep_fetch(comm->device, &mark, w->of_rank[comm->rank] + sizeof mark, sizeof mark));
    if (mark != mark_of(r) || (uint64_t)comm->rank == ep_tunable("EDGEPACK_BLIND_RANK", UINT64_MAX))
      return EP_FAIL(comm->device->error, "it reads other bytes than rank %d wrote", r);
  }
  return EP_OK;
}

static ep_status open_on_node(ep_comm *comm, MPI_Comm node, uint64_t bytes, ep_windows *w, ep_error *reason) {
  ep_device *device = comm->device;
  window_offer mine = {.node = comm->rank, .is_gpu = device->is_gpu}, *offers;
  MPI_COUNTED(comm, MPI_Bcast, &mine.node, 1, MPI_INT, 0, node);
  EP_TRY(EP_LASTING(device, w->of_rank, (uint64_t)comm->size));
  note_obstacle(comm, offer_window(comm, bytes, w, &mine), reason);
  EP_TRY(EP_ALLGATHER(comm, offers, &mine));
  if (mine.is_gpu != offers->is_gpu) ep_describe(reason, "only some ranks have a GPU");
  EP_TRY(share_reason(comm, reason));
  if (*reason->message) return EP_OK;
  note_obstacle(
      comm, device->is_gpu ? map_gpu_windows(comm, offers, w) : map_host_windows(comm, node, bytes, offers, w), reason);
  if (!*reason->message)
    EP_TRY(ep_copy(device, w->of_rank[comm->rank], &(uint64_t){mark_of(comm->rank)}, sizeof(uint64_t)));
  EP_TRY(ep_wait(device));
  ep_sync_windows(w);
  EP_TRY(share_reason(comm, reason));
  if (*reason->message) return EP_OK;
  ep_sync_windows(w);
  note_obstacle(comm, read_marks(comm, w), reason);
  return share_reason(comm, reason);
}

ep_status ep_open_windows(ep_comm *comm, uint64_t bytes, ep_windows *w, ep_error *reason) {
  MPI_Comm node;
  *w = (ep_windows){.own = EP_DEVICE_BUFFER, .shared = MPI_WIN_NULL};
  *reason->message = 0;
  MPI_CHECKED(MPI_Comm_split_type, MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const ep_status status = open_on_node(comm, node, ep_ceil_div(ep_max(bytes, 16), 64) * 64, w, reason);
  MPI_CHECKED(MPI_Comm_free, &node);
  return status;
}

void ep_sync_windows(const ep_windows *w) {
  if (w->shared != MPI_WIN_NULL) MPI_CHECKED(MPI_Win_sync, w->shared);
}

// CUDA forbids freeing memory that another process still has mapped.
void ep_close_windows(ep_comm *comm, ep_windows *w) {
  for (int r = 0; w->own.data && r < comm->size; r++)
    if (r != comm->rank && w->of_rank[r]) comm->device->backend->unmap(comm->device, w->of_rank[r]);
  MPI_COUNTED(comm, MPI_Barrier, MPI_COMM_WORLD);
  ep_buffer_free(comm->device, &w->own);
  if (w->shared == MPI_WIN_NULL) return;
  MPI_CHECKED(MPI_Win_unlock_all, w->shared);
  MPI_CHECKED(MPI_Win_free, &w->shared);
}
