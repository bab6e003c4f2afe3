// Messages a field at a time, for a group of elements, which keeps each field's choices out of the inner loops.
#include "kernels/message/steps.h"
#include "kernels/runtime/crew.h"

enum { GROUP = 256 };

// Neighbouring elements of the fields.
typedef struct {
  uint64_t first, size;
} run;

static void load_values(ep_message_field f, run r, uint64_t *restrict values) {
  if (f.width == sizeof *values)
    memcpy(values, f.data + r.first * sizeof *values, r.size * sizeof *values);
  else
    for (uint64_t k = 0; k < r.size; k++) values[k] = ep_load_field(&f, r.first + k);
}

static void turn_into_keys(ep_message_field f, uint64_t decimals, uint64_t count, uint64_t *restrict values) {
  const double scale = ep_sent_scale(decimals % EP_NOT_DECIMAL);
  if (decimals < EP_NOT_DECIMAL)
    for (uint64_t k = 0; k < count; k++) values[k] = ep_key_of_decimal(values[k], scale);
  else
    for (uint64_t k = 0; k < count; k++) values[k] = ep_key_of_value(&f, EP_NOT_DECIMAL, values[k]);
}

static void measure_group(const ep_message_field *f, run g, ep_field_range *range) {
  uint64_t values[GROUP], masks[GROUP], kept = f->is_masked ? 0 : g.size;
  load_values(*f, g, values);
  if (f->is_masked) load_values(f[-1], g, masks);
  for (uint64_t k = 0; f->is_masked && k < g.size; kept += !masks[k++]) values[kept] = values[k];
  ep_field_range r = *range;
  double scale = ep_sent_scale(r.decimals % EP_NOT_DECIMAL);
  for (uint64_t k = 0; k < kept && r.decimals < EP_NOT_DECIMAL; k++)
    for (; r.decimals < EP_NOT_DECIMAL && !ep_has_decimals(values[k], scale); r.decimals++) scale *= 10;
  turn_into_keys(*f, EP_NOT_DECIMAL, kept, values);
  for (uint64_t k = 0; k < kept; k++) {
    r.inverted_least = ep_max(r.inverted_least, ~values[k]);
    r.greatest = ep_max(r.greatest, values[k]);
  }
  *range = r;
}

static void measure_elements(uint64_t first, uint64_t end, const void *arguments) {
  const ep_pack_args *a = arguments;
  for (uint64_t f = 0; f < a->field_count; f++) {
    ep_field_range range = {.decimals = a->fields[f].is_float ? 0 : EP_NOT_DECIMAL};
    for (uint64_t i = first; i < end && !a->fields[f].bits; i += GROUP)
      measure_group(&a->fields[f], (run){i, ep_min(GROUP, end - i)}, &range);
    ep_widen_range(&a->ranges[f], range);
  }
}

static ep_status measure_fields(ep_device *device, uint64_t lanes, const void *arguments) {
  (void)lanes;
  ep_share_items(device, ((const ep_pack_args *)arguments)->count, measure_elements, arguments);
  return EP_OK;
}

// Where an element goes, as offsets in the messages.
typedef struct {
  uint64_t record, text;
} destination;

static void copy_strings(const ep_pack_args *a, run g, const destination *places) {
  uint8_t *texts[GROUP];
  for (uint64_t k = 0; k < g.size; k++) texts[k] = a->messages + places[k].text;
  for (const ep_message_field *f = a->fields; f < a->fields + a->field_count; f++)
    for (uint64_t k = 0; f->bytes && k < g.size; k++) {
      const uint64_t cell = ep_is_masked(f, g.first + k) ? 0 : ep_load_field(f, g.first + k);
      texts[k] = mempcpy(texts[k], f->bytes + ep_string_offset(cell), ep_string_length(cell));
    }
}

