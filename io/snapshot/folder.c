#include "io/snapshot/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/snapshot/manifest.h"

#define LOCK_NAME ".edgepack-lock"

static ep_file_path inside(const ep_folder *folder, const char *name) {
  return ep_inside(folder->path, name);
}

static ep_file_path rejected_draft(const ep_folder *folder) {
  return ep_draft_of(folder->path, folder->token, ".csv");
}

bool ep_names_snapshot_file(const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  const bool is_ours = ep_holds_snapshot(folder) || access(ep_inside(folder, LOCK_NAME).text, F_OK) == 0;
  return strcmp(name, EP_INDEX_NAME) == 0 || ep_token_in(name) || (is_ours && strcmp(name, EP_REJECTED_NAME) == 0);
}

// A file system that fails has not said that there is none.
bool ep_holds_snapshot(const char *folder) {
  return access(ep_inside(folder, EP_INDEX_NAME).text, F_OK) == 0 ||
         (errno != ENOENT && errno != ENOTDIR && errno != EACCES && errno != ENAMETOOLONG);
}

void ep_stay_as_private_as(const char *folder) {
  (void)umask(umask(077) | ep_closed_bits(ep_inside(folder, EP_INDEX_NAME).text));
}

// An index that can't be read may be anyone's.
static bool may_have_index(const ep_folder *folder) {
  const ep_file_path index = inside(folder, EP_INDEX_NAME);
  if (access(index.text, F_OK) != 0 && errno == ENOENT) return false;
  const char *token = ep_peek_token(folder->device, index.text);
  return !*token || strcmp(token, folder->token) == 0;
}

// A draft of the index is made before its shards, and stops being one when they are published. So it marks debris, and
// once it has been removed its writer, even one that no lock kept out, can publish nothing. Not every file system
// renames in one step, so the index has the last word.
static void withdraw(const ep_folder *folder) {
  if (unlink(ep_draft_of(folder->path, folder->token, ".h5").text) == 0 && !may_have_index(folder))
    ep_remove_generation(folder->path, folder->token);
}

static void clear_debris(ep_device *device, const char *path) {
  DIR *listing = opendir(path);
  if (!listing) return;
  for (const struct dirent *entry; (entry = readdir(listing));) {
    ep_folder dead = {.device = device, .path = path};
    if (!ep_is_draft(entry->d_name, ".h5")) continue;
    memcpy(dead.token, ep_token_in(entry->d_name), EP_TOKEN_LENGTH);
    withdraw(&dead);
  }
  (void)closedir(listing);
}

ep_status ep_cannot_write(const ep_folder *folder) {
  return EP_FAIL(folder->device->error,
                 "cannot write to the folder %s: %s; choose another with -o, or check its free space and permissions",
                 folder->path, strerror(errno));
}

static ep_status make_folders(ep_folder *folder) {
  ep_file_path path = inside(folder, "");
  for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    if (mkdir(path.text, 0777) == 0)
      folder->created = true;
    else if (errno != EEXIST)
      return ep_cannot_write(folder);
    *slash = '/';
  }
  return EP_OK;
}

// The system drops the lock of a writer that dies. Where the file system has no locks, the job goes on without one.
static ep_status lock(ep_folder *folder) {
  const ep_file_path path = inside(folder, LOCK_NAME);
  for (;;) {
    struct stat held, named;
    const int descriptor = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) return ep_cannot_write(folder);
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      (void)close(descriptor);
      return EP_FAIL(folder->device->error,
                     "another edgepack job is writing to %s; wait for it, or choose another folder", folder->path);
    }
    // The last holder may have removed the file between the open and the lock.
    if (fstat(descriptor, &held) != 0 || (stat(path.text, &named) == 0 && held.st_ino == named.st_ino)) {
      folder->lock = descriptor;
      return EP_OK;
    }
    (void)close(descriptor);
  }
}

ep_status ep_folder_claim(ep_device *device, const char *path, ep_folder *folder) {
  *folder = (ep_folder){.device = device, .path = path, .lock = -1};
  uint64_t random;
  if (getentropy(&random, sizeof random) != 0)
    return EP_FAIL(device->error, "the system gave no random bytes: %s", strerror(errno));
  snprintf(folder->token, sizeof folder->token, "%012" PRIx64, random >> 16);
  EP_TRY(ep_lasting_text(device, &folder->index_path, "%s/" EP_INDEX_NAME, path));
  EP_TRY(ep_draft_path(device, path, folder->token, &folder->draft_path));
  EP_TRY(make_folders(folder));
  EP_TRY(lock(folder));
  if (ep_holds_snapshot(path)) folder->model = folder->index_path;
  clear_debris(device, path);
  clear_debris(device, inside(folder, EP_CHECKPOINT_NAME).text);
  return EP_OK;
}

