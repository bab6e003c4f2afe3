#include "io/hdf5/heaps.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/hdf5/checksum.h"
#include "io/system/positioned.h"
#include "kernels/runtime/portable.h"

// The HDF5 File Format Specification, "Global Heap". A collection and each object in it have a header that ends with a
// size.
enum { HEADER_BYTES = 16, SIZE_AT = 8, SMALLEST_COLLECTION = 4096 };
static const char SIGNATURE[] = "GCOL\1";

static uint64_t number_at(const uint8_t *at, size_t bytes) {
  uint64_t number = 0;
  memcpy(&number, at, bytes);
  return number;
}

// A virtual mapping starts with its version, 0, as no text does. HDF5 tests its checksum only after decoding it.
static bool is_damaged_mapping(const uint8_t *object, uint64_t length) {
  return length && object[0] == 0 && !ep_h5_ends_with_its_checksum(object, length);
}

// Object 0 is the free space, which takes all the rest. We never delete an object, so ours are numbered in order.
// `places` is NULL for our own heaps. For others it gets each object's offset.
static bool is_well_formed(const uint8_t *collection, uint64_t room, uint64_t *places) {
  const uint64_t size = room < HEADER_BYTES ? 0 : number_at(collection + SIZE_AT, 8);
  if (size < SMALLEST_COLLECTION || size > room) return false;
  for (uint64_t at = HEADER_BYTES, expected = 1; at + HEADER_BYTES <= size; expected++) {
    const uint64_t index = number_at(collection + at, 2), length = number_at(collection + at + SIZE_AT, 8);
    if (index == 0) return length == size - at;
    if (length > size - at - HEADER_BYTES) return false;
    if (!places && (index != expected || is_damaged_mapping(collection + at + HEADER_BYTES, length))) return false;
    if (places) places[index] = at;
    at += HEADER_BYTES + ep_ceil_div(length, 8) * 8;
  }
  return true;
}

// A user's text may look like a signature, but then nothing holds its address.
static bool has_only_sound_heaps(const uint8_t *tail, uint64_t size, uint64_t offset) {
  const uint8_t *end = tail + size;
  for (const uint8_t *at = tail; (at = memmem(at, (size_t)(end - at), SIGNATURE, sizeof SIGNATURE - 1)); at++) {
    const uint64_t address = offset + (uint64_t)(at - tail);
    if (!is_well_formed(at, (uint64_t)(end - at), NULL) && memmem(tail, size, &address, sizeof address)) return false;
  }
  return true;
}

static herr_t note_offset(hid_t group, const char *name, const H5L_info_t *info, void *last) {
  (void)info;
  const hid_t object = H5Oopen(group, name, H5P_DEFAULT);
  if (object < 0) return -1;
  const haddr_t offset = H5Iget_type(object) == H5I_DATASET ? H5Dget_offset(object) : HADDR_UNDEF;
  if (offset != HADDR_UNDEF) *(uint64_t *)last = ep_max(*(uint64_t *)last, offset);
  return H5Oclose(object);
}

// The heaps are written after every array that the index holds itself, and each of those ends with its chunks' hashes.
static uint64_t find_tail(ep_h5 *h5) {
  const char *hashes = "/shards/chunk_hashes";
  uint64_t last = 0;
  if (H5Lexists(h5->file, hashes, H5P_DEFAULT) > 0)
    ep_h5_ok(h5, H5Lvisit_by_name(h5->file, hashes, H5_INDEX_NAME, H5_ITER_NATIVE, note_offset, &last, H5P_DEFAULT),
             hashes);
  return last;
}

static bool read_fully(int descriptor, void *to, uint64_t size, uint64_t offset) {
  return ep_read_spans(descriptor, &(struct iovec){to, size}, 1, offset) == (int64_t)size;
}

// Through HDF5's own descriptor, since a newer index may take the name at any time.
ep_status ep_open_index(ep_h5 *h5, const char *path, ep_error *error) {
  const char *what = "the heap of texts";
  struct stat facts;
  EP_TRY(ep_h5_open(h5, path, EP_H5_READ, error));
  const uint64_t offset = find_tail(h5);
  EP_TRY(h5->status);
  const uint64_t size = fstat(h5->descriptor, &facts) == 0 ? ep_max((uint64_t)facts.st_size, offset) - offset : 0;
  uint8_t *tail = size ? malloc(size) : NULL;
  if (!tail || !read_fully(h5->descriptor, tail, size, offset))
    ep_h5_damaged(h5, what, strerror(errno));
  else if (!has_only_sound_heaps(tail, size, offset))
    ep_h5_damaged(h5, what, "it is malformed");
  free(tail);
  return h5->status;
}

