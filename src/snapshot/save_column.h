// Writing one column of the edges or the vertices: its statistics, its values or codes, and its part of the digest.
#pragma once

#include "kernels/store/fold.h"
#include "src/snapshot/writer.h"

// This rank's rows, in order. It owns nothing.
typedef struct {
  uint32_t number; // in the manifest
  ep_column values;
  uint64_t count;
  const uint64_t *starts; // of this rank's shards, and then the count; on the host
  const uint64_t *digest_keys;
  const ep_stored_column *stored; // NULL unless it has the rows' strings as codes, and no other string
  ep_selection records;           // the rows', in that
  const ep_selection *loops;      // of an undirected graph's edges; else NULL
} ep_saved_column;

// Collective. It decides the column's encoding, and may change the cells of nulls.
ep_status ep_save_column(ep_job *job, ep_writer *writer, const ep_saved_column *column);
