// Takes over the stop signals as it is loaded, as OpenCL drivers that are built on LLVM do.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void drop(int number) {
  (void)number;
}

__attribute__((constructor)) static void load(void) {
  const struct sigaction action = {.sa_handler = drop, .sa_flags = SA_RESTART};
  if (sigaction(SIGUSR1, &action, NULL) != 0 || sigaction(SIGTERM, &action, NULL) != 0) abort();
  (void)fputs("a driver took the signals\n", stderr);
  const char *arriving = getenv("SIGNAL_WHILE_LOADING");
  if (arriving && kill(getpid(), (int)strtol(arriving, NULL, 10)) != 0) abort();
}
