#include "src/watermark.h"

#include <inttypes.h>

// Leaps come in order. Once the list is full, a longer one drives out the shortest.
static void offer(ep_leaps *leaps, ep_leap leap) {
  if (leaps->count == EP_MOST_LEAPS) {
    ep_leap *shortest = leaps->items, *end = leaps->items + EP_MOST_LEAPS;
    for (ep_leap *other = shortest; other < end; other++)
      if (other->spans <= shortest->spans) shortest = other;
    if (leap.spans <= shortest->spans) return;
    memmove(shortest, shortest + 1, (size_t)(end - shortest - 1) * sizeof leap);
    leaps->count--;
  }
  leaps->items[leaps->count++] = leap;
}

static ep_status find_lines(ep_device *device, const ep_scanned_slice *scanned, const ep_parsed_slice *parsed,
                            uint64_t first_line, ep_leaps *leaps) {
  uint32_t positions[EP_MOST_LEAPS];
  ep_selection rows = {.count = leaps->count};
  ep_bad_rows found;
  for (uint64_t k = 0; k < leaps->count; k++) positions[k] = (uint32_t)leaps->items[k].row;
  EP_TRY(EP_UPLOAD(device, rows.positions, positions, rows.count));
  EP_TRY(ep_fetch_bad_rows(device, scanned, parsed, rows, &found));
  for (uint64_t k = 0; k < leaps->count; k++) leaps->items[k].line = first_line + found.lines[k];
  return EP_OK;
}

static ep_leap last_whole_leap(const ep_time_watch *watch, uint64_t before_line) {
  ep_leap last = watch->last_whole;
  for (const ep_leap *leap = watch->leaps.items; leap < watch->leaps.items + watch->leaps.count; leap++)
    if (leap->spans >= 1 && leap->line < before_line) last = *leap;
  return last;
}

ep_status ep_watch_times(ep_comm *comm, const ep_schema *schema, const ep_scanned_slice *scanned, uint64_t first_line,
                         uint32_t field, ep_parsed_slice *parsed, ep_time_watch *watch) {
  ep_device *device = comm->device;
  ep_lifetime life;
  ep_time_args times;
  uint64_t newest, *all_newest;
  ep_find_lifetime(schema, &life);
  EP_TRY(ep_scan_times(device, parsed, &life, &times, &newest));
  EP_TRY(EP_ALLGATHER(comm, all_newest, &newest));
  for (int r = 0; r < comm->size; r++) {
    if (r == comm->rank) times.earlier = watch->watermark;
    watch->watermark = ep_max(watch->watermark, all_newest[r]);
  }
  times.drops_late = schema->drops_late;
  times.field = field;

  ep_time_verdict verdict;
  EP_TRY(ep_judge_times(device, &times, parsed, &verdict));
  struct findings {
    uint64_t dropped;
    ep_leaps leaps;
  } mine = {.dropped = verdict.dropped}, *all;
  for (uint64_t k = 0; k < verdict.leap_count; k++) {
    const uint64_t from = verdict.leaps_from[k], to = verdict.leaps_to[k];
    offer(&mine.leaps, (ep_leap){ep_spans_between(&life, from, to), from, to, 0, verdict.leap_rows[k], comm->rank});
  }
  if (mine.leaps.count) EP_TRY(find_lines(device, scanned, parsed, first_line, &mine.leaps));
  EP_TRY(EP_ALLGATHER(comm, all, &mine));
  watch->last_whole = last_whole_leap(watch, UINT64_MAX);
  watch->leaps.count = 0;
  for (int r = 0; r < comm->size; r++) {
    watch->dropped += all[r].dropped;
    for (uint64_t k = 0; k < all[r].leaps.count; k++) offer(&watch->leaps, all[r].leaps.items[k]);
  }
  return EP_OK;
}

void ep_explain_late_row(const ep_time_watch *watch, const ep_schema *schema, uint64_t watermark, ep_bad_row *bad) {
  const ep_type type = bad->field->reading.type;
  const ep_leap leap = last_whole_leap(watch, bad->line);
  snprintf(bad->cause, sizeof bad->cause, "the time '%s' is late: it lies %.40s or more before the watermark, %s",
           ep_excerpt_of(bad->offender.text).text, schema->expire, ep_spell_time(type, watermark).text);
  const char *otherwise = "sort the input by time, or pass --late drop";
  if (leap.line)
    snprintf(bad->cure, sizeof bad->cure, "check line %" PRIu64 ", which moved the watermark from %s to %s; else %s",
             leap.line, ep_spell_time(type, leap.from).text, ep_spell_time(type, leap.to).text, otherwise);
  else
    snprintf(bad->cure, sizeof bad->cure, "check that all times are in one unit; else %s", otherwise);
}
