// Status codes, and the message that travels beside them.
#pragma once

#include <stdint.h>

// The values are the program's exit statuses.
typedef enum { EP_OK = 0, EP_FAILED = 1, EP_USAGE = 2, EP_STOPPED = 75 } ep_status;

typedef struct {
  char message[2048];
  uint64_t wanted_bytes; // if the device ran out of memory, what its rank then needed in all
} ep_error;

// A failure that is known, but not reported yet. Its status is EP_OK if there is none.
typedef struct {
  ep_status status;
  ep_error error;
} ep_held_failure;

static inline ep_status ep_raise(const ep_held_failure *failure, ep_error *error) {
  if (failure->status != EP_OK) *error = failure->error;
  return failure->status;
}

__attribute__((format(printf, 2, 3))) void ep_describe(ep_error *error, const char *format, ...);

#define EP_FAIL(error, ...) (ep_describe(error, __VA_ARGS__), EP_FAILED)
#define EP_MISUSE(error, ...) (ep_describe(error, __VA_ARGS__), EP_USAGE)
#define EP_OUT_OF_HOST_MEMORY(error) EP_FAIL(error, "out of host memory; ask for more memory or use more nodes")

// Returning early leaks nothing: temporaries live in arenas, and owners are freed by whoever made them.
#define EP_TRY(call)                                                                                                   \
  do {                                                                                                                 \
    const ep_status status_ = (call);                                                                                  \
    if (status_ != EP_OK) return status_;                                                                              \
  } while (0)
