#include "io/input/parquet/columns.h"

enum { DEEPEST = 64, ABSENT = -1, MOST_DECIMALS = 38 };

typedef struct {
  ep_text name;
  int64_t physical, length, repetition, converted;
  uint64_t children;
  int logical;        // or 0
  int64_t details[2]; // the logical type's first two fields; a unit is given by its number
} element;

static void read_logical_type(ep_byte_reader *r, element *e) {
  for (ep_thrift_field kind = {0}; ep_next_thrift_field(r, &kind) && ep_enter_thrift_struct(r, kind);) {
    e->logical = kind.id;
    for (ep_thrift_field f = {0}; ep_next_thrift_field(r, &f);) {
      if (kind.id == EP_PQ_TIMESTAMP && f.id == 2 && ep_enter_thrift_struct(r, f)) {
        for (ep_thrift_field unit = {0}; ep_next_thrift_field(r, &unit); e->details[1] = unit.id)
          ep_skip_thrift(r, unit);
      } else if ((kind.id == EP_PQ_DECIMAL || kind.id == EP_PQ_INTEGER) && (f.id == 1 || f.id == 2)) {
        e->details[f.id - 1] = ep_take_thrift_number(r, f);
      } else {
        ep_skip_thrift(r, f);
      }
    }
  }
}

static void convert_old_type(element *e, int64_t scale) {
  static const int logical[] = {
      [EP_PQ_OLD_STRING] = EP_PQ_STRING,    [EP_PQ_OLD_MAP] = EP_PQ_MAP,          [EP_PQ_OLD_PAIRS] = EP_PQ_MAP,
      [EP_PQ_OLD_LIST] = EP_PQ_LIST,        [EP_PQ_OLD_ENUM] = EP_PQ_ENUM,        [EP_PQ_OLD_DECIMAL] = EP_PQ_DECIMAL,
      [EP_PQ_OLD_DATE] = EP_PQ_DATE,        [EP_PQ_OLD_TIME_MILLIS] = EP_PQ_TIME, [EP_PQ_OLD_TIME_MICROS] = EP_PQ_TIME,
      [EP_PQ_OLD_MILLIS] = EP_PQ_TIMESTAMP, [EP_PQ_OLD_MICROS] = EP_PQ_TIMESTAMP, [EP_PQ_OLD_JSON] = EP_PQ_JSON};
  const int64_t old = e->converted;
  if (old >= EP_PQ_OLD_UINT8 && old <= EP_PQ_OLD_INT64) {
    e->logical = EP_PQ_INTEGER;
    e->details[0] = 8 << (old - EP_PQ_OLD_UINT8) % 4;
    e->details[1] = old >= EP_PQ_OLD_INT8;
    return;
  }
  e->logical = old <= EP_PQ_OLD_JSON ? logical[old] : EP_PQ_BSON; // which stands for any that is refused
  e->details[0] = scale;
  e->details[1] = old == EP_PQ_OLD_MILLIS ? EP_PQ_MILLIS : EP_PQ_MICROS;
}

static element read_element(ep_byte_reader *r) {
  element e = {.name = {r->at, 0}, .physical = ABSENT, .converted = ABSENT};
  int64_t scale = 0;
  for (ep_thrift_field f = {0}; ep_next_thrift_field(r, &f);) {
    switch (f.id) {
    case EP_ELEMENT_TYPE: e.physical = (int64_t)ep_take_thrift_count(r, f); break;
    case EP_ELEMENT_LENGTH: e.length = ep_take_thrift_number(r, f); break;
    case EP_ELEMENT_REPETITION: e.repetition = ep_take_thrift_number(r, f); break;
    case EP_ELEMENT_NAME: e.name = ep_take_thrift_text(r, f); break;
    case EP_ELEMENT_CHILDREN: e.children = ep_take_thrift_count(r, f); break;
    case EP_ELEMENT_CONVERTED: e.converted = (int64_t)ep_take_thrift_count(r, f); break;
    case EP_ELEMENT_SCALE: scale = ep_take_thrift_number(r, f); break;
    case EP_ELEMENT_LOGICAL:
      if (ep_enter_thrift_struct(r, f)) read_logical_type(r, &e);
      break;
    default: ep_skip_thrift(r, f);
    }
  }
  if (!e.logical && e.converted != ABSENT) convert_old_type(&e, scale);
  r->is_broken |= e.physical > EP_PQ_FIXED_BYTES || e.repetition < EP_PQ_REQUIRED || e.repetition > EP_PQ_REPEATED ||
                  (e.physical == EP_PQ_FIXED_BYTES && (e.length < 1 || e.length > INT32_MAX));
  return e;
}

