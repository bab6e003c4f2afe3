// What every command starts with: its ranks, this rank's device, and a clock.
#pragma once

#include "src/exchange/exchange.h"

#define EP_PHASES(X)                                                                                                   \
  X(start) X(load) X(read) X(parse) X(number) X(exchange) X(balance) X(update) X(analyze) X(summarize) X(write)
#define EP_NUMBER_PHASE(name) EP_PHASE_##name,
typedef enum { EP_PHASES(EP_NUMBER_PHASE) EP_PHASE_COUNT } ep_phase;

// It must not move once it has started.
typedef struct {
  ep_error error;
  ep_device device;
  ep_comm comm;
  bool is_quiet;
  const char *fallback;  // why MPI carries what the ranks of a node would copy, or NULL
  uint64_t memory;       // this rank's share of its device's
  uint64_t slice_bytes;  // of text, for one rank in one batch; the same on all
  uint64_t window_bytes; // likewise, of stored edges
  int threads;           // for work on the host; the same on all
  double started, last_lap, seconds[EP_PHASE_COUNT];
} ep_job;

typedef struct {
  bool with_device; // without one the job can only report: for help, and for wrong usage
  ep_backend_choice backend;
  ep_transport_choice transport;
  bool is_quiet;
} ep_job_options;

ep_status ep_job_start(ep_job *job, ep_job_options options);
// Prints the message if any rank failed, and returns the exit status.
ep_status ep_job_finish(ep_job *job, ep_status status);

// None of these is collective.
double ep_now(void);
// Charges the time since the last lap, and the device's unfinished work, to a phase.
ep_status ep_lap(ep_job *job, ep_phase phase);
// A line on stderr, from rank 0. --quiet leaves only the warnings, which say what the user may not want.
#define ep_say(job, ...) ((job)->is_quiet ? (void)0 : ep_warn(job, __VA_ARGS__))
__attribute__((format(printf, 2, 3))) void ep_warn(const ep_job *job, const char *format, ...);
// A bar stays on the terminal's last line until it is erased, as it is before any message.
void ep_draw_progress(const char *doing, const char *bar, const char *figures);
void ep_erase_progress(void);
// Of the rank's share of memory, what only scratch holds, if anything does.
uint64_t ep_spare_memory(const ep_job *job);
// What a rank may spend on remembering the numbers of ids: nothing once half its memory is taken.
uint64_t ep_cache_bytes(const ep_job *job);
// How many stored edges or ids a rank takes at once: whole row groups, in about a batch's memory.
uint64_t ep_window(const ep_job *job, uint32_t columns);
// Each window starts threads and waits for the device a few times, so ranks that all have much memory load larger ones.
uint64_t ep_loading_window(const ep_job *job, uint32_t columns);
