// A snapshot's folder while one rank holds it for writing. Renaming the index into place publishes all new files at
// once.
#pragma once

#include <stdio.h>

#include "io/snapshot/generation.h"
#include "io/system/access.h"
#include "kernels/runtime/device.h"

typedef struct {
  ep_device *device;
  const char *path, *index_path, *draft_path; // the draft becomes the index
  const char *model;                          // the index whose access the new files take on, or NULL
  char token[EP_TOKEN_LENGTH + 1];
  int lock;
  bool created, may_be_published, published;
  FILE *rejected;
} ep_folder;

// Makes the folder and locks it. What dead writers left is removed. Release it even if this fails.
ep_status ep_folder_claim(ep_device *device, const char *path, ep_folder *folder);
// Removes this writer's files, unless they were published.
void ep_folder_release(ep_folder *folder);

// Fails, for the reason in errno.
ep_status ep_cannot_write(const ep_folder *folder);

bool ep_holds_snapshot(const char *folder);
// Whether it has a list of rejected rows, and not a user's own file of that name.
bool ep_holds_rejected(const char *folder);
// From now on, this process makes no new file open to those who can't read that snapshot's index.
void ep_stay_as_private_as(const char *folder);
bool ep_names_snapshot_file(const char *path);
// Flushes a closed file, or a folder, to disk.
ep_status ep_flush(const char *path, ep_error *error);

// Starts the list of rejected rows, or starts it again.
ep_status ep_folder_start_rejected(ep_folder *folder);
ep_status ep_folder_add_rejected(ep_folder *folder, const void *text, uint64_t size);
// Starts it as a copy of another snapshot's list, if that has one.
ep_status ep_folder_inherit_rejected(ep_folder *folder, const char *snapshot);

// The shards must be flushed, and the draft closed. The generation that this replaces stays, for open readers.
ep_status ep_folder_publish(ep_folder *folder);

// A checkpoint has a copy of the rejected rows so far, and keeps no earlier generation.
ep_status ep_folder_keep_rejected(ep_folder *folder, const ep_folder *checkpoint, uint64_t *hash);
ep_status ep_folder_take_rejected(ep_folder *folder, const char *checkpoint, const char *token, uint64_t hash);
ep_status ep_folder_publish_checkpoint(ep_folder *checkpoint);
// Only our own files go, and the folder if that empties it.
void ep_remove_checkpoint(ep_device *device, const char *path);
