// Checkpoints. Each is a snapshot in DIR/checkpoint that also says where in its inputs the run stands.
#pragma once

#include "src/ingest/ingestion.h"

// Between blocks: writes one if --checkpoint-every says that it is time. After a signal it writes one, and fails with
// EP_STOPPED.
ep_status ep_offer_checkpoint(ep_run *run);

// Whether the output folder holds the snapshot that this very run would write. If so, its manifest is given, and a
// checkpoint that it left is removed.
ep_status ep_find_finished_run(ep_run *run, bool may_replace, bool *finished, ep_manifest *manifest);
// Starts the replay from the checkpoint, and gives its place in the current input.
ep_status ep_resume(ep_run *run, ep_resume_point *point);
// Fails if the run would lose the checkpoint of another, and else says whether it replaces the folder's, or resumes it.
// `changes_base` is for a run without inputs, after which that checkpoint could not be resumed.
ep_status ep_guard_checkpoint(ep_run *run, bool changes_base);
