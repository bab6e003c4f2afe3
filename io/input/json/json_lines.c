// JSON Lines. It is sliced as any text is, with no quotes to hide a line end.
#include "io/input/json/first_lines.h"
#include "io/input/json/members.h"
#include "io/input/text/splits.h"
#include "kernels/json/json.h"

enum { MOST_LINES_WITH_NEWS = 4096 };

typedef struct {
  const ep_dialect *dialect;
  ep_dialect as_lines;
  ep_json_keys keys; // on the host
  ep_json_args parsed;
} json_state;

static json_state *state_of(const ep_input *input) {
  return input->on_top;
}

static ep_status start(ep_input *input, const ep_split_plan *plan) {
  json_state *j;
  ep_split_plan lines = *plan;
  EP_TRY(EP_HOST_SCRATCH(input->device, j, 1));
  input->on_top = j;
  j->as_lines = *(j->dialect = plan->dialect);
  j->as_lines.syntax.quote = 0;
  lines.dialect = &j->as_lines;
  return ep_text_start(input, &lines);
}

static void enter_key(const ep_json_keys *keys, uint64_t path, uint32_t field) {
  ((ep_json_key_entry *)keys->entries)[ep_json_key_slot(keys, path)] = (ep_json_key_entry){path, field};
}

// It may be an object if its members are wanted too.
static void bar_hiding(const ep_json_keys *keys, ep_names wanted, const char *name) {
  if (!ep_has_member_among(ep_text_of(name), wanted))
    enter_key(keys, ep_barred_path(ep_path_of_name(name), EP_JSON_OBJECT), EP_IGNORED_KEY);
  for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
    const ep_json_token parent = {.text = {(const uint8_t *)name, (uint32_t)(dot - name)}};
    enter_key(keys, ep_barred_path(ep_extend_path_by_key(EP_EMPTY_PATH, &parent), EP_JSON_LIST), EP_IGNORED_KEY);
  }
}

static ep_status make_keys(ep_device *device, const ep_dialect *d, ep_json_keys *keys) {
  uint64_t count = d->field_count + 2 * d->wanted_keys.count;
  for (uint64_t k = 0; k < d->wanted_keys.count; k++)
    for (const char *c = d->wanted_keys.items[k]; *c; c++) count += *c == '.';
  const uint32_t slots = 4U << ep_bit_width(count);
  ep_json_key_entry *entries;
  EP_TRY(EP_HOST_SCRATCH(device, entries, slots));
  for (uint32_t k = 0; k < slots; k++) entries[k] = (ep_json_key_entry){0, EP_FREE_KEY};
  *keys = (ep_json_keys){entries, slots - 1, !d->ignores_keys};
  for (uint64_t k = 0; k < d->wanted_keys.count; k++) {
    enter_key(keys, ep_path_of_name(d->wanted_keys.items[k]), EP_WANTED_KEY);
    bar_hiding(keys, d->wanted_keys, d->wanted_keys.items[k]);
  }
  for (uint32_t k = d->is_debezium; k < d->field_count; k++) enter_key(keys, ep_path_of_name(d->header.items[k]), k);
  return EP_OK;
}

static ep_status decode(ep_input *input, const ep_row_plan *plan, ep_parsed_slice *parsed) {
  json_state *j = state_of(input);
  EP_TRY(make_keys(input->device, j->dialect, &j->keys));
  return ep_parse_json(input->device, ep_scanned_text(input), plan, j->keys, j->dialect->is_debezium, &j->parsed,
                       parsed);
}

static ep_status look(ep_input *input, uint64_t first_line, const ep_notation *notation, const ep_rows *rows,
                      ep_field_looks *fields, uint32_t count) {
  (void)first_line, (void)notation;
  return ep_look_at_json(input->device, &state_of(input)->parsed, rows, fields, count);
}

// A NUL in a name is written as a byte that is no UTF-8 either, so that the name is refused whole.
static void list_new_keys(const json_state *j, ep_text line, ep_json_fields *fields, FILE *out) {
  ep_json_members m;
  for (bool is_good = ep_start_members(line, j->dialect->is_debezium, false, &m); is_good && ep_next_member(&m);) {
    if (fields->count > EP_MAX_FIELDS || ep_field_of_member(&j->keys, &m.walk, &m.member) != EP_WANTED_KEY ||
        ep_find_json_field(fields, m.member.path) >= 0)
      continue;
    fields->paths[fields->count++] = m.member.path;
    for (uint32_t k = 0; k < m.name.length; k++) putc(m.name.at[k] ? m.name.at[k] : 0xFF, out);
    putc(0, out);
  }
}

