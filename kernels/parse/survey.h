// Summing up a slice's rows: counts, times, a fingerprint, and the looks of suspect fields.
#pragma once

#include "kernels/parse/parse.h"
#include "kernels/parse/survey_steps.h"

// `life` is NULL if the rows have no times. The survey is on the host, as are those of the next two.
ep_status ep_survey_rows(ep_device *device, const ep_parsed_slice *parsed, const ep_lifetime *life, ep_survey *survey);
// Makes it the survey of its own rows and then the next one's.
void ep_extend_survey(ep_survey *survey, const ep_survey *next);
uint64_t ep_fingerprint_of(const uint64_t *hashes, uint64_t count);

// Adds to the first `count` of `fields`, on the host, what the good rows show of those that are suspect.
ep_status ep_look_at_fields(ep_device *device, const ep_scanned_slice *scanned, uint64_t first_line,
                            const ep_notation *notation, const ep_rows *rows, ep_field_looks *fields, uint32_t count);

// Whether the suspicion holds so far. A bad row may have had any number.
static inline bool ep_stays_constant(const ep_field_looks *field) {
  return field->looks & EP_MAY_BE_CONSTANT && field->greatest <= ~field->inverted_least;
}
static inline bool ep_keeps_counting(const ep_field_looks *field, const ep_survey *survey) {
  const uint64_t events = survey->inserts + survey->deletes, span = field->greatest - ~field->inverted_least + 1;
  return (field->looks & (EP_MAY_COUNT_ROWS | EP_HAS_NO_INTEGER)) == EP_MAY_COUNT_ROWS &&
         (!events || (span >= events && span <= survey->rows));
}
