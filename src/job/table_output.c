#include "src/job/table_output.h"

#include <unistd.h>

// A file system takes a file's writes one at a time, so further writers would only wait.
enum { PIECE_BYTES = 2 << 20, WRITERS = 3 };

static ep_status join_draft(ep_table_output *t) {
  ep_comm *comm = t->output.comm;
  ep_draft_handle handle = {0};
  if (comm->rank == 0) ep_make_draft_handle(&t->output.file, comm->size > 1, &handle);
  EP_TRY(ep_broadcast(comm, &handle, sizeof handle));
  t->descriptor = !*handle.path ? -1 : comm->rank == 0 ? fileno(t->output.file.stream) : ep_join_draft(&handle);
  t->owns_descriptor = comm->rank != 0 && t->descriptor >= 0;
  uint64_t lacks_it = t->descriptor < 0;
  EP_TRY(ep_reduce(comm, &lacks_it, 1, EP_REDUCE_OR));
  t->is_direct = !lacks_it;
  return EP_OK;
}

// Readers of Parquet refuse a name that stands twice.
static ep_status tell_names_apart(ep_table_encoder *e) {
  ep_output_column *columns;
  EP_TRY(EP_LASTING(e->device, columns, e->column_count));
  for (uint32_t c = 0; c < e->column_count; c++) {
    columns[c] = e->columns[c];
    for (uint32_t other = 0, copies = 0; other < c;) {
      if (strcmp(columns[other++].name, columns[c].name) != 0) continue;
      EP_TRY(ep_lasting_text(e->device, &columns[c].name, "%s_%u", e->columns[c].name, ++copies));
      other = 0;
    }
  }
  e->columns = columns;
  return EP_OK;
}

ep_status ep_table_output_start(ep_table_output *t, ep_job *job, const char *name, const ep_table_encoder *table) {
  t->encoder = *table;
  t->encoder.device = &job->device;
  t->encoder.threads = job->threads;
  t->format = table->kind.format == EP_PARQUET ? &ep_parquet_output : &ep_csv_output;
  t->name = name;
  t->staging.memory = EP_PINNED_MEMORY;
  if (table->kind.format == EP_PARQUET) EP_TRY(tell_names_apart(&t->encoder));
  return join_draft(t);
}

static ep_status write_text_piece(void *context, uint64_t piece, int thread, ep_error *error) {
  const ep_table_output *t = context;
  const ep_device *device = t->encoder.device;
  const uint64_t at = piece * PIECE_BYTES, size = ep_min(PIECE_BYTES, t->writing->text_size - at);
  uint8_t *text = (uint8_t *)t->writing->text.data + at,
          *landing = device->is_gpu ? (uint8_t *)t->staging.data + (uint64_t)thread * PIECE_BYTES : text;
  if (landing != text) EP_TRY(device->backend->copy_aside(device, landing, text, size, error));
  return ep_write_at(t->descriptor, t->name, landing, size, t->writing_at + at, error);
}

static ep_status write_parts(void *context, uint64_t task, int thread, ep_error *error) {
  (void)task, (void)thread;
  const ep_table_output *t = context;
  const ep_bytes *parts = ep_parts_of(t->writing);
  for (uint64_t k = 0, at = t->writing_at; k < t->writing->part_count; at += parts[k++].size)
    EP_TRY(ep_write_at(t->descriptor, t->name, parts[k].data, parts[k].size, at, error));
  return EP_OK;
}

static ep_status start_writing(ep_table_output *t, const ep_encoded_round *round, uint64_t offset) {
  ep_device *device = t->encoder.device;
  const uint64_t pieces = ep_ceil_div(round->text_size, PIECE_BYTES);
  EP_TRY(ep_team_wait(&t->writers, device->error));
  t->writing = round;
  t->writing_at = offset;
  if (device->is_gpu && pieces)
    EP_TRY(ep_buffer_reserve(device, &t->staging, ep_min(pieces, WRITERS) * PIECE_BYTES, 0));
  if (round->part_count)
    ep_team_start(&t->writers, 1, 1, write_parts, t);
  else
    ep_team_start(&t->writers, device->is_gpu ? WRITERS : 1, pieces, write_text_piece, t);
  return EP_OK;
}

