#include "io/snapshot/manifest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/hdf5/heaps.h"
#include "io/hdf5/small_values.h"
#include "io/schema/span.h"
#include "io/snapshot/piece.h"
#include "io/snapshot/waiting_options.h"

const ep_array_entry *ep_listed_array(const ep_manifest *m, const char *path) {
  for (uint64_t k = 0; k < m->array_count; k++)
    if (strcmp(m->arrays[k].path, path) == 0) return &m->arrays[k];
  return NULL;
}

static uint64_t length_of(const ep_array_entry *array) {
  return array ? ep_array_length(array) : 0;
}

uint64_t ep_history_length(const ep_manifest *m) {
  return length_of(ep_listed_array(m, "/history/events"));
}

uint64_t ep_trace_length(const ep_manifest *m) {
  return length_of(ep_listed_array(m, "/trace/step/values"));
}

bool ep_is_single_file(const ep_manifest *m) {
  return m->shards.files.count && strcmp(m->shards.files.items[0], EP_INDEX_NAME) == 0;
}

// A key of 0 stands both for no watermark and for the least integer, such as a uint64's 0. Stored times tell which, and
// under --expire so does any insert.
bool ep_find_watermark(const ep_manifest *m, ep_type *type, uint64_t *cell) {
  ep_lifetime life;
  if (!ep_find_lifetime(&m->schema, &life)) return false;
  *type = life.type;
  *cell = ep_cell_of_order_key(type->kind, m->watermark);
  return m->watermark ||
         (!ep_is_float(type->kind) && (m->summaries[life.column].whole.count || (*m->schema.expire && m->inserts)));
}

bool ep_stats_bound(ep_type type, const ep_stats *stats, bool greatest, uint64_t *cell) {
  *cell = ep_cell_of_order_key(type.kind, greatest ? stats->max : stats->min);
  return stats->count > stats->nans;
}

bool ep_stats_sum(ep_type column, const ep_stats *stats, ep_type *type, uint64_t *cell) {
  const bool as_is = column.kind == EP_UINT64 || column.kind == EP_DECIMAL;
  *type = as_is ? column : (ep_type){.kind = ep_is_float(column.kind) ? EP_FLOAT64 : EP_INT64};
  *cell = stats->sum_low;
  return type->kind == EP_FLOAT64 || stats->sum_high == (type->kind != EP_UINT64 && *cell & EP_SIGN ? UINT64_MAX : 0);
}

static bool take(ep_fields *f, void *pointer, uint64_t bytes) {
  return f->h5->writing ? f->h5->status == EP_OK : ep_field_room(f, pointer, bytes);
}

static uint64_t visit_cell(ep_fields *f, const char *object, const char *name, ep_kind kind, uint64_t cell) {
  ep_field_number(f, object, name,
                  ep_is_float(kind)   ? H5T_NATIVE_DOUBLE
                  : kind == EP_UINT64 ? H5T_NATIVE_UINT64
                                      : H5T_NATIVE_INT64,
                  &cell);
  return cell;
}

static void visit_statistics(ep_fields *f, const ep_column_homes *homes, const ep_column_spec *column, uint64_t shards,
                             ep_column_summary *summary) {
  const ep_type type = column->type;
  uint64_t *words = (uint64_t *)summary->shards, cell;
  ep_field_table(f, ep_column_path(homes->shard_statistics, column->name, "").text, H5T_NATIVE_UINT64, shards,
                 EP_STATS_WORDS, &words);
  if (f->h5->status != EP_OK) return;
  summary->shards = (ep_stats *)words;
  summary->whole = ep_no_stats();
  for (uint64_t s = 0; s < shards; s++) ep_merge_stats(type.kind, &summary->whole, &summary->shards[s]);

  const ep_path group = ep_column_path(homes->statistics, column->name, "");
  visit_cell(f, group.text, "count", EP_INT64, summary->whole.count);
  visit_cell(f, group.text, "nulls", EP_INT64, summary->whole.nulls);
  visit_cell(f, group.text, "nans", EP_INT64, summary->whole.nans);
  for (int greatest = 0; greatest < 2 && ep_stats_bound(type, &summary->whole, greatest, &cell); greatest++) {
    if (type.kind == EP_STRING)
      ep_field_bytes(f, group.text, greatest ? "max" : "min", greatest ? &summary->greatest : &summary->least);
    else
      visit_cell(f, group.text, greatest ? "max" : "min", type.kind, cell);
  }
  ep_type sum_type;
  if (ep_stats_sum(type, &summary->whole, &sum_type, &cell)) visit_cell(f, group.text, "sum", sum_type.kind, cell);
}

