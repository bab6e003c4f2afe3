// Many files in one block. Each rank's threads read some of them whole, and their events are applied together.
//
// Only a file that holds no surprise is taken so: one with a new type, a row that stops the job or any other doubt ends
// the block, and is then read alone, where all the stops and their words are. So the result is that of reading them one
// by one.
#pragma once

#include "src/replay/file_readers.h"

typedef struct {
  uint64_t most_files;           // in the next block; it shrinks when blocks end early
  uint64_t files_alone, backoff; // to read before the next try, and after the next that takes none
  uint64_t end;                  // of the inputs that may be tried
  ep_file_readers readers;
} ep_side_by_side;

ep_side_by_side ep_start_side_by_side(void);
void ep_free_side_by_side(ep_side_by_side *state);
// Collective. Applies as many inputs as it can from the current one on, which may be none, and moves past them. If
// their events conflict or overflow, it has the reader restart, to find the row to name.
ep_status ep_replay_side_by_side(ep_side_by_side *state, ep_replay *replay);
