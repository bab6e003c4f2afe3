#include <sys/stat.h>

#include "io/system/host_memory.h"
#include "tests/unit/harness.h"

static char root[] = "/tmp/edgepack-cgroups-XXXXXX";

static void put(const char *name, const char *text) {
  char path[256];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    (void)mkdir(path, 0700);
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  assert_true(fputs(text, file) >= 0 && fclose(file) == 0);
}

static void the_least_limit_above_the_process_counts(void **state) {
  (void)state;
  assert_non_null(mkdtemp(root));
  assert_true(ep_group_memory_limit(root) == UINT64_MAX);
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/other/memory.max", "1\n");
  assert_true(ep_group_memory_limit(root) == UINT64_MAX);
  put("sys/fs/cgroup/job/memory.max", "7000\n");
  assert_int_equal(ep_group_memory_limit(root), 7000);
  put("sys/fs/cgroup/memory.max", "6000\n");
  assert_int_equal(ep_group_memory_limit(root), 6000);
  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job\n");
  put("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "9000\n");
  assert_int_equal(ep_group_memory_limit(root), 9000);
  char command[64];
  snprintf(command, sizeof command, "rm -r %s", root);
  assert_int_equal(system(command), 0);
}

SUITE(TEST(the_least_limit_above_the_process_counts))