// A string on disk is its length, its collection's address and its number there.
enum { REFERENCE_BYTES = 16, ADDRESS_AT = 4, INDEX_AT = 12, MOST_OBJECTS = 1 << 16, REFERENCES_AT_ONCE = 1 << 16 };

typedef struct {
  int descriptor;
  uint64_t base, file_size;
  uint64_t address, size; // of the collection at hand
  uint8_t *collection;
  uint64_t places[MOST_OBJECTS];
  uint8_t references[REFERENCES_AT_ONCE * REFERENCE_BYTES];
} string_heaps;

static bool load_collection(string_heaps *h, uint64_t address) {
  uint8_t header[HEADER_BYTES];
  if (address > h->file_size || !read_fully(h->descriptor, header, sizeof header, h->base + address)) return false;
  h->address = address;
  h->size = number_at(header + SIZE_AT, 8);
  free(h->collection);
  h->collection = h->size <= h->file_size ? malloc(h->size) : NULL;
  memset(h->places, 0, ep_min(MOST_OBJECTS, h->size / HEADER_BYTES) * sizeof *h->places);
  return h->collection && read_fully(h->descriptor, h->collection, h->size, h->base + address) &&
         is_well_formed(h->collection, h->size, h->places);
}

static bool leads_to_its_string(string_heaps *h, const uint8_t *reference) {
  const uint64_t address = number_at(reference + ADDRESS_AT, 8), index = number_at(reference + INDEX_AT, 4);
  if (address == 0) return true;
  if ((!h->collection || address != h->address) && !load_collection(h, address)) return false;
  return index < ep_min(MOST_OBJECTS, h->size / HEADER_BYTES) && h->places[index] &&
         number_at(h->collection + h->places[index] + SIZE_AT, 8) == number_at(reference, 4);
}

// A conversion that changes nothing, and so gives the references as they are on disk.
static herr_t leave_as_stored(hid_t from, hid_t to, H5T_cdata_t *state, size_t count, size_t stride,
                              size_t other_stride, void *values, void *others, hid_t transfer) {
  (void)from, (void)to, (void)state, (void)count, (void)stride, (void)other_stride, (void)values, (void)others,
      (void)transfer;
  return 0;
}

static void follow_references(ep_h5 *h5, hid_t dataset, const char *name, string_heaps *h) {
  const hid_t strings = H5Dget_type(dataset), raw = H5Tcreate(H5T_OPAQUE, REFERENCE_BYTES),
              in_file = H5Dget_space(dataset);
  const uint64_t rows = H5Sget_simple_extent_ndims(in_file) == 1 ? ep_h5_length(h5, dataset, name) : 0;
  ep_h5_ok(h5, H5Tregister(H5T_PERS_SOFT, "references", strings, raw, leave_as_stored), name);
  for (hsize_t first = 0; first < rows && h5->status == EP_OK; first += REFERENCES_AT_ONCE) {
    const hsize_t count = ep_min(REFERENCES_AT_ONCE, rows - first);
    const hid_t in_memory = H5Screate_simple(1, &count, NULL);
    if (ep_h5_ok(h5, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &count, NULL), name))
      ep_h5_ok(h5, H5Dread(dataset, raw, in_memory, in_file, H5P_DEFAULT, h->references), name);
    for (uint64_t k = 0; k < count && h5->status == EP_OK; k++)
      if (!leads_to_its_string(h, h->references + k * REFERENCE_BYTES))
        ep_h5_damaged(h5, name, "its strings are malformed");
    ep_h5_drop(h5, in_memory);
  }
  ep_h5_ok(h5, H5Tunregister(H5T_PERS_SOFT, "references", -1, -1, leave_as_stored), name);
  ep_h5_drop(h5, in_file);
  ep_h5_drop(h5, raw);
  ep_h5_drop(h5, strings);
}

void ep_check_string_heaps(ep_h5 *h5, hid_t dataset, const char *name) {
  const hid_t file = H5Iget_file_id(dataset), properties = H5Fget_create_plist(file);
  string_heaps *h = calloc(1, sizeof *h);
  size_t address_bytes = 0, length_bytes = 0;
  hsize_t base = 0, size = 0;
  int *descriptor = NULL;
  if (!h) ep_h5_damaged(h5, name, strerror(errno));
  ep_h5_ok(h5, H5Pget_sizes(properties, &address_bytes, &length_bytes), name);
  ep_h5_ok(h5, H5Pget_userblock(properties, &base), name);
  ep_h5_ok(h5, H5Fget_filesize(file, &size), name);
  if (ep_h5_ok(h5, H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&descriptor), name) && h && address_bytes == 8 &&
      length_bytes == 8) {
    h->descriptor = *descriptor;
    h->base = base;
    h->file_size = size;
    follow_references(h5, dataset, name, h);
    free(h->collection);
  }
  free(h);
  ep_h5_drop(h5, properties);
  ep_h5_drop(h5, file);
}
