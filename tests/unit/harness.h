// What the unit tests share: a device chosen on the command line, and seeded random numbers.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "kernels/runtime/crew.h"

enum { SKIPPED = 77 };

static ep_device the_device, *const device = &the_device;
static ep_error the_error;

#define OK(call)                                                                                                       \
  do {                                                                                                                 \
    if ((call) != EP_OK) {                                                                                             \
      fail_msg("%s", the_error.message);                                                                               \
      abort();                                                                                                         \
    }                                                                                                                  \
  } while (0)

// SplitMix64.
static inline uint64_t random_word(uint64_t *state) {
  uint64_t x = *state += UINT64_C(0x9E3779B97F4A7C15);
  x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
  return x ^ x >> 31;
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit) {
  return limit ? random_word(state) % limit : 0;
}

static inline void clear_scratch(void) {
  ep_rewind_scratch(device, (ep_scratch_mark){0});
}

static inline int compare_words(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

// Usage: PROGRAM cpu|threads|cuda [PATTERN]
static inline int run_suite(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
  const bool cuda = argc > 1 && strcmp(argv[1], "cuda") == 0;
  if (ep_device_open(device, cuda ? EP_BACKEND_CUDA : EP_BACKEND_CPU, 0, &the_error) != EP_OK) {
    printf("%s: %s\n", device->is_absent ? "skipped" : "failed", the_error.message);
    return device->is_absent ? SKIPPED : 1;
  }
  if (argc > 1 && strcmp(argv[1], "threads") == 0 &&
      (setenv("EDGEPACK_EAGER_THREADS", "1", 1) != 0 || ep_hire_crew(device, 3) != EP_OK))
    return 1;
  if (argc > 2) cmocka_set_test_filter(argv[2]);
  const int failed = _cmocka_run_group_tests(argv[0], tests, count, NULL, NULL);
  ep_device_close(device);
  return failed != 0;
}

#define SUITE(...)                                                                                                     \
  int main(int argc, char **argv) {                                                                                    \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                                                                   \
    return run_suite(argc, argv, tests, sizeof tests / sizeof *tests);                                                 \
  }
#define TEST cmocka_unit_test
