// A Parquet file's schema as fields: their names, and what their values become.
#pragma once

#include "io/input/dialect.h"
#include "io/parquet/numbers.h"
#include "io/parquet/thrift.h"
#include "kernels/parquet/steps.h"

// A leaf of the schema, or a whole list or map.
typedef struct {
  const char *name;    // lasting
  const char *refusal; // or NULL
  uint64_t leaves;     // each has a chunk in every row group
  ep_physical_type physical;
  uint32_t width;      // of a value in the file; 0 if it varies
  uint32_t most_level; // that of a value which isn't null
  ep_stored_form form;
  ep_type type;
  bool is_uuid, is_untyped;
  ep_looks looks; // that its statistics allow
} ep_parquet_column;

// Appends them to `columns`, from the list of elements that the reader stands at. A schema that makes no sense only
// breaks the reader.
ep_status ep_read_parquet_schema(ep_device *device, const char *name, ep_byte_reader *reader, ep_thrift_field list,
                                 ep_bytes *columns);
