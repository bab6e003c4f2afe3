// A file that appears only once it is whole, in place of any that had its name. However the job ends, no part stays.
#pragma once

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
ep_status ep_output_file_finish(ep_output_file *file);
// Harmless after finishing.
void ep_output_file_discard(ep_output_file *file);
