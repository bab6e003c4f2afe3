// Turning the live graph into a snapshot that is ready to publish.
#pragma once

#include "src/results.h"

// The manifest brings the token, the codec, the event counts, the inputs and the results; the rest is filled in.
// Unless it has a point to resume from, the graph gives up its GPMA to make room, and can only be freed.
ep_status ep_save_graph(ep_graph *graph, const ep_result_sources *results, const char *folder, bool single_file,
                        ep_manifest *manifest);
