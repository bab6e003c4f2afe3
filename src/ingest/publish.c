#include "src/ingest/publish.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "io/input/formats/open.h"
#include "io/snapshot/erasure.h"
#include "io/system/signals.h"
#include "src/analysis/results.h"
#include "src/graph/balance.h"
#include "src/ingest/guards.h"
#include "src/ingest/report.h"
#include "src/snapshot/save.h"

// An id that is no vertex may still stand in a rejected row, or in a version of another graph that the folder has held.
static bool must_forget(const ep_replay *replay, const ep_manifest *m) {
  const ep_lineage *l = &m->lineage;
  return replay->vertex_deletes && (replay->updater.graph.erased_count > replay->earlier->erased || m->rejected ||
                                    l->line_start > l->last_erasure);
}

static ep_status number_write(const ep_replay *replay, ep_manifest *m) {
  const ep_ingest_options *o = replay->options;
  EP_TRY(ep_next_lineage(&replay->job->device, o->output, o->has_kept_versions ? &o->kept_versions : NULL,
                         replay->earlier->lineage, &m->lineage));
  if (ep_continues_in_place(o)) m->lineage.line_start = replay->earlier->lineage.line_start;
  if (must_forget(replay, m)) m->lineage.last_erasure = m->lineage.number;
  return EP_OK;
}

// Results stay true while the graph stays as it is.
static ep_status gather_results(ep_publisher *p, ep_replay *replay, char **lines) {
  const ep_manifest *earlier = replay->earlier;
  ep_results *results = &p->manifest.results;
  const bool unchanged = replay->inserts + replay->deletes == 0 &&
                         replay->updater.graph.vertices == earlier->vertices &&
                         replay->updater.graph.erased_count == earlier->erased;
  EP_TRY(ep_retype_history(&replay->job->device, &replay->schema, &replay->updater.history));
  EP_TRY(ep_finish_analysis(&replay->updater.analysis, unchanged ? &earlier->results : &(ep_results){0}, results));
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    const char *name = ep_algorithms[a]->name, *column = ep_algorithms[a]->columns[0].name;
    if (ep_find_vertex_column(&earlier->results, column) && !ep_find_vertex_column(results, column))
      ep_warn(replay->job, "the results of %s are out of date, and dropped; --run %s renews them", name, name);
  }
  return ep_describe_results(&replay->updater.analysis, lines);
}

static void print_outcome(const ep_publisher *p, const ep_replay *replay, const char *remark) {
  const ep_manifest *m = &p->manifest;
  ep_erase_progress();
  printf("%s: %s vertices, %s edges, digest %016" PRIx64 " (%s)\n", replay->options->output,
         ep_format_count(m->vertices).text, ep_format_count(ep_edges_once(m)).text, m->digest, remark);
}

static ep_status publish(ep_publisher *p, const ep_replay *replay, const ep_checkpointer *c) {
  const ep_ingest_options *o = replay->options;
  const ep_reader *reader = &replay->reader;
  char remark[128];
  if (o->from && !o->inputs.count && !p->folder.rejected) EP_TRY(ep_folder_inherit_rejected(&p->folder, o->from));
  const bool forgets = p->manifest.lineage.last_erasure == p->manifest.lineage.number;
  if (forgets) EP_TRY(ep_blank_rejected(&p->folder));
  const bool keeps_replaced = p->manifest.lineage.kept_versions && !forgets &&
                              (ep_continues_in_place(o) || ep_is_whole_snapshot(p->folder.device, o->output));
  EP_TRY(ep_publish_version(&p->folder, keeps_replaced));
  if (c->is_superseded) ep_remove_checkpoint(&replay->job->device, c->path);
  if (forgets) EP_TRY(ep_confirm_erasure(&p->folder));
  if (replay->vertex_deletes)
    ep_say(replay->job, "erased %s vertices for %s delete(s)%s",
           ep_format_count(p->manifest.erased - replay->earlier->erased).text,
           ep_format_count(replay->vertex_deletes).text,
           forgets ? "; no earlier version or text of a rejected row is kept" : "");
  if (reader->bad_rows.count)
    ep_warn(replay->job, "skipped %s bad row(s), which are listed in %s/rejected.csv",
            ep_format_count(reader->bad_rows.count).text, o->output);
  if (reader->times.dropped)
    ep_warn(replay->job, "dropped %s late event(s)", ep_format_count(reader->times.dropped).text);
  if (replay->left_out)
    ep_say(replay->job, "left out %s event(s) of other times", ep_format_count(replay->left_out).text);
  snprintf(remark, sizeof remark, "%s events in %.2f s", ep_format_count(replay->inserts + replay->deletes).text,
           ep_now() - replay->job->started);
  print_outcome(p, replay, remark);
  return EP_OK;
}

