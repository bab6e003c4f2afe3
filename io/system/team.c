#include "io/system/team.h"

#include <sched.h>
#include <unistd.h>

#include "io/system/host_memory.h"
#include "kernels/runtime/portable.h"
#include "kernels/runtime/tunable.h"

enum { MOST_FOR_A_GPU = 16, FEWEST_FOR_A_GPU = 2, ADDRESS_SPACE_PER_THREAD = 128 << 20 };

static uint64_t count_own_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : EP_MOST_THREADS;
}

int ep_count_threads(const ep_device *device, int ranks_on_node) {
  const uint64_t share = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) / (uint64_t)ranks_on_node,
                 usual = device->is_gpu ? ep_max(share, FEWEST_FOR_A_GPU) : ep_min(share, count_own_cores()),
                 affordable =
                     ep_process_memory_left() / ADDRESS_SPACE_PER_THREAD; // so that stacks take little of a ulimit
  return (int)ep_min(ep_tunable("EDGEPACK_THREADS", ep_clamp(ep_min(usual, affordable), 1,
                                                             device->is_gpu ? MOST_FOR_A_GPU : EP_MOST_THREADS)),
                     EP_MOST_THREADS);
}

// mpirun pins a rank to one core, too little to feed a GPU: a new thread would even have to wait there, behind one that
// spins, before it could move. A job's cgroup still confines the rank.
void ep_claim_cores(const ep_device *device, int threads) {
  cpu_set_t cores;
  memset(&cores, 0xFF, sizeof cores);
  if (device->is_gpu && count_own_cores() < (uint64_t)threads) (void)sched_setaffinity(0, sizeof cores, &cores);
}

static void *take_tasks(void *context) {
  ep_team *team = context;
  const int thread = team->next_thread++;
  ep_held_failure failure = {.status = EP_OK};
  uint64_t task = 0;
  while (failure.status == EP_OK && !team->is_cancelled && (task = team->next_task++) < team->count)
    failure.status = team->run(team->context, task, thread, &failure.error);
  if (failure.status == EP_OK) return NULL;
  team->is_cancelled = true;
  (void)pthread_mutex_lock(&team->lock);
  if (task < team->failed_task) {
    team->failed_task = task;
    team->failure = failure;
  }
  (void)pthread_mutex_unlock(&team->lock);
  return NULL;
}

void ep_team_start(ep_team *team, int threads, uint64_t count, ep_task run, void *context) {
  *team = (ep_team){
      .run = run, .context = context, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER, .failed_task = UINT64_MAX};
  while ((uint64_t)team->running < ep_min((uint64_t)threads, count) &&
         pthread_create(&team->threads[team->running], NULL, take_tasks, team) == 0)
    team->running++;
  if (!team->running) (void)take_tasks(team);
}

ep_status ep_team_wait(ep_team *team, ep_error *error) {
  while (team->running) (void)pthread_join(team->threads[--team->running], NULL);
  return ep_raise(&team->failure, error);
}

void ep_team_cancel(ep_team *team) {
  team->is_cancelled = true;
  (void)ep_team_wait(team, &(ep_error){0});
}

ep_status ep_run_tasks(int threads, uint64_t count, ep_task run, void *context, ep_error *error) {
  ep_team team;
  if (threads > 1 && count > 1) {
    ep_team_start(&team, threads, count, run, context);
    return ep_team_wait(&team, error);
  }
  for (uint64_t task = 0; task < count; task++) EP_TRY(run(context, task, 0, error));
  return EP_OK;
}