static void visit_columns(ep_fields *f, const ep_column_homes *homes, uint64_t shards, ep_schema *schema,
                          ep_column_summary **summaries) {
  ep_names names = {.count = schema->column_count};
  if (f->h5->writing) (void)EP_FIELD_ROOM(f, names.items, names.count);
  for (uint64_t c = 0; names.items && c < names.count; c++) names.items[c] = schema->columns[c].name;
  ep_field_names(f, homes->names, &names);
  ep_field_group(f, homes->columns);
  ep_field_group(f, homes->statistics);
  if (!take(f, &schema->columns, names.count * sizeof *schema->columns) ||
      !take(f, summaries, names.count * sizeof **summaries))
    return;
  schema->column_count = (uint32_t)names.count;
  for (uint32_t c = 0; c < schema->column_count && names.items; c++) {
    ep_column_spec *column = &schema->columns[c];
    column->name = names.items[c];
    ep_visit_column_group(f, ep_column_path(homes->columns, column->name, "").text, column->name, c, &column->type,
                          &column->encoding);
    if (column->encoding == EP_DICTIONARY)
      ep_visit_column_group(f, ep_column_path(homes->columns, column->name, "/categories").text, "categories", 0,
                            &(ep_type){column->type.kind, column->type.scale}, &(ep_encoding){EP_PLAIN});
    const ep_path rules = ep_column_path(homes->rules, column->name, "");
    column->rule = (ep_rule)ep_field_word(f, rules.text, "combine", ep_rule_names, (int)column->rule);
    ep_field_flag(f, rules.text, "declared", &column->declared);
    ep_field_flag(f, rules.text, "typed", &column->typed);
    visit_statistics(f, homes, column, shards, &(*summaries)[c]);
    if (column->encoding == EP_DICTIONARY)
      ep_field_count(f, ep_column_path(homes->dictionaries, column->name, "").text, "runs", &(*summaries)[c].runs);
  }
}

static void visit_state(ep_fields *f, ep_manifest *m) {
  ep_schema *schema = &m->schema;
  const char *state = "/state";
  ep_field_text(f, state, "token", &m->token);
  const ep_type_name formatted = ep_name_codec(m->codec);
  const char *codec = formatted.text;
  ep_field_text(f, state, "codec", &codec);
  if (!ep_parse_codec(codec, &m->codec)) ep_h5_damaged(f->h5, "the codec", "it is unknown");
  ep_field_count(f, state, "inserts", &m->inserts);
  ep_field_count(f, state, "deletes", &m->deletes);
  ep_field_count(f, state, "rejected", &m->rejected);
  ep_field_flag(f, state, "settled", &schema->settled);
  schema->ids = (ep_ids)ep_field_word(f, state, "ids", ep_ids_names, (int)schema->ids);
  ep_field_flag(f, state, "drops_others", &schema->drops_others);
  for (int role = 0; role <= EP_TIME; role++) ep_field_text(f, state, ep_role_names[role], &schema->roles[role]);
  ep_field_text(f, state, "time_unit", &schema->time_unit);
  ep_field_text(f, state, "time_format", &schema->time_format);
  ep_field_number(f, state, "decimal_mark", H5T_NATIVE_UINT8, &schema->decimal_mark);
  ep_field_number(f, state, "marked_delimiter", H5T_NATIVE_UINT8, &schema->marked_delimiter);
  ep_field_count(f, state, "matrix_rows", &schema->matrix_rows);
  ep_field_count(f, state, "matrix_columns", &schema->matrix_columns);
  if (ep_field_exists(f, state, "expire", *schema->expire)) {
    ep_field_text(f, state, "expire", &schema->expire);
    ep_field_flag(f, state, "drops_late", &schema->drops_late);
    ep_field_count(f, state, "late", &m->late);
  }
  ep_field_names(f, "/state/header", &schema->header);
  ep_field_names(f, "/state/layout", &schema->layout);
  ep_field_names(f, "/state/null_words", &schema->null_words);
  ep_visit_applied(f, "/state/inputs", m->version, &m->inputs);
}

