#include "io/hdf5/small_values.h"

#include <xxhash.h>

#include "io/schema/schema.h"

static bool is_well(const ep_fields *f) {
  return f->h5->status == EP_OK;
}

// A sum, so that a later format can add values without changing how the old ones count.
static void note(ep_fields *f, const char *object, const char *name, const void *value, uint64_t size) {
  if (is_well(f)) f->hash += XXH64(value, size, XXH64(name, strlen(name), XXH64(object, strlen(object), 0)));
}

bool ep_field_room(ep_fields *f, void *pointer, uint64_t bytes) {
  if (is_well(f)) f->h5->status = ep_lasting_zeros(f->device, pointer, bytes);
  return is_well(f);
}

static void *room(ep_fields *f, uint64_t size) {
  uint8_t *memory = NULL;
  (void)EP_FIELD_ROOM(f, memory, size);
  return memory;
}

void ep_field_group(ep_fields *f, const char *path) {
  if (!f->h5->writing || !is_well(f)) return;
  hid_t group = H5Gopen2(f->h5->file, path, H5P_DEFAULT);
  if (group < 0) group = H5Gcreate2(f->h5->file, path, f->h5->links, H5P_DEFAULT, H5P_DEFAULT);
  ep_h5_drop(f->h5, group);
}

bool ep_field_exists(ep_fields *f, const char *object, const char *name, bool wanted) {
  if (f->h5->writing || !is_well(f)) return wanted;
  const htri_t exists =
      name ? H5Aexists_by_name(f->h5->file, object, name, H5P_DEFAULT) : H5Lexists(f->h5->file, object, H5P_DEFAULT);
  return ep_h5_ok(f->h5, exists, object) && exists;
}

// A scalar if `count` is NULL. Reading an array sets its count, and its address at `values`.
static void attribute(ep_fields *f, const char *object, const char *name, hid_t type, hsize_t *count, void **values) {
  ep_h5 *h5 = f->h5;
  ep_field_group(f, object);
  if (!is_well(f)) return;
  hid_t handle, space;
  if (h5->writing) {
    space = count ? H5Screate_simple(1, count, NULL) : H5Screate(H5S_SCALAR);
    handle = H5Acreate_by_name(h5->file, object, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (ep_h5_ok(h5, handle, name) && (!count || *count)) ep_h5_ok(h5, H5Awrite(handle, type, *values), name);
  } else {
    handle = H5Aopen_by_name(h5->file, object, name, H5P_DEFAULT, H5P_DEFAULT);
    if (!ep_h5_ok(h5, handle, name)) return;
    space = H5Aget_space(handle);
    const hssize_t length = H5Sget_simple_extent_npoints(space);
    if (count && ep_h5_ok(h5, length, name)) *values = room(f, (*count = (hsize_t)length) * H5Tget_size(type));
    if (!count && length != 1) ep_h5_damaged(h5, name, "it is not one value");
    if (is_well(f) && length) ep_h5_ok(h5, H5Aread(handle, type, *values), name);
  }
  ep_h5_drop(h5, space);
  ep_h5_drop(h5, handle);
}

void ep_field_number(ep_fields *f, const char *object, const char *name, hid_t type, void *value) {
  attribute(f, object, name, type, NULL, &value);
  note(f, object, name, value, H5Tget_size(type));
}

void ep_field_count(ep_fields *f, const char *object, const char *name, uint64_t *value) {
  ep_field_number(f, object, name, H5T_NATIVE_INT64, value);
}

void ep_field_flag(ep_fields *f, const char *object, const char *name, bool *value) {
  uint8_t byte = *value;
  ep_field_number(f, object, name, H5T_NATIVE_UINT8, &byte);
  *value = byte;
}

static hid_t string_type(ep_h5 *h5, size_t size) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  ep_h5_ok(h5, H5Tset_size(type, size), "a string");
  ep_h5_ok(h5, H5Tset_cset(type, H5T_CSET_UTF8), "a string");
  return type;
}

// Of variable length, which h5py gives as str.
void ep_field_text(ep_fields *f, const char *object, const char *name, const char **text) {
  char *value = f->h5->writing ? (char *)*text : NULL;
  const hid_t type = string_type(f->h5, H5T_VARIABLE);
  attribute(f, object, name, type, NULL, &(void *){&value});
  ep_h5_drop(f->h5, type);
  if (!f->h5->writing) {
    *text = "";
    if (value && is_well(f)) f->h5->status = ep_lasting_text(f->device, text, "%s", value);
    (void)H5free_memory(value);
  }
  note(f, object, name, *text, strlen(*text));
}

