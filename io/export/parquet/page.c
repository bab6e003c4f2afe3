#include "io/export/parquet/page.h"

#include "io/parquet/thrift.h"
#include "io/schema/schema.h"

// A page's arrays on the host.
typedef struct {
  const uint64_t *cells, *highs; // for strings, count + 1 offsets and nothing
  const uint32_t *codes;
  const uint8_t *nulls, *bytes;
  uint64_t count, values;
} host_page;

ep_physical_type ep_physical_type_of(const ep_output_column *column) {
  switch (column->type.kind) {
  case EP_BOOL: return EP_PQ_BOOLEAN;
  case EP_INT8:
  case EP_INT16:
  case EP_INT32:
  case EP_DATE: return EP_PQ_INT32;
  case EP_FLOAT32: return EP_PQ_FLOAT;
  case EP_FLOAT64: return EP_PQ_DOUBLE;
  case EP_STRING: return EP_PQ_BYTES;
  default: return column->is_wide ? EP_PQ_FIXED_BYTES : EP_PQ_INT64;
  }
}

static bool is_null(const host_page *p, uint64_t i) {
  return p->nulls && p->nulls[i];
}

// Points `pointer` at a copy at *landing, and moves that past it.
static ep_status fetch(const ep_device *device, void *pointer, const void *from, uint64_t size, uint8_t **landing,
                       ep_error *error) {
  memcpy(pointer, landing, sizeof *landing);
  *landing += size;
  return device->backend->copy_aside(device, *landing - size, from, size, error);
}

static ep_status fetch_page(ep_table_encoder *e, int thread, const ep_page *page, host_page *p, ep_error *error) {
  const ep_device *device = e->device;
  const ep_page_source *s = page->source;
  const uint64_t first = page->first, count = page->count;
  uint8_t *at = (uint8_t *)e->staging.data + (uint64_t)thread * EP_PAGE_STAGING_BYTES;
  *p = (host_page){.count = count, .values = count};
  if (s->codes) {
    EP_TRY(fetch(device, &p->codes, s->codes + first, count * sizeof *p->codes, &at, error));
  } else if (s->strings.offsets) {
    EP_TRY(fetch(device, &p->cells, s->strings.offsets + first, (count + 1) * sizeof *p->cells, &at, error));
    const uint64_t size = p->cells[count] - p->cells[0];
    uint8_t *bytes = ep_resize_bytes(&e->workers[thread].spare[0], size);
    if (!bytes) return EP_OUT_OF_HOST_MEMORY(error);
    EP_TRY(fetch(device, &p->bytes, s->strings.bytes + p->cells[0], size, &bytes, error));
  } else {
    EP_TRY(fetch(device, &p->cells, s->column.values.cells + first, count * sizeof *p->cells, &at, error));
    if (s->column.extras)
      EP_TRY(fetch(device, &p->highs, s->column.extras + first, count * sizeof *p->highs, &at, error));
  }
  if (!s->column.values.nulls) return EP_OK;
  EP_TRY(fetch(device, &p->nulls, s->column.values.nulls + first, count, &at, error));
  if (!memchr(p->nulls, 1, count)) p->nulls = NULL;
  for (uint64_t i = 0; p->nulls && i < count; i++) p->values -= p->nulls[i];
  return EP_OK;
}

// Zeros for so many values of so many bits, in whole groups of eight.
static uint8_t *make_bits(ep_bytes *out, uint64_t count, uint32_t width) {
  const uint64_t size = ep_ceil_div(count, 8) * width;
  uint8_t *bits = ep_extend_bytes(out, size);
  return bits ? memset(bits, 0, size) : NULL;
}

// One run, led by its length.
static void put_levels(const host_page *p, ep_bytes *out) {
  ep_extend_bytes(out, sizeof(uint32_t));
  ep_put_varint(out, p->nulls ? ep_ceil_div(p->count, 8) << 1 | 1 : p->count << 1);
  uint8_t *bits = make_bits(out, p->nulls ? p->count : 1, 1);
  if (!bits) return;
  for (uint64_t i = 0; i < (p->nulls ? p->count : 1); i++) bits[i / 8] |= (uint8_t)(!is_null(p, i) << i % 8);
  memcpy(out->data, &(uint32_t){(uint32_t)(out->size - sizeof(uint32_t))}, sizeof(uint32_t));
}

