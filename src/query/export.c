#include "src/query/export.h"

#include "io/input/formats/open.h"
#include "src/analysis/history.h"
#include "src/snapshot/load.h"

// Rank 0 holds a whole round's text.
enum { ROWS_PER_ROUND = 1 << 21 };

typedef struct {
  const ep_export_options *options;
  ep_scan scan;
  ep_output outputs[2];
  ep_history history;
} exporter;

ep_status ep_open_export(ep_scan *scan, const ep_export_options *o, const char *path, ep_output *output) {
  ep_comm *comm = &scan->job->comm;
  const char *list = o->filter.only_src;
  if (comm->rank == 0 && path && strcmp(path, "-") != 0) {
    bool would = false;
    if (list) EP_TRY(ep_would_replace_input(comm->device, path, list, &would));
    if (would)
      return EP_MISUSE(&scan->job->error, "writing %s would overwrite the list of --only-src; name another file", path);
    EP_TRY(ep_guard_snapshot_files(&scan->snapshot, path));
  }
  return o->format == EP_BINSPARSE ? ep_output_open_named(output, comm, path) : ep_output_open(output, comm, path);
}

static ep_status put_cell(const exporter *e, const char *name, ep_type type, ep_column column, uint64_t i,
                          ep_names special_words) {
  return ep_put_safe_cell(e->outputs[0].text.out, type, column, i, special_words, e->options->formulas, name,
                          &e->scan.job->error);
}

static ep_status put_id(const exporter *e, const char *name, ep_column ids, uint64_t i) {
  static const char *header_word[] = {"src"}; // quoted, or the row could pass for a header
  return put_cell(e, name, (ep_type){.kind = ids.bytes ? EP_STRING : EP_INT64}, ids, i, (ep_names){header_word, 1});
}

static ep_status put_edges(exporter *e, uint64_t round) {
  ep_comm *comm = &e->scan.job->comm;
  ep_device *device = comm->device;
  const ep_schema *schema = &e->scan.snapshot.manifest.schema;
  FILE *out = e->outputs[0].text.out;
  ep_scanned_window window;
  ep_selection wanted;
  ep_column ids, *columns;
  EP_TRY(ep_scan_window(&e->scan, round, true, &window));
  EP_TRY(ep_select(device, window.wanted, window.range.count, &wanted));
  EP_TRY(EP_GATHER(device, window.keys, window.keys, wanted));
  EP_TRY(ep_look_up_ids(comm, &e->scan.ids, window.keys, wanted.count, &ids));
  EP_TRY(ep_download_column(device, ids, 2 * wanted.count, &ids));
  EP_TRY(EP_HOST_SCRATCH(device, columns, schema->column_count));
  for (uint32_t c = 0; c < schema->column_count; c++) {
    EP_TRY(ep_read_wanted(&e->scan, &window, c, wanted, &columns[c]));
    EP_TRY(ep_download_column(device, columns[c], wanted.count, &columns[c]));
  }
  for (uint64_t i = 0; i < wanted.count; i++) {
    EP_TRY(put_id(e, "src", ids, 2 * i));
    putc_unlocked(',', out);
    EP_TRY(put_id(e, "dst", ids, 2 * i + 1));
    for (uint32_t c = 0; c < schema->column_count; c++) {
      putc_unlocked(',', out);
      EP_TRY(put_cell(e, schema->columns[c].name, schema->columns[c].type, columns[c], i, schema->null_words));
    }
    putc_unlocked('\n', out);
  }
  return EP_OK;
}

static ep_status put_vertices(exporter *e, uint64_t round) {
  const ep_comm *comm = &e->scan.job->comm;
  const uint64_t done = round * ROWS_PER_ROUND,
                 size = ep_min(ROWS_PER_ROUND, e->scan.snapshot.manifest.vertices - done);
  const uint64_t first = ep_even_start(comm, size, comm->rank),
                 count = ep_even_start(comm, size, comm->rank + 1) - first;
  ep_column ids;
  ep_show_progress(&e->scan.progress, done, round, e->scan.rounds);
  EP_TRY(ep_read_ids(&e->scan.snapshot, done + first, count, &ids));
  EP_TRY(ep_download_column(comm->device, ids, count, &ids));
  const ep_results *listed = &e->scan.snapshot.manifest.results;
  ep_column *results;
  EP_TRY(EP_HOST_SCRATCH(comm->device, results, listed->count));
  for (uint64_t c = 0; c < listed->count; c++) {
    EP_TRY(ep_read_vertex_column(&e->scan.snapshot, &listed->columns[c], done + first, count, &results[c]));
    EP_TRY(ep_download_column(comm->device, results[c], count, &results[c]));
  }
  for (uint64_t i = 0; i < count; i++) {
    EP_TRY(put_id(e, "id", ids, i));
    for (uint64_t c = 0; c < listed->count; c++) {
      putc_unlocked(',', e->outputs[0].text.out);
      ep_put_csv_cell(e->outputs[0].text.out, (ep_type){.kind = listed->columns[c].kind}, results[c], i, (ep_names){0});
    }
    putc_unlocked('\n', e->outputs[0].text.out);
  }
  return EP_OK;
}

