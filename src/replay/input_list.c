#include "src/replay/input_list.h"

#include "io/input/formats/folders.h"
#include "io/input/formats/open.h"
#include "io/snapshot/folder.h"

// What to do with bad rows and late events may change, since a run that failed on one is resumed with the cure.
static uint64_t hash_rules(const ep_ingest_options *o) {
  const uint64_t flags =
      (uint64_t)o->append << 3 | (uint64_t)(o->vertices != NULL) << 2 | (uint64_t)(o->from != NULL) << 1 | o->reapply;
  return ep_hash_analysis(&o->analysis, ep_hash_word(flags, ep_hash_reading(&o->reading))) | 1;
}

// Both are arrays that grow.
typedef struct {
  ep_bytes names, origins;
} found_inputs;

static ep_status find_files(ep_device *device, const ep_ingest_options *o, found_inputs *found) {
  const ep_search search = {{o->output, o->from}, ep_holds_snapshot, o->append && ep_holds_snapshot(o->output)};
  for (uint64_t k = !o->vertices; k <= o->inputs.count; k++) {
    const char *name = k ? o->inputs.items[k - 1] : o->vertices;
    struct ep_input_origin origin = {.is_list = !k};
    uint64_t at = found->names.size;
    EP_TRY(ep_list_files(device, &search, name, &found->names, &origin.partitions_from));
    for (; at < found->names.size; at += strlen((char *)found->names.data + at) + 1, origin.follows_found = true) {
      origin.is_found = strcmp((char *)found->names.data + at, name) != 0;
      ep_append_bytes(&found->origins, &origin, sizeof origin);
    }
  }
  EP_TRY(ep_check_bytes(&found->names, device->error));
  return ep_check_bytes(&found->origins, device->error);
}

// Rank 0 looks, so that all have the same list.
static ep_status share_files(ep_comm *comm, const ep_ingest_options *o, found_inputs *found, ep_input_list *inputs) {
  char *name;
  if (comm->rank == 0) EP_TRY(find_files(comm->device, o, found));
  uint64_t sizes[] = {found->names.size, found->origins.size};
  EP_TRY(ep_broadcast(comm, sizes, sizeof sizes));
  const uint64_t count = inputs->names.count = sizes[1] / sizeof *inputs->origins;
  EP_TRY(EP_LASTING(comm->device, name, sizes[0]));
  EP_TRY(EP_LASTING(comm->device, inputs->origins, count));
  EP_TRY(EP_LASTING(comm->device, inputs->names.items, count));
  if (found->names.data && found->origins.data) {
    memcpy(name, found->names.data, sizes[0]);
    memcpy(inputs->origins, found->origins.data, sizes[1]);
  }
  EP_TRY(ep_broadcast(comm, name, sizes[0]));
  EP_TRY(ep_broadcast(comm, inputs->origins, sizes[1]));
  while (inputs->lists < count && inputs->origins[inputs->lists].is_list) inputs->lists++;
  for (uint64_t k = 0; k < count; name += strlen(name) + 1) inputs->names.items[k++] = name;
  return EP_OK;
}

static ep_status make_record(ep_device *device, ep_input_list *inputs) {
  ep_run_record *record = &inputs->record;
  const uint64_t count = record->input_count = record->paths.count = inputs->names.count;
  EP_TRY(EP_LASTING(device, inputs->extents, count));
  EP_TRY(EP_LASTING(device, record->paths.items, count));
  EP_TRY(EP_LASTING(device, record->counts, count));
  EP_TRY(EP_LASTING(device, record->sizes, 3 * count));
  record->stamps = record->sizes + count;
  record->fingerprints = record->stamps + count;
  return EP_OK;
}

static void add_up_sizes(ep_input_list *inputs) {
  const ep_run_record *record = &inputs->record;
  bool all_sized = true;
  inputs->bytes_in_all = 0;
  for (uint64_t k = inputs->lists; k < inputs->names.count; k++) {
    inputs->bytes_in_all += record->sizes[k];
    all_sized &= record->stamps[k] != 0;
  }
  if (!all_sized) inputs->bytes_in_all = 0;
  inputs->are_files = all_sized && (!inputs->lists || record->stamps[0]);
}

