// An open HDF5 file that remembers its first failure, so that a sequence of calls is checked once, at its end.
// HDF5 refuses the invalid handle that a failed call returns.
#pragma once

#include "io/hdf5/driver.h"
#include "kernels/runtime/device.h"

typedef enum { EP_H5_READ, EP_H5_READ_FOREIGN, EP_H5_CREATE, EP_H5_REPLACE, EP_H5_APPEND } ep_h5_mode;

typedef struct {
  hid_t file;
  hid_t links; // link properties: UTF-8 names, and parent groups made as needed
  const char *path;
  ep_h5_handle *handle; // these two unless it is foreign
  int descriptor;
  bool writing, is_foreign; // the latter if another program wrote it
  ep_status status;
  ep_error *error;
} ep_h5;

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

ep_status ep_cannot_write_h5(const char *path, const char *reason, ep_error *error);

// A stored chunk of a 1-D dataset, by its first element.
typedef struct {
  uint64_t first, address, size;
  uint32_t filter_mask;
} ep_h5_chunk;

// Enters the chunk in the dataset, and sets its address. The caller writes the bytes, before it closes the file.
void ep_h5_allot_chunk(ep_h5 *h5, hid_t dataset, ep_h5_chunk *chunk);
// Sets all but `first`, in a time that doesn't grow with the dataset, as that of H5Dget_chunk_info does.
void ep_h5_find_chunk(ep_h5 *h5, hid_t dataset, const char *object, ep_h5_chunk *chunk);

// A 1-D dataset's length.
uint64_t ep_h5_length(ep_h5 *h5, hid_t dataset, const char *object);
