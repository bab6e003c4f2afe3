// An HDF5 group as a table: one column for each of its 1-D datasets.
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/hdf5/h5.h"
#include "io/input/columnar/splits.h"
#include "io/input/hdf5/storage.h"
#include "io/input/text/sniff.h"

typedef struct {
  hid_t dataset, memory_type;
  ep_kind kind;
  size_t width; // of an element in memory
  bool variable;
} table_column;

typedef struct {
  ep_table table;
  ep_h5 h5;
  hid_t group;
  table_column columns[EP_MAX_FIELDS];
  uint32_t column_count;
  char *names[EP_MAX_FIELDS];
  char *faults[EP_MAX_FIELDS]; // why a column is given as null, which fails the job unless it is dropped
  uint8_t kinds[EP_MAX_FIELDS];
  ep_excerpt unread;
  hsize_t rows, next_row, size;
  ep_stamp *stamp; // if it is opened only for that
} table;

static bool is_h5py_bool(hid_t type) {
  uint8_t value = 0;
  return H5Tget_size(type) == 1 && H5Tget_nmembers(type) == 2 && H5Tenum_valueof(type, "TRUE", &value) >= 0 &&
         value == 1;
}

// Unsigned integers take the next wider signed type.
static bool choose_kind(hid_t type, table_column *column) {
  const size_t size = H5Tget_size(type),
               needed = H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE ? 2 * size : size;
  column->width = 8;
  switch (H5Tget_class(type)) {
  case H5T_INTEGER:
    column->kind = needed == 1   ? EP_INT8
                   : needed == 2 ? EP_INT16
                   : needed <= 4 ? EP_INT32
                   : needed <= 8 ? EP_INT64
                                 : EP_UINT64;
    column->memory_type = H5Tcopy(column->kind == EP_UINT64 ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64);
    return size <= 8;
  case H5T_FLOAT:
    column->kind = size <= 4 ? EP_FLOAT32 : EP_FLOAT64;
    column->memory_type = H5Tcopy(H5T_NATIVE_DOUBLE);
    return size <= 8;
  case H5T_ENUM:
    column->kind = EP_BOOL;
    column->memory_type = H5Tcopy(H5T_NATIVE_INT64);
    return is_h5py_bool(type);
  case H5T_STRING:
    column->kind = EP_STRING;
    column->memory_type = H5Tcopy(type);
    column->variable = H5Tis_variable_str(type) > 0;
    column->width = size;
    return size <= EP_MAX_LINE_BYTES && (column->variable || H5Tset_strpad(column->memory_type, H5T_STR_NULLPAD) >= 0);
  default: return false;
  }
}

static ep_status add_column(table *t, const char *name, hid_t dataset, hsize_t rows) {
  ep_error *error = t->h5.error;
  if (t->column_count == EP_MAX_FIELDS)
    return EP_FAIL(error, "%s has more than %d columns, which is the limit", t->h5.path, EP_MAX_FIELDS);
  const char *copy = t->names[t->column_count] = strdup(name);
  table_column *column = &t->columns[t->column_count++];
  *column = (table_column){.dataset = dataset, .memory_type = H5I_INVALID_HID};
  if (!copy || !ep_h5_ok(&t->h5, H5Iinc_ref(dataset), name))
    return EP_FAIL(error, "out of host memory while opening %s", t->h5.path);
  const hid_t type = H5Dget_type(dataset);
  const bool is_compound = type >= 0 && H5Tget_class(type) == H5T_COMPOUND;
  const bool usable = type >= 0 && choose_kind(type, column);
  ep_h5_drop(&t->h5, type);
  if (is_compound)
    return EP_FAIL(error,
                   "%s: dataset '%s' is of a compound type, and edgepack takes one dataset for each column; store each "
                   "of its fields as a dataset, in a group of their own",
                   t->h5.path, name);
  if (!usable)
    return EP_FAIL(
        error, "%s: dataset '%s' holds neither numbers, booleans nor strings; put the columns in a group of their own",
        t->h5.path, name);
  if (t->column_count > 1 && rows != t->rows)
    return EP_FAIL(error, "%s: dataset '%s' has %llu rows, but '%s' has %llu; put the columns in a group of their own",
                   t->h5.path, name, (unsigned long long)rows, t->names[0], (unsigned long long)t->rows);
  t->rows = rows;
  if (t->h5.status != EP_OK) return t->h5.status;
  ep_check_storage(&t->h5, dataset, name, t->stamp);
  if (t->h5.status != EP_OK && (t->faults[t->column_count - 1] = strdup(error->message))) t->h5.status = EP_OK;
  return t->h5.status;
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *info, void *context) {
  (void)info;
  table *t = context;
  const hid_t object = H5Oopen(group, name, H5P_DEFAULT);
  if (ep_h5_ok(&t->h5, object, name) && H5Iget_type(object) == H5I_DATASET) {
    hsize_t rows = 0;
    const hid_t space = H5Dget_space(object);
    const int dimensions = ep_h5_ok(&t->h5, space, name) ? H5Sget_simple_extent_ndims(space) : 0;
    if (ep_h5_ok(&t->h5, dimensions, name) && dimensions == 1 &&
        ep_h5_ok(&t->h5, H5Sget_simple_extent_dims(space, &rows, NULL), name))
      t->h5.status = add_column(t, name, object, rows);
    if (dimensions > 1) t->unread = ep_excerpt_of(ep_text_of(name));
    ep_h5_drop(&t->h5, space);
  }
  ep_h5_drop(&t->h5, object);
  return t->h5.status == EP_OK ? 0 : -1;
}