static void put_codes(const host_page *p, uint32_t width, ep_bytes *out) {
  ep_put_varint(out, width);
  if (!p->values) return;
  ep_put_varint(out, ep_ceil_div(p->values, 8) << 1 | 1);
  uint8_t *at = make_bits(out, p->values, width);
  uint64_t word = 0, filled = 0;
  for (uint64_t i = 0; at && i < p->count; i++) {
    if (is_null(p, i)) continue;
    word |= (uint64_t)p->codes[i] << filled;
    filled += width;
    memcpy(at, &word, sizeof word);
    at += filled / 8;
    word >>= filled & ~UINT64_C(7);
    filled %= 8;
  }
}

static void put_strings(const host_page *p, ep_bytes *out, ep_page_statistics *s) {
  ep_text least = {0}, greatest = {0};
  uint8_t *at = ep_extend_bytes(out, p->cells[p->count] - p->cells[0] + p->values * sizeof(uint32_t));
  for (uint64_t i = 0; at && i < p->count; i++) {
    const ep_text text = {p->bytes + (p->cells[i] - p->cells[0]), (uint32_t)(p->cells[i + 1] - p->cells[i])};
    if (is_null(p, i)) continue;
    at = mempcpy(mempcpy(at, &text.length, sizeof text.length), text.at, text.length);
    if (!least.at || ep_compare_texts(text, least) < 0) least = text;
    if (!greatest.at || ep_compare_texts(text, greatest) > 0) greatest = text;
  }
  s->lacks_bounds = ep_max(least.length, greatest.length) > EP_LONGEST_BOUND;
  if (!least.at || !greatest.at || s->lacks_bounds) return;
  memcpy(s->least.bytes, least.at, s->least.length = least.length);
  memcpy(s->greatest.bytes, greatest.at, s->greatest.length = greatest.length);
}

// Returns its length. It may write a whole word.
static inline uint32_t put_number(ep_physical_type type, uint64_t cell, uint64_t high, uint8_t *to) {
  if (type == EP_PQ_FIXED_BYTES) {
    memcpy(to, (uint64_t[]){ep_swap_bytes(high), ep_swap_bytes(cell)}, 2 * sizeof cell);
    return 2 * sizeof cell;
  }
  if (type == EP_PQ_FLOAT)
    memcpy(to, &(float){(float)ep_as_double(cell)}, sizeof(float));
  else
    memcpy(to, &cell, sizeof cell);
  return type == EP_PQ_BOOLEAN ? 1 : type == EP_PQ_INT32 || type == EP_PQ_FLOAT ? sizeof(float) : sizeof cell;
}

// A zero among the bounds stands for both zeros.
static void set_bound(ep_physical_type type, ep_kind kind, ep_u128 key, bool is_least, ep_bound *bound) {
  uint64_t cell = type == EP_PQ_FIXED_BYTES ? (uint64_t)key : ep_cell_of_order_key(kind, (uint64_t)key);
  if (ep_is_float(kind) && !(cell & ~EP_SIGN)) cell = is_least ? EP_SIGN : 0;
  bound->key = key;
  bound->length = put_number(type, cell, (uint64_t)(key >> 64) ^ EP_SIGN, bound->bytes);
}

static void put_numbers(const host_page *p, const ep_output_column *column, ep_bytes *out, ep_page_statistics *s) {
  const ep_physical_type type = ep_physical_type_of(column);
  const ep_kind kind = column->type.kind;
  ep_u128 least = ~(ep_u128)0, greatest = 0;
  uint8_t *at = type == EP_PQ_BOOLEAN ? make_bits(out, p->values, 1)
                                      : ep_extend_bytes(out, p->values * put_number(type, 0, 0, s->least.bytes));
  for (uint64_t i = 0, k = 0; at && i < p->count; i++) {
    if (is_null(p, i)) continue;
    const uint64_t cell = p->cells[i], high = p->highs ? p->highs[i] : 0 - (cell >> 63);
    const ep_u128 key = type == EP_PQ_FIXED_BYTES ? (ep_u128)(high ^ EP_SIGN) << 64 | cell : ep_number_key(kind, cell);
    least = key < least ? key : least;
    greatest = key > greatest ? key : greatest;
    s->lacks_bounds |= ep_is_nan(kind, cell);
    if (type == EP_PQ_BOOLEAN)
      at[k / 8] |= (uint8_t)(cell << k % 8);
    else
      at += put_number(type, cell, high, at);
    k++;
  }
  set_bound(type, kind, least, true, &s->least);
  set_bound(type, kind, greatest, false, &s->greatest);
}

