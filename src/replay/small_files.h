// Many small files in one block. Each rank reads some of them whole, with no collective, and their events are applied
// together.
//
// Only a file that holds no surprise is taken so: one with a bad row, a new type or any other doubt ends the block, and
// is then read alone, where all the stops and their words are. So the result is that of reading them one by one.
#pragma once

#include "src/replay/replay.h"

typedef struct {
  uint64_t most_files;           // in the next block; it shrinks when blocks end early
  uint64_t files_alone, backoff; // to read before the next try, and after the next that takes none
  uint64_t end;                  // of the inputs that may be tried
} ep_small_files;

ep_small_files ep_start_small_files(void);
// Collective. Applies as many inputs as it can from the current one on, which may be none, and moves past them. If
// their events conflict or overflow, it has the reader restart, to find the row to name.
ep_status ep_replay_small_files(ep_small_files *state, ep_replay *replay);
