#include "io/system/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool requested;

static void note_request(int signal_number) {
  (void)signal_number;
  requested = true;
}

// These calls fail only for a signal that doesn't exist.
static void claim_signals(int masking) {
  const struct sigaction action = {.sa_handler = note_request, .sa_flags = SA_RESTART};
  (void)sigaction(SIGUSR1, &action, NULL);
  (void)sigaction(SIGTERM, &action, NULL);
  sigset_t both;
  (void)sigemptyset(&both);
  (void)sigaddset(&both, SIGUSR1);
  (void)sigaddset(&both, SIGTERM);
  (void)pthread_sigmask(masking, &both, NULL);
}

void ep_hold_stop_signals(void) {
  claim_signals(SIG_BLOCK);
}

void ep_catch_stop_signals(void) {
  claim_signals(SIG_UNBLOCK);
}

bool ep_stop_requested(void) {
  return requested;
}

ep_status ep_stopped(ep_error *error) {
  ep_describe(error, "by a signal, with no new checkpoint; continue with --resume");
  return EP_STOPPED;
}

ep_status ep_stop_point(ep_error *error) {
  return requested ? ep_stopped(error) : EP_OK;
}
