// What the ending of an output's name says that it holds.
#pragma once

#include "io/compression/blocks.h"

typedef enum { EP_CSV, EP_PARQUET, EP_MTX, EP_DS2I, EP_BINSPARSE, EP_UNSAID_FORMAT } ep_format;
extern const char *const ep_format_names[];

typedef struct {
  ep_format format;
  ep_compression compression; // of CSV
} ep_file_kind;

// Takes the format from the ending, unless one is `given`. It refuses an ending that would lie about the file, and
// ends that message with `endings`, which lists those that the command has. `path` may be NULL.
ep_status ep_choose_file_kind(const char *path, ep_format given, ep_format last, const char *endings,
                              ep_file_kind *kind, ep_error *error);
// For a command that writes only plain CSV.
ep_status ep_require_csv_ending(const char *path, ep_error *error);
