// A version is put together and taken apart under a draft's name, so every numbered folder is whole at all times.
#include "io/snapshot/versions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Users may have numbered folders of their own there.
#define MARK_NAME ".edgepack-version"

static bool is_version(const char *path) {
  return access(ep_inside(path, MARK_NAME).text, F_OK) == 0;
}

static ep_file_path path_of_version(const char *folder, uint64_t number) {
  char name[64];
  snprintf(name, sizeof name, EP_VERSIONS_NAME "/%" PRIu64, number);
  return ep_inside(folder, name);
}

// Damage is no failure, since a rollback is its cure.
static ep_version peek(ep_device *device, const char *path) {
  ep_version v = {.path = path};
  (void)ep_peek_lineage(device, ep_inside(path, EP_INDEX_NAME).text, &v.token, &v.lineage);
  return v;
}

static int is_numbered(const struct dirent *entry) {
  const size_t digits = strspn(entry->d_name, "0123456789");
  return *entry->d_name != '0' && !entry->d_name[digits] && digits < 19;
}

static void note_setting(ep_lineage lineage, ep_versions *v) {
  if (lineage.number <= v->last_number) return;
  v->last_number = lineage.number;
  v->setting = lineage.kept_versions;
  v->has_setting = true;
}

static ep_status add_version(ep_device *device, const char *folder, uint64_t number, ep_versions *v) {
  const ep_file_path path = path_of_version(folder, number);
  const char *lasting;
  if (!is_version(path.text)) return EP_OK;
  EP_TRY(ep_lasting_text(device, &lasting, "%s", path.text));
  ep_version *version = &v->kept[v->count++];
  *version = peek(device, lasting);
  note_setting(version->lineage, v);
  version->lineage.number = number;
  return EP_OK;
}

static bool is_current(const ep_versions *v, const ep_version *version) {
  return *version->token && strcmp(version->token, v->current.token) == 0;
}

// One of format 1 counts as the first write, and one that can't be read as the last.
static void number_current(ep_versions *v) {
  const ep_version *oldest = v->count ? &v->kept[v->count - 1] : NULL;
  const bool is_first = *v->current.token && (!oldest || oldest->lineage.number > 1 || is_current(v, oldest));
  if (!v->current.lineage.number) v->current.lineage.number = is_first ? 1 : v->last_number + 1;
  v->last_number = ep_max(v->last_number, v->current.lineage.number);
}

ep_status ep_list_versions(ep_device *device, const char *folder, ep_versions *v) {
  const ep_file_path path = ep_inside(folder, EP_VERSIONS_NAME);
  struct dirent **entries = NULL;
  *v = (ep_versions){.current = {folder, "", {0}}, .setting = EP_USUAL_KEPT_VERSIONS};
  if (ep_holds_snapshot(folder)) v->current = peek(device, folder);
  note_setting(v->current.lineage, v);
  const int count = scandir(path.text, &entries, is_numbered, versionsort);
  if (count < 0 && errno != ENOENT && errno != ENOTDIR)
    return EP_FAIL(device->error, "cannot list %.1500s: %s; check its permissions", path.text, strerror(errno));
  ep_status status = count > 0 ? EP_LASTING(device, v->kept, (size_t)count) : EP_OK;
  for (int k = count; k-- > 0; free(entries[k]))
    if (status == EP_OK) status = add_version(device, folder, strtoull(entries[k]->d_name, NULL, 10), v);
  free(entries);
  if (v->count) v->last_number = ep_max(v->last_number, v->kept->lineage.number);
  if (ep_holds_snapshot(folder)) number_current(v);
  return status;
}

ep_status ep_refuse_to_replace(ep_device *device, const char *folder) {
  ep_versions v;
  if (ep_holds_snapshot(folder))
    return EP_MISUSE(device->error, "%s already holds a snapshot; replace it with --force", folder);
  EP_TRY(ep_list_versions(device, folder, &v));
  if (!v.count) return EP_OK;
  return EP_FAIL(device->error,
                 "%.1500s has lost its " EP_INDEX_NAME ", but keeps version %" PRIu64
                 "; restore the file, go back with `edgepack rollback`, or pass --force to start a new graph",
                 folder, v.kept->lineage.number);
}

const ep_version *ep_version_before(const ep_versions *v, ep_lineage lineage) {
  const uint64_t most = lineage.previous ? lineage.previous : lineage.number - 1;
  for (uint64_t k = 0; k < v->count; k++)
    if (v->kept[k].lineage.number <= most && !is_current(v, &v->kept[k])) return &v->kept[k];
  return NULL;
}