// Unsigned integers take the next wider signed type.
static bool type_integer(const element *e, ep_parquet_column *c) {
  const bool is_signed = e->details[1];
  const int64_t bits = e->details[0] * (is_signed ? 1 : 2);
  c->form = is_signed ? EP_STORED_SIGNED : EP_STORED_UNSIGNED;
  c->type.kind = bits <= 8    ? EP_INT8
                 : bits <= 16 ? EP_INT16
                 : bits <= 32 ? EP_INT32
                 : bits <= 64 ? EP_INT64
                              : EP_UINT64;
  return e->details[0] <= 8 * (int64_t)c->width;
}

// It starts from the physical type's. False if we have none for the logical one.
static bool refine_type(const element *e, ep_parquet_column *c) {
  const bool is_integer = c->physical == EP_PQ_INT32 || c->physical == EP_PQ_INT64,
             is_bytes = c->physical >= EP_PQ_BYTES;
  switch (e->logical) {
  case 0: return true;
  case EP_PQ_NULL: return c->is_untyped = true;
  case EP_PQ_STRING:
  case EP_PQ_ENUM:
  case EP_PQ_JSON: return is_bytes;
  case EP_PQ_UUID: return c->is_uuid = c->physical == EP_PQ_FIXED_BYTES && c->width == 16;
  case EP_PQ_INTEGER: return is_integer && e->details[0] > 0 && e->details[0] <= 64 && type_integer(e, c);
  case EP_PQ_DATE: c->type.kind = EP_DATE; return c->physical == EP_PQ_INT32;
  case EP_PQ_FLOAT16:
    c->type.kind = EP_FLOAT32;
    c->form = EP_STORED_FLOAT;
    return c->physical == EP_PQ_FIXED_BYTES && c->width == 2;
  case EP_PQ_DECIMAL:
    c->type = (ep_type){EP_DECIMAL, (int)ep_min((uint64_t)e->details[0], MOST_DECIMALS + 1)};
    if (is_bytes) c->form = EP_STORED_BIG_ENDIAN;
    return (is_integer || is_bytes) && c->type.scale <= MOST_DECIMALS;
  case EP_PQ_TIMESTAMP:
    c->type.kind = EP_TIMESTAMP;
    c->form = e->details[1] == EP_PQ_MILLIS  ? EP_STORED_MILLIS
              : e->details[1] == EP_PQ_NANOS ? EP_STORED_NANOS
                                             : c->form;
    return c->physical == EP_PQ_INT64 && e->details[1] >= EP_PQ_MILLIS && e->details[1] <= EP_PQ_NANOS;
  default: return false;
  }
}

static void type_leaf(const element *e, ep_parquet_column *c) {
  static const struct {
    uint32_t width;
    ep_stored_form form;
    ep_kind kind;
  } plain[] = {{0, EP_STORED_BIT, EP_BOOL},          {4, EP_STORED_SIGNED, EP_INT32},  {8, EP_STORED_SIGNED, EP_INT64},
               {12, EP_STORED_JULIAN, EP_TIMESTAMP}, {4, EP_STORED_FLOAT, EP_FLOAT32}, {8, EP_STORED_FLOAT, EP_FLOAT64},
               {0, EP_STORED_TEXT, EP_STRING},       {0, EP_STORED_TEXT, EP_STRING}};
  c->physical = (ep_physical_type)e->physical;
  c->width = c->physical == EP_PQ_FIXED_BYTES ? (uint32_t)e->length : plain[c->physical].width;
  c->form = plain[c->physical].form;
  c->type.kind = plain[c->physical].kind;
  if (!refine_type(e, c) || c->width > EP_MAX_LINE_BYTES)
    c->refusal = e->logical == EP_PQ_TIME ? "it holds times of day, for which edgepack has no type"
                                          : "edgepack has no type for its values";
}

