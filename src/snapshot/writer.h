// Writing a snapshot's files: every rank its pieces of the arrays, and rank 0 the index.
#pragma once

#include "io/snapshot/manifest.h"
#include "src/comm/comm.h"

typedef struct {
  ep_comm *comm;
  ep_manifest *manifest; // its token is set; the writer fills in the arrays and the shards' files and hashes
  const char *draft_path, *shard_path;
  int sharing; // ranks to a file, which take turns
  bool single_file;
  ep_buffer staging;
} ep_writer;

// Free it even if this fails.
ep_status ep_writer_start(ep_writer *writer, ep_comm *comm, const char *folder, bool single_file,
                          ep_manifest *manifest);
void ep_writer_free(ep_writer *writer);

// An array is the ranks' pieces in order, or rank 0's alone, which goes into the index itself.
typedef enum { EP_IN_SHARDS, EP_IN_INDEX } ep_placement;

ep_status ep_write_array(ep_writer *writer, ep_placement placement, const char *path, ep_element element,
                         const void *values, uint64_t count);
// The members of a plain column. It may change the cells of nulls.
ep_status ep_write_plain(ep_writer *writer, ep_placement placement, const char *group, ep_kind kind, ep_column column,
                         uint64_t count);
// Flushes the shards and completes the draft of the index.
ep_status ep_writer_finish(ep_writer *writer);
