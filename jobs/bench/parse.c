// One slice of a payments log, from text on the device to columns, beside the copy that brings it there.
#include <stdlib.h>

#include "jobs/bench/bench.h"
#include "kernels/parse/parse.h"
#include "src/generate/generate.h"

enum { EVENTS = 1 << 20, COPIES = 4, TIME = 0, AMOUNT = 1, COLUMNS = 3 };

typedef struct {
  ep_device *device;
  ep_slice slice;
  ep_syntax syntax;
  ep_buffer pinned;
  ep_encoded_round drawn;
  ep_parsed_slice parsed;
} subject;

static ep_status run_copy(void *context) {
  const subject *s = context;
  return ep_copy(s->device, s->slice.text, s->pinned.data, s->slice.size);
}

static ep_status run_parse(void *context) {
  static const ep_field_plan fields[] = {
      {.role = EP_ROLE_OP},
      {.role = EP_ROLE_SRC, .reading.type.kind = EP_INT64, .can_widen = true},
      {.role = EP_ROLE_DST, .reading.type.kind = EP_INT64, .can_widen = true},
      {.role = EP_ROLE_VALUE, .column = 0, .reading.type.kind = EP_INT64, .can_widen = true},
      {.role = EP_ROLE_VALUE, .column = 1, .reading.type.kind = EP_FLOAT64, .can_widen = true},
      {.role = EP_ROLE_VALUE, .column = 2, .reading.type.kind = EP_STRING, .can_widen = true}};
  static const ep_notation notation = {.marks = {'.', 0}};
  subject *s = context;
  ep_scanned_slice scanned;
  EP_TRY(ep_scan_quotes(s->device, s->slice, s->syntax, &scanned));
  EP_TRY(ep_find_rows(s->device, &scanned, EP_ROW_START));
  return ep_parse_rows(s->device, &scanned,
                       &(ep_row_plan){.fields = fields,
                                      .field_count = sizeof fields / sizeof *fields,
                                      .column_count = COLUMNS,
                                      .notation = &notation},
                       &s->parsed);
}

// The last copy of the text, against the C library's reading of it.
static ep_status check(ep_bench *b, const subject *s, char *text, uint64_t events) {
  const ep_rows *rows = &s->parsed.rows;
  const uint64_t first = (COPIES - 1) * events;
  uint64_t *ids, *times, *amounts;
  uint8_t *ops;
  EP_TRY(ep_expect(b, rows->count == COPIES * events, "the number of rows"));
  EP_TRY(EP_DOWNLOAD(b->device, ops, rows->ops + first, events));
  EP_TRY(EP_DOWNLOAD(b->device, ids, rows->ids.cells + 2 * first, 2 * events));
  EP_TRY(EP_DOWNLOAD(b->device, times, rows->columns[TIME].cells + first, events));
  EP_TRY(EP_DOWNLOAD(b->device, amounts, rows->columns[AMOUNT].cells + first, events));
  for (uint64_t i = 0; i < events; i++, text = strchr(text, '\n') + 1)
    EP_TRY(ep_expect(b,
                     ops[i] == (*text == 'i' ? EP_INSERT : EP_DELETE) &&
                         ids[2 * i] == strtoull(strchr(text, ',') + 1, &text, 10) &&
                         ids[2 * i + 1] == strtoull(text + 1, &text, 10) && times[i] == strtoull(text + 1, &text, 10) &&
                         amounts[i] == ep_as_bits(strtod(text + 1, &text)),
                     "a row"));
  return EP_OK;
}

static ep_status run_suite(ep_bench *b, subject *s) {
  const ep_log_shape log = {.kind = EP_PAYMENTS, .events = 100000000, .scale = 23, .seed = 1, .delete_percent = 10};
  const uint64_t events = (uint64_t)EVENTS >> b->shrink;
  ep_samples seconds;
  char *text;
  EP_TRY(ep_draw_log_text(b->device, &log, events, &s->drawn));
  const uint64_t size = s->drawn.text_size;
  EP_TRY(EP_HOST_SCRATCH(b->device, text, size + 1));
  EP_TRY(ep_fetch(b->device, text, s->drawn.text.data, size));
  text[size] = 0;
  s->slice.owned = s->slice.size = COPIES * size;
  EP_TRY(ep_buffer_resize(b->device, &s->pinned, s->slice.size));
  for (uint64_t k = 0; k < COPIES; k++) memcpy((uint8_t *)s->pinned.data + k * size, text, size);
  EP_TRY(EP_SCRATCH(b->device, s->slice.text, ep_text_room(s->slice.size)));
  EP_TRY(ep_time_runs(b, run_copy, s, &seconds));
  ep_put_rate(b, "copy from the host", "GB/s", 1e-9 * (double)s->slice.size, &seconds);
  const ep_syntax syntaxes[] = {ep_plain_syntax(','),
                                {.delimiter = ',', .quote = '\'', .comment = '#', .escapes = true}};
  for (int k = 0; k < 2; k++) {
    s->syntax = syntaxes[k];
    EP_TRY(ep_time_runs(b, run_parse, s, &seconds));
    ep_put_rate(b, k ? "with text flags" : "edgepack", "GB/s", 1e-9 * (double)s->slice.size, &seconds);
    EP_TRY(run_parse(s));
    EP_TRY(check(b, s, text, events));
  }
  return EP_OK;
}

ep_status ep_bench_parse(ep_bench *b) {
  subject s = {.device = b->device, .pinned.memory = EP_PINNED_MEMORY};
  const ep_status status = ep_start_case(b, "payments") ? run_suite(b, &s) : EP_OK;
  ep_buffer_free(b->device, &s.pinned);
  ep_free_round(b->device, &s.drawn);
  return status;
}
