#include "src/graph/erase.h"

#include "kernels/vertices/steps.h"
#include "src/graph/shard.h"

ep_status ep_list_erased(ep_graph *graph, ep_selection numbers) {
  ep_device *device = &graph->job->device;
  const uint64_t had = graph->erased_count * sizeof *numbers.positions;
  ep_selection all;
  EP_TRY(EP_SHARE(&graph->job->comm, all.positions, numbers.positions, numbers.count, &all.count));
  graph->erased_count += all.count;
  return ep_buffer_append(device, &graph->erased, had, all.positions, all.count * sizeof *all.positions);
}

ep_status ep_flag_present_vertices(const ep_graph *graph, uint8_t **present) {
  EP_TRY(EP_FILLED(&graph->job->device, *present, 1, graph->vertices));
  return ep_set_flags(&graph->job->device, *present, 0, (ep_selection){graph->erased.data, graph->erased_count});
}

static ep_status clear_attributes(ep_graph *graph, ep_selection numbers) {
  const ep_schema *schema = graph->attributes.schema;
  ep_attribute_rows rows = {.vertices = graph->vertices, .numbers = numbers, .absent = EP_ABSENT};
  EP_TRY(EP_FILLED(&graph->job->device, rows.values.cells, 0, numbers.count));
  EP_TRY(EP_FILLED(&graph->job->device, rows.values.nulls, 1, numbers.count));
  for (; rows.column < schema->column_count; rows.column++) {
    rows.values.bytes = schema->columns[rows.column].type.kind == EP_STRING ? rows.values.nulls : NULL;
    EP_TRY(ep_set_attribute(&graph->job->comm, &graph->attributes, rows));
  }
  return EP_OK;
}

static ep_status remove_edges(ep_graph *graph) {
  ep_device *device = &graph->job->device;
  const ep_directory *directory = &graph->directory;
  ep_selection records, lost;
  ep_merge_rule *rules;
  ep_gpma_entries edges;
  uint64_t *keys;
  uint8_t *present;
  EP_TRY(ep_flag_present_vertices(graph, &present));
  EP_TRY(ep_run_flag_lost_edge(device, directory->ids.count,
                               &(ep_lost_edge_args){directory->keys.data, present, NULL, directory->serials.data}));
  EP_TRY(ep_store_pack(device, &graph->store, &keys, &records));
  ep_lost_edge_args a = {.keys = keys, .present = present};
  EP_TRY(EP_SCRATCH(device, a.flags, records.count));
  EP_TRY(ep_run_flag_lost_edge(device, records.count, &a));
  EP_TRY(ep_select(device, a.flags, records.count, &lost));
  EP_TRY(ep_gpma_pick(device, &graph->store.gpma, lost, &edges));
  EP_TRY(ep_list_rules(graph, true, &rules));
  return ep_store_erase(device, &graph->store, edges, rules);
}

ep_status ep_erase_vertices(ep_graph *graph, ep_selection numbers) {
  const uint64_t had = graph->erased_count;
  EP_TRY(ep_list_erased(graph, numbers));
  if (graph->erased_count == had) return EP_OK;
  EP_TRY(clear_attributes(graph, numbers));
  return graph->bounds ? remove_edges(graph) : EP_OK;
}
