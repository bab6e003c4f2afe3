// Counting and listing a block's bad rows, up to the first that may not be skipped.
#pragma once

#include "src/read/reader.h"

// If there is such a row, the reader gets it as its `fatal_row`, and the block's rows end before it.
ep_status ep_reject_bad_rows(ep_reader *reader);
// Not collective. One of this rank's rows in the block: its line, and its text without what the user left out.
ep_status ep_show_row(const ep_reader *reader, uint32_t row, uint64_t *line, ep_excerpt *text);
