// This rank's part of a block of an input. It lies in scratch, and borrows the rest from its reader.
#pragma once

#include "io/input/binding/binding.h"
#include "io/input/format.h"

typedef struct {
  const ep_input *input;
  const ep_dialect *dialect;
  const ep_binding *binding;
  uint64_t offset, length; // of this rank's split, in the input's data
  uint64_t first_line, fingerprint_before;
  ep_parsed_slice parsed; // its rows end before any fatal row
  bool has_skipped_rows;
  ep_survey survey; // of the whole block, on all ranks
} ep_row_block;

// Not collective. A shown row as the input has it, unless that would show what the user left out; else `otherwise`.
ep_text ep_original_row(const ep_row_block *block, const ep_shown_rows *shown, uint64_t k, ep_text otherwise);
// Not collective. One of this rank's rows: its line, and its text without what the user left out.
ep_status ep_show_row(const ep_row_block *block, uint32_t row, uint64_t *line, ep_excerpt *text);
