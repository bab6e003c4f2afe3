#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/stop.h"
#include "kernels/element/portable.h"

ep_status ep_source_fill(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  uint64_t piece = 1;
  for (*got = 0; *got < room && piece; *got += piece)
    EP_TRY(source->read(source, to + *got, room - *got, &piece, error));
  return EP_OK;
}

ep_status ep_source_new(ep_source base, uint64_t size, ep_source **source, ep_error *error) {
  *source = calloc(1, size);
  if (!*source) return EP_FAIL(error, "out of host memory while opening %s; ask for more memory", base.name);
  **source = base;
  return EP_OK;
}

static ep_status read_file(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  ep_file_source *file = (ep_file_source *)source;
  if (file->consumed < file->magic_size) {
    *got = ep_min(room, file->magic_size - file->consumed);
    memcpy(to, file->magic + file->consumed, *got);
    file->consumed += *got;
    return EP_OK;
  }
  while (!file->cancelled) {
    if (!file->regular) EP_TRY(ep_stop_point(error)); // a pipe may keep us waiting for ever
    const int ready = poll(&(struct pollfd){.fd = file->descriptor, .events = POLLIN}, 1, 100);
    if (ready == 0) continue;
    const ssize_t count = ready < 0 ? -1 : read(file->descriptor, to, room);
    if (count >= 0) {
      file->consumed += *got = (uint64_t)count;
      return EP_OK;
    }
    if (errno != EINTR && errno != EAGAIN) return EP_FAIL(error, "cannot read %s: %s", source->name, strerror(errno));
  }
  return EP_FAIL(error, "reading %s was cancelled", source->name);
}

static void close_file(ep_source *source) {
  const ep_file_source *file = (ep_file_source *)source;
  if (file->descriptor >= 0) (void)close(file->descriptor);
  free(source);
}

bool ep_names_a_descriptor(const char *path) {
  return strcmp(path, "-") == 0 || strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
         strncmp(path, "/proc/self/", 11) == 0;
}

static ep_status start_file(const char *path, ep_file_source *file, ep_error *error) {
  const bool is_stdin = strcmp(path, "-") == 0;
  struct stat facts;
  // Opening a named pipe would wait for its writer; polling does that instead.
  file->descriptor = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
    return EP_FAIL(error, "cannot open %s: %s", path, strerror(errno));
  file->regular = S_ISREG(facts.st_mode) && !ep_names_a_descriptor(path);
  file->size = file->regular ? (uint64_t)facts.st_size : 0;
  uint64_t got;
  EP_TRY(ep_source_fill(&file->base, file->magic, EP_MAGIC_BYTES, &got, error));
  file->magic_size = got;
  file->consumed = 0;
  return EP_OK;
}

ep_status ep_open_file(const char *path, ep_file_source **file, ep_error *error) {
  ep_source *source;
  EP_TRY(ep_source_new((ep_source){read_file, close_file, strcmp(path, "-") == 0 ? "stdin" : path}, sizeof **file,
                       &source, error));
  const ep_status status = start_file(path, (ep_file_source *)source, error);
  if (status != EP_OK) close_file(source);
  *file = status == EP_OK ? (ep_file_source *)source : NULL;
  return status;
}
