// One file's piece of an array: a dataset whose chunks the device encodes and decodes, and a hash of each chunk.
#pragma once

#include "io/hdf5/h5.h"
#include "kernels/codec/codec.h"

extern const char *const ep_element_names[];
hid_t ep_element_type(ep_element element);

typedef struct {
  const char *group, *path; // the dataset is at group + path
  ep_element element;
  uint64_t count, hash;
} ep_piece;

// Writes or reads the hashes of its chunks, as the file's mode says, and gives the hash of the whole.
uint64_t ep_visit_chunk_hashes(ep_device *device, ep_h5 *h5, const ep_piece *piece, const ep_array_layout *layout,
                               uint64_t **hashes);

enum { EP_SKIP_SCALE_OFFSET = 1 };

static inline uint32_t ep_filter_mask(const ep_array_layout *layout, const ep_chunk *chunk) {
  return chunk->bare && layout->element != EP_F32 ? EP_SKIP_SCALE_OFFSET : 0;
}
