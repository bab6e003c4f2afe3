// One stored attribute column, and how a batch's events merge into it.
#pragma once

#include "kernels/dictionary.h"
#include "kernels/map.h"
#include "kernels/steps/fold.h"

typedef struct {
  ep_buffer cells, nulls; // by record
  ep_map codes;           // in place of the cells, for strings
  ep_dictionary strings;
  uint64_t pruned_bytes; // the dictionary's footprint after it was last pruned
  bool overflowed;       // an integer sum left its type's range
} ep_stored_column;

static inline ep_column ep_stored_view(const ep_stored_column *column) {
  return (ep_column){.cells = column->cells.data, .nulls = column->nulls.data};
}

// Every rule but EP_LAST needs runs->new_life. EP_COUNT reads no values.
ep_status ep_fold_column(ep_device *device, const ep_runs *runs, ep_rule rule, ep_kind kind, ep_column values,
                         ep_stored_column *column);
