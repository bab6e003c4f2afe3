#include "src/job/progress.h"

#include <unistd.h>

#include "io/schema/format.h"
#include "kernels/runtime/tunable.h"

enum { BAR_WIDTH = 16, TERMINAL_MILLISECONDS = 200, LOG_MILLISECONDS = 15000 };

ep_progress ep_start_progress(const ep_job *job, const char *doing, const char *unit) {
  const double now = ep_now();
  return (ep_progress){job, doing, unit, now, now};
}

void ep_show_progress(ep_progress *p, uint64_t count, uint64_t done, uint64_t total) {
  const bool terminal = isatty(STDERR_FILENO);
  const double now = ep_now(), elapsed = now - p->started,
               fraction = total ? (double)ep_min(done, total) / (double)total : 0;
  if (p->job->comm.rank != 0 || p->job->is_quiet ||
      (now - p->shown) * 1000 <
          (double)ep_tunable("EDGEPACK_PROGRESS_MS", terminal ? TERMINAL_MILLISECONDS : LOG_MILLISECONDS))
    return;
  p->shown = now;
  char line[256], percent[16] = "", left[48] = "";
  if (fraction > 0) {
    const long seconds = (long)(elapsed / fraction - elapsed);
    snprintf(percent, sizeof percent, "%d%%, ", (int)(100 * fraction));
    snprintf(left, sizeof left, ", %ld:%02ld:%02ld left", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  snprintf(line, sizeof line, "%s%.1fM %s, %.2fM/s%s", percent, (double)count / 1e6, p->unit,
           (double)count / 1e6 / elapsed, left);
  if (!terminal) {
    ep_say(p->job, "%s: %s", p->doing, line);
    return;
  }
  char bar[BAR_WIDTH + 1] = {0};
  for (int k = 0; k < BAR_WIDTH; k++) bar[k] = k < (int)(fraction * BAR_WIDTH) ? '#' : '.';
  ep_draw_progress(p->doing, bar, line);
}