int ep_field_word(ep_fields *f, const char *object, const char *name, const char *const *words, int index) {
  const char *word = words[index];
  ep_field_text(f, object, name, &word);
  index = ep_find_word(words, word);
  if (index < 0) ep_h5_damaged(f->h5, name, "its value is unknown");
  return index < 0 ? 0 : index;
}

void ep_field_bytes(ep_fields *f, const char *object, const char *name, ep_text *bytes) {
  hsize_t count = bytes->length;
  void *values = (void *)bytes->at;
  attribute(f, object, name, H5T_NATIVE_UINT8, &count, &values);
  *bytes = (ep_text){values, (uint32_t)count};
  note(f, object, name, values, count);
}

void ep_write_dataset(ep_h5 *h5, const char *path, hid_t type, uint64_t rows, uint64_t width, const void *values) {
  const hid_t space = H5Screate_simple(width == 1 ? 1 : 2, (hsize_t[]){rows, width}, NULL);
  const hid_t dataset = H5Dcreate2(h5->file, path, type, space, h5->links, H5P_DEFAULT, H5P_DEFAULT);
  if (ep_h5_ok(h5, dataset, path) && rows)
    ep_h5_ok(h5, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), path);
  ep_h5_drop(h5, dataset);
  ep_h5_drop(h5, space);
}

void ep_field_table(ep_fields *f, const char *path, hid_t type, uint64_t rows, uint64_t width, uint64_t **values) {
  ep_h5 *h5 = f->h5;
  if (!is_well(f)) return;
  if (h5->writing) {
    ep_write_dataset(f->h5, path, type, rows, width, *values);
  } else {
    const hid_t dataset = H5Dopen2(h5->file, path, H5P_DEFAULT);
    if (ep_h5_ok(h5, dataset, path) && ep_h5_length(h5, dataset, path) != rows * width)
      ep_h5_damaged(h5, path, "its length is wrong");
    if (!*values) *values = room(f, rows * width * sizeof **values);
    if (is_well(f) && rows) ep_h5_ok(h5, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, *values), path);
    ep_h5_drop(h5, dataset);
  }
  note(f, path, "", *values, rows * width * sizeof **values);
}

void ep_field_optional_table(ep_fields *f, const char *path, uint64_t rows, uint64_t width, uint64_t **words) {
  if (ep_field_exists(f, path, NULL, rows))
    ep_field_table(f, path, H5T_NATIVE_UINT64, rows, width, words);
  else if (!f->h5->writing)
    (void)EP_FIELD_ROOM(f, *words, rows * width);
}

static void write_names(ep_fields *f, const char *path, const ep_names *names) {
  size_t size = 1;
  for (uint64_t k = 0; k < names->count; k++) size = ep_max(size, strlen(names->items[k]) + 1);
  char *packed = room(f, names->count * size);
  if (!packed) return;
  for (uint64_t k = 0; k < names->count; k++) memcpy(packed + k * size, names->items[k], strlen(names->items[k]) + 1);
  const hid_t type = string_type(f->h5, size);
  ep_write_dataset(f->h5, path, type, names->count, 1, packed);
  ep_h5_drop(f->h5, type);
}

static void read_names(ep_fields *f, const char *path, ep_names *names) {
  ep_h5 *h5 = f->h5;
  const hid_t dataset = H5Dopen2(h5->file, path, H5P_DEFAULT);
  if (!ep_h5_ok(h5, dataset, path)) return;
  const hid_t stored = H5Dget_type(dataset);
  const size_t size = H5Tget_size(stored) + 1;
  const hid_t type = string_type(h5, size);
  const uint64_t count = ep_h5_length(h5, dataset, path);
  char *packed = room(f, count * size);
  names->items = room(f, count * sizeof *names->items);
  if (is_well(f) && count && ep_h5_ok(h5, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, packed), path))
    for (; names->count < count; names->count++) names->items[names->count] = packed + names->count * size;
  ep_h5_drop(h5, type);
  ep_h5_drop(h5, stored);
  ep_h5_drop(h5, dataset);
}

void ep_field_names(ep_fields *f, const char *path, ep_names *names) {
  if (!is_well(f)) return;
  if (f->h5->writing)
    write_names(f, path, names);
  else
    read_names(f, path, names);
  uint64_t chained = 0;
  for (uint64_t k = 0; k < names->count; k++) chained = XXH64(names->items[k], strlen(names->items[k]), chained);
  note(f, path, "", &chained, sizeof chained);
}
