// Reading any range of a snapshot onto the device. Shards are opened directly, never through the virtual datasets,
// so a missing or damaged one is an error.
#pragma once

#include "io/snapshot/manifest.h"
#include "io/snapshot/porters.h"
#include "kernels/query/csr_steps.h"
#include "kernels/store/store.h"

typedef struct {
  ep_buffer cells, bytes; // a small dictionary, or the strings of the last rows read
  uint64_t count;
  bool is_large;
  ep_map codes; // of the last rows read
} ep_coded_column;

typedef struct ep_snapshot {
  ep_device *device;
  const char *folder, *checkpoint; // where one would lie
  ep_manifest manifest;
  ep_h5 index, shard;       // one shard is open at a time
  const char **shard_paths; // and those of the id files
  ep_porters porters;       // one thread, unless the caller sets more
  ep_coded_column *coded;   // per column, read when first needed
} ep_snapshot;

// Close it even if this fails.
ep_status ep_snapshot_open(ep_device *device, const char *folder, ep_snapshot *snapshot);
void ep_snapshot_close(ep_snapshot *snapshot);

// Whether a folder's snapshot opens, and has all its files.
bool ep_is_whole_snapshot(ep_device *device, const char *folder);

// Fails if writing to `output` would replace one of its files, or an input that it or its checkpoint lists.
ep_status ep_guard_snapshot_files(const ep_snapshot *snapshot, const char *output);

// Fails if the snapshot fails a test of consistency.
ep_status ep_snapshot_require(const ep_snapshot *snapshot, bool holds, const char *object, const char *otherwise);
ep_status ep_require_no_faults(ep_snapshot *snapshot, const uint64_t *faults, const char *object,
                               const char *otherwise);
ep_status ep_require_order(ep_snapshot *snapshot, ep_order_args order, uint64_t count, const char *object);
// Opens a shard or an id file, and adds its file's size to `bytes` unless an earlier shard has the same file. Shard 0
// adds the index's too.
ep_status ep_check_shard(ep_snapshot *snapshot, uint64_t shard, uint64_t *bytes);
ep_status ep_find_array(const ep_snapshot *snapshot, const char *path, const ep_array_entry **array);

// Points `pointer` at the elements, in scratch: bytes for EP_U8, else cells.
ep_status ep_read_array(ep_snapshot *snapshot, const char *path, uint64_t first, uint64_t count, void *pointer);
ep_status ep_read_plain(ep_snapshot *snapshot, const char *group, ep_kind kind, uint64_t first, uint64_t count,
                        ep_column *column, uint64_t *string_bytes);
// They have nulls only if some vertex has been erased.
ep_status ep_read_ids(ep_snapshot *snapshot, uint64_t first, uint64_t count, ep_column *ids);
ep_status ep_read_vertex_column(ep_snapshot *snapshot, const ep_vertex_column *column, uint64_t first, uint64_t count,
                                ep_column *values);
ep_status ep_read_indptr(ep_snapshot *snapshot, uint64_t first, uint64_t count, uint64_t **indptr);
ep_status ep_read_keys(ep_snapshot *snapshot, uint64_t first, uint64_t count, uint64_t **keys);
// On the host: the statistics of `count` row groups, numbered through all shards.
ep_status ep_read_row_groups(ep_snapshot *snapshot, uint32_t column, uint64_t first, uint64_t count, ep_stats **groups);
