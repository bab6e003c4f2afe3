#include "io/snapshot/loops.h"

#include <stdlib.h>

#include "io/snapshot/edges.h"
#include "kernels/query/csr_steps.h"

ep_status ep_select_loops(ep_device *device, const uint64_t *keys, uint64_t count, ep_selection *loops) {
  ep_loop_args a = {.keys = keys};
  EP_TRY(EP_SCRATCH(device, a.flags, count));
  EP_TRY(ep_run_flag_loop(device, count, &a));
  return ep_select(device, a.flags, count, loops);
}

ep_status ep_add_loop_stats(ep_device *device, ep_kind kind, ep_column values, ep_selection loops, ep_stats *stats) {
  ep_stats *groups;
  EP_TRY(ep_gather_column(device, values, loops, &values));
  EP_TRY(ep_gather_stats(device, kind, values, loops.count, &groups));
  for (uint64_t g = 0; g < ep_ceil_div(loops.count, EP_ROW_GROUP); g++) ep_merge_stats(kind, stats, &groups[g]);
  return EP_OK;
}

ep_stats ep_stats_once(const ep_manifest *m, uint32_t c) {
  const ep_kind kind = m->schema.columns[c].type.kind;
  ep_stats once = m->summaries[c].whole;
  if (!m->schema.undirected) return once;
  ep_merge_stats(kind, &once, &m->summaries[c].loops);
  once.count /= 2;
  once.nulls /= 2;
  once.nans /= 2;
  once.sum_low =
      ep_is_float(kind) ? ep_float_cell(ep_as_double(once.sum_low) / 2) : once.sum_low >> 1 | once.sum_high << 63;
  once.sum_high = once.sum_high >> 1 | (once.sum_high & EP_SIGN);
  return once;
}

static ep_status add_codes(ep_device *device, const uint64_t *codes, uint64_t known, uint64_t count, ep_buffer *all) {
  EP_TRY(ep_buffer_reserve(device, all, (known + count) * sizeof *codes, known * sizeof *codes));
  return count ? ep_fetch(device, (uint64_t *)all->data + known, codes, count * sizeof *codes) : EP_OK;
}

static ep_status scan_window(ep_snapshot *s, uint64_t first, uint64_t count, ep_buffer *all_codes) {
  ep_manifest *m = &s->manifest;
  ep_selection loops;
  uint64_t *keys, *codes;
  EP_TRY(ep_read_keys(s, first, count, &keys));
  EP_TRY(ep_select_loops(s->device, keys, count, &loops));
  for (uint32_t c = 0; c < m->schema.column_count && loops.count; c++) {
    const ep_column_spec *spec = &m->schema.columns[c];
    ep_stored_values stored;
    ep_column values;
    EP_TRY(ep_read_stored(s, c, first, count, &stored));
    EP_TRY(ep_decode_stored(s->device, &stored, count, &values));
    EP_TRY(ep_add_loop_stats(s->device, spec->type.kind, values, loops, &m->summaries[c].loops));
    if (spec->encoding != EP_DICTIONARY) continue;
    EP_TRY(ep_read_array(s, ep_column_path("/edges/columns", spec->name, "/codes").text, first, count, &codes));
    EP_TRY(EP_GATHER(s->device, codes, codes, loops));
    EP_TRY(add_codes(s->device, codes, m->loops, loops.count, &all_codes[c]));
  }
  m->loops += loops.count;
  return EP_OK;
}

static int compare_codes(const void *a, const void *b) {
  const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
  return (left > right) - (left < right);
}

ep_status ep_read_loops(ep_snapshot *s, uint64_t window, ep_buffer *codes) {
  ep_manifest *m = &s->manifest;
  const ep_scratch_mark mark = ep_mark_scratch(s->device);
  for (uint32_t c = 0; m->version == 1 && c < m->schema.column_count; c++) m->summaries[c].loops = ep_no_stats();
  for (uint64_t first = 0; m->version == 1 && first < m->edges; first += window) {
    EP_TRY(scan_window(s, first, ep_min(window, m->edges - first), codes));
    ep_rewind_scratch(s->device, mark);
  }
  for (uint32_t c = 0; c < m->schema.column_count && m->loops; c++) {
    const ep_column_spec *spec = &m->schema.columns[c];
    uint64_t *stored;
    if (spec->encoding != EP_DICTIONARY) continue;
    if (m->version > 1) {
      EP_TRY(ep_read_array(s, ep_column_path("/shards/dictionaries", spec->name, "/loops").text, 0, m->loops, &stored));
      EP_TRY(add_codes(s->device, stored, 0, m->loops, &codes[c]));
      ep_rewind_scratch(s->device, mark);
    }
    qsort(codes[c].data, m->loops, sizeof *stored, compare_codes);
  }
  return EP_OK;
}
