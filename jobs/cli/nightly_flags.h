// The flags of an ingest that runs unattended: appending, guards and versions.
#pragma once

#include "jobs/cli/command.h"
#include "src/replay/options.h"

// The folders, --force and --reapply have been read already.
ep_status ep_read_nightly_flags(const ep_arguments *arguments, ep_ingest_options *options, ep_error *error);
