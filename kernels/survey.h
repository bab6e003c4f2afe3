// Summing up a slice's rows: counts, times, a fingerprint, and the looks of suspect fields.
#pragma once

#include "kernels/parse.h"
#include "kernels/steps/survey.h"

// `life` is NULL if the rows have no times. The survey is on the host, as are those of the next two.
ep_status ep_survey_rows(ep_device *device, const ep_parsed_slice *parsed, const ep_lifetime *life, ep_survey *survey);
// Makes it the survey of its own rows and then the next one's.
void ep_extend_survey(ep_survey *survey, const ep_survey *next);
uint64_t ep_fingerprint_of(const uint64_t *hashes, uint64_t count);

// Adds to `fields`, on the host, what the good rows show of those that are suspect.
ep_status ep_look_at_fields(ep_device *device, const ep_scanned_slice *scanned, uint64_t first_line,
                            const ep_row_plan *plan, const ep_rows *rows, ep_field_looks *fields);
static inline bool ep_is_suspect(ep_field_looks field) {
  return field.looks & EP_MAY_PART_THOUSANDS || (field.looks & EP_MAY_BE_OPS && !(field.looks & EP_HAS_NO_OP));
}
