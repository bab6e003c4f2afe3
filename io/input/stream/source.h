// A sequence of bytes, read in order. Sources stack: a file, then its decompression, then its decoding.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "kernels/runtime/error.h"

typedef struct ep_source ep_source;
struct ep_source {
  // Gives at least one byte unless the source has ended.
  ep_status (*read)(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error);
  // Frees the source and those under it.
  void (*close)(ep_source *source);
  const char *name;
};

// Reads until `room` is full or the source ends.
ep_status ep_source_fill(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error);
// A zeroed struct of `size` bytes that starts with `base`, to be released with free.
ep_status ep_source_new(ep_source base, uint64_t size, ep_source **source, ep_error *error);

enum { EP_MAGIC_BYTES = 8 };

typedef struct {
  ep_source base;
  int descriptor;
  bool regular;
  uint64_t size;                 // if regular; no more is read, though the file may grow
  bool is_relayed;               // by MPICH's mpiexec
  uint8_t magic[EP_MAGIC_BYTES]; // its first bytes, which reading still gives
  uint64_t magic_size;
  _Atomic uint64_t consumed;
  atomic_bool cancelled; // ends a read that waits on a pipe
} ep_file_source;

// What messages call an input.
const char *ep_shown_name(const char *path);
ep_status ep_input_changed(const char *name, ep_error *error);
// Fails if the file ends first, since then it has changed.
ep_status ep_read_at(int descriptor, const char *name, uint8_t *to, uint64_t size, uint64_t offset, ep_error *error);
// How much of a text ends with a line end.
uint64_t ep_whole_lines(const uint8_t *text, uint64_t size);
// "-" is standard input.
ep_status ep_open_file(const char *path, ep_file_source **file, ep_error *error);

// Replaces *source with one that gives its text as UTF-8. Close that even if this fails.
ep_status ep_stack_decoder(ep_source **source, const char *encoding, ep_error *error);
