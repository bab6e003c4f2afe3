#include "src/analysis/analysis.h"

#include "io/schema/rules.h"
#include "kernels/algorithms/path_steps.h"
#include "src/graph/vertices.h"

bool ep_runs_any(const ep_analysis_options *options) {
  return memchr(options->runs, true, sizeof options->runs) != NULL;
}

ep_analysis ep_analysis_make(ep_graph *graph, const ep_analysis_options *options) {
  ep_analysis analysis = {.options = options, .graph = graph};
  for (int c = 0; c < EP_VERTEX_COLUMNS; c++) analysis.columns[c] = EP_DEVICE_BUFFER;
  return analysis;
}

void ep_analysis_free(ep_analysis *analysis) {
  for (int c = 0; analysis->graph && c < EP_VERTEX_COLUMNS; c++)
    ep_buffer_free(&analysis->graph->job->device, &analysis->columns[c]);
}

ep_status ep_check_analysis(const ep_analysis_options *options, const ep_schema *schema, ep_error *error) {
  ep_column_spec *column;
  if (!options->runs[EP_SSSP] || !schema->settled) return EP_OK;
  EP_TRY(ep_require_column(schema, "--weight", options->weight, &column, error));
  if (!column->typed || ep_is_summable(column->type.kind)) return EP_OK;
  return EP_MISUSE(error,
                   "--weight %s needs numbers, but the column is %s; name another, or give a numeric --type to have "
                   "other values reported as bad rows",
                   column->name, ep_name_type(column->type).text);
}

static uint64_t width_of(ep_vertex_column column) {
  return column == EP_LABELS || column == EP_DEPTHS ? sizeof(uint32_t) : sizeof(uint64_t);
}

ep_status ep_analysis_cells(const ep_analysis *analysis, ep_vertex_column column, uint64_t first, uint64_t count,
                            uint64_t **cells) {
  ep_device *device = &analysis->graph->job->device;
  const void *from = (const uint8_t *)analysis->columns[column].data + first * width_of(column);
  EP_TRY(EP_SCRATCH(device, *cells, count));
  if (width_of(column) == sizeof **cells) return ep_copy(device, *cells, from, count * sizeof **cells);
  return ep_run_widen_label(device, count, &(ep_label_args){from, *cells, UINT64_MAX});
}

// One run of the algorithms.
typedef struct {
  ep_analysis *analysis;
  ep_device *device;
  ep_graph_view view;
  uint32_t root;
  uint64_t *figures;
} pass;

static void *column_of(const pass *p, ep_vertex_column column) {
  return p->analysis->columns[column].data;
}

static ep_status run_degree(const pass *p) {
  EP_TRY(ep_out_degrees(&p->view, column_of(p, EP_OUT_DEGREES)));
  EP_TRY(ep_in_degrees(&p->view, column_of(p, EP_IN_DEGREES)));
  for (unsigned k = 0; k < 2; k++) {
    ep_top *top;
    EP_TRY(ep_find_top(p->device, column_of(p, EP_OUT_DEGREES + k), p->view.vertices, 1, &top));
    p->figures[EP_FIGURE_OUT_DEGREE + k] = top->value;
  }
  return EP_OK;
}

// While no edge has died on any rank, components can only merge.
static ep_status run_wcc(const pass *p) {
  ep_store *store = &p->analysis->graph->store;
  const ep_additions additions = {p->analysis->known, store->births.data, store->birth_count};
  uint64_t afresh = !store->keeps_births;
  EP_TRY(ep_reduce(p->view.comm, &afresh, 1, EP_REDUCE_OR));
  p->analysis->incremental_runs += !afresh;
  store->keeps_births = true;
  store->birth_count = 0;
  return ep_components(&p->view, afresh ? NULL : &additions, column_of(p, EP_LABELS),
                       p->figures + EP_FIGURE_COMPONENTS);
}

// A fixed number of iterations is defined from even ranks, so only a run to a tolerance may start from the last.
static ep_status run_pagerank(const pass *p) {
  const ep_pagerank_rule *rule = &p->analysis->options->pagerank;
  const uint64_t places = ep_min(EP_TOP_VERTICES, p->view.vertices);
  ep_convergence convergence;
  ep_top *top;
  if (p->analysis->known && p->analysis->known == p->view.vertices &&
      p->analysis->batches == p->analysis->graph->batches) {
    for (ep_figure k = 0; k < EP_FIGURES; k++) // the last step was at the last event
      if (ep_figure_specs[k].algorithm == EP_PAGERANK) p->figures[k] = p->analysis->figures.cells[k];
    return EP_OK;
  }
  EP_TRY(ep_pagerank(&p->view, rule, rule->iterations == UINT64_MAX ? p->analysis->known : 0, column_of(p, EP_RANKS),
                     &convergence));
  if (rule->iterations == UINT64_MAX && convergence.residual > rule->tolerance)
    return EP_MISUSE(p->device->error, "rounding keeps PageRank's residual at %g; pass a --tolerance above that",
                     convergence.residual);
  p->figures[EP_FIGURE_ITERATIONS] = convergence.iterations;
  p->figures[EP_FIGURE_RESIDUAL] = ep_as_bits(convergence.residual);
  EP_TRY(ep_find_top(p->device, column_of(p, EP_RANKS), p->view.vertices, places, &top));
  for (uint64_t k = 0; k < EP_TOP_VERTICES; k++) {
    p->figures[EP_FIGURE_TOP + 2 * k] = k < places ? ~top[k].inverted_vertex : UINT64_MAX;
    p->figures[EP_FIGURE_TOP + 2 * k + 1] = k < places ? top[k].value : EP_NAN;
  }
  return EP_OK;
}

