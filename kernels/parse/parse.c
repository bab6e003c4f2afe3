#include "kernels/parse/parse.h"

#include "kernels/parse/id_steps.h"
#include "kernels/parse/parse_steps.h"
#include "kernels/parse/row_steps.h"
#include "kernels/query/csr_steps.h"

ep_status ep_scan_quotes(ep_device *device, ep_slice slice, ep_syntax syntax, ep_scanned_slice *scanned) {
  if (!slice.text) EP_TRY(EP_SCRATCH(device, slice.text, 0)); // a column is strings only if it has bytes
  *scanned = (ep_scanned_slice){.tiles = {.text = slice.text,
                                          .owned = slice.owned,
                                          .size = slice.size,
                                          .first_tile = slice.offset / EP_TILE_BYTES,
                                          .syntax = syntax}};
  ep_tiles *t = &scanned->tiles;
  const uint64_t tiles = ep_ceil_div(t->owned, EP_TILE_BYTES);
  uint64_t results[3]; // they follow each other, so that one copy fetches them
  EP_TRY(EP_FILLED(device, t->transitions, 0, tiles + 3));
  t->fingerprint = t->transitions + tiles + 1;
  EP_TRY(ep_run_summarize_tile(device, tiles, t));
  EP_TRY(device->backend->prefix_transitions(device, t->transitions, tiles + 1, ep_count_quote_states(&syntax)));
  EP_TRY(ep_run_fingerprint_tiles(device, ep_lane_count(tiles), t));
  const ep_tiles rest = {.text = t->text + t->owned, .owned = t->size - t->owned, .fingerprint = t->fingerprint + 1};
  EP_TRY(ep_run_fingerprint_tiles(device, ep_lane_count(ep_ceil_div(rest.owned, EP_TILE_BYTES)), &rest));
  EP_TRY(ep_fetch(device, results, t->transitions + tiles, sizeof results));
  scanned->transition = results[0];
  scanned->fingerprint = results[1];
  scanned->fingerprint_ahead = results[2];
  return EP_OK;
}

ep_status ep_fingerprint_starts(ep_device *device, const ep_scanned_slice *scanned, const uint64_t *lengths,
                                uint64_t count, uint64_t **fingerprints) {
  const uint64_t tiles = ep_ceil_div(scanned->tiles.owned, EP_TILE_BYTES);
  ep_start_args a = {.tiles = scanned->tiles};
  EP_TRY(EP_SCRATCH(device, a.sums, tiles + 1));
  EP_TRY(EP_UPLOAD(device, a.starts, lengths, count));
  EP_TRY(ep_run_list_tile_hash(device, tiles, &a));
  EP_TRY(ep_prefix_sum(device, a.sums, tiles, NULL));
  EP_TRY(ep_run_fingerprint_start(device, count, &a));
  return EP_DOWNLOAD(device, *fingerprints, a.starts, count);
}

ep_status ep_find_rows(ep_device *device, ep_scanned_slice *scanned, uint32_t state) {
  ep_tiles *t = &scanned->tiles;
  const uint64_t tiles = ep_ceil_div(t->owned, EP_TILE_BYTES);
  uint64_t totals;
  t->state = state;
  EP_TRY(EP_SCRATCH(device, t->row_bits, tiles));
  EP_TRY(EP_SCRATCH(device, t->counts, tiles + 1));
  EP_TRY(ep_run_mark_rows(device, tiles, t));
  EP_TRY(ep_prefix_sum(device, t->counts, tiles, &totals));
  scanned->rows = (uint32_t)totals;
  scanned->lines = totals >> 32;
  EP_TRY(EP_SCRATCH(device, t->starts, scanned->rows));
  return ep_run_list_rows(device, tiles, t);
}

ep_status ep_count_rows_before(ep_device *device, const ep_scanned_slice *scanned, uint64_t length, uint64_t *rows) {
  const uint64_t tile = (length - 1) / EP_TILE_BYTES;
  uint64_t counts, starts;
  EP_TRY(ep_fetch(device, &counts, scanned->tiles.counts + tile, sizeof counts));
  EP_TRY(ep_fetch(device, &starts, scanned->tiles.row_bits + tile, sizeof starts));
  *rows = (uint32_t)counts + (uint64_t)ep_popcount(starts & ep_low_bits(length - tile * EP_TILE_BYTES));
  return EP_OK;
}

