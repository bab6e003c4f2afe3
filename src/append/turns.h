// The order in which logs are applied, and whether one comes too late. Nothing here is collective.
#pragma once

#include "src/append/standing.h"

// Its arrays are in host scratch.
typedef struct {
  const ep_standings *standings;
  uint64_t *inputs, count; // those that may have something new, in their order
  uint64_t *places;        // by input: where it would come if all were new
  bool *is_rotating;       // by input: it is a log that has been rotated, or one of its old files
  uint64_t latest;         // the last applied input that had rows, counted from 1; or 0
} ep_turns;

ep_status ep_take_turns(const ep_standings *standings, ep_turns *turns);
// For those of them that do have something new.
ep_status ep_refuse_late_logs(const ep_turns *turns, const uint64_t *inputs, uint64_t count);
