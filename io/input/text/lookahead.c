#include "io/input/text/lookahead.h"

// It takes only a part of the limit, since the graph may soon need all that it holds.
enum { LOOKED_BACK_BYTES = 4096, PARTS_OF_LIMIT = 8 };

static ep_status guess_state(const ep_lookahead *a, uint32_t *state) {
  const ep_slicer *s = a->slicer;
  const uint64_t size = ep_min(LOOKED_BACK_BYTES, a->slice.offset),
                 readable = size + ep_min(EP_MAX_DELIMITER_BYTES, a->slice.size);
  uint8_t text[LOOKED_BACK_BYTES + EP_MAX_DELIMITER_BYTES];
  EP_TRY(
      ep_read_at(s->descriptor, s->plan.name, text, readable, s->data_offset + a->slice.offset - size, a->side.error));
  const ep_tile before = {text, (uint32_t)size, readable, 0};
  *state = EP_ROW_START;
  for (uint32_t at = (uint32_t)ep_whole_lines(text, size); at < size; at++)
    *state = ep_pass_byte(&s->plan.dialect->syntax, &before, at, *state);
  return EP_OK;
}

static ep_status parse_slice(ep_lookahead *a) {
  ep_device *side = &a->side;
  uint32_t state;
  EP_TRY(side->backend->adopt(side));
  EP_TRY(guess_state(a, &state));
  EP_TRY(ep_scan_quotes(side, a->slice, a->slicer->plan.dialect->syntax, &a->scanned));
  EP_TRY(ep_find_rows(side, &a->scanned, state));
  return ep_parse_rows(side, &a->scanned, &a->plan, &a->parsed);
}

// After a failure the caller does the work itself, and meets the failure if it lasts.
static ep_status parse_ahead(void *ahead, uint64_t task, int thread, ep_error *error) {
  ep_lookahead *a = ahead;
  (void)task, (void)thread, (void)error;
  if (!ep_slicer_wait(a->slicer)) return EP_OK;
  const ep_status status = parse_slice(a);
  a->has_results = ep_wait(&a->side) == EP_OK && status == EP_OK;
  a->has_given_up = !a->has_results;
  return EP_OK;
}

static void swap_arenas(ep_arena *used, ep_arena *spare) {
  const ep_arena last = *used;
  *used = *spare;
  *spare = last;
  ep_arena_rewind(used, (ep_arena_mark){0});
}

static void charge_memory(ep_lookahead *a) {
  ep_device *device = a->slicer->device;
  device->held_bytes += a->side.held_bytes - a->charged_bytes;
  device->peak_bytes = ep_max(device->peak_bytes, device->held_bytes);
  a->charged_bytes = a->side.held_bytes;
}

void ep_lookahead_start(ep_lookahead *a, ep_slicer *slicer, const ep_row_plan *plan) {
  const ep_device *device = slicer->device;
  const uint64_t others = device->held_bytes - a->charged_bytes;
  const uint32_t field_count = plan->field_count + plan->constant_count;
  ep_field_plan *fields = NULL;
  if (a->is_running || a->has_given_up || !slicer->input->facts.sliceable || !slicer->ahead.owned) return;
  a->has_given_up = others >= slicer->plan.lookahead_limit;
  if (a->has_given_up) return;
  if (!a->slicer) {
    a->slicer = slicer;
    a->has_given_up = ep_device_open_beside(device, &a->side, &a->error) != EP_OK;
    a->spare_scratch = a->side.scratch;
    a->spare_host_scratch = a->side.host_scratch;
  }
  a->side.most_bytes = ep_min(slicer->plan.lookahead_limit - others, slicer->plan.lookahead_limit / PARTS_OF_LIMIT);
  swap_arenas(&a->side.scratch, &a->spare_scratch);
  swap_arenas(&a->side.host_scratch, &a->spare_host_scratch);
  a->has_given_up = a->has_given_up || EP_HOST_SCRATCH(&a->side, fields, field_count) != EP_OK;
  if (a->has_given_up) return;
  a->plan = *plan;
  a->plan.fields = memcpy(fields, plan->fields, field_count * sizeof *fields);
  a->slice = slicer->ahead;
  a->has_results = false;
  a->is_running = true;
  ep_team_start(&a->team, 1, 1, parse_ahead, a);
}

static void free_side(ep_lookahead *a) {
  if (!a->slicer) return;
  ep_arena_free(&a->spare_scratch);
  ep_arena_free(&a->spare_host_scratch);
  ep_device_close(&a->side);
  charge_memory(a);
  a->slicer = NULL;
}

// By now the batch of any earlier results has been applied.
void ep_lookahead_wait(ep_lookahead *a) {
  if (a->is_running)
    (void)ep_team_wait(&a->team, &(ep_error){0});
  else
    a->has_results = false;
  a->is_running = false;
  if (a->slicer) charge_memory(a);
  if (a->has_given_up) free_side(a);
}

void ep_lookahead_close(ep_lookahead *a) {
  ep_lookahead_wait(a);
  free_side(a);
}
