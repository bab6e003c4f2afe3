#include "src/query/verify.h"
#include "jobs/cli/command.h"

static const char help[] =
    "Usage: edgepack verify DIR\n\n"
    "Reads all of a snapshot, and checks its shards, checksums, order, statistics and digest.\n\n"
    "Example:\n  mpirun -np 4 edgepack verify graph\n";

static const ep_flag flags[] = {{NULL, EP_NO_VALUE}};

static ep_status read_options(const ep_arguments *arguments, void *folder, ep_error *error) {
  return ep_folder_operand(arguments, folder, error);
}
static ep_status run(ep_job *job, const void *folder) {
  return ep_verify(job, *(const char *const *)folder);
}

const ep_command ep_verify_command = {"verify",
                                      "check that a snapshot is whole and right",
                                      help,
                                      flags,
                                      EP_USES_DEVICE,
                                      read_options,
                                      run,
                                      sizeof(const char *)};
