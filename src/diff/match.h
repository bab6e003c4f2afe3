// Finding each edge's match on the other side. Edges of one key meet on one rank, a share of the keys at a time.
#pragma once

#include "src/diff/sides.h"

// Collective. Gives the edges their verdicts.
ep_status ep_match_sides(ep_comparison *comparison);
