#include "src/read/block.h"

#include "io/input/binding/bad_row_words.h"

ep_status ep_show_row(const ep_row_block *b, uint32_t row, uint64_t *line, ep_excerpt *text) {
  ep_selection one = {.count = 1};
  ep_shown_rows shown;
  EP_TRY(EP_UPLOAD(b->input->device, one.positions, &row, 1));
  EP_TRY(b->input->format->show(b->input, one, &shown));
  *line = b->first_line + shown.lines[0];
  *text = ep_excerpt_of(
      ep_hide_left_out(b->dialect, b->binding, ep_cell_text(shown.texts.cells[0], shown.texts.bytes), EP_NO_FAULT));
  return EP_OK;
}
