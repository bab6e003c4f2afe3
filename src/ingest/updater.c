#include "src/ingest/updater.h"

#include "kernels/store/event_steps.h"
#include "src/graph/update.h"
#include "src/ingest/stops.h"

// A batch's scratch for each event and each of its values, with room for the graph to grow.
enum { EVENT_BYTES = 512, VALUE_BYTES = 64, SMALLEST_BATCH = 1 << 12 };

static ep_status drop_skipped_rows(ep_device *device, uint32_t columns, const ep_parsed_slice *parsed, ep_rows *rows,
                                   const uint32_t **origins) {
  ep_row_args a = {.ops = rows->ops, .ids = rows->ids.cells};
  ep_selection kept;
  EP_TRY(EP_SCRATCH(device, a.wanted, rows->count));
  EP_TRY(ep_run_flag_row(device, rows->count, &a));
  EP_TRY(ep_select(device, a.wanted, rows->count, &kept));
  *origins = a.candidates = kept.positions;
  EP_TRY(EP_SCRATCH(device, a.keys, 2 * kept.count));
  EP_TRY(ep_run_gather_id(device, 2 * kept.count, &a));
  rows->ids.cells = a.keys;
  rows->count = kept.count;
  if (rows->watermarks) EP_TRY(EP_GATHER(device, rows->watermarks, rows->watermarks, kept));
  ep_selection slots = kept;
  if (parsed->slots) EP_TRY(EP_GATHER(device, slots.positions, parsed->slots, kept));
  for (uint32_t c = 0; c < columns; c++)
    if (rows->columns[c].cells) EP_TRY(ep_gather_column(device, rows->columns[c], slots, &rows->columns[c]));
  return EP_GATHER(device, rows->ops, rows->ops, kept);
}

// This rank's events of a block.
typedef struct {
  ep_rows rows;
  const uint32_t *origins; // their rows in the block; NULL if none was skipped
  uint64_t first;          // of them, among the block's events
  uint64_t fitting;        // rows, in the memory of any one rank
  bool is_in_order;
} block_events;

static ep_status note_conflict(ep_replay *replay, const block_events *mine, uint64_t begin, const ep_batch *batch) {
  const bool is_mine = batch->row != UINT64_MAX;
  uint32_t row = (uint32_t)(begin + batch->row);
  if (is_mine && mine->origins) EP_TRY(ep_fetch(&replay->reader.job->device, &row, mine->origins + row, sizeof row));
  return ep_note_conflict_at(replay, batch, is_mine, row);
}

// A batch is a stretch of the block's events, of which this rank may hold all, some or none. If one rank would own more
// of them than fit, as with a hot key, it is left undone, and `most` shrinks below its size.
static ep_status apply_batch(ep_replay *replay, const block_events *mine, uint64_t first, uint64_t last,
                             uint64_t *most) {
  const ep_reader *reader = &replay->reader;
  const ep_schema *schema = reader->schema;
  const ep_rows *rows = &mine->rows;
  ep_device *device = &reader->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t begin = ep_clamp(first, mine->first, mine->first + rows->count) - mine->first;
  ep_rows part = {.ids = ep_column_from(rows->ids, 2 * begin),
                  .ops = rows->ops + begin,
                  .count = ep_clamp(last, mine->first, mine->first + rows->count) - mine->first - begin,
                  .watermarks = rows->watermarks ? rows->watermarks + begin : NULL};
  ep_batch batch = {.mirroring = reader->dialect.symmetry == EP_SKEW ? EP_MIRRORED_NEGATED
                                 : schema->undirected                ? EP_MIRRORED
                                                                     : EP_AS_GIVEN,
                    .most_arrivals = mine->fitting << schema->undirected,
                    .is_in_order = mine->is_in_order,
                    .finds_stale = schema->order == EP_ORDER_CHECKED && !replay->conflict.found,
                    .finds_replacements = !schema->means_repeats && reader->binding.roles[EP_OP] < 0};
  EP_TRY(EP_HOST_SCRATCH(device, part.columns, schema->column_count));
  for (uint32_t c = 0; c < schema->column_count; c++) part.columns[c] = ep_column_from(rows->columns[c], begin);
  EP_TRY(ep_graph_apply(replay->graph, &part, &batch));
  if (batch.excess_arrivals) *most = ep_min(mine->fitting, (last - first) / 2);
  if (batch.found) EP_TRY(note_conflict(replay, mine, begin, &batch));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status record_step(ep_replay *replay, uint64_t events) {
  EP_TRY(ep_analyze(&replay->analysis, false));
  return ep_extend_history(&replay->history, &replay->analysis, events);
}

static uint64_t row_bytes(const ep_schema *schema) {
  return (EVENT_BYTES + VALUE_BYTES * (uint64_t)schema->column_count) << schema->undirected;
}

static uint64_t rows_that_fit(const ep_replay *replay) {
  return ep_max(ep_spare_memory(replay->reader.job) / row_bytes(replay->reader.schema), SMALLEST_BATCH);
}

uint64_t ep_batch_memory(const ep_replay *replay, uint64_t rows) {
  return ep_min(ep_min(rows, replay->most_events), rows_that_fit(replay)) * row_bytes(replay->reader.schema);
}

// As the graph fills memory, batches shrink. One that is cut may lie on a single rank.
static ep_status size_batches(ep_replay *replay, block_events *mine, uint64_t *most) {
  const uint64_t fitting = rows_that_fit(replay);
  uint64_t inverted[] = {~fitting, mine->rows.count > fitting ? ~fitting : 0};
  EP_TRY(ep_reduce(&replay->reader.job->comm, inverted, 2, EP_REDUCE_MAX));
  mine->fitting = ~inverted[0];
  *most = ep_min(replay->most_events, ~inverted[1]);
  return EP_OK;
}

ep_status ep_apply_block(ep_replay *replay) {
  ep_comm *comm = &replay->reader.job->comm;
  const ep_block_of_rows *block = &replay->reader.block;
  const uint64_t every = replay->analysis.options->every,
                 earlier = replay->earlier_events + replay->inserts + replay->deletes;
  block_events mine = {.rows = block->parsed.rows,
                       .is_in_order =
                           !block->survey.unsorted && ~block->survey.inverted_oldest >= replay->graph->watermark};
  uint64_t *offsets, most;
  EP_TRY(ep_graph_restore_words(replay->graph));
  EP_TRY(size_batches(replay, &mine, &most));
  if (block->has_skipped_rows)
    EP_TRY(drop_skipped_rows(comm->device, replay->reader.schema->column_count, &block->parsed, &mine.rows,
                             &mine.origins));
  EP_TRY(ep_offsets(comm, mine.rows.count, &offsets));
  mine.first = offsets[comm->rank];
  for (uint64_t done = 0; done < offsets[comm->size] && !ep_conflict_stops(replay);) {
    uint64_t size = ep_min(offsets[comm->size] - done, most);
    if (every) size = ep_min(size, every - (earlier + done) % every);
    EP_TRY(apply_batch(replay, &mine, done, done + size, &most));
    if (most < size) continue;
    done += size;
    if (every && (earlier + done) % every == 0 && !ep_conflict_stops(replay))
      EP_TRY(record_step(replay, earlier + done));
  }
  return EP_OK;
}
