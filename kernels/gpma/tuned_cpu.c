// Finding a sorted batch's leaves, with prefetching.
#include "kernels/gpma/batch_steps.h"
#include "kernels/runtime/crew.h"

enum { AHEAD = 16, KEYS_PER_LINE = 8 };

// The keys ascend, so each search goes on from the last. A key's leaf waits in `places` until it is in the cache.
static void meet_groups(uint64_t first, uint64_t end, const void *arguments) {
  const ep_meeting_args a = *(const ep_meeting_args *)arguments;
  const ep_gpma_view *g = &a.array;
  const ep_runs *r = &a.runs;
  memset(a.tallies + first, 0, (end - first) * sizeof *a.tallies);
  first *= EP_GROUP_EVENTS;
  end = ep_min(end * EP_GROUP_EVENTS, r->events);
  for (uint64_t i = first, leaf = 0; i < end + AHEAD; i++) {
    if (i < end && ep_starts_run(r, i)) {
      const uint64_t next = ep_gallop(g->fences, leaf + 1, g->leaves, r->keys[i]);
      a.places[i] = leaf = next < g->leaves && g->fences[next] == r->keys[i] ? next : next - 1;
      for (uint64_t k = 0; k < EP_LEAF_SLOTS; k += KEYS_PER_LINE)
        __builtin_prefetch(g->keys + leaf * EP_LEAF_SLOTS + k);
      __builtin_prefetch(r->ops + r->order[i]);
    }
    if (i < first + AHEAD) continue;
    const uint64_t run = i - AHEAD;
    r->states[run] = ep_starts_run(r, run) ? ep_meet_run(&a, run, a.places[run]) : 0;
    a.tallies[run / EP_GROUP_EVENTS] += ep_change_tally(r->states[run]);
  }
}
EP_DEFINE_SHARED(meet_groups)

const ep_tuned_step ep_cpu_gpma_steps[] = {{&ep_number_of_meet_group, share_meet_groups}, {NULL, NULL}};
