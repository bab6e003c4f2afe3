// Finding a table's layout from the start of its text. Each of these fills in the dialect, and moves to the data.
#pragma once

#include "io/input/dialect.h"

// As people and programs write them. `schema` lends the header that earlier inputs had. Vertices may also be
// just ids, one a line.
ep_status ep_sniff_table(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                         ep_dialect *dialect);
// CSV with a header, for which no option holds.
ep_status ep_sniff_own_csv(ep_device *device, ep_head *head, ep_dialect *dialect);