static void visit_shards(ep_fields *f, ep_shard_table *shards) {
  ep_field_names(f, "/shards/file", &shards->files);
  ep_field_names(f, "/shards/group", &shards->groups);
  const uint64_t count = shards->files.count;
  ep_field_table(f, "/shards/first_key", H5T_NATIVE_UINT64, count, 1, &shards->first_keys);
  ep_field_table(f, "/shards/edges", H5T_NATIVE_INT64, count, 1, &shards->edges);
  ep_field_table(f, "/shards/vertices", H5T_NATIVE_INT64, count, 1, &shards->vertices);
  ep_field_table(f, "/shards/hash", H5T_NATIVE_UINT64, count, 1, &shards->hashes);
}

static void visit_id_files(ep_fields *f, ep_id_files *files) {
  if (!ep_field_exists(f, "/shards/ids", NULL, files->names.count)) return;
  ep_field_number(f, "/shards/ids", "digest", H5T_NATIVE_UINT64, &files->digest);
  ep_field_names(f, "/shards/ids/file", &files->names);
  ep_field_table(f, "/shards/ids/identity", H5T_NATIVE_UINT64, files->names.count, 1, &files->identities);
}

static ep_names visit_arrays(ep_fields *f, ep_manifest *m) {
  ep_names paths = {.count = m->array_count};
  if (f->h5->writing) (void)EP_FIELD_ROOM(f, paths.items, paths.count);
  for (uint64_t k = 0; paths.items && k < paths.count; k++) paths.items[k] = m->arrays[k].path;
  ep_field_names(f, "/shards/arrays", &paths);
  if (!take(f, &m->arrays, paths.count * sizeof *m->arrays)) return (ep_names){0};
  m->array_count = paths.count;
  for (uint64_t k = 0; k < paths.count && paths.items; k++) {
    ep_array_entry *array = &m->arrays[k];
    array->path = paths.items[k];
    const ep_path group = ep_member_path("/shards/pieces", array->path);
    array->element = (ep_element)ep_field_word(f, group.text, "element", ep_element_names, (int)array->element);
    ep_field_count(f, group.text, "pieces", &array->pieces);
    ep_field_table(f, ep_member_path(group.text, "/starts").text, H5T_NATIVE_INT64, array->pieces + 1, 1,
                   &array->starts);
    ep_field_table(f, ep_member_path(group.text, "/hashes").text, H5T_NATIVE_UINT64, array->pieces, 1, &array->hashes);
  }
  return paths;
}

static void visit_checksum(ep_fields *f, const char *name) {
  const uint64_t computed = f->hash;
  uint64_t stored = computed;
  ep_field_number(f, "/state", name, H5T_NATIVE_UINT64, &stored);
  if (stored != computed) ep_h5_damaged(f->h5, "the counts, statistics and rules", "they don't match their checksum");
}

static void visit_watermark(ep_fields *f, ep_manifest *m) {
  ep_lifetime life;
  uint64_t cell = 0;
  if (f->h5->status != EP_OK || !ep_find_lifetime(&m->schema, &life)) return;
  const ep_kind kind = life.type.kind;
  if (ep_field_exists(f, "/state", "watermark", ep_find_watermark(m, &life.type, &cell)))
    m->watermark = ep_time_key(kind, visit_cell(f, "/state", "watermark", kind, cell));
}

static void visit_progress(ep_fields *f, ep_manifest *m) {
  visit_watermark(f, m);
  ep_visit_run(f, m->version, &m->run);
  ep_visit_resume_point(f, m->version, ep_all_columns(m), &m->resume);
  if (f->h5->status == EP_OK && ep_history_length(m)) {
    ep_lifetime life;
    ep_find_lifetime(&m->schema, &life);
    const ep_type_name formatted = ep_name_type(life.type);
    ep_field_text(f, "/history", "watermark_type", &(const char *){formatted.text});
  }
}

