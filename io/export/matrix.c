#include "io/export/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/hdf5/small_values.h"
#include "io/snapshot/layout.h"
#include "io/snapshot/piece.h"

static bool has_fractions(const ep_column_spec *values) {
  return ep_is_float(values->type.kind) || values->type.kind == EP_DECIMAL;
}

static void start_mtx(const ep_matrix_writer *w) {
  fprintf(w->files[0], "%%%%MatrixMarket matrix coordinate %s %s\n%" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
          !w->values                 ? "pattern"
          : has_fractions(w->values) ? "real"
          : w->passes_int64          ? "unsigned-integer"
                                     : "integer",
          w->symmetric ? "symmetric" : "general", w->rows, w->columns, w->entries);
}

// A symmetric file holds the lower triangle. Dates and timestamps go as their numbers.
static void add_mtx(const ep_matrix_writer *w, uint64_t key, uint64_t cell) {
  const uint64_t ends[] = {ep_edge_src(key) + UINT64_C(1), ep_edge_dst(key) + UINT64_C(1)};
  fprintf(w->files[0], "%" PRIu64 " %" PRIu64, ends[w->symmetric], ends[!w->symmetric]);
  if (w->values)
    fprintf(w->files[0], " %s",
            ep_format_cell(ep_is_summable(w->values->type.kind) ? w->values->type : (ep_type){.kind = EP_INT64}, cell)
                .text);
  putc('\n', w->files[0]);
}

static void put_word(FILE *file, uint64_t word) {
  (void)fwrite(&(uint32_t){(uint32_t)word}, sizeof(uint32_t), 1, file);
}

// A list is led by its length, so it is held until the next one starts.
static void end_lists_before(ep_matrix_writer *w, uint64_t row) {
  for (; w->row < row; w->row++, w->row_length = 0) {
    for (uint64_t file = 0; file < 2 && w->files[file]; file++) {
      put_word(w->files[file], w->row_length);
      for (uint64_t k = 0; k < w->row_length; k++)
        put_word(w->files[file], ((const uint32_t *)w->row_words.data)[2 * k + file]);
    }
  }
}

static ep_status add_ds2i(ep_matrix_writer *w, uint64_t key, uint64_t cell) {
  if (w->values && (has_fractions(w->values) || cell > UINT32_MAX))
    return EP_FAIL(w->device->error,
                   "ds2i's frequencies are integers from 0 to 4,294,967,295, but '%s' holds %s; choose another column "
                   "with --value, or --value none",
                   w->values->name, ep_format_cell(w->values->type, cell).text);
  end_lists_before(w, ep_edge_src(key));
  EP_TRY(ep_buffer_reserve(w->device, &w->row_words, (w->row_length + 1) * 8, w->row_length * 8));
  memcpy((uint64_t *)w->row_words.data + w->row_length++, (uint32_t[]){ep_edge_dst(key), (uint32_t)cell}, 8);
  return EP_OK;
}

static ep_element binsparse_element(const ep_column_spec *values) {
  return !values ? EP_BOOL8 : values->type.kind == EP_DECIMAL ? EP_F64 : ep_element_of(values->type.kind);
}

