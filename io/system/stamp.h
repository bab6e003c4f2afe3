// What the file system says of a file, to tell later whether it has changed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t size;
  uint64_t written; // a hash of the size and the time of the last write; 0 unless it is a regular file
  uint64_t touched; // of those, the inode and the time of any change to it
  double settled;   // from this time of day on, a change can't leave the times as they are
} ep_stamp;

// Adds a file to a stamp, which starts as zeros. "-" is standard input.
void ep_add_to_stamp(const char *path, ep_stamp *stamp);
// Waits until any change would show, which takes a second at most.
void ep_let_settle(const ep_stamp *stamp);
// Of a file's inode and the time when that was made, which outlast renaming and writing. 0 if that time isn't kept.
uint64_t ep_hash_birth(const char *path);