static void put_header(const ep_page *page, uint64_t plain_size, const ep_bytes *stored, ep_bytes *out) {
  ep_thrift_writer w = {.out = out};
  ep_put_thrift_number(&w, EP_PAGE_TYPE, EP_THRIFT_I32, page->is_dictionary ? EP_PQ_DICTIONARY_PAGE : EP_PQ_DATA_PAGE);
  ep_put_thrift_number(&w, EP_PAGE_BYTES, EP_THRIFT_I32, (int64_t)plain_size);
  ep_put_thrift_number(&w, EP_PAGE_STORED_BYTES, EP_THRIFT_I32, (int64_t)stored->size);
  ep_put_thrift_number(&w, EP_PAGE_CRC, EP_THRIFT_I32, (int32_t)ep_crc32(stored->data, stored->size));
  ep_begin_thrift_struct(&w, page->is_dictionary ? EP_PAGE_DICTIONARY : EP_PAGE_DATA);
  ep_put_thrift_number(&w, EP_DATA_VALUES, EP_THRIFT_I32, (int64_t)page->count);
  ep_put_thrift_number(&w, EP_DATA_ENCODING, EP_THRIFT_I32, page->source->codes ? EP_PQ_RLE_DICTIONARY : EP_PQ_PLAIN);
  if (!page->is_dictionary) {
    ep_put_thrift_number(&w, EP_DATA_LEVEL_ENCODING, EP_THRIFT_I32, EP_PQ_RLE);
    ep_put_thrift_number(&w, EP_DATA_REPETITION_ENCODING, EP_THRIFT_I32, EP_PQ_RLE);
  }
  ep_end_thrift_struct(&w);
  ep_end_thrift_struct(&w);
}

ep_status ep_make_page(ep_table_encoder *e, int thread, ep_page *page, ep_bytes *out, ep_error *error) {
  ep_bytes *stored = &e->workers[thread].spare[0], *plain = &e->workers[thread].spare[1];
  ep_page_statistics *s = &page->statistics;
  host_page p;
  EP_TRY(fetch_page(e, thread, page, &p, error));
  *s = (ep_page_statistics){.nulls = p.count - p.values, .has_values = p.values && !p.codes};
  plain->size = 0;
  if (!page->is_dictionary) put_levels(&p, plain);
  if (p.codes)
    put_codes(&p, page->source->code_bits, plain);
  else if (p.bytes)
    put_strings(&p, plain, s);
  else
    put_numbers(&p, page->source->spec, plain, s);
  EP_TRY(ep_check_bytes(plain, error));
  stored->size = 0;
  EP_TRY(ep_compress(&e->workers[thread].compressor, EP_ZSTD, plain->data, plain->size, stored, error));
  put_header(page, plain->size, stored, out);
  page->plain_size = out->size + plain->size;
  ep_append_bytes(out, stored->data, stored->size);
  page->stored_size = out->size;
  return ep_check_bytes(out, error);
}

static bool is_less(const ep_bound *a, const ep_bound *b) {
  if (a->key != b->key) return a->key < b->key;
  return ep_compare_texts((ep_text){a->bytes, a->length}, (ep_text){b->bytes, b->length}) < 0;
}

void ep_merge_page_statistics(ep_page_statistics *all, const ep_page_statistics *more) {
  all->nulls += more->nulls;
  if (!more->has_values) return;
  if (!all->has_values || is_less(&more->least, &all->least)) all->least = more->least;
  if (!all->has_values || is_less(&all->greatest, &more->greatest)) all->greatest = more->greatest;
  all->has_values = true;
  all->lacks_bounds |= more->lacks_bounds;
}
