#include "io/system/access.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"

bool ep_names_a_descriptor(const char *path) {
  return strcmp(path, "-") == 0 || strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
         strncmp(path, "/proc/self/", 11) == 0;
}

bool ep_same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

mode_t ep_closed_bits(const char *path) {
  struct stat facts;
  if (stat(path, &facts) != 0) return 0;
  return (facts.st_mode & S_IRGRP ? 0 : S_IRWXG) | (facts.st_mode & S_IROTH ? 0 : S_IRWXO);
}

// With a list, the mode's group bits are only its mask, and alone they would let the whole group in.
static bool take_list(int descriptor, const char *model) {
  char list[1 << 16];
  const ssize_t size = getxattr(model, ACCESS_LIST, list, sizeof list);
  if (size >= 0) return fsetxattr(descriptor, ACCESS_LIST, list, (size_t)size, 0) == 0;
  if (errno != ENODATA) return errno == ENOTSUP;
  return fremovexattr(descriptor, ACCESS_LIST) == 0 || errno == ENODATA || errno == ENOTSUP;
}

// Only root can give a file away. The group matters only if it may do more or less than everyone.
static bool take_owners(int descriptor, const struct stat *now, const struct stat *wanted) {
  if (now->st_uid != wanted->st_uid && fchown(descriptor, wanted->st_uid, wanted->st_gid) == 0) return true;
  return now->st_gid == wanted->st_gid || fchown(descriptor, (uid_t)-1, wanted->st_gid) == 0 ||
         (wanted->st_mode >> 3 & 7) == (wanted->st_mode & 7);
}

ep_status ep_take_access(int descriptor, const char *name, const char *model, mode_t allowed, ep_error *error) {
  struct stat now, wanted;
  if (stat(model, &wanted) == 0 && fstat(descriptor, &now) == 0 && take_owners(descriptor, &now, &wanted) &&
      take_list(descriptor, model) && fstat(descriptor, &now) == 0) {
    const mode_t mode = wanted.st_mode & allowed & 0777;
    if ((now.st_mode & 0777) == mode || fchmod(descriptor, mode) == 0) return EP_OK;
  }
  return EP_FAIL(error,
                 "cannot give %s the mode and group of %s: %s; run as a member of that group, or write elsewhere", name,
                 model, strerror(errno));
}

bool ep_has_access_of(const char *path, const char *model) {
  struct stat now, wanted;
  char list[1 << 12], wanted_list[sizeof list];
  if (lstat(path, &now) != 0 || stat(model, &wanted) != 0 || now.st_mode != wanted.st_mode ||
      now.st_uid != wanted.st_uid || now.st_gid != wanted.st_gid)
    return false;
  const ssize_t size = getxattr(path, ACCESS_LIST, list, sizeof list);
  if (size < 0 && errno != ENODATA && errno != ENOTSUP) return false;
  const ssize_t wanted_size = getxattr(model, ACCESS_LIST, wanted_list, sizeof wanted_list);
  if (wanted_size < 0) return size < 0 && (errno == ENODATA || errno == ENOTSUP);
  return size == wanted_size && memcmp(list, wanted_list, (size_t)size) == 0;
}

static bool copy_file(const char *from, const char *to) {
  const int source = open(from, O_RDONLY | O_CLOEXEC),
            copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, ep_creation_mode(true));
  ssize_t sent = copy < 0 ? -1 : 1;
  while (sent > 0 || (sent < 0 && errno == EINTR)) sent = sendfile(copy, source, NULL, 1 << 30);
  const bool is_whole = sent == 0 && ep_take_access(copy, to, from, 0777, &(ep_error){0}) == EP_OK && fsync(copy) == 0;
  const int reason = errno;
  if (source >= 0) (void)close(source);
  if (copy >= 0) (void)close(copy);
  errno = reason;
  return is_whole;
}

bool ep_link_or_copy(const char *from, const char *to) {
  if (linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0) return true;
  const int reason = errno;
  if (ep_same_file(from, to)) return true;
  errno = reason;
  return (errno == EPERM || errno == ENOTSUP || errno == ENOSYS || errno == EXDEV || errno == EMLINK) &&
         copy_file(from, to);
}

bool ep_rename(const char *from, const char *to) {
  struct stat moved, arrived;
  if (stat(from, &moved) != 0) return false;
  if (rename(from, to) == 0) return true;
  const int reason = errno;
  const bool happened = stat(to, &arrived) == 0 && arrived.st_dev == moved.st_dev && arrived.st_ino == moved.st_ino;
  errno = reason;
  return happened;
}
