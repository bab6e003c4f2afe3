// Exports whose rows and columns are vertex numbers. They state their size first, so the edges are scanned twice.
#include <unistd.h>

#include "io/schema/rules.h"
#include "src/exchange/exchange.h"
#include "src/query/export.h"

// The column that was named; else `value` or `freq`; else the only one, if a matrix can hold it.
static ep_status choose_values(const ep_scan *scan, const ep_export_options *o, const ep_column_spec **values) {
  const ep_schema *schema = &scan->snapshot.manifest.schema;
  ep_column_spec *column = ep_find_column(schema, o->kind.format == EP_DS2I ? "freq" : "value");
  *values = NULL;
  if (o->value && strcmp(o->value, "none") == 0 && !ep_find_column(schema, "none")) return EP_OK;
  if (o->value) EP_TRY(ep_require_column(schema, "--value", o->value, &column, &scan->job->error));
  if (!column && schema->column_count == 1 && o->kind.format != EP_DS2I) column = schema->columns;
  if (o->value && column && column->type.kind == EP_STRING)
    return EP_MISUSE(&scan->job->error, "--value %s: a matrix cannot hold strings; choose another column, or none",
                     o->value);
  if (column && column->type.kind != EP_STRING) *values = column;
  if (!*values && schema->column_count) ep_warn(scan->job, "writing the pattern alone; --value COL chooses a column");
  if (schema->ids != EP_IDS_INDEX)
    ep_say(scan->job, "rows and columns are vertex numbers; `export --table vertices` lists their ids");
  return EP_OK;
}

// This rank's wanted edges in a round, on the host.
static ep_status read_round(ep_scan *scan, uint64_t round, const ep_column_spec *column, uint64_t **keys,
                            ep_column *values, uint64_t *count) {
  ep_device *device = &scan->job->device;
  ep_scanned_window window;
  ep_selection wanted;
  EP_TRY(ep_scan_wanted(scan, round, &window, &wanted));
  *count = wanted.count;
  EP_TRY(EP_DOWNLOAD(device, *keys, window.keys, wanted.count));
  if (!column) return EP_OK;
  EP_TRY(ep_read_wanted(scan, &window, (uint32_t)(column - scan->snapshot.manifest.schema.columns), wanted, values));
  EP_TRY(ep_download_column(device, *values, wanted.count, values));
  if (!memchr(values->nulls, 1, wanted.count)) return EP_OK;
  return EP_FAIL(device->error,
                 "a matrix cannot hold the nulls in '%s'; add --where '%s is not null', or pass --value none",
                 column->name, column->name);
}

// `last` is the key before this round's, or UINT64_MAX.
static ep_status refuse_parallel_edges(ep_scan *scan, ep_format format, const uint64_t *keys, uint64_t count,
                                       uint64_t *last) {
  struct ends {
    uint64_t first, last, has_repeats;
  } mine = {count ? keys[0] : UINT64_MAX, count ? keys[count - 1] : UINT64_MAX, 0}, *all;
  for (uint64_t k = 1; k < count; k++) mine.has_repeats |= keys[k] == keys[k - 1];
  EP_TRY(EP_ALLGATHER(&scan->job->comm, all, &mine));
  for (const struct ends *e = all; e < all + scan->job->comm.size; e++) {
    if (e->first == UINT64_MAX) continue;
    if (e->has_repeats || e->first == *last)
      return EP_MISUSE(&scan->job->error,
                       "%s holds one entry for each pair, and the graph has parallel edges; export CSV or Parquet, and "
                       "for a matrix ingest that with --combine or --count",
                       ep_format_names[format]);
    *last = e->last;
  }
  return EP_OK;
}

