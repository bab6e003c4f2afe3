// Which of an input's faults stops the job, and the words for it. It must be the same however the input is divided, so
// a row's stop is held while the rest of the input is read: that may widen a type, or show a fault of the whole.
#pragma once

#include "src/ingest/ingestion.h"

// Notes the row that a batch has found, which is this rank's `row` of the block if `is_mine`.
ep_status ep_note_conflict_at(ep_replay *replay, const ep_batch *batch, bool is_mine, uint32_t row);

// None of the next four is collective.
// An event out of order stops the job only once order is known to matter.
bool ep_conflict_stops(const ep_replay *replay);
bool ep_must_stop(const ep_replay *replay);
// Whether to stop without reading on.
bool ep_must_stop_now(const ep_replay *replay);
// Fails with the first row's stop, if there is one.
ep_status ep_judge_rows(const ep_run *run);
// Collective. For an input that has been read to its end: its columns first, then the input as a whole, then its rows.
// It may instead have the reader restart, to find the row to name.
ep_status ep_judge_input(ep_run *run);
