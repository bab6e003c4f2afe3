// The flags that choose algorithms, which `ingest` and `analyze` share. They follow from the table of algorithms.
#pragma once

#include "jobs/cli/command.h"
#include "src/analysis/analysis.h"

// Adds --run and each parameter to a list that ends with a NULL name.
void ep_add_analysis_flags(ep_flag *flags);
void ep_print_analysis_help(void);
ep_status ep_read_analysis_flags(const ep_arguments *arguments, ep_analysis_options *options, ep_error *error);
