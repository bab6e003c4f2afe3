// One rank's edges. The GPMA maps each key to a record, an index into the attribute columns, so rebalancing moves
// twelve bytes an edge however wide the schema is.
#pragma once

#include "kernels/store/records.h"

ep_status ep_store_init(ep_device *device, ep_store *store, uint32_t column_count);
// Adds columns, up to so many, that are null on all edges.
ep_status ep_store_add_columns(ep_device *device, ep_store *store, uint32_t column_count);
void ep_store_free(ep_device *device, ep_store *store);

// Fills in the runs' keys, order, ops and count.
ep_status ep_sort_events(ep_device *device, const ep_events *events, ep_runs *runs);
// For one edge a pair. A column's kind may change while all its values are null. The GPMA's rows must cover every
// insert.
ep_status ep_store_apply(ep_device *device, ep_store *store, const ep_events *events, const ep_merge_rule *rules);

// Gives every edge this text, in a column that has only ever been null.
ep_status ep_store_fill_text(ep_device *device, ep_store *store, uint32_t column, const char *text);

// Removes the edges that have expired. Until then they only take room: an event finds them gone.
ep_status ep_store_expire(ep_device *device, ep_store *store, const ep_lifetime *life, uint64_t watermark,
                          const ep_merge_rule *rules);
// The keys in order, and their records.
ep_status ep_store_pack(ep_device *device, const ep_store *store, uint64_t **keys, ep_selection *records);
ep_status ep_store_read(ep_device *device, const ep_stored_column *column, ep_kind kind, ep_selection records,
                        ep_column *values);
