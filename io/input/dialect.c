#include "io/input/dialect.h"

#include <inttypes.h>

ep_head ep_head_of(const ep_input *input) {
  const ep_input_facts *facts = &input->facts;
  const uint8_t *text = input->buffers->head.data;
  ep_head head = {.text = text, .size = facts->head_size, .line = 1, .whole = facts->head_size < EP_HEAD_BYTES};
  while (ep_starts_with_bom((ep_text){text + head.at, (uint32_t)(head.size - head.at)})) head.at += 3;
  return head;
}

ep_status ep_start_dialect(const ep_input *input, ep_named_input named, const ep_input_options *options,
                           ep_dialect *d) {
  const ep_input_facts *facts = &input->facts;
  *d = (ep_dialect){.name = ep_shown_name(named.name),
                    .row_word = "line",
                    .preamble_hash = ep_hash_partitions(named),
                    .is_text = facts->is_text,
                    .needs_line_end = (facts->is_pipe && !facts->is_compressed && !options->no_final_newline) ||
                                      (options->is_growing && facts->is_text && !facts->sliceable && !named.is_list),
                    .unread = *facts->unread.text ? facts->unread.text : NULL,
                    .op_like = -1};
  memcpy(d->kinds, facts->kinds, sizeof d->kinds);
  return ep_find_partitions(input->device, named, &d->partitions);
}

ep_status ep_finish_dialect(const ep_head *head, ep_dialect *d, ep_error *error) {
  if (!head->whole && head->at > EP_HEAD_BYTES - EP_MAX_LINE_BYTES)
    return EP_FAIL(error,
                   "%s: more than 4 MiB of comments, blank and skipped lines stand before the data, which is the limit",
                   d->name);
  if (d->needs_line_end && head->whole && head->at == head->size && head->size &&
      !ep_is_line_end(head->text[head->size - 1]))
    return EP_MISUSE(error, "%s, line %" PRIu64 ": " EP_CUT_OFF_CAUSE "; " EP_CUT_OFF_CURE, d->name, head->line);
  d->data = *head;
  d->data_offset = d->is_text ? head->at : 0;
  d->first_line = d->is_text ? head->line : 1; // a table's lines are its rows
  d->preamble_hash = ep_hash_bytes(head->text, head->at, d->preamble_hash);
  return EP_OK;
}

ep_status ep_add_field(ep_device *device, ep_text name, ep_dialect *d) {
  if (d->field_count == EP_MAX_FIELDS)
    return EP_FAIL(device->error, "%s has more than %d columns, which is the limit%s", d->name, EP_MAX_FIELDS,
                   d->is_json ? "; list those that you want in --keep" : "");
  if (name.length > EP_MAX_NAME_BYTES || !ep_is_utf8(name))
    return EP_FAIL(device->error, "%s: the name '%s' is %s; correct it%s", d->name, ep_excerpt_of(name).text,
                   name.length > EP_MAX_NAME_BYTES ? "longer than 1024 bytes, which is the limit" : "not UTF-8",
                   d->is_json && name.length <= EP_MAX_NAME_BYTES ? ", or pass --encoding" : "");
  d->header.count = ++d->field_count;
  return ep_lasting_text(device, &d->header.items[d->field_count - 1], "%.*s", (int)name.length, (const char *)name.at);
}

const char *ep_header_name(const ep_dialect *d, const ep_input_options *options, uint32_t field) {
  return d->is_debezium && field == 0 ? d->header.items[0] : ep_rename_field(options, d->header.items[field]);
}
