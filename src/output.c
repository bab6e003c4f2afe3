#include "src/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/folder.h"
#include "src/progress.h"

static ep_status cannot_write(const ep_output *o) {
  return EP_FAIL(o->comm->device->error, "cannot write %s: %s; check the path, its free space and its permissions",
                 o->path, strerror(errno));
}

ep_status ep_output_open(ep_output *o, ep_comm *comm, const char *path) {
  const bool is_stdout = !path || strcmp(path, "-") == 0;
  *o = (ep_output){.comm = comm, .path = is_stdout ? "to stdout" : path};
  EP_TRY(ep_draft_open(&o->text, comm->device->error));
  if (comm->rank != 0) return EP_OK;
  struct stat facts;
  if (!is_stdout && ep_names_snapshot_file(path))
    return EP_MISUSE(comm->device->error, "%s is a snapshot's own file; name another", path);
  if (!is_stdout && (lstat(path, &facts) != 0 || S_ISREG(facts.st_mode)))
    EP_TRY(ep_lasting_text(comm->device, &o->draft_path, "%s.%ld.part", path, (long)getpid()));
  o->file = is_stdout ? stdout : fopen(o->draft_path ? o->draft_path : path, "we");
  return o->file ? EP_OK : cannot_write(o);
}

ep_status ep_output_flush(ep_output *o) {
  ep_comm *comm = o->comm;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  char *text;
  uint8_t *all;
  uint64_t size, *offsets;
  EP_TRY(ep_draft_finish(&o->text, comm->device, &text, &size));
  EP_TRY(ep_gather_bytes(comm, text, size, &all, &offsets));
  if (o->file && isatty(fileno(o->file))) ep_erase_progress();
  if (comm->rank == 0 && fwrite(all, 1, offsets[comm->size], o->file) != offsets[comm->size]) return cannot_write(o);
  ep_rewind_scratch(comm->device, mark);
  return ep_draft_open(&o->text, comm->device->error);
}

ep_status ep_output_check(const ep_output *o) {
  return o->file && ferror(o->file) ? cannot_write(o) : EP_OK;
}

ep_status ep_output_finish(ep_output *o) {
  EP_TRY(ep_output_flush(o));
  EP_TRY(ep_output_check(o));
  if (o->comm->rank != 0) return EP_OK;
  FILE *file = o->file;
  o->file = NULL;
  if ((file == stdout ? fflush(file) : fclose(file)) != 0 || (o->draft_path && rename(o->draft_path, o->path) != 0))
    return cannot_write(o);
  o->draft_path = NULL;
  return EP_OK;
}

void ep_output_discard(ep_output *o) {
  ep_draft_discard(&o->text);
  if (o->file && o->file != stdout) (void)fclose(o->file);
  if (o->draft_path) (void)unlink(o->draft_path);
  *o = (ep_output){0};
}
