// What an ingest says about itself: --report, --dry-run, and how much memory it lacked.
#pragma once

#include "io/snapshot/manifest.h"
#include "src/job/output.h"
#include "src/replay/replay.h"

// Collective. Leaves rank 0 to finish the file. A manifest without shards is of a snapshot that these ranks did not
// write.
ep_status ep_draft_report(ep_output *output, const ep_replay *replay, const ep_manifest *manifest,
                          uint64_t graph_bytes);
// Collective.
ep_status ep_say_traffic(ep_job *job);
// Neither is collective.
ep_status ep_say_types(const ep_replay *replay);
void ep_print_dry_run(const ep_replay *replay);
// Not collective. Rewrites the message of a rank that ran out of memory, with an estimate for the whole job.
void ep_explain_shortfall(const ep_replay *replay);
