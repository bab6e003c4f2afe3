// Giving records to the edges that a batch makes, and taking back those of the edges that go.
#pragma once

#include "kernels/store/state.h"

// A batch takes these in turn. After the first, the caller finds each run's state, place and any record, and the
// groups' tallies. After the second, it gives the records their values.
ep_status ep_prepare_meeting(ep_device *device, const ep_store *store, const ep_runs *runs, ep_meeting_args *a);
ep_status ep_list_changes(ep_device *device, ep_store *store, const ep_merge_rule *rules, ep_meeting_args *a);
ep_status ep_commit_changes(ep_device *device, ep_store *store, const ep_meeting_args *a);
ep_status ep_reclaim(ep_device *device, ep_store *store, const ep_merge_rule *rules);

// Takes edges in the order of their keys, none before a stored one, with no sort and no search. No record may be free.
ep_status ep_store_append(ep_device *device, ep_store *store, const ep_events *edges, const ep_merge_rule *rules);
// Removes stored edges, given in ascending order.
ep_status ep_store_erase(ep_device *device, ep_store *store, ep_gpma_entries edges, const ep_merge_rule *rules);
// Leaves a string column's dictionary with only the strings in use.
ep_status ep_store_prune(ep_device *device, ep_store *store, uint32_t column);
