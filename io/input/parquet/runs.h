// Parquet's mix of repeats and packed bits, in which it stores levels and dictionary codes. Bytes that make no sense
// break their reader. A word past the reader's end must be readable.
#pragma once

#include "io/parquet/thrift.h"
#include "kernels/parquet/steps.h"

// Some of a page's rows, or of its values.
typedef struct {
  uint64_t first, count;
} ep_stretch;

// Gives the values that the rows have. `words` stays empty if none of the rows is null.
ep_stretch ep_read_levels(ep_byte_reader *reader, uint32_t most_level, ep_stretch rows, ep_bytes *words);
// The same for the old encoding, which packs all levels from the high bit down.
ep_stretch ep_read_packed_levels(ep_byte_reader *reader, uint32_t most_level, uint64_t all_rows, ep_stretch rows,
                                 ep_bytes *words);
// Lists the runs with some values. Their packed bits are counted from the start of `bits`, which it narrows to those.
void ep_list_runs(ep_byte_reader *bits, uint32_t width, ep_stretch values, ep_bytes *runs);
