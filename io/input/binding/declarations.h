// What an input says of its own graph: that it is undirected, has two sides, or numbers its own vertices.
#pragma once

#include "io/input/dialect.h"

// Makes a new graph undirected if the input plainly says so, and stops where it only seems to, or the graph can't
// follow.
ep_status ep_heed_declarations(const ep_dialect *dialect, const ep_input_options *options, ep_schema *schema,
                               ep_error *error);
