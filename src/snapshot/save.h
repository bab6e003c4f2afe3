// Turning the live graph into a snapshot that is ready to publish.
#pragma once

#include "src/analysis/results.h"

typedef struct {
  const char *folder;
  bool single_file;
  bool is_private; // until it takes on the access of the snapshot that it replaces
} ep_destination;

// The manifest brings the token, the codec, the event counts, the inputs and the results; the rest is filled in.
// Unless it has a point to resume from, the graph gives up its GPMA to make room, and can only be freed.
ep_status ep_save_graph(ep_graph *graph, const ep_result_sources *results, ep_destination destination,
                        ep_manifest *manifest);
