// Limits that tests lower through the environment, so that small inputs reach every path.
#pragma once

#include <stdint.h>
#include <stdlib.h>

// The variable's value if it is a positive number, else `usual`.
static inline uint64_t ep_tunable(const char *variable, uint64_t usual) {
  const char *text = getenv(variable);
  const long long value = text ? strtoll(text, NULL, 10) : 0;
  return value > 0 ? (uint64_t)value : usual;
}
