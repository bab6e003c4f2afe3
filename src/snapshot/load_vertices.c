#include "src/snapshot/load_vertices.h"

#include "io/schema/widen.h"
#include "io/snapshot/edges.h"
#include "io/system/signals.h"
#include "kernels/array/steps.h"
#include "kernels/dictionary/dictionary_steps.h"
#include "src/graph/erase.h"

typedef struct {
  ep_graph *graph;
  ep_snapshot *snapshot;
  const uint32_t *targets;
  bool keeps_numbers;
} loader;

// Ids that are numbered again in their order get the numbers that they had, but for the gaps.
static ep_status number_ids(const loader *l, ep_range range, ep_selection *numbers) {
  ep_graph *graph = l->graph;
  ep_device *device = &graph->job->device;
  ep_key_batch batch = {.count = range.count};
  ep_selection erased;
  uint32_t *given;
  EP_TRY(ep_read_ids(l->snapshot, range.first, range.count, &batch.keys));
  if (graph->schema->string_ids && !batch.keys.bytes)
    EP_TRY(ep_widen_column(device, "id", (ep_type){.kind = EP_INT64}, (ep_type){.kind = EP_STRING}, batch.count,
                           &batch.keys));
  EP_TRY(ep_ops_of_values(device, batch.keys, batch.count, &batch.ops));
  const uint8_t *nulls = batch.keys.nulls;
  batch.keys.nulls = NULL;
  EP_TRY(ep_number_keys(&graph->job->comm, &graph->numbering, batch, 0, &given));
  if (!l->keeps_numbers) {
    numbers->positions = given;
    graph->vertices = graph->numbering.total;
  }
  if (!l->keeps_numbers || !l->snapshot->manifest.erased) return EP_OK;
  EP_TRY(ep_select(device, nulls, range.count, &erased));
  EP_TRY(EP_GATHER(device, erased.positions, numbers->positions, ((ep_selection){erased.positions, erased.count})));
  return ep_list_erased(graph, erased);
}

static ep_status load_attribute(const loader *l, uint32_t k, ep_range range, ep_selection numbers) {
  const ep_manifest *m = &l->snapshot->manifest;
  ep_graph *graph = l->graph;
  ep_attribute_rows rows = {l->targets ? l->targets[k] : k, graph->vertices, numbers, .absent = 1};
  const ep_column_spec *stored = &m->attributes.columns[k];
  if (rows.column == EP_NONE || !stored->typed) return EP_OK;
  const ep_type wanted = graph->attributes.schema->columns[rows.column].type;
  EP_TRY(ep_read_values(l->snapshot, m->schema.column_count + k, range.first, range.count, &rows.values));
  if (!ep_same_type(stored->type, wanted))
    EP_TRY(ep_widen_column(&graph->job->device, stored->name, stored->type, wanted, range.count, &rows.values));
  return ep_set_attribute(&graph->job->comm, &graph->attributes, rows);
}

static ep_status load_window(const loader *l, ep_range range) {
  ep_device *device = &l->graph->job->device;
  const ep_manifest *m = &l->snapshot->manifest;
  ep_selection numbers = {.count = range.count};
  EP_TRY(EP_SCRATCH(device, numbers.positions, range.count));
  EP_TRY(ep_run_count_up(device, range.count, &(ep_count_up_args){.narrow = numbers.positions, .first = range.first}));
  if (l->graph->schema->ids != EP_IDS_INDEX) EP_TRY(number_ids(l, range, &numbers));
  for (uint32_t k = 0; k < m->attributes.column_count; k++) EP_TRY(load_attribute(l, k, range, numbers));
  return EP_OK;
}

static ep_status restore_gaps(ep_graph *graph) {
  ep_device *device = &graph->job->device;
  ep_numbering *numbering = &graph->numbering;
  ep_selection present;
  uint8_t *flags;
  EP_TRY(ep_allow_gaps(&graph->job->comm, numbering));
  EP_TRY(ep_flag_present_vertices(graph, &flags));
  EP_TRY(ep_select(device, flags, numbering->total = graph->vertices, &present));
  return ep_run_look_up_number(device, numbering->owned.keys.count,
                               &(ep_look_up_args){numbering->owned.numbers.data, present.positions});
}

ep_status ep_load_vertices(ep_graph *graph, ep_snapshot *snapshot, const uint32_t *targets) {
  ep_comm *comm = &graph->job->comm;
  const ep_manifest *m = &snapshot->manifest;
  const bool are_indices = graph->schema->ids == EP_IDS_INDEX;
  const loader l = {graph, snapshot, targets, graph->vertices == 0 || are_indices};
  const uint64_t round = ep_loading_window(graph->job, 2 + m->attributes.column_count) * (uint64_t)comm->size;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  if (l.keeps_numbers) graph->vertices = ep_max(graph->vertices, m->vertices);
  if (are_indices && !m->attributes.column_count) return EP_OK;
  for (uint64_t done = 0; done < m->vertices; done += round, ep_rewind_scratch(comm->device, mark)) {
    const ep_range mine = ep_even_share(comm, ep_min(m->vertices - done, round));
    EP_TRY(ep_stop_point(comm->device->error));
    EP_TRY(load_window(&l, (ep_range){done + mine.first, mine.count}));
  }
  if (are_indices || !l.keeps_numbers) return EP_OK;
  EP_TRY(ep_snapshot_require(snapshot,
                             graph->erased_count == m->erased && graph->numbering.total + m->erased == m->vertices,
                             "/vertices/id", "repeats an id"));
  if (m->erased) EP_TRY(restore_gaps(graph));
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}
