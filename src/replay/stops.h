// Which of an input's faults stops the job, and the words for it. It must be the same however the input is divided, so
// a row's stop is held while the rest of the input is read: that may widen a type, or show a fault of the whole.
#pragma once

#include "src/replay/replay.h"

// Collective. For an input that has been read to its end: its columns first, then the input as a whole, then its rows.
// It may instead have the reader restart, to find the row to name.
ep_status ep_judge_input(ep_replay *replay, const ep_input_summary *input);

// The rest is not collective.
// Whether to stop without reading on.
bool ep_must_stop_now(const ep_replay *replay);
// Which --order the graph can take.
const char *ep_advise_on_order(const ep_replay *replay);
// Fails with the first row's stop, if there is one.
ep_status ep_judge_rows(const ep_replay *replay);
// Two parts of judging an input, for one that another reader has read under the same types: its columns, and how it
// stands to the inputs before it.
ep_status ep_judge_columns(const ep_replay *replay, const ep_reader *reader);
ep_status ep_judge_sequence(const ep_replay *replay, const char *name, const ep_input_summary *input);
