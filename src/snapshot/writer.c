#include "src/snapshot/writer.h"

#include "io/snapshot/files.h"
#include "io/snapshot/folder.h"
#include "io/snapshot/virtual.h"
#include "kernels/array/steps.h"
#include "kernels/query/csr_steps.h"
#include "kernels/runtime/tunable.h"
#include "src/exchange/exchange.h"

// A reader of the virtual datasets opens every file, which with those of ids may be twice as many, and 1,024
// descriptors is a common limit.
enum { MOST_SHARD_FILES = 256, ARRAYS_PER_COLUMN = 7, OTHER_ARRAYS = 5 + EP_MAX_HISTORY_COLUMNS };

// A file takes its writes one at a time, so a rank with many edges writes several. Fewer edges are not worth a file.
enum { LEAST_SHARD_EDGES = 1 << 23 };

static void plan_files(ep_writer *w, bool single_file) {
  const uint64_t ranks = (uint64_t)w->comm->size, most = ep_tunable("EDGEPACK_SHARD_FILES", MOST_SHARD_FILES),
                 worth = w->manifest->edges / ranks / ep_tunable("EDGEPACK_SHARD_EDGES", LEAST_SHARD_EDGES);
  w->most_files = most;
  w->shards = single_file ? 1 : ep_clamp(ep_min(worth, most / ranks), 1, EP_MOST_FILLINGS);
  w->sharing = single_file ? 1 : (int)ep_ceil_div(ranks, most);
  w->single_file = single_file || ranks * w->shards == 1;
}

static uint64_t first_shard(const ep_writer *w) {
  return (uint64_t)w->comm->rank * w->shards;
}

static ep_status name_shards(ep_writer *w, const char *folder) {
  ep_device *device = w->comm->device;
  ep_shard_table *shards = &w->manifest->shards;
  const uint64_t count = shards->files.count = shards->groups.count = (uint64_t)w->comm->size * w->shards;
  w->named_files = count;
  EP_TRY(EP_LASTING(device, shards->files.items, count));
  EP_TRY(EP_LASTING(device, shards->groups.items, count));
  EP_TRY(EP_LASTING(device, shards->hashes, count));
  for (uint64_t s = 0; s < count; s++) {
    shards->files.items[s] = EP_INDEX_NAME;
    shards->groups.items[s] = "";
    if (!w->single_file)
      EP_TRY(ep_shard_name(device, w->manifest->token, s / (uint64_t)w->sharing, &shards->files.items[s]));
    if (w->sharing > 1) EP_TRY(ep_lasting_text(device, &shards->groups.items[s], "/shard-%d", (int)s));
  }
  for (uint64_t k = 0; k < w->shards; k++)
    EP_TRY(ep_lasting_text(device, &w->shard_paths[k], "%s/%s", folder, shards->files.items[first_shard(w) + k]));
  return ep_draft_path(device, folder, w->manifest->token, &w->draft_path);
}

static ep_status first_failure(ep_status status, ep_h5 *h5) {
  if (status == EP_OK) return ep_h5_close(h5);
  ep_h5_abandon(h5);
  return status;
}

// A rank's own files stay open. One that ranks share is closed again, so that the next sees it whole.
static ep_status end_turn(ep_writer *w) {
  return w->sharing > 1 ? ep_h5_close(w->files) : EP_OK;
}

static ep_status start_shard_files(ep_writer *w) {
  ep_comm *comm = w->comm;
  for (int turn = 0; turn < w->sharing; turn++) {
    for (uint64_t k = 0; k < w->shards && comm->rank % w->sharing == turn; k++) {
      EP_TRY(ep_h5_open(&w->files[k], w->shard_paths[k], turn ? EP_H5_APPEND : EP_H5_CREATE, comm->device->error));
      EP_TRY(ep_write_presence(comm->device, &w->files[k], w->manifest, first_shard(w) + k));
      EP_TRY(end_turn(w));
    }
    EP_TRY(ep_agree(comm, EP_OK));
  }
  return EP_OK;
}

