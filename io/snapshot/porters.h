// Threads that carry chunks between files and the device, and hash them on the way. They never call HDF5, which has
// said where each chunk lies.
#pragma once

#include "io/hdf5/h5.h"
#include "io/system/team.h"
#include "kernels/codec/codec.h"

// Chunks of one dataset that share a buffer on the device. The arrays are on the host, with an element for each chunk.
typedef struct {
  const ep_h5 *h5;
  const char *path;
  const ep_array_layout *layout;
  uint8_t *bytes;
  uint64_t size, count;
  ep_chunk *chunks;
  uint64_t *addresses, *hashes;
} ep_cargo;

// It must not move while it works.
typedef struct {
  ep_device *device;
  int threads;
  ep_buffer staging; // pinned, a slot for each thread
  uint64_t slot_bytes;
  ep_team team;
  const ep_cargo *cargoes;
  uint64_t cargo_count;
} ep_porters;

ep_porters ep_porters_make(ep_device *device, int threads);
// It waits for the tasks that have begun.
void ep_porters_free(ep_porters *porters);

// Each waits for the work before it, and may return before its own is done; the cargoes must last until then. Their
// buffers must not be in use on the device. Writing sets the hashes. Reading checks them, and completes the chunks.
ep_status ep_start_writing_chunks(ep_porters *porters, const ep_cargo *cargoes, uint64_t count);
ep_status ep_start_reading_chunks(ep_porters *porters, const ep_cargo *cargo);
// Waits, and gives `status` unless that is EP_OK.
ep_status ep_wait_for_porters(ep_porters *porters, ep_status status);
