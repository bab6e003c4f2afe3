#include "src/query/id_list.h"

#include <inttypes.h>

#include "io/input/formats/open.h"
#include "kernels/dictionary/dictionary.h"
#include "src/exchange/exchange.h"

enum { MOST_LIST_BYTES = 1 << 30 };

static ep_status read_whole(ep_device *device, const char *flag, const char *path, ep_buffer *text, uint64_t *size) {
  ep_input_buffers buffers = EP_NO_INPUT_BUFFERS;
  ep_input input;
  ep_stamp before, after;
  EP_TRY(ep_stamp_input(device, path, &before));
  ep_let_settle(&before);
  ep_status status = ep_prepare_input(device, &buffers, 1, &input);
  if (status == EP_OK) status = ep_open_input(&input, path, NULL, UINT64_MAX);
  if (status == EP_OK && !input.facts.is_text)
    status = EP_MISUSE(device->error, "%s takes ids in text, which %s is not", flag, path);
  if (status == EP_OK) status = ep_buffer_resize(device, text, EP_HEAD_BYTES);
  if (status == EP_OK) memcpy(text->data, buffers.head.data, input.facts.head_size);
  for (*size = input.facts.head_size; status == EP_OK && *size == text->bytes;) {
    uint64_t got = 0;
    if (*size >= MOST_LIST_BYTES)
      status = EP_FAIL(device->error, "%s %s is longer than the limit of 1 GiB", flag, path);
    else
      status = ep_buffer_reserve(device, text, 2 * *size, *size);
    if (status == EP_OK)
      status = ep_source_fill(input.text, (uint8_t *)text->data + *size, text->bytes - *size, &got, device->error);
    *size += got;
  }
  ep_close_input(&input);
  ep_free_input_buffers(device, &buffers);
  EP_TRY(status);
  EP_TRY(ep_stamp_input(device, path, &after));
  return after.written == before.written ? EP_OK : ep_input_changed(path, device->error);
}

// A line of several words, none of them quoted. It could also be one id, which is the entry after its words.
typedef struct {
  uint64_t line, first_word, words;
} wordy_line;

// On the host. Without arrays, splitting only counts.
typedef struct {
  const char *flag, *path;
  bool strings;
  uint8_t *text;
  uint64_t size;
  uint64_t *cells, count;
  wordy_line *lines;
  uint64_t line_count;
  uint32_t *codes; // of each entry, among the distinct ones
} id_list;

static void add_entry(id_list *list, uint64_t cell) {
  if (list->cells) list->cells[list->count] = cell;
  list->count++;
}

// Strings are unquoted where they stand.
static ep_status split_line(id_list *list, ep_head *head, ep_error *error) {
  wordy_line line = {head->line, list->count, 0};
  uint64_t begin = 0, end = 0;
  bool has_quotes = false;
  for (bool more = true; more;) {
    ep_cursor cursor = ep_row_cursor(list->text, head->at, list->size, ep_plain_syntax(' '));
    const ep_field field = ep_next_field(&cursor);
    const uint64_t offset = (uint64_t)(field.text.at - list->text);
    uint64_t cell = 0;
    more = cursor.more;
    head->at = cursor.at;
    if (field.text.length == 0) continue;
    if (cursor.fault || (!list->strings && !ep_parse_plain_integer(field.text, &cell)))
      return EP_FAIL(
          error, "%s, line %" PRIu64 ": '%s' is not an id of this graph's kind; part the ids with blanks or line ends",
          list->path, head->line, ep_excerpt_of(field.text).text);
    if (list->strings && list->cells) cell = ep_string_cell(offset, ep_unquote(field, list->text + offset));
    add_entry(list, cell);
    if (line.words++ == 0) begin = offset;
    end = offset + field.text.length;
    has_quotes |= field.quoted;
  }
  if (!list->strings || line.words < 2 || has_quotes || end - begin > EP_MAX_LINE_BYTES) return EP_OK;
  add_entry(list, ep_string_cell(begin, end - begin));
  if (list->lines) list->lines[list->line_count] = line;
  list->line_count++;
  return EP_OK;
}

static ep_status split_list(id_list *list, ep_error *error) {
  const uint8_t *text = list->text;
  ep_head head = {.text = text,
                  .size = list->size,
                  .at = ep_starts_with_bom((ep_text){text, (uint32_t)list->size}) ? 3 : 0,
                  .line = 1};
  // A string id may start with # too, so among those only a blank after it makes a comment.
  if (!list->strings) ep_skip_comments(&head);
  while (head.at + 1 < head.size && (text[head.at] == '#' || text[head.at] == '%') && text[head.at + 1] == ' ')
    ep_take_line(&head);
  for (list->count = list->line_count = 0; head.at < head.size; ep_take_line(&head))
    EP_TRY(split_line(list, &head, error));
  return EP_OK;
}

