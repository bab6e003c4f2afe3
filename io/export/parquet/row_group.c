// Tables as Parquet. A rank's rows of a round are a row group: the device finds its dictionaries, and threads make its
// pages.
#include "io/export/parquet/footer.h"
#include "kernels/dictionary/dictionary.h"
#include "kernels/export/code_steps.h"

// With few rows a page, even the longest strings fit one.
enum { MOST_DICTIONARY_BYTES = 16 << 20, MOST_PAGE_BYTES = 256 << 20, FEW_ROWS = MOST_PAGE_BYTES / EP_MAX_LINE_BYTES };

static ep_status pack(ep_device *device, ep_page_source *s, uint64_t count) {
  return s->column.type.kind == EP_STRING ? ep_pack_strings(device, s->column.values, count, &s->strings) : EP_OK;
}

// Leaves `count` as 0 unless a dictionary pays.
static ep_status find_dictionary(ep_device *device, uint64_t rows, ep_page_source *data, ep_page_source *dictionary,
                                 uint64_t *count) {
  const ep_column values = data->column.values;
  ep_numbering_args a = {0};
  ep_selection leading;
  uint32_t *leaders;
  *count = 0;
  if (data->column.type.kind == EP_BOOL || data->column.extras) return EP_OK;
  EP_TRY(ep_ops_of_values(device, values, rows, &a.ops));
  EP_TRY(ep_find_leaders(device, (ep_key_batch){values, a.ops, rows}, EP_INSERT, &leaders, &leading));
  if (!leading.count || leading.count > EP_MOST_DICTIONARY_VALUES || (!values.bytes && leading.count > rows / 2))
    return EP_OK;
  *dictionary = *data;
  EP_TRY(ep_gather_column(device, (ep_column){values.cells, NULL, values.bytes}, leading, &dictionary->column.values));
  EP_TRY(pack(device, dictionary, leading.count));
  if (dictionary->strings.size > MOST_DICTIONARY_BYTES) return EP_OK;
  a.leading = leading.positions;
  a.leaders = leaders;
  EP_TRY(EP_SCRATCH(device, a.codes, rows));
  EP_TRY(ep_run_number_leader(device, *count = leading.count, &a));
  data->codes = a.codes;
  data->code_bits = ep_bit_width((leading.count - 1) | 1);
  return ep_run_take_leaders_number(device, rows, &a);
}

static uint64_t page_rows(const ep_page_source *data) {
  return data->strings.size > MOST_PAGE_BYTES ? FEW_ROWS : EP_MOST_PAGE_ROWS;
}

static ep_status plan_pages(const ep_table_encoder *e, const ep_typed_column *columns, ep_written_group *group) {
  struct {
    ep_page_source data, dictionary;
    uint64_t distinct;
  } * sources, *s;
  uint64_t most_pages = 0;
  EP_TRY(EP_HOST_SCRATCH(e->device, sources, e->column_count));
  for (s = sources; s < sources + e->column_count; s++) {
    s->data = (ep_page_source){.spec = &e->columns[s - sources], .column = columns[s - sources]};
    EP_TRY(find_dictionary(e->device, group->rows, &s->data, &s->dictionary, &s->distinct));
    if (!s->distinct) EP_TRY(pack(e->device, &s->data, group->rows));
    most_pages += 1 + ep_ceil_div(group->rows, page_rows(&s->data));
  }
  EP_TRY(EP_HOST_SCRATCH(e->device, group->pages, most_pages));
  for (s = sources; s < sources + e->column_count; s++) {
    if (s->distinct)
      group->pages[group->page_count++] = (ep_page){&s->dictionary, .count = s->distinct, .is_dictionary = true};
    for (uint64_t first = 0, most = page_rows(&s->data); first < group->rows; first += most)
      group->pages[group->page_count++] = (ep_page){&s->data, first, .count = ep_min(most, group->rows - first)};
  }
  return ep_wait(e->device);
}

typedef struct {
  ep_table_encoder *encoder;
  ep_page *pages;
  ep_bytes *parts;
} page_work;

static ep_status make_page(void *context, uint64_t page, int thread, ep_error *error) {
  const page_work *work = context;
  return ep_make_page(work->encoder, thread, &work->pages[page], &work->parts[page], error);
}

static ep_status encode(ep_table_encoder *e, const ep_typed_column *columns, uint64_t rows, bool is_first,
                        ep_encoded_round *round) {
  ep_error *error = e->device->error;
  ep_written_group *group;
  EP_TRY(EP_HOST_SCRATCH(e->device, group, 1));
  *group = (ep_written_group){.rows = rows, .lead = is_first ? EP_PARQUET_MAGIC_BYTES : 0};
  e->last_round = group;
  if (rows) EP_TRY(plan_pages(e, columns, group));
  EP_TRY(ep_make_parts(round, 1 + group->page_count, error));
  ep_append_bytes(ep_parts_of(round), EP_PARQUET_MAGIC, group->lead);
  EP_TRY(ep_check_bytes(ep_parts_of(round), error));
  EP_TRY(ep_reserve_staging(e, group->page_count, EP_PAGE_STAGING_BYTES));
  return ep_run_tasks(e->threads, group->page_count, make_page, &(page_work){e, group->pages, ep_parts_of(round) + 1},
                      error);
}

const ep_table_format ep_parquet_output = {encode, ep_describe_row_group, ep_make_parquet_footer};