// A missing last input should not be found out hours into the job.
ep_status ep_probe_inputs(ep_comm *comm, const ep_ingest_options *o, ep_input_list *inputs) {
  ep_run_record *record = &inputs->record;
  found_inputs found = {0};
  *inputs = (ep_input_list){0};
  const ep_status listed = share_files(comm, o, &found, inputs);
  ep_free_bytes(&found.names);
  ep_free_bytes(&found.origins);
  EP_TRY(listed);
  const uint64_t count = inputs->names.count;
  record->rules = hash_rules(o);
  EP_TRY(make_record(comm->device, inputs));
  for (uint64_t k = 0; k < count; k++) {
    ep_input_probe probe = {0};
    if (comm->rank == 0) EP_TRY(ep_probe_input(comm->device, ep_input_at(inputs, k), &probe));
    record->sizes[k] = probe.size;
    record->stamps[k] = probe.stamp;
    inputs->origins[k].identity = probe.identity;
    inputs->origins[k].birth = probe.birth;
    inputs->origins[k].is_folder = probe.is_folder;
    inputs->origins[k].needs_one_thread = probe.needs_one_thread;
    EP_TRY(ep_locate_input(comm->device, inputs->names.items[k], &record->paths.items[k]));
  }
  EP_TRY(ep_broadcast(comm, record->sizes, 2 * count * sizeof *record->sizes));
  EP_TRY(ep_broadcast(comm, inputs->origins, count * sizeof *inputs->origins));
  add_up_sizes(inputs);
  if (o->reading.no_final_newline && inputs->are_files && !o->append)
    return EP_MISUSE(comm->device->error,
                     "--no-final-newline is for a pipe or for --append, and here is neither; leave it out");
  return EP_OK;
}

ep_status ep_select_inputs(ep_device *device, const uint64_t *chosen, uint64_t count, ep_input_list *inputs) {
  const ep_input_list all = *inputs;
  inputs->passed_over = all.names.count - count;
  inputs->lists = 0;
  EP_TRY(EP_LASTING(device, inputs->names.items, inputs->names.count = count));
  EP_TRY(EP_LASTING(device, inputs->origins, count));
  EP_TRY(make_record(device, inputs));
  for (uint64_t k = 0; k < count; k++) {
    inputs->lists += ep_is_list(&all, chosen[k]);
    inputs->names.items[k] = all.names.items[chosen[k]];
    inputs->origins[k] = all.origins[chosen[k]];
    inputs->extents[k] = all.extents[chosen[k]];
    inputs->record.sizes[k] = all.record.sizes[chosen[k]];
    inputs->record.stamps[k] = all.record.stamps[chosen[k]];
    inputs->record.paths.items[k] = all.record.paths.items[chosen[k]];
  }
  add_up_sizes(inputs);
  return EP_OK;
}

ep_status ep_find_changed_input(const ep_input_list *inputs, ep_reader *reader, const ep_run_record *record,
                                uint64_t count, const ep_schema *schema, uint64_t *changed) {
  const ep_run_record *now = &inputs->record;
  for (*changed = 0; *changed < count; ++*changed) {
    const uint64_t k = *changed;
    if (now->stamps[k] && record->stamps[k] && now->sizes[k] != record->sizes[k]) break;
    if (now->stamps[k] && now->stamps[k] == record->stamps[k]) continue;
    EP_TRY(ep_skim_input(reader, schema, ep_input_at(inputs, k), (ep_extent){0}, UINT64_MAX));
    if (reader->at.fingerprint != record->fingerprints[k]) break;
  }
  return EP_OK;
}

uint64_t ep_bytes_before_input(const ep_input_list *inputs) {
  uint64_t bytes = 0;
  for (uint64_t k = inputs->lists; k < inputs->current; k++) bytes += inputs->record.sizes[k];
  return bytes;
}

bool ep_has_applied_events(const ep_input_list *inputs) {
  for (uint64_t k = 0; k < inputs->applied.names.count; k++)
    if (inputs->applied.events[k]) return true;
  return false;
}

ep_status ep_record_input(ep_device *device, const ep_input_summary *summary, ep_input_list *inputs) {
  const ep_survey *survey = &summary->survey;
  const bool is_list = ep_is_list(inputs, inputs->current);
  ep_applied_inputs *all = is_list ? &inputs->applied_lists : &inputs->applied;
  inputs->record.fingerprints[inputs->current] = summary->fingerprint;
  if (survey->inverted_oldest) inputs->oldest_time = ~survey->inverted_oldest;
  if (!is_list)
    inputs->record.counts[inputs->current] =
        (ep_input_counts){survey->inserts, survey->deletes, survey->left_out, summary->rejected};
  const uint64_t continues = inputs->origins[inputs->current].continues, k = all->names.count++;
  const ep_applied_period before = continues ? all->periods[continues - 1] : (ep_applied_period){0};
  const uint64_t inverted_oldest = ep_max(survey->inverted_oldest, before.newest ? ~before.oldest : 0);
  all->paths[k] = inputs->record.paths.items[inputs->current];
  all->sizes[k] = summary->size;
  all->fingerprints[k] = summary->fingerprint;
  all->events[k] = survey->inserts + survey->deletes;
  all->identities[k] = inputs->origins[inputs->current].identity;
  all->marks[k] = ep_mark_rows(survey);
  all->periods[k] = (ep_applied_period){inverted_oldest ? ~inverted_oldest : 0, ep_max(survey->newest, before.newest),
                                        survey->left_out + before.left_out};
  all->reaches[k] = summary->reach;
  all->reaches[k].birth = inputs->origins[inputs->current].birth;
  ep_index_applied(all, k);
  if (!continues) return ep_lasting_escaped(device, inputs->names.items[inputs->current], &all->names.items[k]);
  all->reaches[continues - 1].has_grown = true;
  all->names.items[k] = all->names.items[continues - 1];
  return EP_OK;
}
