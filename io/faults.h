// Words for a row that can't be used.
#pragma once

#include "io/binding.h"

typedef struct {
  uint64_t line;
  ep_text row;
  ep_fault fault;
  const ep_field_plan *field; // NULL if the fault is the whole row's
  const char *column;         // or ""
  uint32_t position;
  ep_field offender;
  bool fits_no_type; // that its column may have
  char cause[512], cure[1200];
} ep_bad_row;

// `fault` is as the parser packed it.
void ep_explain_row(const ep_dialect *dialect, const ep_schema *schema, const ep_binding *binding, uint64_t line,
                    ep_text row, uint32_t fault, ep_bad_row *bad);
// Whether --on-error skip may pass over it. After some faults nobody can tell where the next row starts.
static inline bool ep_may_skip(ep_fault fault) {
  return fault != EP_FAULT_LONG_LINE && fault != EP_FAULT_OPEN_QUOTE && fault != EP_FAULT_NARROW;
}
// The file, line, column and cause, then `advice`.
void ep_describe_row(const ep_dialect *dialect, const ep_bad_row *bad, const char *advice, ep_error *error);

#define EP_REJECTED_HEADER "file,line,column,cause,row\n"
void ep_put_rejected(FILE *out, const ep_dialect *dialect, const ep_bad_row *bad);
