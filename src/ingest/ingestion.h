// The state of one ingest, which the files that carry it out share.
#pragma once

#include "src/ingest/ingest.h"
#include "src/ingest/replay.h"
#include "src/job/output.h"

typedef struct {
  ep_job *job;
  const ep_ingest_options *options;
  ep_folder folder; // on rank 0
  ep_output report;
  ep_snapshot earlier;      // empty without --from
  ep_input_options reading; // with those that the snapshot had waiting
  ep_schema schema;
  ep_graph graph;
  ep_replay replay;
  ep_manifest manifest; // so far its inputs with their oldest time, and the record of this run

  ep_names inputs;         // the list of vertices, if there is one, and then the logs
  ep_extent *extents;      // of each, once it has been opened
  uint64_t input;          // the current one
  uint64_t furthest_input; // before any restart
  ep_held_failure unclear; // in case reading again finds no row to name

  const char *checkpoint_path;
  bool resumes, removes_checkpoint; // the latter on publishing
  double checkpointed;              // when
  bool has_news;                    // since then
  bool repeats_earlier;             // its pipe turned out to be that of the run which wrote the folder
} ep_run;

static inline bool ep_is_list(const ep_run *run, uint64_t input) {
  return input == 0 && run->options->vertices;
}

// Lists the inputs, checks that they are there, and starts the record of the run.
ep_status ep_probe_inputs(ep_run *run);
// Not collective. For the current input, once it has been read: whether the run only repeats the one that wrote the
// snapshot, as its pipe now shows.
bool ep_repeats_earlier_run(ep_run *run);
// Not collective. Lists the current input as applied.
ep_status ep_record_input(ep_run *run);
// Gives the first of a record's first `count` inputs that isn't this run's, or `count`. An input that the file system
// doesn't show to be untouched is read, as under `schema`.
ep_status ep_find_changed_input(ep_run *run, const ep_run_record *record, uint64_t count, const ep_schema *schema,
                                uint64_t *changed);

// Not collective. The manifest for the graph as it stands, without its results.
ep_manifest ep_manifest_so_far(const ep_run *run);
// Starts the replay afresh from a snapshot, which may be empty, under the run's schema.
ep_status ep_start_from(ep_run *run, ep_snapshot *snapshot);
