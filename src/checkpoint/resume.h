// Whose checkpoint a folder holds, and going on from it. Both calls are collective.
#pragma once

#include "src/checkpoint/checkpoint.h"

// Fails if the run would lose the checkpoint of another, and else notes whether it replaces the folder's, or resumes
// it. `changes_base` is for a run without inputs, after which that checkpoint could not be resumed.
ep_status ep_guard_checkpoint(ep_checkpointer *checkpointer, ep_replay *replay, bool changes_base);
// Starts the replay from the checkpoint, and gives its place in the current input.
ep_status ep_resume(ep_checkpointer *checkpointer, ep_replay *replay, ep_resume_point *point);
// Not collective. Removes a checkpoint of the run that wrote the earlier snapshot.
void ep_remove_left_over_checkpoint(const ep_checkpointer *checkpointer, const ep_replay *replay);
