#include "src/replay/updater.h"

#include "src/replay/time_steps.h"

// A batch's scratch for each event and each of its values, with room for the graph to grow.
enum { EVENT_BYTES = 512, VALUE_BYTES = 64, SMALLEST_BATCH = 1 << 12 };

typedef struct {
  const ep_event_rows *events;
  uint64_t first;   // of this rank's, among all
  uint64_t fitting; // events, in the memory of any one rank
  uint64_t most;    // in a batch
  bool is_in_order;
} batch_plan;

void ep_updater_start(ep_updater *u, ep_job *job, const ep_schema *schema, const ep_schema *attributes,
                      const ep_ingest_options *options) {
  *u = (ep_updater){.graph = ep_graph_make(job, schema, attributes), .most_events = options->batch};
  u->analysis = ep_analysis_make(&u->graph, &options->analysis);
}

void ep_updater_free(ep_updater *u) {
  if (!u->graph.job) return;
  ep_analysis_free(&u->analysis);
  ep_history_free(&u->graph.job->device, &u->history);
  ep_trace_free(&u->graph.job->device, &u->trace);
  ep_graph_free(&u->graph);
}

// A batch is a stretch of the events, of which this rank may hold all, some or none. If one rank would own more of them
// than fit, as with a hot key, it is left undone, and the plan's `most` shrinks below its size.
static ep_status apply_batch(ep_graph *graph, batch_plan *plan, uint64_t first, uint64_t last,
                             ep_first_conflict *conflict) {
  const ep_schema *schema = graph->schema;
  const ep_event_rows *events = plan->events;
  const ep_rows *rows = &events->rows;
  ep_device *device = &graph->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t begin = ep_clamp(first, plan->first, plan->first + rows->count) - plan->first;
  ep_rows part = {.ids = ep_column_from(rows->ids, 2 * begin),
                  .ops = rows->ops + begin,
                  .count = ep_clamp(last, plan->first, plan->first + rows->count) - plan->first - begin,
                  .watermarks = rows->watermarks ? rows->watermarks + begin : NULL};
  ep_batch batch = {.mirroring = events->negates_mirrors ? EP_MIRRORED_NEGATED
                                 : schema->undirected    ? EP_MIRRORED
                                                         : EP_AS_GIVEN,
                    .negated = events->negated,
                    .most_arrivals = plan->fitting << schema->undirected,
                    .is_in_order = plan->is_in_order,
                    .newest =
                        last - first == events->survey.inserts + events->survey.deletes ? &events->survey.newest : NULL,
                    .finds_stale = events->finds_stale && !conflict->found,
                    .finds_replacements = !schema->means_repeats && !events->has_ops};
  EP_TRY(EP_HOST_SCRATCH(device, part.columns, schema->column_count));
  for (uint32_t c = 0; c < schema->column_count; c++) part.columns[c] = ep_column_from(rows->columns[c], begin);
  EP_TRY(ep_graph_apply(graph, &part, &batch));
  if (batch.excess_arrivals) plan->most = ep_min(plan->fitting, (last - first) / 2);
  if (batch.found)
    *conflict =
        (ep_first_conflict){(int)batch.found, batch.row == UINT64_MAX ? UINT64_MAX : begin + batch.row, batch.detail};
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static uint64_t event_bytes(const ep_schema *schema) {
  const uint64_t copies = ep_edge_id_column(schema) ? 2 : 1; // an edge with an id travels twice
  return copies * (EVENT_BYTES + VALUE_BYTES * (uint64_t)schema->column_count) << schema->undirected;
}

static uint64_t events_that_fit(const ep_graph *graph) {
  return ep_max(ep_spare_memory(graph->job) / event_bytes(graph->schema), SMALLEST_BATCH);
}

uint64_t ep_batch_memory(const ep_updater *u, uint64_t events) {
  return ep_min(ep_min(events, u->most_events), events_that_fit(&u->graph)) * event_bytes(u->graph.schema);
}

// As the graph fills memory, batches shrink. One that is cut may lie on a single rank.
static ep_status plan_batches(const ep_updater *u, batch_plan *plan, uint64_t *total) {
  ep_comm *comm = &u->graph.job->comm;
  struct {
    uint64_t count, fitting;
  } mine = {plan->events->rows.count, events_that_fit(&u->graph)}, *all;
  EP_TRY(EP_ALLGATHER(comm, all, &mine));
  plan->fitting = UINT64_MAX;
  plan->most = u->most_events;
  *total = 0;
  for (int r = 0; r < comm->size; *total += all[r++].count) {
    if (r == comm->rank) plan->first = *total;
    plan->fitting = ep_min(plan->fitting, all[r].fitting);
    if (all[r].count > all[r].fitting) plan->most = ep_min(plan->most, all[r].fitting);
  }
  return EP_OK;
}

static ep_status take_step(ep_updater *u, const uint64_t *time) {
  EP_TRY(ep_analyze(&u->analysis, false));
  if (u->analysis.options->traces) EP_TRY(ep_extend_trace(&u->trace, &u->analysis, u->history.steps));
  return ep_extend_history(&u->history, &u->analysis, u->events, time);
}

static ep_status take_time_steps(ep_updater *u, const batch_plan *plan, const ep_time_cut *cut,
                                 ep_first_conflict *conflict) {
  const uint64_t own = cut->event - plan->first;
  if (cut->count > EP_MOST_STEPS_AT_ONCE)
    *conflict =
        (ep_first_conflict){EP_DISTANT_ROW, own < plan->events->rows.count ? own : UINT64_MAX, (uint64_t)cut->count};
  for (int64_t k = 0; k < cut->count && conflict->found != EP_DISTANT_ROW; k++)
    EP_TRY(take_step(u, &(uint64_t){ep_advance_to_step(&u->graph, u->analysis.options->every_micros, cut->first + k)}));
  return EP_OK;
}

ep_status ep_apply_events(ep_updater *u, const ep_event_rows *events, ep_first_conflict *conflict) {
  const uint64_t every = u->analysis.options->every, span = u->analysis.options->every_micros;
  batch_plan plan = {.events = events,
                     .is_in_order = !events->survey.unsorted && ~events->survey.inverted_oldest >= u->graph.watermark};
  ep_time_cut *cuts = NULL;
  uint64_t total, cut_count = 0;
  *conflict = (ep_first_conflict){0};
  EP_TRY(ep_graph_restore_words(&u->graph));
  EP_TRY(plan_batches(u, &plan, &total));
  if (span) EP_TRY(ep_find_time_cuts(&u->graph, span, &events->rows, plan.first, &cuts, &cut_count));
  for (uint64_t done = 0, cut = 0; done < total;) {
    if (cut < cut_count && cuts[cut].event == done) EP_TRY(take_time_steps(u, &plan, &cuts[cut++], conflict));
    if (conflict->found == EP_DISTANT_ROW) break;
    const uint64_t end = cut < cut_count ? cuts[cut].event : total,
                   size = ep_min(ep_min(end - done, plan.most), every ? every - u->events % every : UINT64_MAX);
    EP_TRY(apply_batch(&u->graph, &plan, done, done + size, conflict));
    if (conflict->found == EP_REPLACING_ROW || (conflict->found && events->stops_at_stale)) break;
    if (plan.most < size) continue;
    done += size;
    u->events += size;
    if (every && u->events % every == 0) EP_TRY(take_step(u, NULL));
  }
  return EP_OK;
}
