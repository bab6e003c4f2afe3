// Memory that the ranks of a node can read from each other: on GPUs by CUDA IPC, and else an MPI shared-memory window.
#pragma once

#include "src/comm/comm.h"
#include "src/comm/mpi_calls.h"

typedef struct {
  uint8_t **of_rank; // in lasting memory; NULL for the ranks of other nodes
  ep_buffer own;     // on a GPU
  MPI_Win shared;    // on the CPU, or MPI_WIN_NULL
} ep_windows;

// Collective. If some rank can't read a window of its node, `reason` says why on all; else it is empty. Close them
// either way.
ep_status ep_open_windows(ep_comm *comm, uint64_t bytes, ep_windows *windows, ep_error *reason);
// Collective, even after a failure.
void ep_close_windows(ep_comm *comm, ep_windows *windows);
// Not collective. Call it before the meeting that shows what this rank has written, and after it.
void ep_sync_windows(const ep_windows *windows);
