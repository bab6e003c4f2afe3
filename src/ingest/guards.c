#include "src/ingest/guards.h"

#include "io/snapshot/folder.h"
#include "io/snapshot/snapshot.h"

ep_status ep_guard_events(const ep_replay *replay) {
  const ep_ingest_options *o = replay->options;
  const uint64_t events = replay->inserts + replay->deletes;
  if (!o->expects_events || events == o->expected_events) return EP_OK;
  return EP_FAIL(&replay->job->error,
                 "this run has %s events, but --expect-events says %s, so nothing is published; check that the inputs "
                 "are all there, and whole",
                 ep_format_count(events).text, ep_format_count(o->expected_events).text);
}

ep_status ep_guard_idle_run(const ep_replay *replay) {
  const ep_run_record *last = &replay->earlier->run;
  uint64_t events = 0;
  for (uint64_t k = 0; k < last->input_count; k++) events += last->counts[k].inserts + last->counts[k].deletes;
  return events == replay->options->expected_events ? EP_OK : ep_guard_events(replay);
}

static ep_status count_edges_before(const ep_replay *replay, uint64_t *edges) {
  const ep_ingest_options *o = replay->options;
  ep_snapshot replaced;
  *edges = ep_edges_once(replay->earlier);
  if (o->from || !ep_holds_snapshot(o->output)) return EP_OK;
  const ep_status status = ep_snapshot_open(&replay->job->device, o->output, &replaced);
  *edges = ep_edges_once(&replaced.manifest);
  ep_snapshot_close(&replaced);
  return status;
}

ep_status ep_guard_edges(const ep_replay *replay, const ep_manifest *written) {
  const ep_ingest_options *o = replay->options;
  const uint64_t after = ep_edges_once(written);
  uint64_t before;
  if (!o->limits_shrinking) return EP_OK;
  EP_TRY(count_edges_before(replay, &before));
  const double fall = after < before ? 100 * (double)(before - after) / (double)before : 0;
  if (fall <= o->most_shrinking) return EP_OK;
  return EP_FAIL(&replay->job->error,
                 "the edges would fall from %s to %s, by %.4g%%, but --max-shrink allows %g, so nothing is published; "
                 "check the inputs, "
                 "or allow more for this run",
                 ep_format_count(before).text, ep_format_count(after).text, fall, o->most_shrinking);
}
