#include "io/schema/schema.h"

#include <stdio.h>

const char *const ep_rule_names[] = {"last", "first", "sum", "min", "max", "count", NULL};
const char *const ep_encoding_names[] = {"undecided", "plain", "dictionary", NULL};
const char *const ep_ids_names[] = {"", "auto", "int", "string", "index", NULL};
const char *const ep_role_names[] = {"src", "dst", "op", "time", "edge-id", NULL};
const char *const ep_order_names[] = {"checked", "given", "time", NULL};
const char *const ep_time_units[] = {"s", "ms", "us", "ns", NULL};
static const char *const kind_names[] = {"bool",    "int8",    "int16", "int32",     "int64",   "uint64",
                                         "float32", "float64", "date",  "timestamp", "decimal", "string"};

int ep_find_word(const char *const *words, const char *word) {
  for (int k = 0; words[k]; k++)
    if (strcmp(words[k], word) == 0) return k;
  return -1;
}

int ep_find_name(ep_names names, const char *name) {
  for (uint64_t k = 0; k < names.count; k++)
    if (strcmp(names.items[k], name) == 0) return (int)k;
  return -1;
}

int ep_role_of_name(ep_text name) {
  if (ep_is_word(name, "src") || ep_is_word(name, "source") || ep_is_word(name, "from")) return EP_SRC;
  if (ep_is_word(name, "dst") || ep_is_word(name, "target") || ep_is_word(name, "destination") ||
      ep_is_word(name, "to"))
    return EP_DST;
  if (ep_is_word(name, "op")) return EP_OP;
  return ep_is_word(name, "time") || ep_is_word(name, "timestamp") ? EP_TIME : -1;
}

bool ep_is_one_of(ep_text text, ep_names words) {
  for (uint64_t k = 0; k < words.count; k++)
    if (ep_is_exactly(text, words.items[k])) return true;
  return false;
}

ep_column_spec *ep_find_column(const ep_schema *schema, const char *name) {
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (strcmp(schema->columns[c].name, name) == 0) return &schema->columns[c];
  return NULL;
}

ep_type_name ep_name_type(ep_type type) {
  ep_type_name name;
  if (type.kind == EP_DECIMAL)
    snprintf(name.text, sizeof name.text, "decimal(%d)", type.scale);
  else
    snprintf(name.text, sizeof name.text, "%s", kind_names[type.kind]);
  return name;
}

bool ep_parse_type(const char *text, ep_type *type) {
  for (int kind = EP_BOOL; kind <= EP_STRING; kind++) {
    for (int scale = 0; scale <= (kind == EP_DECIMAL ? EP_MAX_SCALE : 0); scale++) {
      *type = (ep_type){(ep_kind)kind, scale};
      if (ep_is_word(ep_text_of(text), ep_name_type(*type).text)) return true;
    }
  }
  return false;
}

ep_schema ep_empty_schema(void) {
  return (ep_schema){.ids = EP_IDS_AUTO,
                     .roles = {"", "", "", "", ""},
                     .time_unit = "",
                     .time_format = "",
                     .expire = "",
                     .max_leap = ""};
}

ep_schema ep_empty_attributes(void) {
  ep_schema attributes = ep_empty_schema();
  attributes.settled = true;
  return attributes;
}

ep_status ep_copy_schema(ep_device *device, const ep_schema *schema, ep_schema *copy) {
  memcpy(copy, schema, sizeof *copy);
  EP_TRY(EP_HOST_SCRATCH(device, copy->columns, schema->column_count));
  if (schema->column_count) memcpy(copy->columns, schema->columns, schema->column_count * sizeof *copy->columns);
  return EP_OK;
}

void ep_list_null_words(ep_names words, ep_notation *notation) {
  for (size_t k = 0, at = 0; k < words.count && at + 1 < EP_NOTATION_BYTES; k++)
    at += (size_t)snprintf(notation->null_words + at, EP_NOTATION_BYTES - 1 - at, "%s", words.items[k]) + 1;
}

ep_reading ep_column_reading(const ep_schema *schema, const ep_column_spec *column) {
  const int unit = ep_find_word(ep_time_units, schema->time_unit);
  const bool from_epoch =
      unit >= 0 && column->type.kind == EP_TIMESTAMP && strcmp(column->name, schema->roles[EP_TIME]) == 0;
  return (ep_reading){column->type, column->declared, from_epoch, (int8_t)(6 - 3 * unit), column->follows_inputs};
}

uint64_t ep_column_seed(const ep_column_spec *column) {
  const ep_type_name type = ep_name_type(column->type);
  const uint64_t seed = ep_hash_bytes((const uint8_t *)type.text, strlen(type.text), 0);
  return ep_hash_bytes((const uint8_t *)column->name, strlen(column->name), seed);
}
