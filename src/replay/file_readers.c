#include "src/replay/file_readers.h"

#include <stdlib.h>

#include "io/input/formats/open.h"
#include "src/read/unchanged.h"
#include "src/replay/stops.h"
#include "src/replay/twin_ids.h"

// A file whose rows need more than a reader's share of the memory is read alone, a block at a time.
enum { SLICE_BYTES = 16 << 20, MEMORY_PER_SLICE_BYTE = 48, LEAST_SHARE = 256 << 20, USUAL_MEMORY_PER_BYTE = 4 };

struct ep_file_reader {
  ep_job job; // of one rank, on the same processor
  ep_input_buffers buffers;
  uint64_t charged_bytes;
  bool has_started; // on this block
};

typedef struct {
  ep_file_readers *all;
  const ep_replay *replay;
  uint64_t first;
  ep_file_report *reports;
  ep_file_rows *rows;
  int threads_each;
  uint64_t share, expected_bytes; // of device memory, for each
} reading;

static ep_status start_reader(const reading *work, int thread, struct ep_file_reader **started) {
  const ep_device *main = &work->replay->job->device;
  struct ep_file_reader *r = *started = work->all->readers[thread];
  ep_device *device = &r->job.device;
  if (r->has_started) return EP_OK;
  if (!device->backend && ep_device_open_beside(main, device, &r->job.error) != EP_OK) {
    ep_device_close(device);
    return EP_FAILED;
  }
  EP_TRY(device->backend->adopt(device));
  r->job.comm = (ep_comm){.device = device, .size = 1, .node_size = 1};
  r->has_started = true;
  device->most_bytes = work->share;
  ep_arena_rewind(&device->lasting, (ep_arena_mark){0});
  ep_arena_rewind(&device->scratch, (ep_arena_mark){0});
  // Allocating on a GPU holds up all threads, so it is best done once.
  if (device->is_gpu && !device->scratch.bytes)
    EP_TRY(ep_arena_take(&device->scratch, &(void *){0}, work->expected_bytes));
  ep_arena_rewind(&device->scratch, (ep_arena_mark){0});
  return EP_OK;
}

static ep_status keep_block(const ep_reader *r, ep_file_rows *kept) {
  ep_device *device = &r->job->device;
  const uint32_t columns = r->schema->column_count;
  ep_rows rows = r->block.parsed.rows;
  ep_detached_rows part;
  EP_TRY(EP_LASTING(device, part.rows.columns, columns));
  EP_TRY(EP_LASTING(device, part.strings, columns + 1));
  if (r->block.has_skipped_rows)
    EP_TRY(ep_drop_skipped_rows(device, columns, &r->block.parsed, &rows, &(const uint32_t *){0}));
  EP_TRY(ep_detach_rows(device, columns, &rows, &part));
  ep_append_bytes(&kept->parts, &part, sizeof part);
  return ep_check_bytes(&kept->parts, device->error);
}

// NOLINTBEGIN(bugprone-suspicious-memory-comparison): the copies have the same padding
static bool is_unchanged(const ep_schema *copy, const ep_schema *original) {
  ep_schema same;
  memcpy(&same, copy, sizeof same);
  same.columns = original->columns;
  return !memcmp(&same, original, sizeof same) &&
         !memcmp(copy->columns, original->columns, copy->column_count * sizeof *copy->columns);
}
// NOLINTEND(bugprone-suspicious-memory-comparison)

static bool has_surprise(const ep_replay *replay, const ep_reader *r) {
  return r->stopped || r->bad_rows.fatal.failure.status != EP_OK || (r->survey.deletes && !ep_has_deletes(replay)) ||
         ep_may_bring_twin_ids(r->schema, r->sightings) || !is_unchanged(r->schema, &replay->schema);
}

// It leaves `is_plain` unset, or fails, at any surprise.
static ep_status read_file(const ep_replay *replay, ep_reader *r, uint64_t input, ep_file_report *report,
                           ep_file_rows *rows) {
  const ep_input_list *inputs = &replay->inputs;
  uint64_t grown_from = 0;
  ep_input_probe probe;
  char *layout;
  EP_TRY(ep_reader_open(r, ep_input_at(inputs, input), (ep_input_position){0}, 0));
  if (r->stopped || r->ended || r->dialect.has_indices) return EP_OK;
  EP_TRY(ep_describe_layout(r, &layout));
  while (!r->ended) {
    EP_TRY(ep_reader_next(r));
    if (has_surprise(replay, r)) return EP_OK;
    EP_TRY(keep_block(r, rows));
    EP_TRY(ep_find_grown_input(r, &inputs->applied, &grown_from));
  }
  EP_TRY(ep_judge_columns(replay, r));
  EP_TRY(ep_confirm_unchanged(r));
  EP_TRY(ep_summarize_input(r, &inputs->applied, grown_from, &report->summary));
  EP_TRY(ep_probe_input(&r->job->device, r->named, &probe));
  EP_TRY(ep_wait(&r->job->device));
  report->has_ops = r->binding.roles[EP_OP] >= 0;
  report->kinds_of_text = r->kinds_of_text;
  report->rows_rejected = r->bad_rows.count;
  // With that stamp, it is the very file that rank 0 saw.
  report->is_plain = snprintf(report->layout, EP_LAYOUT_BYTES, "%s", layout) < EP_LAYOUT_BYTES &&
                     probe.stamp == inputs->record.stamps[input] && is_unchanged(r->schema, &replay->schema);
  return EP_OK;
}

