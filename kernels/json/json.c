#include "kernels/json/json.h"

static uint64_t count_lines(const ep_json_args *a) {
  return a->parse.rows >> a->is_debezium;
}

ep_status ep_parse_json(ep_device *device, const ep_scanned_slice *scanned, const ep_row_plan *plan, ep_json_keys keys,
                        bool is_debezium, ep_json_args *a, ep_parsed_slice *parsed) {
  ep_parse_outcome outcome;
  *a = (ep_json_args){.parse = ep_parse_args_of(scanned, plan),
                      .keys = keys,
                      .is_debezium = is_debezium,
                      .marks_absence = plan->marks_absence};
  a->parse.rows <<= is_debezium;
  EP_TRY(EP_UPLOAD(device, a->keys.entries, keys.entries, keys.mask + UINT64_C(1)));
  EP_TRY(ep_prepare_parse(device, plan, &a->parse));
  EP_TRY(EP_SCRATCH(device, a->seen, scanned->rows * ep_json_seen_words(a)));
  EP_TRY(EP_SCRATCH(device, a->has_new_key, scanned->rows));
  EP_TRY(ep_run_parse_json_line(device, scanned->rows, a));
  EP_TRY(ep_fetch_outcome(device, &a->parse, &outcome));
  if (outcome.has_news) EP_TRY(ep_run_weigh_json_line(device, scanned->rows, a));
  return ep_finish_parse(device, plan, &a->parse, &outcome, parsed);
}

ep_status ep_look_at_json(ep_device *device, const ep_json_args *state, const ep_rows *rows, ep_field_looks *fields,
                          uint32_t count) {
  ep_json_args a = *state;
  a.parse.rows = rows->count;
  a.suspects = count;
  EP_TRY(EP_UPLOAD(device, a.looks, fields, count));
  EP_TRY(ep_run_look_at_json_line(device, count_lines(state), &a));
  return ep_fetch(device, fields, a.looks, count * sizeof *fields);
}

ep_status ep_select_new_keys(ep_device *device, const ep_json_args *state, ep_selection *lines) {
  return ep_select(device, state->has_new_key, count_lines(state), lines);
}