static ep_status describe_rows(ep_device *device, const ep_parse_args *a, const ep_row_plan *plan, ep_rows *rows) {
  *rows = (ep_rows){.ids.cells = a->ids, .ops = a->ops, .count = a->rows};
  EP_TRY(EP_HOST_SCRATCH(device, rows->columns, plan->column_count));
  memset(rows->columns, 0, plan->column_count * sizeof *rows->columns);
  for (const ep_field_plan *field = plan->fields; field < plan->fields + plan->field_count + plan->constant_count;
       field++) {
    uint8_t *bytes = field->reading.type.kind == EP_STRING ? (uint8_t *)a->text : NULL;
    if (field->role == EP_ROLE_SRC) rows->ids.bytes = bytes;
    if (field->role == EP_ROLE_VALUE)
      rows->columns[field->column] =
          (ep_column){a->cells + field->column * a->slot_count, a->nulls + field->column * a->slot_count, bytes};
  }
  return EP_OK;
}

static ep_status prefix_ids(ep_device *device, const ep_row_plan *plan, ep_rows *rows) {
  ep_prefix_args a = {.ids = rows->ids, .prefixes = {plan->prefixes[0], plan->prefixes[1]}};
  uint64_t size;
  for (int end = 0; end < 2; end++)
    EP_TRY(EP_UPLOAD(device, a.prefixes[end].at, plan->prefixes[end].at, plan->prefixes[end].length));
  EP_TRY(EP_SCRATCH(device, a.offsets, 2 * rows->count + 1));
  EP_TRY(ep_run_measure_prefixed_id(device, 2 * rows->count, &a));
  EP_TRY(ep_prefix_sum(device, a.offsets, 2 * rows->count, &size));
  EP_TRY(EP_SCRATCH(device, a.bytes, size));
  rows->ids.bytes = a.bytes;
  return ep_run_prefix_id(device, 2 * rows->count, &a);
}

// A good row has a byte for each field, so values then take memory in proportion to the text.
static ep_status give_slots_to_long_rows(ep_device *device, ep_parse_args *a) {
  ep_number_args slots = {0};
  EP_TRY(ep_run_flag_long_row(device, a->rows, a));
  EP_TRY(ep_sum_bytes(device, a->faulty, a->rows, &slots.wide, &a->slot_count));
  EP_TRY(EP_SCRATCH(device, slots.narrow, a->rows));
  a->slots = slots.narrow;
  a->slot_count++; // short rows after the last long one point here
  return ep_run_narrow_number(device, a->rows, &slots);
}

ep_status ep_column_by_row(ep_device *device, const ep_parsed_slice *parsed, uint32_t column, ep_column *values) {
  *values = parsed->rows.columns[column];
  if (!parsed->slots || !values->cells) return EP_OK;
  return ep_gather_column(device, *values, (ep_selection){(uint32_t *)parsed->slots, parsed->rows.count}, values);
}

ep_parse_args ep_parse_args_of(const ep_scanned_slice *scanned, const ep_row_plan *plan) {
  const ep_tiles *t = &scanned->tiles;
  const uint64_t room = ep_text_room(t->size) - EP_CONSTANT_ROOM;
  return (ep_parse_args){.text = t->text,
                         .size = t->size,
                         .unquoted = (uint8_t *)t->text + room / 2,
                         .constants = (uint8_t *)t->text + room,
                         .starts = t->starts,
                         .rows = scanned->rows,
                         .syntax = t->syntax,
                         .doubts = plan->doubts,
                         .needs_line_end = plan->needs_line_end};
}

// A folder's name has no part in its files' decimal mark, or in their order of day and month.
static ep_status with_plain_marks(ep_device *device, const ep_row_plan *plan, ep_parse_args *a) {
  ep_notation plain = *plan->notation;
  const bool hides_dates = ep_puts_day_after_year(plain.time_format);
  if (plain.marks.decimal == '.' && !plain.marks.thousands && !hides_dates) return EP_OK;
  if (hides_dates) *plain.time_format = 0;
  plain.marks = (ep_marks){'.', 0};
  return EP_UPLOAD(device, a->notation, &plain, 1);
}

// The words that the steps report in follow each other, so that one copy sets or fetches them.
enum { OUTCOME_WORDS = 2, EVIDENCE_WORDS = 2 };

