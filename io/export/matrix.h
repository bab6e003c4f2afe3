// Writing edges, which come in order, as a sparse matrix in one of three formats. Everything here is on the host.
#pragma once

#include "io/export/endings.h"
#include "io/hdf5/h5.h"
#include "io/schema/format.h"

typedef struct {
  ep_device *device;
  ep_format format;
  uint64_t rows, columns, entries;
  bool passes_int64;            // some value does
  bool symmetric;               // only the upper triangle comes
  const ep_column_spec *values; // NULL for a pattern
  FILE *files[2];               // the matrix; or ds2i's .docs and .freqs. Errors stay in their flags.
  const char *path;             // for binsparse

  ep_h5 h5;
  uint64_t written, row, row_length, *pointers;
  ep_buffer row_words;
} ep_matrix_writer;

// Free it even if these fail.
ep_status ep_matrix_start(ep_matrix_writer *writer);
ep_status ep_matrix_add(ep_matrix_writer *writer, const uint64_t *keys, const uint64_t *cells, uint64_t count);
ep_status ep_matrix_finish(ep_matrix_writer *writer);
void ep_matrix_free(ep_matrix_writer *writer);
