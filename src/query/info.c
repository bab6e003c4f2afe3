#include "src/query/info.h"

#include <inttypes.h>

#include "io/schema/span.h"
#include "io/snapshot/dictionary_columns.h"
#include "io/snapshot/folder.h"
#include "io/snapshot/loops.h"
#include "src/analysis/results.h"
#include "src/job/json.h"
#include "src/query/info_versions.h"
#include "src/snapshot/load.h"

static json_t *json_of_statistics(ep_type type, const ep_column_summary *summary, const ep_stats *stats) {
  json_t *object = json_pack("{sI sI sI}", "count", stats->count, "nulls", stats->nulls, "nans", stats->nans);
  uint64_t cell;
  for (int greatest = 0; greatest < 2 && ep_stats_bound(type, stats, greatest, &cell); greatest++) {
    const ep_text text = greatest ? summary->greatest : summary->least;
    ep_json_set(&object, greatest ? "max" : "min",
                type.kind == EP_STRING ? json_stringn((const char *)text.at, text.length)
                                       : ep_json_of_cell(type, cell));
  }
  ep_type sum_type;
  if (ep_stats_sum(type, stats, &sum_type, &cell)) ep_json_set(&object, "sum", ep_json_of_cell(sum_type, cell));
  return object;
}

enum { SHOWN_IN_TEXT = 5, SHOWN_IN_JSON = 100 };

// All that is shown besides the manifest.
typedef struct {
  uint64_t bytes;
  ep_census *censuses;    // per column
  ep_buffer *loop_codes;  // per column, if the graph is undirected
  ep_snapshot checkpoint; // without a folder if there is none
  ep_version_list versions;
} findings;

static ep_status examine(ep_job *job, ep_snapshot *snapshot, findings *f) {
  const ep_manifest *m = &snapshot->manifest;
  const ep_schema *schema = &m->schema;
  EP_TRY(EP_LASTING(snapshot->device, f->censuses, ep_all_columns(m)));
  if (schema->undirected) {
    EP_TRY(EP_LASTING(snapshot->device, f->loop_codes, schema->column_count));
    EP_TRY(ep_read_loops(snapshot, ep_window(job, schema->column_count), f->loop_codes));
  }
  for (uint32_t c = 0; c < ep_all_columns(m); c++)
    if (ep_spec_of(m, c)->encoding == EP_DICTIONARY)
      EP_TRY(ep_take_census(snapshot, c, SHOWN_IN_JSON,
                            f->loop_codes && !ep_is_attribute(m, c) ? &f->loop_codes[c] : NULL, &f->censuses[c]));
  EP_TRY(ep_describe_versions(snapshot->device, snapshot->folder, &f->versions));
  // One that a running job is just removing, or that is damaged, says nothing against the snapshot.
  if (ep_holds_snapshot(snapshot->checkpoint) &&
      (ep_snapshot_open(snapshot->device, snapshot->checkpoint, &f->checkpoint) != EP_OK ||
       !f->checkpoint.manifest.resume.columns))
    f->checkpoint.folder = NULL;
  return EP_OK;
}

static json_t *json_of_checkpoint(ep_device *device, const ep_manifest *m) {
  json_t *inputs = json_array();
  for (uint64_t k = 0; k < m->run.paths.count; k++)
    ep_json_append(&inputs, ep_json_of_path(device, m->run.paths.items[k]));
  return json_pack("{sI so}", "events", m->inserts + m->deletes, "inputs", inputs);
}

static void print_checkpoint(const ep_manifest *m) {
  printf("checkpoint of an unfinished run, after %s events in all", ep_format_count(m->inserts + m->deletes).text);
  if (m->resume.input < m->run.paths.count) {
    fputs(", at ", stdout);
    ep_put_escaped(stdout, ep_text_of(m->run.paths.items[m->resume.input]), true);
  }
  puts("; --resume finishes it");
}

static json_t *json_of_census(ep_type type, const ep_census *s, uint64_t runs) {
  json_t *counts = json_array();
  for (uint64_t k = 0; k < s->shown; k++) {
    const uint64_t cell = s->categories.cells[k];
    json_t *value = type.kind == EP_STRING ? json_stringn((const char *)s->categories.bytes + ep_string_offset(cell),
                                                          ep_string_length(cell))
                                           : ep_json_of_cell(type, cell);
    ep_json_append(&counts, json_pack("[oI]", value, s->counts[k]));
  }
  return json_pack("{sI sI so}", "categories", s->count, "runs", runs, "commonest", counts);
}

