#include "src/analysis/trace.h"

#include "kernels/array/steps.h"
#include "kernels/query/csr_steps.h"
#include "src/exchange/route.h"

enum { ROWS_AT_ONCE = 1 << 22 };

// The results come in the order of the table of algorithms.
static bool find_result(size_t c, size_t *algorithm, size_t *column) {
  size_t at = EP_TRACE_RESULTS;
  for (*algorithm = 0; *algorithm < ep_algorithm_count; ++*algorithm) {
    EP_EACH_OF(k, ep_algorithms[*algorithm]->columns) {
      *column = k;
      if (at++ == c) return true;
    }
  }
  return false;
}

bool ep_describe_trace_column(const ep_manifest *m, size_t c, ep_trace_column *column) {
  size_t a, k;
  if (c < EP_TRACE_RESULTS)
    *column = (ep_trace_column){.name = c == EP_TRACE_STEP ? "step" : "vertex", .kind = EP_INT64};
  else if (find_result(c, &a, &k))
    *column = (ep_trace_column){.name = ep_algorithms[a]->columns[k].name, .kind = ep_algorithms[a]->columns[k].kind};
  else
    return false;
  column->group = ep_member_path(c < EP_TRACE_RESULTS ? "/trace/" : "/trace/columns/", column->name);
  column->exists = ep_listed_array(m, ep_member_path(column->group.text, "/mask").text);
  return true;
}

void ep_trace_free(ep_device *device, ep_trace *t) {
  ep_buffer_free(device, &t->places);
  for (size_t c = 0; c < EP_MOST_TRACE_COLUMNS; c++) {
    ep_buffer_free(device, &t->cells[c]);
    ep_buffer_free(device, &t->nulls[c]);
    t->has[c] = false;
  }
  t->rows = t->total = 0;
}

// Gives column `c` so many more rows. They are null if there are no values, as are any that it lacks before them.
static ep_status extend_column(ep_device *device, ep_trace *t, size_t c, const ep_column *values, uint64_t count) {
  const uint64_t filled = t->has[c] ? t->rows : 0, rows = t->rows + count;
  t->has[c] |= values != NULL;
  if (!t->has[c] || !rows) return EP_OK;
  EP_TRY(ep_buffer_reserve(device, &t->cells[c], rows * sizeof(uint64_t), filled * sizeof(uint64_t)));
  EP_TRY(ep_buffer_reserve(device, &t->nulls[c], rows, filled));
  uint64_t *cells = t->cells[c].data;
  uint8_t *nulls = t->nulls[c].data;
  memset(cells + filled, 0, (rows - filled) * sizeof *cells);
  memset(nulls + filled, 1, rows - filled);
  if (!values) return EP_OK;
  EP_TRY(ep_fetch(device, cells + t->rows, values->cells, count * sizeof *cells));
  return ep_fetch(device, nulls + t->rows, values->nulls, count);
}

// Once all columns have them.
static ep_status add_rows(ep_device *device, ep_trace *t, uint64_t first_place, uint64_t count) {
  EP_TRY(ep_buffer_reserve(device, &t->places, (t->rows + count) * sizeof(uint64_t), t->rows * sizeof(uint64_t)));
  for (uint64_t k = 0; k < count; k++) ((uint64_t *)t->places.data)[t->rows++] = first_place + k;
  return EP_OK;
}

ep_status ep_read_trace(ep_snapshot *s, size_t c, uint64_t first, uint64_t count, ep_column *values) {
  ep_trace_column column;
  ep_describe_trace_column(&s->manifest, c, &column);
  EP_TRY(ep_read_plain(s, column.group.text, column.kind, first, count, values, &(uint64_t){0}));
  if (c != EP_TRACE_VERTEX) return EP_OK;
  ep_code_args a = {.category_count = s->manifest.vertices};
  EP_TRY(EP_UPLOAD(s->device, a.codes, values->cells, count));
  EP_TRY(EP_FILLED(s->device, a.faults, 0, 1));
  EP_TRY(ep_run_check_code(s->device, count, &a));
  return ep_require_no_faults(s, a.faults, "/trace", "names a vertex that doesn't exist");
}

