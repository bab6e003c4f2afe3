#include "io/system/host_memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "kernels/runtime/portable.h"

// The number at a place in a file's first line. A file that is missing, or says "max", gives `otherwise`.
static uint64_t read_number(const char *path, int place, uint64_t otherwise) {
  char line[256] = "", *start = line, *end = line;
  FILE *file = fopen(path, "re");
  if (!file) return otherwise;
  if (!fgets(line, sizeof line, file)) *line = 0;
  (void)fclose(file);
  uint64_t number = 0;
  for (int k = 0; k <= place; k++) number = strtoull(start = end, &end, 10);
  return end == start ? otherwise : number;
}

// Every group above counts too. In a container only the topmost folder is there.
static uint64_t least_limit(const char *root, const char *mount, char *group, const char *name) {
  uint64_t least = UINT64_MAX;
  for (char path[2 * PATH_MAX], *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
    *cut = 0;
    snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%s/%s", root, mount, group, name);
    least = ep_min(least, read_number(path, 0, UINT64_MAX));
  }
  return least;
}

uint64_t ep_group_memory_limit(const char *root) {
  char line[PATH_MAX];
  uint64_t least = UINT64_MAX;
  snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
  FILE *groups = fopen(line, "re");
  while (groups && fgets(line, sizeof line, groups)) {
    line[strcspn(line, "\n")] = 0;
    char *group = line;
    (void)strsep(&group, ":");
    const char *controllers = strsep(&group, ":");
    if (group && !*controllers) least = ep_min(least, least_limit(root, "", group, "memory.max"));
    if (group && strstr(controllers, "memory"))
      least = ep_min(least, least_limit(root, "/memory", group, "memory.limit_in_bytes"));
  }
  if (groups) (void)fclose(groups);
  return least;
}

static uint64_t left_under(struct rlimit limit, int place_in_statm) {
  if (limit.rlim_cur == RLIM_INFINITY) return UINT64_MAX;
  const uint64_t used = read_number("/proc/self/statm", place_in_statm, 0) * (uint64_t)sysconf(_SC_PAGESIZE);
  return limit.rlim_cur - ep_min(used, limit.rlim_cur);
}

uint64_t ep_process_memory_left(void) {
  struct rlimit addresses, data;
  if (getrlimit(RLIMIT_AS, &addresses) != 0 || getrlimit(RLIMIT_DATA, &data) != 0) return UINT64_MAX;
  return ep_min(left_under(addresses, 0), left_under(data, 5));
}

uint64_t ep_shared_memory_left(void) {
  struct statvfs facts;
  struct rlimit file_size;
  if (access("/dev/shm", W_OK) != 0 || statvfs("/dev/shm", &facts) != 0 || getrlimit(RLIMIT_FSIZE, &file_size) != 0)
    return 0;
  return ep_min(ep_min((uint64_t)facts.f_bavail * facts.f_frsize, file_size.rlim_cur), ep_process_memory_left() / 8);
}
