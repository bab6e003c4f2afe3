#include "io/snapshot/virtual.h"

#include "io/hdf5/small_values.h"
#include "io/snapshot/files.h"
#include "io/snapshot/piece.h"

#define PRESENT "/shards/present"

// Whether the file says that it holds this shard of this snapshot.
static bool visit_identity(ep_fields *f, const ep_manifest *m, uint64_t shard) {
  uint64_t identity = ep_file_identity(m, shard), stored = identity;
  ep_field_number(f, ep_member_path(ep_file_group(m, shard), "/shards").text, "identity", H5T_NATIVE_UINT64, &stored);
  return stored == identity;
}

// A single file speaks for all shards.
static uint64_t presence_count(const ep_manifest *m) {
  return ep_is_single_file(m) ? m->shards.files.count : 1;
}

ep_status ep_check_presence(ep_device *device, ep_h5 *h5, const ep_manifest *m, uint64_t shard) {
  if (ep_is_single_file(m) && shard) return EP_OK;
  ep_fields f = {h5, device, 0};
  uint64_t *present = NULL;
  if (!visit_identity(&f, m, shard))
    ep_h5_damaged(h5, "the shard", "it belongs to another snapshot, or to another place in this one");
  ep_field_table(&f, ep_member_path(ep_file_group(m, shard), PRESENT).text, H5T_NATIVE_UINT64, presence_count(m), 1,
                 &present);
  for (uint64_t k = 0; k < presence_count(m) && h5->status == EP_OK; k++)
    if (present[k] != 1) ep_h5_damaged(h5, PRESENT, "it is not 1");
  return h5->status;
}

ep_status ep_write_presence(ep_device *device, ep_h5 *h5, const ep_manifest *m, uint64_t shard) {
  uint8_t *ones;
  EP_TRY(EP_HOST_SCRATCH(device, ones, presence_count(m)));
  memset(ones, 1, presence_count(m));
  visit_identity(&(ep_fields){h5, device, 0}, m, shard);
  ep_write_dataset(h5, ep_member_path(ep_file_group(m, shard), PRESENT).text, H5T_NATIVE_UINT8, presence_count(m), 1,
                   ones);
  return h5->status;
}

// HDF5 reads a missing shard as fill values, with no error, so they must not pass for data.
static void set_fill_value(ep_h5 *h5, hid_t properties, const ep_array_entry *array) {
  const char *member = strrchr(array->path, '/');
  const bool is_float = array->element == EP_F32 || array->element == EP_F64;
  uint64_t fill =
      is_float ? EP_NAN : ep_low_bits(ep_element_bits(array->element) - ep_element_is_signed(array->element));
  if (array->element == EP_I64 && strcmp(member, "/values") != 0 && strcmp(member, "/unscaled") != 0) fill = UINT64_MAX;
  if (strcmp(array->path, PRESENT) == 0) fill = 0;
  ep_h5_ok(h5, H5Pset_fill_value(properties, is_float ? H5T_NATIVE_DOUBLE : ep_element_type(array->element), &fill),
           array->path);
}

typedef struct {
  char text[2 * sizeof(ep_path)];
} mapped_path;

// In a mapping's names, % starts a pattern.
static mapped_path path_in_file(const ep_manifest *m, uint64_t file, const char *path) {
  const ep_path plain = ep_member_path(ep_file_group(m, file), path);
  mapped_path mapped;
  char *at = mapped.text;
  for (const char *c = plain.text; *c; c++) {
    if (*c == '%') *at++ = '%';
    *at++ = *c;
  }
  *at = 0;
  return mapped;
}

static uint64_t file_of(const ep_manifest *m, const ep_array_entry *array, uint64_t piece) {
  return strcmp(array->path, PRESENT) == 0 ? piece : ep_file_of_piece(m, array, piece);
}