void ep_folder_release(ep_folder *folder) {
  if (!folder->path) return;
  if (folder->rejected) (void)fclose(folder->rejected);
  if (folder->lock >= 0) {
    if (!folder->may_be_published) ep_remove_generation(folder->path, folder->token);
    if (folder->may_be_published && !folder->published) withdraw(folder);
    (void)unlink(inside(folder, LOCK_NAME).text);
    (void)close(folder->lock);
  }
  if (folder->created && !folder->published) (void)rmdir(folder->path);
  folder->path = NULL;
}

ep_status ep_flush(const char *path, ep_error *error) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  // Some file systems have nothing to flush for a folder, and say EINVAL.
  const bool flushed = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
  const ep_status status =
      flushed ? EP_OK
              : EP_FAIL(error, "cannot flush %s to disk: %s; check the folder's free space", path, strerror(errno));
  if (descriptor >= 0) (void)close(descriptor);
  return status;
}

static bool read_rejected_header(FILE *list) {
  char line[sizeof EP_REJECTED_HEADER];
  return fgets(line, sizeof line, list) && strcmp(line, EP_REJECTED_HEADER) == 0;
}

bool ep_holds_rejected(const char *folder) {
  FILE *old = fopen(ep_inside(folder, EP_REJECTED_NAME).text, "re");
  const bool is_ours = old && read_rejected_header(old);
  if (old) (void)fclose(old);
  return is_ours;
}

static FILE *create_rejected(const ep_folder *folder) {
  const int descriptor =
      open(rejected_draft(folder).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, ep_creation_mode(folder->model));
  FILE *list = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!list && descriptor >= 0) (void)close(descriptor);
  return list;
}

ep_status ep_folder_start_rejected(ep_folder *folder) {
  const ep_file_path path = inside(folder, EP_REJECTED_NAME);
  if (access(path.text, F_OK) == 0 && !ep_holds_rejected(folder->path))
    return EP_MISUSE(folder->device->error,
                     "the list of bad rows would replace %s, which is no such list; move it away", path.text);
  if (folder->rejected) (void)fclose(folder->rejected);
  folder->rejected = create_rejected(folder);
  return folder->rejected ? ep_folder_add_rejected(folder, EP_REJECTED_HEADER, strlen(EP_REJECTED_HEADER))
                          : ep_cannot_write(folder);
}

ep_status ep_folder_add_rejected(ep_folder *folder, const void *text, uint64_t size) {
  return fwrite(text, 1, size, folder->rejected) == size ? EP_OK : ep_cannot_write(folder);
}

// The bits of the mode that all files of a generation have.
static mode_t shared_mode(DIR *listing, const char *token) {
  mode_t mode = 0777;
  struct stat facts;
  for (const struct dirent *entry; (entry = readdir(listing));)
    if (ep_has_token(entry->d_name, token) && fstatat(dirfd(listing), entry->d_name, &facts, 0) == 0)
      mode &= facts.st_mode;
  rewinddir(listing);
  return mode;
}

