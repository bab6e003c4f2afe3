// What a store owns. Its buffers are device memory; the struct itself and its columns are on the host.
#pragma once

#include "kernels/gpma/gpma.h"
#include "kernels/store/merge.h"

typedef struct {
  ep_gpma gpma;
  ep_stored_column *columns;
  uint32_t column_count;
  uint64_t records;       // in use or free
  ep_buffer free_records; // a queue
  uint64_t first_free;
  bool has_serials;  // edges have ids
  ep_buffer serials; // by record. They ascend within a pair, so a key and a serial find an edge

  // While `keeps_births`, the keys of new edges are kept, until an edge dies and turns it off.
  bool keeps_births;
  ep_buffer births;
  uint64_t birth_count;
} ep_store;
