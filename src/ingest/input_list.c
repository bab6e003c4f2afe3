#include "src/ingest/ingestion.h"

#include "src/snapshot/load.h"

// What to do with bad rows and late events may change, since a run that failed on one is resumed with the cure.
static uint64_t hash_rules(const ep_ingest_options *o) {
  const uint64_t flags = (uint64_t)(o->vertices != NULL) << 2 | (uint64_t)(o->from != NULL) << 1 | o->reapply;
  return ep_hash_analysis(&o->analysis, ep_hash_word(flags, ep_hash_reading(&o->reading))) | 1;
}

// A missing last input should not be found out hours into the job.
ep_status ep_probe_inputs(ep_run *run) {
  const ep_ingest_options *o = run->options;
  ep_comm *comm = &run->job->comm;
  ep_run_record *record = &run->manifest.run;
  const uint64_t lists = o->vertices != NULL, count = run->inputs.count = lists + o->inputs.count;
  *record = (ep_run_record){.rules = hash_rules(o), .input_count = count};
  EP_TRY(EP_LASTING(comm->device, run->inputs.items, count));
  EP_TRY(EP_LASTING(comm->device, run->extents, count));
  EP_TRY(EP_LASTING(comm->device, record->sizes, 3 * count));
  EP_TRY(EP_LASTING(comm->device, record->paths.items, count));
  record->paths.count = count;
  record->stamps = record->sizes + count;
  record->fingerprints = record->stamps + count;
  for (uint64_t k = 0; k < count; k++) {
    const char *name = run->inputs.items[k] = k < lists ? o->vertices : o->inputs.items[k - lists];
    if (comm->rank == 0) EP_TRY(ep_probe_input(comm->device, name, &record->sizes[k], &record->stamps[k]));
    EP_TRY(ep_locate_input(comm->device, name, &record->paths.items[k]));
  }
  EP_TRY(ep_broadcast(comm, record->sizes, 2 * count * sizeof *record->sizes));
  bool all_sized = true;
  for (uint64_t k = lists; k < count; k++) {
    run->replay.bytes_in_all += record->sizes[k];
    all_sized &= record->stamps[k] != 0;
  }
  if (!all_sized) run->replay.bytes_in_all = 0;
  if (o->reading.no_final_newline && all_sized && (!lists || record->stamps[0]))
    return EP_MISUSE(&run->job->error, "--no-final-newline is for a pipe, and no input is one; leave it out");
  return EP_OK;
}

bool ep_repeats_earlier_run(ep_run *run) {
  const ep_ingest_options *o = run->options;
  const ep_reader *reader = &run->replay.reader;
  const ep_run_record *now = &run->manifest.run, *then = &run->earlier.manifest.run;
  now->fingerprints[run->input] = reader->at.fingerprint;
  return o->resume && !o->reapply && !now->stamps[run->input] && then->rules == now->rules &&
         then->input_count == now->input_count && run->input + 1 == now->input_count &&
         reader->survey.inserts + reader->survey.deletes && ep_same_file(o->from, o->output) &&
         memcmp(then->fingerprints, now->fingerprints, now->input_count * sizeof *now->fingerprints) == 0;
}

ep_status ep_record_input(ep_run *run) {
  const ep_reader *reader = &run->replay.reader;
  ep_applied_inputs *all = &run->manifest.inputs;
  if (ep_is_list(run, run->input)) return EP_OK;
  if (reader->survey.inverted_oldest) run->manifest.oldest_time = ~reader->survey.inverted_oldest;
  const uint64_t k = all->names.count++;
  all->paths[k] = run->manifest.run.paths.items[run->input];
  const ep_input_facts *facts = &reader->input.facts;
  all->sizes[k] = facts->is_pipe || (facts->sliceable && reader->extent.cuts_data)
                      ? reader->dialect.data_offset + reader->at.offset
                      : facts->size;
  all->fingerprints[k] = reader->at.fingerprint;
  all->events[k] = reader->survey.inserts + reader->survey.deletes;
  all->marks[k] = ep_mark_rows(&reader->survey);
  return ep_lasting_escaped(&run->job->device, run->inputs.items[run->input], &all->names.items[k]);
}

ep_status ep_find_changed_input(ep_run *run, const ep_run_record *record, uint64_t count, const ep_schema *schema,
                                uint64_t *changed) {
  const ep_run_record *now = &run->manifest.run;
  for (*changed = 0; *changed < count; ++*changed) {
    const uint64_t k = *changed;
    if (now->stamps[k] && record->stamps[k] && now->sizes[k] != record->sizes[k]) break;
    if (now->stamps[k] && now->stamps[k] == record->stamps[k]) continue;
    EP_TRY(ep_skim_input(&run->replay.reader, schema, run->inputs.items[k], ep_is_list(run, k), (ep_extent){0},
                         UINT64_MAX));
    if (run->replay.reader.at.fingerprint != record->fingerprints[k]) break;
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
                       .oldest_time = run->manifest.oldest_time,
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
  run->schema.id_spellings = m->schema.id_spellings;
  run->schema.decimal_mark = m->schema.decimal_mark;
  run->schema.marked_delimiter = m->schema.marked_delimiter;
  run->schema.parts_thousands = m->schema.parts_thousands;
  EP_TRY(ep_inherit_times(m, &run->schema, &run->graph.watermark, &run->manifest.oldest_time, &run->job->error));
  run->graph.swept_watermark = run->graph.watermark;

  reader->times = (ep_time_watch){.watermark = run->graph.watermark, .dropped = m->late - earlier->late};
  reader->bad_rows = m->rejected - earlier->rejected;
  reader->must_restart = false;
  replay->inserts = m->inserts - earlier->inserts;
  replay->deletes = m->deletes - earlier->deletes;
  if (reader->folder) EP_TRY(ep_folder_start_rejected(reader->folder));
  EP_TRY(ep_copy_applied(&run->job->device, &m->inputs, run->inputs.count, &run->manifest.inputs));
  ep_history_free(&run->job->device, &replay->history);
  if (!snapshot->folder || replay->dry_run) return EP_OK;
  EP_TRY(ep_load_history(snapshot, &replay->history));
  return ep_load_graph(&run->graph, snapshot);
}
