#include "kernels/runtime/error.h"

#include <stdarg.h>
#include <stdio.h>

void ep_describe(ep_error *error, const char *format, ...) {
  va_list arguments;
  error->wanted_bytes = 0;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
}
