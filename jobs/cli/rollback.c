#include "src/rollback/rollback.h"
#include "jobs/cli/command.h"

static const char help[] =
    "Usage: edgepack rollback DIR [--to K]\n\n"
    "Verifies the version before the current one, or version K, and makes it the current one in a\n"
    "single step. `edgepack info DIR` lists the versions.\n\n"
    "Example:\n  edgepack rollback graph --to 12\n";

static const ep_flag flags[] = {{"to", EP_ONE_VALUE}, {NULL, EP_NO_VALUE}};

typedef struct {
  const char *folder;
  uint64_t number;
} options;

static ep_status read_options(const ep_arguments *arguments, void *room, ep_error *error) {
  options *o = room;
  EP_TRY(ep_flag_count(arguments, "to", 1, UINT64_MAX, &o->number, error));
  return ep_folder_operand(arguments, &o->folder, error);
}

static ep_status run(ep_job *job, const void *room) {
  const options *o = room;
  return ep_roll_back(job, o->folder, o->number);
}

const ep_command ep_rollback_command = {
    "rollback", "go back to a kept version", help, flags, EP_USES_DEVICE, read_options, run, sizeof(options)};
