// Making sure that what was read of an input is what the input held.
#pragma once

#include "src/reader.h"

// For an input that has been read to its end. Fails unless its file is as it was, or has only grown. If the last row
// that was given turns out to have been half written, the reader's extent then ends before it, and `took_half_a_row` is
// set.
ep_status ep_confirm_unchanged(ep_reader *reader, bool is_list, bool *took_half_a_row);
