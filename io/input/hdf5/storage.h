// Whether all of an input dataset's values are there to be read. HDF5 gives a fill value, and no error, for any that
// aren't.
#pragma once

#include "io/hdf5/h5.h"
#include "io/system/stamp.h"

// A failure stays in `h5`. With a `stamp`, the values are not looked at, and it gets every file that holds some.
void ep_check_storage(ep_h5 *h5, hid_t dataset, const char *name, ep_stamp *stamp);
