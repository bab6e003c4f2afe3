// What the records of two runs say of whether they are one, before any input is read. Nothing here is collective.
#pragma once

#include "io/snapshot/resume.h"

// What sets their commands apart, as the subject of "changed"; or NULL.
const char *ep_find_other_command(const ep_run_record *now, const ep_run_record *then);
// For runs of one command, of which the earlier has come to `point`: the first input that can't be the same, or else
// their number.
uint64_t ep_find_other_input(const ep_run_record *now, const ep_run_record *then, const ep_resume_point *point,
                             bool may_read_pipes);
// The same command, on files that have not been touched.
bool ep_is_same_run(const ep_run_record *a, const ep_run_record *b);
// Whether a run from the same snapshot has all the other's inputs, in their order, so that giving that up loses none.
bool ep_covers_run(const ep_run_record *now, const ep_run_record *then);
