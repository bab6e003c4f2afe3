// What a table says of its own graph: that it is undirected, or has two sides.
#pragma once

#include "io/input/dialect.h"

// Makes a new graph undirected if the input plainly says so, and stops where it only seems to, or the graph can't
// follow.
ep_status ep_heed_declarations(const ep_dialect *dialect, ep_schema *schema, ep_error *error);