static void print_census(ep_type type, const ep_census *s, uint64_t runs) {
  printf("            %s categories in %s runs", ep_format_count(s->count).text, ep_format_count(runs).text);
  for (uint64_t k = 0; k < ep_min(s->shown, SHOWN_IN_TEXT); k++) {
    const uint64_t cell = s->categories.cells[k];
    printf("%s '%s' %s", k ? "," : ":",
           type.kind == EP_STRING ? ep_excerpt_of(ep_cell_text(cell, s->categories.bytes)).text
                                  : ep_format_cell(type, cell).text,
           ep_format_count(s->counts[k]).text);
  }
  puts(s->count > SHOWN_IN_TEXT ? ", ..." : "");
}

static json_t *json_of_outcome(const ep_algorithm *algorithm, const ep_outcome *outcome) {
  json_t *object = json_object();
  if (outcome->active != UINT64_MAX) ep_json_set(&object, "active", json_integer((json_int_t)outcome->active));
  EP_EACH_OF(k, algorithm->parameters) {
    const ep_parameter *p = &algorithm->parameters[k];
    const ep_argument given = outcome->arguments[k];
    if (p->is_figure_too || (p->takes > EP_TAKES_REAL && !given.text)) continue;
    ep_json_set(&object, p->name,
                p->takes == EP_TAKES_COUNT                          ? json_integer((json_int_t)given.cell)
                : p->takes == EP_TAKES_REAL && given.cell != EP_NAN ? json_real(ep_as_double(given.cell))
                : p->takes != EP_TAKES_REAL                         ? json_string(given.text)
                                                                    : json_null());
  }
  EP_EACH_OF(k, algorithm->figures) {
    const ep_figure *figure = &algorithm->figures[k];
    if (!figure->is_detail)
      ep_json_set(&object, figure->name, ep_json_of_cell(ep_figure_type(figure, (ep_type){0}), outcome->figures[k]));
  }
  return object;
}

static json_t *json_of_results(const ep_results *results) {
  json_t *all = json_object();
  ep_outcome outcome;
  for (size_t a = 0; a < ep_algorithm_count; a++)
    if (ep_recall_outcome(results, ep_algorithms[a], &outcome))
      ep_json_set(&all, ep_algorithms[a]->name, json_of_outcome(ep_algorithms[a], &outcome));
  return all;
}

static void add_live_state(json_t **object, const ep_manifest *m) {
  ep_json_set(object, "expire", *m->schema.expire ? json_string(m->schema.expire) : json_null());
  ep_json_set(object, "max_leap",
              *m->schema.expire ? json_string(ep_format_longest_leap(&m->schema).text) : json_null());
  ep_json_set(object, "order", m->schema.order ? json_string(ep_order_names[m->schema.order]) : json_null());
  ep_json_set(object, "late", json_integer((json_int_t)m->late));
  ep_json_set(object, "watermark", ep_json_of_watermark(m));
  ep_json_set(object, "history_rows", json_integer((json_int_t)ep_history_length(m)));
  ep_json_set(object, "trace_rows", json_integer((json_int_t)ep_trace_length(m)));
  ep_json_set(object, "left_out", json_integer((json_int_t)m->left_out));
  ep_json_set(object, "parallel", json_boolean(ep_has_parallel_edges(&m->schema)));
  ep_json_set(object, "edge_id", *m->schema.roles[EP_EDGE_ID] ? json_string(m->schema.roles[EP_EDGE_ID]) : json_null());
  ep_json_set(object, "results", json_of_results(&m->results));
}

static void add_vertices(json_t **object, const ep_manifest *m) {
  json_t *attributes = json_array();
  for (uint32_t c = 0; c < m->attributes.column_count; c++) {
    const ep_column_spec *column = &m->attributes.columns[c];
    const ep_column_summary *summary = &m->attribute_summaries[c];
    ep_json_append(&attributes,
                   json_pack("{ss ss ss so}", "name", column->name, "type", ep_name_type(column->type).text, "encoding",
                             ep_encoding_names[column->encoding], "statistics",
                             json_of_statistics(column->type, summary, &summary->whole)));
  }
  ep_json_set(object, "erased", json_integer((json_int_t)m->erased));
  ep_json_set(object, "attributes", attributes);
}

