// Parquet. Every rank reads the footer, and then its own rows of each block, one split ahead of that in use.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/input/columnar/shown.h"
#include "io/input/parquet/split.h"

typedef struct {
  ep_parquet_file file;
  ep_split_plan plan;
  uint64_t split_bytes;
  uint64_t position, turn; // of the next block
  ep_split_reader reader;
  ep_parquet_split splits[2], *current;
  ep_device_table table;
} parquet_state;

static parquet_state *state_of(const ep_input *input) {
  return input->state;
}

static uint64_t all_rows(const parquet_state *p) {
  return p->file.first_rows[p->file.group_count];
}

static bool recognises(const ep_input *input, const ep_input_place *place) {
  return !place->group && ep_starts_as_parquet(input->file->magic, input->file->magic_size);
}

static ep_status read_footer(ep_input *input, const char *name) {
  ep_error *error = input->device->error;
  parquet_state *p = input->state = calloc(1, sizeof *p);
  if (!p) return EP_OUT_OF_HOST_MEMORY(error);
  p->file = (ep_parquet_file){.name = name, .descriptor = open(name, O_RDONLY | O_CLOEXEC), .size = input->facts.size};
  if (p->file.descriptor < 0)
    return EP_FAIL(error, "cannot open %s: %s; every node must see the input", name, strerror(errno));
  return ep_read_parquet_footer(input->device, &p->file);
}

// The head is the footer's hash, by which the other ranks know that they have the same file.
static ep_status open_file(ep_input *input, const ep_input_place *place) {
  if (!input->file->regular)
    return EP_FAIL(input->device->error,
                   "Parquet is read from its end, so it cannot come from a pipe or stdin; name the file itself");
  input->facts.size = input->file->size;
  EP_TRY(read_footer(input, place->path));
  memcpy(input->buffers->head.data, &state_of(input)->file.hash, input->facts.head_size = sizeof(uint64_t));
  return EP_OK;
}

static ep_status describe(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                          ep_dialect *d) {
  (void)options, (void)schema;
  ep_device *device = input->device;
  if (!input->state) EP_TRY(read_footer(input, d->name));
  const ep_parquet_file *file = &state_of(input)->file;
  if (ep_load64(head->text) != file->hash) return ep_input_changed(d->name, device->error);
  head->at = head->size;
  d->format_name = "Parquet";
  d->row_word = "row";
  d->is_strict = d->unordered = true;
  d->syntax = ep_plain_syntax(',');
  if (file->column_count < 2 && !all_rows(state_of(input))) return EP_OK; // an empty data frame
  EP_TRY(EP_HOST_SCRATCH(device, d->header.items, d->header.count = d->field_count = (uint32_t)file->column_count));
  EP_TRY(EP_HOST_SCRATCH(device, d->refusals, d->field_count));
  for (uint32_t c = 0; c < d->field_count; c++) {
    const ep_parquet_column *column = &file->columns[c];
    d->header.items[c] = column->name;
    d->looks[c] = column->looks;
    d->refusals[c] = column->refusal;
    for (uint64_t g = 0; g < file->group_count && !d->refusals[c]; g++)
      d->refusals[c] = ep_chunk_of(file, g, c)->refusal;
    if (!d->refusals[c] && !column->is_untyped)
      d->kinds[c] = ep_pack_type((ep_type){column->type.kind, (int)ep_min((uint64_t)column->type.scale, EP_MAX_SCALE)});
  }
  return EP_OK;
}

// Whole row groups, unless the first is too large by itself.
static uint64_t end_of_split(const parquet_state *p, uint64_t first) {
  const ep_parquet_file *file = &p->file;
  const uint64_t last = first < p->plan.border ? ep_min(p->plan.border, all_rows(p)) : all_rows(p);
  uint64_t end = first, bytes = 0;
  for (uint64_t g = ep_group_of_row(file, first); end < last && bytes < p->split_bytes; g++) {
    const uint64_t each = ep_row_bytes(&p->reader, g), rows = file->first_rows[g + 1] - end,
                   fitting = ep_max(p->split_bytes / each, 1);
    if (rows > fitting + fitting / 4) return ep_min(end > first ? end : end + fitting, last);
    if (end > first && bytes + rows * each / 2 > p->split_bytes) break;
    end += rows;
    bytes += rows * each;
  }
  return ep_min(end, last);
}