ep_status ep_publish_snapshot(ep_publisher *p, ep_replay *replay, ep_checkpointer *c, ep_snapshot *earlier_snapshot) {
  ep_job *job = replay->job;
  const ep_ingest_options *o = replay->options;
  const ep_manifest *earlier = replay->earlier;
  ep_graph *graph = &replay->updater.graph;
  ep_manifest *m = &p->manifest;
  char *results = "";
  *m = ep_manifest_so_far(replay);
  m->token = p->folder.token;
  if (job->comm.rank == 0) EP_TRY(number_write(replay, m));
  replay->schema.max_leap = ep_lasting_leap(&earlier->schema, &replay->schema);
  m->codec = o->has_codec ? o->codec : earlier->codec;
  if (o->only_analyzes) m->run = earlier->run;
  ep_free_input_buffers(&job->device, &replay->buffers); // writing needs the room
  EP_TRY(ep_graph_settle(graph, &m->edges));
  EP_TRY(ep_even_out(graph));
  const ep_status analyzed = gather_results(p, replay, &results);
  replay->reader.stopped = analyzed == EP_STOPPED && replay->inputs.names.count;
  EP_TRY(replay->reader.stopped ? ep_offer_checkpoint(c, replay) : analyzed);
  const uint64_t graph_bytes = ep_graph_bytes(graph);
  ep_destination destination = {o->output, o->single_file || (o->only_analyzes && ep_is_single_file(earlier)),
                                p->folder.model, NULL};
  bool continues = ep_continues_in_place(o) && !c->resumes && graph->erased_count == earlier->erased;
  EP_TRY(ep_broadcast(&job->comm, &continues, sizeof continues));
  if (continues) destination.continued = earlier;
  EP_TRY(ep_broadcast(&job->comm, &destination.is_private, sizeof destination.is_private));
  ep_packed_edges edges;
  EP_TRY(ep_graph_pack(graph, &edges));
  ep_gpma_free(&job->device, &graph->store.gpma);
  ep_buffer_free(&job->device, &graph->store.serials);
  ep_directory_free(&job->device, &graph->directory);
  EP_TRY(ep_save_graph(
      graph, &edges,
      (ep_further_arrays){ep_write_results, &(ep_result_sources){&replay->updater.analysis, earlier_snapshot,
                                                                 &replay->updater.history, &replay->updater.trace}},
      destination, m));
  EP_TRY(ep_lap(job, EP_PHASE_write));
  EP_TRY(ep_say_traffic(job));

  if (job->comm.rank == 0) EP_TRY(ep_guard_edges(replay, m));

  // Once the snapshot is published the job must not fail, so the report then lacks only its name.
  if (o->report) EP_TRY(ep_draft_report(&p->report, replay, m, graph_bytes));
  // A signal to a whole pipeline ends its writer too, and that looks like the end of the input.
  if (replay->reader.has_read_pipe) EP_TRY(ep_stop_point(&job->error));
  EP_TRY(ep_agree(&job->comm, EP_OK));
  if (job->comm.rank != 0) return EP_OK;
  EP_TRY(publish(p, replay, c));
  if (o->report && ep_output_file_finish(&p->report.file) != EP_OK)
    ep_warn(job, "the snapshot is published, but not its report: %s", job->error.message);
  fputs(results, stdout);
  return EP_OK;
}

// A report that is there may be from the job that did the work, so one of no work doesn't replace it. But under
// --append it would pass for tonight's.
static ep_status report_no_work(ep_publisher *p, const ep_replay *replay) {
  const char *path = replay->options->report;
  struct stat facts;
  bool exists = !replay->options->append && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size;
  EP_TRY(ep_broadcast(&replay->job->comm, &exists, sizeof exists));
  if (exists) {
    ep_say(replay->job, "there is no work to report, so %s stays as it is", path);
    return EP_OK;
  }
  ep_manifest m = p->manifest;
  m.shards = (ep_shard_table){0};
  if (!p->report.comm) EP_TRY(ep_output_open(&p->report, &replay->job->comm, path));
  EP_TRY(ep_draft_report(&p->report, replay, &m, 0));
  return replay->job->comm.rank == 0 ? ep_output_file_finish(&p->report.file) : EP_OK;
}

ep_status ep_publish_nothing(ep_publisher *p, const ep_replay *replay) {
  if (replay->options->report && !replay->dry_run) EP_TRY(report_no_work(p, replay));
  if (replay->job->comm.rank == 0)
    print_outcome(p, replay, replay->options->append ? "nothing new" : "this run has finished already");
  return EP_OK;
}

void ep_publisher_close(ep_publisher *p) {
  ep_folder_release(&p->folder);
  ep_output_discard(&p->report);
}