static ep_status read_values(table *t, uint32_t c, hsize_t count, void *values) {
  const table_column *column = &t->columns[c];
  const hid_t in_file = H5Dget_space(column->dataset), in_memory = H5Screate_simple(1, &count, NULL);
  if (ep_h5_ok(&t->h5, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &t->next_row, NULL, &count, NULL), t->names[c]))
    ep_h5_ok(&t->h5, H5Dread(column->dataset, column->memory_type, in_memory, in_file, H5P_DEFAULT, values),
             t->names[c]);
  ep_h5_drop(&t->h5, in_file);
  ep_h5_drop(&t->h5, in_memory);
  return t->h5.status;
}

static ep_status read_strings(table *t, uint32_t c, uint64_t count, ep_table_rows *rows) {
  const table_column *column = &t->columns[c];
  const ep_scratch_mark mark = ep_mark_scratch(rows->device);
  const uint64_t first = c * rows->room + rows->count;
  char *values;
  EP_TRY(EP_HOST_SCRATCH(rows->device, values, count * column->width));
  memset(values, 0, count * column->width);
  ep_status status = read_values(t, c, count, values);
  for (uint64_t i = 0; i < count; i++) {
    char *text = column->variable ? ((char **)values)[i] : values + i * column->width;
    uint32_t length = !text ? 0 : (uint32_t)(column->variable ? strnlen(text, EP_MAX_LINE_BYTES) : column->width);
    while (length && !text[length - 1]) length--; // only padding, so that a NUL within makes a bad row
    rows->nulls[first + i] = !text;
    rows->cells[first + i] = 0;
    if (text && status == EP_OK)
      status = ep_add_string(rows, (ep_text){(const uint8_t *)text, length}, &rows->cells[first + i]);
    if (column->variable) (void)H5free_memory(text);
  }
  ep_rewind_scratch(rows->device, mark);
  return status;
}

static ep_status read_rows(ep_table *base, ep_table_rows *rows, uint64_t most) {
  table *t = (table *)base;
  const uint64_t count = ep_min(most, t->rows - t->next_row);
  for (uint32_t c = 0; c < t->column_count && count; c++) {
    const uint64_t first = c * rows->room + rows->count;
    if (t->faults[c]) {
      memset(rows->cells + first, 0, count * sizeof *rows->cells);
      memset(rows->nulls + first, 1, count);
    } else {
      EP_TRY(t->kinds[c] == EP_STRING ? read_strings(t, c, count, rows)
                                      : read_values(t, c, count, rows->cells + first));
    }
  }
  rows->count += count;
  t->next_row += count;
  if (count) base->consumed = (uint64_t)((double)t->size * (double)t->next_row / (double)t->rows);
  return EP_OK;
}

static ep_status rewind_table(ep_table *base) {
  ((table *)base)->next_row = base->consumed = 0;
  return EP_OK;
}

static void close_table(ep_table *base) {
  table *t = (table *)base;
  ep_error ignored;
  t->h5.error = &ignored;
  for (uint32_t c = 0; c < t->column_count; c++) {
    ep_h5_drop(&t->h5, t->columns[c].dataset);
    ep_h5_drop(&t->h5, t->columns[c].memory_type);
    free(t->names[c]);
    free(t->faults[c]);
  }
  ep_h5_drop(&t->h5, t->group);
  (void)ep_h5_close(&t->h5);
  free(t);
}

