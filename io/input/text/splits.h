// What all formats of lines and fields share: their splits are slices of the text.
#pragma once

#include "io/input/format.h"

// For an input whose file is open: stacks its decompression and decoding, and reads its head.
ep_status ep_open_text(ep_input *input, const ep_input_place *place);

ep_status ep_text_start(ep_input *input, const ep_split_plan *plan);
ep_status ep_text_fetch(ep_input *input, ep_split_summary *summary);
ep_status ep_text_scan(ep_input *input, ep_split_summary *summary);
uint64_t ep_text_advance(uint64_t state, uint64_t change);
ep_status ep_text_find_rows(ep_input *input, uint64_t state, uint64_t *lines);
ep_status ep_text_decode(ep_input *input, const ep_row_plan *plan, ep_parsed_slice *parsed);
ep_status ep_text_look(ep_input *input, uint64_t first_line, const ep_notation *notation, const ep_rows *rows,
                       ep_field_looks *fields, uint32_t count);
ep_status ep_text_show(const ep_input *input, ep_selection rows, ep_shown_rows *shown);
uint64_t ep_text_consumed(const ep_input *input, uint64_t offset);
void ep_text_close(ep_input *input);
ep_status ep_text_fingerprint_starts(ep_input *input, const uint64_t *lengths, uint64_t count, uint64_t **fingerprints);
ep_status ep_text_find_place(ep_input *input, uint64_t length, ep_text_place *place);

const ep_scanned_slice *ep_scanned_text(const ep_input *input);

// What a format of lines needs, however it parses them.
#define EP_TEXT_SLICES                                                                                                 \
  .is_text = true, .fetch = ep_text_fetch, .scan = ep_text_scan, .advance = ep_text_advance,                           \
  .find_rows = ep_text_find_rows, .consumed = ep_text_consumed, .close = ep_text_close,                                \
  .fingerprint_starts = ep_text_fingerprint_starts, .find_place = ep_text_find_place
// The rest of the table of a format of delimited fields, besides `recognises` and `describe`.
#define EP_TEXT_SPLITS                                                                                                 \
  EP_TEXT_SLICES, .start = ep_text_start, .decode = ep_text_decode, .look = ep_text_look, .show = ep_text_show