// A size that an input declared is kept, as long as the graph has not outgrown it.
static ep_status measure(ep_scan *scan, ep_matrix_writer *w) {
  const ep_manifest *m = &scan->snapshot.manifest;
  const bool declared = !m->schema.undirected && m->vertices == ep_max(m->schema.matrix_rows, m->schema.matrix_columns);
  uint64_t size[] = {declared ? m->schema.matrix_rows : m->vertices, declared ? m->schema.matrix_columns : m->vertices};
  uint64_t unsigned_bits = 0, last = UINT64_MAX;
  for (uint64_t round = 0; round < scan->rounds; round++) {
    const ep_scratch_mark mark = ep_mark_scratch(w->device);
    uint64_t *keys, count;
    ep_column values = {0};
    EP_TRY(read_round(scan, round, w->values, &keys, &values, &count));
    if (ep_has_parallel_edges(&m->schema)) EP_TRY(refuse_parallel_edges(scan, w->format, keys, count, &last));
    w->entries += count;
    for (uint64_t k = 0; k < count; k++) {
      size[0] = ep_max(size[0], ep_edge_src(keys[k]) + UINT64_C(1));
      size[1] = ep_max(size[1], ep_edge_dst(keys[k]) + UINT64_C(1));
      if (w->values && w->values->type.kind == EP_UINT64) unsigned_bits |= values.cells[k];
    }
    ep_rewind_scratch(w->device, mark);
  }
  EP_TRY(ep_reduce(&scan->job->comm, size, 2, EP_REDUCE_MAX));
  EP_TRY(ep_reduce(&scan->job->comm, &unsigned_bits, 1, EP_REDUCE_OR));
  w->passes_int64 = unsigned_bits > INT64_MAX;
  w->rows = size[0];
  w->columns = size[1];
  return ep_reduce(&scan->job->comm, &w->entries, 1, EP_REDUCE_SUM);
}

static ep_status open_outputs(ep_scan *scan, const ep_export_options *o, ep_matrix_writer *w, ep_output outputs[2]) {
  ep_comm *comm = &scan->job->comm;
  const char *path = o->path, *freqs;
  if (o->kind.format == EP_DS2I) {
    const size_t length = strlen(path),
                 stem = length > 5 && strcmp(path + length - 5, ".docs") == 0 ? length - 5 : length;
    EP_TRY(ep_lasting_text(comm->device, &freqs, "%.*s.freqs", (int)stem, o->path));
    EP_TRY(ep_lasting_text(comm->device, &path, "%.*s.docs", (int)stem, o->path));
    if (w->values)
      EP_TRY(ep_open_export(scan, freqs, false, &outputs[1]));
    else if (access(freqs, F_OK) == 0)
      return EP_FAIL(comm->device->error,
                     "%s exists, and would pass for this collection's frequencies; remove it, or choose another name",
                     freqs);
  }
  EP_TRY(ep_open_export(scan, path, o->kind.format == EP_BINSPARSE, &outputs[0]));
  if (o->kind.format == EP_BINSPARSE && outputs[0].file.stream && ftello(outputs[0].file.stream) < 0)
    return EP_MISUSE(comm->device->error, "--format binsparse needs a file, not a pipe; name one with -o");
  w->files[0] = outputs[0].file.stream;
  w->files[1] = outputs[1].file.stream;
  w->path = outputs[0].file.draft_path ? outputs[0].file.draft_path : path;
  return EP_OK;
}

static ep_status write_matrix(ep_scan *scan, const ep_export_options *o, ep_matrix_writer *w, ep_output outputs[2]) {
  ep_comm *comm = &scan->job->comm;
  EP_TRY(choose_values(scan, o, &w->values));
  EP_TRY(open_outputs(scan, o, w, outputs));
  EP_TRY(measure(scan, w));
  if (comm->rank == 0) EP_TRY(ep_matrix_start(w));
  scan->progress = ep_start_progress(scan->job, "exporting", "edges");
  for (uint64_t round = 0; round < scan->rounds; round++) {
    const ep_scratch_mark mark = ep_mark_scratch(comm->device);
    uint64_t *keys, *offsets, count;
    ep_column values = {0};
    EP_TRY(read_round(scan, round, w->values, &keys, &values, &count));
    if (w->values) EP_TRY(ep_gather_bytes(comm, values.cells, count * sizeof *keys, &values.cells, &offsets));
    EP_TRY(ep_gather_bytes(comm, keys, count * sizeof *keys, &keys, &offsets));
    if (comm->rank == 0) EP_TRY(ep_matrix_add(w, keys, values.cells, offsets[comm->size] / sizeof *keys));
    EP_TRY(ep_output_check(&outputs[0]));
    ep_rewind_scratch(comm->device, mark);
  }
  if (comm->rank == 0) EP_TRY(ep_matrix_finish(w));
  if (outputs[1].comm) EP_TRY(ep_output_finish(&outputs[1]));
  return ep_output_finish(&outputs[0]);
}

ep_status ep_export_matrix(ep_scan *scan, const ep_export_options *options, ep_output outputs[2]) {
  ep_matrix_writer writer = {.device = &scan->job->device,
                             .format = options->kind.format,
                             .symmetric = scan->snapshot.manifest.schema.undirected && !scan->both_directions};
  const ep_status status = write_matrix(scan, options, &writer, outputs);
  ep_matrix_free(&writer);
  return status;
}
