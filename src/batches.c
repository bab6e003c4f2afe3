#include "src/batches.h"

#include <inttypes.h>

#include "kernels/run.h"

// A batch's scratch for each event and each of its values, with room for the graph to grow.
enum { EVENT_BYTES = 512, VALUE_BYTES = 64, SMALLEST_BATCH = 1 << 12 };

enum { MOST_WARNINGS = 5 }; // after these, only a far longer leap gets one

ep_status ep_count_events(ep_comm *comm, const uint8_t *ops, uint64_t rows, uint64_t totals[2]) {
  ep_row_args a = {.ops = ops, .rows = rows};
  EP_TRY(EP_FILLED(comm->device, a.totals, 0, 2));
  EP_TRY(ep_run_count_ops(comm->device, ep_lane_count(a.rows), &a));
  EP_TRY(ep_fetch(comm->device, totals, a.totals, 2 * sizeof *totals));
  return ep_reduce(comm, totals, 2, EP_REDUCE_SUM);
}

static ep_status drop_skipped_rows(ep_device *device, uint32_t columns, ep_rows *rows) {
  ep_row_args a = {.ops = rows->ops, .ids = rows->ids.cells};
  ep_selection kept;
  EP_TRY(EP_SCRATCH(device, a.wanted, rows->count));
  EP_TRY(ep_run_flag_row(device, rows->count, &a));
  EP_TRY(ep_select(device, a.wanted, rows->count, &kept));
  a.candidates = kept.positions;
  EP_TRY(EP_SCRATCH(device, a.keys, 2 * kept.count));
  EP_TRY(ep_run_gather_id(device, 2 * kept.count, &a));
  rows->ids.cells = a.keys;
  rows->count = kept.count;
  if (rows->watermarks) EP_TRY(EP_GATHER(device, rows->watermarks, rows->watermarks, kept));
  for (uint32_t c = 0; c < columns; c++)
    if (rows->columns[c].cells) EP_TRY(ep_gather_column(device, rows->columns[c], kept, &rows->columns[c]));
  return EP_GATHER(device, rows->ops, rows->ops, kept);
}

