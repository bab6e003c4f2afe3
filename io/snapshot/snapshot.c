#include "io/snapshot/snapshot.h"

#include <errno.h>
#include <unistd.h>

#include "io/hdf5/heaps.h"
#include "io/snapshot/files.h"
#include "io/snapshot/folder.h"
#include "io/snapshot/read_piece.h"
#include "io/snapshot/virtual.h"
#include "kernels/query/csr_steps.h"

ep_status ep_snapshot_open(ep_device *device, const char *folder, ep_snapshot *s) {
  *s = (ep_snapshot){.device = device, .folder = folder, .porters = ep_porters_make(device, 1)};
  const char *path;
  EP_TRY(ep_lasting_text(device, &path, "%s/" EP_INDEX_NAME, folder));
  EP_TRY(ep_lasting_text(device, &s->checkpoint, "%s/" EP_CHECKPOINT_NAME, folder));
  if (!ep_holds_snapshot(folder) && ep_holds_snapshot(s->checkpoint))
    return EP_FAIL(device->error,
                   "no snapshot in %s yet, only the checkpoint of an unfinished run; finish that with --resume, or see "
                   "`edgepack info %s`",
                   folder, s->checkpoint);
  if (access(path, R_OK) != 0)
    return EP_FAIL(device->error, "no snapshot in %s: %s: %s; name the folder that `ingest -o` wrote", folder, path,
                   strerror(errno));
  EP_TRY(ep_open_index(&s->index, path, device->error));
  EP_TRY(ep_read_manifest(device, &s->index, &s->manifest));
  EP_TRY(EP_LASTING(device, s->shard_paths, ep_file_count(&s->manifest)));
  for (uint64_t k = 0; k < ep_file_count(&s->manifest); k++)
    EP_TRY(ep_lasting_text(device, &s->shard_paths[k], "%s/%s", folder, ep_file_name(&s->manifest, k)));
  return EP_LASTING(device, s->coded, ep_all_columns(&s->manifest));
}

void ep_snapshot_close(ep_snapshot *s) {
  for (uint32_t c = 0; s->coded && c < ep_all_columns(&s->manifest); c++) {
    ep_buffer_free(s->device, &s->coded[c].cells);
    ep_buffer_free(s->device, &s->coded[c].bytes);
    ep_buffer_free(s->device, &s->coded[c].codes.memory);
  }
  ep_porters_free(&s->porters);
  ep_h5_abandon(&s->shard);
  ep_h5_abandon(&s->index);
}

bool ep_is_whole_snapshot(ep_device *device, const char *folder) {
  ep_snapshot s;
  bool is_whole = ep_snapshot_open(device, folder, &s) == EP_OK;
  for (uint64_t k = 0; is_whole && k < ep_file_count(&s.manifest); k++)
    is_whole = ep_check_shard(&s, k, &(uint64_t){0}) == EP_OK;
  ep_snapshot_close(&s);
  return is_whole;
}

static ep_status guard_own_files(const ep_snapshot *s, const char *output) {
  const char *input = NULL;
  bool is_own = ep_same_file(output, s->index.path);
  for (uint64_t k = 0; k < ep_file_count(&s->manifest); k++) is_own |= ep_same_file(output, s->shard_paths[k]);
  if (is_own) return EP_MISUSE(s->device->error, "%s is a snapshot's own file; name another", output);
  EP_TRY(ep_find_replaced_input(s->device, &s->manifest.inputs, output, &input));
  for (uint64_t k = 0; k < s->manifest.run.paths.count && !input; k++) { // with a list of vertices, or yet to be read
    const char *path = s->manifest.run.paths.items[k];
    if (!ep_names_a_descriptor(path) && ep_same_file(output, path)) input = path;
  }
  return input ? EP_MISUSE(s->device->error, "writing %s would overwrite an input of %s, %s; name another file", output,
                           s->folder, input)
               : EP_OK;
}

ep_status ep_guard_snapshot_files(const ep_snapshot *s, const char *output) {
  ep_snapshot checkpoint;
  EP_TRY(guard_own_files(s, output));
  if (!ep_holds_snapshot(s->checkpoint)) return EP_OK;
  const ep_status status =
      ep_snapshot_open(s->device, s->checkpoint, &checkpoint) == EP_OK ? guard_own_files(&checkpoint, output) : EP_OK;
  ep_snapshot_close(&checkpoint);
  return status;
}

ep_status ep_snapshot_require(const ep_snapshot *s, bool holds, const char *object, const char *otherwise) {
  return holds ? EP_OK
               : EP_FAIL(s->device->error, "the snapshot in %s is damaged: %s %s; restore it from a copy", s->folder,
                         object, otherwise);
}

