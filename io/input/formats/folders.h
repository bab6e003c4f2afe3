// From a folder or a glob to its files. Nothing here is collective.
#pragma once

#include "io/input/partitions.h"
#include "io/system/bytes.h"

typedef struct {
  const char *own_folders[2]; // the job's snapshots, which are no inputs; or NULL
  bool (*is_snapshot)(const char *folder);
  bool takes_empty_folders;
} ep_search;

// Runs of digits compare as numbers, and a folder's files come before those of a longer name.
int ep_compare_naturally(const char *a, const char *b);

// Appends the name itself, or the files that it stands for in their order, each with a NUL. Gives where their
// partitions start.
ep_status ep_list_files(ep_device *device, const ep_search *search, const char *name, ep_bytes *names,
                        uint64_t *partitions_from);
