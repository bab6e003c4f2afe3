// Binary inputs, rendered as CSV with a header. They then take the text's path, so every option means the same for
// them.
#pragma once

#include "io/input/stream/source.h"
#include "io/schema/format.h"
#include "io/system/stamp.h"

enum { EP_NO_KIND = 0xFF };

typedef struct ep_rendered ep_rendered;
struct ep_rendered {
  ep_source base;
  // Writes some more rows, or none at the end.
  ep_status (*render)(ep_rendered *rendered, FILE *out, ep_error *error);
  ep_memstream stream;
  size_t at;
  uint64_t size;                        // of the files
  _Atomic uint64_t consumed;            // of that size
  uint64_t matrix_rows, matrix_columns; // once it has ended
  ep_excerpt unread;                    // the name of a dataset with several dimensions, or ""
  char *faults[EP_MAX_FIELDS]; // why a field is given as empty, which fails the job unless it is dropped; or NULL
};

// The `read` of every rendered source.
ep_status ep_read_rendered(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error);

// Both set *rendered as soon as there is something to close, and fill `kinds` with each field's ep_kind.
ep_status ep_open_ds2i(const char *docs_path, ep_rendered **rendered, uint8_t *kinds, ep_error *error);
ep_status ep_open_table(const char *name, const char *path, const char *group, ep_rendered **rendered, uint8_t *kinds,
                        ep_error *error);
// Adds the files that hold a table's values. What keeps it from being read is left for opening it to say.
void ep_stamp_table(const char *path, const char *group, ep_stamp *stamp);
