#include "src/analysis/results.h"

#include "src/graph/vertices.h"

ep_status ep_finish_analysis(ep_analysis *analysis, ep_results *results) {
  const ep_analysis_options *o = analysis->options;
  if (!ep_runs_any(o)) return EP_OK;
  for (ep_algorithm k = 0; k < EP_ALGORITHMS; k++) {
    results->has[k] |= o->runs[k];
    if (o->runs[k]) results->roots[k] = o->root;
  }
  if (o->runs[EP_SSSP]) results->weight = o->weight;
  if (o->runs[EP_PAGERANK]) {
    results->damping = o->pagerank.damping;
    results->tolerance = o->pagerank.iterations == UINT64_MAX ? o->pagerank.tolerance : ep_as_double(EP_NAN);
  }
  return ep_analyze(analysis, true, &results->figures);
}

ep_status ep_write_results(ep_writer *writer, const ep_result_sources *sources) {
  ep_comm *comm = writer->comm;
  const ep_manifest *m = writer->manifest;
  const uint64_t first = ep_even_start(comm, m->vertices, comm->rank),
                 count = ep_even_start(comm, m->vertices, comm->rank + 1) - first;
  for (ep_vertex_column c = 0; c < EP_VERTEX_COLUMNS; c++) {
    const ep_vertex_column_spec *spec = &ep_vertex_columns[c];
    if (!m->results.has[spec->algorithm]) continue;
    const ep_scratch_mark mark = ep_mark_scratch(comm->device);
    ep_column values = {0};
    if (sources->analysis && sources->analysis->options->runs[spec->algorithm])
      EP_TRY(ep_analysis_cells(sources->analysis, c, first, count, &values.cells));
    else
      EP_TRY(ep_read_vertex_column(sources->earlier, c, first, count, &values));
    EP_TRY(ep_write_plain(writer, EP_IN_SHARDS, spec->group, spec->kind, values, count));
    ep_rewind_scratch(comm->device, mark);
  }
  return ep_write_history(writer, sources->history);
}

ep_status ep_describe_results(const ep_analysis *analysis, const ep_results *results, char **lines) {
  ep_graph *graph = analysis->graph;
  ep_excerpt top[EP_TOP_VERTICES];
  const uint64_t *cells = results->figures.cells,
                 places = analysis->options->runs[EP_PAGERANK] ? ep_min(EP_TOP_VERTICES, graph->vertices) : 0;
  for (uint64_t k = 0; k < places; k++) EP_TRY(ep_name_vertex(graph, (uint32_t)cells[EP_FIGURE_TOP + 2 * k], &top[k]));
  ep_memstream stream;
  EP_TRY(ep_memstream_open(&stream, &graph->job->error));
  for (ep_algorithm a = 0; a < EP_ALGORITHMS; a++) {
    if (!analysis->options->runs[a]) continue;
    fprintf(stream.out, "%s: ", ep_algorithm_names[a]);
    ep_put_result(stream.out, results, a);
    for (uint64_t k = 0; a == EP_PAGERANK && k < places; k++)
      fprintf(stream.out, "%s '%s' %.6g", k ? "," : "; top", top[k].text,
              ep_as_double(cells[EP_FIGURE_TOP + 2 * k + 1]));
    putc('\n', stream.out);
  }
  return ep_memstream_finish(&stream, &graph->job->device, lines, NULL);
}
