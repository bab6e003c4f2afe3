// What all formats of typed columns share: their splits are runs of rows, which are all rank 0's.
#pragma once

#include "io/input/columnar/table.h"
#include "io/input/format.h"

// For a format's `open`. The first takes the table over at once, even if it fails; the second fills the head once the
// table knows its columns.
ep_status ep_adopt_table(ep_input *input, ep_table *table);
ep_status ep_preview_table(ep_input *input);

ep_status ep_table_start(ep_input *input, const ep_split_plan *plan);
ep_status ep_table_fetch(ep_input *input, ep_split_summary *summary);
ep_status ep_table_find_rows(ep_input *input, uint64_t state, uint64_t *lines);
ep_status ep_table_decode(ep_input *input, const ep_row_plan *plan, ep_parsed_slice *parsed);
ep_status ep_table_look(ep_input *input, uint64_t first_line, const ep_notation *notation, const ep_rows *rows,
                        ep_field_looks *fields, uint32_t count);
ep_status ep_table_show(const ep_input *input, ep_selection rows, ep_shown_rows *shown);
uint64_t ep_table_consumed(const ep_input *input, uint64_t offset);
void ep_table_close(ep_input *input);
ep_status ep_table_fingerprint_as_text(ep_input *input, uint64_t *fingerprint);

// The rest of such a format's table, besides recognising, opening and describing.
#define EP_TABLE_SPLITS                                                                                                \
  .start = ep_table_start, .fetch = ep_table_fetch, .find_rows = ep_table_find_rows, .decode = ep_table_decode,        \
  .look = ep_table_look, .show = ep_table_show, .consumed = ep_table_consumed, .close = ep_table_close,                \
  .fingerprint_as_text = ep_table_fingerprint_as_text
