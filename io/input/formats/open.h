// From an input's name to its files and its format. Nothing here is collective.
#pragma once

#include "io/input/format.h"

typedef struct {
  uint64_t size, stamp;  // a file's stamp changes whenever the file or its partitions do; a pipe's is 0
  uint64_t identity;     // like the stamp, but the same however the file is named
  uint64_t birth;        // as ep_hash_birth
  bool needs_one_thread; // since its library can't serve several
  bool is_folder;
} ep_input_probe;

// Checks that an input exists, without taking anything from a pipe.
ep_status ep_probe_input(ep_device *device, ep_named_input input, ep_input_probe *probe);
// Whether the file is part of an input that another file names.
bool ep_is_companion(const char *path);
// Of all the input's files.
ep_status ep_stamp_input(ep_device *device, const char *name, ep_stamp *stamp);
// The file that holds an input, as an absolute path without links. A pipe keeps its name.
ep_status ep_locate_input(ep_device *device, const char *name, const char **path);
// Whether writing to `output` would replace the input, or one of its files.
ep_status ep_would_replace_input(ep_device *device, const char *output, const char *name, bool *would);

// Every rank prepares an input, one opens it, and the others join once they have its facts and its head. Close it even
// if one of these fails. Of a file of text, `most_bytes` are taken at most.
ep_status ep_prepare_input(ep_device *device, ep_input_buffers *buffers, int threads, ep_input *input);
ep_status ep_open_input(ep_input *input, const char *name, const char *encoding, uint64_t most_bytes);
void ep_join_input(ep_input *input);
void ep_close_input(ep_input *input);

void ep_free_input_buffers(ep_device *device, ep_input_buffers *buffers);
