// Preloaded, it does at an exact moment what other programs and file systems may do at any.
//
//   MEDDLE_FILE, MEDDLE_AT, MEDDLE_COMMAND   the command runs, once, after that byte of that file has been read
//   MEDDLE_RENAME                            a rename "happened", "linked" or "failed", and is reported as failed
//   MEDDLE_BLIND                             and nothing can be seen of the new name afterwards
//   MEDDLE_ONE_THREAD                        the program aborts if a second thread reads a dataset
//   MEDDLE_THREADS                           the system gives so many threads, and no more
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static ssize_t after_reading(int descriptor, off_t offset, ssize_t got) {
  const char *name = getenv("MEDDLE_FILE"), *at = getenv("MEDDLE_AT");
  const off_t place = at ? strtol(at, NULL, 10) : -1;
  struct stat opened, named;
  if (!name || offset < 0 || place < offset || place >= offset + got) return got;
  if (fstat(descriptor, &opened) != 0 || stat(name, &named) != 0 || opened.st_ino != named.st_ino) return got;
  if (mkdir("meddled", 0777) == 0 && system(getenv("MEDDLE_COMMAND")) != 0) abort();
  return got;
}

ssize_t read(int descriptor, void *to, size_t size) {
  const off_t offset = getenv("MEDDLE_FILE") ? lseek(descriptor, 0, SEEK_CUR) : -1;
  return after_reading(descriptor, offset, REAL(read)(descriptor, to, size));
}

ssize_t pread(int descriptor, void *to, size_t size, off_t offset) {
  return after_reading(descriptor, offset, REAL(pread)(descriptor, to, size, offset));
}

ssize_t pread64(int descriptor, void *to, size_t size, off64_t offset) {
  return pread(descriptor, to, size, offset);
}

ssize_t preadv(int descriptor, const struct iovec *spans, int count, off_t offset) {
  return after_reading(descriptor, offset, REAL(preadv)(descriptor, spans, count, offset));
}

ssize_t preadv64(int descriptor, const struct iovec *spans, int count, off64_t offset) {
  return preadv(descriptor, spans, count, offset);
}

static char hidden[4096];

int rename(const char *from, const char *to) {
  const char *how = getenv("MEDDLE_RENAME");
  struct stat facts;
  if (!how || (stat(from, &facts) == 0 && S_ISDIR(facts.st_mode))) return REAL(rename)(from, to);
  if (strcmp(how, "happened") == 0 && REAL(rename)(from, to) != 0) abort();
  if (strcmp(how, "linked") == 0 && (unlink(to) != 0 || link(from, to) != 0)) abort();
  if (getenv("MEDDLE_BLIND")) snprintf(hidden, sizeof hidden, "%s", to);
  errno = EIO;
  return -1;
}

int stat(const char *path, struct stat *facts) {
  if (!*hidden || strcmp(path, hidden) != 0) return fstatat(AT_FDCWD, path, facts, 0);
  errno = ESTALE;
  return -1;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *context) {
  static _Atomic long given;
  const char *most = getenv("MEDDLE_THREADS");
  return most && given++ >= strtol(most, NULL, 10) ? EAGAIN : REAL(pthread_create)(thread, attributes, start, context);
}

int H5Dread(int64_t dataset, int64_t type, int64_t in_memory, int64_t in_file, int64_t transfer, void *values) {
  if (getenv("MEDDLE_ONE_THREAD") && gettid() != getpid()) abort();
  return REAL(H5Dread)(dataset, type, in_memory, in_file, transfer, values);
}
