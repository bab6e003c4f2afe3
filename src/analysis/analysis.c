#include "src/analysis/analysis.h"

#include "io/schema/rules.h"
#include "io/snapshot/resume.h"
#include "kernels/algorithms/active_steps.h"
#include "src/algorithms/frontier.h"
#include "src/analysis/listed.h"
#include "src/graph/erase.h"
#include "src/graph/update.h"
#include "src/graph/vertices.h"
#include "src/job/id_list.h"

bool ep_runs_any(const ep_analysis_options *options) {
  return memchr(options->runs, true, sizeof options->runs) != NULL;
}

// By name, so that a new row in the table changes no hash.
uint64_t ep_hash_analysis(const ep_analysis_options *o, uint64_t hash) {
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    const ep_algorithm *algorithm = ep_algorithms[a];
    if (!o->runs[a]) continue;
    hash = ep_hash_option(algorithm->name, hash);
    EP_EACH_OF(k, algorithm->parameters) {
      const ep_argument argument = o->arguments[a][k];
      hash = algorithm->parameters[k].takes <= EP_TAKES_REAL ? ep_hash_word(argument.cell, hash)
                                                             : ep_hash_option(argument.text, hash);
      if (argument.list.length) hash = ep_hash_bytes(argument.list.at, argument.list.length, hash);
    }
  }
  const uint64_t others = o->every_micros << 2 | (uint64_t)o->only_active << 1 | o->traces;
  return ep_hash_word(o->every, others ? ep_hash_word(others, hash) : hash);
}

uint64_t ep_name_id_files(const ep_analysis_options *o, const char *paths[EP_MOST_ID_FILES]) {
  uint64_t count = 0;
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    EP_EACH_OF(k, ep_algorithms[a]->parameters) {
      if (ep_algorithms[a]->parameters[k].takes == EP_TAKES_VERTICES && o->arguments[a][k].text)
        paths[count++] = o->arguments[a][k].text;
    }
  }
  return count;
}

ep_status ep_read_listed_ids(ep_comm *comm, ep_analysis_options *o) {
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    EP_EACH_OF(k, ep_algorithms[a]->parameters) {
      const ep_parameter *p = &ep_algorithms[a]->parameters[k];
      ep_argument *argument = &o->arguments[a][k];
      const char *flag;
      if (p->takes != EP_TAKES_VERTICES || !argument->text) continue;
      EP_TRY(ep_lasting_text(comm->device, &flag, "--%s", p->name));
      EP_TRY(ep_read_id_file(comm, flag, argument->text, &argument->list));
      EP_TRY(ep_lasting_escaped(comm->device, argument->text, &argument->text));
    }
  }
  return EP_OK;
}

ep_analysis ep_analysis_make(ep_graph *graph, const ep_analysis_options *options) {
  ep_analysis analysis = {
      .options = options, .graph = graph, .active.vertices = EP_DEVICE_BUFFER, .present.vertices = EP_DEVICE_BUFFER};
  for (size_t a = 0; a < ep_algorithm_count; a++)
    EP_EACH_OF(c, ep_algorithms[a]->columns) analysis.columns[a][c] = EP_DEVICE_BUFFER;
  return analysis;
}

void ep_analysis_free(ep_analysis *analysis) {
  if (!analysis->graph) return;
  ep_buffer_free(&analysis->graph->job->device, &analysis->active.vertices);
  ep_buffer_free(&analysis->graph->job->device, &analysis->present.vertices);
  for (size_t a = 0; a < ep_algorithm_count; a++)
    EP_EACH_OF(c, ep_algorithms[a]->columns) ep_buffer_free(&analysis->graph->job->device, &analysis->columns[a][c]);
}

// The vertices that take part, or NULL for all.
static const ep_active_set *members_of(const ep_analysis *analysis) {
  return analysis->options->only_active ? &analysis->active : analysis->graph->erased_count ? &analysis->present : NULL;
}

static ep_status check_weights(const char *name, const ep_schema *schema, ep_error *error) {
  ep_column_spec *column;
  EP_TRY(ep_require_column(schema, "--weight", name, &column, error));
  if (!column->typed || ep_is_summable(column->type.kind)) return EP_OK;
  return EP_MISUSE(error,
                   "--weight %s needs numbers, but the column is %s; name another, or give a numeric --type to have "
                   "other values reported as bad rows",
                   column->name, ep_name_type(column->type).text);
}

static ep_status check_step_times(const ep_schema *schema, ep_error *error) {
  const ep_column_spec *time = ep_time_column(schema);
  if (!time) return EP_MISUSE(error, "--every with a span needs a time column; name it with --time, and in any --keep");
  if (!time->typed || time->type.kind == EP_DATE || time->type.kind == EP_TIMESTAMP) return EP_OK;
  return EP_MISUSE(error, "--every with a span needs dates or timestamps, but '%s' is %s; %s", time->name,
                   ep_name_type(time->type).text,
                   ep_holds_times(time)
                       ? "say what its numbers count with --time-unit"
                       : "pass --time-format, or give it such a --type to have other values named as bad rows");
}