static void visit_edge_model(ep_fields *f, ep_schema *schema) {
  bool has_parallel_edges = ep_has_parallel_edges(schema);
  if (!ep_field_exists(f, "/", "parallel", has_parallel_edges)) return;
  ep_field_flag(f, "/", "parallel", &has_parallel_edges);
  ep_field_text(f, "/state", "edge_id", &schema->roles[EP_EDGE_ID]);
  schema->parallel = !*schema->roles[EP_EDGE_ID];
  ep_column_spec *ids = f->h5->status == EP_OK ? ep_edge_id_column(schema) : NULL;
  if (ids) ids->holds_ids = true;
}

// They describe themselves as every column does.
static void visit_trace(ep_fields *f, const ep_manifest *m) {
  uint64_t position = 0;
  for (const ep_array_entry *array = m->arrays; array < m->arrays + m->array_count && f->h5->status == EP_OK; array++) {
    if (strncmp(array->path, "/trace/", strlen("/trace/")) != 0 || strcmp(basename(array->path), "values") != 0)
      continue;
    ep_path group = ep_member_path(array->path, "");
    *strrchr(group.text, '/') = 0;
    ep_visit_column_group(f, group.text, basename(group.text), position++,
                          &(ep_type){.kind = array->element == EP_F64 ? EP_FLOAT64 : EP_INT64},
                          &(ep_encoding){EP_PLAIN});
  }
}

static void visit_lineage(ep_fields *f, ep_lineage *lineage) {
  if (!ep_field_exists(f, "/state", "write", lineage->number)) return;
  ep_field_count(f, "/state", "write", &lineage->number);
  ep_field_count(f, "/state", "previous_write", &lineage->previous);
  ep_field_count(f, "/state", "keep_versions", &lineage->kept_versions);
  if (ep_field_exists(f, "/state", "line_start", lineage->line_start))
    ep_field_count(f, "/state", "line_start", &lineage->line_start);
  if (ep_field_exists(f, "/state", "last_erasure", lineage->last_erasure))
    ep_field_count(f, "/state", "last_erasure", &lineage->last_erasure);
}

static void visit_choices(ep_fields *f, ep_manifest *m) {
  ep_schema *schema = &m->schema;
  const char *state = "/state";
  schema->order = (ep_order)ep_field_word(f, state, "order", ep_order_names, (int)schema->order);
  schema->usual_rule = (ep_rule)ep_field_word(f, state, "combine", ep_rule_names, (int)schema->usual_rule);
  ep_field_flag(f, state, "means_repeats", &schema->means_repeats);
  ep_field_flag(f, state, "declines_op", &schema->declines_op);
  ep_field_flag(f, state, "stays_directed", &schema->stays_directed);
  ep_field_flag(f, state, "guesses_ends", &schema->guesses_ends);
  ep_field_number(f, state, "id_spellings", H5T_NATIVE_UINT8, &schema->id_spellings);
  if (ep_field_exists(f, state, "src_prefix", schema->prefixes[EP_SRC])) {
    ep_field_text(f, state, "src_prefix", &schema->prefixes[EP_SRC]);
    ep_field_text(f, state, "dst_prefix", &schema->prefixes[EP_DST]);
  }
  ep_field_flag(f, state, "parts_thousands", &schema->parts_thousands);
  ep_field_text(f, state, "max_leap", &schema->max_leap);
  ep_field_number(f, state, "oldest_time", H5T_NATIVE_UINT64, &m->oldest_time);
  if (ep_field_exists(f, state, "left_out", m->left_out)) ep_field_count(f, state, "left_out", &m->left_out);
  visit_edge_model(f, schema);
  ep_visit_waiting_options(f, &schema->waiting);
  for (ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++) {
    const ep_path rules = ep_column_path("/state/rules", column->name, "");
    uint8_t nulls = column->typed ? 0 : (uint8_t)((column->evidence & (EP_SAW_NULL | EP_SAW_NULL_WORDS)) / EP_SAW_NULL);
    ep_field_flag(f, rules.text, "has_own_rule", &column->has_own_rule);
    ep_field_flag(f, rules.text, "repeated", &column->repeated);
    ep_field_flag(f, rules.text, "changed", &column->changed);
    if (ep_field_exists(f, rules.text, "filled", column->filled))
      ep_field_flag(f, rules.text, "filled", &column->filled);
    if (ep_field_exists(f, rules.text, "follows_inputs", column->follows_inputs))
      ep_field_flag(f, rules.text, "follows_inputs", &column->follows_inputs);
    if (ep_field_exists(f, rules.text, "source", column->source))
      ep_field_text(f, rules.text, "source", &column->source);
    ep_field_number(f, rules.text, "null_spellings", H5T_NATIVE_UINT8, &nulls);
    column->evidence |= nulls * (uint32_t)EP_SAW_NULL;
  }
}

