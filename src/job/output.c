#include "src/job/output.h"

#include <unistd.h>

#include "src/exchange/exchange.h"
#include "src/job/progress.h"

static ep_status open_output(ep_output *o, ep_comm *comm, const char *path, bool needs_name) {
  *o = (ep_output){.comm = comm};
  EP_TRY(ep_memstream_open(&o->text, comm->device->error));
  return comm->rank == 0 ? ep_output_file_open(comm->device, path, needs_name, &o->file) : EP_OK;
}

ep_status ep_output_open(ep_output *o, ep_comm *comm, const char *path) {
  return open_output(o, comm, path, false);
}

ep_status ep_output_open_named(ep_output *o, ep_comm *comm, const char *path) {
  return open_output(o, comm, path, true);
}

ep_status ep_output_write(ep_output *o, const void *bytes, uint64_t size) {
  ep_comm *comm = o->comm;
  uint8_t *all;
  uint64_t *offsets;
  EP_TRY(ep_gather_bytes(comm, bytes, size, &all, &offsets));
  if (o->file.stream && isatty(fileno(o->file.stream))) ep_erase_progress();
  if (comm->rank == 0 && fwrite(all, 1, offsets[comm->size], o->file.stream) != offsets[comm->size])
    return ep_output_file_failure(&o->file);
  return EP_OK;
}

ep_status ep_output_flush(ep_output *o) {
  ep_device *device = o->comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  char *text;
  uint64_t size;
  EP_TRY(ep_memstream_finish(&o->text, device, &text, &size));
  EP_TRY(ep_output_write(o, text, size));
  ep_rewind_scratch(device, mark);
  return ep_memstream_open(&o->text, device->error);
}

ep_status ep_output_check(const ep_output *o) {
  return o->file.stream && ferror(o->file.stream) ? ep_output_file_failure(&o->file) : EP_OK;
}

ep_status ep_output_finish(ep_output *o) {
  EP_TRY(ep_output_flush(o));
  EP_TRY(ep_output_check(o));
  return o->comm->rank == 0 ? ep_output_file_finish(&o->file) : EP_OK;
}

void ep_output_discard(ep_output *o) {
  ep_memstream_discard(&o->text);
  ep_output_file_discard(&o->file);
  *o = (ep_output){0};
}
