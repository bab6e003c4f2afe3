#include "src/query/export.h"

#include "io/input/formats/open.h"
#include "src/analysis/history.h"
#include "src/analysis/trace.h"
#include "src/job/table_output.h"
#include "src/query/vertex_table.h"
#include "src/snapshot/load.h"

enum { FEWEST_ROWS_OF_A_RANK = 1 << 17 };

typedef struct {
  const ep_export_options *options;
  ep_scan scan;
  ep_table_output table;
  ep_output matrix_outputs[2];
  ep_history history;
  ep_output_column *specs; // both on the host
  ep_typed_column *columns;
  uint32_t column_count;
} exporter;

ep_status ep_open_export(ep_scan *scan, const char *path, bool needs_name, ep_output *output) {
  ep_comm *comm = &scan->job->comm;
  if (comm->rank == 0 && path && strcmp(path, "-") != 0) {
    for (int end = EP_SRC; end <= EP_DST; end++) {
      bool would = false;
      if (scan->filter.lists[end]) EP_TRY(ep_would_replace_input(comm->device, path, scan->filter.lists[end], &would));
      if (would)
        return EP_MISUSE(&scan->job->error, "writing %s would overwrite the list of %s; name another file", path,
                         ep_list_flags[end]);
    }
    EP_TRY(ep_guard_snapshot_files(&scan->snapshot, path));
  }
  return needs_name ? ep_output_open_named(output, comm, path) : ep_output_open(output, comm, path);
}

ep_output_column ep_describe_output(const ep_manifest *m, uint32_t c) {
  const ep_type type = ep_spec_of(m, c)->type;
  const ep_stats *stats = &ep_summary_of(m, c)->whole;
  uint64_t least, greatest;
  return (ep_output_column){ep_spec_of(m, c)->name, type,
                            .is_wide = type.kind == EP_DECIMAL && ep_stats_bound(type, stats, false, &least) &&
                                       ep_stats_bound(type, stats, true, &greatest) &&
                                       (ep_is_wide_decimal(least) || ep_is_wide_decimal(greatest))};
}

static void add_column(exporter *e, ep_output_column spec) {
  e->columns[e->column_count] = (ep_typed_column){.type = spec.type};
  e->specs[e->column_count++] = spec;
}

static void add_id_column(exporter *e, const char *name) {
  add_column(e, (ep_output_column){name, {ep_id_kind(&e->scan.snapshot.manifest.schema), 0}, .is_id = true});
}

static ep_status plan_edges(exporter *e) {
  const ep_manifest *m = &e->scan.snapshot.manifest;
  add_id_column(e, "src");
  add_id_column(e, "dst");
  for (uint32_t c = 0; c < m->schema.column_count; c++) add_column(e, ep_describe_output(m, c));
  return EP_OK;
}

static ep_status put_edges(exporter *e, uint64_t round) {
  ep_comm *comm = &e->scan.job->comm;
  ep_scanned_window window;
  ep_selection wanted;
  EP_TRY(ep_scan_wanted(&e->scan, round, &window, &wanted));
  EP_TRY(ep_look_up_ends(comm, &e->scan.ids, window.keys, wanted.count, &e->columns[EP_SRC].values));
  e->columns[EP_DST].values = ep_column_from(e->columns[EP_SRC].values, wanted.count);
  for (uint32_t c = 2; c < e->column_count; c++)
    EP_TRY(ep_read_wanted(&e->scan, &window, c - 2, wanted, &e->columns[c].values));
  return ep_table_output_add(&e->table, e->columns, wanted.count);
}

static ep_status plan_vertices(exporter *e) {
  const ep_manifest *m = &e->scan.snapshot.manifest;
  ep_schema table;
  EP_TRY(ep_list_vertex_columns(&e->scan.snapshot, &table));
  add_id_column(e, "id");
  for (uint32_t c = 1; c < table.column_count; c++) {
    const bool is_wide =
        c <= m->attributes.column_count && ep_describe_output(m, m->schema.column_count + c - 1).is_wide;
    add_column(e, (ep_output_column){table.columns[c].name, table.columns[c].type, .is_wide = is_wide});
  }
  e->scan.rounds = ep_ceil_div(m->vertices, EP_ROWS_PER_ROUND);
  e->scan.progress = ep_start_progress(e->scan.job, "exporting", "vertices");
  return EP_OK;
}

