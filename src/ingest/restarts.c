#include "src/ingest/restarts.h"

#include "io/schema/infer.h"
#include "io/schema/rules.h"
#include "src/read/unchanged.h"

static ep_status cut_half_written_row(ep_run *run, uint64_t input) {
  ep_reader *reader = &run->replay.reader;
  ep_extent *extent = input == run->input ? &reader->extent : &run->extents[input];
  const char *name = run->inputs.items[input];
  ep_stamp now = {0};
  if (!extent->ends_in_row) return EP_OK;
  if (run->job->comm.rank == 0) ep_add_to_stamp(name, &now);
  EP_TRY(ep_broadcast(&run->job->comm, &now, sizeof now));
  if (now.size <= extent->file_bytes) return EP_OK;
  if (reader->has_read_pipe) return ep_input_changed(name, &run->job->error);
  ep_warn(run->job, "%s is growing, and its last row was half written; starting again without it", name);
  extent->cuts_data = reader->must_restart = true;
  extent->ends_in_row = false;
  return EP_OK;
}

ep_status ep_check_input_held_still(ep_run *run) {
  EP_TRY(ep_confirm_unchanged(&run->replay.reader, ep_is_list(run, run->input)));
  for (uint64_t k = run->input + 1 == run->inputs.count ? 0 : run->input; k <= run->input; k++)
    EP_TRY(cut_half_written_row(run, k));
  if (!run->replay.reader.must_restart) return EP_OK;
  run->furthest_input = 0; // the types start afresh too, since that row may have widened them
  return ep_inherit_schema(&run->job->device, &run->earlier.manifest.schema, &run->reading, &run->schema);
}

static bool has_unclear_column(const ep_schema *schema) {
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (schema->columns[c].refused || ep_is_unclear(&schema->columns[c])) return true;
  return false;
}

// It ends with an input that leaves a column unclear, since that one stops the job whatever later ones say.
ep_status ep_scout_types(ep_run *run) {
  ep_device *device = &run->job->device;
  ep_reader *reader = &run->replay.reader;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (uint64_t k = run->input; k < run->inputs.count && run->manifest.run.stamps[k]; k++) {
    reader->extent = run->extents[k];
    ep_status status = ep_reader_open(reader, run->inputs.items[k], ep_is_list(run, k), (ep_input_position){0});
    if (status == EP_OK) status = ep_gather_types(reader);
    ep_reader_close(reader);
    ep_rewind_scratch(device, mark);
    EP_TRY(status);
    run->extents[k] = reader->extent;
    run->furthest_input = ep_max(run->furthest_input, k);
    if (reader->stopped || has_unclear_column(&run->schema)) break;
  }
  return EP_OK;
}
