#include "src/snapshot/writer.h"

#include "io/snapshot/folder.h"
#include "io/snapshot/piece.h"
#include "io/snapshot/virtual.h"
#include "kernels/array/steps.h"
#include "kernels/query/csr_steps.h"
#include "kernels/runtime/tunable.h"
#include "src/exchange/exchange.h"

// A reader of the virtual datasets opens every file, and 1,024 descriptors is a common limit.
enum { MOST_SHARD_FILES = 256, ARRAYS_PER_COLUMN = 7, OTHER_ARRAYS = 5 + EP_MAX_HISTORY_COLUMNS };

static ep_status name_shards(ep_writer *w, const char *folder) {
  ep_device *device = w->comm->device;
  ep_shard_table *shards = &w->manifest->shards;
  const uint64_t ranks = (uint64_t)w->comm->size;
  shards->files.count = shards->groups.count = ranks;
  EP_TRY(EP_LASTING(device, shards->files.items, ranks));
  EP_TRY(EP_LASTING(device, shards->groups.items, ranks));
  EP_TRY(EP_LASTING(device, shards->hashes, ranks));
  for (int r = 0; r < w->comm->size; r++) {
    shards->files.items[r] = EP_INDEX_NAME;
    shards->groups.items[r] = "";
    if (!w->single_file)
      EP_TRY(ep_shard_name(device, w->manifest->token, (uint64_t)(r / w->sharing), &shards->files.items[r]));
    if (w->sharing > 1) EP_TRY(ep_lasting_text(device, &shards->groups.items[r], "/shard-%d", r));
  }
  EP_TRY(ep_draft_path(device, folder, w->manifest->token, &w->draft_path));
  w->shard_path = w->draft_path;
  return !w->single_file ? ep_lasting_text(device, &w->shard_path, "%s/%s", folder, shards->files.items[w->comm->rank])
                         : EP_OK;
}

static ep_status first_failure(ep_status status, ep_h5 *h5) {
  if (status == EP_OK) return ep_h5_close(h5);
  ep_h5_abandon(h5);
  return status;
}

ep_status ep_writer_start(ep_writer *w, ep_comm *comm, const char *folder, bool single_file, ep_manifest *manifest) {
  ep_device *device = comm->device;
  *w = (ep_writer){.comm = comm,
                   .manifest = manifest,
                   .staging.memory = EP_PINNED_MEMORY,
                   .single_file = single_file || comm->size == 1,
                   .sharing = single_file ? 1
                                          : (int)ep_ceil_div((uint64_t)comm->size,
                                                             ep_tunable("EDGEPACK_SHARD_FILES", MOST_SHARD_FILES))};
  EP_TRY(name_shards(w, folder));
  manifest->array_count = 0;
  EP_TRY(EP_LASTING(device, manifest->arrays,
                    OTHER_ARRAYS + 2 * manifest->results.count +
                        ARRAYS_PER_COLUMN * (uint64_t)manifest->schema.column_count));
  ep_h5 h5;
  if (comm->rank == 0 && !w->single_file)
    EP_TRY(first_failure(ep_h5_open(&h5, w->draft_path, EP_H5_CREATE, device->error), &h5));
  EP_TRY(ep_agree(comm, EP_OK));
  for (int turn = 0; turn < w->sharing; turn++) {
    if (w->single_file ? comm->rank == 0 : comm->rank % w->sharing == turn) {
      ep_status status = ep_h5_open(&h5, w->shard_path, turn ? EP_H5_APPEND : EP_H5_CREATE, device->error);
      if (status == EP_OK) status = ep_write_presence(device, &h5, manifest, (uint64_t)comm->rank);
      EP_TRY(first_failure(status, &h5));
    }
    EP_TRY(ep_agree(comm, EP_OK));
  }
  return EP_OK;
}

void ep_writer_free(ep_writer *w) {
  if (w->comm) ep_buffer_free(w->comm->device, &w->staging);
}

