#include "src/query/aggregate.h"
#include "jobs/cli/command.h"
#include "kernels/sort/row_steps.h"

static const char help[] =
    "Usage: edgepack aggregate DIR --by COL[,COL] [OPTIONS]\n\n"
    "Prints CSV: the keys in ascending order with null last, then count, then sum_COL and so on.\n\n"
    "  --by COL[,COL]     columns, or src and dst, which give the original ids\n"
    "  --sum COL, --min COL, --max COL, --mean COL\n"
    "                     each may repeat, and leaves out nulls and NaN\n"
    "  --where COND       COL OP VALUE, with OP one of = != < <= > >=, or COL is [not] null; may repeat\n"
    "  -o, --output FILE  as the ending says: .csv, .csv.gz, .csv.zst or .parquet\n"
    "  --spreadsheet      put ' before text that starts with = + - or @, so that it stays text\n"
    "  --raw              write even text that a spreadsheet would run as it is\n\n"
    "Examples:\n"
    "  edgepack aggregate graph --by kind --sum amount --where 'time >= 2025-03-04'\n"
    "  edgepack aggregate graph --by dst --mean amount --max time -o received.parquet\n";

static const ep_flag flags[] = {{"by", EP_MANY_VALUES},       {"sum", EP_MANY_VALUES},  {"min", EP_MANY_VALUES},
                                {"max", EP_MANY_VALUES},      {"mean", EP_MANY_VALUES}, {"where", EP_MANY_VALUES},
                                {"spreadsheet", EP_NO_VALUE}, {"raw", EP_NO_VALUE},     {"output", EP_ONE_VALUE},
                                {NULL, EP_NO_VALUE}};

typedef struct {
  ep_aggregate_options aggregate;
  const char *by[EP_MAX_FIELDS], *where[EP_MAX_FIELDS];
  ep_measure measures[EP_MAX_FIELDS];
} options;

static ep_status read_measures(const ep_arguments *a, options *lists, ep_error *error) {
  uint32_t *count = &lists->aggregate.measure_count;
  for (int k = 0; k < a->flag_count; k++) {
    const int kind = ep_find_word(ep_measure_names, a->flags[k].name);
    if (kind < 0) continue;
    if (*count == EP_MAX_FIELDS)
      return EP_MISUSE(error, "--sum, --min, --max and --mean are given more than %d times, which is the limit",
                       EP_MAX_FIELDS);
    lists->measures[(*count)++] = (ep_measure){(ep_measure_kind)kind, a->flags[k].value};
  }
  return EP_OK;
}

static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  options *lists = room;
  ep_aggregate_options *o = &lists->aggregate;
  *o = (ep_aggregate_options){.by.items = lists->by, .measures = lists->measures, .filter.where.items = lists->where};
  EP_TRY(ep_flag_values(a, "by", true, &o->by, error));
  EP_TRY(read_measures(a, lists, error));
  EP_TRY(ep_flag_values(a, "where", false, &o->filter.where, error));
  o->path = ep_flag_value(a, "output");
  EP_TRY(ep_flag_table_file(a, &o->kind, &o->formulas, error));
  if (o->by.count == 0 || o->by.count > EP_MOST_KEYS)
    return EP_MISUSE(error, "--by takes one column or two, as in --by kind,day");
  return ep_folder_operand(a, &o->folder, error);
}

static ep_status run(ep_job *job, const void *room) {
  return ep_aggregate(job, &((const options *)room)->aggregate);
}

const ep_command ep_aggregate_command = {
    "aggregate",    "count and sum edges by vertex or by column", help, flags, EP_USES_DEVICE, read_options, run,
    sizeof(options)};
