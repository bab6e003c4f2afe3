#include "src/restarts.h"

#include "io/infer.h"
#include "io/rules.h"
#include "src/unchanged.h"

ep_status ep_check_input_held_still(ep_run *run) {
  ep_reader *reader = &run->replay.reader;
  bool took_half_a_row;
  EP_TRY(ep_confirm_unchanged(reader, ep_is_list(run, run->input), &took_half_a_row));
  if (!took_half_a_row) return EP_OK;
  ep_say(run->job, "%s is growing, and its last row was half written; starting again without it", reader->dialect.name);
  reader->must_restart = true;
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
