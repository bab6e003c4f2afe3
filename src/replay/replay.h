// The way from the inputs to the graph: it takes blocks from the reader, and hands their events to the updater.
#pragma once

#include "src/replay/replay_state.h"

// Not collective. The caller has set the first three members, and probed the inputs. Bad rows go to `rejected`.
ep_status ep_replay_prepare(ep_replay *replay, ep_folder *rejected);

// These are collective.
// Starts afresh from a snapshot, which may be empty, under the replay's schema.
ep_status ep_replay_start(ep_replay *replay, ep_snapshot *snapshot);
// Both end early, and well, if the reader says that the job must restart or has been stopped. A row that stops the job
// is only noted. Close the reader even if opening fails.
ep_status ep_replay_open(ep_replay *replay, const ep_resume_point *from);
ep_status ep_replay_block(ep_replay *replay);
// For an input that has been read to its end, with no stop.
ep_status ep_replay_finish(ep_replay *replay, const ep_input_summary *summary);

// The rest is not collective.
void ep_replay_free(ep_replay *replay);
// For events that have been applied. `bytes` of the logs have been read.
void ep_count_events(ep_replay *replay, const ep_survey *survey, uint64_t bytes);
// Of the files of a folder, only for those that differ from the one before.
void ep_say_layout(ep_replay *replay, uint64_t input, const char *layout);
// The manifest for the graph as it stands, without its results.
ep_manifest ep_manifest_so_far(const ep_replay *replay);

bool ep_has_deletes(const ep_replay *replay);
// An event out of order stops the job only once order is known to matter.
bool ep_order_matters(const ep_replay *replay);
bool ep_conflict_stops(const ep_replay *replay);
bool ep_must_stop(const ep_replay *replay);