ep_status ep_check_analysis(const ep_analysis_options *o, const ep_schema *schema, ep_error *error) {
  if (o->every_micros && schema->settled) EP_TRY(check_step_times(schema, error));
  for (size_t a = 0; a < ep_algorithm_count && schema->settled; a++) {
    EP_EACH_OF(k, ep_algorithms[a]->parameters) {
      if (o->runs[a] && ep_algorithms[a]->parameters[k].takes == EP_TAKES_WEIGHTS && o->arguments[a][k].text)
        EP_TRY(check_weights(o->arguments[a][k].text, schema, error));
    }
  }
  return EP_OK;
}

static ep_status take_weights(ep_graph *graph, const char *algorithm, const ep_column_spec *column, bool takes_infinity,
                              const ep_pass *p) {
  ep_device *device = &graph->job->device;
  const ep_weights weights = {ep_stored_view(&graph->store.columns[column - graph->schema->columns]), column->type.kind,
                              ep_power_of_ten(column->type.scale)};
  struct offender {
    uint64_t slot, key, cell, null;
  } mine = {0}, *all;
  EP_TRY(ep_lay_out_weights(&p->graph, &weights, takes_infinity, p->weights, &mine.slot));
  if (mine.slot != UINT64_MAX) {
    uint32_t record;
    EP_TRY(ep_fetch(device, &mine.key, graph->store.gpma.view.keys + mine.slot, sizeof mine.key));
    EP_TRY(ep_fetch(device, &record, p->graph.edges.records + mine.slot, sizeof record));
    EP_TRY(ep_fetch(device, &mine.cell, weights.values.cells + record, sizeof mine.cell));
    EP_TRY(ep_fetch(device, &mine.null, weights.values.nulls + record, 1));
  }
  EP_TRY(EP_ALLGATHER(p->graph.comm, all, &mine));
  for (const struct offender *o = all; o < all + p->graph.comm->size; o++) {
    if (o->slot == UINT64_MAX) continue;
    ep_excerpt src, dst;
    EP_TRY(ep_name_vertex(graph, ep_edge_src(o->key), &src));
    EP_TRY(ep_name_vertex(graph, ep_edge_dst(o->key), &dst));
    return EP_FAIL(device->error,
                   "%s takes no negative, %snull or NaN weight, but '%s' is %s on the edge from '%s' to '%s'; correct "
                   "it, or name another --weight",
                   algorithm, takes_infinity ? "" : "infinite, ", column->name,
                   o->null ? "null" : ep_format_cell(column->type, o->cell).text, src.text, dst.text);
  }
  return EP_OK;
}

static ep_status find_vertices(ep_graph *graph, const ep_algorithm *algorithm, bool end, ep_argument *arguments) {
  EP_EACH_OF(k, algorithm->parameters) {
    uint32_t number = EP_NONE;
    if (algorithm->parameters[k].takes != EP_TAKES_VERTEX || !arguments[k].text) continue;
    EP_TRY(end ? ep_require_vertex(graph, algorithm->parameters[k].name, arguments[k].text, &number)
               : ep_find_vertex(graph, arguments[k].text, &number));
    arguments[k].cell = number;
  }
  return EP_OK;
}

// The store keeps its new edges from here on, until one dies.
static ep_status take_additions(ep_analysis *analysis, ep_additions *additions, bool *are_all) {
  ep_store *store = &analysis->graph->store;
  uint64_t afresh = !store->keeps_births;
  bool are_wanted = false;
  for (size_t a = 0; a < ep_algorithm_count; a++)
    are_wanted |= analysis->options->runs[a] && ep_algorithms[a]->uses_additions && !members_of(analysis);
  *additions = (ep_additions){store->births.data, store->birth_count};
  *are_all = false;
  if (!are_wanted) return EP_OK;
  EP_TRY(ep_reduce(&analysis->graph->job->comm, &afresh, 1, EP_REDUCE_OR));
  *are_all = !afresh;
  analysis->incremental_runs += !afresh;
  store->keeps_births = true;
  store->birth_count = 0;
  return EP_OK;
}

static ep_status take_listed(ep_analysis *analysis, const char *flag, ep_argument argument, bool end, ep_pass *p) {
  const ep_active_set *members = members_of(analysis);
  uint8_t *flags;
  EP_TRY(ep_flag_listed_vertices(analysis->graph, flag, argument, end, &flags));
  p->listed = flags;
  return members ? EP_GATHER(p->graph.comm->device, p->listed, flags,
                             ((ep_selection){members->vertices.data, members->count}))
                 : EP_OK;
}

