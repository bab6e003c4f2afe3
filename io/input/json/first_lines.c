#include "io/input/json/first_lines.h"

#include "io/input/json/members.h"
#include "io/input/text/sample.h"

// Under --keep, keys that nobody wants may be without number. A few are still looked at, in case one holds the ops.
enum { LINES_TO_RECOGNISE = 10, MOST_UNWANTED_KEYS = 256 };

// Of the first few bytes that aren't blank, even over line ends.
static bool starts_with(ep_head head, const char *marks) {
  for (; *marks; marks++, head.at++) {
    while (head.at < head.size && head.text[head.at] && strchr(" \t\r\n", head.text[head.at])) head.at++;
    if (head.at == head.size || head.text[head.at] != (uint8_t)*marks) return false;
  }
  return true;
}

static bool is_object(ep_text line) {
  ep_json_members members;
  return line.length > 2 && ep_start_members(line, false, false, &members);
}

// Its first line may be bad, as when a file was cut at a size.
bool ep_starts_as_json(const ep_input *input, const ep_input_place *place) {
  (void)place;
  ep_head head = ep_head_of(input);
  int objects = 0, others = 0, tombstones = 0;
  if (starts_with(head, "{\"") || starts_with(head, "[{\"")) return true;
  while (head.at < head.size && objects + others < LINES_TO_RECOGNISE) {
    const ep_text line = ep_take_line(&head);
    if (line.length) ++*(is_object(line) ? &objects : ep_is_exactly(line, "null") ? &tombstones : &others);
  }
  return objects ? objects >= others : tombstones && !others;
}

// A document that is spread over lines would make a bad row of each.
static ep_status refuse_document(ep_head head, const char *name, ep_error *error) {
  const bool is_list = starts_with(head, "[{\"");
  ep_text line = {0};
  int objects = 0;
  while (!line.length && head.at < head.size) line = ep_take_line(&head);
  for (int k = 0; k < LINES_TO_RECOGNISE && head.at < head.size; k++) objects += is_object(ep_take_line(&head));
  while (line.length && ep_is_blank(line.at[line.length - 1], ' ')) line.length--;
  if (!is_list && (objects || !line.length || !strchr("{[,", line.at[line.length - 1]))) return EP_OK;
  return EP_FAIL(error,
                 "%s is JSON, but not JSON Lines, which has one object a line; pipe it in as such: jq -c '%s' FILE | "
                 "edgepack ingest - -o DIR",
                 name, is_list ? ".[]" : ".");
}

// Under --keep, the names that a key must have, or be renamed from, to matter.
static ep_status list_wanted_keys(ep_device *device, const ep_input_options *o, const ep_schema *schema,
                                  ep_names *wanted) {
  EP_TRY(EP_HOST_SCRATCH(device, wanted->items,
                         o->keep.count + o->renamed.count + schema->column_count + 2 * (uint64_t)EP_NAMED_ROLES));
  for (uint64_t k = 0; k < o->keep.count; k++) wanted->items[wanted->count++] = o->keep.items[k];
  for (uint64_t k = 0; k < o->renamed.count; k++) wanted->items[wanted->count++] = o->renamed.items[k];
  for (uint64_t k = 0; k < schema->column_count; k++) wanted->items[wanted->count++] = schema->columns[k].name;
  for (int role = 0; role < EP_NAMED_ROLES; role++) {
    if (o->roles[role]) wanted->items[wanted->count++] = o->roles[role];
    if (*schema->roles[role]) wanted->items[wanted->count++] = schema->roles[role];
  }
  return EP_OK;
}

// Passes the lines that have no row. It is empty at the end of the head, or of its whole lines.
static ep_text take_row(ep_head *head, const ep_dialect *d, ep_json_members *members) {
  while (head->at < head->size) {
    const ep_text line = ep_take_line(head);
    if (ep_start_members(line, d->is_debezium, false, members)) return line;
  }
  return (ep_text){0};
}

// Null stands for an object that is missing too.
static bool names_an_object(ep_text name, ep_names keys, const ep_schema *schema) {
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (ep_has_member_among(name, (ep_names){&schema->columns[c].name, 1})) return true;
  return ep_has_member_among(name, keys);
}

