// The vertex columns that algorithms leave in a snapshot. Each describes itself, so this layer knows no algorithm.
#pragma once

#include "io/hdf5/small_values.h"
#include "io/snapshot/layout.h"

enum { EP_MAX_HISTORY_COLUMNS = 256 };

// A parameter of the run that made a column, or a figure that sums it up.
typedef struct {
  const char *name;
  ep_kind kind; // EP_INT64, EP_FLOAT64 or EP_STRING
  uint64_t cell;
  const char *text;
} ep_attribute;

typedef struct {
  const char *name;
  ep_kind kind;
  ep_attribute *attributes;
  uint64_t attribute_count;
} ep_vertex_column;

// In lasting memory.
typedef struct {
  ep_vertex_column *columns;
  uint64_t count;
} ep_results;

ep_path ep_vertex_column_path(const char *name);
// Both give NULL if there is none.
const ep_vertex_column *ep_find_vertex_column(const ep_results *results, const char *name);
const ep_attribute *ep_find_attribute(const ep_vertex_column *column, const char *name);

// The attributes that every column's group has.
void ep_visit_column_group(ep_fields *f, const char *group, const char *name, uint64_t position, ep_type *type,
                           ep_encoding *encoding);
// Reading finds the columns among the paths of the snapshot's arrays.
void ep_visit_results(ep_fields *f, ep_names arrays, ep_results *results);