ep_status ep_writer_start(ep_writer *w, ep_job *job, const char *folder, bool single_file, ep_manifest *manifest) {
  ep_comm *comm = &job->comm;
  ep_device *device = comm->device;
  *w = (ep_writer){.comm = comm,
                   .manifest = manifest,
                   .folder = folder,
                   .porters = ep_porters_make(device, job->threads),
                   .round_bytes = job->window_bytes / 2 + 1};
  plan_files(w, single_file);
  EP_TRY(name_shards(w, folder));
  manifest->array_count = 0;
  EP_TRY(
      EP_LASTING(device, manifest->arrays,
                 OTHER_ARRAYS + 2 * manifest->results.count + ARRAYS_PER_COLUMN * (uint64_t)ep_all_columns(manifest)));
  if (comm->rank == 0) {
    ep_h5 h5;
    ep_status status = ep_h5_open(&h5, w->draft_path, EP_H5_CREATE, device->error);
    if (status == EP_OK && w->single_file) status = ep_write_presence(device, &h5, manifest, 0);
    EP_TRY(first_failure(status, &h5));
  }
  EP_TRY(ep_agree(comm, EP_OK));
  return w->single_file ? EP_OK : start_shard_files(w);
}

void ep_writer_free(ep_writer *w) {
  ep_porters_free(&w->porters);
  for (uint64_t k = 0; k < w->shards; k++) {
    ep_h5_abandon(&w->files[k]);
    ep_h5_abandon(&w->id_files[k]);
  }
}

// In lasting memory, with room for more.
static ep_status lengthen(ep_device *device, void *pointer, uint64_t count, uint64_t added) {
  uint64_t *old, *longer;
  memcpy(&old, pointer, sizeof old);
  EP_TRY(EP_LASTING(device, longer, count + added));
  if (count) memcpy(longer, old, count * sizeof *old);
  memcpy(pointer, &longer, sizeof longer);
  return EP_OK;
}

ep_status ep_start_id_files(ep_writer *w) {
  ep_device *device = w->comm->device;
  ep_manifest *m = w->manifest;
  ep_id_files *files = &m->id_files;
  const uint64_t kept = files->names.count, added = m->shards.files.count, mine = ep_file_count(m) + first_shard(w);
  EP_TRY(lengthen(device, &files->names.items, kept, added));
  EP_TRY(lengthen(device, &files->identities, kept, added));
  for (; files->names.count < kept + added; files->names.count++) {
    const char **name = &files->names.items[files->names.count];
    EP_TRY(ep_shard_name(device, m->token, w->named_files++, name));
    files->identities[files->names.count] = ep_hash_bytes((const uint8_t *)*name, strlen(*name), 0);
  }
  for (uint64_t k = 0; k < w->shards; k++) {
    EP_TRY(ep_lasting_text(device, &w->id_paths[k], "%s/%s", w->folder, ep_file_name(m, mine + k)));
    EP_TRY(ep_h5_open(&w->id_files[k], w->id_paths[k], EP_H5_CREATE, device->error));
    EP_TRY(ep_write_presence(device, &w->id_files[k], m, mine + k));
  }
  return EP_OK;
}

// If the dataset is `shared`, the ranks plan their parts of it together.
static ep_status plan_layout(ep_writer *w, bool shared, ep_filling *f) {
  const ep_piece *piece = &f->piece;
  // Any reader can then judge a snapshot by its statistics and its history.
  const ep_codec codec =
      strstr(piece->path, "/shards/") == piece->path || strstr(piece->path, "/history/") == piece->path
          ? (ep_codec){0}
          : w->manifest->codec;
  f->layout = ep_make_layout(piece->element, codec, piece->count);
  if (piece->element != EP_F64 || codec.kind != EP_PORTABLE) return EP_OK;
  uint64_t costs[EP_MOST_DECIMALS + 1];
  EP_TRY(ep_cost_decimals(w->comm->device, &f->layout, f->values, f->count, costs));
  if (shared) EP_TRY(ep_reduce(w->comm, costs, EP_MOST_DECIMALS + 1, EP_REDUCE_SUM));
  f->layout.decimals = ep_cheapest_decimals(costs);
  return EP_OK;
}

static ep_status write_to_index(ep_writer *w, ep_filling *f) {
  EP_TRY(plan_layout(w, false, f));
  ep_status status = ep_h5_open(f->h5, w->draft_path, EP_H5_APPEND, w->comm->device->error);
  if (status == EP_OK) status = ep_write_pieces(&w->porters, f, 1, w->round_bytes);
  return first_failure(status, f->h5);
}

static uint64_t start_of(const ep_writer *w, ep_placement placement, uint64_t count, uint64_t shard) {
  return placement.starts && shard < w->shards ? placement.starts[shard] : count * shard / w->shards;
}

