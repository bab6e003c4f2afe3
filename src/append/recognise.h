// Whether a file is an applied input that has been touched, moved or compressed since, or has grown.
#pragma once

#include "src/replay/replay.h"

typedef struct {
  uint64_t applied;  // the input that it begins with, counted from 1; or 0
  bool has_more;     // than that
  bool ends_in_line; // plain text, whose last line has no end
  uint64_t whole_lines;
  uint64_t text_bytes, start; // as in that input's reach, which format 1 doesn't say
  ep_extent extent;           // to read it as it stood
} ep_recognition;

// Collective. Compares one of the replay's inputs with those of the applied ones that aren't `claimed`.
ep_status ep_recognise_input(ep_replay *replay, uint64_t input, const ep_applied_inputs *applied, const bool *claimed,
                             ep_recognition *found);
