#include "src/analysis/results.h"

#include "src/graph/vertices.h"

bool ep_recall_outcome(const ep_results *results, const ep_algorithm *algorithm, ep_outcome *outcome) {
  const ep_vertex_column *column = ep_find_vertex_column(results, algorithm->columns[0].name);
  if (!column) return false;
  EP_EACH_OF(k, algorithm->parameters) {
    const ep_attribute *a = ep_find_attribute(column, algorithm->parameters[k].name);
    outcome->arguments[k] =
        a ? (ep_argument){.text = a->text, .cell = a->cell} : ep_usual_argument(&algorithm->parameters[k]);
    if (algorithm->parameters[k].is_required && !outcome->arguments[k].text) outcome->arguments[k].text = "";
  }
  const ep_attribute *active = ep_find_attribute(column, "active");
  outcome->active = active ? active->cell : UINT64_MAX;
  EP_EACH_OF(k, algorithm->figures) {
    const ep_attribute *a = ep_find_attribute(column, algorithm->figures[k].name);
    outcome->figures[k] = a ? a->cell : ep_absent_figure(&algorithm->figures[k], (ep_type){0});
  }
  return true;
}

static ep_status record_outcome(ep_device *device, const ep_algorithm *algorithm, const ep_outcome *outcome,
                                ep_vertex_column *column) {
  EP_TRY(EP_LASTING(device, column->attributes, (uint64_t)EP_MOST_PARAMETERS + EP_MOST_FIGURES + 1));
  if (outcome->active != UINT64_MAX)
    column->attributes[column->attribute_count++] = (ep_attribute){"active", EP_INT64, outcome->active, NULL};
  EP_EACH_OF(k, algorithm->parameters) {
    const ep_parameter *p = &algorithm->parameters[k];
    const ep_argument argument = outcome->arguments[k];
    const ep_kind kind = p->takes == EP_TAKES_COUNT ? EP_INT64 : p->takes == EP_TAKES_REAL ? EP_FLOAT64 : EP_STRING;
    if (kind != EP_STRING || argument.text)
      column->attributes[column->attribute_count++] = (ep_attribute){p->name, kind, argument.cell, argument.text};
  }
  EP_EACH_OF(k, algorithm->figures) {
    const ep_figure *figure = &algorithm->figures[k];
    column->attributes[column->attribute_count++] =
        (ep_attribute){figure->name, ep_figure_type(figure, (ep_type){0}).kind, outcome->figures[k], NULL};
  }
  return EP_OK;
}

ep_status ep_finish_analysis(ep_analysis *analysis, const ep_results *still_true, ep_results *results) {
  ep_device *device = &analysis->graph->job->device;
  if (ep_runs_any(analysis->options)) EP_TRY(ep_analyze(analysis, true));
  *results = (ep_results){0};
  EP_TRY(EP_LASTING(device, results->columns, ep_algorithm_count * EP_MOST_RESULT_COLUMNS));
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    const ep_algorithm *algorithm = ep_algorithms[a];
    ep_outcome outcome = analysis->outcomes[a];
    if (!analysis->options->runs[a] && !ep_recall_outcome(still_true, algorithm, &outcome)) continue;
    EP_EACH_OF(c, algorithm->columns) {
      ep_vertex_column *column = &results->columns[results->count++];
      *column = (ep_vertex_column){.name = algorithm->columns[c].name, .kind = algorithm->columns[c].kind};
      EP_TRY(record_outcome(device, algorithm, &outcome, column));
    }
  }
  return EP_OK;
}

// Leaves `values` as they are unless the column is one of those that have just been worked out.
static ep_status take_fresh_values(const ep_analysis *analysis, const char *name, uint64_t first, uint64_t count,
                                   ep_column *values) {
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    EP_EACH_OF(c, ep_algorithms[a]->columns) {
      if (analysis->options->runs[a] && strcmp(ep_algorithms[a]->columns[c].name, name) == 0)
        return ep_take_results(analysis, a, c, first, (ep_selection){.count = count}, values);
    }
  }
  return EP_OK;
}

ep_status ep_write_results(ep_writer *writer, const void *context) {
  const ep_result_sources *sources = context;
  ep_comm *comm = writer->comm;
  const ep_manifest *m = writer->manifest;
  const uint64_t first = ep_even_share(comm, m->vertices).first, count = ep_even_share(comm, m->vertices).count;
  for (uint64_t c = 0; c < m->results.count; c++) {
    const ep_vertex_column *column = &m->results.columns[c];
    const ep_scratch_mark mark = ep_mark_scratch(comm->device);
    ep_column values = {0};
    if (sources->analysis) EP_TRY(take_fresh_values(sources->analysis, column->name, first, count, &values));
    if (!values.cells) EP_TRY(ep_read_vertex_column(sources->earlier, column, first, count, &values));
    EP_TRY(ep_write_plain(writer, EP_IN_SHARDS, ep_vertex_column_path(column->name).text, column->kind, values, count));
    ep_rewind_scratch(comm->device, mark);
  }
  EP_TRY(ep_write_trace(writer, sources->trace));
  return ep_write_history(writer, sources->history);
}

void ep_describe_outcome(FILE *out, const ep_algorithm *algorithm, const ep_outcome *outcome, const ep_excerpt *names) {
  if (outcome->active != UINT64_MAX) fprintf(out, "among %s active vertices, ", ep_format_count(outcome->active).text);
  algorithm->describe(out, outcome, names);
  putc('\n', out);
}

ep_status ep_describe_results(const ep_analysis *analysis, char **lines) {
  ep_graph *graph = analysis->graph;
  ep_excerpt *names;
  ep_memstream stream;
  EP_TRY(EP_HOST_SCRATCH(&graph->job->device, names, ep_algorithm_count * EP_MOST_FIGURES));
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    EP_EACH_OF(k, ep_algorithms[a]->figures) {
      const uint64_t cell = analysis->outcomes[a].figures[k];
      if (analysis->options->runs[a] && ep_algorithms[a]->figures[k].is == EP_A_VERTEX && cell != UINT64_MAX)
        EP_TRY(ep_name_vertex(graph, (uint32_t)cell, &names[a * EP_MOST_FIGURES + k]));
    }
  }
  EP_TRY(ep_memstream_open(&stream, &graph->job->error));
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    if (!analysis->options->runs[a]) continue;
    fprintf(stream.out, "%s: ", ep_algorithms[a]->name);
    ep_describe_outcome(stream.out, ep_algorithms[a], &analysis->outcomes[a], names + a * EP_MOST_FIGURES);
  }
  return ep_memstream_finish(&stream, &graph->job->device, lines, NULL);
}
