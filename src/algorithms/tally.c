#include "src/algorithms/tally.h"

ep_status ep_tally_labels(ep_device *device, ep_label_tally *t) {
  EP_TRY(ep_cut_strips(device, &t->rows, &t->strips));
  EP_TRY(EP_FILLED(device, t->slots, 0xFF, t->strips * EP_TALLY_SLOTS));
  EP_TRY(EP_FILLED(device, t->sums, 0, t->strips * EP_TALLY_SLOTS));
  EP_TRY(EP_FILLED(device, t->choices, 0, t->rows.count));
  return ep_run_tally_strip(device, t->strips, t);
}