// The first filling comes with all of the rank's values.
static ep_status write_to_shards(ep_writer *w, ep_placement placement, ep_filling *fillings) {
  const ep_filling all = *fillings;
  for (uint64_t k = 0; k < w->shards; k++) {
    const uint64_t first = start_of(w, placement, all.count, k),
                   count = start_of(w, placement, all.count, k + 1) - first;
    fillings[k] = (ep_filling){
        .h5 = placement.in_id_files ? &w->id_files[k] : &w->files[k],
        .piece = {w->manifest->shards.groups.items[first_shard(w) + k], all.piece.path, all.piece.element, count, 0},
        .values = count ? (const uint8_t *)all.values + first * ep_element_memory(all.piece.element) : NULL,
        .count = count};
    EP_TRY(plan_layout(w, false, &fillings[k]));
  }
  for (int turn = 0; turn < w->sharing; turn++) {
    if (w->comm->rank % w->sharing == turn) {
      if (w->sharing > 1) EP_TRY(ep_h5_open(w->files, *w->shard_paths, EP_H5_APPEND, w->comm->device->error));
      EP_TRY(ep_write_pieces(&w->porters, fillings, w->shards, w->round_bytes));
      EP_TRY(end_turn(w));
    }
    EP_TRY(ep_agree(w->comm, EP_OK));
  }
  return EP_OK;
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
static ep_status write_shared_piece(ep_writer *w, ep_filling *f) {
  ep_comm *comm = w->comm;
  ep_device *device = comm->device;
  uint64_t *starts;
  EP_TRY(ep_offsets(comm, f->count, &starts));
  f->piece.count = starts[comm->size];
  EP_TRY(align_to_chunks(comm, starts, ep_element_memory(f->piece.element), &f->values, &f->first, &f->count));
  EP_TRY(plan_layout(w, true, f));
  EP_TRY(EP_HOST_SCRATCH(device, f->hashes, 0));
  for (int turn = 0; turn < comm->size; turn++) {
    if (turn == comm->rank && (turn == 0 || f->count)) {
      ep_status status = ep_h5_open(f->h5, w->draft_path, EP_H5_APPEND, device->error);
      if (status == EP_OK && turn == 0) status = ep_create_piece(f);
      if (status == EP_OK) status = ep_fill_pieces(&w->porters, f, 1, w->round_bytes);
      EP_TRY(first_failure(status, f->h5));
    }
    EP_TRY(ep_agree(comm, EP_OK));
  }
  EP_TRY(ep_gather_bytes(comm, f->hashes, ep_ceil_div(f->count, EP_CHUNK_VALUES) * sizeof *f->hashes, &f->hashes,
                         &starts));
  if (comm->rank != 0) return EP_OK;
  ep_status status = ep_h5_open(f->h5, w->draft_path, EP_H5_APPEND, device->error);
  if (status == EP_OK) status = ep_seal_piece(device, f);
  return first_failure(status, f->h5);
}

// An array in the index is rank 0's first piece.
static ep_status list_array(ep_writer *w, ep_placement placement, const ep_filling *fillings) {
  ep_device *device = w->comm->device;
  ep_manifest *m = w->manifest;
  struct {
    uint64_t count, hash;
  } mine[EP_MOST_FILLINGS], *all;
  for (uint64_t k = 0; k < w->shards; k++) {
    mine[k].count = fillings[k].piece.count;
    mine[k].hash = fillings[k].piece.hash;
  }
  EP_TRY(ep_allgather(w->comm, &all, mine, w->shards * sizeof *mine));
  const ep_array_entry *begun = placement.continues ? ep_listed_array(m, fillings->piece.path) : NULL;
  ep_array_entry *array = &m->arrays[begun ? (uint64_t)(begun - m->arrays) : m->array_count++];
  const uint64_t added = placement.in_index || w->single_file ? 1 : m->shards.files.count;
  if (!begun) *array = (ep_array_entry){.element = fillings->piece.element};
  EP_TRY(ep_lasting_text(device, &array->path, "%s", fillings->piece.path));
  EP_TRY(lengthen(device, &array->starts, begun ? array->pieces + 1 : 0, added + 1));
  EP_TRY(lengthen(device, &array->hashes, array->pieces, added));
  for (uint64_t k = 0; k < added; k++, array->pieces++) {
    array->starts[array->pieces + 1] = ep_array_length(array) + all[k].count;
    array->hashes[array->pieces] = all[k].hash;
  }
  for (uint64_t s = 0; s < m->shards.files.count && !placement.in_index && !placement.in_id_files; s++)
    m->shards.hashes[s] = ep_hash_word(all[w->single_file ? 0 : s].hash, m->shards.hashes[s]);
  return EP_OK;
}

ep_status ep_write_array(ep_writer *w, ep_placement placement, const char *path, ep_element element, const void *values,
                         uint64_t count) {
  ep_comm *comm = w->comm;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  ep_h5 index;
  ep_filling fillings[EP_MOST_FILLINGS] = {{&index, {"", path, element, count, 0}, .values = values, .count = count}};
  if (!placement.in_index && !w->single_file)
    EP_TRY(write_to_shards(w, placement, fillings));
  else if (!placement.in_index && comm->size > 1)
    EP_TRY(write_shared_piece(w, fillings));
  else if (comm->rank == 0)
    EP_TRY(write_to_index(w, fillings));
  EP_TRY(list_array(w, placement, fillings));
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}

static ep_status write_strings(ep_writer *w, ep_placement placement, const char *group, ep_column column,
                               uint64_t count) {
  ep_comm *comm = w->comm;
  ep_packed_strings packed;
  uint64_t *starts, first_strings[EP_MOST_FILLINGS] = {0}, first_bytes[EP_MOST_FILLINGS] = {0};
  EP_TRY(ep_pack_strings(comm->device, column, count, &packed));
  for (uint64_t k = 1; k < w->shards; k++) {
    first_strings[k] = start_of(w, placement, count, k);
    EP_TRY(ep_fetch(comm->device, &first_bytes[k], packed.offsets + first_strings[k], sizeof *first_bytes));
  }
  EP_TRY(ep_offsets(comm, packed.size, &starts));
  const ep_array_entry *begun =
      placement.continues ? ep_listed_array(w->manifest, ep_member_path(group, "/bytes").text) : NULL;
  const uint64_t base = starts[comm->rank] + (begun ? ep_array_length(begun) : 0);
  EP_TRY(ep_run_add_base(comm->device, count + 1, &(ep_count_up_args){.wide = packed.offsets, .first = base}));
  const bool writes_end = placement.in_index || (comm->rank + 1 == comm->size && !placement.in_id_files);
  placement.starts = first_strings;
  EP_TRY(
      ep_write_array(w, placement, ep_member_path(group, "/offsets").text, EP_I64, packed.offsets, count + writes_end));
  placement.starts = first_bytes;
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

ep_status ep_tabulate(ep_writer *w, const void *mine, uint64_t bytes, void *pointer) {
  uint8_t *all, *kept;
  bytes *= w->shards;
  EP_TRY(ep_allgather(w->comm, &all, mine, bytes));
  EP_TRY(EP_LASTING(w->comm->device, kept, bytes * (uint64_t)w->comm->size));
  memcpy(kept, all, bytes * (uint64_t)w->comm->size);
  memcpy(pointer, &kept, sizeof kept);
  return EP_OK;
}

static ep_status flush_shard(void *context, uint64_t shard, int thread, ep_error *error) {
  const ep_writer *w = context;
  (void)thread;
  if (w->id_paths[shard]) EP_TRY(ep_flush(w->id_paths[shard], error));
  return ep_flush(w->single_file ? w->draft_path : w->shard_paths[shard], error);
}

ep_status ep_writer_finish(ep_writer *w) {
  ep_device *device = w->comm->device;
  for (uint64_t k = 0; k < w->shards; k++) {
    EP_TRY(ep_h5_close(&w->files[k]));
    EP_TRY(ep_h5_close(&w->id_files[k]));
  }
  if (w->manifest->shards.files.count > 1)
    EP_TRY(ep_run_tasks(w->porters.threads, w->shards, flush_shard, w, device->error));
  EP_TRY(ep_agree(w->comm, EP_OK));
  if (w->comm->rank != 0) return EP_OK;
  ep_h5 h5;
  ep_status status = ep_h5_open(&h5, w->draft_path, EP_H5_APPEND, device->error);
  if (status == EP_OK) status = ep_write_virtual_arrays(device, &h5, w->manifest);
  if (status == EP_OK) status = ep_write_manifest(device, &h5, w->manifest);
  return first_failure(status, &h5);
}
