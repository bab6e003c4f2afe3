// A run's inputs: which it has come to, and the record of those that it has applied. Its arrays are in lasting memory.
#pragma once

#include "io/snapshot/resume.h"
#include "src/read/summary.h"
#include "src/replay/options.h"

typedef struct {
  ep_names names; // those of --vertices, and then the logs
  uint64_t lists; // how many are the former
  struct ep_input_origin {
    uint64_t partitions_from, identity, birth;
    uint64_t continues; // the applied input that it has grown from, counted from 1; or 0
    bool is_found;      // in a folder or by a glob
    bool follows_found; // after another file of those
    bool needs_one_thread, is_folder, is_list;
  } * origins;
  ep_extent *extents;    // of each, once it has been opened
  uint64_t passed_over;  // by --append, and no longer among them
  uint64_t current;      // its place among them
  uint64_t furthest;     // before any restart
  uint64_t bytes_in_all; // of the logs on disk; 0 if that is unknown
  bool are_files;
  ep_run_record record;
  ep_applied_inputs applied, applied_lists; // the earlier snapshot's too
  uint64_t oldest_time;                     // of the last log that had times
} ep_input_list;

static inline bool ep_is_list(const ep_input_list *inputs, uint64_t input) {
  return input < inputs->lists;
}
static inline ep_named_input ep_input_at(const ep_input_list *inputs, uint64_t k) {
  return (ep_named_input){inputs->names.items[k], inputs->origins[k].partitions_from, ep_is_list(inputs, k)};
}
static inline bool ep_is_at_last_input(const ep_input_list *inputs) {
  return inputs->current + 1 == inputs->names.count;
}

// Lists the inputs with the files of any folders, checks that they are there, and starts the record of the run.
ep_status ep_probe_inputs(ep_comm *comm, const ep_ingest_options *options, ep_input_list *inputs);
// Collective. Gives the first of a record's first `count` inputs that isn't this run's, or `count`. An input that the
// file system doesn't show to be untouched is read, as under `schema`.
ep_status ep_find_changed_input(const ep_input_list *inputs, ep_reader *reader, const ep_run_record *record,
                                uint64_t count, const ep_schema *schema, uint64_t *changed);

// The rest is not collective.
// Keeps only these of the inputs, in this order.
ep_status ep_select_inputs(ep_device *device, const uint64_t *chosen, uint64_t count, ep_input_list *inputs);
uint64_t ep_bytes_before_input(const ep_input_list *inputs);
bool ep_has_applied_events(const ep_input_list *inputs);
// Lists the current input as applied.
ep_status ep_record_input(ep_device *device, const ep_input_summary *summary, ep_input_list *inputs);