ep_status ep_next_lineage(ep_device *device, const char *folder, const uint64_t *asked, ep_lineage from,
                          ep_lineage *next) {
  ep_versions v;
  EP_TRY(ep_list_versions(device, folder, &v));
  *next = (ep_lineage){v.last_number + 1, v.current.lineage.number,
                       asked                           ? *asked
                       : !v.has_setting && from.number ? from.kept_versions
                                                       : v.setting,
                       v.last_number ? v.last_number + 1 : 0, v.current.lineage.last_erasure};
  return EP_OK;
}

ep_status ep_refuse_kept_version(const char *folder, ep_error *error) {
  if (!is_version(folder) ||
      !ep_same_file(ep_inside(folder, "..").text, ep_inside(folder, "../../" EP_VERSIONS_NAME).text))
    return EP_OK;
  return EP_MISUSE(error,
                   "%s is a kept version, which stays as it was; write to another folder with -o, or make it the "
                   "current one with `edgepack rollback`",
                   folder);
}

// Any files of the user's stay, and their folder with them.
static bool take_apart(const char *path) {
  (void)unlink(ep_inside(path, EP_INDEX_NAME).text);
  if (ep_holds_rejected(path)) (void)unlink(ep_inside(path, EP_REJECTED_NAME).text);
  (void)unlink(ep_inside(path, MARK_NAME).text);
  ep_remove_other_generations(path, (ep_names){0});
  return rmdir(path) == 0;
}

static void remove_version(const ep_folder *folder, const ep_version *version) {
  const ep_file_path draft = ep_draft_of(folder->path, folder->token, ".d");
  if (ep_rename(version->path, draft.text) && !take_apart(draft.text)) (void)ep_rename(draft.text, version->path);
}

static bool link_file(const char *from, const char *to, const char *name) {
  return ep_link_or_copy(ep_inside(from, name).text, ep_inside(to, name).text);
}

// The list is replaced a moment before the index. It comes back no more open than that.
static bool restore_rejected(const ep_folder *folder, const ep_version *version) {
  const ep_file_path kept = ep_inside(version->path, EP_REJECTED_NAME),
                     list = ep_inside(folder->path, EP_REJECTED_NAME),
                     draft = ep_draft_of(folder->path, version->token, ".csv");
  if (!ep_holds_rejected(version->path)) return !ep_holds_rejected(folder->path) || unlink(list.text) == 0;
  if (ep_same_file(kept.text, list.text) || (access(list.text, F_OK) == 0 && !ep_holds_rejected(folder->path)))
    return true;
  (void)unlink(draft.text);
  struct stat own, index;
  if (!ep_link_or_copy(kept.text, draft.text) || stat(draft.text, &own) != 0 || stat(folder->index_path, &index) != 0)
    return false;
  return (!(own.st_mode & ~index.st_mode) || chmod(draft.text, own.st_mode & index.st_mode) == 0) &&
         ep_rename(draft.text, list.text);
}

void ep_mend_versions(const ep_folder *folder) {
  ep_versions v;
  DIR *listing = opendir(folder->path);
  if (!listing) return;
  for (const struct dirent *entry; (entry = readdir(listing));)
    if (ep_is_draft(entry->d_name, ".d")) (void)take_apart(ep_inside(folder->path, entry->d_name).text);
  (void)closedir(listing);
  if (ep_list_versions(folder->device, folder->path, &v) != EP_OK) return;
  for (uint64_t k = 0; k < v.count; k++)
    if (v.kept[k].lineage.number < v.current.lineage.last_erasure ||
        (is_current(&v, &v.kept[k]) && restore_rejected(folder, &v.kept[k])))
      remove_version(folder, &v.kept[k]);
  (void)rmdir(ep_inside(folder->path, EP_VERSIONS_NAME).text);
}

ep_status ep_claim_for_writing(ep_device *device, const char *path, ep_folder *folder) {
  EP_TRY(ep_refuse_kept_version(path, device->error));
  EP_TRY(ep_folder_claim(device, path, folder));
  ep_mend_versions(folder);
  return EP_OK;
}

// The snapshot's files have access rights of their own, so a failure to hand them on here opens nothing.
static bool close_like(int descriptor, const char *model, mode_t allowed) {
  if (descriptor >= 0) (void)ep_take_access(descriptor, "", model, allowed, &(ep_error){0});
  return descriptor >= 0 && close(descriptor) == 0;
}

// Whoever may write the snapshot must be able to prune, and whoever can't read it has no use for its past.
static bool make_subfolder(const ep_folder *folder, const char *path) {
  return (mkdir(path, 0777) == 0 || errno == EEXIST) &&
         close_like(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder->path, ~ep_closed_bits(folder->index_path));
}