static ep_status run_bfs(const pass *p) {
  p->figures[EP_FIGURE_BFS_ROOT] = p->root == EP_NONE ? UINT64_MAX : p->root;
  EP_TRY(ep_bfs(&p->view, p->root, column_of(p, EP_DEPTHS), p->figures + EP_FIGURE_BFS_REACHED));
  if (p->root == EP_NONE) p->figures[EP_FIGURE_BFS_DEPTH] = UINT64_MAX;
  return EP_OK;
}

static ep_status take_weights(const pass *p, const ep_column_spec *column, const ep_weights *weights, double *lengths) {
  struct offender {
    uint64_t slot, key, cell, null;
  } mine = {0}, *all;
  EP_TRY(ep_lay_out_weights(&p->view, weights, lengths, &mine.slot));
  if (mine.slot != UINT64_MAX) {
    uint32_t record;
    EP_TRY(ep_fetch(p->device, &mine.key, p->view.edges.keys + mine.slot, sizeof mine.key));
    EP_TRY(ep_fetch(p->device, &record, p->view.edges.records + mine.slot, sizeof record));
    EP_TRY(ep_fetch(p->device, &mine.cell, weights->values.cells + record, sizeof mine.cell));
    EP_TRY(ep_fetch(p->device, &mine.null, weights->values.nulls + record, 1));
  }
  EP_TRY(EP_ALLGATHER(p->view.comm, all, &mine));
  for (const struct offender *o = all; o < all + p->view.comm->size; o++) {
    if (o->slot == UINT64_MAX) continue;
    ep_excerpt src, dst;
    EP_TRY(ep_name_vertex(p->analysis->graph, ep_edge_src(o->key), &src));
    EP_TRY(ep_name_vertex(p->analysis->graph, ep_edge_dst(o->key), &dst));
    return EP_FAIL(p->device->error,
                   "sssp takes no negative, null or NaN weight, but '%s' is %s on the edge from '%s' to '%s'; correct "
                   "it, or name another --weight",
                   column->name, o->null ? "null" : ep_format_cell(column->type, o->cell).text, src.text, dst.text);
  }
  return EP_OK;
}

static ep_status run_sssp(const pass *p) {
  const ep_graph *graph = p->analysis->graph;
  const ep_column_spec *column = ep_find_column(graph->schema, p->analysis->options->weight);
  double *lengths;
  EP_TRY(EP_SCRATCH(p->device, lengths, p->view.edges.slots));
  if (column) { // else no input has had columns, and there are no edges
    const ep_weights weights = {ep_stored_view(&graph->store.columns[column - graph->schema->columns]),
                                column->type.kind, ep_power_of_ten(column->type.scale)};
    EP_TRY(take_weights(p, column, &weights, lengths));
  }
  p->figures[EP_FIGURE_SSSP_ROOT] = p->root == EP_NONE ? UINT64_MAX : p->root;
  EP_TRY(ep_sssp(&p->view, lengths, p->root, column_of(p, EP_DISTANCES), p->figures + EP_FIGURE_SSSP_REACHED));
  if (p->root == EP_NONE) p->figures[EP_FIGURE_SSSP_DISTANCE] = EP_NAN;
  return EP_OK;
}

static ep_status prepare(pass *p, bool end) {
  ep_analysis *analysis = p->analysis;
  const ep_analysis_options *o = analysis->options;
  ep_graph *graph = analysis->graph;
  EP_TRY(ep_check_analysis(o, graph->schema, p->device->error));
  if (o->runs[EP_BFS] || o->runs[EP_SSSP]) {
    EP_TRY(ep_find_vertex(graph, o->root, &p->root));
    if (end && p->root == EP_NONE)
      return EP_FAIL(p->device->error,
                     "--root %s: no vertex has that id; give one as the input spells it, without quotes",
                     ep_excerpt_of(ep_text_of(o->root)).text);
  }
  for (ep_vertex_column c = 0; c < EP_VERTEX_COLUMNS; c++)
    if (o->runs[ep_vertex_columns[c].algorithm])
      EP_TRY(ep_buffer_reserve(p->device, &analysis->columns[c], graph->vertices * width_of(c),
                               analysis->known * width_of(c)));
  return EP_OK;
}

ep_status ep_analyze(ep_analysis *analysis, bool end, ep_figures *figures) {
  static ep_status (*const algorithms[EP_ALGORITHMS])(const pass *) = {run_degree, run_wcc, run_pagerank, run_bfs,
                                                                       run_sssp};
  ep_graph *graph = analysis->graph;
  ep_job *job = graph->job;
  const ep_scratch_mark mark = ep_mark_scratch(&job->device);
  EP_TRY(ep_graph_settle(graph, &figures->cells[EP_FIGURE_EDGES]));
  figures->cells[EP_FIGURE_VERTICES] = graph->vertices;
  pass p = {analysis,
            &job->device,
            {&job->comm, ep_gpma_adjacency(&graph->store.gpma), graph->vertices, end},
            EP_NONE,
            figures->cells};
  EP_TRY(prepare(&p, end));
  for (ep_algorithm k = 0; k < EP_ALGORITHMS; k++) {
    if (analysis->options->runs[k]) EP_TRY(algorithms[k](&p));
    ep_rewind_scratch(&job->device, mark);
  }
  analysis->known = graph->vertices;
  analysis->batches = graph->batches;
  analysis->figures = *figures;
  return ep_lap(job, EP_PHASE_analyze);
}
