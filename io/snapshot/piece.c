#include "io/snapshot/piece.h"

#include <xxhash.h>

#include "io/hdf5/small_values.h"
#include "io/snapshot/layout.h"

const char *const ep_element_names[] = {"uint8", "bool",   "int8",    "int16",   "int32",
                                        "int64", "uint64", "float32", "float64", NULL};

hid_t ep_element_type(ep_element element) {
  const hid_t types[] = {H5T_STD_U8LE,  H5T_STD_U8LE,  H5T_STD_I8LE,   H5T_STD_I16LE, H5T_STD_I32LE,
                         H5T_STD_I64LE, H5T_STD_U64LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE};
  return types[element];
}

uint64_t ep_visit_chunk_hashes(ep_device *device, ep_h5 *h5, const ep_piece *piece, const ep_array_layout *layout,
                               uint64_t **hashes) {
  const uint64_t count = ep_ceil_div(layout->count, EP_CHUNK_VALUES);
  ep_field_table(&(ep_fields){h5, device, 0},
                 ep_member_path(ep_member_path(piece->group, "/shards/chunk_hashes").text, piece->path).text,
                 H5T_NATIVE_UINT64, count, 1, hashes);
  return XXH3_64bits_withSeed(*hashes, count * sizeof **hashes, layout->count << 8 | layout->decimals);
}