// This rank's rows.
static ep_range share_of_round(exporter *e, uint64_t round, uint64_t rows) {
  const ep_comm *comm = &e->scan.job->comm;
  const uint64_t done = round * EP_ROWS_PER_ROUND, size = ep_min(EP_ROWS_PER_ROUND, rows - done);
  const ep_range mine = ep_even_share(comm, size);
  ep_show_progress(&e->scan.progress, done, round, e->scan.rounds);
  return (ep_range){done + mine.first, mine.count};
}

// Leaves out the rows of erased vertices.
static ep_status put_rows_with_ids(exporter *e, uint32_t id_column, uint64_t count) {
  ep_device *device = &e->scan.job->device;
  ep_selection present = {.count = count};
  if (e->scan.snapshot.manifest.erased) EP_TRY(ep_select_values(device, e->columns[id_column].values, count, &present));
  for (uint32_t c = 0; c < e->column_count && present.count < count; c++)
    EP_TRY(ep_gather_column(device, e->columns[c].values, present, &e->columns[c].values));
  return ep_table_output_add(&e->table, e->columns, present.count);
}

static ep_status put_vertices(exporter *e, uint64_t round) {
  ep_snapshot *snapshot = &e->scan.snapshot;
  const ep_range mine = share_of_round(e, round, snapshot->manifest.vertices);
  for (uint32_t c = 0; c < e->column_count; c++)
    EP_TRY(ep_read_vertex_values(snapshot, c, mine, &e->columns[c].values));
  return put_rows_with_ids(e, 0, mine.count);
}

static ep_status plan_history(exporter *e) {
  const ep_history *history = &e->history;
  EP_TRY(ep_load_history(&e->scan.snapshot, &e->history));
  if (history->steps == 0)
    ep_warn(e->scan.job, "%s has no history; `ingest --every` records a row at each step", e->options->folder);
  for (const ep_series *series = history->series; series < history->series + history->series_count; series++) {
    ep_output_column spec = {.name = series->figure->name, .type = ep_figure_type(series->figure, history->time)};
    if (!series->exists) continue;
    for (uint64_t i = 0; spec.type.kind == EP_DECIMAL && i < history->steps; i++)
      spec.is_wide |= ep_is_wide_decimal(ep_series_cells(series)[i]);
    if (series->figure->is == EP_A_VERTEX)
      add_id_column(e, spec.name);
    else
      add_column(e, spec);
  }
  e->scan.rounds = history->steps > 0;
  return ep_load_id_table(&e->scan.job->comm, &e->scan.snapshot, &e->scan.ids);
}

// A figure that is a vertex is given by its id.
static ep_status upload_series(exporter *e, const ep_series *series, uint64_t count, ep_column *values) {
  ep_comm *comm = &e->scan.job->comm;
  const uint64_t absent = ep_absent_figure(series->figure, e->history.time), *cells = ep_series_cells(series);
  const uint64_t vertices = e->scan.snapshot.manifest.vertices;
  uint64_t *keys;
  uint8_t *nulls;
  EP_TRY(EP_HOST_SCRATCH(comm->device, nulls, count));
  for (uint64_t i = 0; i < count; i++) nulls[i] = cells[i] == absent;
  if (series->figure->is == EP_A_VERTEX && vertices) {
    EP_TRY(EP_HOST_SCRATCH(comm->device, keys, count));
    for (uint64_t i = 0; i < count; i++) keys[i] = ep_min(cells[i], vertices - 1);
    EP_TRY(EP_UPLOAD(comm->device, keys, keys, count));
    EP_TRY(ep_look_up_vertices(comm, &e->scan.ids, keys, count, values));
    uint8_t *erased = nulls;
    if (values->nulls) EP_TRY(EP_DOWNLOAD(comm->device, erased, values->nulls, count));
    for (uint64_t i = 0; i < count; i++) nulls[i] |= erased[i];
  } else {
    EP_TRY(EP_UPLOAD(comm->device, values->cells, cells, count));
  }
  return EP_UPLOAD(comm->device, values->nulls, nulls, count);
}

static ep_status put_history(exporter *e, uint64_t round) {
  (void)round;
  const ep_history *history = &e->history;
  const uint64_t count = e->scan.job->comm.rank == 0 ? history->steps : 0;
  ep_typed_column *column = e->columns;
  for (const ep_series *series = history->series; series < history->series + history->series_count; series++)
    if (series->exists) EP_TRY(upload_series(e, series, count, &column++->values));
  return ep_table_output_add(&e->table, e->columns, count);
}

