#include "src/job/job.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "io/schema/format.h"
#include "io/system/gpu_placement.h"
#include "io/system/host_memory.h"
#include "io/system/team.h"
#include "kernels/runtime/crew.h"
#include "kernels/runtime/tunable.h"
#include "kernels/stats/steps.h"

// A batch needs about 15 times its text in memory, and one of very short rows is cut. Larger slices gain nothing.
enum {
  MEMORY_PER_TEXT_BYTE = 96,
  MEMORY_PER_WINDOW_BYTE = 256,
  MEMORY_PER_CACHED_BYTE = 16,
  MANY_RANKS = 8,
  GPU_SLICE_BYTES = 256 << 20,
  CPU_SLICE_BYTES = 32 << 20,
  SLICE_BYTES_PER_THREAD = 16 << 20,
  SMALLEST_SLICE_BYTES = 1 << 20
};

double ep_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

ep_status ep_lap(ep_job *job, ep_phase phase) {
  EP_TRY(ep_wait(&job->device));
  const double now = ep_now();
  job->seconds[phase] += now - job->last_lap;
  job->last_lap = now;
  return EP_OK;
}

static bool bar_is_shown; // there is one screen

void ep_draw_progress(const char *doing, const char *bar, const char *figures) {
  fprintf(stderr, "\r%s [%s] %s\033[K", doing, bar, figures);
  bar_is_shown = true;
}

void ep_erase_progress(void) {
  if (bar_is_shown) fputs("\r\033[K", stderr);
  bar_is_shown = false;
}

void ep_warn(const ep_job *job, const char *format, ...) {
  if (job->comm.rank != 0) return;
  char line[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  ep_erase_progress();
  fprintf(stderr, "edgepack: %s\n", line);
}

uint64_t ep_spare_memory(const ep_job *job) {
  return job->memory - ep_min(job->memory, job->device.held_bytes - job->device.scratch.bytes);
}

// Each of many ranks sees few ids twice. CPUs of one node then ask for an id more cheaply than they remember it.
uint64_t ep_cache_bytes(const ep_job *job) {
  if (!job->device.is_gpu && job->comm.node_size == job->comm.size && job->comm.size >= MANY_RANKS) return 0;
  return job->comm.size > 1 && ep_spare_memory(job) > job->memory / 2 ? job->memory / MEMORY_PER_CACHED_BYTE : 0;
}

uint64_t ep_window(const ep_job *job, uint32_t columns) {
  return ep_ceil_div(job->window_bytes * 2 / (16 + 9 * (uint64_t)columns) + 1, EP_ROW_GROUP) * EP_ROW_GROUP;
}

typedef struct {
  ep_job *job;
  ep_backend_choice backend;
  int ordinal;
  ep_status status;
} opening;

static void *open_device(void *context) {
  opening *o = context;
  o->status = ep_device_open(&o->job->device, o->backend, o->ordinal, &o->job->error);
  return NULL;
}

static ep_status gather_gpus(ep_job *job, ep_rank_gpu **gpus_of_ranks) {
  const ep_device *device = &job->device;
  ep_rank_gpu mine = {.identity = device->identity,
                      .ordinal = device->ordinal,
                      .gpus_on_node = (int)ep_max((uint64_t)device->visible, ep_tunable("SLURM_GPUS_ON_NODE", 0))};
  (void)gethostname(mine.node, sizeof mine.node - 1); // a name that is cut short will do
  memcpy(mine.address, device->address, sizeof mine.address);
  return EP_ALLGATHER(&job->comm, *gpus_of_ranks, &mine);
}

static uint64_t share_of_memory(const ep_job *job, const ep_rank_gpu *gpus_of_ranks) {
  const ep_comm *comm = &job->comm;
  if (job->device.is_gpu) return job->device.free_bytes / ep_count_sharers(gpus_of_ranks, comm->size, comm->rank);
  return ep_min(ep_min(job->device.free_bytes, ep_group_memory_limit("")) / (uint64_t)comm->node_size,
                ep_process_memory_left());
}

static uint64_t size_slice(const ep_job *job, uint64_t memory_per_byte) {
  const uint64_t for_threads = ep_max(CPU_SLICE_BYTES, (uint64_t)job->threads * SLICE_BYTES_PER_THREAD),
                 fitting = ep_min(job->device.is_gpu ? GPU_SLICE_BYTES : for_threads, job->memory / memory_per_byte);
  return ep_min(ep_tunable("EDGEPACK_SLICE_BYTES", ep_max(fitting, SMALLEST_SLICE_BYTES)), GPU_SLICE_BYTES);
}

static ep_status size_batches(ep_job *job, const ep_rank_gpu *gpus_of_ranks) {
  job->memory = ep_min(share_of_memory(job, gpus_of_ranks), job->device.most_bytes);
  job->threads = ep_count_threads(&job->device, job->comm.node_size);
  ep_claim_cores(&job->device, job->threads);
  EP_TRY(ep_hire_crew(&job->device, job->threads));
  uint64_t inverted[] = {~size_slice(job, MEMORY_PER_TEXT_BYTE), ~size_slice(job, MEMORY_PER_WINDOW_BYTE),
                         ~(uint64_t)job->threads};
  EP_TRY(ep_reduce(&job->comm, inverted, 3, EP_REDUCE_MAX));
  job->slice_bytes = ~inverted[0];
  job->window_bytes = ~inverted[1];
  job->threads = (int)~inverted[2];
  return EP_OK;
}

static ep_status announce_gpus(ep_job *job, const ep_rank_gpu *gpus_of_ranks) {
  ep_memstream stream;
  char *lines;
  if (job->comm.rank != 0) return EP_OK;
  EP_TRY(ep_memstream_open(&stream, &job->error));
  ep_put_placement(stream.out, gpus_of_ranks, job->comm.size);
  EP_TRY(ep_memstream_finish(&stream, &job->device, &lines, NULL));
  for (const char *line; (line = strsep(&lines, "\n")) && *line;)
    if (!job->is_quiet || strncmp(line, "warning", strlen("warning")) == 0) ep_warn(job, "%s", line);
  return EP_OK;
}

static ep_status announce(ep_job *job, ep_backend_choice backend, const ep_rank_gpu *gpus_of_ranks) {
  const int ranks = job->comm.size;
  const char *description = job->device.description;
  uint64_t on_gpus = job->device.is_gpu;
  EP_TRY(ep_reduce(&job->comm, &on_gpus, 1, EP_REDUCE_SUM));
  if (on_gpus && !job->device.is_gpu && backend == EP_BACKEND_AUTO)
    return EP_FAIL(&job->error,
                   "rank %d on %s has no GPU (%s), and would hold back the %d that do; give every rank a GPU, or pass "
                   "--backend cpu",
                   job->comm.rank, gpus_of_ranks[job->comm.rank].node, description, (int)on_gpus);
  EP_TRY(ep_agree(&job->comm, EP_OK));
  if (on_gpus && on_gpus < (uint64_t)ranks)
    ep_warn(job, "back end cuda on only %d of %d ranks, cpu on the others", (int)on_gpus, ranks);
  else
    ep_say(job, "back end %s%s%s%s, %d rank%s", job->device.backend->name, *description ? " (" : "", description,
           *description ? ")" : "", ranks, ranks == 1 ? "" : "s");
  return on_gpus ? announce_gpus(job, gpus_of_ranks) : EP_OK;
}

static void *discard_stdin(void *unused) {
  static char piece[1 << 16];
  for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);) got = read(STDIN_FILENO, piece, sizeof piece);
  return unused;
}

