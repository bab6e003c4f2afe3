// Reading the inputs again, from the top.
#pragma once

#include "src/ingest/ingestion.h"

// For an input that has been read to its end. Fails if it has changed meanwhile, and asks for a restart if its last row
// turns out to have been half written. The last input asks that of all, since by then their writers have had most time.
ep_status ep_check_input_held_still(ep_run *run);
// Widens the types for the current input and the files after it, so that one more restart does for them all.
ep_status ep_scout_types(ep_run *run);
