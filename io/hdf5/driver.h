// HDF5's way to our own files: plain reads and writes, except that it can leave a chunk's bytes to the caller. The
// library then only keeps the index, and any number of threads move the bytes.
#pragma once

#include <hdf5.h>
#include <stdint.h>

// What H5Fget_vfd_handle gives. As the buffer of a call for one chunk, it takes that chunk's place in the file instead.
typedef struct {
  int descriptor;
  uint64_t address, size;
} ep_h5_handle;

// For H5Pset_driver. Negative on failure.
hid_t ep_h5_driver(void);
