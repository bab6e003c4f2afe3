#include "io/parquet/thrift.h"

enum { DEEPEST = 64, LONG_LIST = 15 };

static uint64_t give_up(ep_byte_reader *r) {
  r->is_broken = true;
  return 0;
}

const uint8_t *ep_take_bytes(ep_byte_reader *r, uint64_t count) {
  r->is_broken |= count > (uint64_t)(r->end - r->at);
  if (r->is_broken) return NULL;
  r->at += count;
  return r->at - count;
}

static uint8_t take_byte(ep_byte_reader *r) {
  const uint8_t *byte = ep_take_bytes(r, 1);
  return byte ? *byte : 0;
}

uint64_t ep_take_varint(ep_byte_reader *r) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = take_byte(r);
    value |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return r->is_broken ? 0 : value;
  }
  return give_up(r);
}

int64_t ep_take_zigzag(ep_byte_reader *r) {
  const uint64_t value = ep_take_varint(r);
  return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

bool ep_next_thrift_field(ep_byte_reader *r, ep_thrift_field *field) {
  const uint8_t byte = take_byte(r);
  if (!byte) return false;
  field->id = (int16_t)(byte >> 4 ? field->id + (byte >> 4) : ep_take_zigzag(r));
  field->type = (ep_thrift_type)(byte & 15);
  return !r->is_broken;
}

static uint64_t take_list_header(ep_byte_reader *r, ep_thrift_type *type) {
  const uint8_t byte = take_byte(r);
  const uint64_t count = byte >> 4 == LONG_LIST ? ep_take_varint(r) : byte >> 4;
  *type = (ep_thrift_type)(byte & 15);
  return count <= (uint64_t)(r->end - r->at) ? count : give_up(r);
}

// A bool takes a byte only in a list or a map.
static void skip(ep_byte_reader *r, ep_thrift_type type, bool is_element, int depth) { // NOLINT(misc-no-recursion)
  ep_thrift_type element;
  uint64_t count;
  r->is_broken |= depth > DEEPEST;
  switch (r->is_broken ? 0 : type) {
  case EP_THRIFT_TRUE:
  case EP_THRIFT_FALSE: ep_take_bytes(r, is_element); return;
  case EP_THRIFT_BYTE: ep_take_bytes(r, 1); return;
  case EP_THRIFT_I16:
  case EP_THRIFT_I32:
  case EP_THRIFT_I64: ep_take_varint(r); return;
  case EP_THRIFT_DOUBLE: ep_take_bytes(r, sizeof(double)); return;
  case EP_THRIFT_UUID: ep_take_bytes(r, 16); return;
  case EP_THRIFT_BINARY: ep_take_bytes(r, ep_take_varint(r)); return;
  case EP_THRIFT_LIST:
  case EP_THRIFT_SET:
    for (count = take_list_header(r, &element); count && !r->is_broken; count--) skip(r, element, true, depth + 1);
    return;
  case EP_THRIFT_MAP:
    count = ep_take_varint(r);
    for (const uint8_t types = count ? take_byte(r) : 0; count && !r->is_broken; count--) {
      skip(r, (ep_thrift_type)(types >> 4), true, depth + 1);
      skip(r, (ep_thrift_type)(types & 15), true, depth + 1);
    }
    return;
  case EP_THRIFT_STRUCT:
    for (ep_thrift_field field = {0}; ep_next_thrift_field(r, &field);) skip(r, field.type, false, depth + 1);
    return;
  default: give_up(r);
  }
}

void ep_skip_thrift(ep_byte_reader *r, ep_thrift_field field) {
  skip(r, field.type, false, 0);
}

int64_t ep_take_thrift_number(ep_byte_reader *r, ep_thrift_field field) {
  if (field.type == EP_THRIFT_TRUE || field.type == EP_THRIFT_FALSE) return field.type == EP_THRIFT_TRUE;
  if (field.type == EP_THRIFT_BYTE) return take_byte(r);
  return field.type >= EP_THRIFT_I16 && field.type <= EP_THRIFT_I64 ? ep_take_zigzag(r) : (int64_t)give_up(r);
}

uint64_t ep_take_thrift_count(ep_byte_reader *r, ep_thrift_field field) {
  const int64_t number = ep_take_thrift_number(r, field);
  return number >= 0 && (field.type == EP_THRIFT_I64 || number <= INT32_MAX) ? (uint64_t)number : give_up(r);
}

ep_text ep_take_thrift_text(ep_byte_reader *r, ep_thrift_field field) {
  const uint64_t length = field.type == EP_THRIFT_BINARY ? ep_take_varint(r) : give_up(r);
  const uint8_t *text = ep_take_bytes(r, length);
  return text ? (ep_text){text, (uint32_t)length} : (ep_text){r->at, 0};
}

bool ep_enter_thrift_struct(ep_byte_reader *r, ep_thrift_field field) {
  r->is_broken |= field.type != EP_THRIFT_STRUCT;
  return !r->is_broken;
}

uint64_t ep_enter_thrift_structs(ep_byte_reader *r, ep_thrift_field field) {
  ep_thrift_type type = EP_THRIFT_STRUCT;
  const uint64_t count = field.type == EP_THRIFT_LIST ? take_list_header(r, &type) : give_up(r);
  return type == EP_THRIFT_STRUCT || !count ? count : give_up(r);
}

static void put_byte(ep_bytes *out, uint64_t value) {
  ep_append_bytes(out, &(uint8_t){(uint8_t)value}, 1);
}

void ep_put_varint(ep_bytes *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) put_byte(out, value | 0x80);
  put_byte(out, value);
}

// No two ids that we write lie more than 15 apart.
static void put_field(ep_thrift_writer *w, int id, ep_thrift_type type) {
  if (!id) return;
  put_byte(w->out, (uint64_t)(id - w->last_ids[w->depth]) << 4 | type);
  w->last_ids[w->depth] = id;
}

void ep_put_thrift_number(ep_thrift_writer *w, int id, ep_thrift_type type, int64_t value) {
  put_field(w, id, type);
  if (type == EP_THRIFT_BYTE) put_byte(w->out, (uint64_t)value);
  if (type > EP_THRIFT_BYTE) ep_put_varint(w->out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void ep_put_thrift_text(ep_thrift_writer *w, int id, ep_text text) {
  put_field(w, id, EP_THRIFT_BINARY);
  ep_put_varint(w->out, text.length);
  ep_append_bytes(w->out, text.at, text.length);
}

void ep_begin_thrift_list(ep_thrift_writer *w, int id, ep_thrift_type type, uint64_t count) {
  put_field(w, id, EP_THRIFT_LIST);
  put_byte(w->out, ep_min(count, LONG_LIST) << 4 | type);
  if (count >= LONG_LIST) ep_put_varint(w->out, count);
}

void ep_begin_thrift_struct(ep_thrift_writer *w, int id) {
  put_field(w, id, EP_THRIFT_STRUCT);
  w->last_ids[++w->depth] = 0;
}

void ep_end_thrift_struct(ep_thrift_writer *w) {
  put_byte(w->out, 0);
  w->depth--;
}
