#include "kernels/message/message.h"

// A tile has a counter for each owner, so it grows with them.
enum { SMALLEST_TILE = 32, ELEMENTS_PER_COUNTER = 4 };

ep_status ep_start_message(ep_device *device, uint32_t most_fields, ep_message *m) {
  m->count = 0;
  EP_TRY(EP_HOST_SCRATCH(device, m->homes, most_fields));
  return EP_HOST_SCRATCH(device, m->fields, most_fields);
}

void ep_add_array(ep_message *m, void *pointer, uint32_t width, uint32_t bits) {
  m->fields[m->count] =
      (ep_message_field){.width = (uint8_t)width, .stride = (uint8_t)width, .bits = (uint8_t)(width < 8 ? bits : 0)};
  memcpy(&m->fields[m->count].data, pointer, sizeof(void *));
  m->homes[m->count].array = pointer;
  m->homes[m->count++].bytes = NULL;
}

void ep_mask_last_array(ep_message *m) {
  m->fields[m->count - 1].is_masked = true;
}

void ep_add_edge_keys(ep_message *m, uint64_t **keys, uint32_t bits) {
  for (uint32_t half = 0; half < 2; half++) {
    ep_add_array(m, keys, sizeof **keys, 0);
    m->fields[m->count - 1].width = sizeof(uint32_t);
    m->fields[m->count - 1].bits = (uint8_t)bits;
    m->fields[m->count - 1].data += half * sizeof(uint32_t);
  }
  m->homes[m->count - 1].array = NULL;
}

void ep_add_column(ep_message *m, ep_column *column, bool is_float) {
  if (column->nulls) EP_ADD_ARRAY(m, column->nulls, 0);
  EP_ADD_ARRAY(m, column->cells, 0);
  ep_message_field *values = &m->fields[m->count - 1];
  values->bytes = column->bytes;
  values->is_float = is_float;
  values->is_masked = column->nulls;
  m->homes[m->count - 1].bytes = column->bytes ? &column->bytes : NULL;
}

// Queues a copy of the values at these positions, which are on the host.
static ep_status pick(ep_device *device, const uint64_t *values, const uint64_t *positions, uint64_t count,
                      uint64_t **picked) {
  ep_selection chosen = {.count = count};
  uint32_t *narrow;
  EP_TRY(EP_HOST_SCRATCH(device, narrow, count));
  for (uint64_t k = 0; k < count; k++) narrow[k] = (uint32_t)positions[k];
  EP_TRY(EP_UPLOAD(device, chosen.positions, narrow, count));
  return EP_GATHER(device, *picked, values, chosen);
}

