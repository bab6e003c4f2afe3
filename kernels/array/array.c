#include "kernels/array/array.h"

#include "kernels/array/steps.h"

ep_status ep_select(ep_device *device, const uint8_t *flags, uint64_t count, ep_selection *selected) {
  selected->count = 0;
  EP_TRY(EP_SCRATCH(device, selected->positions, count));
  if (count == 0) return EP_OK;
  uint64_t *found;
  EP_TRY(EP_SCRATCH(device, found, 1));
  EP_TRY(device->backend->select(device, flags, count, selected->positions, found));
  return ep_fetch(device, &selected->count, found, sizeof *found);
}

ep_status ep_prefix_sum(ep_device *device, uint64_t *values, uint64_t count, uint64_t *total) {
  EP_TRY(ep_fill(device, values + count, 0, sizeof *values));
  EP_TRY(device->backend->prefix_sum(device, values, count + 1));
  return total ? ep_fetch(device, total, values + count, sizeof *total) : EP_OK;
}

ep_status ep_sum_bytes(ep_device *device, const uint8_t *bytes, uint64_t count, uint64_t **offsets, uint64_t *total) {
  EP_TRY(EP_SCRATCH(device, *offsets, count + 1));
  EP_TRY(ep_run_widen_byte(device, count, &(ep_move_args){.from = bytes, .to = *offsets}));
  return ep_prefix_sum(device, *offsets, count, total);
}

ep_status ep_sort(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                  uint64_t **sorted, uint32_t **order) {
  EP_TRY(EP_SCRATCH(device, *sorted, count));
  EP_TRY(EP_SCRATCH(device, *order, count));
  if (count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(device->backend->sort(device, keys, count, low_bits, high_bits, *sorted, *order));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_gather(ep_device *device, void *pointer, const void *from, uint32_t width, ep_selection selection) {
  void *to;
  EP_TRY(ep_arena_take(&device->scratch, &to, selection.count * width));
  memcpy(pointer, &to, sizeof to);
  return ep_run_gather(device, selection.count, &(ep_move_args){from, to, selection.positions, width});
}

ep_status ep_scatter(ep_device *device, void *to, const void *from, uint32_t width, ep_selection selection) {
  return ep_run_scatter(device, selection.count, &(ep_move_args){from, to, selection.positions, width});
}

ep_status ep_gather_column(ep_device *device, ep_column from, ep_selection selection, ep_column *to) {
  *to = (ep_column){.bytes = from.bytes};
  if (from.nulls) EP_TRY(EP_GATHER(device, to->nulls, from.nulls, selection));
  return EP_GATHER(device, to->cells, from.cells, selection);
}

ep_status ep_pack_strings(ep_device *device, ep_column strings, uint64_t count, ep_packed_strings *packed) {
  EP_TRY(EP_SCRATCH(device, packed->offsets, count + 1));
  ep_strings_args a = {.strings = strings, .offsets = packed->offsets};
  EP_TRY(ep_run_measure_strings(device, count, &a));
  EP_TRY(ep_prefix_sum(device, packed->offsets, count, &packed->size));
  EP_TRY(EP_SCRATCH(device, packed->bytes, packed->size));
  a.packed = packed->bytes;
  return ep_run_copy_strings(device, count, &a);
}

ep_status ep_point_at_strings(ep_device *device, const uint64_t *offsets, uint64_t count, uint64_t base,
                              uint64_t *cells) {
  return ep_run_point_at_strings(
      device, count, &(ep_strings_args){.strings.cells = cells, .offsets = (uint64_t *)offsets, .base = base});
}

ep_status ep_download_column(ep_device *device, ep_column column, uint64_t count, ep_column *host) {
  *host = (ep_column){0};
  if (column.bytes) {
    ep_packed_strings packed;
    EP_TRY(ep_pack_strings(device, column, count, &packed));
    EP_TRY(EP_SCRATCH(device, column.cells, count));
    EP_TRY(ep_point_at_strings(device, packed.offsets, count, 0, column.cells));
    EP_TRY(EP_DOWNLOAD(device, host->bytes, packed.bytes, packed.size));
  }
  if (column.nulls) EP_TRY(EP_DOWNLOAD(device, host->nulls, column.nulls, count));
  return EP_DOWNLOAD(device, host->cells, column.cells, count);
}

ep_status ep_upload_column(ep_device *device, ep_column host, uint64_t count, uint64_t string_bytes,
                           ep_column *column) {
  *column = (ep_column){0};
  if (host.bytes) EP_TRY(EP_UPLOAD(device, column->bytes, host.bytes, string_bytes));
  if (host.nulls) EP_TRY(EP_UPLOAD(device, column->nulls, host.nulls, count));
  return EP_UPLOAD(device, column->cells, host.cells, count);
}

ep_status ep_count_up(ep_device *device, uint64_t count, ep_selection *all) {
  EP_TRY(EP_SCRATCH(device, all->positions, all->count = count));
  return ep_run_count_up(device, count, &(ep_count_up_args){.narrow = all->positions});
}

ep_status ep_set_flags(ep_device *device, uint8_t *flags, uint8_t byte, ep_selection selection) {
  uint8_t *bytes;
  EP_TRY(EP_FILLED(device, bytes, byte, selection.count));
  return ep_scatter(device, flags, bytes, 1, selection);
}

ep_status ep_ops_of_values(ep_device *device, ep_column values, uint64_t count, const uint8_t **ops) {
  uint8_t *made;
  EP_TRY(EP_FILLED(device, made, EP_INSERT, count));
  *ops = made;
  return values.nulls ? ep_run_skip_null(device, count, &(ep_move_args){.from = values.nulls, .to = made}) : EP_OK;
}

ep_status ep_select_values(ep_device *device, ep_column values, uint64_t count, ep_selection *selected) {
  ep_selection nulls = {0};
  uint8_t *flags;
  if (values.nulls) EP_TRY(ep_select(device, values.nulls, count, &nulls));
  EP_TRY(EP_FILLED(device, flags, 1, count));
  EP_TRY(ep_set_flags(device, flags, 0, nulls));
  return ep_select(device, flags, count, selected);
}
