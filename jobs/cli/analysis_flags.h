// The flags that choose algorithms, which `ingest` and `analyze` share.
#pragma once

#include "jobs/cli/command.h"
#include "src/analysis/analysis.h"

// clang-format off
#define EP_ANALYSIS_FLAGS                                                                                              \
  {"run", EP_MANY_VALUES}, {"root", EP_ONE_VALUE}, {"weight", EP_ONE_VALUE}, {"damping", EP_ONE_VALUE},                \
  {"iterations", EP_ONE_VALUE}, {"tolerance", EP_ONE_VALUE}
// clang-format on

#define EP_ANALYSIS_HELP                                                                                               \
  "  --run LIST           any of degree,wcc,pagerank,bfs,sssp\n"                                                       \
  "  --root ID            where bfs and sssp start\n"                                                                  \
  "  --weight COL         the edge lengths for sssp\n"                                                                 \
  "  --damping D          for pagerank (default: 0.85)\n"                                                              \
  "  --iterations N       exactly N iterations of pagerank, or else\n"                                                 \
  "  --tolerance T        until the ranks change by at most T in all (default: 1e-9)\n"

ep_status ep_read_analysis_flags(const ep_arguments *arguments, ep_analysis_options *options, ep_error *error);
