#include "io/snapshot/piece.h"

#include <math.h>
#include <xxhash.h>

#include "io/hdf5/small_values.h"
#include "io/snapshot/chunk_queue.h"
#include "io/snapshot/layout.h"

enum { CHUNKS_AT_ONCE = 256 };
enum { SKIP_SCALE_OFFSET = 1 }; // a chunk's filter mask

const char *const ep_element_names[] = {"uint8", "bool",   "int8",    "int16",   "int32",
                                        "int64", "uint64", "float32", "float64", NULL};

hid_t ep_element_type(ep_element element) {
  const hid_t types[] = {H5T_STD_U8LE,  H5T_STD_U8LE,  H5T_STD_I8LE,   H5T_STD_I16LE, H5T_STD_I32LE,
                         H5T_STD_I64LE, H5T_STD_U64LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE};
  return types[element];
}

static ep_path hashes_path(const ep_piece *piece) {
  return ep_member_path(ep_member_path(piece->group, "/shards/chunk_hashes").text, piece->path);
}

static uint64_t piece_hash(const ep_array_layout *layout, const uint64_t *chunk_hashes) {
  return XXH3_64bits_withSeed(chunk_hashes, ep_ceil_div(layout->count, EP_CHUNK_VALUES) * sizeof *chunk_hashes,
                              layout->count << 8 | layout->decimals);
}

static uint32_t filter_mask(const ep_array_layout *layout, const ep_chunk *chunk) {
  return chunk->bare && layout->element != EP_F32 ? SKIP_SCALE_OFFSET : 0;
}

