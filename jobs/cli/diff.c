#include "src/diff/diff.h"
#include "jobs/cli/command.h"

static const char help[] =
    "Usage: edgepack diff A B [OPTIONS]\n\n"
    "Counts the edges that snapshot B has added, removed and changed since A, by their original ids.\n\n"
    "  -o, --output FILE  also write them as a log, with the ops insert, delete and update, and B's\n"
    "                     values: .csv, .csv.gz, .csv.zst or .parquet; - is stdout\n"
    "  --json             print the counts as JSON\n"
    "  --spreadsheet      put ' before text that starts with = + - or @, so that it stays text\n"
    "  --raw              write even text that a spreadsheet would run as it is\n\n"
    "Example:\n  edgepack diff graph/versions/6 graph -o changes.csv\n";

static const ep_flag flags[] = {{"output", EP_ONE_VALUE},
                                {"json", EP_NO_VALUE},
                                {"spreadsheet", EP_NO_VALUE},
                                {"raw", EP_NO_VALUE},
                                {NULL, EP_NO_VALUE}};

static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  ep_diff_options *o = room;
  if (a->operands.count != 2) return EP_MISUSE(error, "name two snapshots: the earlier, and then the later");
  *o = (ep_diff_options){.folders = {a->operands.items[0], a->operands.items[1]},
                         .path = ep_flag_value(a, "output"),
                         .as_json = ep_flag_value(a, "json")};
  EP_TRY(ep_flag_table_file(a, &o->kind, &o->formulas, error));
  return o->formulas && !o->path ? EP_MISUSE(error, "--spreadsheet and --raw are for the log; name its file with -o")
                                 : EP_OK;
}

static ep_status run(ep_job *job, const void *options) {
  return ep_diff(job, options);
}

const ep_command ep_diff_command = {"diff",
                                    "count or list the edges that differ between two snapshots",
                                    help,
                                    flags,
                                    EP_USES_DEVICE,
                                    read_options,
                                    run,
                                    sizeof(ep_diff_options)};