static ep_status take_first_keys(ep_device *device, ep_head head, const ep_schema *schema, ep_dialect *d) {
  ep_json_members m;
  ep_json_fields fields;
  bool has_value[EP_MAX_FIELDS] = {d->is_debezium};
  EP_TRY(ep_list_json_fields(device, d, &fields));
  for (int rows = 0; rows < EP_SAMPLE_ROWS && take_row(&head, d, &m).length; rows++) {
    while (ep_next_member(&m)) {
      int k = ep_find_json_field(&fields, m.member.path);
      if (k < 0 && d->ignores_keys && d->field_count >= MOST_UNWANTED_KEYS && !ep_is_one_of(m.name, d->wanted_keys) &&
          ep_role_of_name(m.name) < 0)
        continue;
      if (k < 0) EP_TRY(ep_add_field(device, m.name, d));
      if (k < 0) fields.paths[k = (int)fields.count++] = m.member.path;
      has_value[k] |= m.member.value.kind != EP_JSON_NULL;
    }
  }
  uint32_t kept = 0;
  for (uint32_t k = 0; k < d->field_count; k++)
    if (has_value[k] || !names_an_object(ep_text_of(d->header.items[k]), d->header, schema))
      d->header.items[kept++] = d->header.items[k];
  d->header.count = d->field_count = kept;
  return EP_OK;
}

// Escapes say nothing about a string's looks, so they stay.
static ep_status take_looks(ep_device *device, ep_head head, const ep_schema *schema, ep_dialect *d) {
  ep_json_members m;
  ep_json_fields fields;
  ep_field_tally *tallies;
  EP_TRY(ep_list_json_fields(device, d, &fields));
  EP_TRY(EP_HOST_SCRATCH(device, tallies, d->field_count));
  memset(tallies, 0, d->field_count * sizeof *tallies);
  for (int rows = 0; rows < EP_SAMPLE_ROWS && take_row(&head, d, &m).length; rows++) {
    if (d->is_debezium) tallies->looks |= m.change.op == EP_DELETE ? EP_LOOKS_DELETE : EP_LOOKS_INSERT;
    while (ep_next_member(&m)) {
      const int k = ep_find_json_field(&fields, m.member.path);
      const ep_json_token *value = &m.member.value;
      const bool is_text = value->kind == EP_JSON_STRING || value->kind == EP_JSON_LIST;
      if (k >= 0 && value->kind != EP_JSON_NULL)
        ep_add_to_tally((ep_field){value->text, is_text, .is_text = is_text}, schema->null_words, &tallies[k]);
    }
  }
  for (uint32_t k = 0; k < d->field_count; k++) d->looks[k] = ep_looks_of_tally(&tallies[k]);
  return EP_OK;
}

// Its ends would be named after.src and so on, and its deletes would have none.
static ep_status doubt_change_feed(ep_head head, const ep_dialect *d, ep_error *error) {
  ep_json_members m;
  const ep_text line = take_row(&head, d, &m);
  if (!line.length || !ep_start_members(line, true, false, &m)) return EP_OK;
  return EP_MISUSE(error,
                   "%s: its records have an op and a `before` or an `after`, as Debezium writes them; pass --debezium, "
                   "or name the ends with --src and --dst if they are rows as they stand",
                   d->name);
}

ep_status ep_describe_json(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                           ep_dialect *d) {
  ep_device *device = input->device;
  d->format_name = options->debezium ? "Debezium records" : "JSON Lines";
  d->is_json = d->is_strict = d->unordered = true;
  d->is_debezium = options->debezium;
  d->ignores_keys = options->has_keep || schema->drops_others;
  d->syntax = ep_plain_syntax(',');
  EP_TRY(refuse_document(*head, d->name, device->error));
  if (!d->is_debezium && !options->roles[EP_SRC] && !strchr(schema->roles[EP_SRC], '.'))
    EP_TRY(doubt_change_feed(*head, d, device->error));
  if (d->ignores_keys) EP_TRY(list_wanted_keys(device, options, schema, &d->wanted_keys));
  EP_TRY(EP_HOST_SCRATCH(device, d->header.items, EP_MAX_FIELDS));
  if (d->is_debezium) EP_TRY(ep_add_field(device, ep_text_of("op"), d));
  EP_TRY(take_first_keys(device, *head, schema, d));
  // With no row in sight, its lines must still be judged.
  for (int end = EP_SRC, has_keys = d->field_count > d->is_debezium; end <= EP_DST && !has_keys; end++)
    EP_TRY(ep_add_field(device,
                        ep_text_of(*schema->roles[end]   ? schema->roles[end]
                                   : options->roles[end] ? options->roles[end]
                                                         : ep_role_names[end]),
                        d));
  return take_looks(device, *head, schema, d);
}
