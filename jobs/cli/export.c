#include "src/query/export.h"
#include "jobs/cli/command.h"

static const char help[] =
    "Usage: edgepack export DIR [OPTIONS]\n\n"
    "Writes a table with the original ids. The edges are src, dst and the columns, which `ingest` reads\n"
    "back. An undirected edge comes once, but both ways in ds2i and with a list of ids.\n"
    "The matrix formats use vertex numbers.\n\n"
    "  -o, --output PATH  default: stdout; for ds2i, NAME of NAME.docs and NAME.freqs. The endings\n"
    "                     .csv, .csv.gz, .csv.zst, .parquet and .mtx choose the format\n"
    "  --table TABLE      edges (default), vertices with the algorithms' results, history, or trace\n"
    "  --format FORMAT    csv (default), parquet, mtx, ds2i or binsparse\n"
    "  --where COND       COL OP VALUE, with OP one of = != < <= > >=, or COL is [not] null; may repeat\n"
    "  --only-src FILE    only edges from these ids, parted by blanks or line ends\n"
    "  --only-dst FILE    only edges to these ids\n"
    "  --value COL|none   a matrix's values (default: value, freq, or the only column)\n"
    "  --spreadsheet      put ' before text that starts with = + - or @, so that it stays text\n"
    "  --raw              write even text that a spreadsheet would run as it is\n\n"
    "Examples:\n"
    "  edgepack export graph --where 'amount > 100' -o large.csv\n"
    "  edgepack export graph -o edges.parquet\n"
    "  edgepack export graph --format mtx --value amount -o graph.mtx\n";

static const ep_flag flags[] = {{"table", EP_ONE_VALUE},      {"format", EP_ONE_VALUE},   {"output", EP_ONE_VALUE},
                                {"where", EP_MANY_VALUES},    {"only-src", EP_ONE_VALUE}, {"value", EP_ONE_VALUE},
                                {"spreadsheet", EP_NO_VALUE}, {"raw", EP_NO_VALUE},       {"only-dst", EP_ONE_VALUE},
                                {NULL, EP_NO_VALUE}};

typedef struct {
  ep_export_options export;
  const char *where[EP_MAX_FIELDS];
} options;

static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  ep_export_options *o = &((options *)room)->export;
  int table = EP_EDGE_TABLE, given = EP_UNSAID_FORMAT;
  EP_TRY(ep_flag_choice(a, "table", (const char *[]){"edges", "vertices", "history", "trace", NULL}, &table, error));
  EP_TRY(ep_flag_choice(a, "format", ep_format_names, &given, error));
  *o = (ep_export_options){.path = ep_flag_value(a, "output"),
                           .value = ep_flag_value(a, "value"),
                           .table = (ep_table)table,
                           .filter = {.where.items = ((options *)room)->where,
                                      .lists = {ep_flag_value(a, "only-src"), ep_flag_value(a, "only-dst")}}};
  EP_TRY(ep_choose_file_kind(o->path, (ep_format)given, EP_MTX,
                             "end it with .csv, .csv.gz, .csv.zst, .parquet or .mtx and leave out --format, or pass "
                             "--format binsparse for .h5, or --format ds2i for .docs",
                             &o->kind, error));
  const ep_format format = o->kind.format;
  EP_TRY(ep_read_stdin_once((ep_names){0}, (ep_names){o->filter.lists, 2}, error));
  EP_TRY(ep_flag_formulas(a, &o->formulas, error));
  EP_TRY(ep_flag_values(a, "where", false, &o->filter.where, error));
  if (table != EP_EDGE_TABLE && (format > EP_PARQUET || o->filter.where.count || ep_has_lists(&o->filter)))
    return EP_MISUSE(error, "the matrix formats, --where, --only-src and --only-dst are for --table edges");
  const char *idle = format == EP_CSV ? NULL : ep_first_flag(a, (const char *[]){"spreadsheet", "raw", NULL});
  if (o->value && format <= EP_PARQUET) idle = "value";
  if (idle) return EP_MISUSE(error, "--%s doesn't go with --format %s", idle, ep_format_names[format]);
  if (format >= EP_DS2I && (!o->path || strcmp(o->path, "-") == 0))
    return EP_MISUSE(error, "--format %s needs a file; name it with -o", ep_format_names[format]);
  return ep_folder_operand(a, &o->folder, error);
}

static ep_status run(ep_job *job, const void *room) {
  return ep_export(job, &((const options *)room)->export);
}

const ep_command ep_export_command = {
    "export",       "write a table as CSV or Parquet, or a matrix", help, flags, EP_USES_DEVICE, read_options, run,
    sizeof(options)};
