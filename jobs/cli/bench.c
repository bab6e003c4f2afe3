#include "jobs/bench/bench.h"

#include "io/export/endings.h"
#include "jobs/cli/command.h"
#include "src/job/output.h"

static const char help[] =
    "Usage: edgepack bench SUITE... [OPTIONS]\n\n"
    "Times parts of edgepack, and checks what they give. For development: these\n"
    "options may change. The suites:\n\n"
    "  algorithms  on R-MAT scale 22: the live GPMA, a packed CSR, and cuSPARSE\n"
    "  codecs      encoding and decoding sorted lists, beside a plain copy\n"
    "  cuckoo      inserts and look-ups, beside the serial table\n"
    "  exchange    each transport between the ranks; start it with mpirun\n"
    "  updates     batches on 2^26 and 2^30 edges, beside CUB's sort and merge\n"
    "  statistics, aggregate, parse\n"
    "              each beside a plain copy\n\n"
    "  -o, --output FILE  also write the table as CSV\n"
    "  --only TEXT        only the cases whose names have this in them\n"
    "  --repeats N        default: 7\n"
    "  --shrink K         halve the sizes K times, up to 16\n"
    "  --collection NAME, --queries FILE\n"
    "                     for codecs, also the lists of a ds2i collection that the queries name\n\n"
    "Example:\n  edgepack bench algorithms -o algorithms.csv\n";

static const ep_flag flags[] = {{"output", EP_ONE_VALUE}, {"only", EP_ONE_VALUE},       {"repeats", EP_ONE_VALUE},
                                {"shrink", EP_ONE_VALUE}, {"collection", EP_ONE_VALUE}, {"queries", EP_ONE_VALUE},
                                {NULL, EP_NO_VALUE}};

static const char *const suite_names[] = {"algorithms", "codecs", "cuckoo",   "updates", "statistics",
                                          "aggregate",  "parse",  "exchange", NULL};
static ep_status (*const suites[])(ep_bench *) = {ep_bench_algorithms, ep_bench_codecs,     ep_bench_cuckoo,
                                                  ep_bench_updates,    ep_bench_statistics, ep_bench_aggregate,
                                                  ep_bench_parse,      ep_bench_exchange};

typedef struct {
  ep_names suites;
  const char *output;
  ep_bench bench;
} options;

static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  options *o = room;
  *o = (options){a->operands,
                 ep_flag_value(a, "output"),
                 {.only = ep_flag_value(a, "only"),
                  .collection = ep_flag_value(a, "collection"),
                  .queries = ep_flag_value(a, "queries"),
                  .repeats = 7}};
  bool known = o->suites.count > 0;
  for (uint64_t k = 0; k < o->suites.count; k++) known &= ep_find_word(suite_names, o->suites.items[k]) >= 0;
  if (!known) return EP_MISUSE(error, "name the suites to run; `edgepack bench --help` lists them");
  if (!o->bench.collection != !o->bench.queries) return EP_MISUSE(error, "--collection and --queries go together");
  EP_TRY(ep_require_csv_ending(o->output, error));
  EP_TRY(ep_flag_count(a, "repeats", 1, EP_MOST_SAMPLES, &o->bench.repeats, error));
  return ep_flag_count(a, "shrink", 0, 16, &o->bench.shrink, error);
}

static ep_status run_suites(ep_job *job, const options *o, FILE *csv) {
  ep_bench bench = o->bench;
  bench.job = job;
  bench.device = &job->device;
  bench.alone = (ep_comm){.device = &job->device, .size = 1, .node_size = 1};
  bench.csv = csv;
  if (job->comm.rank == 0)
    printf("%-10s %-44s %-22s %11s %11s %10s  %s\n", "suite", "case", "variant", "mean", "median", "deviation", "unit");
  if (csv) fputs("backend,suite,case,variant,unit,mean,median,deviation,runs\n", csv);
  for (uint64_t k = 0; k < o->suites.count; k++) {
    const ep_scratch_mark mark = ep_mark_scratch(bench.device);
    bench.suite = o->suites.items[k];
    const int suite = ep_find_word(suite_names, bench.suite);
    if (job->comm.rank == 0 || suites[suite] == ep_bench_exchange) EP_TRY(suites[suite](&bench));
    ep_rewind_scratch(bench.device, mark);
  }
  return EP_OK;
}

static ep_status run(ep_job *job, const void *room) {
  const options *o = room;
  ep_output csv = {0};
  ep_status status = o->output ? ep_output_open(&csv, &job->comm, o->output) : EP_OK;
  if (status == EP_OK) status = run_suites(job, o, job->comm.rank == 0 ? csv.text.out : NULL);
  if (status == EP_OK && o->output) status = ep_output_finish(&csv);
  ep_output_discard(&csv);
  return status;
}

const ep_command ep_bench_command = {"bench", "time edgepack's parts", help, flags, EP_USES_DEVICE, read_options,
                                     run,     sizeof(options)};
