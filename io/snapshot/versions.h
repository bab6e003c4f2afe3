// The earlier snapshots that a folder keeps. Nothing here is collective.
#pragma once

#include "io/snapshot/folder.h"
#include "io/snapshot/manifest.h"

enum { EP_USUAL_KEPT_VERSIONS = 1, EP_MOST_KEPT_VERSIONS = 10000 };

typedef struct {
  const char *path, *token; // the token is "" if the index can't be read
  ep_lineage lineage;
} ep_version;

// In lasting memory.
typedef struct {
  ep_version current; // number 0 if there is none
  ep_version *kept;   // the newest first
  uint64_t count;
  uint64_t last_number, setting; // of the newest write, which after a rollback is not the current one
  bool has_setting;
} ep_versions;

ep_status ep_list_versions(ep_device *device, const char *folder, ep_versions *versions);
// The one that a snapshot was written over, or the newest before that. NULL if none is kept.
const ep_version *ep_version_before(const ep_versions *versions, ep_lineage lineage);
// The place of the folder's next write. It keeps `asked` versions, unless that is NULL; else as many as the folder did,
// or else as the snapshot that it comes `from`.
ep_status ep_next_lineage(ep_device *device, const char *folder, const uint64_t *asked, ep_lineage from,
                          ep_lineage *next);
// Fails for the folder of a kept version, which must stay as it was.
ep_status ep_refuse_kept_version(const char *folder, ep_error *error);

// Fails if the folder holds a snapshot, or has lost its index but keeps versions, which a new graph would push out.
ep_status ep_refuse_to_replace(ep_device *device, const char *folder);

// As ep_folder_claim, for a new write.
ep_status ep_claim_for_writing(ep_device *device, const char *path, ep_folder *folder);

// The rest is for a folder that has been claimed.
// Undoes or completes what a writer left when it died or failed while publishing.
void ep_mend_versions(const ep_folder *folder);
// As ep_folder_publish. It may keep the snapshot that it replaces, and then prunes.
ep_status ep_publish_version(ep_folder *folder, bool keeps_current);
// Makes a kept version the one to publish.
ep_status ep_draft_version(ep_folder *folder, const ep_version *version);
// Removes the versions that the setting no longer keeps, and every shard that none lists.
void ep_prune_versions(const ep_folder *folder);
