#include "io/input/parquet/plain.h"

#include "io/input/parquet/pages.h"

enum { UUID_BYTES = 16 };

bool ep_has_run_out(const ep_plain_room *room) {
  return room->values.has_failed || room->strings.has_failed || room->lengths[0].has_failed ||
         room->lengths[1].has_failed;
}

void ep_free_plain_room(ep_plain_room *room) {
  ep_bytes *all[] = {&room->values, &room->strings, &room->lengths[0], &room->lengths[1]};
  for (size_t k = 0; k < sizeof all / sizeof *all; k++) ep_free_bytes(all[k]);
}

static ep_host_values values_in(const ep_plain_room *room) {
  return (ep_host_values){.values = room->values.data, .values_size = room->values.size};
}

// A longer string makes its row too long anyway.
static uint64_t string_cell(uint64_t offset, uint64_t length) {
  return ep_string_cell(offset, ep_min(length, EP_MAX_LINE_BYTES));
}

static ep_host_values read_fixed(ep_byte_reader *r, uint64_t bits, ep_stretch wanted) {
  const uint64_t skipped = wanted.first * bits / 8, size = ep_ceil_div((wanted.first + wanted.count) * bits, 8);
  const uint8_t *bytes = ep_take_bytes(r, size);
  return bytes ? (ep_host_values){bytes + skipped, .values_size = size - skipped, .first = wanted.first * bits % 8}
               : (ep_host_values){0};
}

static ep_host_values read_strings(ep_byte_reader *r, ep_stretch wanted, ep_plain_room *room) {
  const uint8_t *start = r->at;
  r->is_broken |= wanted.count > (uint64_t)(r->end - r->at) / sizeof(uint32_t);
  uint64_t *cells = ep_resize_bytes(&room->values, r->is_broken ? 0 : wanted.count * sizeof *cells);
  for (uint64_t k = 0; cells && k < wanted.first + wanted.count && !r->is_broken; k++) {
    if (k == wanted.first) start = r->at;
    const uint8_t *prefix = ep_take_bytes(r, sizeof(uint32_t));
    const uint64_t length = prefix ? (uint32_t)ep_load64(prefix) : 0;
    if (k >= wanted.first) cells[k - wanted.first] = string_cell((uint64_t)(r->at - start), length);
    ep_take_bytes(r, length);
  }
  return (ep_host_values){room->values.data, start, room->values.size, (uint64_t)(r->at - start), 0};
}

static ep_host_values join_split_bytes(ep_byte_reader *r, uint64_t width, ep_stretch wanted, ep_plain_room *room) {
  const uint64_t size = (uint64_t)(r->end - r->at), count = size / width;
  r->is_broken |= size % width || wanted.first + wanted.count > count;
  uint8_t *out = ep_resize_bytes(&room->values, r->is_broken ? 0 : wanted.count * width);
  for (uint64_t byte = 0; out && !r->is_broken && byte < width; byte++)
    for (uint64_t k = 0; k < wanted.count; k++) out[k * width + byte] = r->at[byte * count + wanted.first + k];
  return values_in(room);
}

static uint64_t take_bits(const uint8_t *bytes, uint64_t bit, uint32_t width) {
  const uint64_t shift = bit % 8, low = ep_load64(bytes + bit / 8) >> shift;
  return (shift + width > 64 ? low | (uint64_t)bytes[bit / 8 + 8] << (64 - shift) : low) & ep_low_bits(width);
}

// Keeps `width` bytes of each wanted value. With `to_the_end` it moves past the others too.
static void read_deltas(ep_byte_reader *r, uint64_t page_rows, ep_stretch wanted, uint64_t width, bool to_the_end,
                        ep_bytes *out) {
  const uint64_t block = ep_take_varint(r), parts = ep_take_varint(r), total = ep_take_varint(r);
  const uint64_t end = wanted.first + wanted.count, each = parts ? block / parts : 0;
  uint64_t value = (uint64_t)ep_take_zigzag(r), index = 1;
  r->is_broken |= !each || each % 8 || each * parts != block || block > UINT32_MAX || total > page_rows || end > total;
  uint8_t *to = ep_resize_bytes(out, r->is_broken ? 0 : wanted.count * width);
  r->is_broken |= !to;
  if (!r->is_broken && wanted.count && wanted.first == 0) memcpy(to, &value, sizeof value);
  for (const uint64_t last = to_the_end ? total : end; index < last && !r->is_broken;) {
    const uint64_t least = (uint64_t)ep_take_zigzag(r);
    const uint8_t *widths = ep_take_bytes(r, parts);
    for (uint64_t part = 0; widths && part < parts && index < last && !r->is_broken; part++, index += each) {
      r->is_broken |= widths[part] > 64;
      const uint64_t size = each * widths[part] / 8,
                     needed = ep_ceil_div(ep_min(each, total - index) * widths[part], 8);
      const uint8_t *bits = ep_take_bytes(r, ep_clamp((uint64_t)(r->end - r->at), needed, size));
      for (uint64_t k = 0; bits && k < each && index + k < end; k++) {
        value += least + take_bits(bits, k * widths[part], widths[part]);
        if (index + k >= wanted.first) memcpy(to + (index + k - wanted.first) * width, &value, sizeof value);
      }
    }
  }
}

