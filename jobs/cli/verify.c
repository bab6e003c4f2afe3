#include <inttypes.h>

#include "jobs/cli/command.h"
#include "src/query/verify.h"

static const char help[] =
    "Usage: edgepack verify DIR\n\n"
    "Reads all of a snapshot, and checks its shards, checksums, order, statistics and digest.\n\n"
    "Example:\n  mpirun -np 4 edgepack verify graph\n";

static const ep_flag flags[] = {{NULL, EP_NO_VALUE}};

static ep_status read_options(const ep_arguments *arguments, void *folder, ep_error *error) {
  return ep_folder_operand(arguments, folder, error);
}

static ep_status run(ep_job *job, const void *room) {
  const char *folder = *(const char *const *)room;
  ep_manifest m;
  EP_TRY(ep_verify(job, folder, &m));
  if (job->comm.rank == 0)
    printf("%s: ok, %s vertices, %s edges, %s shard(s), digest %016" PRIx64 "\n", folder,
           ep_format_count(m.vertices).text, ep_format_count(ep_edges_once(&m)).text,
           ep_format_count(m.shards.files.count).text, m.digest);
  return EP_OK;
}

const ep_command ep_verify_command = {"verify",
                                      "check that a snapshot is whole and right",
                                      help,
                                      flags,
                                      EP_USES_DEVICE,
                                      read_options,
                                      run,
                                      sizeof(const char *)};
