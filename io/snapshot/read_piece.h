// Reading a range of a piece onto the device.
#pragma once

#include "io/snapshot/piece.h"
#include "io/snapshot/porters.h"

// Decodes elements [first, first + count), and fails unless they are what was written. A piece of 64-bit
// integers can be read `narrow`: as uint32, with UINT32_MAX for those that don't fit.
ep_status ep_read_piece(ep_porters *porters, ep_h5 *h5, const ep_piece *piece, uint64_t first, uint64_t count,
                        bool narrow, void *values);
