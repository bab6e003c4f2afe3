#include "io/snapshot/read_piece.h"

#include "io/snapshot/layout.h"

enum { ROUNDS = 4, LEAST_ROUND_CHUNKS = 1024 };

typedef struct {
  ep_h5 *h5;
  const char *path;
  hid_t dataset;
  ep_array_layout layout;
  uint64_t *hashes;
  ep_cargo cargoes[ROUNDS];
} open_piece;

static void read_layout(open_piece *p, const ep_piece *piece) {
  p->layout = ep_make_layout(piece->element, (ep_codec){0}, piece->count);
  const hid_t type = H5Dget_type(p->dataset), properties = H5Dget_create_plist(p->dataset);
  hsize_t chunk_values = 0;
  if (H5Tequal(type, ep_element_type(piece->element)) <= 0 ||
      ep_h5_length(p->h5, p->dataset, p->path) != piece->count || H5Pget_chunk(properties, 1, &chunk_values) != 1 ||
      chunk_values != p->layout.chunk_values)
    ep_h5_damaged(p->h5, p->path, "its type, length or chunks are not the ones that graph.h5 records");
  unsigned parameters[2] = {0};
  if (H5Pget_filter2(properties, 0, NULL, NULL, NULL, 0, NULL, NULL) == EP_BLOCK_FILTER)
    p->layout.codec.kind = EP_SMALLEST;
  else if (piece->element == EP_F64)
    ep_h5_ok(p->h5,
             H5Pget_filter_by_id2(properties, H5Z_FILTER_SCALEOFFSET, NULL, &(size_t){2}, parameters, 0, NULL, NULL),
             p->path);
  p->layout.decimals = parameters[1] & 0xFF;
  ep_h5_drop(p->h5, properties);
  ep_h5_drop(p->h5, type);
}

static ep_status find_chunks(ep_device *device, const open_piece *p, uint64_t first, uint64_t count, ep_cargo *cargo) {
  *cargo = (ep_cargo){p->h5, p->path, &p->layout, .count = count, .hashes = p->hashes + first};
  EP_TRY(EP_HOST_SCRATCH(device, cargo->chunks, count));
  EP_TRY(EP_HOST_SCRATCH(device, cargo->addresses, count));
  for (uint64_t k = 0; k < count; k++) {
    ep_h5_chunk stored = {.first = (first + k) * EP_CHUNK_VALUES};
    ep_chunk *chunk = &cargo->chunks[k];
    ep_h5_find_chunk(p->h5, p->dataset, p->path, &stored);
    *chunk = (ep_chunk){.offset = cargo->size,
                        .size = stored.size - EP_CHUNK_CHECKSUM,
                        .bare = p->layout.codec.kind == EP_PORTABLE &&
                                (stored.filter_mask == EP_SKIP_SCALE_OFFSET || p->layout.element == EP_F32)};
    if (chunk->size > ep_largest_chunk(&p->layout) || stored.filter_mask != ep_filter_mask(&p->layout, chunk))
      ep_h5_damaged(p->h5, p->path, "a chunk doesn't match its hash");
    EP_TRY(p->h5->status);
    cargo->addresses[k] = stored.address;
    cargo->size += ep_chunk_room(chunk->size);
  }
  return EP_SCRATCH(device, cargo->bytes, cargo->size);
}

// The next round's chunks are found while this one's are read. `a` is for the whole range.
static ep_status read_rounds(ep_porters *porters, open_piece *p, uint64_t first_chunk, ep_codec_args a) {
  ep_device *device = porters->device;
  const uint64_t chunks = ep_ceil_div(a.skipped + a.count, EP_CHUNK_VALUES),
                 each = ep_max(ep_ceil_div(chunks, ROUNDS), LEAST_ROUND_CHUNKS),
                 width = a.narrow ? sizeof(uint32_t) : ep_element_memory(a.layout.element);
  EP_TRY(ep_wait(device)); // kernels may still be using this scratch
  for (uint64_t done = 0; done < chunks; done += each) {
    EP_TRY(find_chunks(device, p, first_chunk + done, ep_min(each, chunks - done), &p->cargoes[done / each]));
    EP_TRY(ep_start_reading_chunks(porters, &p->cargoes[done / each]));
  }
  EP_TRY(ep_wait_for_porters(porters, EP_OK));
  uint64_t left = a.count;
  for (const ep_cargo *cargo = p->cargoes; left; cargo++, left -= a.count, a.skipped = 0) {
    a.count = ep_min(left, cargo->count * EP_CHUNK_VALUES - a.skipped);
    a.encoded = (ep_encoded){.count = cargo->count, .bytes = cargo->bytes};
    EP_TRY(EP_UPLOAD(device, a.encoded.chunks, cargo->chunks, cargo->count));
    EP_TRY(ep_decode_chunks(device, &a));
    a.values = (uint8_t *)a.values + a.count * width;
  }
  return EP_OK;
}

static ep_status read_values(ep_porters *porters, open_piece *p, const ep_piece *piece, uint64_t first,
                             ep_codec_args a) {
  ep_device *device = porters->device;
  uint64_t faults;
  read_layout(p, piece);
  EP_TRY(EP_HOST_SCRATCH(device, p->hashes, ep_ceil_div(piece->count, EP_CHUNK_VALUES)));
  if (ep_visit_chunk_hashes(device, p->h5, piece, &p->layout, &p->hashes) != piece->hash)
    ep_h5_damaged(p->h5, p->path, "its hash is not the one that graph.h5 records");
  EP_TRY(p->h5->status);
  a.layout = p->layout;
  a.skipped = first % EP_CHUNK_VALUES;
  EP_TRY(EP_FILLED(device, a.faults, 0, 1));
  EP_TRY(ep_wait_for_porters(porters, read_rounds(porters, p, first / EP_CHUNK_VALUES, a)));
  EP_TRY(ep_fetch(device, &faults, a.faults, sizeof faults));
  if (faults) ep_h5_damaged(p->h5, p->path, "a chunk doesn't match its checksum");
  return EP_OK;
}

ep_status ep_read_piece(ep_porters *porters, ep_h5 *h5, const ep_piece *piece, uint64_t first, uint64_t count,
                        bool narrow, void *values) {
  ep_device *device = porters->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const ep_path path = ep_member_path(piece->group, piece->path);
  open_piece p = {.h5 = h5, .path = path.text, .dataset = H5Dopen2(h5->file, path.text, H5P_DEFAULT)};
  const ep_status status =
      ep_h5_ok(h5, p.dataset, p.path)
          ? read_values(porters, &p, piece, first, (ep_codec_args){.values = values, .count = count, .narrow = narrow})
          : EP_OK;
  ep_h5_drop(h5, p.dataset);
  ep_rewind_scratch(device, mark);
  return status != EP_OK ? status : h5->status;
}
