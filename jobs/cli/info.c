#include "src/query/info.h"
#include "jobs/cli/command.h"

static const char help[] = "Usage: edgepack info DIR [--json]\n\n"
                           "Shows a snapshot's counts, schema, rules, inputs, statistics, size and digest.\n\n"
                           "Example:\n  edgepack info graph --json | jq .edges\n";

static const ep_flag flags[] = {{"json", EP_NO_VALUE}, {NULL, EP_NO_VALUE}};

typedef struct {
  const char *folder;
  bool as_json;
} options;

static ep_status read_options(const ep_arguments *arguments, void *room, ep_error *error) {
  options *o = room;
  o->as_json = ep_flag_value(arguments, "json");
  return ep_folder_operand(arguments, &o->folder, error);
}

static ep_status run(ep_job *job, const void *room) {
  const options *o = room;
  return ep_print_info(job, o->folder, o->as_json);
}

const ep_command ep_info_command = {
    "info", "show what a snapshot holds", help, flags, EP_NEEDS_NO_GPU, read_options, run, sizeof(options)};