// Up to eight bytes of each word, in at most two stores that may overlap.
static void put_last_bytes(uint8_t *messages, const destination *places, const uint64_t *words, uint64_t count,
                           uint64_t bytes) {
#define PUT_AS(type)                                                                                                   \
  for (uint64_t k = 0; k < count; k++) {                                                                               \
    uint8_t *at = messages + places[k].record;                                                                         \
    memcpy(at, &(type){(type)words[k]}, sizeof(type));                                                                 \
    memcpy(at + bytes - sizeof(type), &(type){(type)(words[k] >> 8 * (bytes - sizeof(type)))}, sizeof(type));          \
  }
  if (bytes >= sizeof(uint32_t)) {
    PUT_AS(uint32_t)
  } else if (bytes >= sizeof(uint16_t)) {
    PUT_AS(uint16_t)
  } else if (bytes) {
    PUT_AS(uint8_t)
  }
}

// Each record's next word is written once it is full.
static void pack_group(const ep_pack_args *a, run g, const destination *restrict places) {
  uint64_t words[GROUP] = {0}, values[GROUP], masks[GROUP], held = 0;
  uint8_t *messages = a->messages;
  for (uint64_t f = 0; f < a->field_count; f++) {
    const ep_field_code code = a->codes[f];
    const bool has_masked = a->fields[f].is_masked && (a->codes[f - 1].bits || a->codes[f - 1].base);
    if (code.bits == 0) continue;
    load_values(a->fields[f], g, values);
    turn_into_keys(a->fields[f], code.decimals, g.size, values);
    if (has_masked) load_values(a->fields[f - 1], g, masks);
    for (uint64_t k = 0; has_masked && k < g.size; k++) values[k] = masks[k] ? code.base : values[k];
    for (uint64_t k = 0; k < g.size; k++) words[k] |= (values[k] -= code.base) << held;
    if (held + code.bits >= 64) {
      for (uint64_t k = 0; k < g.size; k++) memcpy(messages + places[k].record, &words[k], sizeof *words);
      for (uint64_t k = 0; k < g.size; k++) words[k] = values[k] >> 1 >> (63 - held);
      messages += sizeof *words;
    }
    held = (held + code.bits) % 64;
  }
  put_last_bytes(messages, places, words, g.size, ep_ceil_div(held, 8));
}

typedef struct {
  ep_pack_args a;
  destination *places; // in the fields' order
} packing;

// The end of the message that has the element `first`, or `end`.
static uint64_t end_of_message(const ep_pack_args *a, uint64_t first, uint64_t end, uint64_t *record_bytes) {
  const uint64_t peer = ep_last_at_most(a->firsts, a->peers, first);
  *record_bytes = a->record_bytes[peer];
  return ep_min(a->firsts[peer + 1], end);
}

static void find_places(uint64_t first, uint64_t end, const void *arguments) {
  const packing p = *(const packing *)arguments;
  const uint64_t *texts = p.a.text_offsets;
  for (uint64_t i = first, bytes; i < end; first = i) {
    const ep_record_place start = ep_find_record(&p.a, first, texts);
    for (const uint64_t stop = end_of_message(&p.a, first, end, &bytes); i < stop; i++)
      p.places[ep_place_of(&p.a, i)] =
          (destination){start.record + (i - first) * bytes, texts ? start.text + texts[i] - texts[first] : 0};
  }
}

static void pack_elements(uint64_t first, uint64_t end, const void *arguments) {
  const packing p = *(const packing *)arguments;
  for (run g = {first, 0}; g.first < end; g.first += g.size) {
    g.size = ep_min(GROUP, end - g.first);
    pack_group(&p.a, g, p.places + g.first);
    if (p.a.text_offsets) copy_strings(&p.a, g, p.places + g.first);
  }
}

// In the fields' own order: writing to a place for each peer is kinder to the cache than reading them once for each.
static ep_status pack_records(ep_device *device, uint64_t count, const void *arguments) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  packing p = {.a = *(const ep_pack_args *)arguments};
  EP_TRY(EP_SCRATCH(device, p.places, count));
  ep_share_items(device, count, find_places, &p);
  ep_share_items(device, count, pack_elements, &p);
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// Neighbouring elements of one message.
typedef struct {
  uint64_t first, size;
  uint64_t record_bytes;
  ep_record_place place; // of the first
  uint32_t positions[GROUP];
} group;

