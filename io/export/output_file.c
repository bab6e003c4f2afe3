#include "io/export/output_file.h"
#include "io/system/positioned.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "io/snapshot/folder.h"
#include "io/system/access.h"

enum { MOST_DRAFTS = 4 }; // no command has more than two open

static const char *_Atomic named_drafts[MOST_DRAFTS];

static void remove_drafts_and_die(int signal_number) {
  for (int k = 0; k < MOST_DRAFTS; k++)
    if (named_drafts[k]) (void)unlink(named_drafts[k]);
  (void)raise(signal_number);
}

// A signal that is caught or ignored doesn't end the job, and stays so.
static void catch_fatal_signals(void) {
  static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
  const struct sigaction action = {.sa_handler = remove_drafts_and_die, .sa_flags = (int)SA_RESETHAND};
  struct sigaction old;
  for (size_t k = 0; k < sizeof fatal / sizeof *fatal; k++)
    if (sigaction(fatal[k], NULL, &old) == 0 && old.sa_handler == SIG_DFL) (void)sigaction(fatal[k], &action, NULL);
}

static void note_name(ep_output_file *f, bool is_named) {
  if (is_named) catch_fatal_signals();
  for (int k = 0; k < MOST_DRAFTS && f->is_named != is_named; k++) {
    if (named_drafts[k] != (is_named ? NULL : f->draft_path)) continue;
    named_drafts[k] = is_named ? f->draft_path : NULL;
    f->is_named = is_named;
  }
}

static ep_status cannot_write(const char *name, ep_error *error) {
  return EP_FAIL(error, "cannot write %s: %s; check the path, its free space and its permissions", name,
                 strerror(errno));
}

ep_status ep_output_file_failure(const ep_output_file *f) {
  return cannot_write(f->name, f->device->error);
}

// A file without a name goes even with a killed job, but not every file system has them.
static ep_status open_draft(ep_output_file *f, bool needs_name) {
  const char *slash = strrchr(f->path, '/'), *folder;
  const mode_t mode = ep_creation_mode(f->replaces);
  EP_TRY(ep_lasting_text(f->device, &folder, "%.*s.", slash ? (int)(slash + 1 - f->path) : 0, f->path));
  EP_TRY(ep_lasting_text(f->device, &f->draft_path, "%s.%ld.part", f->path, (long)getpid()));
  int descriptor = needs_name ? -1 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor < 0) {
    note_name(f, true);
    descriptor = open(f->draft_path, O_CREAT | O_TRUNC | O_WRONLY | O_NOFOLLOW | O_CLOEXEC, mode);
  }
  f->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (f->stream) return EP_OK;
  const ep_status status = ep_output_file_failure(f);
  if (descriptor >= 0) (void)close(descriptor);
  return status;
}

ep_status ep_output_file_open(ep_device *device, const char *name, bool needs_name, ep_output_file *f) {
  const bool is_stdout = !name || strcmp(name, "-") == 0;
  char target[PATH_MAX];
  struct stat facts;
  *f = (ep_output_file){.device = device, .name = is_stdout ? "to stdout" : name};
  const bool exists = !is_stdout && lstat(name, &facts) == 0;
  f->replaces = exists && !ep_names_a_descriptor(name) && realpath(name, target) && stat(target, &facts) == 0 &&
                S_ISREG(facts.st_mode);
  if (!is_stdout && ep_names_snapshot_file(f->replaces ? target : name))
    return EP_MISUSE(device->error, "%s is a snapshot's own file; name another", name);
  if (is_stdout || (exists && !f->replaces)) {
    f->stream = is_stdout ? stdout : fopen(name, "we");
    return f->stream ? EP_OK : ep_output_file_failure(f);
  }
  EP_TRY(ep_lasting_text(device, &f->path, "%s", f->replaces ? target : name));
  return open_draft(f, needs_name);
}

static ep_status complete_draft(ep_output_file *f) {
  const int descriptor = fileno(f->stream);
  char handle[32];
  if (f->replaces) EP_TRY(ep_take_access(descriptor, f->name, f->path, 0777, f->device->error));
  if (f->replaces && fsync(descriptor) != 0) return ep_output_file_failure(f);
  if (f->is_named) return EP_OK;
  note_name(f, true);
  (void)unlink(f->draft_path); // of a killed job that had this one's number
  snprintf(handle, sizeof handle, "/proc/self/fd/%d", descriptor);
  return linkat(AT_FDCWD, handle, AT_FDCWD, f->draft_path, AT_SYMLINK_FOLLOW) == 0 ? EP_OK : ep_output_file_failure(f);
}

ep_status ep_output_file_complete(ep_output_file *f) {
  if (fflush(f->stream) != 0) return ep_output_file_failure(f);
  if (f->path) EP_TRY(complete_draft(f));
  FILE *stream = f->stream;
  f->stream = NULL;
  return stream == stdout || fclose(stream) == 0 ? EP_OK : ep_output_file_failure(f);
}

ep_status ep_output_file_finish(ep_output_file *f) {
  if (f->stream) EP_TRY(ep_output_file_complete(f));
  if (f->path && !ep_rename(f->draft_path, f->path)) return ep_output_file_failure(f);
  note_name(f, false);
  return EP_OK;
}

void ep_output_file_discard(ep_output_file *f) {
  if (f->stream && f->stream != stdout) (void)fclose(f->stream);
  if (f->is_named) (void)unlink(f->draft_path);
  note_name(f, false);
  f->stream = NULL;
}

static void identify(const struct stat *facts, ep_draft_handle *handle) {
  handle->inode = facts->st_ino;
  handle->changed_seconds = (uint64_t)facts->st_ctim.tv_sec;
  handle->changed_nanoseconds = (uint64_t)facts->st_ctim.tv_nsec;
}

// NFS writes whole pages back, so two nodes that share one may undo each other's bytes.
void ep_make_draft_handle(const ep_output_file *f, bool is_shared, ep_draft_handle *handle) {
  const int descriptor = fileno(f->stream);
  struct stat facts;
  struct statfs system;
  if (!f->path || fstat(descriptor, &facts) != 0 ||
      (is_shared && (fstatfs(descriptor, &system) != 0 || system.f_type == NFS_SUPER_MAGIC)))
    return;
  identify(&facts, handle);
  if (f->is_named)
    snprintf(handle->path, sizeof handle->path, "%s", f->draft_path);
  else
    snprintf(handle->path, sizeof handle->path, "/proc/%ld/fd/%d", (long)getpid(), descriptor);
}

int ep_join_draft(const ep_draft_handle *handle) {
  ep_draft_handle seen = *handle;
  struct stat facts;
  if (stat(handle->path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size) return -1;
  identify(&facts, &seen);
  return memcmp(&seen, handle, sizeof seen) == 0 ? open(handle->path, O_WRONLY | O_CLOEXEC) : -1;
}

ep_status ep_leave_draft(int descriptor, const char *name, ep_error *error) {
  const ep_status status = fsync(descriptor) == 0 ? EP_OK : cannot_write(name, error);
  return close(descriptor) == 0 || status != EP_OK ? status : cannot_write(name, error);
}

ep_status ep_write_at(int descriptor, const char *name, const uint8_t *bytes, uint64_t size, uint64_t offset,
                      ep_error *error) {
  return ep_write_spans(descriptor, &(struct iovec){(void *)bytes, size}, 1, offset) ? EP_OK
                                                                                     : cannot_write(name, error);
}