ep_status ep_partition(ep_device *device, const uint64_t *owners, uint64_t count, uint64_t owner_count,
                       ep_selection *order, uint64_t **firsts) {
  ep_partition_args a = {
      .owners = owners, .count = count, .tile = ep_max(SMALLEST_TILE, ELEMENTS_PER_COUNTER * owner_count)};
  uint64_t *picked;
  a.tiles = ep_ceil_div(count, a.tile);
  EP_TRY(EP_SCRATCH(device, a.order, count));
  EP_TRY(EP_HOST_SCRATCH(device, *firsts, owner_count + 1));
  *order = (ep_selection){a.order, count};
  for (uint64_t r = 0; r <= owner_count; r++) (*firsts)[r] = r * a.tiles;
  if (count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(EP_FILLED(device, a.places, 0, owner_count * a.tiles + 1));
  EP_TRY(ep_run_count_owners(device, a.tiles, &a));
  EP_TRY(ep_prefix_sum(device, a.places, owner_count * a.tiles, NULL));
  EP_TRY(pick(device, a.places, *firsts, owner_count + 1, &picked));
  EP_TRY(ep_run_place_by_owner(device, a.tiles, &a));
  EP_TRY(ep_fetch(device, *firsts, picked, (owner_count + 1) * sizeof *picked));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_field_code choose_code(const ep_message_field *f, ep_field_range range) {
  uint64_t least = ~range.inverted_least, greatest = range.greatest;
  if (f->bits || least > greatest) return (ep_field_code){0, f->bits, EP_NOT_DECIMAL};
  const uint64_t ends[] = {ep_value_of_key(f, EP_NOT_DECIMAL, least), ep_value_of_key(f, EP_NOT_DECIMAL, greatest)};
  for (int k = 0; k < 2 && range.decimals < EP_NOT_DECIMAL; k++)
    if (!ep_has_decimals(ends[k], ep_sent_scale(range.decimals)))
      range.decimals = EP_NOT_DECIMAL; // too large at that scale
  if (range.decimals < EP_NOT_DECIMAL) {
    least = ep_key_of_value(f, range.decimals, ends[0]);
    greatest = ep_key_of_value(f, range.decimals, ends[1]);
  }
  return (ep_field_code){least, ep_bit_width(greatest - least), (uint32_t)range.decimals};
}

static ep_status describe(ep_device *device, const ep_message *m, const uint32_t *order, uint64_t count,
                          ep_pack_args *a) {
  bool has_strings = false;
  for (uint32_t k = 0; k < m->count; k++) has_strings |= m->fields[k].bytes != NULL;
  *a = (ep_pack_args){.field_count = m->count, .count = count, .order = order};
  if (has_strings) EP_TRY(EP_SCRATCH(device, a->text_offsets, count + 1));
  return EP_UPLOAD(device, a->fields, m->fields, m->count);
}

static ep_status locate(ep_device *device, const ep_packed_messages *packed, ep_pack_args *a) {
  a->messages = packed->bytes;
  a->peers = packed->peers;
  EP_TRY(EP_UPLOAD(device, a->firsts, packed->firsts, a->peers + 1));
  EP_TRY(EP_UPLOAD(device, a->starts, packed->starts, a->peers));
  return EP_UPLOAD(device, a->record_bytes, packed->record_bytes, a->peers);
}

// Both results are in host scratch. The second is the offset of each peer's first string, or NULL.
static ep_status measure(ep_device *device, const ep_message *m, const uint64_t *firsts, uint64_t peers,
                         ep_pack_args *a, ep_field_range **ranges, uint64_t **text_starts) {
  bool is_known = true;
  for (uint32_t k = 0; k < m->count; k++) is_known &= m->fields[k].bits > 0;
  *text_starts = NULL;
  EP_TRY(EP_HOST_SCRATCH(device, *ranges, m->count));
  memset(*ranges, 0, m->count * sizeof **ranges);
  if (is_known || a->count == 0) return EP_OK;
  EP_TRY(EP_FILLED(device, a->ranges, 0, m->count));
  EP_TRY(ep_run_measure_field(device, m->count * ep_lane_count(a->count), a));
  if (a->text_offsets) {
    EP_TRY(ep_run_measure_record(device, a->count, a));
    EP_TRY(ep_prefix_sum(device, a->text_offsets, a->count, NULL));
    EP_TRY(pick(device, a->text_offsets, firsts, peers + 1, text_starts));
    EP_TRY(EP_DOWNLOAD(device, *text_starts, *text_starts, peers + 1));
  }
  return ep_fetch(device, *ranges, a->ranges, m->count * sizeof **ranges);
}

ep_status ep_pack_messages(ep_device *device, const ep_message *m, const uint32_t *order, const uint64_t *firsts,
                           uint64_t peers, ep_packed_messages *packed) {
  ep_pack_args a;
  ep_field_range *ranges;
  ep_field_code *codes;
  uint64_t *text_starts, *starts, *record_bytes, bits = 0;
  EP_TRY(describe(device, m, order, firsts[peers], &a));
  EP_TRY(measure(device, m, firsts, peers, &a, &ranges, &text_starts));
  EP_TRY(EP_HOST_SCRATCH(device, codes, m->count));
  for (uint32_t k = 0; k < m->count; bits += codes[k++].bits) codes[k] = choose_code(&m->fields[k], ranges[k]);
  EP_TRY(EP_HOST_SCRATCH(device, starts, peers + 1));
  EP_TRY(EP_HOST_SCRATCH(device, record_bytes, peers));
  starts[0] = 0;
  for (uint64_t r = 0; r < peers; r++) {
    const uint64_t count = firsts[r + 1] - firsts[r], text = text_starts ? text_starts[r + 1] - text_starts[r] : 0;
    record_bytes[r] = ep_ceil_div(bits, 8);
    starts[r + 1] =
        starts[r] +
        (count ? m->count * sizeof *codes + ep_whole_words(count * record_bytes[r]) + ep_whole_words(text) : 0);
  }
  *packed = (ep_packed_messages){NULL, peers, firsts, starts, record_bytes};
  EP_TRY(EP_SCRATCH(device, packed->bytes, starts[peers] + sizeof(uint64_t)));
  if (a.count == 0) return EP_OK;
  EP_TRY(EP_UPLOAD(device, a.codes, codes, m->count));
  EP_TRY(locate(device, packed, &a));
  EP_TRY(ep_run_put_code(device, peers * m->count, &a));
  return ep_run_pack_record(device, a.count, &a);
}

ep_status ep_unpack_messages(ep_device *device, const ep_packed_messages *packed, const uint32_t *order,
                             ep_message *m) {
  const uint64_t count = packed->firsts[packed->peers];
  ep_pack_args a;
  for (uint32_t k = 0; k < m->count; k++) {
    ep_message_field *f = &m->fields[k];
    if (m->homes[k].bytes) *m->homes[k].bytes = packed->bytes;
    if (!m->homes[k].array) {
      f->data = f[-1].data + f->width;
      continue;
    }
    EP_TRY(EP_SCRATCH(device, f->data, count * f->stride));
    memcpy(m->homes[k].array, &f->data, sizeof f->data);
  }
  if (count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(describe(device, m, order, count, &a));
  EP_TRY(locate(device, packed, &a));
  EP_TRY(ep_run_unpack_record(device, count, &a));
  if (a.text_offsets) {
    EP_TRY(ep_prefix_sum(device, a.text_offsets, count, NULL));
    EP_TRY(ep_run_unpack_strings(device, count, &a));
  }
  ep_rewind_scratch(device, mark);
  return EP_OK;
}
