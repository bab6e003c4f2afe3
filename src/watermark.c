#include "src/watermark.h"

#include <inttypes.h>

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
    ep_leap leap;
  } mine = {verdict.dropped, {0, verdict.leap_from, verdict.leap_to, 0, verdict.leap_row, comm->rank}}, *all;
  if (verdict.leap_to != verdict.leap_from) {
    ep_selection row = {.count = 1};
    ep_bad_rows found;
    EP_TRY(EP_UPLOAD(device, row.positions, &(uint32_t){(uint32_t)verdict.leap_row}, 1));
    EP_TRY(ep_fetch_bad_rows(device, scanned, parsed, row, &found));
    mine.leap.line = first_line + found.lines[0];
    mine.leap.spans = ep_spans_between(&life, verdict.leap_from, verdict.leap_to);
  }
  EP_TRY(EP_ALLGATHER(comm, all, &mine));
  watch->leap = (ep_leap){0};
  for (int r = 0; r < comm->size; r++) {
    watch->dropped += all[r].dropped;
    if (all[r].leap.spans > watch->leap.spans) watch->leap = all[r].leap;
  }
  if (watch->leap.spans >= 1) watch->last_whole = watch->leap;
  return EP_OK;
}

void ep_explain_late_row(const ep_time_watch *watch, const ep_schema *schema, uint64_t watermark, ep_bad_row *bad) {
  const ep_type type = bad->field->reading.type;
  const ep_leap *leap = &watch->last_whole;
  snprintf(bad->cause, sizeof bad->cause, "the time '%s' is late: it lies %.40s or more before the watermark, %s",
           ep_excerpt_of(bad->offender.text).text, schema->expire, ep_spell_time(type, watermark).text);
  int at = 0;
  if (leap->line && leap->line < bad->line)
    at = snprintf(bad->cure, sizeof bad->cure, "check line %" PRIu64 ", which moved the watermark from %s to %s; else ",
                  leap->line, ep_spell_time(type, leap->from).text, ep_spell_time(type, leap->to).text);
  snprintf(bad->cure + at, sizeof bad->cure - (size_t)at, "sort the input by time, or pass --late drop");
}
