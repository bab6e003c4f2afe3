// A piece is created, filled with runs of whole chunks, perhaps by several ranks in turn, and sealed.
#pragma once

#include "io/snapshot/piece.h"
#include "io/snapshot/porters.h"

enum { EP_MOST_FILLINGS = 8 };

// Values on the device for a piece, from its element `first`.
typedef struct {
  ep_h5 *h5;
  ep_piece piece;
  ep_array_layout layout;
  const void *values;
  uint64_t first, count;
  uint64_t *hashes; // of their chunks, in the host's scratch, once they are written
} ep_filling;

ep_status ep_create_piece(const ep_filling *filling);
// Writes to different files at once. The device encodes `round_bytes` at a time, while the last round is written.
ep_status ep_fill_pieces(ep_porters *porters, ep_filling *fillings, uint64_t count, uint64_t round_bytes);
// The hashes are those of all chunks. It sets the piece's.
ep_status ep_seal_piece(ep_device *device, ep_filling *filling);
// All three.
ep_status ep_write_pieces(ep_porters *porters, ep_filling *fillings, uint64_t count, uint64_t round_bytes);
