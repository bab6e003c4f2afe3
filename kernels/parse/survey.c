#include "kernels/parse/survey.h"

#include "kernels/parse/survey_steps.h"

// Blank rows are rare, so the first fingerprint takes it that there are none.
ep_status ep_survey_rows(ep_device *device, const ep_parsed_slice *parsed, const ep_lifetime *life, ep_survey *survey) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_survey_args a = {.ops = parsed->rows.ops, .hashes = parsed->hashes, .rows = parsed->rows.count};
  if (life) {
    EP_TRY(ep_column_by_row(device, parsed, life->column, &a.times));
    a.time_kind = life->type.kind;
  }
  EP_TRY(EP_FILLED(device, a.survey, 0, 1));
  EP_TRY(ep_run_survey_rows(device, ep_lane_count(a.rows), &a));
  EP_TRY(ep_run_fingerprint_rows(device, ep_lane_count(a.rows), &a));
  EP_TRY(ep_fetch(device, survey, a.survey, sizeof *survey));
  if (survey->rows < a.rows) {
    ep_selection filled;
    EP_TRY(EP_SCRATCH(device, a.filled, a.rows));
    EP_TRY(ep_run_flag_filled_row(device, a.rows, &a));
    EP_TRY(ep_select(device, a.filled, a.rows, &filled));
    EP_TRY(EP_GATHER(device, a.hashes, a.hashes, filled));
    a.rows = filled.count;
    EP_TRY(ep_fill(device, &a.survey->fingerprint, 0, sizeof survey->fingerprint));
    EP_TRY(ep_run_fingerprint_rows(device, ep_lane_count(a.rows), &a));
    EP_TRY(ep_fetch(device, survey, a.survey, sizeof *survey));
  }
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

void ep_extend_survey(ep_survey *s, const ep_survey *next) {
  const uint64_t had = ep_min(s->rows, EP_END_ROWS), more = ep_min(next->rows, EP_END_ROWS),
                 kept = ep_min(had, EP_END_ROWS - more);
  memcpy(s->first + had, next->first, ep_min(more, EP_END_ROWS - had) * sizeof *s->first);
  memmove(s->last, s->last + had - kept, kept * sizeof *s->last);
  memcpy(s->last + kept, next->last, more * sizeof *s->last);
  s->fingerprint += next->fingerprint * ep_weight_of_row(s->rows);
  s->rows += next->rows;
  s->inserts += next->inserts;
  s->deletes += next->deletes;
  s->left_out += next->left_out;
  s->unsorted |= next->unsorted || ~next->inverted_oldest < s->newest;
  s->inverted_oldest = ep_max(s->inverted_oldest, next->inverted_oldest);
  s->newest = ep_max(s->newest, next->newest);
}

uint64_t ep_fingerprint_of(const uint64_t *hashes, uint64_t count) {
  uint64_t fingerprint = 0;
  for (uint64_t k = 0; k < count; k++) fingerprint += hashes[k] * ep_weight_of_row(k);
  return fingerprint;
}

ep_status ep_look_at_fields(ep_device *device, const ep_scanned_slice *scanned, uint64_t first_line,
                            const ep_notation *notation, const ep_rows *rows, ep_field_looks *fields, uint32_t count) {
  ep_look_args a = {.tiles = scanned->tiles, .first_line = first_line, .ops = rows->ops, .field_count = count};
  EP_TRY(EP_UPLOAD(device, a.notation, notation, 1));
  EP_TRY(EP_UPLOAD(device, a.fields, fields, a.field_count));
  EP_TRY(ep_run_look_at_row(device, rows->count, &a));
  return ep_fetch(device, fields, a.fields, a.field_count * sizeof *fields);
}