static ep_status plan_trace(exporter *e) {
  const ep_manifest *m = &e->scan.snapshot.manifest;
  ep_trace_column column;
  add_column(e, (ep_output_column){.name = "step", .type.kind = EP_INT64});
  add_id_column(e, "id");
  for (size_t c = EP_TRACE_RESULTS; ep_describe_trace_column(m, c, &column); c++)
    if (column.exists) add_column(e, (ep_output_column){.name = column.name, .type.kind = column.kind});
  if (e->column_count == EP_TRACE_RESULTS)
    ep_warn(e->scan.job, "%s has no trace; `ingest --every N --run LIST --trace` records one", e->options->folder);
  e->scan.rounds = ep_ceil_div(ep_trace_length(m), EP_ROWS_PER_ROUND);
  e->scan.progress = ep_start_progress(e->scan.job, "exporting", "rows");
  return ep_load_id_table(&e->scan.job->comm, &e->scan.snapshot, &e->scan.ids);
}

static ep_status put_trace(exporter *e, uint64_t round) {
  ep_snapshot *snapshot = &e->scan.snapshot;
  const ep_range mine = share_of_round(e, round, ep_trace_length(&snapshot->manifest));
  ep_typed_column *out = e->columns;
  ep_trace_column column;
  for (size_t c = 0; ep_describe_trace_column(&snapshot->manifest, c, &column); c++)
    if (column.exists) EP_TRY(ep_read_trace(snapshot, c, mine.first, mine.count, &out++->values));
  ep_column *ids = &e->columns[EP_TRACE_VERTEX].values;
  EP_TRY(ep_look_up_vertices(&e->scan.job->comm, &e->scan.ids, ids->cells, mine.count, ids));
  return put_rows_with_ids(e, EP_TRACE_VERTEX, mine.count);
}

static const struct {
  ep_status (*plan)(exporter *e);
  ep_status (*put)(exporter *e, uint64_t round);
} tables[] = {[EP_EDGE_TABLE] = {plan_edges, put_edges},
              [EP_VERTEX_TABLE] = {plan_vertices, put_vertices},
              [EP_HISTORY_TABLE] = {plan_history, put_history},
              [EP_TRACE_TABLE] = {plan_trace, put_trace}};

static ep_status export_table(exporter *e) {
  const ep_export_options *o = e->options;
  ep_scan *scan = &e->scan;
  ep_device *device = &scan->job->device;
  const ep_manifest *m = &scan->snapshot.manifest;
  const uint64_t room = 2 + ep_all_columns(m) + m->results.count + EP_MAX_HISTORY_COLUMNS + EP_MOST_TRACE_COLUMNS;
  EP_TRY(EP_LASTING(device, e->specs, room));
  EP_TRY(EP_LASTING(device, e->columns, room));
  EP_TRY(tables[o->table].plan(e));
  EP_TRY(ep_open_export(scan, o->path, false, &e->table.output));
  EP_TRY(ep_table_output_start(&e->table, scan->job, o->path,
                               &(ep_table_encoder){.kind = o->kind,
                                                   .columns = e->specs,
                                                   .column_count = e->column_count,
                                                   .formulas = o->formulas,
                                                   .null_words = m->schema.null_words}));
  for (uint64_t round = 0; round < scan->rounds; round++) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    EP_TRY(tables[o->table].put(e, round));
    ep_rewind_scratch(device, mark);
  }
  return ep_table_output_finish(&e->table);
}

static ep_status export(exporter *e) {
  const ep_export_options *o = e->options;
  ep_scan *scan = &e->scan;
  const bool is_matrix = o->kind.format > EP_PARQUET;
  const uint64_t rows = ep_max(EP_ROWS_PER_ROUND / (uint64_t)scan->job->comm.size, FEWEST_ROWS_OF_A_RANK);
  EP_TRY(ep_open_snapshot(scan->job, o->folder, &scan->snapshot, &(uint64_t){0}));
  scan->both_directions = o->kind.format == EP_DS2I || ep_has_lists(&o->filter);
  if (o->table == EP_EDGE_TABLE)
    EP_TRY(ep_plan_scan(scan, !is_matrix,
                        ep_min(rows, ep_window(scan->job, scan->snapshot.manifest.schema.column_count))));
  return is_matrix ? ep_export_matrix(scan, o, e->matrix_outputs) : export_table(e);
}

ep_status ep_export(ep_job *job, const ep_export_options *options) {
  exporter e = {.options = options, .scan = {.job = job, .filter = options->filter}};
  const ep_status status = export(&e);
  ep_erase_progress();
  ep_table_output_discard(&e.table);
  ep_output_discard(&e.matrix_outputs[0]);
  ep_output_discard(&e.matrix_outputs[1]);
  ep_history_free(&job->device, &e.history);
  ep_snapshot_close(&e.scan.snapshot);
  return status;
}
