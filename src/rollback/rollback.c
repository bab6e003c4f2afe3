#include "src/rollback/rollback.h"

#include <inttypes.h>

#include "io/schema/format.h"
#include "io/snapshot/snapshot.h"
#include "io/snapshot/versions.h"
#include "src/query/verify.h"

static ep_status refuse_absent(ep_device *device, const ep_versions *v, uint64_t number) {
  const char *folder = v->current.path;
  char kept[256] = "", wanted[64] = "earlier version";
  for (size_t k = 0, at = 0; k < v->count && at < sizeof kept; k++)
    at += (size_t)snprintf(kept + at, sizeof kept - at, "%s%" PRIu64, k ? ", " : "", v->kept[k].lineage.number);
  if (number) snprintf(wanted, sizeof wanted, "version %" PRIu64, number);
  if (!v->count)
    return EP_FAIL(
        device->error,
        "%s keeps no %s, nor any other; a write keeps the snapshot that it replaces, except under --keep-versions 0",
        folder, wanted);
  return EP_FAIL(device->error, "%s keeps no %s; name one of %s with --to", folder, wanted, kept);
}

// It has no path if it is the current one already.
static ep_status choose_version(ep_device *device, const char *path, uint64_t number, ep_folder *folder,
                                ep_version *chosen) {
  ep_versions v;
  EP_TRY(ep_refuse_kept_version(path, device->error));
  EP_TRY(ep_list_versions(device, path, &v));
  if (!v.last_number) return EP_FAIL(device->error, "no snapshot in %s; name the folder that `ingest -o` wrote", path);
  ep_stay_as_private_as(path);
  EP_TRY(ep_folder_claim(device, path, folder));
  ep_mend_versions(folder);
  EP_TRY(ep_list_versions(device, path, &v));
  *chosen = (ep_version){.lineage.number = number};
  if (number && number == v.current.lineage.number && *v.current.token) return EP_OK;
  const ep_version *found = ep_version_before(&v, number ? (ep_lineage){.previous = number} : v.current.lineage);
  if (!found || (number && found->lineage.number != number)) return refuse_absent(device, &v, number);
  *chosen = *found;
  return EP_OK;
}

static ep_status roll_back(ep_job *job, const char *path, uint64_t number, ep_folder *folder) {
  ep_device *device = &job->device;
  ep_version chosen = {0};
  ep_file_path source = {""};
  ep_manifest m;
  if (job->comm.rank == 0) EP_TRY(choose_version(device, path, number, folder, &chosen));
  snprintf(source.text, sizeof source.text, "%s", chosen.path ? chosen.path : path);
  EP_TRY(ep_broadcast(&job->comm, &source, sizeof source));
  EP_TRY(ep_verify(job, source.text, &m));
  EP_TRY(ep_agree(&job->comm, EP_OK));
  if (job->comm.rank != 0) return EP_OK;
  if (chosen.path) {
    const bool keeps_current = ep_is_whole_snapshot(device, path);
    chosen.token = m.token;
    EP_TRY(ep_draft_version(folder, &chosen));
    EP_TRY(ep_publish_version(folder, keeps_current));
  }
  printf("%s: %s vertices, %s edges, digest %016" PRIx64 " (%s version %" PRIu64 ")\n", path,
         ep_format_count(m.vertices).text, ep_format_count(ep_edges_once(&m)).text, m.digest,
         chosen.path ? "back at" : "already at", chosen.lineage.number);
  return EP_OK;
}

ep_status ep_roll_back(ep_job *job, const char *path, uint64_t number) {
  ep_folder folder = {0};
  const ep_status status = roll_back(job, path, number, &folder);
  ep_folder_release(&folder);
  return status;
}