static ep_status read_ahead(ep_input *input) {
  parquet_state *p = state_of(input);
  const bool is_before_border = p->position < p->plan.border;
  ep_stretch mine = {0};
  for (int rank = 0; rank < p->plan.ranks; rank++) {
    const uint64_t first = p->position;
    if (!is_before_border || first < p->plan.border) p->position = end_of_split(p, first);
    if (rank == p->plan.rank) mine = (ep_stretch){first, p->position - first};
  }
  const uint64_t side = p->turn++ % 2;
  return ep_start_split(&p->reader, mine, &input->buffers->text[side], &input->buffers->staging, &p->splits[side]);
}

// A small file is spread over all ranks too.
static ep_status start(ep_input *input, const ep_split_plan *plan) {
  parquet_state *p = state_of(input);
  const ep_parquet_file *file = &p->file;
  ep_column_use *uses;
  double bytes = 0;
  p->plan = *plan;
  p->position = plan->starts_at_border ? ep_min(plan->border, all_rows(p)) : 0;
  EP_TRY(EP_HOST_SCRATCH(input->device, uses, file->column_count));
  p->reader = (ep_split_reader){input->device, file, uses, .threads = input->threads};
  EP_TRY(EP_HOST_SCRATCH(input->device, p->reader.cursors, file->column_count));
  memset(p->reader.cursors, 0, file->column_count * sizeof *p->reader.cursors);
  for (uint64_t c = 0; c < file->column_count; c++)
    uses[c] = !plan->fields                                                         ? EP_UNREAD
              : plan->fields[c].role != EP_ROLE_DROPPED                             ? EP_READ
              : plan->looks[c].looks & EP_MAY_BE_OPS && !plan->dialect->refusals[c] ? EP_PEEKED
                                                                                    : EP_UNREAD;
  for (uint64_t g = 0; g < file->group_count; g++)
    bytes += (double)ep_row_bytes(&p->reader, g) * (double)ep_rows_of_group(file, g);
  p->split_bytes =
      bytes / plan->ranks < (double)plan->most_bytes ? (uint64_t)(bytes / plan->ranks) + 1 : plan->most_bytes;
  return read_ahead(input);
}

static ep_status fetch(ep_input *input, ep_split_summary *summary) {
  parquet_state *p = state_of(input);
  p->current = &p->splits[(p->turn - 1) % 2];
  EP_TRY(ep_wait_for_split(p->current));
  *summary = (ep_split_summary){
      .length = p->current->rows.count, .fingerprint = p->current->fingerprint, .is_last = p->position == all_rows(p)};
  return summary->is_last ? EP_OK : read_ahead(input);
}

// From *next on, which it moves past them.
static ep_status upload_pages(ep_device *device, const ep_parquet_split *split, uint64_t column, uint64_t *next,
                              ep_parquet_args *a, bool *has_nulls) {
  const ep_listed_page *listed = (const ep_listed_page *)split->pages.data;
  const uint64_t count = split->pages.size / sizeof *listed;
  uint64_t end = *next;
  ep_page_part *parts;
  while (end < count && listed[end].page.column == column) end++;
  EP_TRY(EP_HOST_SCRATCH(device, parts, end - *next));
  for (; *next < end; ++*next) {
    if (listed[*next].page.type != EP_PQ_DICTIONARY_PAGE) parts[a->page_count++] = listed[*next].part;
    *has_nulls |= listed[*next].part.levels != 0;
  }
  return EP_UPLOAD(device, a->pages, parts, a->page_count);
}

