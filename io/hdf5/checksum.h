// The checksum that ends HDF5's records, which the library doesn't offer: Bob Jenkins's lookup3, with a seed of 0.
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool ep_h5_ends_with_its_checksum(const uint8_t *record, uint64_t size);
