// Text that all ranks make and rank 0 writes, to stdout or to a file that appears only once it is whole.
#pragma once

#include "io/export/output_file.h"
#include "io/schema/format.h"
#include "src/comm/comm.h"

typedef struct {
  ep_comm *comm;
  ep_output_file file; // on rank 0
  ep_memstream text;   // this rank's part of the round
} ep_output;

// Neither is collective. NULL or "-" is stdout. The second is for a library that opens the draft by its path. Discard
// the output even if they fail.
ep_status ep_output_open(ep_output *output, ep_comm *comm, const char *path);
ep_status ep_output_open_named(ep_output *output, ep_comm *comm, const char *path);
// Writes the ranks' bytes, which are on the host, in rank order.
ep_status ep_output_write(ep_output *output, const void *bytes, uint64_t size);
// The same for what they have put in `text`, which then starts a new round.
ep_status ep_output_flush(ep_output *output);
// Not collective. Fails if a write to the file has failed.
ep_status ep_output_check(const ep_output *output);
ep_status ep_output_finish(ep_output *output);
// Not collective, and harmless after finishing.
void ep_output_discard(ep_output *output);