// srun gives every task a copy of stdin, and stalls them all if one doesn't take it, or even closes it.
static ep_status keep_stdin_flowing(ep_job *job) {
  if (job->comm.rank == 0 || ep_tunable("SLURM_PROCID", 0) != (uint64_t)job->comm.rank) return EP_OK;
  pthread_t thread;
  int failure = pthread_create(&thread, NULL, discard_stdin, NULL);
  if (!failure) failure = pthread_detach(thread);
  return failure ? EP_FAIL(&job->error, "cannot start a thread: %s; raise the limit on processes", strerror(failure))
                 : EP_OK;
}

static ep_status link_ranks(ep_job *job, ep_transport_choice choice) {
  ep_error reason;
  EP_TRY(ep_open_links(&job->comm, choice, job->slice_bytes, &reason));
  if (!*reason.message) return EP_OK;
  ep_say(job, "the ranks of a node can't copy from each other, so MPI carries everything; %s", reason.message);
  return ep_lasting_text(&job->device, &job->fallback, "%s", reason.message);
}

ep_status ep_job_start(ep_job *job, ep_job_options options) {
  const bool with_device = options.with_device;
  const ep_backend_choice backend = options.backend;
  *job = (ep_job){.device.error = &job->error, .is_quiet = options.is_quiet, .started = ep_now()};
  job->last_lap = job->started;
  (void)signal(SIGXFSZ, SIG_IGN); // a write past the size limit then fails like any other
  // CUDA and MPI each take long to start, so they start together. MPI never sees GPU memory, so their order is free.
  opening o = {job, backend, ep_local_rank(), EP_OK};
  pthread_t thread;
  const bool beside = with_device && pthread_create(&thread, NULL, open_device, &o) == 0;
  if (with_device && !beside) open_device(&o);
  ep_error comm_error;
  const ep_status met = ep_comm_open(&job->comm, &job->device, &comm_error);
  if (beside) (void)pthread_join(thread, NULL);
  if (met != EP_OK) job->error = comm_error;
  EP_TRY(met);
  EP_TRY(keep_stdin_flowing(job));
  EP_TRY(o.status);
  if (!with_device) return EP_OK;
  EP_TRY(job->device.backend->adopt(&job->device));
  ep_rank_gpu *gpus_of_ranks;
  EP_TRY(gather_gpus(job, &gpus_of_ranks));
  EP_TRY(size_batches(job, gpus_of_ranks));
  EP_TRY(announce(job, backend, gpus_of_ranks));
  EP_TRY(link_ranks(job, options.transport));
  return ep_lap(job, EP_PHASE_start);
}

ep_status ep_job_finish(ep_job *job, ep_status status) {
  if (status == EP_OK && (fflush(stdout) != 0 || ferror(stdout)))
    status = EP_FAIL(&job->error, "cannot write to stdout: %s", strerror(errno));
  status = ep_agree(&job->comm, status);
  if (status != EP_OK) ep_warn(job, "%s: %s", status == EP_STOPPED ? "stopped" : "error", job->error.message);
  ep_close_links(&job->comm);
  ep_comm_close(&job->comm);
  ep_device_close(&job->device);
  return status;
}

uint64_t ep_loading_window(const ep_job *job, uint32_t columns) {
  enum { ROOMY_WINDOW_BYTES = 128 << 20 };
  return ep_window(job, columns) * (job->window_bytes >= ROOMY_WINDOW_BYTES ? 4 : 1);
}
