// An HDF5 group as a table: one column for each of its 1-D datasets.
#include <inttypes.h>
#include <stdlib.h>

#include "io/hdf5/h5.h"
#include "io/input/columnar/table.h"
#include "io/input/hdf5/storage.h"

enum { BYTES_AT_ONCE = 4 << 20 };

typedef struct {
  char *name;
  hid_t dataset, memory_type;
  ep_kind kind;
  size_t width; // of an element in memory
  bool variable;
  uint8_t *values;
} table_column;

typedef struct {
  ep_rendered rendered;
  ep_h5 h5;
  hid_t group;
  table_column columns[EP_MAX_FIELDS];
  uint32_t column_count;
  hsize_t rows, next_row, rows_at_once;
  bool started;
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
  table_column *column = &t->columns[t->column_count++];
  *column = (table_column){.name = strdup(name), .dataset = dataset, .memory_type = H5I_INVALID_HID};
  if (!column->name || !ep_h5_ok(&t->h5, H5Iinc_ref(dataset), name))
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
                   t->h5.path, name, (unsigned long long)rows, t->columns[0].name, (unsigned long long)t->rows);
  t->rows = rows;
  if (t->h5.status != EP_OK) return t->h5.status;
  ep_check_storage(&t->h5, dataset, name, t->stamp);
  if (t->h5.status != EP_OK && (t->rendered.faults[t->column_count - 1] = strdup(error->message))) t->h5.status = EP_OK;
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
    if (dimensions > 1) t->rendered.unread = ep_excerpt_of(ep_text_of(name));
    ep_h5_drop(&t->h5, space);
  }
  ep_h5_drop(&t->h5, object);
  return t->h5.status == EP_OK ? 0 : -1;
}

static void put_element(FILE *out, const table_column *column, hsize_t row) {
  if (column->kind != EP_STRING) {
    ep_put_csv_cell(out, (ep_type){.kind = column->kind}, (ep_column){.cells = (uint64_t *)column->values}, row,
                    (ep_names){0});
    return;
  }
  const char *text = column->variable ? ((char **)column->values)[row] : (char *)column->values + row * column->width;
  if (text)
    ep_put_quoted(out, (ep_text){(const uint8_t *)text,
                                 (uint32_t)strnlen(text, column->variable ? EP_MAX_LINE_BYTES : column->width)});
}

static void read_rows(table *t, table_column *column, hsize_t rows) {
  const hid_t in_file = H5Dget_space(column->dataset), in_memory = H5Screate_simple(1, &rows, NULL);
  if (ep_h5_ok(&t->h5, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &t->next_row, NULL, &rows, NULL), column->name))
    ep_h5_ok(&t->h5, H5Dread(column->dataset, column->memory_type, in_memory, in_file, H5P_DEFAULT, column->values),
             column->name);
  ep_h5_drop(&t->h5, in_file);
  ep_h5_drop(&t->h5, in_memory);
}

static void free_strings(table_column *column, hsize_t rows) {
  char **strings = (char **)column->values;
  for (hsize_t row = 0; strings && column->variable && row < rows; row++) {
    (void)H5free_memory(strings[row]);
    strings[row] = NULL;
  }
}

static ep_status render(ep_rendered *rendered, FILE *out, ep_error *error) {
  table *t = (table *)rendered;
  const hsize_t rows = ep_min(t->rows_at_once, t->rows - t->next_row);
  t->h5.error = error;
  for (uint32_t c = 0; c < t->column_count; c++) {
    if (!t->started) {
      ep_put_quoted(out, ep_text_of(t->columns[c].name));
      putc_unlocked(c + 1 < t->column_count ? ',' : '\n', out);
    }
    if (rows && !rendered->faults[c]) read_rows(t, &t->columns[c], rows);
  }
  t->started = true;
  for (hsize_t row = 0; row < rows && t->h5.status == EP_OK; row++) {
    for (uint32_t c = 0; c < t->column_count; c++) {
      if (!rendered->faults[c]) put_element(out, &t->columns[c], row);
      putc_unlocked(c + 1 < t->column_count ? ',' : '\n', out);
    }
  }
  for (uint32_t c = 0; c < t->column_count; c++) free_strings(&t->columns[c], rows);
  t->next_row += rows;
  if (rows) rendered->consumed = (uint64_t)((double)rendered->size * (double)t->next_row / (double)t->rows);
  return t->h5.status;
}

static void close_table(ep_source *source) {
  table *t = (table *)source;
  ep_error ignored;
  t->h5.error = &ignored;
  for (table_column *column = t->columns; column < t->columns + t->column_count; column++) {
    ep_h5_drop(&t->h5, column->dataset);
    ep_h5_drop(&t->h5, column->memory_type);
    free(column->name);
    free(column->values);
    free(t->rendered.faults[column - t->columns]);
  }
  ep_h5_drop(&t->h5, t->group);
  (void)ep_h5_close(&t->h5);
  ep_memstream_discard(&t->rendered.stream);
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
                   "%s holds fewer than two 1-D datasets in %s; name the group that has the columns, as FILE.h5:/group",
                   t->h5.path, group);
  return t->h5.status;
}

ep_status ep_open_table(const char *name, const char *path, const char *group, ep_rendered **rendered, uint8_t *kinds,
                        ep_error *error) {
  ep_source *source;
  EP_TRY(ep_source_new((ep_source){ep_read_rendered, close_table, name}, sizeof(table), &source, error));
  table *t = (table *)source;
  *rendered = &t->rendered;
  t->rendered.render = render;
  t->group = H5I_INVALID_HID;
  EP_TRY(ep_h5_open(&t->h5, path, EP_H5_READ_FOREIGN, error));
  t->h5.path = name;
  hsize_t size = 0;
  ep_h5_ok(&t->h5, H5Fget_filesize(t->h5.file, &size), "its size");
  t->rendered.size = size;
  EP_TRY(list_columns(t, group));
  size_t row_bytes = 1;
  for (uint32_t c = 0; c < t->column_count; c++) row_bytes += t->columns[c].width;
  t->rows_at_once = BYTES_AT_ONCE / row_bytes + 1;
  for (uint32_t c = 0; c < t->column_count; c++) {
    kinds[c] = (uint8_t)t->columns[c].kind;
    t->columns[c].values = calloc(t->rows_at_once, t->columns[c].width);
    if (!t->columns[c].values) return EP_FAIL(error, "out of host memory while opening %s; ask for more memory", name);
  }
  return EP_OK;
}

void ep_stamp_table(const char *path, const char *group, ep_stamp *stamp) {
  ep_error ignored;
  table *t = calloc(1, sizeof *t);
  if (!t) return;
  t->stamp = stamp;
  if (ep_h5_open(&t->h5, path, EP_H5_READ_FOREIGN, &ignored) == EP_OK) (void)list_columns(t, group);
  close_table(&t->rendered.base);
}
