#include "src/ingest/ingest.h"

#include "io/schema/rules.h"
#include "src/append/append.h"
#include "src/checkpoint/finished.h"
#include "src/checkpoint/resume.h"
#include "src/ingest/guards.h"
#include "src/ingest/passes.h"
#include "src/ingest/publish.h"
#include "src/ingest/report.h"
#include "src/ingest/safeguards.h"
#include "src/replay/vertex_input.h"
#include "src/snapshot/load.h"

typedef struct {
  ep_ingest_options options; // --append sets `from`, if there is a snapshot
  ep_snapshot earlier;       // empty without that
  ep_replay replay;
  ep_checkpointer checkpointer;
  ep_publisher publisher;
} stages;

// The folder is locked before the earlier snapshot is read, in case they are the same.
static ep_status open_folders(ep_job *job, const ep_ingest_options *o, stages *s) {
  ep_folder *folder = s->checkpointer.output = &s->publisher.folder;
  const ep_input_list *inputs = &s->replay.inputs;
  if (o->from || o->append) ep_stay_as_private_as(o->from ? o->from : o->output);
  for (uint64_t k = 0; k < inputs->names.count; k++)
    if (inputs->origins[k].is_folder) ep_stay_as_private_as(inputs->names.items[k]);
  if (job->comm.rank == 0 && !o->dry_run) EP_TRY(ep_claim_for_writing(&job->device, o->output, folder));
  bool continues = o->append && job->comm.rank == 0 && ep_holds_snapshot(o->output);
  if (o->append) EP_TRY(ep_broadcast(&job->comm, &continues, sizeof continues));
  if (continues) s->options.from = o->output;
  if (!o->dry_run) EP_TRY(ep_lasting_text(&job->device, &s->checkpointer.path, "%s/" EP_CHECKPOINT_NAME, o->output));
  EP_TRY(ep_broadcast(&job->comm, folder->token, sizeof folder->token));
  s->earlier.manifest.schema = ep_empty_schema();
  s->earlier.manifest.attributes = ep_empty_attributes();
  return o->from ? ep_open_snapshot(job, o->from, &s->earlier, &(uint64_t){0}) : EP_OK;
}

static ep_status guard_output(ep_job *job, const ep_ingest_options *o, stages *s, bool *finished) {
  const bool may_replace = o->force || ep_continues_in_place(o);
  if (o->resume && !o->append)
    EP_TRY(ep_find_finished_run(&s->checkpointer, &s->replay, may_replace, finished, &s->publisher.manifest));
  if (*finished || job->comm.rank != 0) return EP_OK;
  return ep_guard_files(&s->replay, &s->publisher.folder, &s->earlier, may_replace);
}

static ep_status prepare(ep_job *job, const ep_ingest_options *o, stages *s, bool *finished) {
  ep_replay *replay = &s->replay;
  const ep_schema *stored = &s->earlier.manifest.schema;
  if (job->comm.rank == 0) EP_TRY(ep_guard_id_files(&job->device, o));
  EP_TRY(ep_read_listed_ids(&job->comm, &s->options.analysis));
  EP_TRY(ep_probe_inputs(&job->comm, o, &replay->inputs));
  EP_TRY(open_folders(job, o, s));
  EP_TRY(ep_replay_prepare(replay, &s->publisher.folder));
  if (!o->dry_run) EP_TRY(guard_output(job, o, s, finished));
  if (*finished) return EP_OK;
  EP_TRY(ep_inherit_schemas(replay));
  if (stored->settled && !o->inputs.count) EP_TRY(ep_require_named_columns(&replay->reading, stored, &job->error));
  EP_TRY(ep_check_analysis(&o->analysis, &replay->schema, &job->error));
  if (o->append) EP_TRY(ep_plan_append(replay, &s->earlier.manifest));
  if (o->dry_run || (o->append && !replay->inputs.names.count)) return EP_OK;
  EP_TRY(ep_guard_checkpoint(&s->checkpointer, replay,
                             !ep_continues_in_place(o) || ep_hash_schema(&replay->schema) != ep_hash_schema(stored)));
  return o->report ? ep_output_open(&s->publisher.report, &job->comm, o->report) : EP_OK;
}

// What the last run may have left undone when it died is no writing.
static ep_status append_nothing(stages *s) {
  EP_TRY(ep_guard_idle_run(&s->replay));
  s->publisher.manifest = s->earlier.manifest;
  if (s->publisher.folder.path && s->options.from) {
    ep_remove_left_over_checkpoint(&s->checkpointer, &s->replay);
    ep_prune_versions(&s->publisher.folder);
  }
  return ep_publish_nothing(&s->publisher, &s->replay);
}

static ep_status ingest(ep_job *job, const ep_ingest_options *o, stages *s) {
  ep_replay *replay = &s->replay;
  bool finished = false, repeats_earlier = false;
  EP_TRY(prepare(job, o, s, &finished));
  if (finished) return ep_publish_nothing(&s->publisher, replay);
  if (o->append && !replay->inputs.names.count) return append_nothing(s);
  EP_TRY(ep_replay_inputs(replay, &s->checkpointer, &s->earlier, &repeats_earlier));
  if (repeats_earlier) {
    s->publisher.manifest = s->earlier.manifest;
    if (job->comm.rank == 0) ep_remove_checkpoint(&job->device, s->checkpointer.path);
    return ep_publish_nothing(&s->publisher, replay);
  }
  if (job->comm.rank == 0) EP_TRY(ep_refuse_empty_inputs(replay));
  if (replay->schema.settled) EP_TRY(ep_require_named_columns(&replay->reading, &replay->schema, &job->error));
  EP_TRY(ep_refuse_idle_time_format(replay));
  EP_TRY(ep_graph_check_sums(&replay->updater.graph, true));
  EP_TRY(ep_guard_events(replay));
  if (!o->only_analyzes) EP_TRY(ep_say_types(replay));
  if (!o->dry_run) return ep_publish_snapshot(&s->publisher, replay, &s->checkpointer, &s->earlier);
  if (job->comm.rank == 0) ep_print_dry_run(replay);
  return EP_OK;
}

ep_status ep_ingest(ep_job *job, const ep_ingest_options *options) {
  stages s = {.options = *options, .replay = {.job = job, .options = &s.options, .earlier = &s.earlier.manifest}};
  // Every rank has stopped writing by the time they agree, so releasing the folder leaves nothing behind.
  const ep_status status = ep_agree(&job->comm, ingest(job, &s.options, &s));
  if (status == EP_FAILED && job->comm.rank == 0 && job->error.wanted_bytes && s.replay.updater.graph.job)
    ep_explain_shortfall(&s.replay);
  ep_publisher_close(&s.publisher);
  ep_replay_free(&s.replay);
  ep_snapshot_close(&s.earlier);
  return status;
}
