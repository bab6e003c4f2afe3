#include "src/read/watermark.h"

#include <inttypes.h>

#include "kernels/parse/row_steps.h"

// Leaves `leap` as it is if `count` is 0.
static ep_status take_last_of_leaps(ep_device *device, const ep_time_watch *w, uint64_t count, ep_leap *leap) {
  if (count == 0) return EP_OK;
  ep_line_args a = {.tiles = w->scanned->tiles, .rows = w->leaps.positions + count - 1};
  uint32_t row;
  EP_TRY(EP_SCRATCH(device, a.lines, 1));
  EP_TRY(EP_SCRATCH(device, a.texts, 1));
  EP_TRY(ep_run_find_line(device, 1, &a));
  EP_TRY(ep_fetch(device, &leap->line, a.lines, sizeof leap->line));
  leap->line += w->first_line;
  EP_TRY(ep_fetch(device, &row, a.rows, sizeof row));
  leap->from = w->times.earlier;
  if (row) EP_TRY(ep_fetch(device, &leap->from, w->times.watermarks + row - 1, sizeof leap->from));
  return ep_fetch(device, &leap->to, w->times.watermarks + row, sizeof leap->to);
}

// Gives the watermark after the block.
static ep_status scan_times(ep_comm *comm, ep_time_watch *w, uint64_t *watermark) {
  uint64_t newest, *all;
  EP_TRY(ep_scan_times(comm->device, &w->times, &newest));
  EP_TRY(EP_ALLGATHER(comm, all, &newest));
  *watermark = w->watermark;
  for (int r = 0; r < comm->size; r++) {
    if (r == comm->rank) w->times.earlier = *watermark;
    *watermark = ep_max(*watermark, all[r]);
  }
  return EP_OK;
}

// A row that is rejected doesn't move the watermark, so the ranks take turns.
static ep_status reject_far_rows(ep_comm *comm, ep_time_watch *w) {
  uint64_t watermark = w->watermark;
  for (int turn = 0; turn < comm->size; turn++) {
    if (turn == comm->rank) EP_TRY(ep_reject_far_rows(comm->device, &w->times, &watermark));
    EP_TRY(ep_take_first(comm, turn == comm->rank, &watermark, sizeof watermark, &(int){0}));
  }
  return EP_OK;
}

ep_status ep_watch_times(ep_comm *comm, const ep_schema *schema, const ep_scanned_slice *scanned, uint64_t first_line,
                         uint32_t field, ep_parsed_slice *parsed, ep_time_watch *w) {
  ep_device *device = comm->device;
  ep_lifetime life;
  uint64_t watermark, has_far_rows;
  ep_find_lifetime(schema, &life);
  w->scanned = scanned;
  w->first_line = first_line;
  EP_TRY(ep_times_to_judge(comm->device, parsed, &life, &w->times));
  w->times.drops_late = schema->drops_late;
  w->times.field = field;
  EP_TRY(scan_times(comm, w, &watermark));
  EP_TRY(ep_find_far_rows(device, &w->times, &has_far_rows));
  EP_TRY(ep_reduce(comm, &has_far_rows, 1, EP_REDUCE_OR));
  if (has_far_rows) {
    EP_TRY(reject_far_rows(comm, w));
    EP_TRY(scan_times(comm, w, &watermark));
  }
  w->watermark = watermark;

  struct findings {
    uint64_t dropped;
    ep_leap last_leap;
  } mine = {0}, *all;
  EP_TRY(ep_judge_times(device, &w->times, &mine.dropped, &w->leaps));
  parsed->rows.watermarks = w->times.watermarks;
  EP_TRY(take_last_of_leaps(device, w, w->leaps.count, &mine.last_leap));
  EP_TRY(EP_ALLGATHER(comm, all, &mine));
  for (int r = 0; r < comm->size; r++) {
    if (r == comm->rank) w->leap_before = w->last_leap;
    if (all[r].last_leap.line) w->last_leap = all[r].last_leap;
    w->dropped += all[r].dropped;
  }
  return EP_OK;
}

void ep_explain_untimely_row(const ep_schema *schema, uint64_t watermark, ep_bad_row *bad) {
  const bool late = bad->fault == EP_FAULT_LATE;
  snprintf(bad->cause, sizeof bad->cause, "the time '%s' is %s %.40s %s the watermark, %s",
           ep_excerpt_of(bad->offender.text).text, late ? "late: it lies" : "too far ahead: it lies more than",
           late ? schema->expire : ep_format_longest_leap(schema).text, late ? "or more before" : "past",
           ep_format_time(bad->field->reading.type, watermark).text);
  if (!late) snprintf(bad->cure, sizeof bad->cure, "correct the time, or if the gap is real pass a longer --max-leap");
}

ep_status ep_advise_on_late_row(ep_device *device, const ep_time_watch *w, uint64_t row, ep_bad_row *bad) {
  const ep_type type = bad->field->reading.type;
  const char *otherwise = "sort the input by time, or pass --late drop";
  ep_leap leap = w->leap_before;
  uint32_t *rows;
  uint64_t before = 0;
  EP_TRY(EP_DOWNLOAD(device, rows, w->leaps.positions, w->leaps.count));
  while (before < w->leaps.count && rows[before] < row) before++;
  EP_TRY(take_last_of_leaps(device, w, before, &leap));
  uint64_t watermark;
  EP_TRY(ep_fetch(device, &watermark, w->times.watermarks + row, sizeof watermark));
  if (leap.line && !leap.from && leap.to == watermark)
    snprintf(bad->cure, sizeof bad->cure, "check line %" PRIu64 ", the first, which set that watermark; else %s",
             leap.line, otherwise);
  else if (leap.from)
    snprintf(bad->cure, sizeof bad->cure, "check line %" PRIu64 ", which moved the watermark from %s to %s; else %s",
             leap.line, ep_format_time(type, leap.from).text, ep_format_time(type, leap.to).text, otherwise);
  else
    snprintf(bad->cure, sizeof bad->cure, "check that all times are in one unit; else %s", otherwise);
  return EP_OK;
}