// The ids of a column of the history, on the host, at every second place. Where it has no vertex they mean nothing.
static ep_status name_vertices(exporter *e, const ep_series *series, uint64_t count, ep_column *ids) {
  ep_comm *comm = &e->scan.job->comm;
  const uint64_t vertices = e->scan.snapshot.manifest.vertices;
  uint64_t *keys;
  if (vertices == 0) count = 0;
  EP_TRY(EP_HOST_SCRATCH(comm->device, keys, count));
  for (uint64_t i = 0; i < count; i++) keys[i] = ep_edge_key(ep_min(ep_series_cells(series)[i], vertices - 1), 0);
  EP_TRY(EP_UPLOAD(comm->device, keys, keys, count));
  EP_TRY(ep_look_up_ids(comm, &e->scan.ids, keys, count, ids));
  return ep_download_column(comm->device, *ids, 2 * count, ids);
}

static ep_status put_history(exporter *e) {
  ep_comm *comm = &e->scan.job->comm;
  const ep_history *history = &e->history;
  const ep_series *series = history->series;
  const uint64_t count = comm->rank == 0 ? history->steps : 0;
  FILE *out = e->outputs[0].text.out;
  ep_column ids[EP_MAX_HISTORY_COLUMNS] = {0};
  EP_TRY(ep_load_id_table(comm, &e->scan.snapshot, &e->scan.ids));
  for (uint64_t k = 0; k < history->series_count; k++)
    if (series[k].figure->is == EP_A_VERTEX && series[k].exists) EP_TRY(name_vertices(e, &series[k], count, &ids[k]));
  for (uint64_t i = 0; i < count; i++) {
    for (uint64_t k = 0; k < history->series_count; k++) {
      if (!series[k].exists) continue;
      const uint64_t cell = ep_series_cells(&series[k])[i];
      if (k) putc(',', out);
      if (cell == ep_absent_figure(series[k].figure, history->time)) continue;
      if (ids[k].cells)
        EP_TRY(put_id(e, series[k].figure->name, ids[k], 2 * i));
      else
        fputs(ep_format_cell(ep_figure_type(series[k].figure, history->time), cell).text, out);
    }
    putc('\n', out);
  }
  return EP_OK;
}

static ep_status put_header(const exporter *e, ep_table table) {
  const ep_schema *schema = &e->scan.snapshot.manifest.schema;
  FILE *out = e->outputs[0].text.out;
  fputs(table == EP_EDGE_TABLE ? "src,dst" : table == EP_VERTEX_TABLE ? "id" : "", out);
  for (uint64_t k = 0; table == EP_HISTORY_TABLE && k < e->history.series_count; k++)
    if (e->history.series[k].exists) fprintf(out, "%s%s", k ? "," : "", e->history.series[k].figure->name);
  for (uint64_t c = 0; table == EP_VERTEX_TABLE && c < e->scan.snapshot.manifest.results.count; c++)
    fprintf(out, ",%s", e->scan.snapshot.manifest.results.columns[c].name);
  for (uint32_t c = 0; table == EP_EDGE_TABLE && c < schema->column_count; c++) {
    putc(',', out);
    EP_TRY(ep_put_safe_name(out, schema->columns[c].name, e->options->formulas, &e->scan.job->error));
  }
  putc('\n', out);
  return EP_OK;
}

static ep_status export_table(exporter *e) {
  const ep_export_options *o = e->options;
  ep_scan *scan = &e->scan;
  ep_comm *comm = &scan->job->comm;
  const ep_manifest *m = &scan->snapshot.manifest;
  const bool edges = o->table == EP_EDGE_TABLE;
  EP_TRY(ep_open_snapshot(scan->job, o->folder, &scan->snapshot, &(uint64_t){0}));
  if (edges) {
    scan->both_directions = o->format == EP_DS2I || o->filter.only_src;
    EP_TRY(ep_plan_scan(scan, &o->filter, o->format == EP_CSV,
                        ep_min(ROWS_PER_ROUND / (uint64_t)comm->size, ep_window(scan->job, m->schema.column_count))));
  } else if (o->table == EP_HISTORY_TABLE) {
    EP_TRY(ep_load_history(&scan->snapshot, &e->history));
    if (e->history.steps == 0) ep_warn(scan->job, "%s has no history; `ingest --every N` records one", o->folder);
  } else {
    scan->rounds = ep_ceil_div(m->vertices, ROWS_PER_ROUND);
    scan->progress = ep_start_progress(scan->job, "exporting", "vertices");
  }
  if (o->format != EP_CSV) return ep_export_matrix(scan, o, e->outputs);
  EP_TRY(ep_open_export(scan, o, o->path, &e->outputs[0]));
  if (comm->rank == 0) EP_TRY(put_header(e, o->table));
  if (o->table == EP_HISTORY_TABLE) EP_TRY(put_history(e));
  for (uint64_t round = 0; round < scan->rounds; round++) {
    const ep_scratch_mark mark = ep_mark_scratch(comm->device);
    EP_TRY(edges ? put_edges(e, round) : put_vertices(e, round));
    EP_TRY(ep_output_flush(&e->outputs[0]));
    ep_rewind_scratch(comm->device, mark);
  }
  return ep_output_finish(&e->outputs[0]);
}

ep_status ep_export(ep_job *job, const ep_export_options *options) {
  exporter e = {.options = options, .scan.job = job};
  const ep_status status = export_table(&e);
  ep_erase_progress();
  ep_output_discard(&e.outputs[0]);
  ep_output_discard(&e.outputs[1]);
  ep_history_free(&job->device, &e.history);
  ep_snapshot_close(&e.scan.snapshot);
  return status;
}
