#include "src/algorithms/components.h"

#include "io/schema/format.h"
#include "src/exchange/exchange.h"

static ep_status flatten(ep_device *device, const ep_forest_args *a) {
  EP_TRY(ep_run_shorten_path(device, a->vertices, a));
  return ep_run_point_at_root(device, a->vertices, a);
}

// A rank takes in the forests of the ranks 1, 2, 4... before it, and so comes to know all. A union does no harm twice.
static ep_status merge_forests(ep_comm *comm, ep_forest_args *a) {
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  for (int distance = 1; distance < comm->size; distance *= 2) {
    EP_TRY(ep_pass_on(comm, distance, a->parents, a->vertices * sizeof *a->parents, (void *)&a->other_parents));
    EP_TRY(ep_run_unite_parent(comm->device, a->vertices, a));
    EP_TRY(flatten(comm->device, a));
    ep_rewind_scratch(comm->device, mark);
  }
  return EP_OK;
}

ep_status ep_finish_forest(ep_comm *comm, ep_forest_args *a) {
  EP_TRY(flatten(comm->device, a));
  EP_TRY(merge_forests(comm, a));
  EP_TRY(EP_FILLED(comm->device, a->members, 0, a->vertices));
  return ep_run_count_members(comm->device, ep_lane_count(a->vertices), a);
}

ep_status ep_count_trees(ep_device *device, ep_forest_args *a, uint64_t *figures) {
  EP_TRY(EP_FILLED(device, a->totals, 0, (uint64_t)EP_COMPONENT_TOTALS));
  EP_TRY(ep_run_count_components(device, ep_lane_count(a->vertices), a));
  return ep_fetch(device, figures, a->totals, EP_COMPONENT_TOTALS * sizeof *figures);
}

ep_status ep_name_by_smallest(ep_device *device, const uint32_t *labels, uint64_t vertices, uint32_t *names,
                              uint64_t *figures) {
  ep_leader_args a = {labels, NULL, names};
  ep_forest_args forest = {.parents = names, .vertices = vertices};
  EP_TRY(EP_FILLED(device, a.leaders, 0xFF, vertices));
  EP_TRY(ep_run_offer_leader(device, vertices, &a));
  EP_TRY(ep_run_take_leader(device, vertices, &a));
  EP_TRY(EP_FILLED(device, forest.members, 0, vertices));
  EP_TRY(ep_run_count_members(device, ep_lane_count(vertices), &forest));
  return ep_count_trees(device, &forest, figures);
}

void ep_describe_groups(FILE *out, const char *noun, const uint64_t *figures) {
  fprintf(out, "%s %s, the largest of %s vertices", ep_format_count(figures[EP_COMPONENT_COUNT]).text, noun,
          ep_format_count(figures[EP_LARGEST_COMPONENT]).text);
}
