// A snapshot with another's vertices and numbers, and some of its edges.
#pragma once

#include "src/subgraph/members.h"

typedef struct {
  const char *folder, *output;
  ep_filter filter;
  ep_member_rules members;
  bool reverses, force;
} ep_subgraph_options;

ep_status ep_subgraph(ep_job *job, const ep_subgraph_options *options);
