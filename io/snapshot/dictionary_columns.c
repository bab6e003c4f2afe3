#include "io/snapshot/dictionary_columns.h"

#include "kernels/query/csr_steps.h"
#include "kernels/runtime/tunable.h"

enum { CATEGORIES_AT_ONCE = 1 << 20, MEMORY_PER_KEPT_BYTE = 64 };

static uint64_t window_size(void) {
  return ep_tunable("EDGEPACK_SMALL_DICTIONARY", CATEGORIES_AT_ONCE);
}

static ep_status read_categories(ep_snapshot *s, uint32_t c, uint64_t first, uint64_t count, ep_column *values,
                                 uint64_t *size) {
  const ep_path group = ep_path_of(&s->manifest, c, "/categories");
  const ep_kind kind = ep_spec_of(&s->manifest, c)->type.kind;
  EP_TRY(ep_read_plain(s, group.text, kind, first, count, values, size));
  values->nulls = NULL;
  return ep_require_order(s, (ep_order_args){.values = *values, .kind = kind, .strictly = true}, count, group.text);
}

static ep_status open_column(ep_snapshot *s, uint32_t c) {
  ep_coded_column *kept = &s->coded[c];
  if (kept->cells.data) return EP_OK;
  const ep_array_entry *mask,
      *bytes = ep_listed_array(&s->manifest, ep_path_of(&s->manifest, c, "/categories/bytes").text);
  EP_TRY(ep_find_array(s, ep_path_of(&s->manifest, c, "/categories/mask").text, &mask));
  const uint64_t count = ep_array_length(mask), room = count * sizeof(uint64_t) + (bytes ? ep_array_length(bytes) : 0);
  const uint64_t most = ep_tunable("EDGEPACK_SMALL_DICTIONARY", s->device->free_bytes / MEMORY_PER_KEPT_BYTE);
  *kept = (ep_coded_column){EP_DEVICE_BUFFER, EP_DEVICE_BUFFER, count, room > most, EP_EMPTY_MAP};

  const ep_scratch_mark mark = ep_mark_scratch(s->device);
  const uint64_t wanted = kept->is_large ? 0 : count;
  ep_column column;
  uint64_t size;
  EP_TRY(read_categories(s, c, 0, wanted, &column, &size));
  EP_TRY(ep_buffer_resize(s->device, &kept->cells, wanted * sizeof *column.cells));
  EP_TRY(ep_copy(s->device, kept->cells.data, column.cells, wanted * sizeof *column.cells));
  if (bytes) EP_TRY(ep_buffer_resize(s->device, &kept->bytes, size));
  EP_TRY(ep_copy(s->device, kept->bytes.data, column.bytes, size));
  ep_rewind_scratch(s->device, mark);
  return EP_OK;
}

// The rows may come from several shards, as they do when a snapshot is resharded: each one's slice is appended.
static ep_status read_codes(ep_snapshot *s, const char *path, uint64_t first, uint64_t count, ep_coded_column *kept) {
  const ep_array_entry *array;
  EP_TRY(ep_find_array(s, path, &array));
  EP_TRY(ep_snapshot_require(s, first + count <= ep_array_length(array), path, "is too short"));
  kept->codes.count = 0;
  for (uint64_t k = 0; k < array->pieces; k++) {
    const uint64_t begin = ep_max(first, array->starts[k]), end = ep_min(first + count, array->starts[k + 1]);
    if (begin >= end) continue;
    const ep_scratch_mark mark = ep_mark_scratch(s->device);
    ep_code_args a = {.category_count = kept->count};
    EP_TRY(ep_read_array(s, path, begin, end - begin, &a.codes));
    EP_TRY(EP_FILLED(s->device, a.faults, 0, 1));
    EP_TRY(ep_run_check_code(s->device, end - begin, &a));
    EP_TRY(ep_require_no_faults(s, a.faults, path, "has a code with no category"));
    EP_TRY(ep_map_append(s->device, &kept->codes, kept->count + 1, ep_view_cells(a.codes), 0, end - begin));
    ep_rewind_scratch(s->device, mark);
  }
  return EP_OK;
}

// `size` is that of the strings that are kept so far.
static ep_status decode_window(ep_snapshot *s, uint32_t c, ep_code_range_args a, uint64_t rows, uint64_t *cells,
                               uint64_t *size) {
  ep_device *device = s->device;
  ep_selection wanted, places;
  ep_column values;
  EP_TRY(ep_run_flag_code_range(device, rows, &a));
  EP_TRY(ep_select(device, a.flags, rows, &wanted));
  if (wanted.count == 0) return EP_OK;
  places.count = wanted.count;
  EP_TRY(EP_GATHER(device, places.positions, a.places, wanted));
  EP_TRY(read_categories(s, c, a.first, a.count, &values, &(uint64_t){0}));
  EP_TRY(ep_gather_column(device, values, places, &values));
  if (values.bytes) {
    ep_buffer *bytes = &s->coded[c].bytes;
    ep_packed_strings packed;
    EP_TRY(ep_pack_strings(device, values, wanted.count, &packed));
    EP_TRY(ep_buffer_reserve(device, bytes, *size + packed.size, *size));
    EP_TRY(ep_copy(device, (uint8_t *)bytes->data + *size, packed.bytes, packed.size));
    EP_TRY(ep_point_at_strings(device, packed.offsets, wanted.count, *size, values.cells));
    *size += packed.size;
  }
  return ep_scatter(device, cells, values.cells, sizeof *cells, wanted);
}

