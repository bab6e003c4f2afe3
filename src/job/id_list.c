#include "src/job/id_list.h"

#include <inttypes.h>

#include "io/input/formats/open.h"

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

static ep_status share_text(ep_comm *comm, const char *flag, const char *path, ep_buffer *read, ep_text *text) {
  uint64_t size = 0;
  uint8_t *bytes;
  if (comm->rank == 0) EP_TRY(read_whole(comm->device, flag, path, read, &size));
  EP_TRY(ep_broadcast(comm, &size, sizeof size));
  EP_TRY(EP_LASTING(comm->device, bytes, size));
  if (read->data) memcpy(bytes, read->data, size);
  *text = (ep_text){bytes, (uint32_t)size};
  return ep_broadcast(comm, bytes, size);
}

ep_status ep_read_id_file(ep_comm *comm, const char *flag, const char *path, ep_text *text) {
  ep_buffer read = {0};
  const ep_status status = share_text(comm, flag, path, &read, text);
  ep_buffer_free(comm->device, &read);
  return status;
}

// A line of several words, none of them quoted, or a comment, which has none. It could also be one id, which is the
// entry after its words.
typedef struct ep_wordy_line {
  uint64_t line, first_word, words;
} wordy_line;

// Without arrays, splitting only counts.
static void add_entry(ep_id_list *list, uint64_t cell) {
  if (list->cells) list->cells[list->count] = cell;
  list->count++;
}

static void add_whole_line(ep_id_list *list, wordy_line line, uint64_t begin, uint64_t length) {
  if (length > EP_MAX_LINE_BYTES) return;
  add_entry(list, ep_string_cell(begin, length));
  if (list->lines) list->lines[list->line_count] = line;
  list->line_count++;
}

// Strings are unquoted where they stand.
static ep_status split_line(ep_id_list *list, ep_head *head, ep_error *error) {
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
    const bool is_misfit = !list->strings && !ep_parse_plain_integer(field.text, &cell);
    if (is_misfit && list->may_become_strings) continue;
    if (cursor.fault || is_misfit)
      return EP_FAIL(
          error, "%s, line %" PRIu64 ": '%s' is not an id of this graph's kind; part the ids with blanks or line ends",
          list->path, head->line, ep_excerpt_of(field.text).text);
    if (list->strings && list->cells) cell = ep_string_cell(offset, ep_unquote(field, list->text + offset));
    add_entry(list, cell);
    if (line.words++ == 0) begin = offset;
    end = offset + field.text.length;
    has_quotes |= field.quoted;
  }
  if (list->strings && line.words > 1 && !has_quotes) add_whole_line(list, line, begin, end - begin);
  return EP_OK;
}

static ep_status split_list(ep_id_list *list, ep_error *error) {
  const uint8_t *text = list->text;
  ep_head head = {.text = text,
                  .size = list->size,
                  .at = ep_starts_with_bom((ep_text){text, (uint32_t)list->size}) ? 3 : 0,
                  .line = 1};
  // A string id may start with # too, so among those only a blank after it makes a comment.
  if (!list->strings) ep_skip_comments(&head);
  list->count = list->line_count = 0;
  while (head.at + 1 < head.size && (text[head.at] == '#' || text[head.at] == '%') && text[head.at + 1] == ' ') {
    const wordy_line comment = {head.line, list->count, 0};
    const uint64_t begin = head.at;
    add_whole_line(list, comment, begin, ep_take_line(&head).length);
  }
  for (; head.at < head.size; ep_take_line(&head)) EP_TRY(split_line(list, &head, error));
  return EP_OK;
}

ep_status ep_split_id_list(ep_device *device, ep_text text, ep_id_list *list) {
  ep_key_batch batch;
  EP_TRY(EP_HOST_SCRATCH(device, list->text, list->size = text.length));
  memcpy(list->text, text.at, text.length);
  EP_TRY(split_list(list, device->error));
  EP_TRY(EP_HOST_SCRATCH(device, list->cells, list->count));
  EP_TRY(EP_HOST_SCRATCH(device, list->lines, list->line_count));
  EP_TRY(split_list(list, device->error));
  batch.count = list->count;
  EP_TRY(ep_upload_column(device, (ep_column){.cells = list->cells, .bytes = list->strings ? list->text : NULL},
                          batch.count, list->size, &batch.keys));
  EP_TRY(EP_FILLED(device, batch.ops, EP_INSERT, batch.count));
  EP_TRY(EP_SCRATCH(device, list->codes, batch.count));
  EP_TRY(ep_dictionary_encode(device, &list->distinct, batch, list->codes, &(ep_selection){0}));
  return EP_DOWNLOAD(device, list->codes, list->codes, batch.count);
}

// A line means the one reading of it that names only vertices. If there is none, and some of its words are vertices, it
// may be an id that the graph lacks.
static ep_status choose_readings(ep_id_list *list, const uint64_t *states, ep_error *error) {
  for (const wordy_line *line = list->lines; line < list->lines + list->line_count; line++) {
    uint32_t *words = list->codes + line->first_word, *whole = words + line->words;
    uint64_t known = 0;
    for (uint64_t k = 0; k < line->words; k++) known += states[words[k]] & EP_IS_IN_GRAPH;
    const bool is_one = states[*whole] & EP_IS_IN_GRAPH;
    if (is_one ? known == line->words : known && known < line->words)
      return EP_MISUSE(error, "%s, line %" PRIu64 ": '%s' could be one id or %s; put quotes round each id", list->path,
                       line->line,
                       ep_excerpt_of(ep_cell_text(list->cells[line->first_word + line->words], list->text)).text,
                       line->words ? "several" : "a comment");
    if (is_one)
      memset(words, 0xFF, line->words * sizeof *words);
    else
      *whole = EP_NONE;
  }
  return EP_OK;
}

ep_status ep_choose_meant_ids(ep_id_list *list, uint64_t *states, uint64_t *meant, ep_error *error) {
  EP_TRY(choose_readings(list, states, error));
  *meant = 0;
  for (const uint32_t *code = list->codes; code < list->codes + list->count; code++) {
    if (*code == EP_NONE || states[*code] & EP_IS_MEANT) continue;
    states[*code] |= EP_IS_MEANT;
    ++*meant;
  }
  return EP_OK;
}
