// The vertices' attributes. The ranks take the vertices in turn, and each stores its own as it does its edges' columns.
#pragma once

#include "io/schema/schema.h"
#include "kernels/store/fold.h"
#include "src/comm/comm.h"

// It owns its columns.
typedef struct {
  const ep_schema *schema;
  struct ep_stored_attribute {
    ep_stored_column values;
    uint64_t records;
  } * columns; // on the host
  uint32_t column_count;
} ep_attributes;

// Neither is collective.
void ep_attributes_free(ep_device *device, ep_attributes *attributes);
uint64_t ep_attribute_bytes(const ep_attributes *attributes);

// Values of one attribute, for a graph of so many vertices.
typedef struct {
  uint32_t column;
  uint64_t vertices;
  ep_selection numbers; // EP_NONE for a row to pass over
  ep_column values;
  uint8_t absent; // the least null flag that leaves a value as it is
} ep_attribute_rows;

// The ranks' rows count as one batch, in which a vertex's last value wins.
ep_status ep_set_attribute(ep_comm *comm, ep_attributes *attributes, ep_attribute_rows rows);
// This rank's even share of the vertices' values, in scratch.
ep_status ep_collect_attribute(ep_comm *comm, const ep_attributes *attributes, uint32_t column, uint64_t vertices,
                               ep_column *values);
