#include "src/replay/restarts.h"

#include "io/schema/infer.h"
#include "src/read/unchanged.h"
#include "src/replay/vertex_input.h"

static ep_status cut_half_written_row(ep_replay *replay, uint64_t input) {
  ep_reader *reader = &replay->reader;
  ep_extent *extent = input == replay->inputs.current ? &reader->extent : &replay->inputs.extents[input];
  const char *name = replay->inputs.names.items[input];
  ep_stamp now = {0};
  if (!extent->ends_in_row) return EP_OK;
  if (replay->job->comm.rank == 0) ep_add_to_stamp(name, &now);
  EP_TRY(ep_broadcast(&replay->job->comm, &now, sizeof now));
  if (now.size <= extent->file_bytes) return EP_OK;
  if (reader->has_read_pipe) return ep_input_changed(name, &replay->job->error);
  ep_warn(replay->job, "%s is growing, and its last row was half written; starting again without it", name);
  extent->cuts_data = reader->must_restart = true;
  extent->ends_in_row = false;
  return EP_OK;
}

ep_status ep_check_input_held_still(ep_replay *replay) {
  const ep_input_list *inputs = &replay->inputs;
  const uint64_t end = ep_min(inputs->current + 1, inputs->names.count);
  if (inputs->current < end) EP_TRY(ep_confirm_unchanged(&replay->reader));
  for (uint64_t k = end == inputs->names.count ? 0 : inputs->current; k < end; k++)
    EP_TRY(cut_half_written_row(replay, k));
  if (!replay->reader.must_restart) return EP_OK;
  replay->inputs.furthest = 0; // the types start afresh too, since that row may have widened them
  return ep_inherit_schemas(replay);
}

static bool has_unclear_column(const ep_schema *schema) {
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (schema->columns[c].refused || ep_is_unclear(&schema->columns[c])) return true;
  return false;
}

// It ends with an input that leaves a column unclear, since that one stops the job whatever later ones say.
ep_status ep_scout_types(ep_replay *replay) {
  ep_device *device = &replay->job->device;
  ep_reader *reader = &replay->reader;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (uint64_t k = replay->inputs.current; k < replay->inputs.names.count && replay->inputs.record.stamps[k]; k++) {
    reader->extent = replay->inputs.extents[k];
    reader->repeats_input = k < replay->inputs.furthest;
    EP_TRY(ep_choose_schema(replay, k));
    ep_status status = ep_reader_open(reader, ep_input_at(&replay->inputs, k), (ep_input_position){0}, 0);
    if (status == EP_OK) status = ep_gather_types(reader);
    ep_reader_close(reader);
    ep_rewind_scratch(device, mark);
    EP_TRY(status);
    EP_TRY(ep_hand_back_ids(replay));
    replay->inputs.extents[k] = reader->extent;
    replay->inputs.furthest = ep_max(replay->inputs.furthest, k);
    if (reader->stopped || has_unclear_column(reader->schema)) break;
  }
  return EP_OK;
}
