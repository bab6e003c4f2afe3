#include "io/input/formats/table.h"

// clang-format off
#define FORMATS(X) \
  X(snapshot)      \
  X(ds2i)          \
  X(parquet)       \
  X(hdf5)          \
  X(matrix_market) \
  X(json_lines)    \
  X(delimited)
// clang-format on

#define DECLARE(name) extern const ep_input_format ep_##name##_format;
FORMATS(DECLARE)

#define LIST(name) &ep_##name##_format,
const ep_input_format *const ep_input_formats[] = {FORMATS(LIST) NULL};
