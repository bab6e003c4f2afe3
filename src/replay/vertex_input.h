// What --vertices names. It is read under a schema of its own, whose columns are the attributes.
#pragma once

#include "src/replay/replay_state.h"

// None of these three is collective. The first takes both schemas from the earlier snapshot and the options.
ep_status ep_inherit_schemas(ep_replay *replay);
// Gives the reader the schema for an input. After it has read on, the graph takes what it has learnt about the ids.
ep_status ep_choose_schema(ep_replay *replay, uint64_t input);
ep_status ep_hand_back_ids(ep_replay *replay);

// For the reader's block.
ep_status ep_apply_vertex_block(ep_replay *replay);
// For a snapshot that the reader has opened.
ep_status ep_take_snapshot_vertices(ep_replay *replay);
