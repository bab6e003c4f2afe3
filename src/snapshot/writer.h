// Writing a snapshot's files: every rank its pieces of the arrays, and rank 0 the index.
#pragma once

#include "io/snapshot/manifest.h"
#include "io/snapshot/write_piece.h"
#include "src/job/job.h"

// It must not move once it has started.
typedef struct {
  ep_comm *comm;
  ep_manifest *manifest; // its token and edges are set; the writer fills in the arrays and the shards' files and hashes
  const char *folder, *draft_path;
  uint64_t most_files;  // of shards, and as many of ids
  uint64_t named_files; // no name is given twice: it may be a link to a file of the last snapshot
  uint64_t shards;      // of each rank
  const char *shard_paths[EP_MOST_FILLINGS], *id_paths[EP_MOST_FILLINGS];
  ep_h5 files[EP_MOST_FILLINGS], id_files[EP_MOST_FILLINGS];
  int sharing; // ranks to a file, which take turns
  bool single_file;
  ep_porters porters;
  uint64_t round_bytes;
} ep_writer;

// Free it even if this fails.
ep_status ep_writer_start(ep_writer *writer, ep_job *job, const char *folder, bool single_file, ep_manifest *manifest);
void ep_writer_free(ep_writer *writer);
// Adds an id file for each shard.
ep_status ep_start_id_files(ep_writer *writer);

// An array is the ranks' elements in order, or rank 0's alone, which go into the index itself.
typedef struct {
  bool in_index;
  bool in_id_files;       // and the shards' pieces follow later
  bool continues;         // the pieces that the array has already, if any
  const uint64_t *starts; // where each of this rank's shards starts; NULL divides the elements evenly
} ep_placement;

#define EP_IN_SHARDS ((ep_placement){.in_index = false})
#define EP_IN_INDEX ((ep_placement){.in_index = true})

ep_status ep_write_array(ep_writer *writer, ep_placement placement, const char *path, ep_element element,
                         const void *values, uint64_t count);
// The members of a plain column. It may change the cells of nulls.
ep_status ep_write_plain(ep_writer *writer, ep_placement placement, const char *group, ep_kind kind, ep_column column,
                         uint64_t count);
// Points `pointer` at an element for each shard, from those of this rank's, in lasting memory.
ep_status ep_tabulate(ep_writer *writer, const void *mine, uint64_t bytes, void *pointer);
// Flushes the shards and completes the draft of the index.
ep_status ep_writer_finish(ep_writer *writer);