static json_t *json_of_snapshot(const ep_manifest *m, const findings *f) {
  json_t *dictionaries = json_object();
  const ep_schema *schema = &m->schema;
  json_t *columns = json_array(), *statistics = json_object(), *inputs = json_array(), *shards = json_array(),
         *roles = json_object();
  for (uint32_t c = 0; c < schema->column_count; c++) {
    const ep_column_spec *column = &schema->columns[c];
    const ep_stats once = ep_stats_once(m, c);
    ep_json_append(&columns, json_pack("{ss ss ss ss ss*}", "name", column->name, "type",
                                       ep_name_type(column->type).text, "encoding", ep_encoding_names[column->encoding],
                                       "combine", ep_rule_names[column->rule], "source", column->source));
    ep_json_set(&statistics, column->name, json_of_statistics(column->type, &m->summaries[c], &once));
    if (column->encoding == EP_DICTIONARY)
      ep_json_set(&dictionaries, column->name, json_of_census(column->type, &f->censuses[c], m->summaries[c].runs));
  }
  for (uint64_t k = 0; k < m->inputs.names.count; k++)
    ep_json_append(&inputs,
                   json_pack("{ss sI sI so}", "name", m->inputs.names.items[k], "size", m->inputs.sizes[k], "events",
                             m->inputs.events[k], "fingerprint", ep_json_of_hash(m->inputs.fingerprints[k])));
  for (uint64_t s = 0; s < m->shards.files.count; s++)
    ep_json_append(&shards, json_pack("{ss sI}", "file", m->shards.files.items[s], "edges", m->shards.edges[s]));
  for (int role = 0; role <= EP_TIME; role++)
    ep_json_set(&roles, ep_role_names[role], *schema->roles[role] ? json_string(schema->roles[role]) : json_null());
  json_t *object = json_pack("{sI sI sI sI sb so ss so so so sI sI sI so so sI ss so}", "version", m->version,
                             "vertices", m->vertices, "edges", ep_edges_once(m), "stored_edges", m->edges, "directed",
                             !schema->undirected, "digest", ep_json_of_hash(m->digest), "ids", ep_describe_ids(schema),
                             "roles", roles, "columns", columns, "statistics", statistics, "inserts", m->inserts,
                             "deletes", m->deletes, "rejected", m->rejected, "inputs", inputs, "shards", shards,
                             "bytes", f->bytes, "codec", ep_name_codec(m->codec).text, "dictionaries", dictionaries);
  add_vertices(&object, m);
  add_live_state(&object, m);
  ep_add_versions(&object, &f->versions);
  ep_json_set(&object, "checkpoint",
              f->checkpoint.folder ? json_of_checkpoint(f->checkpoint.device, &f->checkpoint.manifest) : json_null());
  return object;
}

static void print_column(const ep_manifest *m, uint32_t c) {
  const ep_column_spec *column = ep_spec_of(m, c);
  const ep_column_summary *summary = ep_summary_of(m, c);
  const ep_stats once = ep_is_attribute(m, c) ? summary->whole : ep_stats_once(m, c), *stats = &once;
  const ep_type type = column->type;
  printf("%-9s %s: %s, %s", ep_is_attribute(m, c) ? "attribute" : "column",
         ep_excerpt_of(ep_text_of(column->name)).text, column->typed ? ep_name_type(type).text : "all null so far",
         ep_encoding_names[column->encoding]);
  if (!ep_is_attribute(m, c)) printf(", %s", ep_rule_names[column->rule]);
  if (column->source) printf(" of %s", ep_excerpt_of(ep_text_of(column->source)).text);
  printf("\n            %s values, %s nulls", ep_format_count(stats->count).text, ep_format_count(stats->nulls).text);
  if (stats->nans) printf(", %s NaNs", ep_format_count(stats->nans).text);
  uint64_t cell;
  for (int greatest = 0; greatest < 2 && ep_stats_bound(type, stats, greatest, &cell); greatest++) {
    printf(", %s ", greatest ? "max" : "min");
    if (type.kind == EP_STRING)
      printf("'%s'", ep_excerpt_of(greatest ? summary->greatest : summary->least).text);
    else
      fputs(ep_format_cell(type, cell).text, stdout);
  }
  ep_type sum_type;
  if (ep_is_summable(type.kind) && ep_stats_sum(type, stats, &sum_type, &cell))
    printf(", sum %s", ep_format_cell(sum_type, cell).text);
  putchar('\n');
}