static void create_array(ep_h5 *h5, const char *name, hid_t type, hsize_t count) {
  const hid_t space = H5Screate_simple(1, &count, NULL);
  ep_h5_drop(h5, H5Dcreate2(h5->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  ep_h5_drop(h5, space);
}

static void write_range(ep_h5 *h5, const char *name, hid_t memory_type, hsize_t first, hsize_t count,
                        const uint64_t *values) {
  const hid_t dataset = H5Dopen2(h5->file, name, H5P_DEFAULT), in_file = H5Dget_space(dataset),
              in_memory = H5Screate_simple(1, &count, NULL);
  if (ep_h5_ok(h5, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &count, NULL), name))
    ep_h5_ok(h5, H5Dwrite(dataset, memory_type, in_memory, in_file, H5P_DEFAULT, values), name);
  ep_h5_drop(h5, in_memory);
  ep_h5_drop(h5, in_file);
  ep_h5_drop(h5, dataset);
}

static ep_status start_binsparse(ep_matrix_writer *w) {
  const ep_element element = binsparse_element(w->values);
  const char *descriptor;
  EP_TRY(EP_LASTING(w->device, w->pointers, w->rows + 1));
  EP_TRY(ep_lasting_text(
      w->device, &descriptor,
      "{\"binsparse\": {\"version\": \"0.1.0\", \"format\": \"CSR\", \"shape\": [%" PRIu64 ", %" PRIu64
      "], \"number_of_stored_values\": %" PRIu64 ", %s"
      "\"data_types\": {\"pointers_to_1\": \"uint64\", \"indices_1\": \"uint32\", \"values\": \"%s\"}}}",
      w->rows, w->columns, w->entries, w->symmetric ? "\"structure\": \"symmetric_upper\", " : "",
      !w->values            ? "iso[bint8]"
      : element == EP_BOOL8 ? "bint8"
                            : ep_element_names[element]));
  EP_TRY(ep_h5_open(&w->h5, w->path, EP_H5_REPLACE, w->device->error));
  ep_field_text(&(ep_fields){&w->h5, w->device, 0}, "/", "binsparse", &descriptor);
  create_array(&w->h5, "indices_1", H5T_STD_U32LE, w->entries);
  create_array(&w->h5, "values", ep_element_type(element), w->values ? w->entries : 1);
  if (!w->values) write_range(&w->h5, "values", H5T_NATIVE_UINT64, 0, 1, &(uint64_t){1});
  return w->h5.status;
}

static ep_status add_binsparse(ep_matrix_writer *w, const uint64_t *keys, const uint64_t *cells, uint64_t count) {
  uint64_t *words;
  EP_TRY(EP_HOST_SCRATCH(w->device, words, count));
  for (uint64_t k = 0; k < count; k++) {
    w->pointers[ep_edge_src(keys[k]) + UINT64_C(1)]++;
    words[k] = ep_edge_dst(keys[k]);
  }
  write_range(&w->h5, "indices_1", H5T_NATIVE_UINT64, w->written, count, words);
  if (w->values) {
    const ep_type type = w->values->type;
    for (uint64_t k = 0; k < count; k++)
      words[k] = type.kind == EP_DECIMAL ? ep_as_bits(strtod(ep_format_cell(type, cells[k]).text, NULL)) : cells[k];
    write_range(&w->h5, "values",
                has_fractions(w->values) ? H5T_NATIVE_DOUBLE
                : type.kind == EP_UINT64 ? H5T_NATIVE_UINT64
                                         : H5T_NATIVE_INT64,
                w->written, count, words);
  }
  w->written += count;
  return w->h5.status;
}

ep_status ep_matrix_start(ep_matrix_writer *w) {
  if (w->format == EP_BINSPARSE) return start_binsparse(w);
  if (w->format == EP_MTX) start_mtx(w);
  for (int k = 0; k < 2 && w->format == EP_DS2I; k++) put_word(w->files[0], k ? w->columns : 1);
  return EP_OK;
}

ep_status ep_matrix_add(ep_matrix_writer *w, const uint64_t *keys, const uint64_t *cells, uint64_t count) {
  if (w->format == EP_BINSPARSE) return count ? add_binsparse(w, keys, cells, count) : EP_OK;
  for (uint64_t k = 0; k < count; k++) {
    if (w->format == EP_MTX)
      add_mtx(w, keys[k], w->values ? cells[k] : 0);
    else
      EP_TRY(add_ds2i(w, keys[k], w->values ? cells[k] : 0));
  }
  return EP_OK;
}

ep_status ep_matrix_finish(ep_matrix_writer *w) {
  if (w->format == EP_DS2I) end_lists_before(w, w->rows);
  if (w->format != EP_BINSPARSE) return EP_OK;
  for (uint64_t row = 0; row < w->rows; row++) w->pointers[row + 1] += w->pointers[row];
  ep_write_dataset(&w->h5, "pointers_to_1", H5T_NATIVE_UINT64, w->rows + 1, 1, w->pointers);
  return ep_h5_close(&w->h5);
}

void ep_matrix_free(ep_matrix_writer *w) {
  ep_h5_abandon(&w->h5);
  ep_buffer_free(w->device, &w->row_words);
}