static ep_status prepare_rows(ep_device *device, const ep_row_plan *plan, ep_parse_args *a, bool may_have_slots) {
  const uint64_t rows = a->slot_count = a->rows, words = OUTCOME_WORDS + plan->column_count + EVIDENCE_WORDS;
  uint64_t *outcome;
  a->field_count = plan->field_count;
  a->constant_count = plan->constant_count;
  a->column_count = plan->column_count;
  for (uint32_t k = 0; k < plan->field_count + plan->constant_count; k++) a->has_edge_ids |= plan->fields[k].is_edge_id;
  EP_TRY(EP_HOST_SCRATCH(device, outcome, words));
  memset(outcome, 0, words * sizeof *outcome);
  outcome[0] = UINT64_MAX;
  EP_TRY(EP_UPLOAD(device, a->notation, plan->notation, 1));
  EP_TRY(EP_UPLOAD(device, a->fields, plan->fields, plan->field_count + plan->constant_count));
  EP_TRY(EP_UPLOAD(device, a->first_narrow, outcome, words));
  a->news = a->first_narrow + 1;
  a->evidence = a->first_narrow + OUTCOME_WORDS;
  EP_TRY(EP_SCRATCH(device, a->ops, rows));
  EP_TRY(EP_SCRATCH(device, a->faulty, rows));
  EP_TRY(EP_SCRATCH(device, a->faults, rows));
  EP_TRY(EP_SCRATCH(device, a->hashes, rows));
  EP_TRY(EP_FILLED(device, a->ids, 0, 2 * rows));
  if (may_have_slots && rows * plan->column_count > a->size) EP_TRY(give_slots_to_long_rows(device, a));
  EP_TRY(EP_SCRATCH(device, a->cells, a->slot_count * plan->column_count));
  EP_TRY(EP_SCRATCH(device, a->nulls, a->slot_count * plan->column_count));
  if (!plan->constant_count || !rows) return EP_OK;
  EP_TRY(EP_SCRATCH(device, a->of_constants, 1));
  EP_TRY(ep_copy(device, a->constants, plan->constants.at, plan->constants.length));
  ep_parse_args of_constants = *a;
  EP_TRY(with_plain_marks(device, plan, &of_constants));
  return ep_run_take_constants(device, rows, &of_constants);
}

ep_status ep_prepare_parse(ep_device *device, const ep_row_plan *plan, ep_parse_args *a) {
  return prepare_rows(device, plan, a, false);
}

ep_status ep_fetch_outcome(ep_device *device, const ep_parse_args *a, ep_parse_outcome *outcome) {
  uint64_t *words;
  EP_TRY(EP_DOWNLOAD(device, words, a->first_narrow, OUTCOME_WORDS + a->column_count + EVIDENCE_WORDS));
  *outcome = (ep_parse_outcome){words[0], words[1], words + OUTCOME_WORDS};
  return EP_OK;
}

ep_status ep_finish_parse(ep_device *device, const ep_row_plan *plan, const ep_parse_args *a,
                          const ep_parse_outcome *outcome, ep_parsed_slice *parsed) {
  *parsed = (ep_parsed_slice){.evidence = outcome->evidence,
                              .narrow_row = outcome->narrow_row,
                              .faults = a->faults,
                              .faulty = a->faulty,
                              .hashes = a->hashes,
                              .slots = a->slots};
  if (outcome->has_news && a->constant_count) {
    ep_parse_args of_constants = *a;
    EP_TRY(with_plain_marks(device, plan, &of_constants));
    EP_TRY(ep_run_weigh_constants(device, a->rows, &of_constants));
  }
  if (outcome->has_news)
    EP_TRY(ep_fetch(device, parsed->evidence, a->evidence, (a->column_count + EVIDENCE_WORDS) * sizeof *a->evidence));
  EP_TRY(describe_rows(device, a, plan, &parsed->rows));
  return plan->prefixes[0].length || plan->prefixes[1].length ? prefix_ids(device, plan, &parsed->rows) : EP_OK;
}

ep_status ep_parse_rows(ep_device *device, const ep_scanned_slice *scanned, const ep_row_plan *plan,
                        ep_parsed_slice *parsed) {
  ep_parse_args a = ep_parse_args_of(scanned, plan);
  ep_parse_outcome outcome;
  EP_TRY(prepare_rows(device, plan, &a, true));
  EP_TRY(ep_run_parse_row(device, a.rows, &a));
  EP_TRY(ep_fetch_outcome(device, &a, &outcome));
  if (outcome.has_news) EP_TRY(ep_run_weigh_row(device, a.rows, &a));
  return ep_finish_parse(device, plan, &a, &outcome, parsed);
}

ep_status ep_fetch_lines(ep_device *device, const ep_scanned_slice *scanned, ep_selection rows, uint64_t **lines,
                         ep_column *texts) {
  ep_line_args a = {.tiles = scanned->tiles, .rows = rows.positions};
  EP_TRY(EP_SCRATCH(device, a.lines, rows.count));
  EP_TRY(EP_SCRATCH(device, a.texts, rows.count));
  EP_TRY(ep_run_find_line(device, rows.count, &a));
  EP_TRY(EP_DOWNLOAD(device, *lines, a.lines, rows.count));
  return ep_download_column(device, (ep_column){.cells = a.texts, .bytes = (uint8_t *)a.tiles.text}, rows.count, texts);
}
