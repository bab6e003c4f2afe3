// Ids that are one number in two spellings, such as 7 and 7.0.
#pragma once

#include "src/graph/graph.h"

// Collective. Fails if the graph has such a pair, now that the input `name` has brought the spellings in `sightings`.
// Without `has_all_ids` it judges only the deletes.
ep_status ep_refuse_twin_ids(ep_graph *graph, ep_schema *schema, const char *name, uint64_t sightings,
                             bool has_all_ids);
// Not collective. Whether that call could fail, or change the schema.
bool ep_may_bring_twin_ids(const ep_schema *schema, uint64_t sightings);
// Not collective. The sightings that a snapshot's ids stand for.
uint64_t ep_spellings_of_ids(const ep_schema *stored);
