// What an ingest says about itself: --report and --dry-run.
#pragma once

#include "io/manifest.h"
#include "src/output.h"
#include "src/replay.h"

ep_status ep_write_report(ep_output *output, const ep_replay *replay, const ep_manifest *manifest);
// Not collective. `earlier` is all zero without --from.
void ep_print_dry_run(const ep_replay *replay, const ep_manifest *earlier);
