// Reading one input on all ranks, block by block, into typed rows. It infers types, and sums up what it reads.
#pragma once

#include "src/read/reader_state.h"

// Opens an input to be read on from `from`, where it had `field_count` fields. The rows of a list of vertices give
// their ids as src, and the schema is then that of the attributes. Close the input even if this fails.
ep_status ep_reader_open(ep_reader *reader, ep_named_input input, ep_input_position from, uint64_t field_count);
// Reads an input only for its fingerprints, as it would be read under `schema`, up to an offset in its data or its end.
// That is left in `at`.
ep_status ep_skim_input(ep_reader *reader, const ep_schema *schema, ep_named_input input, ep_extent extent,
                        uint64_t offset);
// The stages of that. The first gives only an input's facts and its head. Close the input after either of the first
// two.
ep_status ep_reader_peek(ep_reader *reader, ep_named_input input);
ep_status ep_reader_open_as(ep_reader *reader, const ep_schema *schema, ep_named_input input);
ep_status ep_reader_scan(ep_reader *reader);
// Reads from where it stands to the end of the input only for what that says of the types.
ep_status ep_gather_types(ep_reader *reader);
// Reads the next block. It is of no use if `must_restart` or `stopped` is set.
ep_status ep_reader_next(ep_reader *reader);
// Neither is collective. The second says how much of the input's size on disk has been read, on rank 0.
void ep_reader_close(ep_reader *reader);
uint64_t ep_reader_consumed(const ep_reader *reader);
