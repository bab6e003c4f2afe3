#include "src/analysis/history.h"

#include <assert.h>

#include "io/schema/span.h"
#include "io/schema/widen.h"

enum { EVENTS, VERTICES, EDGES, WATERMARK, SECONDS, STEP_TIME, ACTIVE, OWN_FIGURES };

ep_type ep_figure_type(const ep_figure *figure, ep_type time) {
  if (figure->is == EP_A_TIMESTAMP) return (ep_type){.kind = EP_TIMESTAMP};
  return figure->is == EP_A_TIME ? time : (ep_type){.kind = figure->is == EP_A_REAL ? EP_FLOAT64 : EP_INT64};
}

uint64_t ep_absent_figure(const ep_figure *figure, ep_type time) {
  if (ep_is_float(ep_figure_type(figure, time).kind)) return EP_NAN;
  return figure->is >= EP_A_TIME ? ep_cell_of_order_key(ep_figure_type(figure, time).kind, 0) : UINT64_MAX;
}

static ep_path path_of(const ep_series *series) {
  return ep_member_path("/history/", series->figure->name);
}

static void list_series(ep_history *h) {
  static const ep_figure own[] = {{"events", EP_A_COUNT, false}, {"vertices", EP_A_COUNT, false},
                                  {"edges", EP_A_COUNT, false},  {"watermark", EP_A_TIME, false},
                                  {"seconds", EP_A_REAL, false}, {"step_time", EP_A_TIMESTAMP, false},
                                  {"active", EP_A_COUNT, false}};
  if (h->series_count) return;
  EP_EACH_OF(k, own) h->series[h->series_count++] = (ep_series){.figure = &own[k], .exists = k <= SECONDS};
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    assert(h->series_count + EP_MOST_FIGURES <= EP_MAX_HISTORY_COLUMNS);
    EP_EACH_OF(k, ep_algorithms[a]->figures)
      h->series[h->series_count++] = (ep_series){.figure = &ep_algorithms[a]->figures[k]};
  }
}

void ep_history_free(ep_device *device, ep_history *h) {
  while (h->series_count) ep_buffer_free(device, &h->series[--h->series_count].cells);
  h->steps = 0;
}

ep_status ep_load_history(ep_snapshot *snapshot, ep_history *h) {
  ep_device *device = snapshot->device;
  ep_lifetime life;
  ep_find_lifetime(&snapshot->manifest.schema, &life);
  ep_history_free(device, h);
  list_series(h);
  h->steps = ep_history_length(&snapshot->manifest);
  h->time = life.type;
  for (ep_series *s = h->series; s < h->series + h->series_count && h->steps; s++) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    uint64_t *cells;
    s->exists |= ep_listed_array(&snapshot->manifest, path_of(s).text) != NULL;
    if (!s->exists) continue;
    EP_TRY(ep_buffer_reserve(device, &s->cells, h->steps * sizeof *cells, 0));
    EP_TRY(ep_read_array(snapshot, path_of(s).text, 0, h->steps, &cells));
    EP_TRY(ep_fetch(device, s->cells.data, cells, h->steps * sizeof *cells));
    ep_rewind_scratch(device, mark);
  }
  return EP_OK;
}

ep_status ep_retype_history(ep_device *device, const ep_schema *schema, ep_history *h) {
  ep_lifetime life;
  const bool timed = ep_find_lifetime(schema, &life);
  const ep_series *s = &h->series[WATERMARK];
  for (uint64_t i = 0; i < h->steps && (!timed || !ep_same_type(life.type, h->time)); i++) {
    uint64_t *cell = &ep_series_cells(s)[i];
    if (!timed || *cell == ep_absent_figure(s->figure, h->time))
      *cell = ep_absent_figure(s->figure, life.type);
    else
      EP_TRY(ep_widen_cell(schema->roles[EP_TIME], h->time, life.type, cell, device->error));
  }
  h->time = life.type;
  return EP_OK;
}

// `cell` is NULL if the figure is absent at this step.
static ep_status extend_series(ep_device *device, const ep_history *h, ep_series *s, const uint64_t *cell) {
  const uint64_t filled = s->exists ? h->steps : 0;
  s->exists |= cell != NULL;
  if (!s->exists) return EP_OK;
  EP_TRY(ep_buffer_reserve(device, &s->cells, (h->steps + 1) * sizeof *cell, filled * sizeof *cell));
  for (uint64_t i = filled; i <= h->steps; i++) ep_series_cells(s)[i] = ep_absent_figure(s->figure, h->time);
  if (cell) ep_series_cells(s)[h->steps] = *cell;
  return EP_OK;
}

ep_status ep_extend_history(ep_history *h, const ep_analysis *analysis, uint64_t events, const uint64_t *time) {
  const ep_graph *graph = analysis->graph;
  ep_device *device = &graph->job->device;
  list_series(h);
  EP_TRY(ep_retype_history(device, graph->schema, h));
  const uint64_t own[] = {[EVENTS] = events,
                          [VERTICES] = graph->vertices,
                          [EDGES] = analysis->edges,
                          [WATERMARK] = ep_cell_of_order_key(h->time.kind, graph->watermark),
                          [SECONDS] = ep_as_bits(ep_now() - graph->job->started),
                          [STEP_TIME] = time ? *time : 0,
                          [ACTIVE] = analysis->active.count};
  const bool lacks[OWN_FIGURES] = {
      [WATERMARK] = !graph->watermark, [STEP_TIME] = !time, [ACTIVE] = !analysis->options->only_active};
  ep_series *s = h->series;
  for (int k = 0; k < OWN_FIGURES; k++) EP_TRY(extend_series(device, h, s++, lacks[k] ? NULL : &own[k]));
  for (size_t a = 0; a < ep_algorithm_count; a++)
    EP_EACH_OF(k, ep_algorithms[a]->figures)
      EP_TRY(extend_series(device, h, s++, analysis->options->runs[a] ? &analysis->outcomes[a].figures[k] : NULL));
  h->steps++;
  return EP_OK;
}

ep_status ep_write_history(ep_writer *writer, const ep_history *h) {
  ep_device *device = writer->comm->device;
  const uint64_t count = writer->comm->rank == 0 ? h->steps : 0;
  for (const ep_series *s = h->series; s < h->series + h->series_count && h->steps; s++) {
    if (!s->exists) continue;
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const ep_kind kind = ep_figure_type(s->figure, h->time).kind;
    uint64_t *cells;
    EP_TRY(EP_UPLOAD(device, cells, s->cells.data, count));
    EP_TRY(ep_write_array(writer, EP_IN_INDEX, path_of(s).text,
                          ep_is_float(kind)   ? EP_F64
                          : kind == EP_UINT64 ? EP_U64
                                              : EP_I64,
                          cells, count));
    ep_rewind_scratch(device, mark);
  }
  return EP_OK;
}
