#include "src/run.h"

#include "src/load.h"

// What to do with bad rows and late events may change, since a run that failed on one is resumed with the cure.
static uint64_t hash_rules(const ep_ingest_options *o) {
  const ep_analysis_options *a = &o->analysis;
  const uint64_t numbers[] = {o->vertices != NULL,
                              o->from != NULL,
                              o->reapply,
                              a->every,
                              a->pagerank.iterations,
                              ep_as_bits(a->pagerank.damping),
                              ep_as_bits(a->pagerank.tolerance)};
  uint64_t hash = ep_hash_bytes((const uint8_t *)a->runs, sizeof a->runs, ep_hash_reading(&o->reading));
  hash = ep_hash_bytes((const uint8_t *)numbers, sizeof numbers, hash);
  return ep_hash_option(a->root, ep_hash_option(a->weight, hash)) | 1;
}

// A missing last input should not be found out hours into the job.
ep_status ep_probe_inputs(ep_run *run) {
  const ep_ingest_options *o = run->options;
  ep_comm *comm = &run->job->comm;
  ep_run_record *record = &run->manifest.run;
  const uint64_t lists = o->vertices != NULL, count = run->inputs.count = lists + o->inputs.count;
  *record = (ep_run_record){.rules = hash_rules(o), .input_count = count};
  EP_TRY(EP_LASTING(comm->device, run->inputs.items, count));
  EP_TRY(EP_LASTING(comm->device, record->sizes, 3 * count));
  record->stamps = record->sizes + count;
  record->fingerprints = record->stamps + count;
  for (uint64_t k = 0; k < count; k++) {
    const char *name = run->inputs.items[k] = k < lists ? o->vertices : o->inputs.items[k - lists];
    if (comm->rank == 0) EP_TRY(ep_probe_input(comm->device, name, &record->sizes[k], &record->stamps[k]));
    if (o->report && record->stamps[k] && ep_same_file(o->report, name))
      return EP_MISUSE(&run->job->error, "--report %s would overwrite an input; name another file", o->report);
  }
  EP_TRY(ep_broadcast(comm, record->sizes, 2 * count * sizeof *record->sizes));
  bool all_sized = true;
  for (uint64_t k = lists; k < count; k++) {
    run->replay.bytes_in_all += record->sizes[k];
    all_sized &= record->stamps[k] != 0;
  }
  if (!all_sized) run->replay.bytes_in_all = 0;
  return EP_OK;
}

static ep_status inherit_inputs(ep_run *run, const ep_applied_inputs *old) {
  ep_device *device = &run->job->device;
  ep_applied_inputs *all = &run->manifest.inputs;
  const uint64_t room = old->names.count + run->inputs.count;
  EP_TRY(EP_LASTING(device, all->names.items, room));
  EP_TRY(EP_LASTING(device, all->sizes, room));
  EP_TRY(EP_LASTING(device, all->fingerprints, room));
  EP_TRY(EP_LASTING(device, all->events, room));
  all->names.count = old->names.count;
  for (uint64_t k = 0; k < old->names.count; k++) {
    all->names.items[k] = old->names.items[k];
    all->sizes[k] = old->sizes[k];
    all->fingerprints[k] = old->fingerprints[k];
    all->events[k] = old->events[k];
  }
  return EP_OK;
}