// Any failure ends the block, and is met again when the file is read alone.
static ep_status read_task(void *context, uint64_t k, int thread, ep_error *error) {
  const reading *work = context;
  const ep_replay *replay = work->replay;
  const ep_reader *main = &replay->reader;
  struct ep_file_reader *own;
  ep_schema schema;
  *error = (ep_error){0};
  EP_TRY(start_reader(work, thread, &own));
  ep_arena_rewind(&own->job.device.host_scratch, (ep_arena_mark){0});
  EP_TRY(ep_copy_schema(&own->job.device, &replay->schema, &schema));
  ep_reader r = {.job = &own->job,
                 .comm = &own->job.comm,
                 .schema = &schema,
                 .options = main->options,
                 .buffers = &own->buffers,
                 .slice_bytes = ep_min(main->slice_bytes, SLICE_BYTES * (uint64_t)work->threads_each),
                 .threads = work->threads_each,
                 .bad_rows = {main->bad_rows.skips, main->bad_rows.most, .held = &work->rows[k].rejected},
                 .leaves_expiry = true,
                 .has_read_pipe = true, // so that it never starts again
                 .extent = replay->inputs.extents[work->first + k],
                 .repeats_input = work->first + k < replay->inputs.furthest};
  const ep_status status = read_file(replay, &r, work->first + k, &work->reports[k], &work->rows[k]);
  ep_reader_close(&r);
  work->reports[k].extent = r.extent;
  return status == EP_OK && work->reports[k].is_plain ? EP_OK : EP_FAILED;
}

static void charge_memory(ep_device *device, struct ep_file_reader *r) {
  device->held_bytes += r->job.device.held_bytes - r->charged_bytes;
  device->peak_bytes = ep_max(device->peak_bytes, device->held_bytes);
  r->charged_bytes = r->job.device.held_bytes;
}

ep_status ep_read_files(ep_file_readers *all, const ep_replay *replay, uint64_t first, uint64_t count,
                        ep_file_report *reports, ep_file_rows *rows) {
  ep_job *job = replay->job;
  const ep_input_list *inputs = &replay->inputs;
  uint64_t threads = ep_clamp(count, 1, (uint64_t)job->threads), bytes = 0, held = 0;
  for (uint64_t k = first; k < first + count; k++) {
    bytes += inputs->record.sizes[k];
    if (inputs->origins[k].needs_one_thread) threads = 1;
  }
  all->charged = &job->device;
  for (uint64_t k = 0; k < threads; k++) {
    if (!all->readers[k] && (all->readers[k] = malloc(sizeof *all->readers[k])))
      *all->readers[k] = (struct ep_file_reader){.job.is_quiet = true, .buffers = EP_NO_INPUT_BUFFERS};
    if (!all->readers[k]) return EP_OUT_OF_HOST_MEMORY(&job->error);
    all->readers[k]->has_started = false;
    held += all->readers[k]->charged_bytes;
  }
  const uint64_t wanted = ep_max(MEMORY_PER_SLICE_BYTE * replay->reader.slice_bytes / threads, LEAST_SHARE),
                 share = ep_min(wanted, (ep_spare_memory(job) + held) / 2 / threads);
  reading work = {all,   replay,
                  first, reports,
                  rows,  job->threads / (int)threads,
                  share, ep_min(USUAL_MEMORY_PER_BYTE * bytes / threads, share / 2)};
  EP_TRY(ep_wait(&job->device)); // it may still be copying their last rows
  (void)ep_run_tasks((int)threads, count, read_task, &work, &(ep_error){0});
  for (uint64_t k = 0; k < threads; k++) charge_memory(&job->device, all->readers[k]);
  return ep_lap(job, EP_PHASE_read);
}

void ep_free_file_readers(ep_file_readers *all) {
  for (struct ep_file_reader **r = all->readers; r < all->readers + EP_MOST_THREADS && *r; *r++ = NULL) {
    ep_free_input_buffers(&(*r)->job.device, &(*r)->buffers);
    ep_device_close(&(*r)->job.device);
    charge_memory(all->charged, *r);
    free(*r);
  }
}
