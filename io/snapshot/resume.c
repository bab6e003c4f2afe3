#include "io/snapshot/resume.h"

#include "io/snapshot/waiting_options.h"

// Above the evidence.
enum {
  INHERITED_BIT = 32,
  NUMBERS_ONLY_BIT,
  REFUSED_BIT,
  OVERFLOWED_BIT,
  MOSTLY_NUMBERS_BIT,
  ENCODING_SHIFT = 40,
  EXPIRING_SHIFT = 48
};

uint64_t ep_pack_column_state(const ep_column_spec *c, bool overflowed) {
  return c->evidence | (uint64_t)c->inherited << INHERITED_BIT | (uint64_t)c->numbers_only << NUMBERS_ONLY_BIT |
         (uint64_t)c->refused << REFUSED_BIT | (uint64_t)overflowed << OVERFLOWED_BIT |
         (uint64_t)c->mostly_numbers << MOSTLY_NUMBERS_BIT | (uint64_t)c->encoding << ENCODING_SHIFT |
         (uint64_t)c->expiring << EXPIRING_SHIFT;
}

void ep_unpack_column_state(uint64_t word, ep_column_spec *c, bool *overflowed) {
  c->evidence = (uint32_t)word;
  c->inherited = word >> INHERITED_BIT & 1;
  c->numbers_only = word >> NUMBERS_ONLY_BIT & 1;
  c->refused = word >> REFUSED_BIT & 1;
  c->mostly_numbers = word >> MOSTLY_NUMBERS_BIT & 1;
  c->encoding = (ep_encoding)(word >> ENCODING_SHIFT & 0xFF);
  c->expiring = (ep_kind)(word >> EXPIRING_SHIFT & 0xFF);
  *overflowed = word >> OVERFLOWED_BIT & 1;
}

uint64_t ep_hash_option(const char *text, uint64_t hash) {
  return text ? ep_hash_bytes((const uint8_t *)text, strlen(text), hash) : ep_hash_word(0, hash);
}

static uint64_t hash_if_given(const char *flag, const char *value, uint64_t hash) {
  return value && *value ? ep_hash_option(value, ep_hash_option(flag, hash)) : hash;
}

uint64_t ep_hash_period(const ep_input_options *o, uint64_t hash) {
  return hash_if_given("since", o->since, hash_if_given("until", o->until, hash));
}

uint64_t ep_hash_reading(const ep_input_options *o) {
  const char *texts[] = {o->roles[EP_SRC], o->roles[EP_DST], o->roles[EP_OP],     o->roles[EP_TIME],
                         o->count,         o->time_unit,     o->time_format,      o->encoding,
                         o->expire,        o->comment_marks, o->prefixes[EP_SRC], o->prefixes[EP_DST]};
  const uint64_t numbers[] = {o->has_keep,
                              o->ids,
                              o->undirected,
                              o->header,
                              o->syntax.delimiter,
                              o->syntax.tail,
                              ep_given_syntax(o).quote,
                              o->syntax.escapes,
                              o->decimal_mark,
                              o->skip_lines,
                              o->order,
                              o->has_usual_rule,
                              o->usual_rule};
  const ep_names lists[] = {o->columns, o->keep, o->null_words};
  uint64_t hash = 0;
  for (uint64_t k = 0; k < o->column_option_count; k++) { // in any order
    const ep_column_option *c = &o->column_options[k];
    hash += ep_hash_option(c->column, hash_if_given("of", c->source, ep_pack_column_option(c)));
  }
  for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) hash = ep_hash_option(texts[k], hash);
  for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++) hash = ep_hash_word(numbers[k], hash);
  for (const ep_names *list = lists; list < lists + sizeof lists / sizeof *lists; list++) {
    hash = ep_hash_word(list->count, hash);
    for (uint64_t k = 0; k < list->count; k++) hash = ep_hash_option(list->items[k], hash);
  }
  for (uint64_t k = 0; k < o->renamed.count; k++)
    hash += ep_hash_option(o->new_names.items[k], ep_hash_option(o->renamed.items[k], 0));
  if (o->debezium) hash = ep_hash_option("debezium", hash);
  if (o->parallel) hash = ep_hash_option("parallel", hash);
  hash = hash_if_given("vertex-id", o->vertex_id, hash_if_given("vertex-op", o->vertex_op, hash));
  if (o->has_vertex_keep) hash = ep_hash_option("vertex-keep", hash);
  for (uint64_t k = 0; k < o->vertex_keep.count; k++) hash = ep_hash_option(o->vertex_keep.items[k], hash);
  hash = hash_if_given("edge-id", o->roles[EP_EDGE_ID], hash);
  return ep_hash_period(o, hash);
}

