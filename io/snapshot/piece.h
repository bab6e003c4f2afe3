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

// A piece is created, filled with runs of whole chunks, perhaps by several ranks in turn, and sealed.
ep_status ep_create_piece(ep_h5 *h5, const ep_piece *piece, const ep_array_layout *layout);
// Gives the chunks' hashes, on the host. They pass through `staging`, which is pinned.
ep_status ep_fill_piece(ep_device *device, ep_h5 *h5, const ep_piece *piece, uint64_t first, ep_encoder *encoder,
                        ep_buffer *staging, uint64_t *hashes);
// Sets piece->hash.
ep_status ep_seal_piece(ep_device *device, ep_h5 *h5, ep_piece *piece, const ep_array_layout *layout, uint64_t *hashes);
// All three.
ep_status ep_write_piece(ep_device *device, ep_h5 *h5, ep_piece *piece, ep_encoder *encoder, ep_buffer *staging);

// Decodes elements [first, first + count), and fails unless they are what was written. A piece of 64-bit
// integers can be read `narrow`: as uint32, with UINT32_MAX for those that don't fit.
ep_status ep_read_piece(ep_device *device, ep_h5 *h5, const ep_piece *piece, uint64_t first, uint64_t count,
                        bool narrow, void *values);
