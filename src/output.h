// Text that all ranks make and rank 0 writes, to stdout or to a file that appears only once it is whole.
#pragma once

#include "io/spell.h"
#include "src/comm.h"

typedef struct {
  ep_comm *comm;
  const char *path, *draft_path; // no draft for stdout, a pipe or a device
  FILE *file;
  ep_draft text; // this rank's part of the round
} ep_output;

// Not collective. NULL or "-" is stdout. Discard the output even if this fails.
ep_status ep_output_open(ep_output *output, ep_comm *comm, const char *path);
// Writes what the ranks have put in `text`, in rank order, and starts a new round.
ep_status ep_output_flush(ep_output *output);
// Not collective. Fails if a write to `file` has failed.
ep_status ep_output_check(const ep_output *output);
ep_status ep_output_finish(ep_output *output);
// Not collective, and harmless after finishing.
void ep_output_discard(ep_output *output);
