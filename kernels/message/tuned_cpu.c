// Messages a field at a time, for a group of elements, which keeps each field's choices out of the inner loops.
#include "kernels/message/steps.h"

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

static ep_status measure_fields(ep_device *device, uint64_t lanes, const void *arguments) {
  (void)device, (void)lanes;
  const ep_pack_args *a = arguments;
  run g;
  for (uint64_t f = 0; f < a->field_count; f++) a->ranges[f].decimals = a->fields[f].is_float ? 0 : EP_NOT_DECIMAL;
  for (g.first = 0; g.first < a->count; g.first += g.size) {
    g.size = ep_min(GROUP, a->count - g.first);
    for (uint64_t f = 0; f < a->field_count; f++)
      if (!a->fields[f].bits) measure_group(&a->fields[f], g, &a->ranges[f]);
  }
  return EP_OK;
}

static void copy_strings(const ep_pack_args *a, run g, const ep_record_place *places) {
  for (uint64_t k = 0; k < g.size; k++) {
    uint8_t *text = a->messages + places[k].text;
    for (const ep_message_field *f = a->fields; f < a->fields + a->field_count; f++) {
      if (!f->bytes || ep_is_masked(f, g.first + k)) continue;
      const uint64_t cell = ep_load_field(f, g.first + k);
      text = mempcpy(text, f->bytes + ep_string_offset(cell), ep_string_length(cell));
    }
  }
}

// Each record's next word is written once it is full.
static void pack_group(const ep_pack_args *a, run g, const ep_record_place *restrict places) {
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
  for (uint64_t bit = 0; bit < held; bit += 8)
    for (uint64_t k = 0; k < g.size; k++) messages[places[k].record + bit / 8] = (uint8_t)(words[k] >> bit);
}

// In the fields' own order: writing to a place for each peer is kinder to the cache than reading them once for each.
static ep_status pack_records(ep_device *device, uint64_t count, const void *arguments) {
  const ep_pack_args a = *(const ep_pack_args *)arguments;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_record_place places[GROUP];
  uint32_t *records; // the number of each element's
  EP_TRY(EP_SCRATCH(device, records, count));
  for (uint64_t i = 0; i < count; i++) records[ep_place_of(&a, i)] = (uint32_t)i;
  for (run g = {0}; g.first < count; g.first += g.size) {
    g.size = ep_min(GROUP, count - g.first);
    for (uint64_t k = 0; k < g.size; k++) places[k] = ep_find_record(&a, records[g.first + k], a.text_offsets);
    pack_group(&a, g, places);
    if (a.text_offsets) copy_strings(&a, g, places);
  }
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

static void take_group(const ep_pack_args *a, uint64_t first, group *g) {
  const uint64_t peer = ep_last_at_most(a->firsts, a->peers, first);
  g->first = first;
  g->size = ep_min(GROUP, a->firsts[peer + 1] - first);
  g->record_bytes = a->record_bytes[peer];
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

static ep_status unpack_records(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_pack_args a = *(const ep_pack_args *)arguments;
  uint64_t values[GROUP] = {0};
  group g;
  for (uint64_t first = 0; first < count; first += g.size) {
    take_group(&a, first, &g);
    const ep_field_code *codes = (const ep_field_code *)(a.messages + g.place.codes);
    if (a.text_offsets) memset(a.text_offsets + first, 0, g.size * sizeof *a.text_offsets);
    for (uint64_t f = 0, bit = 0; f < a.field_count; bit += codes[f++].bits)
      unpack_field(&a, &g, a.fields[f], codes[f], bit, values);
  }
  return EP_OK;
}

const ep_tuned_step ep_cpu_message_steps[] = {{&ep_number_of_measure_field, measure_fields},
                                              {&ep_number_of_pack_record, pack_records},
                                              {&ep_number_of_unpack_record, unpack_records},
                                              {NULL, NULL}};
