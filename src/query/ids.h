// A snapshot's original ids, dealt out evenly over the ranks, and the ways between them and vertex numbers.
#pragma once

#include "io/snapshot/snapshot.h"
#include "src/job/job.h"

typedef struct {
  ep_column mine;   // in scratch
  uint64_t *starts; // per rank, on the host
} ep_id_table;

ep_status ep_load_id_table(ep_comm *comm, ep_snapshot *snapshot, ep_id_table *table);
// Each key's src, and then each one's dst.
ep_status ep_look_up_ids(ep_comm *comm, const ep_id_table *table, uint64_t *keys, uint64_t count, ep_column *ids);
