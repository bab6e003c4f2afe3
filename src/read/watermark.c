#include "src/read/watermark.h"

#include <inttypes.h>

// Leaves `leap` as it is if `count` is 0.
static ep_status take_last_of_leaps(const ep_row_block *block, const ep_time_watch *w, uint64_t count, ep_leap *leap) {
  if (count == 0) return EP_OK;
  ep_device *device = block->input->device;
  uint32_t row;
  EP_TRY(ep_fetch(device, &row, w->leaps.positions + count - 1, sizeof row));
  EP_TRY(ep_show_row(block, row, &leap->line, &(ep_excerpt){0}));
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

static ep_status find_far_rows(ep_comm *comm, const ep_schema *schema, const ep_parsed_slice *parsed, ep_time_watch *w,
                               uint64_t *watermark, uint64_t *has_far_rows) {
  ep_lifetime life;
  ep_find_lifetime(schema, &life);
  EP_TRY(ep_times_to_judge(comm->device, parsed, &life, &w->times));
  w->times.drops_late = schema->drops_late;
  EP_TRY(scan_times(comm, w, watermark));
  EP_TRY(ep_find_far_rows(comm->device, &w->times, has_far_rows));
  return ep_reduce(comm, has_far_rows, 1, EP_REDUCE_OR);
}

ep_status ep_watch_times(ep_comm *comm, const ep_schema *schema, ep_row_block *block, ep_time_watch *w) {
  ep_device *device = comm->device;
  ep_parsed_slice *parsed = &block->parsed;
  uint64_t watermark, has_far_rows;
  EP_TRY(find_far_rows(comm, schema, parsed, w, &watermark, &has_far_rows));
  w->times.field = (uint32_t)block->binding->roles[EP_TIME];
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
  EP_TRY(take_last_of_leaps(block, w, w->leaps.count, &mine.last_leap));
  EP_TRY(EP_ALLGATHER(comm, all, &mine));
  for (int r = 0; r < comm->size; r++) {
    if (r == comm->rank) w->leap_before = w->last_leap;
    if (all[r].last_leap.line) w->last_leap = all[r].last_leap;
    w->dropped += all[r].dropped;
  }
  return EP_OK;
}

ep_status ep_watch_timely_rows(ep_comm *comm, const ep_schema *schema, ep_rows *rows, uint64_t *watermark,
                               bool *timely) {
  ep_device *device = comm->device;
  ep_parsed_slice parsed = {.rows = *rows};
  ep_time_watch w = {.watermark = *watermark};
  ep_selection faulty;
  uint64_t after, untimely;
  *timely = false;
  EP_TRY(EP_FILLED(device, parsed.faults, 0, rows->count));
  EP_TRY(EP_FILLED(device, parsed.faulty, 0, rows->count));
  EP_TRY(find_far_rows(comm, schema, &parsed, &w, &after, &untimely));
  if (untimely) return EP_OK;
  EP_TRY(ep_judge_times(device, &w.times, &untimely, &w.leaps));
  EP_TRY(ep_select(device, parsed.faulty, rows->count, &faulty));
  untimely |= faulty.count;
  EP_TRY(ep_reduce(comm, &untimely, 1, EP_REDUCE_OR));
  if (untimely) return EP_OK;
  rows->watermarks = w.times.watermarks;
  *watermark = after;
  *timely = true;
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

ep_status ep_advise_on_late_row(const ep_row_block *block, const ep_time_watch *w, uint64_t row, ep_bad_row *bad) {
  ep_device *device = block->input->device;
  const ep_type type = bad->field->reading.type;
  const char *otherwise = "sort the input by time, or pass --late drop";
  ep_leap leap = w->leap_before;
  uint32_t *rows;
  uint64_t before = 0;
  EP_TRY(EP_DOWNLOAD(device, rows, w->leaps.positions, w->leaps.count));
  while (before < w->leaps.count && rows[before] < row) before++;
  EP_TRY(take_last_of_leaps(block, w, before, &leap));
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
