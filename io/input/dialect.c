#include "io/input/dialect.h"

#include <inttypes.h>

ep_head ep_head_of(const ep_input *input) {
  const ep_input_facts *facts = &input->facts;
  const uint8_t *text = input->buffers->head.data;
  ep_head head = {.text = text, .size = facts->head_size, .line = 1, .whole = facts->head_size < EP_HEAD_BYTES};
  while (ep_starts_with_bom((ep_text){text + head.at, (uint32_t)(head.size - head.at)})) head.at += 3;
  return head;
}

void ep_start_dialect(const ep_input *input, const char *name, const ep_input_options *options, ep_dialect *d) {
  const ep_input_facts *facts = &input->facts;
  *d = (ep_dialect){.name = name,
                    .is_text = facts->is_text,
                    .needs_line_end = facts->is_pipe && !facts->is_compressed && !options->no_final_newline,
                    .unread = *facts->unread.text ? facts->unread.text : NULL,
                    .op_like = -1};
  memcpy(d->kinds, facts->kinds, sizeof d->kinds);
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
  d->preamble_hash = ep_hash_bytes(head->text, head->at, 0);
  return EP_OK;
}