static ep_status open_shard(ep_snapshot *s, uint64_t shard, ep_h5 **h5) {
  *h5 = ep_is_single_file(&s->manifest) ? &s->index : &s->shard;
  if (*h5 == &s->index || (s->shard.path && strcmp(s->shard.path, s->shard_paths[shard]) == 0)) return EP_OK;
  ep_h5_abandon(&s->shard);
  if (access(s->shard_paths[shard], F_OK) != 0)
    return EP_FAIL(s->device->error, "the shard %s is missing; a snapshot is its whole folder, so copy all of it",
                   s->shard_paths[shard]);
  return ep_h5_open(&s->shard, s->shard_paths[shard], EP_H5_READ, s->device->error);
}

ep_status ep_check_shard(ep_snapshot *s, uint64_t shard, uint64_t *bytes) {
  ep_h5 *h5;
  hsize_t size = 0, index_size = 0;
  if (shard == 0) ep_h5_ok(&s->index, H5Fget_filesize(s->index.file, &index_size), "the size");
  EP_TRY(s->index.status);
  EP_TRY(open_shard(s, shard, &h5));
  if (h5 != &s->index && (shard == 0 || strcmp(s->shard_paths[shard - 1], s->shard_paths[shard]) != 0))
    ep_h5_ok(h5, H5Fget_filesize(h5->file, &size), "the size");
  *bytes += size + index_size;
  return ep_check_presence(s->device, h5, &s->manifest, shard);
}

ep_status ep_find_array(const ep_snapshot *s, const char *path, const ep_array_entry **array) {
  *array = ep_listed_array(&s->manifest, path);
  return ep_snapshot_require(s, *array != NULL, path, "is missing");
}

static ep_status read_array(ep_snapshot *s, const char *path, uint64_t first, uint64_t count, bool narrow,
                            void *pointer) {
  const ep_array_entry *array;
  EP_TRY(ep_find_array(s, path, &array));
  EP_TRY(ep_snapshot_require(s, first <= ep_array_length(array) && count <= ep_array_length(array) - first, path,
                             "is too short"));
  EP_TRY(ep_snapshot_require(s, !narrow || array->element == EP_I64, path, "is not of int64"));
  const uint64_t width = narrow ? sizeof(uint32_t) : ep_element_memory(array->element);
  uint8_t *values;
  EP_TRY(EP_SCRATCH(s->device, values, count * width));
  memcpy(pointer, &values, sizeof values);
  for (uint64_t k = 0; k < array->pieces; k++) {
    const uint64_t start = array->starts[k], begin = ep_max(first, start),
                   end = ep_min(first + count, array->starts[k + 1]);
    if (begin >= end) continue;
    ep_h5 *h5 = &s->index;
    const uint64_t file = ep_file_of_piece(&s->manifest, array, k);
    if (array->pieces > 1) EP_TRY(open_shard(s, file, &h5));
    const ep_piece piece = {array->pieces > 1 ? ep_file_group(&s->manifest, file) : "", path, array->element,
                            array->starts[k + 1] - start, array->hashes[k]};
    EP_TRY(
        ep_read_piece(&s->porters, h5, &piece, begin - start, end - begin, narrow, values + (begin - first) * width));
  }
  return EP_OK;
}

ep_status ep_read_array(ep_snapshot *s, const char *path, uint64_t first, uint64_t count, void *pointer) {
  return read_array(s, path, first, count, false, pointer);
}

ep_status ep_require_no_faults(ep_snapshot *s, const uint64_t *faults, const char *object, const char *otherwise) {
  uint64_t found;
  EP_TRY(ep_fetch(s->device, &found, faults, sizeof found));
  return ep_snapshot_require(s, found == 0, object, otherwise);
}

ep_status ep_require_order(ep_snapshot *s, ep_order_args a, uint64_t count, const char *object) {
  EP_TRY(EP_FILLED(s->device, a.faults, 0, 1));
  EP_TRY(ep_run_count_descents(s->device, count ? count - 1 : 0, &a));
  return ep_require_no_faults(s, a.faults, object, "is out of order");
}

static ep_status read_strings(ep_snapshot *s, const char *group, uint64_t first, uint64_t count, ep_column *column,
                              uint64_t *size) {
  const ep_path path = ep_member_path(group, "/offsets");
  uint64_t *offsets, begin, end;
  EP_TRY(ep_read_array(s, path.text, first, count + 1, &offsets));
  EP_TRY(ep_require_order(
      s, (ep_order_args){.values.cells = offsets, .kind = EP_UINT64, .largest_rise = ep_low_bits(EP_LENGTH_BITS)},
      count + 1, path.text));
  EP_TRY(ep_fetch(s->device, &begin, offsets, sizeof begin));
  EP_TRY(ep_fetch(s->device, &end, offsets + count, sizeof end));
  *size = end - begin;
  EP_TRY(ep_read_array(s, ep_member_path(group, "/bytes").text, begin, *size, &column->bytes));
  EP_TRY(EP_SCRATCH(s->device, column->cells, count));
  return ep_point_at_strings(s->device, offsets, count, 0 - begin, column->cells);
}

