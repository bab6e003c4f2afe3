// Threads that work through a list of tasks on the host, in the order of their numbers.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "kernels/runtime/device.h"

enum { EP_MOST_THREADS = 32 };

// `thread` counts from 0, for what each keeps to itself.
typedef ep_status (*ep_task)(void *context, uint64_t task, int thread, ep_error *error);

// All zero is idle. It must not move while it works.
typedef struct {
  ep_task run;
  void *context;
  uint64_t count;
  pthread_t threads[EP_MOST_THREADS];
  int running;
  atomic_int next_thread;
  _Atomic uint64_t next_task;
  atomic_bool is_cancelled;
  pthread_mutex_t lock;
  uint64_t failed_task;
  ep_held_failure failure;
} ep_team;

// Starts up to `threads`, and returns at once; or if the system has none to give, does the work first. So no task may
// wait for the caller.
void ep_team_start(ep_team *team, int threads, uint64_t count, ep_task run, void *context);
// A failure ends the work early. It gives that of the lowest task, which doesn't depend on the threads.
ep_status ep_team_wait(ep_team *team, ep_error *error);
// Waits only for the tasks that have begun.
void ep_team_cancel(ep_team *team);
// Starts and waits. A single thread is the caller's own.
ep_status ep_run_tasks(int threads, uint64_t count, ep_task run, void *context, ep_error *error);

// How many threads a rank should have, beside so many others on its node.
int ep_count_threads(const ep_device *device, int ranks_on_node);
// Lets the calling thread, and those that it starts, use all cores if a GPU's rank is bound to too few.
void ep_claim_cores(const ep_device *device, int threads);
