// An open HDF5 file that remembers its first failure, so that a sequence of calls is checked once, at its end.
// HDF5 refuses the invalid handle that a failed call returns.
#pragma once

#include <hdf5.h>

#include "kernels/runtime/device.h"

typedef enum { EP_H5_READ, EP_H5_READ_FOREIGN, EP_H5_CREATE, EP_H5_REPLACE, EP_H5_APPEND } ep_h5_mode;

typedef struct {
  hid_t file;
  hid_t links; // link properties: UTF-8 names, and parent groups made as needed
  const char *path;
  bool writing, is_foreign; // the latter if another program wrote it
  ep_status status;
  ep_error *error;
} ep_h5;

// Stops HDF5 from printing its own errors on this thread.
void ep_h5_silence(void);
// Close the file even if this fails.
ep_status ep_h5_open(ep_h5 *h5, const char *path, ep_h5_mode mode, ep_error *error);
// Returns the first failure, if there was one.
ep_status ep_h5_close(ep_h5 *h5);

// Closes a file whose fate no longer matters, and leaves any earlier message as it is.
void ep_h5_abandon(ep_h5 *h5);

// Notes a negative result, and says whether all is well so far.
bool ep_h5_ok(ep_h5 *h5, int64_t result, const char *object);
void ep_h5_damaged(ep_h5 *h5, const char *object, const char *how);
// Closes a handle of any kind, and notes if it is invalid.
void ep_h5_drop(ep_h5 *h5, hid_t handle);

// A 1-D dataset's length.
uint64_t ep_h5_length(ep_h5 *h5, hid_t dataset, const char *object);