// A batch is a stretch of the block's events, of which this rank may hold all, some or none.
static ep_status apply_batch(ep_replay *replay, const ep_rows *rows, uint64_t mine, uint64_t first, uint64_t last) {
  const ep_schema *schema = replay->reader.schema;
  ep_device *device = &replay->reader.job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t begin = ep_clamp(first, mine, mine + rows->count) - mine;
  ep_rows part = {.ids = ep_column_from(rows->ids, 2 * begin),
                  .ops = rows->ops + begin,
                  .count = ep_clamp(last, mine, mine + rows->count) - mine - begin,
                  .watermarks = rows->watermarks ? rows->watermarks + begin : NULL};
  EP_TRY(EP_HOST_SCRATCH(device, part.columns, schema->column_count));
  for (uint32_t c = 0; c < schema->column_count; c++) part.columns[c] = ep_column_from(rows->columns[c], begin);
  EP_TRY(ep_graph_apply(replay->graph, &part,
                        replay->reader.dialect.symmetry == EP_SKEW ? EP_MIRRORED_NEGATED
                        : schema->undirected                       ? EP_MIRRORED
                                                                   : EP_AS_GIVEN));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status record_step(ep_replay *replay, uint64_t events) {
  ep_graph *graph = replay->graph;
  ep_history *history = &replay->history;
  EP_TRY(ep_retype_history(&graph->job->device, graph->schema, history));
  ep_figures row = ep_no_figures(history->time);
  EP_TRY(ep_analyze(&replay->analysis, false, &row));
  row.cells[EP_FIGURE_EVENTS] = events;
  row.cells[EP_FIGURE_SECONDS] = ep_as_bits(ep_now() - graph->job->started);
  if (graph->watermark) row.cells[EP_FIGURE_WATERMARK] = ep_cell_of_order_key(history->time.kind, graph->watermark);
  return ep_extend_history(&graph->job->device, history, &row, replay->analysis.options->runs);
}

// Moves the watermark ahead of the leaping event, to count what that alone expires.
static ep_status examine_leap(ep_replay *replay, const ep_leap *leap) {
  ep_graph *graph = replay->graph;
  ep_lifetime life;
  uint64_t before, after;
  if (replay->warnings >= MOST_WARNINGS && leap->spans <= 2 * replay->warned_spans) return EP_OK;
  EP_TRY(ep_graph_settle(graph, &before));
  graph->watermark = leap->to;
  EP_TRY(ep_graph_settle(graph, &after));
  if (before < 2 || before <= 2 * after) return EP_OK;
  if (leap->spans > replay->warned_spans) replay->warned_spans = leap->spans;
  replay->warnings++;
  ep_find_lifetime(graph->schema, &life);
  ep_say(graph->job,
         "warning: %s, line %" PRIu64 " moves the watermark from %s to %s, which expires %s of %s edges; check that "
         "row's time and its unit",
         replay->reader.dialect.name, leap->line, ep_spell_time(life.type, leap->from).text,
         ep_spell_time(life.type, leap->to).text, ep_spell_count(before - after).text, ep_spell_count(before).text);
  return EP_OK;
}

// Each leap's place among the block's events, and then UINT64_MAX.
static ep_status place_leaps(ep_replay *replay, const ep_rows *rows, uint64_t *places) {
  ep_comm *comm = &replay->reader.job->comm;
  const ep_leaps *leaps = &replay->reader.times.leaps;
  for (const ep_leap *leap = leaps->items; leap < leaps->items + leaps->count; leap++) {
    uint64_t totals[2];
    EP_TRY(ep_count_events(comm, rows->ops,
                           comm->rank < leap->rank    ? rows->count
                           : comm->rank == leap->rank ? leap->row
                                                      : 0,
                           totals));
    *places++ = totals[EP_INSERT] + totals[EP_DELETE];
  }
  *places = UINT64_MAX;
  return EP_OK;
}

// As the graph fills memory, batches shrink. One that is cut may lie on a single rank.
static ep_status size_batches(ep_replay *replay, uint64_t rows, uint64_t *most) {
  const ep_schema *schema = replay->reader.schema;
  const uint64_t event_bytes = (EVENT_BYTES + VALUE_BYTES * (uint64_t)schema->column_count) << schema->undirected;
  const uint64_t fitting = ep_max(ep_spare_memory(replay->reader.job) / event_bytes, SMALLEST_BATCH);
  uint64_t inverted = rows > fitting ? ~fitting : 0;
  EP_TRY(ep_reduce(&replay->reader.job->comm, &inverted, 1, EP_REDUCE_MAX));
  *most = ep_min(replay->most_events, ~inverted);
  return EP_OK;
}

ep_status ep_apply_block(ep_replay *replay, ep_rows rows, uint64_t events) {
  ep_comm *comm = &replay->reader.job->comm;
  const uint64_t every = replay->analysis.options->every,
                 earlier = replay->earlier_events + replay->inserts + replay->deletes;
  uint64_t *offsets, places[EP_MOST_LEAPS + 1], most;
  EP_TRY(size_batches(replay, rows.count, &most));
  EP_TRY(place_leaps(replay, &rows, places));
  EP_TRY(ep_offsets(comm, rows.count, &offsets));
  if (offsets[comm->size] != events) {
    EP_TRY(drop_skipped_rows(comm->device, replay->reader.schema->column_count, &rows));
    EP_TRY(ep_offsets(comm, rows.count, &offsets));
  }
  for (uint64_t done = 0, leap = 0, size; done < events; done += size) {
    if (done == places[leap]) EP_TRY(examine_leap(replay, &replay->reader.times.leaps.items[leap++]));
    size = ep_min(events - done, most);
    size = ep_min(size, places[leap] - done);
    if (every) size = ep_min(size, every - (earlier + done) % every);
    EP_TRY(apply_batch(replay, &rows, offsets[comm->rank], done, done + size));
    if (every && (earlier + done + size) % every == 0) EP_TRY(record_step(replay, earlier + done + size));
  }
  return ep_graph_check_sums(replay->graph, false);
}