static void print_live_state(const ep_manifest *m) {
  ep_type type;
  uint64_t cell;
  if (m->schema.order) printf("order     %s\n", ep_order_names[m->schema.order]);
  if (*m->schema.expire) {
    printf("expire    %s, with leaps of up to %s; late events %s, %s dropped so far\n", m->schema.expire,
           ep_format_longest_leap(&m->schema).text, m->schema.drops_late ? "are dropped" : "fail",
           ep_format_count(m->late).text);
    if (ep_find_watermark(m, &type, &cell)) printf("watermark %s\n", ep_format_cell(type, cell).text);
  }
  if (ep_history_length(m)) printf("history   %s row(s)\n", ep_format_count(ep_history_length(m)).text);
  if (ep_trace_length(m)) printf("trace     %s row(s)\n", ep_format_count(ep_trace_length(m)).text);
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    ep_outcome outcome;
    if (!ep_recall_outcome(&m->results, ep_algorithms[a], &outcome)) continue;
    printf("%-9s ", ep_algorithms[a]->name);
    ep_describe_outcome(stdout, ep_algorithms[a], &outcome, NULL);
  }
}

static void print_snapshot(const ep_manifest *m, const findings *f) {
  const ep_schema *schema = &m->schema;
  printf("vertices  %s (%s ids)\n", ep_format_count(m->vertices).text, ep_describe_ids(schema));
  if (m->erased) printf("erased    %s of those\n", ep_format_count(m->erased).text);
  printf("edges     %s (%s%s)\n", ep_format_count(ep_edges_once(m)).text,
         schema->undirected ? "undirected" : "directed", ep_has_parallel_edges(schema) ? ", and may be parallel" : "");
  printf("digest    %016" PRIx64 "\n", m->digest);
  printf("size      %s in %s shard(s), format %d, codec %s\n", ep_format_bytes((double)f->bytes).text,
         ep_format_count(m->shards.files.count).text, (int)m->version, ep_name_codec(m->codec).text);
  printf("events    %s inserts, %s deletes, %s bad rows skipped\n", ep_format_count(m->inserts).text,
         ep_format_count(m->deletes).text, ep_format_count(m->rejected).text);
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    if (*schema->roles[role])
      printf("%-9s %s\n", ep_role_names[role], ep_excerpt_of(ep_text_of(schema->roles[role])).text);
  for (uint32_t c = 0; c < ep_all_columns(m); c++) {
    print_column(m, c);
    if (ep_spec_of(m, c)->encoding == EP_DICTIONARY)
      print_census(ep_spec_of(m, c)->type, &f->censuses[c], ep_summary_of(m, c)->runs);
  }
  print_live_state(m);
  ep_print_versions(&f->versions);
  for (uint64_t k = 0; k < m->inputs.names.count; k++) {
    fputs("input     ", stdout);
    ep_put_escaped(stdout, ep_text_of(m->inputs.names.items[k]), true);
    printf(": %s, %s events\n", ep_format_bytes((double)m->inputs.sizes[k]).text,
           ep_format_count(m->inputs.events[k]).text);
  }
  if (f->checkpoint.folder) print_checkpoint(&f->checkpoint.manifest);
}

ep_status ep_print_info(ep_job *job, const char *folder, bool as_json) {
  ep_snapshot snapshot;
  findings f = {0};
  ep_status status = ep_open_snapshot(job, folder, &snapshot, &f.bytes);
  if (status == EP_OK && job->comm.rank == 0) status = examine(job, &snapshot, &f);
  if (status == EP_OK && job->comm.rank == 0) {
    if (as_json)
      status = ep_json_print(json_of_snapshot(&snapshot.manifest, &f), stdout, 17, &job->error);
    else
      print_snapshot(&snapshot.manifest, &f);
  }
  for (uint32_t c = 0; f.loop_codes && c < snapshot.manifest.schema.column_count; c++)
    ep_buffer_free(&job->device, &f.loop_codes[c]);
  ep_snapshot_close(&f.checkpoint);
  ep_snapshot_close(&snapshot);
  return status;
}
