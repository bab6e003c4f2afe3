#include "kernels/runtime/crew.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "kernels/runtime/atomics.h"
#include "kernels/runtime/tunable.h"

// Waking the crew takes tens of microseconds. Pieces are whole warps where they can be, as lanes share cache lines.
enum { WORTH_NANOSECONDS = 150000, TRIAL_SHARE = 1024, PIECES_PER_THREAD = 8, LEAST_PART = 1 << 15 };

_Thread_local bool ep_has_rivals;
_Thread_local ep_pending_sum ep_pending_sums[EP_PENDING_SUMS];

typedef struct {
  ep_item_loop *loop;
  const void *arguments;
  uint64_t end, piece;
  _Atomic uint64_t next;
} chore;

struct ep_crew {
  int size, started; // the caller counts in the first alone
  bool is_eager;     // tests share even the least work
  pthread_t threads[EP_LARGEST_CREW];

  pthread_mutex_t lock; // for the rest
  pthread_cond_t posted, left;
  chore *chore; // NULL once it has no more to hand out
  int working;
  bool is_dismissed;
};

static void take_pieces(chore *c) {
  ep_has_rivals = true;
  for (uint64_t first; (first = atomic_fetch_add_explicit(&c->next, c->piece, memory_order_relaxed)) < c->end;)
    c->loop(first, ep_min(first + c->piece, c->end), c->arguments);
  for (int k = 0; k < EP_PENDING_SUMS; k++) ep_settle_sum(&ep_pending_sums[k]);
  ep_has_rivals = false;
}

static void *serve(void *context) {
  struct ep_crew *crew = context;
  (void)pthread_mutex_lock(&crew->lock);
  while (!crew->is_dismissed) {
    chore *c = crew->chore;
    if (!c) {
      (void)pthread_cond_wait(&crew->posted, &crew->lock);
      continue;
    }
    crew->working++;
    (void)pthread_mutex_unlock(&crew->lock);
    take_pieces(c);
    (void)pthread_mutex_lock(&crew->lock);
    crew->chore = NULL;
    if (--crew->working == 0) (void)pthread_cond_signal(&crew->left);
  }
  (void)pthread_mutex_unlock(&crew->lock);
  return NULL;
}

// Signals must reach a thread that they can interrupt. If the system has no more threads to give, fewer do the work.
static void start_threads(struct ep_crew *crew) {
  sigset_t all, usual;
  (void)sigfillset(&all);
  (void)pthread_sigmask(SIG_SETMASK, &all, &usual);
  while (crew->started + 1 < crew->size && pthread_create(&crew->threads[crew->started], NULL, serve, crew) == 0)
    crew->started++;
  crew->size = crew->started + 1;
  (void)pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

static void do_together(struct ep_crew *crew, chore *c) {
  if (crew->started + 1 < crew->size) start_threads(crew);
  (void)pthread_mutex_lock(&crew->lock);
  crew->chore = c;
  (void)pthread_mutex_unlock(&crew->lock);
  (void)pthread_cond_broadcast(&crew->posted);
  take_pieces(c);
  (void)pthread_mutex_lock(&crew->lock);
  crew->chore = NULL;
  while (crew->working) (void)pthread_cond_wait(&crew->left, &crew->lock);
  (void)pthread_mutex_unlock(&crew->lock);
}

ep_status ep_hire_crew(ep_device *device, int threads) {
  if (device->is_gpu || threads < 2) return EP_OK;
  EP_TRY(EP_LASTING(device, device->crew, 1));
  *device->crew = (struct ep_crew){.size = threads < EP_LARGEST_CREW ? threads : EP_LARGEST_CREW,
                                   .is_eager = ep_tunable("EDGEPACK_EAGER_THREADS", 0),
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .posted = PTHREAD_COND_INITIALIZER,
                                   .left = PTHREAD_COND_INITIALIZER};
  return EP_OK;
}

void ep_dismiss_crew(ep_device *device) {
  struct ep_crew *crew = device->crew;
  if (!crew) return;
  (void)pthread_mutex_lock(&crew->lock);
  crew->is_dismissed = true;
  (void)pthread_mutex_unlock(&crew->lock);
  (void)pthread_cond_broadcast(&crew->posted);
  while (crew->started) (void)pthread_join(crew->threads[--crew->started], NULL);
  device->crew = NULL;
}

static uint64_t nanoseconds(void) {
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t size_piece(uint64_t count, uint64_t pieces) {
  const uint64_t size = ep_ceil_div(count, pieces);
  return size < EP_LANES ? size : size / EP_LANES * EP_LANES;
}

void ep_share_items(const ep_device *device, uint64_t count, ep_item_loop *loop, const void *arguments) {
  struct ep_crew *crew = device->crew;
  if (!crew || count < 2) {
    loop(0, count, arguments);
    return;
  }
  const uint64_t start = nanoseconds();
  uint64_t done = 0;
  // The first items may have nothing to do, so the trial goes on, in doubling pieces.
  for (uint64_t size = size_piece(count, TRIAL_SHARE); done < count && !crew->is_eager; size *= 2) {
    loop(done, ep_min(done + size, count), arguments);
    done = ep_min(done + size, count);
    if ((nanoseconds() - start) * ((count - done) / done) > WORTH_NANOSECONDS) break;
  }
  if (done < count)
    do_together(crew, &(chore){loop, arguments, count,
                               size_piece(count - done, (uint64_t)crew->size * PIECES_PER_THREAD), done});
}

ep_parts ep_cut_into_parts(const ep_device *device, uint64_t elements) {
  const struct ep_crew *crew = device->crew;
  return (ep_parts){elements,
                    crew ? ep_clamp(elements / (crew->is_eager ? 1 : LEAST_PART), 1, 2 * (uint64_t)crew->size) : 1};
}

typedef struct {
  ep_parts parts;
  ep_part_loop *loop;
  void *context;
} parted_work;

static void run_parts(uint64_t first, uint64_t end, const void *arguments) {
  const parted_work *w = arguments;
  for (uint64_t part = first; part < end; part++)
    w->loop(part, w->parts.elements * part / w->parts.count, w->parts.elements * (part + 1) / w->parts.count,
            w->context);
}

void ep_share_parts(const ep_device *device, ep_parts parts, ep_part_loop *loop, void *context) {
  if (parts.count == 1)
    loop(0, 0, parts.elements, context);
  else
    do_together(device->crew, &(chore){run_parts, &(parted_work){parts, loop, context}, parts.count, 1, 0});
}
