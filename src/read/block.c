#include "src/read/block.h"

#include "io/input/binding/bad_row_words.h"

ep_text ep_original_row(const ep_row_block *b, const ep_shown_rows *shown, uint64_t k, ep_text otherwise) {
  if (!shown->originals.cells || ep_leaves_out(b->dialect, b->binding)) return otherwise;
  return ep_cell_text(shown->originals.cells[k], shown->originals.bytes);
}

ep_status ep_show_row(const ep_row_block *b, uint32_t row, uint64_t *line, ep_excerpt *text) {
  ep_selection one = {.count = 1};
  ep_shown_rows shown;
  EP_TRY(EP_UPLOAD(b->input->device, one.positions, &row, 1));
  EP_TRY(b->input->format->show(b->input, one, &shown));
  *line = b->first_line + shown.lines[0];
  const ep_text fields = ep_cell_text(shown.texts.cells[0], shown.texts.bytes);
  *text = ep_excerpt_of(ep_original_row(b, &shown, 0, ep_hide_left_out(b->dialect, b->binding, fields, EP_NO_FAULT)));
  return EP_OK;
}
