#include "jobs/cli/analysis_flags.h"
#include "src/ingest/ingest.h"

static const char help[] = "Usage: edgepack analyze DIR --run LIST [OPTIONS]\n\n"
                           "Runs algorithms on a snapshot, and adds their results to it as vertex columns.\n\n"
                           "  -o, --output DIR     add them to a copy instead\n"
                           "  --force              replace a snapshot there\n"
                           "  --report FILE        write phase times, bytes exchanged and balance as JSON\n\n"
                           "Example:\n"
                           "  edgepack analyze graph --run wcc,pagerank && edgepack export graph --table vertices\n";

static const ep_flag flags[] = {
    {"output", EP_ONE_VALUE}, {"force", EP_NO_VALUE}, {"report", EP_ONE_VALUE}, {NULL, EP_NO_VALUE}};

// It is an ingest with no input, so the results appear all at once, as a new generation of the snapshot.
static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  ep_ingest_options *o = room;
  *o = (ep_ingest_options){.output = ep_flag_value(a, "output"),
                           .report = ep_flag_value(a, "report"),
                           .force = ep_flag_value(a, "force"),
                           .only_analyzes = true,
                           .batch = UINT64_MAX};
  EP_TRY(ep_folder_operand(a, &o->from, error));
  if (!o->output) o->output = o->from;
  EP_TRY(ep_read_analysis_flags(a, &o->analysis, error));
  return ep_runs_any(&o->analysis) ? EP_OK : EP_MISUSE(error, "name the algorithms, as in --run wcc,pagerank");
}

static ep_status run(ep_job *job, const void *options) {
  return ep_ingest(job, options);
}

const ep_command ep_analyze_command = {"analyze",
                                       "run graph algorithms on a snapshot",
                                       help,
                                       flags,
                                       EP_RUNS_ALGORITHMS,
                                       read_options,
                                       run,
                                       sizeof(ep_ingest_options)};
