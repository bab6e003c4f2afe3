// Turning the live graph into a snapshot that is ready to publish.
#pragma once

#include "io/manifest.h"
#include "src/graph.h"

// The manifest brings the token, the codec, the event counts and the inputs; the rest is filled in.
ep_status ep_save_graph(ep_graph *graph, const char *folder, bool single_file, ep_manifest *manifest);
