#include "io/input/stream/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system/access.h"
#include "io/system/positioned.h"
#include "io/system/signals.h"
#include "kernels/runtime/portable.h"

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

const char *ep_shown_name(const char *path) {
  return strcmp(path, "-") == 0 ? "stdin" : path;
}

ep_status ep_input_changed(const char *name, ep_error *error) {
  return EP_FAIL(error, "%s changed while it was read, or is not the same file on every node; ingest a finished copy",
                 name);
}

ep_status ep_read_at(int descriptor, const char *name, uint8_t *to, uint64_t size, uint64_t offset, ep_error *error) {
  const int64_t got = ep_read_spans(descriptor, &(struct iovec){to, size}, 1, offset);
  if (got < 0) return EP_FAIL(error, "cannot read %s: %s", name, strerror(errno));
  return (uint64_t)got < size ? ep_input_changed(name, error) : EP_OK;
}

uint64_t ep_whole_lines(const uint8_t *text, uint64_t size) {
  while (size && text[size - 1] != '\n' && text[size - 1] != '\r') size--;
  return size;
}

// MPICH's mpiexec gives up once the pipe to rank 0 is full, and the input then seems to end. Less than a pipe holds is
// safe.
enum { MOST_RELAYED = 60 << 10 };

static ep_status refuse_relay(ep_error *error) {
  return EP_MISUSE(error,
                   "MPICH's mpiexec can't pass on more than %d KiB of stdin safely; write to a named pipe instead: "
                   "mkfifo log; COMMAND > log & mpiexec edgepack ingest log -o DIR",
                   MOST_RELAYED >> 10);
}

static ep_status read_file(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  ep_file_source *file = (ep_file_source *)source;
  if (file->consumed < file->magic_size) {
    *got = ep_min(room, file->magic_size - file->consumed);
    memcpy(to, file->magic + file->consumed, *got);
    file->consumed += *got;
    return EP_OK;
  }
  if (file->regular) room = ep_min(room, file->size - ep_min(file->size, file->consumed));
  *got = 0;
  if (room == 0) return EP_OK;
  while (!file->cancelled) {
    if (!file->regular) EP_TRY(ep_stop_point(error)); // a pipe may keep us waiting for ever
    const int ready = poll(&(struct pollfd){.fd = file->descriptor, .events = POLLIN}, 1, 100);
    if (ready == 0) continue;
    const ssize_t count = ready < 0 ? -1 : read(file->descriptor, to, room);
    if (count >= 0) {
      file->consumed += *got = (uint64_t)count;
      if (file->is_relayed && file->consumed >= MOST_RELAYED) return refuse_relay(error);
      return file->regular && count == 0 ? ep_input_changed(source->name, error) : EP_OK;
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

// Some file systems make a file up as it is read, and state too small a size.
static bool states_its_size(int descriptor, off_t size) {
  struct stat again;
  return pread(descriptor, &(char){0}, 1, size) <= 0 || (fstat(descriptor, &again) == 0 && again.st_size > size);
}

static ep_status start_file(const char *path, ep_file_source *file, ep_error *error) {
  const bool is_stdin = strcmp(path, "-") == 0;
  struct stat facts;
  // Opening a named pipe would wait for its writer; polling does that instead.
  file->descriptor = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
    return EP_FAIL(error, "cannot open %s: %s", path, strerror(errno));
  file->regular =
      S_ISREG(facts.st_mode) && !ep_names_a_descriptor(path) && states_its_size(file->descriptor, facts.st_size);
  struct stat standard;
  file->is_relayed = getenv("HYDI_CONTROL_FD") && S_ISFIFO(facts.st_mode) && fstat(STDIN_FILENO, &standard) == 0 &&
                     standard.st_dev == facts.st_dev && standard.st_ino == facts.st_ino;
  file->size = file->regular ? (uint64_t)facts.st_size : 0;
  uint64_t got;
  EP_TRY(ep_source_fill(&file->base, file->magic, EP_MAGIC_BYTES, &got, error));
  file->magic_size = got;
  file->consumed = 0;
  return EP_OK;
}

ep_status ep_open_file(const char *path, ep_file_source **file, ep_error *error) {
  ep_source *source;
  EP_TRY(ep_source_new((ep_source){read_file, close_file, ep_shown_name(path)}, sizeof **file, &source, error));
  const ep_status status = start_file(path, (ep_file_source *)source, error);
  if (status != EP_OK) close_file(source);
  *file = status == EP_OK ? (ep_file_source *)source : NULL;
  return status;
}