static void join(ep_h5 *h5, const ep_manifest *m, const ep_array_entry *array) {
  const hid_t whole = H5Screate_simple(1, (hsize_t[]){ep_array_length(array)}, NULL),
              properties = H5Pcreate(H5P_DATASET_CREATE);
  set_fill_value(h5, properties, array);
  for (uint64_t s = 0; s < array->pieces; s++) {
    const hsize_t start = array->starts[s], count = array->starts[s + 1] - start, file = file_of(m, array, s);
    if (count == 0) continue;
    const hid_t source = H5Screate_simple(1, &count, NULL);
    ep_h5_ok(h5, H5Sselect_hyperslab(whole, H5S_SELECT_SET, &start, NULL, (hsize_t[]){1}, &count), array->path);
    ep_h5_ok(h5,
             H5Pset_virtual(properties, whole, ep_file_name(m, file), path_in_file(m, file, array->path).text, source),
             array->path);
    ep_h5_drop(h5, source);
  }
  ep_h5_ok(h5, H5Sselect_all(whole), array->path);
  ep_h5_drop(h5, H5Dcreate2(h5->file, array->path, ep_element_type(array->element), whole, h5->links, properties,
                            H5P_DEFAULT));
  ep_h5_drop(h5, properties);
  ep_h5_drop(h5, whole);
}

static bool maps_piece(ep_h5 *h5, hid_t properties, size_t mapping, const ep_manifest *m, const ep_array_entry *array,
                       uint64_t s) {
  const uint64_t file = file_of(m, array, s);
  mapped_path name;
  hsize_t first = 0, last = 0;
  const hid_t space = H5Pget_virtual_vspace(properties, mapping);
  const bool placed =
      H5Sget_select_bounds(space, &first, &last) >= 0 && first == array->starts[s] && last + 1 == array->starts[s + 1];
  ep_h5_drop(h5, space);
  return placed && H5Pget_virtual_filename(properties, mapping, name.text, sizeof name.text) >= 0 &&
         strcmp(name.text, ep_file_name(m, file)) == 0 &&
         H5Pget_virtual_dsetname(properties, mapping, name.text, sizeof name.text) >= 0 &&
         strcmp(name.text, path_in_file(m, file, array->path).text) == 0;
}

static void check_join(ep_h5 *h5, const ep_manifest *m, const ep_array_entry *array) {
  const hid_t dataset = H5Dopen2(h5->file, array->path, H5P_DEFAULT);
  if (!ep_h5_ok(h5, dataset, array->path)) return;
  const hid_t properties = H5Dget_create_plist(dataset);
  bool right = ep_h5_length(h5, dataset, array->path) == ep_array_length(array);
  size_t mapping = 0;
  for (uint64_t s = 0; s < array->pieces && right; s++)
    if (array->starts[s + 1] > array->starts[s]) right = maps_piece(h5, properties, mapping++, m, array, s);
  if (!right) ep_h5_damaged(h5, array->path, "it doesn't lead to the shards");
  ep_h5_drop(h5, properties);
  ep_h5_drop(h5, dataset);
}

static ep_status for_each_join(ep_device *device, ep_h5 *index, const ep_manifest *m,
                               void (*visit)(ep_h5 *, const ep_manifest *, const ep_array_entry *)) {
  ep_array_entry present = {.path = PRESENT, .element = EP_U8, .pieces = ep_file_count(m)};
  if (ep_is_single_file(m)) return EP_OK;
  EP_TRY(EP_HOST_SCRATCH(device, present.starts, present.pieces + 1));
  for (uint64_t s = 0; s <= present.pieces; s++) present.starts[s] = s;
  visit(index, m, &present);
  for (uint64_t k = 0; k < m->array_count; k++)
    if (m->arrays[k].pieces > 1) visit(index, m, &m->arrays[k]);
  return index->status;
}

ep_status ep_write_virtual_arrays(ep_device *device, ep_h5 *index, const ep_manifest *m) {
  return for_each_join(device, index, m, join);
}
ep_status ep_check_virtual_arrays(ep_device *device, ep_h5 *index, const ep_manifest *m) {
  return for_each_join(device, index, m, check_join);
}
