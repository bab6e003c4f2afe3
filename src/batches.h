// Cutting a block of rows into batches: at --batch, at each --every step, and before a leap of the watermark.
#pragma once

#include "src/replay.h"

// `events` counts this block's, over all ranks.
ep_status ep_apply_block(ep_replay *replay, ep_rows rows, uint64_t events);
// Inserts and deletes in the ranks' first rows.
ep_status ep_count_events(ep_comm *comm, const uint8_t *ops, uint64_t rows, uint64_t totals[2]);
