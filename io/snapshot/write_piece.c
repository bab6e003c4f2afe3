#include "io/snapshot/write_piece.h"

#include <math.h>

#include "io/snapshot/layout.h"

ep_status ep_create_piece(const ep_filling *filling) {
  ep_h5 *h5 = filling->h5;
  const ep_array_layout *layout = &filling->layout;
  const ep_path whole = ep_member_path(filling->piece.group, filling->piece.path);
  const char *path = whole.text;
  const hid_t properties = H5Pcreate(H5P_DATASET_CREATE), type = ep_element_type(layout->element);
  if (layout->count) {
    // HDF5 reads the all-ones code as the fill value: NaN is wanted there, but an integer needs every code.
    const double nan = NAN;
    ep_h5_ok(h5, H5Pset_chunk(properties, 1, (hsize_t[]){layout->chunk_values}), path);
    ep_h5_ok(h5, H5Pset_fill_value(properties, H5T_NATIVE_DOUBLE, layout->element >= EP_F32 ? &nan : NULL), path);
    // "Optional" only lets the dataset be created without the plugin; no chunk skips the filter.
    if (layout->codec.kind != EP_PORTABLE)
      ep_h5_ok(h5, H5Pset_filter(properties, EP_BLOCK_FILTER, H5Z_FLAG_OPTIONAL, 0, NULL), path);
    else if (layout->element == EP_F64)
      ep_h5_ok(h5, H5Pset_scaleoffset(properties, H5Z_SO_FLOAT_DSCALE, (int)layout->decimals), path);
    else if (layout->element != EP_F32)
      ep_h5_ok(h5, H5Pset_scaleoffset(properties, H5Z_SO_INT, H5Z_SO_INT_MINBITS_DEFAULT), path);
    ep_h5_ok(h5, H5Pset_fletcher32(properties), path);
  }
  const hid_t space = H5Screate_simple(1, (hsize_t[]){layout->count}, NULL);
  ep_h5_drop(h5, H5Dcreate2(h5->file, path, type, space, h5->links, properties, H5P_DEFAULT));
  ep_h5_drop(h5, space);
  ep_h5_drop(h5, properties);
  return h5->status;
}

// Two rounds take turns.
typedef struct {
  ep_porters *porters;
  ep_filling *fillings;
  uint64_t count, round_chunks; // of each filling
  hid_t datasets[EP_MOST_FILLINGS];
  ep_encoded rooms[2][EP_MOST_FILLINGS];
  ep_cargo cargoes[2][EP_MOST_FILLINGS];
} pipeline;

static uint64_t chunks_from(const pipeline *p, const ep_filling *f, uint64_t first_chunk) {
  const uint64_t all = ep_ceil_div(f->count, EP_CHUNK_VALUES);
  return ep_min(p->round_chunks, all - ep_min(all, first_chunk));
}

static ep_status make_room(pipeline *p, uint64_t k) {
  ep_device *device = p->porters->device;
  ep_filling *f = &p->fillings[k];
  EP_TRY(EP_HOST_SCRATCH(device, f->hashes, ep_ceil_div(f->count, EP_CHUNK_VALUES)));
  for (uint64_t turn = 0; turn < 2; turn++) {
    const uint64_t chunks = chunks_from(p, f, turn * p->round_chunks);
    ep_cargo *cargo = &p->cargoes[turn][k];
    EP_TRY(ep_make_chunk_room(device, &f->layout, chunks, &p->rooms[turn][k]));
    *cargo = (ep_cargo){.h5 = f->h5, .path = f->piece.path, .layout = &f->layout, .bytes = p->rooms[turn][k].bytes};
    EP_TRY(EP_HOST_SCRATCH(device, cargo->chunks, chunks));
    EP_TRY(EP_HOST_SCRATCH(device, cargo->addresses, chunks));
  }
  return EP_OK;
}

static ep_status encode(const pipeline *p, const ep_filling *f, uint64_t first_chunk, const ep_encoded *room) {
  const uint64_t first = first_chunk * EP_CHUNK_VALUES;
  if (first >= f->count) return EP_OK;
  return ep_encode_chunks(p->porters->device, &f->layout,
                          (const uint8_t *)f->values + first * ep_element_memory(f->layout.element),
                          ep_min(f->count - first, p->round_chunks * EP_CHUNK_VALUES), room);
}

