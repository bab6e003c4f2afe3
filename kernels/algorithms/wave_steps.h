// Steps of a wave, in which each vertex that changes tells its neighbours. Either values fall to the least that reaches
// them, or they count down, and a vertex passes the wave on when it comes to the level. No order changes the outcome.
#pragma once

#include "kernels/algorithms/neighbour_steps.h"

#define EP_WAVE_STEPS(X) X(spread_strip, ep_wave) X(take_news, ep_wave) X(hear_news, ep_wave)

enum { EP_OWN_QUEUE, EP_FOREIGN_QUEUE, EP_QUEUES };

typedef struct {
  ep_strips frontier;
  bool counts_down;
  uint64_t level;
  const uint32_t *classes; // by vertex, if the wave stays within each
  uint64_t *values;        // by vertex. For another rank's, what it is yet to be told
  uint32_t round, *rounds; // by vertex: the last that queued it
  uint32_t *queues[EP_QUEUES];
  uint64_t *lengths;           // of the queues
  uint64_t *addressees, *news; // the first as the keys of their rows
} ep_wave;

EP_INLINE void ep_push(const ep_wave *w, int queue, uint32_t vertex) {
  w->queues[queue][ep_atomic_add(&w->lengths[queue], 1)] = vertex;
}

EP_INLINE void ep_push_once(const ep_wave *w, int queue, uint32_t vertex) {
  if (ep_claim(&w->rounds[vertex], EP_PEEK(&w->rounds[vertex]), w->round)) ep_push(w, queue, vertex);
}

// Says whether the vertex is this rank's, and must now pass the wave on.
EP_INLINE bool ep_tell(const ep_wave *w, uint32_t vertex, uint64_t news) {
  const bool is_own = ep_has_list(&w->frontier.lists, vertex);
  uint64_t *value = &w->values[vertex];
  if (!w->counts_down) {
    if (news >= EP_PEEK(value)) return false;
    ep_atomic_min(value, news);
  } else if (is_own) {
    const uint64_t old = EP_PEEK(value) > w->level ? ep_atomic_add(value, 0 - news) : 0;
    return old > w->level && old - news <= w->level;
  } else {
    ep_atomic_add(value, news);
  }
  if (!is_own) ep_push_once(w, EP_FOREIGN_QUEUE, vertex);
  return is_own;
}

// An item follows one short row after another itself, or a long path would take a round for each vertex.
EP_INLINE void ep_step_spread_strip(const ep_wave *w, uint64_t number) {
  const ep_lists *lists = &w->frontier.lists;
  const ep_strip strip = ep_strip_at(&w->frontier, number);
  const uint64_t news = w->counts_down ? 1 : EP_PEEK(&w->values[strip.vertex]);
  for (ep_row_span arcs = strip.arcs; arcs.begin < arcs.end;) {
    ep_row_span next = {0, 0};
    for (uint64_t arc = arcs.begin; arc < arcs.end; arc++) {
      const uint32_t vertex = lists->ends[arc];
      if ((w->classes && w->classes[vertex] != w->classes[strip.vertex]) || !ep_tell(w, vertex, news)) continue;
      const ep_row_span own = ep_list_of(lists, vertex);
      if (next.begin == next.end && own.end - own.begin <= EP_STRIP_ARCS)
        next = own;
      else
        ep_push_once(w, EP_OWN_QUEUE, vertex);
    }
    arcs = next;
  }
}

EP_INLINE void ep_step_take_news(const ep_wave *w, uint64_t i) {
  const uint32_t vertex = w->queues[EP_FOREIGN_QUEUE][i];
  w->addressees[i] = ep_edge_key(vertex, 0);
  w->news[i] = w->values[vertex];
  if (w->counts_down) w->values[vertex] = 0;
}

EP_INLINE void ep_step_hear_news(const ep_wave *w, uint64_t i) {
  const uint32_t vertex = ep_edge_src(w->addressees[i]);
  if (ep_tell(w, vertex, w->news[i])) ep_push_once(w, EP_OWN_QUEUE, vertex);
}

EP_WAVE_STEPS(EP_DECLARE_STEP)