// If the dataset is `shared`, the ranks plan their parts of it together.
static ep_status plan(ep_writer *w, const ep_piece *piece, const void *values, uint64_t count, bool shared,
                      ep_encoder *encoder) {
  // Any reader can then judge a snapshot by its statistics and its history.
  const ep_codec codec =
      strstr(piece->path, "/shards/") == piece->path || strstr(piece->path, "/history/") == piece->path
          ? (ep_codec){0}
          : w->manifest->codec;
  ep_array_layout layout = ep_make_layout(piece->element, codec, piece->count);
  if (piece->element == EP_F64 && codec.kind == EP_PORTABLE) {
    uint64_t costs[EP_MOST_DECIMALS + 1];
    EP_TRY(ep_cost_decimals(w->comm->device, &layout, values, count, costs));
    if (shared) EP_TRY(ep_reduce(w->comm, costs, EP_MOST_DECIMALS + 1, EP_REDUCE_SUM));
    layout.decimals = ep_cheapest_decimals(costs);
  }
  return ep_plan_encoding(w->comm->device, &layout, values, count, encoder);
}

// The file is closed again, so that the next rank that shares it sees it whole.
static ep_status write_piece(ep_writer *w, const char *file, ep_piece *piece, const void *values) {
  ep_encoder encoder;
  ep_h5 h5;
  EP_TRY(plan(w, piece, values, piece->count, false, &encoder));
  ep_status status = ep_h5_open(&h5, file, EP_H5_APPEND, w->comm->device->error);
  if (status == EP_OK) status = ep_write_piece(w->comm->device, &h5, piece, &encoder, &w->staging);
  return first_failure(status, &h5);
}

// Each rank hands the elements before its first chunk border to the rank that starts that chunk.
static ep_status align_to_chunks(ep_comm *comm, const uint64_t *starts, uint64_t width, const void **values,
                                 uint64_t *first, uint64_t *count) {
  const uint64_t total = starts[comm->size];
  uint64_t *sent, *received;
  EP_TRY(EP_HOST_SCRATCH(comm->device, sent, (uint64_t)comm->size + 1));
  for (int r = 0; r <= comm->size; r++) {
    const uint64_t border = ep_min(total, ep_ceil_div(starts[r], EP_CHUNK_VALUES) * EP_CHUNK_VALUES);
    if (r == comm->rank) *first = border;
    sent[r] = ep_clamp(border, starts[comm->rank], starts[comm->rank + 1]) - starts[comm->rank];
  }
  EP_TRY(ep_exchange(comm, *values, sent, sent + 1, width, (void *)values, &received));
  *count = received[comm->size];
  return EP_OK;
}

// One dataset from all ranks. Each encodes its own chunks, once, and they write in turn.
static ep_status write_shared_piece(ep_writer *w, ep_piece *piece, const void *values) {
  ep_comm *comm = w->comm;
  ep_device *device = comm->device;
  ep_encoder encoder;
  ep_h5 h5;
  uint64_t *starts, *hashes, *all_hashes, first = 0, count;
  EP_TRY(ep_offsets(comm, piece->count, &starts));
  piece->count = starts[comm->size];
  EP_TRY(align_to_chunks(comm, starts, ep_element_memory(piece->element), &values, &first, &count));
  EP_TRY(plan(w, piece, values, count, true, &encoder));
  EP_TRY(EP_HOST_SCRATCH(device, hashes, encoder.chunk_count));
  for (int turn = 0; turn < comm->size; turn++) {
    if (turn == comm->rank && (turn == 0 || count)) {
      ep_status status = ep_h5_open(&h5, w->draft_path, EP_H5_APPEND, device->error);
      if (status == EP_OK && turn == 0) status = ep_create_piece(&h5, piece, &encoder.layout);
      if (status == EP_OK) status = ep_fill_piece(device, &h5, piece, first, &encoder, &w->staging, hashes);
      EP_TRY(first_failure(status, &h5));
    }
    EP_TRY(ep_agree(comm, EP_OK));
  }
  EP_TRY(ep_gather_bytes(comm, hashes, encoder.chunk_count * sizeof *hashes, &all_hashes, &starts));
  if (comm->rank != 0) return EP_OK;
  ep_status status = ep_h5_open(&h5, w->draft_path, EP_H5_APPEND, device->error);
  if (status == EP_OK) status = ep_seal_piece(device, &h5, piece, &encoder.layout, all_hashes);
  return first_failure(status, &h5);
}