static ep_status list_columns(table *t, const char *group) {
  unsigned order = 0;
  t->group = H5Gopen2(t->h5.file, group, H5P_DEFAULT);
  if (t->group < 0)
    return EP_FAIL(t->h5.error, "%s: the file has no group %s; h5ls lists what it holds", t->h5.path, group);
  const hid_t properties = H5Gget_create_plist(t->group);
  ep_h5_ok(&t->h5, H5Pget_link_creation_order(properties, &order), group);
  ep_h5_drop(&t->h5, properties);
  ep_h5_ok(&t->h5,
           H5Literate(t->group, order & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, NULL,
                      visit_link, t),
           group);
  if (t->h5.status == EP_OK && t->column_count < 2)
    return EP_FAIL(t->h5.error,
                   "%s holds fewer than two 1-D datasets in %s; name the group that has the columns, as "
                   "FILE.h5:/group, or a snapshot's folder",
                   t->h5.path, group);
  return t->h5.status;
}

static const char SIGNATURE[] = "\x89HDF\r\n\x1A\n";
enum { SIGNATURE_BYTES = sizeof SIGNATURE - 1, SMALLEST_USER_BLOCK = 512 };

// A user block, whose size is a power of two, may come before it. Any thread may ask this, but not the library.
static bool has_signature(int descriptor) {
  char bytes[SIGNATURE_BYTES];
  for (off_t at = 0; pread(descriptor, bytes, sizeof bytes, at) == sizeof bytes; at = at ? 2 * at : SMALLEST_USER_BLOCK)
    if (memcmp(bytes, SIGNATURE, sizeof bytes) == 0) return true;
  return false;
}

static bool recognises(const ep_input *input, const ep_input_place *place) {
  const ep_file_source *file = input->file;
  return place->group ||
         (file->regular ? has_signature(file->descriptor)
                        : file->magic_size == SIGNATURE_BYTES && !memcmp(file->magic, SIGNATURE, SIGNATURE_BYTES));
}

static ep_status open_table(ep_input *input, const ep_input_place *place) {
  ep_error *error = input->device->error;
  if (!input->file->regular) return EP_FAIL(error, "an HDF5 file cannot be read from a pipe; name the file itself");
  table *t = calloc(1, sizeof *t);
  if (!t) return EP_FAIL(error, "out of host memory while opening %s; ask for more memory", place->name);
  t->table =
      (ep_table){read_rows, rewind_table, close_table, (const char *const *)t->names, t->kinds, .quotes_names = true};
  t->group = t->h5.file = t->h5.links = H5I_INVALID_HID;
  EP_TRY(ep_adopt_table(input, &t->table));
  EP_TRY(ep_h5_open(&t->h5, place->path, EP_H5_READ_FOREIGN, error));
  t->h5.path = place->name;
  ep_h5_ok(&t->h5, H5Fget_filesize(t->h5.file, &t->size), "its size");
  EP_TRY(list_columns(t, place->group ? place->group : "/"));
  for (uint32_t c = 0; c < t->column_count; c++) {
    t->kinds[c] = (uint8_t)t->columns[c].kind;
    t->table.row_bytes += t->columns[c].width + 1;
  }
  t->table.column_count = t->column_count;
  input->facts.size = t->size;
  input->facts.unread = t->unread;
  input->faults = t->faults;
  return ep_preview_table(input);
}

// What keeps the table from being read is left for opening it to say.
static bool stamp_table(const ep_input_place *place, ep_stamp *stamp) {
  ep_error ignored;
  const int descriptor = open(place->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const bool is_hdf5 = descriptor >= 0 && has_signature(descriptor);
  if (descriptor >= 0) (void)close(descriptor);
  table *t = is_hdf5 ? calloc(1, sizeof *t) : NULL;
  if (!t) return is_hdf5 || place->group;
  t->stamp = stamp;
  if (ep_h5_open(&t->h5, place->path, EP_H5_READ_FOREIGN, &ignored) == EP_OK)
    (void)list_columns(t, place->group ? place->group : "/");
  close_table(&t->table);
  return true;
}

static ep_status describe(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                          ep_dialect *d) {
  (void)options, (void)schema;
  d->unordered = true;
  return ep_sniff_own_csv(input->device, head, d);
}

const ep_input_format ep_hdf5_format = {
    .recognises = recognises, .open = open_table, .stamp = stamp_table, .describe = describe, EP_TABLE_SPLITS};