static void visit_vertices(ep_fields *f, ep_manifest *m) {
  ep_schema *attributes = &m->attributes;
  if (ep_field_exists(f, "/", "erased", m->erased)) ep_field_count(f, "/", "erased", &m->erased);
  if (ep_field_exists(f, "/state", "vertex_deletes", m->vertex_deletes))
    ep_field_count(f, "/state", "vertex_deletes", &m->vertex_deletes);
  if (ep_field_exists(f, "/state/vertex_inputs", NULL, m->vertex_inputs.names.count))
    ep_visit_applied(f, "/state/vertex_inputs", m->version, &m->vertex_inputs);
  if (!ep_field_exists(f, "/state/attributes", NULL, attributes->column_count)) return;
  visit_columns(f, &ep_attribute_homes, m->shards.files.count, attributes, &m->attribute_summaries);
  for (uint32_t c = 0; c < attributes->column_count && f->h5->status == EP_OK; c++)
    ep_field_flag(f, ep_column_path(ep_attribute_homes.rules, attributes->columns[c].name, "").text, "follows_inputs",
                  &attributes->columns[c].follows_inputs);
}

static void visit_loops(ep_fields *f, ep_manifest *m) {
  ep_field_count(f, "/shards", "loops", &m->loops);
  for (uint32_t c = 0; c < m->schema.column_count; c++)
    ep_field_table(f, ep_column_path("/shards/loops", m->schema.columns[c].name, "").text, H5T_NATIVE_UINT64, 1,
                   EP_STATS_WORDS, &(uint64_t *){(uint64_t *)&m->summaries[c].loops});
}

// Format 1 doesn't record these choices. Any rule but `last` was asked for, and only with an edge for every insert is
// it sure that no repeat has changed a value.
static void infer_choices(ep_manifest *m) {
  ep_schema *schema = &m->schema;
  schema->parts_thousands = schema->decimal_mark;
  schema->id_spellings = schema->string_ids ? EP_INSERTED_INTEGER | EP_INSERTED_FLOAT | EP_ASSUMED_SPELLINGS : 0;
  for (ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++) {
    column->has_own_rule = column->rule != EP_LAST && !(*schema->expire && column == ep_time_column(schema));
    column->changed = m->inserts << schema->undirected != m->edges;
    schema->means_repeats |= column->has_own_rule;
  }
}

// Nor does it record its last input's times. The oldest that it still has stands for them.
static void infer_oldest_time(ep_manifest *m) {
  ep_lifetime life;
  if (!ep_find_lifetime(&m->schema, &life)) return;
  const ep_stats *times = &m->summaries[life.column].whole;
  m->oldest_time = times->count > times->nans ? ep_min(times->min, m->watermark) : m->watermark;
}

