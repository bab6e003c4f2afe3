// Gathering parsed rows for a batch. What these make is in device scratch.
#pragma once

#include "kernels/parse/parse.h"
#include "kernels/store/store.h"

// `rows` starts as the parsed ones. `origins` says which of those each that is kept was.
ep_status ep_drop_skipped_rows(ep_device *device, uint32_t columns, const ep_parsed_slice *parsed, ep_rows *rows,
                               const uint32_t **origins);

// Rows of which none is skipped, with their strings taken out of the text that they were read from.
typedef struct {
  ep_rows rows;
  ep_packed_strings *strings; // a host array: per column, then for the ids
} ep_detached_rows;

typedef enum { EP_NO_VALUES, EP_NUMBERS, EP_STRINGS } ep_column_form;

// `detached` brings both of its host arrays.
ep_status ep_detach_rows(ep_device *device, uint32_t columns, const ep_rows *rows, ep_detached_rows *detached);
// `forms` is per column, then for the ids, since there may be no part.
ep_status ep_join_rows(ep_device *device, uint32_t columns, const ep_column_form *forms, const ep_detached_rows *parts,
                       uint64_t count, ep_rows *joined);

// For events without columns: keeps only the last of each key, in any order.
ep_status ep_keep_last_events(ep_device *device, ep_events *events);