static ep_status allot(const pipeline *p, uint64_t k, uint64_t first_chunk, const ep_encoded *room, ep_cargo *cargo) {
  const ep_filling *f = &p->fillings[k];
  cargo->count = chunks_from(p, f, first_chunk);
  cargo->size = 0;
  if (cargo->count == 0) return EP_OK;
  cargo->hashes = f->hashes + first_chunk;
  EP_TRY(ep_fetch(p->porters->device, cargo->chunks, room->chunks, cargo->count * sizeof *cargo->chunks));
  for (uint64_t c = 0; c < cargo->count; c++) {
    ep_h5_chunk stored = {.first = f->first + (first_chunk + c) * EP_CHUNK_VALUES,
                          .size = cargo->chunks[c].size + EP_CHUNK_CHECKSUM,
                          .filter_mask = ep_filter_mask(&f->layout, &cargo->chunks[c])};
    ep_h5_allot_chunk(f->h5, p->datasets[k], &stored);
    EP_TRY(f->h5->status);
    cargo->addresses[c] = stored.address;
    cargo->size += ep_chunk_room(cargo->chunks[c].size);
  }
  return EP_OK;
}

static ep_status run_rounds(pipeline *p) {
  uint64_t longest = 0;
  for (uint64_t k = 0; k < p->count; k++) {
    EP_TRY(p->fillings[k].h5->status);
    EP_TRY(make_room(p, k));
    longest = ep_max(longest, ep_ceil_div(p->fillings[k].count, EP_CHUNK_VALUES));
  }
  for (uint64_t first = 0, turn = 0; first < longest; first += p->round_chunks, turn ^= 1) {
    for (uint64_t k = 0; k < p->count; k++) EP_TRY(encode(p, &p->fillings[k], first, &p->rooms[turn][k]));
    for (uint64_t k = 0; k < p->count; k++) EP_TRY(allot(p, k, first, &p->rooms[turn][k], &p->cargoes[turn][k]));
    EP_TRY(ep_start_writing_chunks(p->porters, p->cargoes[turn], p->count));
  }
  return EP_OK;
}

ep_status ep_fill_pieces(ep_porters *porters, ep_filling *fillings, uint64_t count, uint64_t round_bytes) {
  if (!count) return EP_OK;
  const ep_array_layout whole = ep_make_layout(fillings->layout.element, fillings->layout.codec, EP_CHUNK_VALUES);
  pipeline p = {porters, fillings, count, .round_chunks = ep_ceil_div(round_bytes, count * ep_largest_chunk(&whole))};
  for (uint64_t k = 0; k < count; k++) {
    const ep_filling *f = &fillings[k];
    p.datasets[k] = H5Dopen2(f->h5->file, ep_member_path(f->piece.group, f->piece.path).text, H5P_DEFAULT);
    ep_h5_ok(f->h5, p.datasets[k], f->piece.path);
  }
  ep_status status = ep_wait_for_porters(porters, run_rounds(&p));
  for (uint64_t k = 0; k < count; k++) {
    ep_h5 *h5 = fillings[k].h5;
    if (status != EP_OK) h5->status = status; // so that the first message stays
    ep_h5_drop(h5, p.datasets[k]);
    status = h5->status;
  }
  return status;
}

ep_status ep_seal_piece(ep_device *device, ep_filling *f) {
  f->piece.hash = ep_visit_chunk_hashes(device, f->h5, &f->piece, &f->layout, &f->hashes);
  return f->h5->status;
}

ep_status ep_write_pieces(ep_porters *porters, ep_filling *fillings, uint64_t count, uint64_t round_bytes) {
  for (uint64_t k = 0; k < count; k++) EP_TRY(ep_create_piece(&fillings[k]));
  EP_TRY(ep_fill_pieces(porters, fillings, count, round_bytes));
  for (uint64_t k = 0; k < count; k++) EP_TRY(ep_seal_piece(porters->device, &fillings[k]));
  return EP_OK;
}
