#include "src/subgraph/subgraph.h"

#include <inttypes.h>

#include "io/schema/format.h"
#include "io/snapshot/versions.h"
#include "kernels/query/ends.h"
#include "kernels/query/subgraph_steps.h"
#include "src/graph/balance.h"
#include "src/graph/update.h"
#include "src/snapshot/load.h"
#include "src/snapshot/load_vertices.h"
#include "src/snapshot/save.h"

typedef struct {
  const ep_subgraph_options *options;
  ep_scan scan;
  ep_folder folder; // claimed on rank 0
  ep_schema schema;
  ep_graph graph;
} cutter;

static ep_status claim_output(cutter *c) {
  const ep_subgraph_options *o = c->options;
  ep_job *job = c->scan.job;
  EP_TRY(ep_claim_for_writing(&job->device, o->output, &c->folder));
  if (o->force) return EP_OK;
  EP_TRY(ep_refuse_to_replace(&job->device, o->output));
  if (ep_holds_snapshot(ep_inside(o->output, EP_CHECKPOINT_NAME).text))
    return EP_MISUSE(&job->error,
                     "%s holds the checkpoint of an unfinished run; choose another folder, or pass --force", o->output);
  return EP_OK;
}

// An edge's place in the snapshot serves as its serial, since places ascend within a pair too.
static ep_status take_window(cutter *c, uint64_t round) {
  ep_graph *graph = &c->graph;
  ep_device *device = &graph->job->device;
  ep_scanned_window window;
  ep_selection wanted;
  ep_route route;
  EP_TRY(ep_scan_wanted(&c->scan, round, &window, &wanted));
  ep_events edges = {.keys = window.keys, .count = wanted.count};
  EP_TRY(EP_FILLED(device, edges.ops, EP_INSERT, edges.count));
  EP_TRY(EP_HOST_SCRATCH(device, edges.columns, c->schema.column_count));
  for (uint32_t k = 0; k < c->schema.column_count; k++)
    EP_TRY(ep_read_wanted(&c->scan, &window, k, wanted, &edges.columns[k]));
  if (graph->store.has_serials) EP_TRY(ep_widen_numbers(device, wanted, window.range.first, &edges.serials));
  if (c->options->reverses) EP_TRY(ep_run_reverse_key(device, edges.count, &(ep_reverse_args){edges.keys}));
  if (graph->job->comm.size == 1 && !c->options->reverses) return ep_append_edges(graph, &edges);
  if (graph->job->comm.size > 1) {
    EP_TRY(ep_plan_balanced_route(graph, &edges, &route, &(uint64_t){0}));
    EP_TRY(ep_send_events(&route, graph, &edges));
  }
  return ep_store_events(graph, &edges, true);
}

static ep_status take_edges(cutter *c) {
  ep_scan *scan = &c->scan;
  ep_device *device = &scan->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  scan->both_directions = true;
  EP_TRY(ep_open_shard(&c->graph));
  for (uint64_t round = 0; round < scan->rounds; round++, ep_rewind_scratch(device, mark))
    EP_TRY(take_window(c, round));
  return ep_even_out(&c->graph);
}

// It still lists the inputs that its edges came from, so that none is applied to it twice.
static ep_status publish(cutter *c) {
  const ep_subgraph_options *o = c->options;
  const ep_manifest *whole = &c->scan.snapshot.manifest;
  ep_job *job = c->scan.job;
  ep_manifest m = {.inserts = whole->inserts,
                   .deletes = whole->deletes,
                   .oldest_time = whole->oldest_time,
                   .token = c->folder.token,
                   .codec = whole->codec,
                   .inputs = whole->inputs,
                   .vertex_inputs = whole->vertex_inputs};
  ep_destination destination = {.folder = o->output, .is_private = c->folder.model};
  ep_packed_edges edges;
  if (job->comm.rank == 0) EP_TRY(ep_next_lineage(&job->device, o->output, NULL, (ep_lineage){0}, &m.lineage));
  EP_TRY(ep_broadcast(&job->comm, &destination.is_private, sizeof destination.is_private));
  EP_TRY(ep_graph_pack(&c->graph, &edges));
  ep_gpma_free(&job->device, &c->graph.store.gpma);
  EP_TRY(ep_save_graph(&c->graph, &edges, (ep_further_arrays){0}, destination, &m));
  EP_TRY(ep_agree(&job->comm, EP_OK));
  if (job->comm.rank != 0) return EP_OK;
  EP_TRY(ep_publish_version(&c->folder, m.lineage.kept_versions && ep_is_whole_snapshot(&job->device, o->output)));
  ep_remove_checkpoint(&job->device, ep_inside(o->output, EP_CHECKPOINT_NAME).text);
  ep_erase_progress();
  printf("%s: %s vertices, %s edges, digest %016" PRIx64 " (from %s in %.2f s)\n", o->output,
         ep_format_count(m.vertices).text, ep_format_count(ep_edges_once(&m)).text, m.digest, o->folder,
         ep_now() - job->started);
  return EP_OK;
}

// A column such as `payer` keeps its meaning, and one such as `src` or `c1` keeps its end.
static void turn_schema(const ep_schema *old, ep_schema *turned) {
  const char *src = old->roles[EP_SRC];
  const bool names_ends = ep_role_of_name(ep_text_of(src)) == EP_SRC ||
                          (*src == 'c' && ep_parse_plain_integer(ep_text_of(src + 1), &(uint64_t){0}));
  turned->matrix_rows = old->matrix_columns;
  turned->matrix_columns = old->matrix_rows;
  for (int end = EP_SRC; end <= EP_DST; end++) {
    turned->prefixes[end] = old->prefixes[!end];
    if (!names_ends) turned->roles[end] = old->roles[!end];
  }
}

// The folder is locked before the snapshot is read, in case they are the same.
static ep_status cut(cutter *c) {
  const ep_subgraph_options *o = c->options;
  ep_scan *scan = &c->scan;
  ep_job *job = scan->job;
  const ep_manifest *whole = &scan->snapshot.manifest;
  ep_stay_as_private_as(o->folder);
  if (job->comm.rank == 0) EP_TRY(claim_output(c));
  EP_TRY(ep_broadcast(&job->comm, c->folder.token, sizeof c->folder.token));
  EP_TRY(ep_open_snapshot(job, o->folder, &scan->snapshot, &(uint64_t){0}));
  if (o->reverses && whole->schema.undirected)
    return EP_MISUSE(&job->error, "--reverse would change nothing, since %s is undirected; leave it out", o->folder);
  c->schema = whole->schema;
  if (o->reverses) turn_schema(&whole->schema, &c->schema);
  c->graph = ep_graph_make(job, &c->schema, &whole->attributes);
  c->graph.watermark = c->graph.swept_watermark = whole->watermark;
  EP_TRY(ep_plan_scan(scan, false, ep_window(job, c->schema.column_count)));
  EP_TRY(ep_load_vertices(&c->graph, &scan->snapshot, NULL));
  EP_TRY(ep_choose_members(&o->members, &c->graph, scan));
  EP_TRY(take_edges(c));
  return publish(c);
}

ep_status ep_subgraph(ep_job *job, const ep_subgraph_options *options) {
  cutter c = {.options = options, .scan = {.job = job, .filter = options->filter}};
  const ep_status status = ep_agree(&job->comm, cut(&c)); // so that no rank still writes when the folder is released
  ep_folder_release(&c.folder);
  ep_graph_free(&c.graph);
  ep_snapshot_close(&c.scan.snapshot);
  return status;
}
