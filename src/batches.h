// Cutting a block of rows into batches: at --batch, and at each --every step.
#pragma once

#include "src/replay.h"

// Applies the reader's block, up to any conflict that stops the job.
ep_status ep_apply_block(ep_replay *replay);