ep_status ep_load_trace(const ep_comm *comm, ep_snapshot *snapshot, ep_trace *t) {
  ep_device *device = comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_trace_column column;
  ep_trace_free(device, t);
  t->total = ep_trace_length(&snapshot->manifest);
  const uint64_t first = ep_even_share(comm, t->total).first, rows = ep_even_share(comm, t->total).count;
  do {
    const uint64_t count = ep_min(ROWS_AT_ONCE, rows - t->rows);
    for (size_t c = 0; ep_describe_trace_column(&snapshot->manifest, c, &column); c++) {
      ep_column values;
      if (!column.exists) continue;
      EP_TRY(ep_read_trace(snapshot, c, first + t->rows, count, &values));
      EP_TRY(extend_column(device, t, c, &values, count));
      ep_rewind_scratch(device, mark);
    }
    EP_TRY(add_rows(device, t, first + t->rows, count));
  } while (t->rows < rows);
  return EP_OK;
}

ep_status ep_extend_trace(ep_trace *t, const ep_analysis *analysis, uint64_t step) {
  const ep_comm *comm = &analysis->graph->job->comm;
  ep_device *device = comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const ep_range share = ep_even_share(comm, analysis->active.count);
  const uint64_t first = share.first;
  const ep_selection mine = {(uint32_t *)analysis->active.vertices.data + first, share.count};
  ep_column values;
  EP_TRY(EP_SCRATCH(device, values.cells, mine.count));
  EP_TRY(EP_FILLED(device, values.nulls, 0, mine.count));
  EP_TRY(ep_run_widen_number(device, mine.count, &(ep_number_args){.narrow = mine.positions, .wide = values.cells}));
  EP_TRY(extend_column(device, t, EP_TRACE_VERTEX, &values, mine.count));
  EP_TRY(ep_run_repeat_word(device, mine.count, &(ep_word_args){values.cells, step}));
  EP_TRY(extend_column(device, t, EP_TRACE_STEP, &values, mine.count));
  for (size_t c = EP_TRACE_RESULTS, a, k; find_result(c, &a, &k); c++) {
    const bool runs = analysis->options->runs[a];
    if (runs) EP_TRY(ep_take_results(analysis, a, k, 0, mine, &values));
    EP_TRY(extend_column(device, t, c, runs ? &values : NULL, mine.count));
    ep_rewind_scratch(device, mark);
  }
  EP_TRY(add_rows(device, t, t->total + first, mine.count));
  t->total += analysis->active.count;
  return EP_OK;
}

static ep_status write_column(ep_writer *writer, const ep_trace *t, size_t c, const ep_trace_column *column,
                              ep_route *route, ep_selection places) {
  ep_device *device = writer->comm->device;
  ep_column values = {0}, ordered = {0};
  EP_TRY(EP_UPLOAD(device, values.cells, t->cells[c].data, t->rows));
  EP_TRY(EP_UPLOAD(device, values.nulls, t->nulls[c].data, t->rows));
  EP_TRY(ep_send_column(route, &values));
  EP_TRY(EP_SCRATCH(device, ordered.cells, places.count));
  EP_TRY(EP_SCRATCH(device, ordered.nulls, places.count));
  EP_TRY(ep_scatter(device, ordered.cells, values.cells, sizeof *values.cells, places));
  EP_TRY(ep_scatter(device, ordered.nulls, values.nulls, 1, places));
  return ep_write_plain(writer, EP_IN_SHARDS, column->group.text, column->kind, ordered, places.count);
}

ep_status ep_write_trace(ep_writer *writer, const ep_trace *t) {
  ep_comm *comm = writer->comm;
  ep_device *device = comm->device;
  ep_number_args places = {.first = ep_even_start(comm, t->total, comm->rank)};
  ep_trace_column column;
  ep_route route;
  uint64_t *starts;
  if (!t->has[EP_TRACE_STEP]) return EP_OK;
  if (t->total / (uint64_t)comm->size >= INT32_MAX)
    return EP_FAIL(
        device->error,
        "the trace has more than 2^31 rows for each rank, which is the limit; use more ranks, or fewer steps");
  EP_TRY(EP_HOST_SCRATCH(device, starts, (uint64_t)comm->size));
  for (int r = 0; r < comm->size; r++) starts[r] = ep_even_start(comm, t->total, r);
  EP_TRY(EP_UPLOAD(device, places.wide, t->places.data, t->rows));
  EP_TRY(ep_plan_route_by_range(comm, places.wide, t->rows, starts, &route));
  EP_TRY(EP_SEND(&route, places.wide, 0));
  EP_TRY(EP_SCRATCH(device, places.narrow, route.arrived));
  EP_TRY(ep_run_narrow_number(device, route.arrived, &places));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (size_t c = 0; ep_describe_trace_column(writer->manifest, c, &column); c++) {
    if (t->has[c]) EP_TRY(write_column(writer, t, c, &column, &route, (ep_selection){places.narrow, route.arrived}));
    ep_rewind_scratch(device, mark);
  }
  return EP_OK;
}