static ep_status list_new_fields(ep_input *input, char **names, uint64_t *size) {
  ep_device *device = input->device;
  const json_state *j = state_of(input);
  ep_selection lines;
  ep_shown_rows shown = {0};
  ep_json_fields fields;
  ep_memstream stream;
  EP_TRY(ep_select_new_keys(device, &j->parsed, &lines));
  lines.count = ep_min(lines.count, MOST_LINES_WITH_NEWS);
  EP_TRY(ep_text_show(input, lines, &shown));
  EP_TRY(ep_list_json_fields(device, j->dialect, &fields));
  EP_TRY(ep_memstream_open(&stream, device->error));
  for (uint64_t k = 0; k < lines.count; k++)
    list_new_keys(j, ep_cell_text(shown.texts.cells[k], shown.texts.bytes), &fields, stream.out);
  return ep_memstream_finish(&stream, device, names, size);
}

// A line that is no good JSON stays as it is. `room` is as long as the line.
static void put_as_csv(const ep_dialect *d, ep_text line, bool of_old_edge, ep_json_fields *fields,
                       ep_json_token *values, uint8_t *room, FILE *out) {
  ep_json_members m;
  if (!ep_start_members(line, d->is_debezium, of_old_edge, &m)) {
    fwrite(line.at, 1, line.length, out);
    return;
  }
  memset(values, 0, d->field_count * sizeof *values);
  if (d->is_debezium)
    *values =
        (ep_json_token){ep_text_of(of_old_edge || m.change.op == EP_DELETE ? "delete" : "insert"), EP_JSON_BOOL, false};
  while (ep_next_member(&m)) {
    const int k = ep_find_json_field(fields, m.member.path);
    if (k >= 0) values[k] = m.member.value;
  }
  for (uint32_t k = 0; k < d->field_count; k++) {
    const ep_field field = ep_json_field(&values[k], room);
    if (k) putc(',', out);
    if (field.quoted || values[k].kind == EP_JSON_LIST)
      ep_put_quoted(out, field.text);
    else if (field.text.length)
      fwrite(field.text.at, 1, field.text.length, out);
  }
}

static ep_status show(const ep_input *input, ep_selection selected, ep_shown_rows *shown) {
  ep_device *device = input->device;
  const ep_dialect *d = state_of(input)->dialect;
  ep_selection lines = selected;
  ep_json_fields fields;
  ep_json_token *values;
  ep_memstream stream;
  uint32_t *rows, *numbers;
  uint8_t *room;
  EP_TRY(EP_DOWNLOAD(device, rows, selected.positions, selected.count));
  EP_TRY(EP_HOST_SCRATCH(device, numbers, selected.count));
  for (uint64_t k = 0; k < selected.count; k++) numbers[k] = rows[k] >> d->is_debezium;
  EP_TRY(EP_UPLOAD(device, lines.positions, numbers, lines.count));
  EP_TRY(ep_text_show(input, lines, shown));
  shown->originals = shown->texts;
  EP_TRY(EP_HOST_SCRATCH(device, shown->texts.cells, selected.count));
  EP_TRY(EP_HOST_SCRATCH(device, values, d->field_count));
  EP_TRY(EP_HOST_SCRATCH(device, room, EP_MAX_LINE_BYTES + 1));
  EP_TRY(ep_list_json_fields(device, d, &fields));
  EP_TRY(ep_memstream_open(&stream, device->error));
  for (uint64_t k = 0; k < selected.count; k++) {
    const uint64_t start = (uint64_t)ftell(stream.out);
    put_as_csv(d, ep_cell_text(shown->originals.cells[k], shown->originals.bytes), d->is_debezium && rows[k] % 2 == 0,
               &fields, values, room, stream.out);
    shown->texts.cells[k] = ep_shown_since(stream.out, start);
  }
  return ep_memstream_finish(&stream, device, (char **)&shown->texts.bytes, NULL);
}

const ep_input_format ep_json_lines_format = {.recognises = ep_starts_as_json,
                                              .describe = ep_describe_json,
                                              .start = start,
                                              .decode = decode,
                                              .list_new_fields = list_new_fields,
                                              .look = look,
                                              .show = show,
                                              EP_TEXT_SLICES};
