#include "io/input/text/splits.h"

#include <stdlib.h>

#include "io/input/text/lookahead.h"

typedef struct {
  ep_slicer slicer;
  ep_slice slice;
  ep_scanned_slice scanned;
  ep_lookahead ahead;
  bool is_ahead; // it has results for this slice, and their guesses hold so far
} text_state;

const ep_scanned_slice *ep_scanned_text(const ep_input *input) {
  return &((text_state *)input->state)->scanned;
}

ep_status ep_text_start(ep_input *input, const ep_split_plan *plan) {
  text_state *t = input->state = calloc(1, sizeof *t);
  if (!t) return EP_FAIL(input->device->error, "out of host memory while opening %s; ask for more memory", plan->name);
  return ep_slicer_start(&t->slicer, input, plan);
}

ep_status ep_text_fetch(ep_input *input, ep_split_summary *summary) {
  text_state *t = input->state;
  bool last;
  ep_lookahead_wait(&t->ahead);
  EP_TRY(ep_slicer_next(&t->slicer, &t->slice, &last));
  t->is_ahead = t->ahead.has_results && memcmp(&t->slice, &t->ahead.slice, sizeof t->slice) == 0;
  *summary = (ep_split_summary){.length = t->slice.owned, .is_last = last};
  return EP_OK;
}

ep_status ep_text_scan(ep_input *input, ep_split_summary *summary) {
  text_state *t = input->state;
  if (t->is_ahead)
    t->scanned = t->ahead.scanned;
  else
    EP_TRY(ep_scan_quotes(input->device, t->slice, t->slicer.plan.dialect->syntax, &t->scanned));
  summary->change = t->scanned.transition;
  summary->fingerprint = t->scanned.fingerprint;
  summary->fingerprint_ahead = t->scanned.fingerprint_ahead;
  return EP_OK;
}

uint64_t ep_text_advance(uint64_t state, uint64_t change) {
  return ep_apply_transition(change, (uint32_t)state);
}

ep_status ep_text_find_rows(ep_input *input, uint64_t state, uint64_t *lines) {
  text_state *t = input->state;
  t->is_ahead &= t->scanned.tiles.state == state;
  if (!t->is_ahead) EP_TRY(ep_find_rows(input->device, &t->scanned, (uint32_t)state));
  *lines = t->scanned.lines;
  return EP_OK;
}

// Of a plan, only the fields change within an input.
ep_status ep_text_decode(ep_input *input, const ep_row_plan *plan, ep_parsed_slice *parsed) {
  text_state *t = input->state;
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): one is a copy of the other, padding and all
  if (t->is_ahead && memcmp(plan->fields, t->ahead.plan.fields,
                            (plan->field_count + plan->constant_count) * sizeof *plan->fields) == 0) {
    *parsed = t->ahead.parsed;
    input->buffers->splits_decoded_ahead++;
  } else {
    EP_TRY(ep_parse_rows(input->device, &t->scanned, plan, parsed));
  }
  t->is_ahead = false;
  ep_lookahead_start(&t->ahead, &t->slicer, plan);
  return EP_OK;
}

ep_status ep_text_look(ep_input *input, uint64_t first_line, const ep_notation *notation, const ep_rows *rows,
                       ep_field_looks *fields, uint32_t count) {
  return ep_look_at_fields(input->device, ep_scanned_text(input), first_line, notation, rows, fields, count);
}

ep_status ep_text_show(const ep_input *input, ep_selection rows, ep_shown_rows *shown) {
  shown->originals = (ep_column){0};
  return ep_fetch_lines(input->device, ep_scanned_text(input), rows, &shown->lines, &shown->texts);
}

// What has been read in sequence is in part only read ahead.
uint64_t ep_text_consumed(const ep_input *input, uint64_t offset) {
  const ep_slicer *slicer = &((text_state *)input->state)->slicer;
  if (input->facts.sliceable) return slicer->data_offset + offset;
  return input->file ? (uint64_t)((double)input->file->consumed * (double)offset / (double)ep_max(slicer->produced, 1))
                     : 0;
}

void ep_text_close(ep_input *input) {
  text_state *t = input->state;
  t->slicer.readers.is_cancelled = true; // so that its readers end early
  ep_lookahead_close(&t->ahead);
  ep_slicer_stop(&t->slicer);
  free(input->state);
}

ep_status ep_text_fingerprint_starts(ep_input *input, const uint64_t *lengths, uint64_t count,
                                     uint64_t **fingerprints) {
  return ep_fingerprint_starts(input->device, ep_scanned_text(input), lengths, count, fingerprints);
}

ep_status ep_text_find_place(ep_input *input, uint64_t length, ep_text_place *place) {
  const ep_scanned_slice *scanned = ep_scanned_text(input);
  uint8_t around[2] = {0};
  EP_TRY(ep_fetch(input->device, around, scanned->tiles.text + length - 1, 1 + (length < scanned->tiles.size)));
  place->is_at_line_end = ep_is_line_end(around[0]) || ep_is_line_end(around[1]);
  return ep_count_rows_before(input->device, scanned, length, &place->rows_before);
}
