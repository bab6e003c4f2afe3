#include "io/input/formats/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "io/input/formats/open.h"
#include "io/system/access.h"

#define WILDCARDS "*?["

static size_t count_digits(const char *text) {
  return strspn(text, "0123456789");
}

int ep_compare_naturally(const char *a, const char *b) {
  int tie = 0; // of two names that differ only in their zeros
  while (*a && *b) {
    if (ep_is_digit((uint8_t)*a) && ep_is_digit((uint8_t)*b)) {
      const size_t zeros[] = {strspn(a, "0"), strspn(b, "0")};
      const size_t length = count_digits(a += zeros[0]), other = count_digits(b += zeros[1]);
      const int order = length != other ? (length > other) - (length < other) : memcmp(a, b, length);
      if (order) return order;
      if (!tie) tie = (zeros[0] < zeros[1]) - (zeros[0] > zeros[1]);
      a += length;
      b += length;
    } else if (*a != *b) {
      break;
    } else if (*a == '/' && tie) {
      return tie;
    } else {
      a++, b++;
    }
  }
  const int left = *a == '/' ? 1 : *a ? (uint8_t)*a + 1 : 0, right = *b == '/' ? 1 : *b ? (uint8_t)*b + 1 : 0;
  return left != right ? left - right : tie;
}

typedef struct {
  ep_device *device;
  const ep_search *search;
  char path[PATH_MAX]; // where it stands
  ep_bytes found;      // paths, each with a NUL
  uint64_t count;
} walk;

static ep_status cannot_open(const walk *w) {
  return EP_FAIL(w->device->error, "cannot open %.1500s: %s; check the path, its links and its permissions", w->path,
                 strerror(errno));
}

static ep_status visit(walk *w, const char *pattern, bool is_named);

// NOLINTBEGIN(misc-no-recursion): the length of a path bounds it
static ep_status visit_entry(walk *w, const char *name, const char *pattern) {
  const size_t length = strlen(w->path);
  const int more = snprintf(w->path + length, sizeof w->path - length, "%s%s",
                            length && w->path[length - 1] != '/' ? "/" : "", name);
  errno = ENAMETOOLONG;
  EP_TRY(length + (size_t)more < sizeof w->path ? visit(w, pattern, false) : cannot_open(w));
  w->path[length] = 0;
  return EP_OK;
}

// `part` is the pattern's first name, and `rest` what follows it. ** stands for any number of folders.
static ep_status visit_entries(walk *w, const char *pattern, const char *part, const char *rest) {
  struct dirent **entries;
  const int count = scandir(*w->path ? w->path : ".", &entries, NULL, alphasort);
  ep_status status = count < 0 ? cannot_open(w) : EP_OK;
  for (int k = 0; k < count; k++) {
    const char *name = entries[k]->d_name;
    const bool is_left_out =
        (strchr("._", *name) && *name != *part) || strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
    if (status == EP_OK && !is_left_out && fnmatch(part, name, 0) == 0)
      status = visit_entry(w, name, strcmp(part, "**") == 0 ? pattern : rest);
    free(entries[k]);
  }
  if (count >= 0) free(entries);
  return status;
}

static ep_status visit_folder(walk *w, const char *pattern, bool is_named) {
  const char *folder = *w->path ? w->path : ".";
  const size_t length = strcspn(pattern, "/");
  const char *rest = pattern + length + strspn(pattern + length, "/");
  char part[PATH_MAX] = "*";
  for (int k = 0; k < 2 && !is_named; k++)
    if (w->search->own_folders[k] && ep_same_file(folder, w->search->own_folders[k])) return EP_OK;
  if (!length && w->search->is_snapshot(folder))
    return EP_FAIL(w->device->error,
                   "%.1500s is the folder of a snapshot, not of logs; name it by itself to take its edges, or name the "
                   "logs with a glob, such as 'logs/*.csv'",
                   folder);
  if (length) snprintf(part, sizeof part, "%.*s", (int)length, pattern);
  if (strcmp(part, "**") == 0) EP_TRY(visit(w, rest, is_named));
  if (strcmp(part, "**") == 0 && !*rest) return EP_OK;
  return strcmp(part, ".") == 0 || strcmp(part, "..") == 0 ? visit_entry(w, part, rest)
                                                           : visit_entries(w, pattern, part, rest);
}