static ep_status load_list(ep_comm *comm, id_list *list, ep_buffer *text, ep_dictionary *distinct) {
  ep_device *device = comm->device;
  ep_key_batch batch;
  if (comm->rank == 0) EP_TRY(read_whole(device, list->flag, list->path, text, &list->size));
  EP_TRY(ep_broadcast(comm, &list->size, sizeof list->size));
  EP_TRY(ep_buffer_reserve(device, text, list->size, 0));
  EP_TRY(ep_broadcast(comm, text->data, list->size));
  list->text = text->data;
  EP_TRY(split_list(list, device->error));
  EP_TRY(EP_HOST_SCRATCH(device, list->cells, list->count));
  EP_TRY(EP_HOST_SCRATCH(device, list->lines, list->line_count));
  EP_TRY(split_list(list, device->error));
  batch.count = list->count;
  EP_TRY(ep_upload_column(device, (ep_column){.cells = list->cells, .bytes = list->strings ? list->text : NULL},
                          batch.count, list->size, &batch.keys));
  EP_TRY(EP_FILLED(device, batch.ops, EP_INSERT, batch.count));
  EP_TRY(EP_SCRATCH(device, list->codes, batch.count));
  EP_TRY(ep_dictionary_encode(device, distinct, batch, list->codes, &(ep_selection){0}));
  return EP_DOWNLOAD(device, list->codes, list->codes, batch.count);
}

enum { IN_GRAPH = 1, MEANT = 2 };

// A line means the one reading of it that names only vertices. If there is none, and some of its words are vertices, it
// may be an id that the graph lacks.
static ep_status choose_readings(id_list *list, const uint64_t *states, ep_error *error) {
  for (const wordy_line *line = list->lines; line < list->lines + list->line_count; line++) {
    uint32_t *words = list->codes + line->first_word, *whole = words + line->words;
    uint64_t known = 0;
    for (uint64_t k = 0; k < line->words; k++) known += states[words[k]] & IN_GRAPH;
    const bool is_one = states[*whole] & IN_GRAPH;
    if (is_one ? known == line->words : known && known < line->words)
      return EP_MISUSE(error, "%s, line %" PRIu64 ": '%s' could be one id or several; put quotes round each id",
                       list->path, line->line,
                       ep_excerpt_of(ep_cell_text(list->cells[line->first_word + line->words], list->text)).text);
    if (is_one)
      memset(words, 0xFF, line->words * sizeof *words);
    else
      *whole = EP_NONE;
  }
  return EP_OK;
}

// Each rank looks its own ids up in the list, so the numbers come out in order.
static ep_status match_list(ep_job *job, const ep_dealt_column *table, id_list *list, const ep_dictionary *distinct,
                            uint64_t **numbers, uint64_t *count) {
  ep_comm *comm = &job->comm;
  const uint64_t first = ep_even_share(comm, table->count).first, mine = ep_even_share(comm, table->count).count;
  uint32_t *codes;
  uint64_t *states, *found, *offsets, found_count = 0, meant = 0;
  EP_TRY(EP_SCRATCH(comm->device, codes, mine));
  EP_TRY(ep_cuckoo_find(comm->device, &distinct->index, ep_dictionary_keys(distinct), table->mine, NULL, mine, codes));
  EP_TRY(EP_DOWNLOAD(comm->device, codes, codes, mine));
  if (table->mine.nulls) {
    uint8_t *erased;
    EP_TRY(EP_DOWNLOAD(comm->device, erased, table->mine.nulls, mine));
    for (uint64_t k = 0; k < mine; k++)
      if (erased[k]) codes[k] = EP_NONE;
  }
  EP_TRY(EP_HOST_SCRATCH(comm->device, states, distinct->count));
  memset(states, 0, distinct->count * sizeof *states);
  for (uint64_t k = 0; k < mine; k++)
    if (codes[k] != EP_NONE) states[codes[k]] = IN_GRAPH;
  if (list->line_count) EP_TRY(ep_reduce(comm, states, distinct->count, EP_REDUCE_OR));
  EP_TRY(choose_readings(list, states, &job->error));
  for (const uint32_t *code = list->codes; code < list->codes + list->count; code++) {
    if (*code == EP_NONE || states[*code] & MEANT) continue;
    states[*code] |= MEANT;
    meant++;
  }
  EP_TRY(EP_HOST_SCRATCH(comm->device, found, meant));
  for (uint64_t k = 0; k < mine && found_count < meant; k++)
    if (codes[k] != EP_NONE && states[codes[k]] & MEANT) found[found_count++] = first + k;
  EP_TRY(ep_gather_bytes(comm, found, found_count * sizeof *found, numbers, &offsets));
  *count = offsets[comm->size] / sizeof *found;
  EP_TRY(ep_broadcast(comm, count, sizeof *count));
  if (comm->rank != 0) *numbers = found;
  if (*count < meant)
    ep_warn(job, "%s of the %s listed ids are not in the graph", ep_format_count(meant - *count).text,
            ep_format_count(meant).text);
  return ep_broadcast(comm, *numbers, *count * sizeof *found);
}

ep_status ep_find_listed_ids(ep_job *job, const ep_dealt_column *table, const char *flag, const char *path,
                             uint64_t **numbers, uint64_t *count) {
  id_list list = {.flag = flag, .path = path, .strings = table->mine.bytes};
  ep_buffer text = {0};
  ep_dictionary distinct = ep_dictionary_make();
  ep_status status = load_list(&job->comm, &list, &text, &distinct);
  if (status == EP_OK) status = match_list(job, table, &list, &distinct, numbers, count);
  ep_dictionary_free(&job->device, &distinct);
  ep_buffer_free(&job->device, &text);
  return status;
}
