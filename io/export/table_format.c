#include "io/export/table_format.h"

ep_status ep_make_parts(ep_encoded_round *round, uint64_t count, ep_error *error) {
  EP_TRY(ep_reserve_members(&round->parts, count, error));
  for (uint64_t k = 0; k < count; k++) ep_parts_of(round)[k].size = 0;
  round->part_count = count;
  return EP_OK;
}

uint64_t ep_encoded_size(const ep_encoded_round *round) {
  uint64_t size = round->text_size;
  for (uint64_t k = 0; k < round->part_count; k++) size += ep_parts_of(round)[k].size;
  return size;
}

void ep_free_round(ep_device *device, ep_encoded_round *round) {
  ep_free_with_members(&round->parts);
  ep_buffer_free(device, &round->text);
}

ep_status ep_reserve_staging(ep_table_encoder *e, uint64_t tasks, uint64_t piece_bytes) {
  e->staging.memory = EP_PINNED_MEMORY;
  return ep_buffer_reserve(e->device, &e->staging, ep_min(tasks, (uint64_t)e->threads) * piece_bytes, 0);
}

void ep_free_encoder(ep_table_encoder *e) {
  ep_buffer_free(e->device, &e->staging);
  for (int k = 0; k < e->threads; k++) {
    ep_free_compressor(&e->workers[k].compressor);
    for (int spare = 0; spare < 2; spare++) ep_free_bytes(&e->workers[k].spare[spare]);
  }
}