ep_status ep_write_array(ep_writer *w, ep_placement placement, const char *path, ep_element element, const void *values,
                         uint64_t count) {
  ep_comm *comm = w->comm;
  ep_manifest *m = w->manifest;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  const bool in_shards = placement == EP_IN_SHARDS && !w->single_file;
  ep_piece piece = {in_shards ? m->shards.groups.items[comm->rank] : "", path, element, count, 0};
  if (placement == EP_IN_SHARDS && w->single_file && comm->size > 1)
    EP_TRY(write_shared_piece(w, &piece, values));
  else if (!in_shards && comm->rank == 0)
    EP_TRY(write_piece(w, w->draft_path, &piece, values));
  for (int turn = 0; in_shards && turn < w->sharing; turn++) {
    if (comm->rank % w->sharing == turn) EP_TRY(write_piece(w, w->shard_path, &piece, values));
    EP_TRY(ep_agree(comm, EP_OK));
  }
  uint64_t *starts, *hashes;
  ep_array_entry *array = &m->arrays[m->array_count++];
  *array = (ep_array_entry){.element = element, .pieces = in_shards ? (uint64_t)comm->size : 1};
  EP_TRY(ep_offsets(comm, piece.count, &starts));
  EP_TRY(EP_ALLGATHER(comm, hashes, &piece.hash));
  EP_TRY(ep_lasting_text(comm->device, &array->path, "%s", path));
  EP_TRY(EP_LASTING(comm->device, array->starts, array->pieces + 1));
  EP_TRY(EP_LASTING(comm->device, array->hashes, array->pieces));
  for (uint64_t k = 0; k < array->pieces; k++) {
    array->starts[k + 1] = starts[k + 1];
    array->hashes[k] = hashes[k];
  }
  for (int r = 0; r < comm->size && placement == EP_IN_SHARDS; r++)
    m->shards.hashes[r] = ep_hash_word(hashes[in_shards ? r : 0], m->shards.hashes[r]);
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}

static ep_status write_strings(ep_writer *w, ep_placement placement, const char *group, ep_column column,
                               uint64_t count) {
  ep_comm *comm = w->comm;
  ep_packed_strings packed;
  uint64_t *starts;
  EP_TRY(ep_pack_strings(comm->device, column, count, &packed));
  EP_TRY(ep_offsets(comm, packed.size, &starts));
  EP_TRY(ep_run_add_base(comm->device, count + 1,
                         &(ep_count_up_args){.wide = packed.offsets, .first = starts[comm->rank]}));
  const bool writes_end = placement == EP_IN_INDEX || comm->rank + 1 == comm->size;
  EP_TRY(
      ep_write_array(w, placement, ep_member_path(group, "/offsets").text, EP_I64, packed.offsets, count + writes_end));
  return ep_write_array(w, placement, ep_member_path(group, "/bytes").text, EP_U8, packed.bytes, packed.size);
}

ep_status ep_write_plain(ep_writer *w, ep_placement placement, const char *group, ep_kind kind, ep_column column,
                         uint64_t count) {
  ep_device *device = w->comm->device;
  if (!column.nulls) EP_TRY(EP_FILLED(device, column.nulls, 0, count));
  if (ep_is_float(kind)) EP_TRY(ep_run_blank_nulls(device, count, &(ep_blank_args){column, EP_NAN}));
  if (kind == EP_STRING)
    EP_TRY(write_strings(w, placement, group, column, count));
  else
    EP_TRY(ep_write_array(w, placement, ep_member_path(group, ep_values_member(kind)).text, ep_element_of(kind),
                          column.cells, count));
  return ep_write_array(w, placement, ep_member_path(group, "/mask").text, EP_U8, column.nulls, count);
}

ep_status ep_writer_finish(ep_writer *w) {
  ep_device *device = w->comm->device;
  if (w->comm->size > 1) EP_TRY(ep_flush(w->shard_path, device->error));
  EP_TRY(ep_agree(w->comm, EP_OK));
  if (w->comm->rank != 0) return EP_OK;
  ep_h5 h5;
  ep_status status = ep_h5_open(&h5, w->draft_path, EP_H5_APPEND, device->error);
  if (status == EP_OK) status = ep_write_virtual_arrays(device, &h5, w->manifest);
  if (status == EP_OK) status = ep_write_manifest(device, &h5, w->manifest);
  return first_failure(status, &h5);
}
