// Cutting a block of rows into batches: at --batch, and at each --every step.
#pragma once

#include "src/ingest/replay.h"

// Applies the reader's block, up to any conflict that stops the job.
ep_status ep_apply_block(ep_replay *replay);
// Not collective. The most that applying so many rows of a block takes on a rank.
uint64_t ep_batch_memory(const ep_replay *replay, uint64_t rows);
