// Numbering ids that may also be deleted. An id that is inserted after its delete is a new vertex.
#pragma once

#include "src/graph/numbering.h"

// Collective. As ep_number_keys, for inserts and deletes. A delete gets the number that it ends, or EP_NONE. `ended`
// has this rank's part of those numbers, in scratch.
ep_status ep_number_lives(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint32_t **numbers,
                          ep_selection *ended);