static ep_status run_algorithm(ep_analysis *analysis, size_t a, bool end, ep_pass p) {
  const ep_algorithm *algorithm = ep_algorithms[a];
  ep_graph *graph = analysis->graph;
  ep_device *device = &graph->job->device;
  p.outcome = &analysis->outcomes[a];
  if (!p.is_unchanged) memcpy(p.outcome->arguments, p.arguments, sizeof p.outcome->arguments);
  p.outcome->active = analysis->options->only_active ? analysis->active.count : UINT64_MAX;
  if (!algorithm->uses_additions) p.additions = NULL;
  EP_EACH_OF(c, algorithm->columns) {
    const uint64_t width = ep_width_of(&algorithm->columns[c]);
    EP_TRY(ep_buffer_reserve(device, &analysis->columns[a][c], p.graph.vertices * width, p.known * width));
    p.columns[c] = analysis->columns[a][c].data;
  }
  EP_EACH_OF(k, algorithm->parameters) {
    if (algorithm->parameters[k].takes == EP_TAKES_VERTICES && p.arguments[k].text)
      EP_TRY(take_listed(analysis, algorithm->parameters[k].name, p.arguments[k], end, &p));
    if (algorithm->parameters[k].takes != EP_TAKES_WEIGHTS || !p.arguments[k].text) continue;
    const ep_column_spec *column = ep_find_column(graph->schema, p.arguments[k].text);
    EP_TRY(EP_SCRATCH(device, p.weights, p.graph.edges.slots));
    if (column)
      EP_TRY(take_weights(graph, algorithm->name, column, algorithm->parameters[k].takes_infinity,
                          &p)); // else no input has had columns or edges
  }
  EP_TRY(algorithm->run(&p));
  EP_EACH_OF(k, algorithm->figures) {
    if (members_of(analysis) && algorithm->figures[k].is == EP_A_VERTEX)
      EP_TRY(ep_number_among_all(device, members_of(analysis), &p.outcome->figures[k]));
  }
  return EP_OK;
}

// The numbers differ from run to run, so none starts from the last.
static ep_status narrow_pass(ep_analysis *analysis, const uint64_t *before, ep_analysis_options *o, ep_pass *pass) {
  pass->known = pass->is_unchanged = false;
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    EP_EACH_OF(k, ep_algorithms[a]->parameters) {
      if (o->runs[a] && ep_algorithms[a]->parameters[k].takes == EP_TAKES_VERTEX)
        EP_TRY(ep_number_among_active(pass->graph.comm->device, before, &o->arguments[a][k].cell));
    }
  }
  return ep_narrow_to_active(members_of(analysis), before, &pass->graph);
}

ep_status ep_take_results(const ep_analysis *analysis, size_t a, size_t c, uint64_t first, ep_selection wanted,
                          ep_column *values) {
  ep_device *device = &analysis->graph->job->device;
  const ep_result_column *column = &ep_algorithms[a]->columns[c];
  const ep_active_set *members = members_of(analysis);
  *values = (ep_column){0};
  EP_TRY(EP_SCRATCH(device, values->cells, wanted.count));
  EP_TRY(EP_SCRATCH(device, values->nulls, wanted.count));
  return ep_run_take_result(device, wanted.count,
                            &(ep_result_args){analysis->columns[a][c].data, column->holds != EP_WIDE_VALUES,
                                              column->holds == EP_VERTEX_NUMBERS,
                                              members ? members->vertices.data : NULL, members ? members->count : 0,
                                              wanted.positions, first, *values});
}

ep_status ep_analyze(ep_analysis *analysis, bool end) {
  ep_analysis_options o = *analysis->options;
  ep_graph *graph = analysis->graph;
  ep_job *job = graph->job;
  const ep_scratch_mark mark = ep_mark_scratch(&job->device);
  ep_additions additions;
  bool has_additions;
  const uint64_t had = analysis->edges;
  uint64_t *before = NULL;
  EP_TRY(ep_graph_settle(graph, &analysis->edges));
  EP_TRY(ep_check_analysis(&o, graph->schema, &job->error));
  for (size_t a = 0; a < ep_algorithm_count; a++)
    if (o.runs[a]) EP_TRY(find_vertices(graph, ep_algorithms[a], end, o.arguments[a]));
  EP_TRY(take_additions(analysis, &additions, &has_additions));
  ep_pass pass = {.graph = {&job->comm, ep_gpma_adjacency(&graph->store.gpma), graph->vertices, end, graph->bounds,
                            graph->schema->undirected},
                  .known = analysis->known,
                  .is_unchanged = analysis->known && analysis->known == graph->vertices &&
                                  analysis->batches == graph->batches && analysis->edges == had,
                  .additions = has_additions ? &additions : NULL};
  if (o.only_active || (o.traces && !end)) EP_TRY(ep_find_active(&pass.graph, &analysis->active, &before));
  if (members_of(analysis) == &analysis->present) {
    uint8_t *flags;
    EP_TRY(ep_flag_present_vertices(graph, &flags));
    EP_TRY(ep_take_flagged(&job->device, flags, graph->vertices, &analysis->present, &before));
  }
  if (members_of(analysis)) EP_TRY(narrow_pass(analysis, before, &o, &pass));
  const ep_scratch_mark between_runs = ep_mark_scratch(&job->device);
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    pass.arguments = o.arguments[a];
    if (o.runs[a]) EP_TRY(run_algorithm(analysis, a, end, pass));
    ep_rewind_scratch(&job->device, between_runs);
  }
  ep_rewind_scratch(&job->device, mark);
  analysis->known = graph->vertices;
  analysis->batches = graph->batches;
  return ep_lap(job, EP_PHASE_analyze);
}