ep_status ep_read_plain(ep_snapshot *s, const char *group, ep_kind kind, uint64_t first, uint64_t count,
                        ep_column *column, uint64_t *string_bytes) {
  *column = (ep_column){0};
  *string_bytes = 0;
  if (kind == EP_STRING)
    EP_TRY(read_strings(s, group, first, count, column, string_bytes));
  else
    EP_TRY(ep_read_array(s, ep_member_path(group, ep_values_member(kind)).text, first, count, &column->cells));
  EP_TRY(ep_read_array(s, ep_member_path(group, "/mask").text, first, count, &column->nulls));
  return ep_run_blank_nulls(s->device, count, &(ep_blank_args){*column, 0});
}

ep_status ep_read_ids(ep_snapshot *s, uint64_t first, uint64_t count, ep_column *ids) {
  EP_TRY(ep_read_plain(s, "/vertices/id", ep_id_kind(&s->manifest.schema), first, count, ids, &(uint64_t){0}));
  if (!s->manifest.erased) ids->nulls = NULL;
  return EP_OK;
}

ep_status ep_read_vertex_column(ep_snapshot *s, const ep_vertex_column *column, uint64_t first, uint64_t count,
                                ep_column *values) {
  return ep_read_plain(s, ep_vertex_column_path(column->name).text, column->kind, first, count, values, &(uint64_t){0});
}

ep_status ep_read_indptr(ep_snapshot *s, uint64_t first, uint64_t count, uint64_t **indptr) {
  EP_TRY(ep_read_array(s, "/edges/indptr", first, count, indptr));
  return ep_require_order(s, (ep_order_args){.values.cells = *indptr, .kind = EP_UINT64}, count, "/edges/indptr");
}

// The last row that starts at or before the edge. Once the search is down to a few chunks it reads them whole.
static ep_status find_row(ep_snapshot *s, uint64_t edge, uint64_t *row) {
  const ep_scratch_mark mark = ep_mark_scratch(s->device);
  uint64_t count = s->manifest.vertices + 1, *values, *host;
  for (*row = 0; count > 4 * (uint64_t)EP_CHUNK_VALUES; count -= count / 2) {
    EP_TRY(ep_read_array(s, "/edges/indptr", *row + count / 2, 1, &values));
    EP_TRY(EP_DOWNLOAD(s->device, host, values, 1));
    if (*host <= edge) *row += count / 2;
  }
  EP_TRY(ep_read_array(s, "/edges/indptr", *row, count, &values));
  EP_TRY(EP_DOWNLOAD(s->device, host, values, count));
  *row += ep_last_at_most(host, count, edge);
  ep_rewind_scratch(s->device, mark);
  return EP_OK;
}

ep_status ep_read_keys(ep_snapshot *s, uint64_t first, uint64_t count, uint64_t **keys) {
  EP_TRY(EP_SCRATCH(s->device, *keys, count));
  if (count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(s->device);
  ep_csr_args a = {.keys = *keys, .first_edge = first, .vertices = s->manifest.vertices};
  uint64_t last_row, *indptr;
  EP_TRY(find_row(s, first, &a.first_row));
  EP_TRY(find_row(s, first + count - 1, &last_row));
  a.rows = last_row + 1 - a.first_row;
  EP_TRY(ep_read_indptr(s, a.first_row, a.rows, &indptr));
  a.indptr = indptr;
  EP_TRY(read_array(s, "/edges/indices", first, count, true, &a.indices));
  EP_TRY(EP_FILLED(s->device, a.faults, 0, 1));
  EP_TRY(ep_run_join_key(s->device, count, &a));
  EP_TRY(ep_require_no_faults(s, a.faults, "/edges", "names a vertex that doesn't exist"));
  EP_TRY(ep_require_order(s,
                          (ep_order_args){.values.cells = *keys,
                                          .kind = EP_UINT64,
                                          .strictly = !ep_has_parallel_edges(&s->manifest.schema)},
                          count, "/edges/indices"));
  ep_rewind_scratch(s->device, mark);
  return EP_OK;
}

ep_status ep_read_row_groups(ep_snapshot *s, uint32_t c, uint64_t first, uint64_t count, ep_stats **groups) {
  ep_stats *stored;
  EP_TRY(ep_read_array(
      s, ep_column_path(ep_homes_of(&s->manifest, c)->row_groups, ep_spec_of(&s->manifest, c)->name, "").text,
      first * EP_STATS_WORDS, count * EP_STATS_WORDS, &stored));
  return EP_DOWNLOAD(s->device, *groups, stored, count);
}
