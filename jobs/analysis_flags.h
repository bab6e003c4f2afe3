// The flags that choose algorithms, which `ingest` and `analyze` share.
#pragma once

#include "jobs/command.h"
#include "src/analysis.h"

#define EP_ANALYSIS_FLAGS                                                                                              \
  {"run", true}, {"root", true}, {"weight", true}, {"damping", true}, {"iterations", true}, {                          \
    "tolerance", true                                                                                                  \
  }

#define EP_ANALYSIS_HELP                                                                                               \
  "  --run LIST           any of degree,wcc,pagerank,bfs,sssp\n"                                                       \
  "  --root ID            where bfs and sssp start\n"                                                                  \
  "  --weight COL         the edge lengths for sssp\n"                                                                 \
  "  --damping D          for pagerank (default: 0.85)\n"                                                              \
  "  --iterations N       exactly N iterations of pagerank, or else\n"                                                 \
  "  --tolerance T        until the ranks change by at most T in all (default: 1e-9)\n"

ep_status ep_read_analysis_flags(const ep_arguments *arguments, ep_analysis_options *options, ep_error *error);
