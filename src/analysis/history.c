#include "src/analysis/history.h"

#include "io/schema/span.h"
#include "io/schema/widen.h"

static ep_path path_of(ep_figure figure) {
  return ep_member_path("/history/", ep_figure_specs[figure].name);
}

ep_status ep_load_history(ep_snapshot *snapshot, ep_history *history) {
  ep_device *device = snapshot->device;
  ep_lifetime life;
  ep_find_lifetime(&snapshot->manifest.schema, &life);
  *history = (ep_history){.rows = history->rows, .count = ep_history_length(&snapshot->manifest), .time = life.type};
  EP_TRY(ep_buffer_reserve(device, &history->rows, history->count * sizeof(ep_figures), 0));
  ep_figures *rows = history->rows.data;
  for (ep_figure k = 0; k < EP_FIGURES && history->count; k++) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const ep_algorithm algorithm = ep_figure_specs[k].algorithm;
    uint64_t *cells = NULL;
    if (algorithm != EP_ALGORITHMS) history->has[algorithm] = ep_listed_array(&snapshot->manifest, path_of(k).text);
    if (ep_history_has(history, k)) {
      EP_TRY(ep_read_array(snapshot, path_of(k).text, 0, history->count, &cells));
      EP_TRY(EP_DOWNLOAD(device, cells, cells, history->count));
    }
    for (uint64_t i = 0; i < history->count; i++)
      rows[i].cells[k] = cells ? cells[i] : ep_absent_figure(k, history->time);
    ep_rewind_scratch(device, mark);
  }
  return EP_OK;
}

ep_status ep_retype_history(ep_device *device, const ep_schema *schema, ep_history *history) {
  ep_lifetime life;
  const bool timed = ep_find_lifetime(schema, &life);
  ep_figures *rows = history->rows.data;
  for (uint64_t i = 0; i < history->count && (!timed || !ep_same_type(life.type, history->time)); i++) {
    uint64_t *cell = &rows[i].cells[EP_FIGURE_WATERMARK];
    if (!timed || *cell == ep_absent_figure(EP_FIGURE_WATERMARK, history->time))
      *cell = ep_absent_figure(EP_FIGURE_WATERMARK, life.type);
    else
      EP_TRY(ep_widen_cell(schema->roles[EP_TIME], history->time, life.type, cell, device->error));
  }
  history->time = life.type;
  return EP_OK;
}

ep_status ep_extend_history(ep_device *device, ep_history *history, const ep_figures *row,
                            const bool ran[EP_ALGORITHMS]) {
  EP_TRY(ep_buffer_reserve(device, &history->rows, (history->count + 1) * sizeof *row, history->count * sizeof *row));
  ((ep_figures *)history->rows.data)[history->count++] = *row;
  for (int k = 0; k < EP_ALGORITHMS; k++) history->has[k] |= ran[k];
  return EP_OK;
}

ep_status ep_write_history(ep_writer *writer, const ep_history *history) {
  ep_device *device = writer->comm->device;
  const uint64_t count = writer->comm->rank == 0 ? history->count : 0;
  for (ep_figure k = 0; k < EP_FIGURES && history->count; k++) {
    if (!ep_history_has(history, k)) continue;
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const ep_kind kind = ep_figure_type(k, history->time).kind;
    uint64_t *cells;
    EP_TRY(EP_HOST_SCRATCH(device, cells, count));
    for (uint64_t i = 0; i < count; i++) cells[i] = ep_history_rows(history)[i].cells[k];
    EP_TRY(EP_UPLOAD(device, cells, cells, count));
    EP_TRY(ep_write_array(writer, EP_IN_INDEX, path_of(k).text,
                          ep_is_float(kind)   ? EP_F64
                          : kind == EP_UINT64 ? EP_U64
                                              : EP_I64,
                          cells, count));
    ep_rewind_scratch(device, mark);
  }
  return EP_OK;
}