static ep_stored_values with_small_dictionary(const ep_coded_column *kept, ep_map_view codes) {
  return (ep_stored_values){{.cells = kept->cells.data, .bytes = kept->bytes.data}, true, codes, kept->count};
}

static ep_status decode(ep_snapshot *s, uint32_t c, ep_map_view codes, uint64_t rows, ep_column *values) {
  const ep_coded_column *kept = &s->coded[c];
  *values = (ep_column){0};
  if (!kept->is_large) {
    const ep_stored_values stored = with_small_dictionary(kept, codes);
    return ep_decode_stored(s->device, &stored, rows, values);
  }
  ep_code_range_args a = {.codes = codes};
  uint64_t size = 0;
  EP_TRY(EP_FILLED(s->device, values->cells, 0, rows));
  EP_TRY(EP_SCRATCH(s->device, values->nulls, rows));
  EP_TRY(EP_SCRATCH(s->device, a.places, rows));
  a.flags = values->nulls;
  for (const ep_scratch_mark mark = ep_mark_scratch(s->device); a.first < kept->count; a.first += a.count) {
    a.count = ep_min(window_size(), kept->count - a.first);
    EP_TRY(decode_window(s, c, a, rows, values->cells, &size));
    ep_rewind_scratch(s->device, mark);
  }
  values->bytes = kept->bytes.data;
  a.count = 1; // null is the code after the last
  return ep_run_flag_code_range(s->device, rows, &a);
}

ep_status ep_read_coded(ep_snapshot *s, uint32_t c, uint64_t first, uint64_t count, ep_stored_values *stored) {
  ep_coded_column *kept = &s->coded[c];
  EP_TRY(open_column(s, c));
  EP_TRY(read_codes(s, ep_path_of(&s->manifest, c, "/codes").text, first, count, kept));
  *stored = (ep_stored_values){0};
  if (kept->is_large) return decode(s, c, ep_view_map(&kept->codes), count, &stored->values);
  *stored = with_small_dictionary(kept, ep_view_map(&kept->codes));
  return EP_OK;
}

static void offer(ep_census *census, uint64_t *codes, uint64_t most, uint64_t code, uint64_t edges) {
  uint64_t place = census->shown;
  for (; place && census->counts[place - 1] < edges; place--) {
    census->counts[place] = census->counts[place - 1];
    codes[place] = codes[place - 1];
  }
  census->counts[place] = edges;
  codes[place] = code;
  census->shown = ep_min(census->shown + 1, most);
  census->edges += edges;
}

ep_status ep_take_census(ep_snapshot *s, uint32_t c, uint64_t most, const ep_buffer *loop_codes, ep_census *census) {
  const ep_path path =
      ep_column_path(ep_homes_of(&s->manifest, c)->dictionaries, ep_spec_of(&s->manifest, c)->name, "/counts");
  uint64_t *codes, *counts;
  EP_TRY(open_column(s, c));
  *census = (ep_census){.count = s->coded[c].count};
  EP_TRY(EP_HOST_SCRATCH(s->device, codes, most + 1));
  EP_TRY(EP_HOST_SCRATCH(s->device, census->counts, most + 1));
  const ep_scratch_mark mark = ep_mark_scratch(s->device);
  for (uint64_t first = 0, loop = 0, count; first < census->count; first += count) {
    count = ep_min(window_size(), census->count - first);
    EP_TRY(ep_read_array(s, path.text, first, count, &counts));
    EP_TRY(EP_DOWNLOAD(s->device, counts, counts, count));
    for (; loop_codes && loop < s->manifest.loops && ((uint64_t *)loop_codes->data)[loop] < first + count; loop++)
      counts[((uint64_t *)loop_codes->data)[loop] - first]++;
    for (uint64_t k = 0; k < count; k++) offer(census, codes, most, first + k, loop_codes ? counts[k] / 2 : counts[k]);
    ep_rewind_scratch(s->device, mark);
  }
  EP_TRY(EP_UPLOAD(s->device, codes, codes, census->shown));
  EP_TRY(decode(s, c, ep_view_cells(codes), census->shown, &census->categories));
  return ep_download_column(s->device, census->categories, census->shown, &census->categories);
}

// The windows overlap by one, so that the order is checked between them too.
ep_status ep_check_categories(ep_snapshot *s, uint32_t c) {
  EP_TRY(open_column(s, c));
  const ep_scratch_mark mark = ep_mark_scratch(s->device);
  for (uint64_t first = 0; first < s->coded[c].count; first += window_size()) {
    EP_TRY(read_categories(s, c, first, ep_min(window_size() + 1, s->coded[c].count - first), &(ep_column){0},
                           &(uint64_t){0}));
    ep_rewind_scratch(s->device, mark);
  }
  return EP_OK;
}

ep_status ep_decode_stored(ep_device *device, const ep_stored_values *stored, uint64_t count, ep_column *column) {
  *column = stored->values;
  if (!stored->coded) return EP_OK;
  EP_TRY(EP_SCRATCH(device, column->cells, count));
  EP_TRY(EP_SCRATCH(device, column->nulls, count));
  return ep_run_decode_stored(device, count, &(ep_decode_args){*stored, *column});
}