ep_status ep_create_piece(ep_h5 *h5, const ep_piece *piece, const ep_array_layout *layout) {
  const ep_path whole = ep_member_path(piece->group, piece->path);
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

typedef struct {
  ep_h5 *h5;
  hid_t dataset;
  const ep_array_layout *layout;
  uint64_t first; // the element that chunk 0 starts with
} chunk_writer;

static bool write_batch(void *context, uint64_t first_chunk, const ep_encoded *batch) {
  const chunk_writer *w = context;
  for (uint64_t k = 0; k < batch->count && w->h5->status == EP_OK; k++) {
    const ep_chunk *chunk = &batch->chunks[k];
    ep_h5_ok(w->h5,
             H5Dwrite_chunk(w->dataset, H5P_DEFAULT, filter_mask(w->layout, chunk),
                            (hsize_t[]){w->first + (first_chunk + k) * EP_CHUNK_VALUES},
                            chunk->size + EP_CHUNK_CHECKSUM, batch->bytes + chunk->offset),
             "a chunk");
  }
  return w->h5->status == EP_OK;
}

ep_status ep_fill_piece(ep_device *device, ep_h5 *h5, const ep_piece *piece, uint64_t first, ep_encoder *encoder,
                        ep_buffer *staging, uint64_t *hashes) {
  chunk_writer w = {h5, H5Dopen2(h5->file, ep_member_path(piece->group, piece->path).text, H5P_DEFAULT),
                    &encoder->layout, first};
  const ep_status fed =
      ep_h5_ok(h5, w.dataset, piece->path) ? ep_queue_chunks(device, encoder, staging, hashes, write_batch, &w) : EP_OK;
  ep_h5_drop(h5, w.dataset);
  return fed != EP_OK ? fed : h5->status;
}

ep_status ep_seal_piece(ep_device *device, ep_h5 *h5, ep_piece *piece, const ep_array_layout *layout,
                        uint64_t *hashes) {
  ep_field_table(&(ep_fields){h5, device, 0}, hashes_path(piece).text, H5T_NATIVE_UINT64,
                 ep_ceil_div(layout->count, EP_CHUNK_VALUES), 1, &hashes);
  piece->hash = piece_hash(layout, hashes);
  return h5->status;
}

ep_status ep_write_piece(ep_device *device, ep_h5 *h5, ep_piece *piece, ep_encoder *encoder, ep_buffer *staging) {
  uint64_t *hashes;
  EP_TRY(EP_HOST_SCRATCH(device, hashes, encoder->chunk_count));
  EP_TRY(ep_create_piece(h5, piece, &encoder->layout));
  EP_TRY(ep_fill_piece(device, h5, piece, 0, encoder, staging, hashes));
  return ep_seal_piece(device, h5, piece, &encoder->layout, hashes);
}

typedef struct {
  ep_h5 *h5;
  const char *path;
  hid_t dataset;
  ep_array_layout layout;
  uint64_t *hashes;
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

static void read_chunk(const open_piece *p, uint64_t index, uint8_t *buffer, ep_chunk *chunk) {
  const hsize_t start[] = {index * EP_CHUNK_VALUES};
  hsize_t size = 0;
  uint32_t mask = 0;
  if (!ep_h5_ok(p->h5, H5Dget_chunk_storage_size(p->dataset, start, &size), p->path)) return;
  bool intact = size >= EP_CHUNK_CHECKSUM && size <= ep_largest_chunk(&p->layout) + EP_CHUNK_CHECKSUM;
#if H5_VERSION_GE(2, 0, 0)
  intact =
      intact &&
      ep_h5_ok(p->h5, H5Dread_chunk2(p->dataset, H5P_DEFAULT, start, &mask, buffer + chunk->offset, &(size_t){size}),
               p->path);
#else
  intact =
      intact && ep_h5_ok(p->h5, H5Dread_chunk(p->dataset, H5P_DEFAULT, start, &mask, buffer + chunk->offset), p->path);
#endif
  chunk->size = size - EP_CHUNK_CHECKSUM;
  chunk->bare = p->layout.codec.kind == EP_PORTABLE && (mask == SKIP_SCALE_OFFSET || p->layout.element == EP_F32);
  if (!intact || mask != filter_mask(&p->layout, chunk) || ep_chunk_hash(buffer, chunk) != p->hashes[index] ||
      !ep_read_chunk_header(&p->layout, buffer, chunk))
    ep_h5_damaged(p->h5, p->path, "a chunk doesn't match its hash");
}

// The buffer is not pinned, so it is free again at once, and the next batch is read while this one is decoded.
static ep_status read_batch(ep_device *device, const open_piece *p, uint64_t first_chunk, uint8_t *buffer,
                            ep_codec_args a) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_chunk chunks[CHUNKS_AT_ONCE];
  uint64_t size = 0;
  a.encoded.count = ep_ceil_div(a.skipped + a.count, EP_CHUNK_VALUES);
  for (uint64_t k = 0; k < a.encoded.count; size += ep_chunk_room(chunks[k++].size)) {
    chunks[k] = (ep_chunk){.offset = size};
    read_chunk(p, first_chunk + k, buffer, &chunks[k]);
    EP_TRY(p->h5->status);
  }
  EP_TRY(EP_UPLOAD(device, a.encoded.chunks, chunks, a.encoded.count));
  EP_TRY(EP_UPLOAD(device, a.encoded.bytes, buffer, size));
  EP_TRY(ep_decode_chunks(device, &a));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status read_values(ep_device *device, open_piece *p, const ep_piece *piece, uint64_t first, uint64_t count,
                             bool narrow, uint8_t *values) {
  const uint64_t chunk_count = ep_ceil_div(piece->count, EP_CHUNK_VALUES), end = first + count;
  read_layout(p, piece);
  EP_TRY(EP_HOST_SCRATCH(device, p->hashes, chunk_count));
  ep_field_table(&(ep_fields){p->h5, device, 0}, hashes_path(piece).text, H5T_NATIVE_UINT64, chunk_count, 1,
                 &p->hashes);
  if (p->h5->status == EP_OK && piece_hash(&p->layout, p->hashes) != piece->hash)
    ep_h5_damaged(p->h5, p->path, "its hash is not the one that graph.h5 records");
  EP_TRY(p->h5->status);

  ep_codec_args a = {.layout = p->layout, .narrow = narrow};
  uint8_t *buffer;
  uint64_t faults;
  EP_TRY(EP_FILLED(device, a.faults, 0, 1));
  EP_TRY(EP_HOST_SCRATCH(device, buffer,
                         ep_min(CHUNKS_AT_ONCE, count / EP_CHUNK_VALUES + 2) *
                             ep_chunk_room(ep_largest_chunk(&a.layout))));
  for (uint64_t at = first; at < end; at += a.count) {
    a.skipped = at % EP_CHUNK_VALUES;
    a.count = ep_min(end - at, (uint64_t)CHUNKS_AT_ONCE * EP_CHUNK_VALUES - a.skipped);
    a.values = values + (at - first) * (narrow ? sizeof(uint32_t) : ep_element_memory(piece->element));
    EP_TRY(read_batch(device, p, at / EP_CHUNK_VALUES, buffer, a));
  }
  EP_TRY(ep_fetch(device, &faults, a.faults, sizeof faults));
  if (faults) ep_h5_damaged(p->h5, p->path, "a chunk doesn't match its checksum");
  return EP_OK;
}

ep_status ep_read_piece(ep_device *device, ep_h5 *h5, const ep_piece *piece, uint64_t first, uint64_t count,
                        bool narrow, void *values) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const ep_path path = ep_member_path(piece->group, piece->path);
  open_piece p = {.h5 = h5, .path = path.text, .dataset = H5Dopen2(h5->file, path.text, H5P_DEFAULT)};
  const ep_status status =
      ep_h5_ok(h5, p.dataset, p.path) ? read_values(device, &p, piece, first, count, narrow, values) : EP_OK;
  ep_h5_drop(h5, p.dataset);
  ep_rewind_scratch(device, mark);
  return status != EP_OK ? status : h5->status;
}
