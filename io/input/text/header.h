// Where a table's header is, if it has one: in its first row, below a title, or in its last comment.
#pragma once

#include "io/input/text/sample.h"

// For the sample of the text at `head`, which has a row. It sets the header and the number of fields, and moves to the
// data.
ep_status ep_find_header(ep_device *device, ep_sample *sample, const ep_input_options *options, const ep_schema *schema,
                         ep_head *head, ep_dialect *dialect);
// Takes the row as the header, which must have `dialect->field_count` fields.
ep_status ep_read_header(ep_device *device, ep_cursor row, uint64_t line, ep_dialect *dialect);