static ep_status decode_column(ep_input *input, uint64_t c, uint64_t *next_page, uint64_t *first_bad_row) {
  ep_device *device = input->device;
  parquet_state *p = state_of(input);
  const ep_parquet_column *column = &p->file.columns[c];
  const uint64_t rows = p->table.rows;
  ep_parquet_args a = {p->table.bytes, .form = column->form, .width = ep_plain_width(column),
                       .first_bad_row = first_bad_row};
  bool has_nulls = false;
  p->table.columns[c] = (ep_table_column){.column.type = column->type, .is_peeked = p->reader.uses[c] == EP_PEEKED};
  if (!p->reader.uses[c]) return EP_OK;
  EP_TRY(upload_pages(device, p->current, c, next_page, &a, &has_nulls));
  EP_TRY(EP_SCRATCH(device, a.cells, rows));
  if (has_nulls) EP_TRY(EP_SCRATCH(device, a.nulls, rows));
  if (a.form == EP_STORED_NANOS || a.form == EP_STORED_JULIAN || a.form == EP_STORED_BIG_ENDIAN)
    EP_TRY(EP_SCRATCH(device, a.extras, rows));
  p->table.columns[c].column = (ep_typed_column){column->type, {a.cells, a.nulls, NULL}, a.extras};
  return ep_run_decode_parquet_row(device, rows, &a);
}

static ep_status find_rows(ep_input *input, uint64_t state, uint64_t *lines) {
  (void)state;
  ep_device *device = input->device;
  parquet_state *p = state_of(input);
  const ep_parquet_split *split = p->current;
  const uint64_t columns = p->file.column_count;
  uint64_t *bad_rows, next_page = 0, first = 0;
  p->table = (ep_device_table){
      .rows = *lines = split->rows.count, .bytes = split->bytes->data, .size = split->uploads.used, .is_strict = true};
  EP_TRY(EP_HOST_SCRATCH(device, p->table.columns, columns));
  EP_TRY(EP_FILLED(device, bad_rows, 0xFF, columns));
  for (uint64_t c = 0; c < columns; c++) EP_TRY(decode_column(input, c, &next_page, bad_rows + c));
  EP_TRY(EP_DOWNLOAD(device, bad_rows, bad_rows, columns));
  for (uint64_t c = 0; c < columns; c++)
    if (bad_rows[c] < bad_rows[first]) first = c;
  if (bad_rows[first] == UINT64_MAX) return EP_OK;
  return EP_FAIL(
      device->error, "%s, row %llu, column %u (%s): %s", p->file.name, split->rows.first + bad_rows[first] + 1ULL,
      (unsigned)first + 1, ep_excerpt_of(ep_text_of(p->file.columns[first].name)).text,
      p->file.columns[first].form == EP_STORED_BIG_ENDIAN
          ? "the decimal is past the limit of 128 bits, or the file is damaged; leave the column out with --keep"
          : "the file is damaged, since the value is not in its dictionary; copy or write it again");
}

static ep_status decode(ep_input *input, const ep_row_plan *plan, ep_parsed_slice *parsed) {
  return ep_take_table_rows(input->device, &state_of(input)->table, plan, parsed);
}

static ep_status look(ep_input *input, uint64_t first_line, const ep_notation *notation, const ep_rows *rows,
                      ep_field_looks *fields, uint32_t count) {
  (void)first_line;
  return ep_look_at_table(input->device, &state_of(input)->table, notation, rows, fields, count);
}

static ep_status show(const ep_input *input, ep_selection selected, ep_shown_rows *shown) {
  const parquet_state *p = state_of(input);
  return ep_show_device_rows(input->device, &p->table, p->file.column_count, selected, shown);
}

static uint64_t consumed(const ep_input *input, uint64_t offset) {
  return (uint64_t)((double)input->facts.size * (double)offset / (double)ep_max(all_rows(state_of(input)), 1));
}

static void close_file(ep_input *input) {
  parquet_state *p = state_of(input);
  ep_free_split_reader(&p->reader);
  for (int side = 0; side < 2; side++) ep_free_bytes(&p->splits[side].pages);
  ep_free_parquet_footer(&p->file);
  if (p->file.descriptor >= 0) (void)close(p->file.descriptor);
  free(p);
}

const ep_input_format ep_parquet_format = {.is_shared = true,
                                           .recognises = recognises,
                                           .open = open_file,
                                           .describe = describe,
                                           .start = start,
                                           .fetch = fetch,
                                           .find_rows = find_rows,
                                           .decode = decode,
                                           .look = look,
                                           .show = show,
                                           .consumed = consumed,
                                           .close = close_file};
