#include "io/system/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "kernels/values/xxh64.h"

// Most file systems take their times from the kernel's tick; Lustre keeps whole seconds.
static const double TICK = 0.011, WHOLE_SECOND = 1.011;

static double seconds_of(struct timespec time) {
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Opening a file makes NFS ask the server, where stat alone may answer from its cache. A pipe must not be opened.
static bool find_regular(const char *path, struct stat *facts) {
  if (strcmp(path, "-") == 0) return fstat(STDIN_FILENO, facts) == 0 && S_ISREG(facts->st_mode);
  if (stat(path, facts) != 0 || !S_ISREG(facts->st_mode)) return false;
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const bool found = descriptor >= 0 && fstat(descriptor, facts) == 0;
  if (descriptor >= 0) (void)close(descriptor);
  return found;
}

void ep_add_to_stamp(const char *path, ep_stamp *stamp) {
  struct stat facts;
  if (!find_regular(path, &facts)) return;
  const int64_t words[] = {facts.st_size,         facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                           (int64_t)facts.st_ino, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
  const double settled = seconds_of(facts.st_ctim) + (facts.st_ctim.tv_nsec ? TICK : WHOLE_SECOND);
  stamp->size += (uint64_t)facts.st_size;
  stamp->written = ep_hash_bytes((const uint8_t *)words, sizeof words / 2, stamp->written) | 1;
  stamp->touched = ep_hash_bytes((const uint8_t *)words, sizeof words, stamp->touched) | 1;
  if (settled > stamp->settled) stamp->settled = settled;
}

void ep_let_settle(const ep_stamp *stamp) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  const double left = stamp->settled - seconds_of(now);
  if (left <= 0 || left > 2 * WHOLE_SECOND) return; // the file server's clock is then far ahead of ours
  const uint64_t nanoseconds = (uint64_t)(1e9 * (left < WHOLE_SECOND ? left : WHOLE_SECOND));
  struct timespec pause = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
  while (nanosleep(&pause, &pause) != 0 && errno == EINTR) {
  }
}

uint64_t ep_hash_birth(const char *path) {
  struct statx facts;
  if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &facts) != 0 || !(facts.stx_mask & STATX_BTIME)) return 0;
  const uint64_t words[] = {facts.stx_ino, (uint64_t)facts.stx_btime.tv_sec, facts.stx_btime.tv_nsec};
  return ep_hash_bytes((const uint8_t *)words, sizeof words, 0) | 1;
}
