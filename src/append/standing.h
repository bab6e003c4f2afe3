// How each of a run's logs, or of its vertex tables, stands to the inputs that its snapshot has applied.
#pragma once

#include "src/append/recognise.h"

typedef struct {
  enum { EP_NEW_LOG, EP_APPLIED_LOG, EP_GROWN_LOG, EP_LOG_OF_OTHER_TIMES } is; // the last under another period
  bool has_been_opened;
  ep_recognition found; // of an untouched one, only `applied`
} ep_standing;

// Its arrays are in host scratch.
typedef struct {
  ep_replay *replay;
  ep_applied_inputs *applied; // the earlier snapshot's
  ep_standing *logs;          // by input
  bool *claimed;              // by applied input: some log is that one, or has grown from it or replaced it
  uint64_t unclaimed;
} ep_standings;

static inline bool ep_is_new_file(const ep_standings *s, uint64_t input) {
  return s->logs[input].is == EP_NEW_LOG && s->replay->inputs.record.stamps[input];
}

// Both are collective. The first opens only those logs that could be an applied one in a new state, and notes where
// those lie now. The second is for the others.
ep_status ep_find_standings(ep_replay *replay, ep_range chosen, ep_applied_inputs *applied, ep_standings *standings);
ep_status ep_open_log(ep_standings *standings, uint64_t input);
