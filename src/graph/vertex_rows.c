#include "src/graph/vertex_rows.h"

#include "kernels/query/ends.h"
#include "kernels/vertices/steps.h"
#include "src/graph/erase.h"
#include "src/graph/lives.h"
#include "src/graph/update.h"

static ep_status number_rows(ep_graph *graph, const ep_rows *rows, bool has_deletes, ep_selection *numbers,
                             ep_selection *ended) {
  ep_comm *comm = &graph->job->comm;
  ep_key_batch batch = {{.bytes = rows->ids.bytes}, rows->ops, numbers->count = rows->count};
  EP_TRY(EP_SCRATCH(comm->device, batch.keys.cells, rows->count));
  EP_TRY(ep_run_take_row_id(comm->device, rows->count, &(ep_row_id_args){rows->ids.cells, batch.keys.cells}));
  if (graph->schema->ids == EP_IDS_INDEX) {
    if (has_deletes)
      return EP_MISUSE(comm->device->error,
                       "a vertex cannot be erased while the ids are indices, since its number stays; export the edges, "
                       "and ingest them with --ids int");
    EP_TRY(ep_graph_add_indices(graph, rows));
    return ep_narrow_numbers(comm->device, batch.keys.cells, rows->count, 0, numbers);
  }
  EP_TRY(has_deletes ? ep_number_lives(comm, &graph->numbering, batch, &numbers->positions, ended)
                     : ep_number_keys(comm, &graph->numbering, batch, 0, &numbers->positions));
  graph->vertices = graph->numbering.total;
  return ep_lap(graph->job, EP_PHASE_number);
}

ep_status ep_apply_vertex_rows(ep_graph *graph, const ep_rows *rows, bool has_deletes) {
  ep_selection numbers, ended = {0};
  EP_TRY(number_rows(graph, rows, has_deletes, &numbers, &ended));
  for (uint32_t c = 0; c < graph->attributes.schema->column_count; c++)
    if (rows->columns[c].cells)
      EP_TRY(ep_set_attribute(&graph->job->comm, &graph->attributes,
                              (ep_attribute_rows){c, graph->vertices, numbers, rows->columns[c], EP_ABSENT}));
  if (has_deletes) EP_TRY(ep_erase_vertices(graph, ended));
  return ep_lap(graph->job, EP_PHASE_update);
}