static const char *refusal_of_group(const element *e) {
  if (e->logical == EP_PQ_MAP) return "it is a map, which no column can hold";
  if (e->logical == EP_PQ_LIST || e->repetition == EP_PQ_REPEATED) return "it is a list, which no column can hold";
  return e->children && e->logical ? "edgepack has no type for its values" : NULL;
}

// The elements come depth first.
typedef struct {
  struct {
    uint64_t children_left;
    uint32_t name_length, level;
  } groups[DEEPEST];
  int depth, refused_depth; // the latter is 0 outside a group that is refused whole
  char name[EP_MAX_NAME_BYTES + 2];
} schema_walk;

static ep_status take_element(ep_device *device, const char *file, schema_walk *w, const element *e,
                              ep_bytes *columns) {
  uint32_t length = w->groups[w->depth - 1].name_length;
  ep_parquet_column c = {.refusal = refusal_of_group(e),
                         .most_level = w->groups[w->depth - 1].level + (e->repetition != EP_PQ_REQUIRED)};
  const bool is_leaf = !e->children && e->physical != ABSENT;
  w->groups[w->depth - 1].children_left--;
  if (!w->refused_depth) {
    if (length + e->name.length > EP_MAX_NAME_BYTES || !ep_is_utf8(e->name))
      return EP_FAIL(device->error, "%s: the name '%s' is %s; correct it", file, ep_excerpt_of(e->name).text,
                     ep_is_utf8(e->name) ? "longer than 1024 bytes, which is the limit" : "not UTF-8");
    memcpy(w->name + length, e->name.at, e->name.length);
    w->name[length += e->name.length] = '.';
  }
  if (!w->refused_depth && (is_leaf || c.refusal)) {
    if (columns->size == EP_MAX_FIELDS * sizeof c)
      return EP_FAIL(device->error, "%s has more than %d columns, which is the limit", file, EP_MAX_FIELDS);
    if (!c.refusal) type_leaf(e, &c);
    EP_TRY(ep_lasting_text(device, &c.name, "%.*s", (int)length, w->name));
    ep_append_bytes(columns, &c, sizeof c);
    EP_TRY(ep_check_bytes(columns, device->error));
    if (e->children) w->refused_depth = w->depth + 1;
  }
  if (is_leaf) ((ep_parquet_column *)(columns->data + columns->size))[-1].leaves++;
  if (!e->children) return EP_OK;
  if (w->depth == DEEPEST)
    return EP_FAIL(device->error, "%s: its columns are nested more than %d deep, which is the limit", file, DEEPEST);
  w->groups[w->depth].children_left = e->children;
  w->groups[w->depth].name_length = length + 1;
  w->groups[w->depth++].level = c.most_level;
  return EP_OK;
}

ep_status ep_read_parquet_schema(ep_device *device, const char *name, ep_byte_reader *r, ep_thrift_field list,
                                 ep_bytes *columns) {
  const uint64_t count = ep_enter_thrift_structs(r, list);
  schema_walk w = {.depth = 1};
  r->is_broken |= !count || columns->size;
  w.groups[0].children_left = read_element(r).children;
  for (uint64_t k = 1; !r->is_broken; k++) {
    while (w.depth && !w.groups[w.depth - 1].children_left) w.depth--;
    if (w.depth < w.refused_depth) w.refused_depth = 0;
    r->is_broken |= (k == count) != !w.depth;
    if (!w.depth) break;
    const element e = read_element(r);
    if (!r->is_broken) EP_TRY(take_element(device, name, &w, &e, columns));
  }
  return EP_OK;
}
