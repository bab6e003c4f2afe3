// Parses a rank's next slice on a thread and a stream of its own, while the batch before it travels and is applied.
//
// Two things are not known that early, so it guesses them: that the types stay as they are, and that the line before
// the slice began a row. The caller takes only the results whose guesses turn out right, so none depends on them.
#pragma once

#include "io/input/text/slicer.h"

// All zero to begin with. It must not move afterwards. Nothing here is collective.
typedef struct {
  ep_slicer *slicer;
  ep_device side; // the thread's
  ep_error error;
  ep_arena spare_scratch, spare_host_scratch; // with the results before these
  uint64_t charged_bytes;                     // to the rank's device
  ep_team team;                               // of one
  bool is_running, has_given_up;

  // Once it has been waited for. The results last until the start after the next.
  bool has_results;
  ep_slice slice;
  ep_row_plan plan;
  ep_scanned_slice scanned;
  ep_parsed_slice parsed;
} ep_lookahead;

// For the slice that the slicer is reading. It does nothing if it is running, or if memory is short.
void ep_lookahead_start(ep_lookahead *ahead, ep_slicer *slicer, const ep_row_plan *plan);
// Call it before the slicer is used again.
void ep_lookahead_wait(ep_lookahead *ahead);
void ep_lookahead_close(ep_lookahead *ahead);
