// Where the edge of each id is, for the ids that one rank owns. A batch's events merge here, into copies of their
// edges, so an edge that moves several times in a batch is put in the store once.
#pragma once

#include "kernels/multigraph/directory_steps.h"
#include "kernels/store/store.h"

typedef struct {
  ep_dictionary ids;
  ep_buffer keys, serials, times; // as in its view
  uint64_t tidied_count;          // of ids, when the dead ones last went
  ep_stored_column *copies;       // on the host
  uint32_t column_count;
} ep_directory;

// What holds for one batch.
typedef struct {
  uint32_t id_column, column_count;
  const ep_merge_rule *rules; // on the host
  bool undirected;
  const ep_lifetime *life; // NULL if nothing expires
  uint64_t watermark;      // no edge that was alive by then has been swept out of any store
} ep_directory_rules;

// A batch between the calls below, in scratch.
typedef struct {
  ep_directory_args steps;
  ep_selection known; // the runs that have an edge
} ep_id_batch;

ep_directory ep_directory_make(void);
void ep_directory_free(ep_device *device, ep_directory *directory);
uint64_t ep_directory_bytes(const ep_directory *directory);

// A batch takes these in turn, and may be given up before the last. The first gives the keys and serials of the edges
// that it names, and the second needs their columns too.
ep_status ep_look_up_edges(ep_device *device, ep_directory *directory, const ep_directory_rules *rules,
                           const ep_events *events, ep_id_batch *batch, ep_events *known);
// Gives what ep_store_put is to do. Of the stored columns, on the host, it uses only the flags.
ep_status ep_merge_by_id(ep_device *device, ep_directory *directory, const ep_directory_rules *rules,
                         const ep_events *events, const ep_events *known, ep_stored_column *stored, ep_id_batch *batch,
                         ep_events *puts);
ep_status ep_commit_ids(ep_device *device, ep_directory *directory, const ep_id_batch *batch);

// Adds edges as they are stored. Of their columns it reads the id and the time. `are_new` says whether all ids were.
ep_status ep_list_edges(ep_device *device, ep_directory *directory, const ep_directory_rules *rules,
                        const ep_events *edges, bool *are_new);
