#include "src/replay/merged_inputs.h"

#include "io/schema/combine.h"
#include "src/snapshot/load.h"

// With their times in the graph's type.
static ep_status list_inputs(const ep_replay *replay, ep_applied_inputs *inputs) {
  const ep_manifest *m = &replay->reader.input.snapshot->manifest;
  EP_TRY(ep_copy_applied(&replay->job->device, &m->inputs, 0, inputs));
  return ep_inherit_periods(m, &replay->schema, inputs, &replay->job->error);
}

ep_status ep_refuse_shared_inputs(const ep_replay *replay) {
  ep_applied_inputs theirs;
  if (replay->options->reapply || !ep_rows_add_up(&replay->schema)) return EP_OK;
  EP_TRY(list_inputs(replay, &theirs));
  for (uint64_t k = 0; k < theirs.names.count; k++)
    if (ep_has_applied(&replay->inputs.applied, &theirs, k))
      return EP_FAIL(&replay->job->error,
                     "%s holds rows of %s, which the graph has too, so they would add up twice; merge snapshots of "
                     "different logs, or pass --reapply if these share no edge or are meant to",
                     replay->reader.dialect.name, theirs.names.items[k]);
  return EP_OK;
}

ep_status ep_adopt_inputs(ep_replay *replay) {
  ep_input_list *inputs = &replay->inputs;
  ep_applied_inputs theirs;
  const char *owner;
  EP_TRY(list_inputs(replay, &theirs));
  EP_TRY(ep_lasting_escaped(&replay->job->device, replay->reader.dialect.name, &owner));
  return ep_adopt_applied(&replay->job->device, &theirs, owner, inputs->names.count - inputs->current,
                          &inputs->applied);
}
