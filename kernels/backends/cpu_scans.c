// Scans and selection on the CPU. With several parts, each is first summed up, and then scanned from the total before
// it.
#include "kernels/parse/quoting.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/crew.h"
#include "kernels/values/times.h"

typedef struct {
  uint64_t *values;
  uint32_t states; // of transitions; 0 for sums
  uint64_t totals[EP_MOST_PARTS];
} word_scan;

static inline uint64_t join(uint64_t total, uint64_t value, uint32_t states) {
  return states ? ep_compose_transitions(total, value, states) : total + value;
}

static inline uint64_t nothing(uint32_t states) {
  return states ? EP_NO_TRANSITION : 0;
}

static void sum_up_words(uint64_t part, uint64_t first, uint64_t end, void *context) {
  word_scan *s = context;
  uint64_t total = nothing(s->states);
  for (uint64_t i = first; i < end; i++) total = join(total, s->values[i], s->states);
  s->totals[part] = total;
}

static void scan_from(uint64_t total, uint64_t *values, uint64_t count, uint32_t states) {
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t value = values[i];
    values[i] = total;
    total = join(total, value, states);
  }
}

static void scan_words(uint64_t part, uint64_t first, uint64_t end, void *context) {
  const word_scan *s = context;
  scan_from(s->totals[part], s->values + first, end - first, s->states);
}

ep_status ep_cpu_prefix_transitions(ep_device *device, uint64_t *transitions, uint64_t count, uint32_t states) {
  const ep_parts parts = ep_cut_into_parts(device, count);
  word_scan s = {.states = states};
  s.values = transitions;
  if (parts.count > 1) ep_share_parts(device, parts, sum_up_words, &s);
  scan_from(nothing(states), s.totals, parts.count, states);
  ep_share_parts(device, parts, scan_words, &s);
  return EP_OK;
}

ep_status ep_cpu_prefix_sum(ep_device *device, uint64_t *values, uint64_t count) {
  return ep_cpu_prefix_transitions(device, values, count, 0);
}

typedef struct {
  ep_running_max *elements;
  ep_running_max before[EP_MOST_PARTS + 1];
} max_scan;

static void sum_up_maxima(uint64_t part, uint64_t first, uint64_t end, void *context) {
  max_scan *s = context;
  ep_running_max total = s->elements[first];
  for (uint64_t i = first + 1; i < end; i++) total = ep_run_on(total, s->elements[i]);
  s->before[part + 1] = total;
}

static void scan_maxima(uint64_t part, uint64_t first, uint64_t end, void *context) {
  const max_scan *s = context;
  ep_running_max *running = s->elements;
  if (part) running[first] = ep_run_on(s->before[part], running[first]);
  for (uint64_t i = first + 1; i < end; i++) running[i] = ep_run_on(running[i - 1], running[i]);
}

ep_status ep_cpu_running_max(ep_device *device, void *elements, uint64_t count) {
  const ep_parts parts = ep_cut_into_parts(device, count);
  max_scan s = {.elements = elements};
  if (parts.count > 1) ep_share_parts(device, parts, sum_up_maxima, &s);
  for (uint64_t part = 2; part < parts.count; part++) s.before[part] = ep_run_on(s.before[part - 1], s.before[part]);
  ep_share_parts(device, parts, scan_maxima, &s);
  return EP_OK;
}

typedef struct {
  const uint8_t *flags;
  uint32_t *positions;
  uint64_t starts[EP_MOST_PARTS + 1];
} selecting;

static void count_flags(uint64_t part, uint64_t first, uint64_t end, void *context) {
  selecting *s = context;
  uint64_t found = 0;
  for (uint64_t i = first; i < end; i++) found += s->flags[i] != 0;
  s->starts[part] = found;
}

// Every position is stored, which spares a branch, and the next one replaces it unless its flag is set.
static void list_flags(uint64_t part, uint64_t first, uint64_t end, void *context) {
  const selecting *s = context;
  const uint8_t *flags = s->flags;
  uint32_t *position = s->positions + s->starts[part];
  (void)end;
  for (const uint32_t *last = s->positions + s->starts[part + 1]; position < last; first++) {
    *position = (uint32_t)first;
    position += flags[first] != 0;
  }
}

ep_status ep_cpu_select(ep_device *device, const uint8_t *flags, uint64_t count, uint32_t *positions, uint64_t *found) {
  const ep_parts parts = ep_cut_into_parts(device, count);
  selecting s = {.flags = flags};
  s.positions = positions;
  ep_share_parts(device, parts, count_flags, &s);
  scan_from(0, s.starts, parts.count + 1, 0);
  ep_share_parts(device, parts, list_flags, &s);
  *found = s.starts[parts.count];
  return EP_OK;
}
