// SIGUSR1 and SIGTERM, which ask an ingest to stop at a checkpoint.
#pragma once

#include <stdbool.h>

#include "kernels/runtime/error.h"

// MPI can load OpenCL drivers that take over the handlers, so signals are held while it starts and caught after that.
void ep_hold_stop_signals(void);
void ep_catch_stop_signals(void);
// For any thread. Ranks get a signal at different times, or only some do.
bool ep_stop_requested(void);
// For work that has nothing to keep. Both give EP_STOPPED, the second only once a stop has been requested.
ep_status ep_stopped(ep_error *error);
ep_status ep_stop_point(ep_error *error);
