#include "src/export.h"

#include "kernels/run.h"
#include "src/load.h"
#include "src/output.h"
#include "src/progress.h"
#include "src/route.h"

// Rank 0 holds a whole round's text.
enum { ROWS_PER_ROUND = 1 << 21 };

typedef struct {
  ep_job *job;
  ep_snapshot snapshot;
  ep_output output;
  ep_type id_type;
  ep_column ids;       // this rank's share
  uint64_t *id_starts; // on the host
} exporter;

static ep_status load_ids(exporter *e) {
  ep_comm *comm = &e->job->comm;
  EP_TRY(EP_HOST_SCRATCH(comm->device, e->id_starts, (uint64_t)comm->size + 1));
  for (int r = 0; r <= comm->size; r++) e->id_starts[r] = ep_even_start(comm, e->snapshot.manifest.vertices, r);
  return ep_read_ids(&e->snapshot, e->id_starts[comm->rank], e->id_starts[comm->rank + 1] - e->id_starts[comm->rank],
                     &e->ids);
}

// Each edge's src and dst, from the ranks that hold them.
static ep_status look_up_ids(exporter *e, const ep_events *edges, ep_column *ids) {
  ep_comm *comm = &e->job->comm;
  ep_number_args a = {.first = e->id_starts[comm->rank]};
  ep_route route;
  uint64_t *numbers;
  EP_TRY(EP_SCRATCH(comm->device, numbers, 2 * edges->count));
  EP_TRY(ep_run_split_key(comm->device, edges->count,
                          &(ep_csr_args){.keys = edges->keys, .srcs = numbers, .dsts = numbers + 1, .stride = 2}));
  EP_TRY(ep_plan_route_by_range(comm, numbers, 2 * edges->count, e->id_starts, &route));
  EP_TRY(EP_SEND(&route, a.wide, numbers));
  EP_TRY(EP_SCRATCH(comm->device, a.narrow, route.arrived));
  EP_TRY(ep_run_narrow_number(comm->device, route.arrived, &a));
  EP_TRY(ep_gather_column(comm->device, e->ids, (ep_selection){a.narrow, route.arrived}, ids));
  return ep_reply_column(&route, *ids, ids);
}

static ep_status keep_one_direction(ep_device *device, uint32_t columns, ep_events *edges) {
  ep_csr_args a = {.keys = edges->keys};
  ep_selection kept;
  EP_TRY(EP_SCRATCH(device, a.flags, edges->count));
  EP_TRY(ep_run_flag_lower_src(device, edges->count, &a));
  EP_TRY(ep_select(device, a.flags, edges->count, &kept));
  edges->count = kept.count;
  for (uint32_t c = 0; c < columns; c++) EP_TRY(ep_gather_column(device, edges->columns[c], kept, &edges->columns[c]));
  return EP_GATHER(device, edges->keys, edges->keys, kept);
}

static ep_status put_edges(exporter *e, uint64_t first, uint64_t count) {
  ep_device *device = &e->job->device;
  const ep_schema *schema = &e->snapshot.manifest.schema;
  FILE *out = e->output.text.out;
  ep_events edges;
  ep_column ids;
  EP_TRY(ep_read_edges(&e->snapshot, first, count, &edges));
  if (schema->undirected) EP_TRY(keep_one_direction(device, schema->column_count, &edges));
  EP_TRY(look_up_ids(e, &edges, &ids));
  EP_TRY(ep_download_column(device, ids, 2 * edges.count, &ids));
  for (uint32_t c = 0; c < schema->column_count; c++)
    EP_TRY(ep_download_column(device, edges.columns[c], edges.count, &edges.columns[c]));
  for (uint64_t i = 0; i < edges.count; i++) {
    ep_put_csv_cell(out, e->id_type, ids, 2 * i,
                    (ep_names){(const char *[]){"src"}, 1}); // or it could pass for a header
    putc_unlocked(',', out);
    ep_put_csv_cell(out, e->id_type, ids, 2 * i + 1, (ep_names){0});
    for (uint32_t c = 0; c < schema->column_count; c++) {
      putc_unlocked(',', out);
      ep_put_csv_cell(out, schema->columns[c].type, edges.columns[c], i, schema->null_words);
    }
    putc_unlocked('\n', out);
  }
  return EP_OK;
}

static ep_status put_vertices(exporter *e, uint64_t first, uint64_t count) {
  ep_column ids;
  EP_TRY(ep_read_ids(&e->snapshot, first, count, &ids));
  EP_TRY(ep_download_column(&e->job->device, ids, count, &ids));
  for (uint64_t i = 0; i < count; i++) {
    ep_put_csv_cell(e->output.text.out, e->id_type, ids, i, (ep_names){0});
    putc_unlocked('\n', e->output.text.out);
  }
  return EP_OK;
}

static void put_header(const ep_schema *schema, ep_table table, FILE *out) {
  fputs(table == EP_EDGE_TABLE ? "src,dst" : "id", out);
  for (uint32_t c = 0; table == EP_EDGE_TABLE && c < schema->column_count; c++) {
    putc(',', out);
    ep_put_csv_text(out, ep_text_of(schema->columns[c].name), (ep_names){0});
  }
  putc('\n', out);
}

static ep_status export_table(exporter *e, const char *folder, ep_table table, const char *path) {
  ep_comm *comm = &e->job->comm;
  const ep_manifest *m = &e->snapshot.manifest;
  EP_TRY(ep_open_snapshot(e->job, folder, &e->snapshot, &(uint64_t){0}));
  EP_TRY(ep_output_open(&e->output, comm, path));
  e->id_type.kind = m->schema.string_ids ? EP_STRING : EP_INT64;
  if (table == EP_EDGE_TABLE) EP_TRY(load_ids(e));
  if (comm->rank == 0) put_header(&m->schema, table, e->output.text.out);

  const uint64_t total = table == EP_EDGE_TABLE ? m->edges : m->vertices;
  const uint64_t round = ep_min(ROWS_PER_ROUND, ep_window(e->job, m->schema.column_count) * (uint64_t)comm->size);
  ep_progress progress = ep_start_progress(e->job, "exporting", "rows");
  for (uint64_t done = 0; done < total; done += round) {
    const ep_scratch_mark mark = ep_mark_scratch(comm->device);
    const uint64_t size = ep_min(round, total - done), first = ep_even_start(comm, size, comm->rank),
                   count = ep_even_start(comm, size, comm->rank + 1) - first;
    ep_show_progress(&progress, done, done, total);
    EP_TRY(table == EP_EDGE_TABLE ? put_edges(e, done + first, count) : put_vertices(e, done + first, count));
    EP_TRY(ep_output_flush(&e->output));
    ep_rewind_scratch(comm->device, mark);
  }
  ep_erase_progress();
  return ep_output_finish(&e->output);
}

ep_status ep_export(ep_job *job, const char *folder, ep_table table, const char *path) {
  exporter e = {.job = job};
  const ep_status status = export_table(&e, folder, table, path);
  ep_output_discard(&e.output);
  ep_snapshot_close(&e.snapshot);
  return status;
}
