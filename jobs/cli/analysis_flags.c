#include "jobs/cli/analysis_flags.h"

static ep_status read_list(const ep_arguments *a, ep_analysis_options *o, ep_error *error) {
  const char *items[EP_MAX_FIELDS];
  ep_names names = {items, 0};
  EP_TRY(ep_flag_values(a, "run", true, &names, error));
  for (uint64_t k = 0; k < names.count; k++) {
    const int algorithm = ep_find_word(ep_algorithm_names, items[k]);
    if (algorithm < 0) return EP_MISUSE(error, "--run takes degree, wcc, pagerank, bfs and sssp, not '%s'", items[k]);
    o->runs[algorithm] = true;
  }
  return EP_OK;
}

static ep_status for_another_algorithm(const char *flag, const char *algorithms, ep_error *error) {
  return EP_MISUSE(error, "--%s is only for %s, which --run doesn't name; leave it out", flag, algorithms);
}

ep_status ep_read_analysis_flags(const ep_arguments *a, ep_analysis_options *o, ep_error *error) {
  *o = (ep_analysis_options){.root = ep_flag_value(a, "root"),
                             .weight = ep_flag_value(a, "weight"),
                             .pagerank = {.damping = 0.85, .tolerance = 1e-9, .iterations = UINT64_MAX}};
  EP_TRY(read_list(a, o, error));
  EP_TRY(ep_flag_count(a, "every", 1, INT64_MAX, &o->every, error));
  EP_TRY(ep_flag_count(a, "iterations", 0, INT64_MAX, &o->pagerank.iterations, error));
  EP_TRY(ep_flag_real(a, "damping", 0, 1, &o->pagerank.damping, error));
  EP_TRY(ep_flag_real(a, "tolerance", 1e-16, 2, &o->pagerank.tolerance, error));
  if (o->pagerank.damping == 1 && o->pagerank.iterations == UINT64_MAX)
    return EP_MISUSE(error, "with --damping 1 PageRank need not converge; pass --iterations");
  if ((o->runs[EP_BFS] || o->runs[EP_SSSP]) && !o->root)
    return EP_MISUSE(error, "%s needs the id of a vertex to start from; pass --root", o->runs[EP_BFS] ? "bfs" : "sssp");
  if (o->runs[EP_SSSP] && !o->weight) return EP_MISUSE(error, "sssp needs a column of edge lengths; pass --weight");
  if (o->root && !o->runs[EP_BFS] && !o->runs[EP_SSSP]) return for_another_algorithm("root", "bfs and sssp", error);
  if (o->weight && !o->runs[EP_SSSP]) return for_another_algorithm("weight", "sssp", error);
  const char *flag = ep_first_flag(a, (const char *[]){"damping", "iterations", "tolerance", NULL});
  if (flag && !o->runs[EP_PAGERANK]) return for_another_algorithm(flag, "pagerank", error);
  if (ep_flag_value(a, "iterations") && ep_flag_value(a, "tolerance"))
    return EP_MISUSE(error, "--iterations runs exactly so many, which leaves no use for --tolerance; give one of them");
  return EP_OK;
}
