// One rank's edges. The GPMA maps each key to a record, an index into the attribute columns, so rebalancing moves
// twelve bytes an edge however wide the schema is.
#pragma once

#include "kernels/gpma/gpma.h"
#include "kernels/store/conflicts.h"
#include "kernels/values/times.h"

// Fewer than 2^31 events, in input order. No op is EP_SKIP.
typedef struct {
  uint64_t *keys;
  uint8_t *ops;
  ep_column *columns; // a host array
  uint64_t count;
  uint64_t vertices;    // no src or dst is as high; 0 if that is not known
  uint64_t *watermarks; // each event's; NULL if nothing expires
  ep_lifetime life;
  ep_scrutiny *scrutiny; // on the host; NULL if no event can conflict
} ep_events;

typedef struct {
  ep_gpma gpma;
  ep_stored_column *columns;
  uint32_t column_count;
  uint64_t records;       // in use or free
  ep_buffer free_records; // a queue
  uint64_t first_free;

  // While `keeps_births`, the keys of new edges are kept, until an edge dies and turns it off.
  bool keeps_births;
  ep_buffer births;
  uint64_t birth_count;
} ep_store;

ep_status ep_store_init(ep_device *device, ep_store *store, uint32_t column_count);
void ep_store_free(ep_device *device, ep_store *store);

// A column's kind may change while all its values are null. The GPMA's rows must cover every insert.
ep_status ep_store_apply(ep_device *device, ep_store *store, const ep_events *events, const ep_merge_rule *rules);

// Gives every edge this text, in a column that has only ever been null.
ep_status ep_store_fill_text(ep_device *device, ep_store *store, uint32_t column, const char *text);

// Removes stored edges, given in ascending order.
ep_status ep_store_erase(ep_device *device, ep_store *store, const uint64_t *keys, uint64_t count,
                         const ep_merge_rule *rules);
// Removes the edges that have expired. Until then they only take room: an event finds them gone.
ep_status ep_store_expire(ep_device *device, ep_store *store, const ep_lifetime *life, uint64_t watermark,
                          const ep_merge_rule *rules);
// The keys in order, and their records.
ep_status ep_store_pack(ep_device *device, const ep_store *store, uint64_t **keys, ep_selection *records);
// Leaves a string column's dictionary with only the strings in use.
ep_status ep_store_prune(ep_device *device, ep_store *store, uint32_t column);
ep_status ep_store_read(ep_device *device, const ep_stored_column *column, ep_kind kind, ep_selection records,
                        ep_column *values);