static ep_status hand_on_access_to(const ep_folder *folder, const char *name, mode_t allowed) {
  const ep_file_path path = inside(folder, name), old_list = inside(folder, EP_REJECTED_NAME);
  const bool replaces_list = strcmp(path.text, rejected_draft(folder).text) == 0 && ep_holds_rejected(folder->path);
  const int descriptor = open(path.text, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return ep_cannot_write(folder);
  const ep_status status = ep_take_access(descriptor, "the new snapshot", replaces_list ? old_list.text : folder->model,
                                          allowed, folder->device->error);
  (void)close(descriptor);
  return status;
}

// No new file may be more open than any of those that it replaces.
static ep_status hand_on_access(const ep_folder *folder, const char *replaced) {
  struct stat model;
  DIR *listing = stat(folder->model, &model) == 0 ? opendir(folder->path) : NULL;
  if (!listing) return ep_cannot_write(folder);
  const mode_t allowed = model.st_mode & shared_mode(listing, replaced);
  ep_status status = EP_OK;
  for (const struct dirent *entry; status == EP_OK && (entry = readdir(listing));)
    if (ep_has_token(entry->d_name, folder->token) && !ep_is_draft(entry->d_name, ".d"))
      status = hand_on_access_to(folder, entry->d_name, allowed);
  (void)closedir(listing);
  return status;
}

ep_status ep_folder_publish(ep_folder *folder) {
  ep_error *error = folder->device->error;
  const char *replaced = ep_peek_token(folder->device, folder->index_path);
  if (folder->rejected && (fflush(folder->rejected) != 0 || fsync(fileno(folder->rejected)) != 0))
    return ep_cannot_write(folder);
  if (folder->model) EP_TRY(hand_on_access(folder, replaced));
  EP_TRY(ep_flush(folder->draft_path, error));
  EP_TRY(ep_flush(folder->path, error));
  if (folder->rejected && !ep_rename(rejected_draft(folder).text, inside(folder, EP_REJECTED_NAME).text))
    return ep_cannot_write(folder);
  folder->may_be_published = true;
  if (!ep_rename(folder->draft_path, folder->index_path)) return ep_cannot_write(folder);
  folder->published = true;
  // A list that an earlier run left would pass for this run's.
  if (!folder->rejected && ep_holds_rejected(folder->path)) (void)unlink(inside(folder, EP_REJECTED_NAME).text);
  EP_TRY(ep_flush(folder->path, error));
  ep_remove_other_generations(folder->path, (ep_names){(const char *[]){folder->token, replaced}, 2});
  return EP_OK;
}

// Copies until `from` ends, and flushes `to` to disk. The hash is never 0.
static bool copy_file(FILE *from, FILE *to, uint64_t *hash) {
  char piece[1 << 16];
  *hash = 1;
  for (size_t got; (got = fread(piece, 1, sizeof piece, from)); *hash = XXH64(piece, got, *hash) | 1)
    if (fwrite(piece, 1, got, to) != got) return false;
  return !ferror(from) && fflush(to) == 0 && fsync(fileno(to)) == 0;
}

ep_status ep_folder_inherit_rejected(ep_folder *folder, const char *snapshot) {
  const ep_file_path path = ep_inside(snapshot, EP_REJECTED_NAME);
  FILE *from = fopen(path.text, "re");
  if (!from && errno == ENOENT) return EP_OK;
  ep_status status = EP_OK;
  if (from && read_rejected_header(from)) {
    status = ep_folder_start_rejected(folder);
    if (status == EP_OK && !copy_file(from, folder->rejected, &(uint64_t){0})) status = ep_cannot_write(folder);
  }
  if (!from || ferror(from))
    status = EP_FAIL(folder->device->error, "cannot read %s: %s; check its permissions, or move it away", path.text,
                     strerror(errno));
  if (from) (void)fclose(from);
  return status;
}

ep_status ep_folder_keep_rejected(ep_folder *folder, const ep_folder *checkpoint, uint64_t *hash) {
  if (fflush(folder->rejected) != 0) return ep_cannot_write(folder);
  FILE *from = fopen(rejected_draft(folder).text, "re"), *to = from ? create_rejected(checkpoint) : NULL;
  const ep_status status = to && copy_file(from, to, hash) ? EP_OK : ep_cannot_write(checkpoint);
  if (from) (void)fclose(from);
  return to && fclose(to) != 0 ? ep_cannot_write(checkpoint) : status;
}

ep_status ep_folder_take_rejected(ep_folder *folder, const char *checkpoint, const char *token, uint64_t hash) {
  const ep_file_path path = ep_draft_of(checkpoint, token, ".csv");
  uint64_t found = 0;
  FILE *from = fopen(path.text, "re");
  const bool failed = from && (fseek(folder->rejected, 0, SEEK_SET) != 0 || !copy_file(from, folder->rejected, &found));
  const ep_status status = failed ? ep_cannot_write(folder) : EP_OK;
  if (from) (void)fclose(from);
  if (failed || found == hash) return status;
  return EP_FAIL(
      folder->device->error,
      "%s, the checkpoint's list of bad rows, is missing, cut off or damaged; leave out --resume to start from the top",
      path.text);
}

ep_status ep_folder_publish_checkpoint(ep_folder *checkpoint) {
  EP_TRY(ep_folder_publish(checkpoint));
  ep_remove_other_generations(checkpoint->path, (ep_names){&(const char *){checkpoint->token}, 1});
  return ep_flush(inside(checkpoint, "..").text, checkpoint->device->error);
}

// The index goes first, so that what an interruption leaves is no checkpoint. A snapshot that a user has put under
// this name is none either, and stays.
void ep_remove_checkpoint(ep_device *device, const char *path) {
  const ep_file_path index = ep_inside(path, EP_INDEX_NAME);
  if (ep_holds_snapshot(path) && (!ep_peek_is_checkpoint(device, index.text) || unlink(index.text) != 0)) return;
  ep_remove_other_generations(path, (ep_names){0});
  (void)unlink(ep_inside(path, LOCK_NAME).text);
  (void)rmdir(path);
}
