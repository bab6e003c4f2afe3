// Words for a row that can't be used.
#pragma once

#include "io/input/binding/binding.h"

typedef struct {
  uint64_t line;
  ep_text row;
  ep_fault fault;
  const ep_field_plan *field; // NULL if the fault is the whole row's
  const char *column;         // or ""
  uint32_t position;
  ep_field offender;
  bool fits_no_type; // that its column may have
  bool loses_digits; // in the type that it has
  char cause[512], cure[1400];
} ep_bad_row;

// Whether a row as the input has it would show something that the user has left out.
bool ep_leaves_out(const ep_dialect *dialect, const ep_binding *binding);
// Puts * in place of each field that the user has left out, in the row's own memory. A row whose fields can't be told
// apart keeps nothing.
ep_text ep_hide_left_out(const ep_dialect *dialect, const ep_binding *binding, ep_text row, ep_fault fault);
// `fault` is as the parser packed it. It hides what is left out.
void ep_explain_row(const ep_dialect *dialect, const ep_schema *schema, const ep_binding *binding, uint64_t line,
                    ep_text row, uint32_t fault, ep_bad_row *bad);
// After these, nobody can tell where the next row starts.
static inline bool ep_loses_track(ep_fault fault) {
  return fault == EP_FAULT_LONG_LINE || fault == EP_FAULT_OPEN_QUOTE;
}
// Whether --on-error skip may pass over it. The others may well be good rows.
static inline bool ep_may_skip(ep_fault fault) {
  return !ep_loses_track(fault) && fault != EP_FAULT_CUT_OFF && fault != EP_FAULT_DELETE && fault != EP_FAULT_NARROW &&
         fault != EP_FAULT_SWALLOWED_ROWS && fault != EP_FAULT_COMMENT_OR_ROW && fault != EP_FAULT_ROUNDED_ID &&
         fault != EP_FAULT_PADDED_ID && fault != EP_FAULT_FORMATTED_ID && fault != EP_FAULT_ODD_CELL &&
         fault != EP_FAULT_LACKING && fault != EP_FAULT_LIST && fault != EP_FAULT_DEEP_JSON;
}
// The file, line, column and cause, then `advice`.
void ep_describe_row(const ep_dialect *dialect, const ep_bad_row *bad, const char *advice, ep_error *error);

void ep_put_rejected(FILE *out, const ep_dialect *dialect, const ep_bad_row *bad);