// An empty pattern takes everything.
static ep_status visit(walk *w, const char *pattern, bool is_named) {
  struct stat facts;
  if (stat(*w->path ? w->path : ".", &facts) != 0) return cannot_open(w);
  if (S_ISDIR(facts.st_mode)) return visit_folder(w, pattern, is_named);
  if ((*pattern && strcmp(pattern, "**") != 0) || ep_is_companion(w->path)) return EP_OK;
  if (!S_ISREG(facts.st_mode))
    return EP_FAIL(w->device->error, "%.1500s is neither a file nor a folder; name it by itself, or move it away",
                   w->path);
  ep_append_bytes(&w->found, w->path, strlen(w->path) + 1);
  w->count++;
  return ep_check_bytes(&w->found, w->device->error);
}
// NOLINTEND(misc-no-recursion)

static int compare_paths(const void *a, const void *b) {
  return ep_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

// A pattern may reach a file in several ways.
static ep_status append_in_order(const walk *w, ep_bytes *names) {
  const char **paths, *path = (const char *)w->found.data;
  if (!path) return EP_OK;
  EP_TRY(EP_HOST_SCRATCH(w->device, paths, w->count));
  for (uint64_t k = 0; k < w->count; path += strlen(path) + 1) paths[k++] = path;
  qsort(paths, w->count, sizeof *paths, compare_paths);
  for (uint64_t k = 0; k < w->count; k++)
    if (!k || strcmp(paths[k], paths[k - 1]) != 0) ep_append_bytes(names, paths[k], strlen(paths[k]) + 1);
  return ep_check_bytes(names, w->device->error);
}

// The length of a path without its last name.
static size_t cut_last_name(const char *path, size_t length) {
  while (length && path[length - 1] != '/') length--;
  return length;
}

// Naming one partition of a table gives its files the columns that naming the table would.
static uint64_t find_first_partition(const char *folder, size_t length) {
  for (size_t start = length;; start = length) {
    while (length && folder[length - 1] == '/') length--;
    const size_t end = length;
    length = cut_last_name(folder, end);
    if (!ep_is_partition(folder + length, end - length)) return start;
  }
}

ep_status ep_list_files(ep_device *device, const ep_search *search, const char *name, ep_bytes *names,
                        uint64_t *partitions_from) {
  struct stat facts;
  const char *path;
  EP_TRY(ep_locate_input(device, name, &path));
  const bool exists = stat(path, &facts) == 0, is_folder = exists && S_ISDIR(facts.st_mode);
  if (strcmp(name, "-") == 0 || strlen(name) >= PATH_MAX || (exists ? !is_folder : !strpbrk(name, WILDCARDS))) {
    *partitions_from = cut_last_name(name, strlen(name));
    ep_append_bytes(names, name, strlen(name) + 1);
    return ep_check_bytes(names, device->error);
  }
  const size_t fixed = is_folder ? strlen(name) : cut_last_name(name, strcspn(name, WILDCARDS));
  walk w = {.device = device, .search = search};
  memcpy(w.path, name, fixed);
  *partitions_from = find_first_partition(name, fixed);
  ep_status status = visit(&w, name + fixed, true);
  if (status == EP_OK && !w.count && !(is_folder && search->takes_empty_folders))
    status = EP_FAIL(device->error, "%s %s no file, but for names that start with . or _; check the path", name,
                     is_folder ? "holds" : "matches");
  if (status == EP_OK) status = append_in_order(&w, names);
  ep_free_bytes(&w.found);
  return status;
}