// Inputs are known by their content. Days without events are all alike, and harmless.
ep_status ep_record_input(ep_run *run) {
  const ep_reader *reader = &run->replay.reader;
  const char *name = run->inputs.items[run->input];
  const uint64_t fingerprint = run->manifest.run.fingerprints[run->input] = reader->at.fingerprint;
  ep_applied_inputs *all = &run->manifest.inputs;
  const ep_ingest_options *o = run->options;
  const ep_run_record *now = &run->manifest.run, *then = &run->earlier.manifest.run;
  run->repeats_earlier = o->resume && !o->reapply && !now->stamps[run->input] && then->rules == now->rules &&
                         then->input_count == now->input_count && run->input + 1 == now->input_count &&
                         run->replay.events && ep_same_file(o->from, o->output) &&
                         memcmp(then->fingerprints, now->fingerprints, now->input_count * sizeof fingerprint) == 0;
  if (ep_is_list(run, run->input) || run->repeats_earlier) return EP_OK;
  for (uint64_t k = 0; k < all->names.count && run->replay.events && !run->options->reapply; k++)
    if (all->fingerprints[k] == fingerprint)
      return EP_FAIL(&run->job->error,
                     "%s has been applied already, as %s%s; leave it out, or pass --reapply to apply it again", name,
                     all->names.items[k], k < run->earlier.manifest.inputs.names.count ? "" : " in this run");
  const uint64_t k = all->names.count++;
  all->sizes[k] =
      reader->input.facts.is_pipe ? reader->dialect.data_offset + reader->at.offset : reader->input.facts.size;
  all->fingerprints[k] = fingerprint;
  all->events[k] = run->replay.events;
  return ep_lasting_escaped(&run->job->device, name, &all->names.items[k]);
}

ep_status ep_find_changed_input(ep_run *run, const ep_run_record *record, uint64_t count, const ep_schema *schema,
                                uint64_t *changed) {
  const ep_run_record *now = &run->manifest.run;
  for (*changed = 0; *changed < count; ++*changed) {
    const uint64_t k = *changed;
    uint64_t fingerprint = record->fingerprints[k];
    if (now->stamps[k] && record->stamps[k] && now->sizes[k] != record->sizes[k]) break;
    if (!now->stamps[k] || now->stamps[k] != record->stamps[k])
      EP_TRY(ep_fingerprint_input(&run->replay.reader, schema, run->inputs.items[k], ep_is_list(run, k), &fingerprint));
    if (fingerprint != record->fingerprints[k]) break;
  }
  return EP_OK;
}

ep_manifest ep_manifest_so_far(const ep_run *run) {
  const ep_manifest *earlier = &run->earlier.manifest;
  const ep_replay *replay = &run->replay;
  return (ep_manifest){.inserts = earlier->inserts + replay->inserts,
                       .deletes = earlier->deletes + replay->deletes,
                       .rejected = earlier->rejected + replay->reader.bad_rows,
                       .late = earlier->late + replay->reader.times.dropped,
                       .inputs = run->manifest.inputs,
                       .run = run->manifest.run};
}

ep_status ep_start_from(ep_run *run, ep_snapshot *snapshot) {
  const ep_manifest *m = &snapshot->manifest, *earlier = &run->earlier.manifest;
  ep_replay *replay = &run->replay;
  ep_reader *reader = &replay->reader;
  ep_analysis_free(&replay->analysis);
  ep_graph_free(&run->graph);
  run->graph = ep_graph_make(run->job, &run->schema);
  replay->analysis = ep_analysis_make(&run->graph, &run->options->analysis);
  run->schema.has_ids = m->vertices > 0;
  run->schema.decimal_mark = m->schema.decimal_mark;
  run->schema.marked_delimiter = m->schema.marked_delimiter;
  EP_TRY(ep_inherit_watermark(m, &run->schema, &run->graph.watermark, &run->job->error));
  run->graph.swept_watermark = run->graph.watermark;

  reader->times = (ep_time_watch){.watermark = run->graph.watermark, .dropped = m->late - earlier->late};
  reader->bad_rows = m->rejected - earlier->rejected;
  reader->must_restart = false;
  replay->inserts = m->inserts - earlier->inserts;
  replay->deletes = m->deletes - earlier->deletes;
  if (reader->folder) EP_TRY(ep_folder_start_rejected(reader->folder));
  EP_TRY(inherit_inputs(run, &m->inputs));
  replay->history = (ep_history){.rows = replay->history.rows};
  if (!snapshot->folder || replay->dry_run) return EP_OK;
  EP_TRY(ep_load_history(snapshot, &replay->history));
  return ep_load_graph(&run->graph, snapshot);
}