static ep_status visit(ep_device *device, ep_h5 *h5, ep_manifest *m) {
  ep_fields fields = {h5, device, 0}, *f = &fields;
  const char *format = "edgepack";
  m->version = EP_FORMAT_VERSION;
  if (!h5->writing && H5Aexists(h5->file, "format") == 0)
    format = "";
  else
    ep_field_text(f, "/", "format", &format);
  EP_TRY(h5->status);
  if (strcmp(format, "edgepack") != 0)
    return EP_FAIL(h5->error, "%s is an HDF5 file, but not an edgepack snapshot", h5->path);
  ep_field_count(f, "/", "version", &m->version);
  if (m->version < 1 || m->version > EP_FORMAT_VERSION)
    return EP_FAIL(h5->error,
                   "%s has format version %" PRIu64 ", and this edgepack reads up to version %d; use a newer edgepack",
                   h5->path, m->version, EP_FORMAT_VERSION);

  char hex[17];
  snprintf(hex, sizeof hex, "%016" PRIx64, m->digest);
  const char *digest = hex;
  bool directed = !m->schema.undirected;
  ep_type id_type = {.kind = ep_id_kind(&m->schema)};
  ep_field_count(f, "/", "vertices", &m->vertices);
  ep_field_count(f, "/", "edges", &m->edges);
  ep_field_flag(f, "/", "directed", &directed);
  ep_field_text(f, "/", "digest", &digest);
  ep_visit_column_group(f, "/vertices/id", "id", 0, &id_type, &(ep_encoding){EP_PLAIN});
  m->digest = strtoull(digest, NULL, 16);
  m->schema.undirected = !directed;
  m->schema.string_ids = id_type.kind == EP_STRING;
  m->schema.has_ids = m->vertices > 0;
  ep_field_group(f, "/vertices/columns");
  ep_field_group(f, "/history");
  visit_state(f, m);
  visit_shards(f, &m->shards);
  visit_id_files(f, &m->id_files);
  const ep_names arrays = visit_arrays(f, m);
  visit_columns(f, &ep_edge_homes, m->shards.files.count, &m->schema, &m->summaries);

  if (m->version == 1) { // it has a second checksum, for the rest
    visit_checksum(f, "checksum");
    infer_choices(m);
    f->hash = 0;
  } else {
    visit_choices(f, m);
    visit_lineage(f, &m->lineage);
    visit_trace(f, m);
    visit_vertices(f, m);
    if (m->schema.undirected) visit_loops(f, m);
  }
  ep_visit_results(f, arrays, &m->results);
  visit_progress(f, m);
  if (m->version == 1 && h5->status == EP_OK) infer_oldest_time(m);
  visit_checksum(f, m->version == 1 ? "additions_checksum" : "checksum");
  return h5->status;
}

ep_status ep_write_manifest(ep_device *device, ep_h5 *h5, ep_manifest *manifest) {
  return visit(device, h5, manifest);
}

ep_status ep_read_manifest(ep_device *device, ep_h5 *h5, ep_manifest *manifest) {
  *manifest = (ep_manifest){.schema = ep_empty_schema(), .attributes = ep_empty_attributes()};
  return visit(device, h5, manifest);
}

const char *ep_peek_token(ep_device *device, const char *path) {
  ep_error ignored;
  ep_h5 h5;
  const char *token = "";
  if (ep_open_index(&h5, path, &ignored) == EP_OK)
    ep_field_text(&(ep_fields){&h5, device, 0}, "/state", "token", &token);
  (void)ep_h5_close(&h5);
  return token;
}

ep_status ep_peek_lineage(ep_device *device, const char *path, const char **token, ep_lineage *lineage) {
  ep_h5 h5;
  ep_fields f = {&h5, device, 0};
  ep_lineage found = {0};
  const ep_status opened = ep_open_index(&h5, path, device->error);
  if (opened == EP_OK) {
    ep_field_text(&f, "/state", "token", token);
    visit_lineage(&f, &found);
  }
  const ep_status closed = ep_h5_close(&h5), status = opened == EP_OK ? closed : opened;
  *lineage = status == EP_OK ? found : (ep_lineage){0};
  if (status != EP_OK) *token = "";
  return status;
}

bool ep_peek_is_checkpoint(ep_device *device, const char *path) {
  ep_error ignored;
  ep_h5 h5;
  const bool is = ep_open_index(&h5, path, &ignored) == EP_OK &&
                  ep_field_exists(&(ep_fields){&h5, device, 0}, "/state/resume", NULL, false);
  (void)ep_h5_close(&h5);
  return is;
}
