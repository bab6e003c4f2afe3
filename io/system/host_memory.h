// The limits that a host puts on memory. UINT64_MAX stands for none.
#pragma once

#include <stdint.h>

// For all processes of this one's control group, as Slurm and containers set it. `root` is "" outside tests.
uint64_t ep_group_memory_limit(const char *root);
// What `ulimit -v` and `ulimit -d` still allow this process.
uint64_t ep_process_memory_left(void);
// The most that a file in /dev/shm, mapped by this process, may take.
uint64_t ep_shared_memory_left(void);
