// Spans of time as options give them, and what --expire means for a graph's time column.
#pragma once

#include "io/schema/format.h"
#include "kernels/values/times.h"

typedef struct {
  ep_number number;
  uint64_t unit_seconds; // 0 for a bare number
  double value;          // in seconds, unless it is bare
} ep_span;

// A number that isn't negative, and perhaps w, d, h, m or s.
bool ep_parse_span(const char *text, ep_span *span);
// Of a span with a unit. 0 unless they are a whole number, and at most some 70,000 years.
uint64_t ep_count_micros(const ep_span *span);

// Whether the graph has a time column of numbers, dates or timestamps so far. The span and the longest leap are set
// only under --expire.
bool ep_find_lifetime(const ep_schema *schema, ep_lifetime *life);
// What a snapshot keeps of --max-leap. A longer one than the graph has had is for one gap, and so for one run.
const char *ep_lasting_leap(const ep_schema *stored, const ep_schema *given);
// As --max-leap would give it.
ep_formatted ep_format_longest_leap(const ep_schema *schema);
// Under --expire, fails unless the time column's type, once it has one, suits the span.
ep_status ep_check_lifetime(const ep_schema *schema, ep_error *error);

static inline ep_formatted ep_format_time(ep_type type, uint64_t key) {
  return ep_format_cell(type, ep_cell_of_order_key(type.kind, key));
}
