#include "src/export.h"
#include "jobs/command.h"

static const char help[] =
    "Usage: edgepack export DIR [--table edges|vertices] [--format csv] [-o PATH]\n\n"
    "Writes a table with the original ids, to stdout unless -o names a file. Edges come as src, dst\n"
    "and the columns, which `ingest` reads back; an undirected edge comes once.\n\n"
    "Example:\n  edgepack export graph -o edges.csv\n";

static const ep_flag flags[] = {{"table", true}, {"format", true}, {"output", true}, {NULL, false}};

typedef struct {
  const char *folder, *path;
  int table;
} options;

static ep_status read_options(const ep_arguments *arguments, void *room, ep_error *error) {
  options *o = room;
  o->path = ep_flag_value(arguments, "output");
  EP_TRY(ep_flag_choice(arguments, "table", (const char *[]){"edges", "vertices", NULL}, &o->table, error));
  EP_TRY(ep_flag_choice(arguments, "format", (const char *[]){"csv", NULL}, &(int){0}, error));
  return ep_folder_operand(arguments, &o->folder, error);
}

static ep_status run(ep_job *job, const void *room) {
  const options *o = room;
  return ep_export(job, o->folder, (ep_table)o->table, o->path);
}

const ep_command ep_export_command = {
    "export", "write a snapshot's edges or vertices as CSV", help, flags, false, read_options, run, sizeof(options)};
