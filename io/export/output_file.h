// A file that appears only once it is whole, in place of any that had its name. However the job ends, no part stays.
#pragma once

#include <limits.h>
#include <stdio.h>

#include "kernels/runtime/device.h"

typedef struct {
  ep_device *device;
  FILE *stream;
  const char *name;       // as it was given
  const char *path;       // that it leads to; NULL for stdout, a pipe or a device, which are written directly
  const char *draft_path; // where the draft lies, or will just before it takes its place
  bool is_named, replaces;
} ep_output_file;

// NULL or "-" is stdout. Only if `needs_name` can the draft be opened again by its path. Discard it even if this fails.
ep_status ep_output_file_open(ep_device *device, const char *name, bool needs_name, ep_output_file *file);
// The message for a write that has just failed.
ep_status ep_output_file_failure(const ep_output_file *file);
// Optional. Does all of finishing but to give the draft its name.
ep_status ep_output_file_complete(ep_output_file *file);
ep_status ep_output_file_finish(ep_output_file *file);
// Harmless after finishing.
void ep_output_file_discard(ep_output_file *file);

// How another process finds a draft, and knows it for the same. Its path is empty if there is none.
typedef struct {
  char path[PATH_MAX];
  uint64_t inode, changed_seconds, changed_nanoseconds;
} ep_draft_handle;

// For a file that nothing has been written to. `is_shared` if other processes are to write their parts of it.
void ep_make_draft_handle(const ep_output_file *file, bool is_shared, ep_draft_handle *handle);
// A descriptor, or -1 if this process doesn't see the draft.
int ep_join_draft(const ep_draft_handle *handle);
// Closes it, once what was written is safe.
ep_status ep_leave_draft(int descriptor, const char *name, ep_error *error);
ep_status ep_write_at(int descriptor, const char *name, const uint8_t *bytes, uint64_t size, uint64_t offset,
                      ep_error *error);
