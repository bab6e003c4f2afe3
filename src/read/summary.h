// What is said and kept of an input, and how it is known again.
#pragma once

#include "io/snapshot/applied.h"
#include "src/read/reader.h"

// It holds no pointer, so it can pass between ranks.
typedef struct {
  ep_survey survey;
  uint64_t size, fingerprint, rejected;
  ep_applied_reach reach;
  uint64_t fingerprint_as_text; // which snapshot format 1 listed
  uint64_t grown_from;          // an input of format 1 with whose bytes it begins, counted from 1; or 0
} ep_input_summary;

// Not collective. Its columns' roles and its dialect, in host scratch.
ep_status ep_describe_layout(const ep_reader *reader, char **text);
// After each block: raises `grown_from` if the input begins as one that format 1 listed.
ep_status ep_find_grown_input(ep_reader *reader, const ep_applied_inputs *applied, uint64_t *grown_from);
// Once it has been read to its end.
ep_status ep_summarize_input(ep_reader *reader, const ep_applied_inputs *applied, uint64_t grown_from,
                             ep_input_summary *summary);