static ep_status write_through_rank_0(ep_table_output *t, const ep_encoded_round *round) {
  ep_device *device = t->encoder.device;
  const uint64_t size = ep_encoded_size(round);
  uint8_t *bytes;
  EP_TRY(EP_HOST_SCRATCH(device, bytes, size));
  EP_TRY(ep_fetch(device, bytes, round->text.data, round->text_size));
  for (uint64_t k = 0, at = 0; k < round->part_count; at += ep_parts_of(round)[k++].size)
    if (ep_parts_of(round)[k].size) memcpy(bytes + at, ep_parts_of(round)[k].data, ep_parts_of(round)[k].size);
  return ep_output_write(&t->output, bytes, size);
}

// Gives where this rank's bytes lie in the file.
static ep_status write_round(ep_table_output *t, const ep_encoded_round *round, uint64_t rows, uint64_t *offset) {
  ep_comm *comm = t->output.comm;
  struct {
    uint64_t size, rows;
  } mine = {ep_encoded_size(round), rows}, *all;
  EP_TRY(EP_ALLGATHER(comm, all, &mine));
  for (int rank = 0; rank < comm->size; rank++) {
    if (rank == comm->rank) *offset = t->size;
    t->size += all[rank].size;
    t->rows += all[rank].rows;
    t->described += all[rank].rows > 0;
  }
  return t->is_direct ? start_writing(t, round, *offset) : write_through_rank_0(t, round);
}

static ep_status gather_descriptions(ep_table_output *t, uint64_t rows, uint64_t offset) {
  ep_comm *comm = t->output.comm;
  ep_bytes *descriptions = &t->descriptions;
  const uint64_t had = descriptions->size;
  uint64_t *starts;
  uint8_t *all;
  ep_extend_bytes(descriptions, 0);
  if (rows) t->format->describe(&t->encoder, offset, descriptions);
  EP_TRY(ep_check_bytes(descriptions, comm->device->error));
  EP_TRY(ep_gather_bytes(comm, descriptions->data + had, descriptions->size - had, &all, &starts));
  descriptions->size = had;
  if (comm->rank == 0) ep_append_bytes(descriptions, all, starts[comm->size]);
  return ep_check_bytes(descriptions, comm->device->error);
}

ep_status ep_table_output_add(ep_table_output *t, const ep_typed_column *columns, uint64_t rows) {
  ep_encoded_round *round = &t->rounds[t->turns % 2];
  uint64_t offset = 0;
  EP_TRY(t->format->encode(&t->encoder, columns, rows, t->turns++ == 0 && t->output.comm->rank == 0, round));
  EP_TRY(write_round(t, round, rows, &offset));
  return t->format->describe ? gather_descriptions(t, rows, offset) : EP_OK;
}

ep_status ep_table_output_finish(ep_table_output *t) {
  ep_comm *comm = t->output.comm;
  ep_error *error = comm->device->error;
  if (!t->turns) EP_TRY(ep_table_output_add(t, NULL, 0));
  ep_encoded_round *end = &t->rounds[t->turns % 2];
  end->text_size = 0;
  EP_TRY(ep_make_parts(end, 1, error));
  if (comm->rank == 0)
    EP_TRY(t->format->finish(&t->encoder, &t->descriptions, t->described, t->rows, ep_parts_of(end)));
  EP_TRY(write_round(t, end, 0, &(uint64_t){0}));
  EP_TRY(ep_team_wait(&t->writers, error));
  if (t->owns_descriptor) {
    t->owns_descriptor = false;
    EP_TRY(ep_leave_draft(t->descriptor, t->name, error));
  }
  return ep_output_finish(&t->output);
}

void ep_table_output_discard(ep_table_output *t) {
  ep_device *device = t->encoder.device;
  ep_team_cancel(&t->writers);
  if (t->owns_descriptor) (void)close(t->descriptor);
  for (int k = 0; k < 2; k++) ep_free_round(device, &t->rounds[k]);
  ep_buffer_free(device, &t->staging);
  ep_free_bytes(&t->descriptions);
  ep_free_encoder(&t->encoder);
  ep_output_discard(&t->output);
}