// Those of all values up to the last that is wanted.
static const uint32_t *read_lengths(ep_byte_reader *r, uint64_t page_rows, ep_stretch wanted, ep_bytes *out) {
  r->is_broken |= wanted.first + wanted.count > EP_LARGEST_PAGE / sizeof(uint32_t);
  read_deltas(r, page_rows, (ep_stretch){0, wanted.first + wanted.count}, sizeof(uint32_t), true, out);
  return (const uint32_t *)out->data;
}

// Each string may begin with so many bytes of the one before. Until the wanted ones start, only that one is kept.
static ep_host_values read_delta_strings(ep_byte_reader *r, bool has_prefixes, uint64_t width, uint64_t page_rows,
                                         ep_stretch wanted, ep_plain_room *room) {
  const uint32_t *prefixes = has_prefixes ? read_lengths(r, page_rows, wanted, &room->lengths[0]) : NULL,
                 *suffixes = read_lengths(r, page_rows, wanted, &room->lengths[1]);
  ep_bytes *strings = &room->strings;
  uint64_t *cells = ep_resize_bytes(&room->values, r->is_broken ? 0 : wanted.count * sizeof *cells), last = 0;
  ep_resize_bytes(strings, 0);
  for (uint64_t k = 0; cells && k < wanted.first + wanted.count && !r->is_broken; k++) {
    const uint64_t prefix = prefixes ? prefixes[k] : 0, length = prefix + suffixes[k],
                   at = k > wanted.first ? strings->size : 0;
    const uint8_t *suffix = ep_take_bytes(r, suffixes[k]);
    r->is_broken |= prefix > strings->size - last || at + length > EP_LARGEST_PAGE || (width && length != width);
    strings->size = at ? at : prefix;
    if (r->is_broken || !ep_extend_bytes(strings, at + length - strings->size)) break;
    if (at) memcpy(strings->data + at, strings->data + last, prefix);
    memcpy(strings->data + at + prefix, suffix, suffixes[k]);
    if (k >= wanted.first) cells[k - wanted.first] = string_cell(at, length);
    last = at;
  }
  if (width) return (ep_host_values){.values = strings->data, .values_size = strings->size};
  return (ep_host_values){room->values.data, strings->data, room->values.size, strings->size, 0};
}

static ep_host_values write_uuids(const uint8_t *bytes, uint64_t count, ep_bytes *out) {
  uint8_t *text = ep_resize_bytes(out, count * EP_UUID_TEXT_BYTES);
  for (uint64_t k = 0; text && k < count * UUID_BYTES; k++) {
    if (k % UUID_BYTES >= 4 && k % UUID_BYTES <= 10 && k % 2 == 0) *text++ = '-';
    *text++ = (uint8_t) "0123456789abcdef"[bytes[k] >> 4];
    *text++ = (uint8_t) "0123456789abcdef"[bytes[k] & 15];
  }
  return (ep_host_values){.values = out->data, .values_size = out->size};
}

static ep_host_values decode(const ep_parquet_column *c, uint32_t encoding, ep_byte_reader *r, uint64_t page_rows,
                             ep_stretch wanted, ep_plain_room *room) {
  const bool is_bytes = c->physical == EP_PQ_BYTES;
  if (encoding == EP_PQ_PLAIN)
    return is_bytes ? read_strings(r, wanted, room) : read_fixed(r, c->width ? 8 * (uint64_t)c->width : 1, wanted);
  if (encoding == EP_PQ_SPLIT_BYTES && c->width) return join_split_bytes(r, c->width, wanted, room);
  if ((encoding == EP_PQ_DELTA_LENGTHS && is_bytes) || (encoding == EP_PQ_DELTA_STRINGS && c->physical >= EP_PQ_BYTES))
    return read_delta_strings(r, encoding == EP_PQ_DELTA_STRINGS, c->width, page_rows, wanted, room);
  r->is_broken |= encoding != EP_PQ_DELTA || (c->physical != EP_PQ_INT32 && c->physical != EP_PQ_INT64);
  read_deltas(r, page_rows, wanted, c->width, false, &room->values);
  return values_in(room);
}

ep_host_values ep_read_plain_values(const ep_parquet_column *column, uint32_t encoding, ep_byte_reader *r,
                                    uint64_t page_rows, ep_stretch wanted, ep_plain_room *room) {
  const ep_host_values values = decode(column, encoding, r, page_rows, wanted, room);
  if (!column->is_uuid || r->is_broken || ep_has_run_out(room)) return values;
  return write_uuids(values.values, wanted.count, &room->lengths[0]);
}
