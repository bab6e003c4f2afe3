#include "src/append/names.h"

#include <string.h>

#define DIGITS "0123456789"

static size_t unpacked_length(const char *name) {
  const char *ending = strrchr(name, '.');
  return ending && (strcmp(ending, ".gz") == 0 || strcmp(ending, ".zst") == 0) ? (size_t)(ending - name) : strlen(name);
}

bool ep_are_alike_unpacked(const char *a, const char *b) {
  const size_t length = unpacked_length(a);
  return length == unpacked_length(b) && memcmp(a, b, length) == 0;
}

bool ep_share_stem(const char *a, const char *b) {
  const size_t length = strcspn(a, ".");
  return strncmp(a, b, length) == 0 && (!b[length] || b[length] == '.' || (!a[length] && b[length] == '-'));
}

bool ep_differ_only_in_digits(const char *a, const char *b) {
  for (;; a++, b++) {
    a += strspn(a, DIGITS);
    b += strspn(b, DIGITS);
    if (*a != *b || !*a) return *a == *b;
  }
}

char ep_rotation_mark(const char *name, const char *log) {
  const size_t length = strlen(log), end = unpacked_length(name);
  if (end <= length + 1 || strncmp(name, log, length) != 0 || !strchr(".-", name[length])) return 0;
  if (length + 1 + strspn(name + length + 1, DIGITS "-") != end) return 0;
  return name[length];
}
