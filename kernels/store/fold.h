// One stored attribute column, and how a batch's events merge into it.
#pragma once

#include "kernels/dictionary/dictionary.h"
#include "kernels/dictionary/map.h"
#include "kernels/store/fold_steps.h"

typedef struct {
  ep_buffer cells, nulls; // by record
  ep_map codes;           // in place of the cells, for strings
  ep_dictionary strings;
  uint64_t pruned_bytes; // the dictionary's footprint after it was last pruned
  bool overflowed;       // an integer sum left its type's range
  bool repeated;         // an insert has brought the value that its edge had
  bool filled;           // or one for its null
  bool changed;          // a repeated insert has brought another value, or added to a sum
} ep_stored_column;

typedef struct {
  ep_kind kind;
  ep_rule rule;
} ep_merge_rule;

ep_stored_column ep_stored_column_make(void);
void ep_stored_column_free(ep_device *device, ep_stored_column *column);
static inline uint64_t ep_stored_column_bytes(const ep_stored_column *column) {
  return column->cells.bytes + column->codes.memory.bytes + column->nulls.bytes + ep_dictionary_bytes(&column->strings);
}
// For so many records, of which the `old` ones keep their values.
ep_status ep_make_column_room(ep_device *device, ep_stored_column *column, ep_kind kind, uint64_t old,
                              uint64_t records);

static inline ep_column ep_stored_view(const ep_stored_column *column) {
  return (ep_column){.cells = column->cells.data, .nulls = column->nulls.data};
}

static inline ep_fold_args ep_prepare_fold(const ep_runs *runs, ep_merge_rule rule, ep_column values,
                                           const ep_stored_column *column) {
  return (ep_fold_args){.runs = *runs,
                        .rule = rule.rule,
                        .kind = rule.kind,
                        .values = values,
                        .store = ep_stored_view(column),
                        .stored_codes = ep_view_map(&column->codes),
                        .strings = ep_dictionary_keys(&column->strings)};
}

// Every rule but EP_LAST needs runs->new_life. EP_COUNT counts the events, unless they bring counts of their own.
ep_status ep_fold_column(ep_device *device, const ep_runs *runs, ep_merge_rule rule, ep_column values,
                         ep_stored_column *column);
// Gives distinct records these values.
ep_status ep_set_records(ep_device *device, ep_selection records, ep_kind kind, ep_column values,
                         ep_stored_column *column);
