// The columns that a file gets from the folders named key=value above it.
#pragma once

#include "kernels/runtime/device.h"
#include "kernels/values/number.h"

// One file of a run. It borrows its name.
typedef struct {
  const char *name;
  uint64_t partitions_from; // in the name. A folder before that gives its column only if the graph asks for it.
  bool is_list;             // of vertices
} ep_named_input;

typedef struct {
  const char *key; // lasting
  ep_text value;   // empty for null
  bool is_optional;
} ep_folder_column;

typedef struct {
  ep_folder_column *items; // in host scratch, outermost first
  uint32_t count;
} ep_partitions;

// Whether a folder's name is key=value.
bool ep_is_partition(const char *folder, size_t length);
ep_status ep_find_partitions(ep_device *device, ep_named_input input, ep_partitions *partitions);
// Of those that aren't optional; 0 if there are none.
uint64_t ep_hash_partitions(ep_named_input input);
