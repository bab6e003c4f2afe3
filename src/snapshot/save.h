// Turning the live graph into a snapshot that is ready to publish.
#pragma once

#include "src/graph/graph.h"
#include "src/snapshot/writer.h"

typedef struct {
  const char *folder;
  bool single_file;
  bool is_private;              // until it takes on the access of the snapshot that it replaces
  const ep_manifest *continued; // that snapshot, if the graph was loaded from it
} ep_destination;

// Writes the arrays that aren't the graph's own. It is collective, and may be NULL.
typedef struct {
  ep_status (*write)(ep_writer *writer, const void *context);
  const void *context;
} ep_further_arrays;

// Collective. The manifest brings the token, the codec, the event counts, the inputs and the results; the rest is
// filled in. It only reads the graph, and its GPMA not at all.
ep_status ep_save_graph(const ep_graph *graph, const ep_packed_edges *edges, ep_further_arrays further,
                        ep_destination destination, ep_manifest *manifest);