static void take_group(const ep_pack_args *a, uint64_t first, uint64_t end, group *g) {
  g->first = first;
  g->size = ep_min(GROUP, end_of_message(a, first, end, &g->record_bytes) - first);
  g->place = ep_find_record(a, first, false);
  for (uint64_t k = 0; k < g->size; k++) g->positions[k] = (uint32_t)ep_place_of(a, first + k);
}

// Messages are followed by a spare word.
static void unpack_field(const ep_pack_args *a, const group *g, ep_message_field f, ep_field_code code, uint64_t bit,
                         uint64_t *restrict values) {
  const uint8_t *at = a->messages + g->place.record + bit / 8;
  const uint64_t skew = bit % 8, stride = g->record_bytes, mask = ep_low_bits(code.bits);
  const double scale = ep_sent_scale(code.decimals % EP_NOT_DECIMAL);
  uint64_t keys[GROUP];
  for (uint64_t k = 0; k < g->size; k++) keys[k] = ep_load64(at + k * stride) >> skew;
  for (uint64_t k = 0; skew + code.bits > 64 && k < g->size; k++)
    keys[k] |= (uint64_t)at[k * stride + 8] << (64 - skew);
  for (uint64_t k = 0; k < g->size; k++) keys[k] = code.base + (keys[k] & mask);
  if (code.decimals < EP_NOT_DECIMAL)
    for (uint64_t k = 0; k < g->size; k++) keys[k] = ep_decimal_of_key(keys[k], scale);
  else
    for (uint64_t k = 0; k < g->size; k++) keys[k] = ep_value_of_key(&f, EP_NOT_DECIMAL, keys[k]);
  for (uint64_t k = 0; k < g->size; k++) values[k] = f.is_masked && values[k] ? 0 : keys[k];
  for (uint64_t k = 0, size = g->size; k < size; k++) ep_store_field(&f, g->positions[k], values[k]);
  for (uint64_t k = 0; f.bytes && k < g->size; k++) a->text_offsets[g->first + k] += values[k];
}

static void unpack_records(uint64_t first, uint64_t end, const void *arguments) {
  const ep_pack_args a = *(const ep_pack_args *)arguments;
  uint64_t values[GROUP] = {0};
  group g;
  for (; first < end; first += g.size) {
    take_group(&a, first, end, &g);
    const ep_field_code *codes = (const ep_field_code *)(a.messages + g.place.codes);
    if (a.text_offsets) memset(a.text_offsets + first, 0, g.size * sizeof *a.text_offsets);
    for (uint64_t f = 0, bit = 0; f < a.field_count; bit += codes[f++].bits)
      unpack_field(&a, &g, a.fields[f], codes[f], bit, values);
  }
}
EP_DEFINE_SHARED(unpack_records)

static void unpack_strings(uint64_t first, uint64_t end, const void *arguments) {
  const ep_pack_args a = *(const ep_pack_args *)arguments;
  uint64_t offsets[GROUP];
  group g;
  for (; first < end; first += g.size) {
    take_group(&a, first, end, &g);
    const uint64_t base = ep_find_record(&a, first, true).text - a.text_offsets[first];
    for (uint64_t k = 0; k < g.size; k++) offsets[k] = base + a.text_offsets[first + k];
    for (uint64_t n = 0; n < a.field_count; n++) {
      const ep_message_field f = a.fields[n];
      for (uint64_t k = 0; f.bytes && k < g.size; k++) {
        const uint64_t length = ep_load_field(&f, g.positions[k]);
        ep_store_field(&f, g.positions[k], length ? ep_string_cell(offsets[k], length) : 0);
        offsets[k] += length;
      }
    }
  }
}
EP_DEFINE_SHARED(unpack_strings)

const ep_tuned_step ep_cpu_message_steps[] = {{&ep_number_of_measure_field, measure_fields},
                                              {&ep_number_of_pack_record, pack_records},
                                              {&ep_number_of_unpack_record, share_unpack_records},
                                              {&ep_number_of_unpack_strings, share_unpack_strings},
                                              {NULL, NULL}};