// A copy of the folder has other files under the same names.
static bool link_shards(const char *from, const char *to, const char *token) {
  DIR *listing = opendir(from);
  bool are_linked = listing;
  for (const struct dirent *entry; are_linked && (errno = 0, entry = readdir(listing));) {
    const char *name = entry->d_name;
    if (!ep_has_token(name, token) || *name != 's') continue;
    are_linked = link_file(from, to, name) ||
                 (errno == EEXIST && unlink(ep_inside(to, name).text) == 0 && link_file(from, to, name));
  }
  const int reason = errno;
  if (listing) (void)closedir(listing);
  errno = reason;
  return are_linked && !reason;
}

static bool mark_as_version(const ep_folder *folder, const char *path) {
  return close_like(open(ep_inside(path, MARK_NAME).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666), folder->index_path,
                    0777);
}

static ep_status keep_current(const ep_folder *folder) {
  ep_error *error = folder->device->error;
  ep_versions v;
  EP_TRY(ep_list_versions(folder->device, folder->path, &v));
  if (!*v.current.token)
    EP_TRY(ep_peek_lineage(folder->device, folder->index_path, &v.current.token, &v.current.lineage));
  const ep_file_path draft = ep_draft_of(folder->path, folder->token, ".d"),
                     all = ep_inside(folder->path, EP_VERSIONS_NAME),
                     kept = path_of_version(folder->path, v.current.lineage.number);
  if (access(kept.text, F_OK) == 0)
    return EP_FAIL(
        error,
        "%.1500s is in the way of the snapshot that is to be kept there; move it away, or pass --keep-versions 0",
        kept.text);
  if (!make_subfolder(folder, draft.text) || !link_shards(folder->path, draft.text, v.current.token) ||
      (ep_holds_rejected(folder->path) && !link_file(folder->path, draft.text, EP_REJECTED_NAME)) ||
      !link_file(folder->path, draft.text, EP_INDEX_NAME) || !mark_as_version(folder, draft.text) ||
      !make_subfolder(folder, all.text))
    return ep_cannot_write(folder);
  EP_TRY(ep_flush(draft.text, error));
  if (!ep_rename(draft.text, kept.text)) return ep_cannot_write(folder);
  EP_TRY(ep_flush(all.text, error));
  // Now that it can be restored, it goes before the index does, and so never passes for the next run's.
  if (!folder->rejected && ep_holds_rejected(folder->path))
    (void)unlink(ep_inside(folder->path, EP_REJECTED_NAME).text);
  return EP_OK;
}

ep_status ep_publish_version(ep_folder *folder, bool keeps_current) {
  ep_status status = keeps_current ? keep_current(folder) : EP_OK;
  if (status == EP_OK) status = ep_folder_publish(folder);
  const ep_error cause = *folder->device->error;
  ep_mend_versions(folder);
  if (status == EP_OK) ep_prune_versions(folder);
  *folder->device->error = cause;
  return status;
}

ep_status ep_draft_version(ep_folder *folder, const ep_version *version) {
  snprintf(folder->token, sizeof folder->token, "%s", version->token);
  EP_TRY(ep_draft_path(folder->device, folder->path, folder->token, &folder->draft_path));
  if (!ep_link_or_copy(ep_inside(version->path, EP_INDEX_NAME).text, folder->draft_path) ||
      !link_shards(version->path, folder->path, version->token))
    return ep_cannot_write(folder);
  return ep_folder_inherit_rejected(folder, version->path);
}

// What a rollback has left behind stays until the next write, whose line doesn't lead through it.
void ep_prune_versions(const ep_folder *folder) {
  ep_versions v;
  ep_names tokens = {0};
  if (ep_list_versions(folder->device, folder->path, &v) != EP_OK || !*v.current.token || !v.has_setting ||
      EP_LASTING(folder->device, tokens.items, v.count + 1) != EP_OK)
    return;
  tokens.items[tokens.count++] = v.current.token;
  const ep_version *ancestor = ep_version_before(&v, v.current.lineage);
  for (uint64_t k = 0, ancestors = 0; k < v.count; k++) {
    const ep_version *version = &v.kept[k];
    const bool is_in_line = version == ancestor && ancestors++ < v.setting;
    if (is_in_line) ancestor = ep_version_before(&v, version->lineage);
    if (is_in_line || version->lineage.number > v.current.lineage.number)
      tokens.items[tokens.count++] = version->token;
    else
      remove_version(folder, version);
  }
  ep_remove_other_generations(folder->path, tokens);
  (void)rmdir(ep_inside(folder->path, EP_VERSIONS_NAME).text);
}
