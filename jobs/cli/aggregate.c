#include "src/query/aggregate.h"
#include "jobs/cli/command.h"
#include "kernels/query/groups.h"

static const char help[] =
    "Usage: edgepack aggregate DIR --by COL[,COL] [--sum COL]... [--where COND]... [-o FILE]\n\n"
    "Prints CSV: the keys in ascending order with null last, then count, then each sum_COL.\n"
    "-o, --output writes it to a file, as the ending says: .csv, .csv.gz, .csv.zst or .parquet.\n"
    "A sum leaves out nulls and NaN, and is 0 if nothing is left.\n"
    "COND is COL OP VALUE, with OP one of = != < <= > >=, or COL is [not] null; all must hold.\n"
    "A key that a spreadsheet would run needs --spreadsheet, which puts ' before it, or --raw.\n\n"
    "Example:\n  edgepack aggregate graph --by kind --sum amount --where 'time >= 2025-03-04'\n";

static const ep_flag flags[] = {{"by", EP_MANY_VALUES},       {"sum", EP_MANY_VALUES}, {"where", EP_MANY_VALUES},
                                {"spreadsheet", EP_NO_VALUE}, {"raw", EP_NO_VALUE},    {"output", EP_ONE_VALUE},
                                {NULL, EP_NO_VALUE}};

typedef struct {
  ep_aggregate_options aggregate;
  const char *by[EP_MAX_FIELDS], *sums[EP_MAX_FIELDS], *where[EP_MAX_FIELDS];
} options;

static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  options *lists = room;
  ep_aggregate_options *o = &lists->aggregate;
  *o = (ep_aggregate_options){.by.items = lists->by, .sums.items = lists->sums, .filter.where.items = lists->where};
  EP_TRY(ep_flag_values(a, "by", true, &o->by, error));
  EP_TRY(ep_flag_values(a, "sum", false, &o->sums, error));
  EP_TRY(ep_flag_values(a, "where", false, &o->filter.where, error));
  EP_TRY(ep_flag_formulas(a, &o->formulas, error));
  o->path = ep_flag_value(a, "output");
  EP_TRY(ep_choose_file_kind(o->path, EP_UNSAID_FORMAT, EP_PARQUET, "end it with .csv, .csv.gz, .csv.zst or .parquet",
                             &o->kind, error));
  if (o->formulas && o->kind.format == EP_PARQUET)
    return EP_MISUSE(error, "--spreadsheet and --raw are for CSV; leave them out for Parquet");
  if (o->by.count == 0 || o->by.count > EP_MOST_KEYS)
    return EP_MISUSE(error, "--by takes one column or two, as in --by kind,day");
  return ep_folder_operand(a, &o->folder, error);
}

static ep_status run(ep_job *job, const void *room) {
  return ep_aggregate(job, &((const options *)room)->aggregate);
}

const ep_command ep_aggregate_command = {
    "aggregate",    "count and sum edges by one or two columns", help, flags, EP_USES_DEVICE, read_options, run,
    sizeof(options)};
