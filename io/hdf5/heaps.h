// HDF5 keeps texts and virtual mappings in global heaps. Those have no checksum, and it walks them unchecked: damage
// there makes it spin or crash.
#pragma once

#include "io/hdf5/h5.h"

// Opens an index to read, and fails unless its heaps are well formed. Close it even if this fails.
ep_status ep_open_index(ep_h5 *h5, const char *path, ep_error *error);
// For a dataset of variable-length strings, which may lie in another file than `h5`. A failure stays in `h5`.
void ep_check_string_heaps(ep_h5 *h5, hid_t dataset, const char *name);