uint64_t ep_hash_schema(const ep_schema *s) {
  uint64_t hash = ep_hash_reading(&(ep_input_options){
      .roles = {s->roles[EP_SRC], s->roles[EP_DST], s->roles[EP_OP], s->roles[EP_TIME], s->roles[EP_EDGE_ID]},
      .parallel = s->parallel,
      .columns = s->layout,
      .keep = s->header,
      .null_words = s->null_words,
      .has_keep = s->drops_others,
      .time_unit = s->time_unit,
      .time_format = s->time_format,
      .expire = s->expire,
      .ids = s->ids,
      .order = s->order,
      .has_usual_rule = s->means_repeats,
      .usual_rule = s->usual_rule,
      .undirected = s->undirected,
      .prefixes = {s->prefixes[EP_SRC], s->prefixes[EP_DST]},
      .decimal_mark = s->decimal_mark});
  hash = ep_hash_word(ep_hash_reading(&s->waiting), hash);
  for (uint32_t k = 0; k < s->column_count; k++) {
    const ep_column_spec *c = &s->columns[k];
    hash = ep_hash_word(ep_column_seed(c) +
                            (c->rule | c->encoding << 8 | (unsigned)c->declared << 16 | (unsigned)c->typed << 17),
                        hash_if_given("of", c->source, hash));
  }
  return hash;
}

static void visit_word(ep_fields *f, const char *object, const char *name, uint64_t *word) {
  ep_field_number(f, object, name, H5T_NATIVE_UINT64, word);
}

void ep_visit_run(ep_fields *f, uint64_t version, ep_run_record *run) {
  const char *group = "/state/run";
  if (!ep_field_exists(f, group, NULL, run->rules)) return;
  visit_word(f, group, "rules", &run->rules);
  visit_word(f, group, "base", &run->base);
  ep_field_count(f, group, "inputs", &run->input_count);
  ep_field_table(f, "/state/run/size", H5T_NATIVE_INT64, run->input_count, 1, &run->sizes);
  ep_field_table(f, "/state/run/stamp", H5T_NATIVE_UINT64, run->input_count, 1, &run->stamps);
  ep_field_table(f, "/state/run/fingerprint", H5T_NATIVE_UINT64, run->input_count, 1, &run->fingerprints);
  uint64_t *counts = (uint64_t *)run->counts;
  ep_field_optional_table(f, "/state/run/counts", run->input_count, sizeof *run->counts / sizeof *counts, &counts);
  run->counts = (ep_input_counts *)counts;
  if (version > 1) ep_field_names(f, "/state/run/path", &run->paths);
}

static void visit_findings(ep_fields *f, const char *group, ep_resume_point *point) {
  uint64_t *survey = (uint64_t *)&point->survey, *looks = (uint64_t *)point->looks;
  visit_word(f, group, "furthest_input", &point->furthest_input);
  visit_word(f, group, "kinds_of_text", &point->kinds_of_text);
  visit_word(f, group, "field_count", &point->field_count);
  visit_word(f, group, "sightings", &point->sightings);
  visit_word(f, group, "grown_from", &point->grown_from);
  visit_word(f, group, "rejected_hash", &point->rejected_hash);
  ep_field_text(f, group, "stale", &point->stale);
  ep_field_table(f, "/state/resume/survey", H5T_NATIVE_UINT64, sizeof point->survey / sizeof *survey, 1, &survey);
  ep_field_table(f, "/state/resume/looks", H5T_NATIVE_UINT64, point->field_count, sizeof *point->looks / sizeof *looks,
                 &looks);
  point->looks = (ep_field_looks *)looks;
}

void ep_visit_resume_point(ep_fields *f, uint64_t version, uint32_t column_count, ep_resume_point *point) {
  const char *group = "/state/resume";
  if (!ep_field_exists(f, group, NULL, point->columns)) return;
  visit_word(f, group, "input", &point->input);
  visit_word(f, group, "events", &point->events);
  visit_word(f, group, "offset", &point->position.offset);
  visit_word(f, group, "line", &point->position.line);
  visit_word(f, group, "quote_state", &point->position.state);
  visit_word(f, group, "rows_rejected", &point->position.rows_rejected);
  visit_word(f, group, "fingerprint", &point->position.fingerprint);
  visit_word(f, group, "fingerprint_ahead", &point->position.fingerprint_ahead);
  if (version == 1) visit_word(f, group, "rejected_bytes", &(uint64_t){0}); // only for the checksum
  ep_field_flag(f, group, "has_given_rows", &point->has_given_rows);
  ep_field_flag(f, group, "continuing", &point->continuing);
  ep_field_flag(f, group, "inherited_ids", &point->inherited_ids);
  ep_field_table(f, "/state/resume/columns", H5T_NATIVE_UINT64, column_count, 1, &point->columns);
  if (version > 1) visit_findings(f, group, point);
}
