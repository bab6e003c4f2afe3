#include "io/heaps.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/element/portable.h"

// The HDF5 File Format Specification, "Global Heap". A collection and each object in it have a header that ends with a
// size.
enum { HEADER_BYTES = 16, SIZE_AT = 8, SMALLEST_COLLECTION = 4096 };
static const char SIGNATURE[] = "GCOL\1";

static uint64_t number_at(const uint8_t *at, size_t bytes) {
  uint64_t number = 0;
  memcpy(&number, at, bytes);
  return number;
}

// We never delete an object, so they are numbered in order. Number 0 is the free space, which takes all the rest.
static bool is_well_formed(const uint8_t *collection, uint64_t room) {
  const uint64_t size = room < HEADER_BYTES ? 0 : number_at(collection + SIZE_AT, 8);
  if (size < SMALLEST_COLLECTION || size > room) return false;
  for (uint64_t at = HEADER_BYTES, expected = 1; at + HEADER_BYTES <= size; expected++) {
    const uint64_t index = number_at(collection + at, 2), length = number_at(collection + at + SIZE_AT, 8);
    if (index == 0) return length == size - at;
    if (index != expected || length > size - at - HEADER_BYTES) return false;
    at += HEADER_BYTES + ep_ceil_div(length, 8) * 8;
  }
  return true;
}

// A user's text may look like a signature, but then nothing holds its address.
static bool has_only_sound_heaps(const uint8_t *tail, uint64_t size, uint64_t offset) {
  const uint8_t *end = tail + size;
  for (const uint8_t *at = tail; (at = memmem(at, (size_t)(end - at), SIGNATURE, sizeof SIGNATURE - 1)); at++) {
    const uint64_t address = offset + (uint64_t)(at - tail);
    if (!is_well_formed(at, (uint64_t)(end - at)) && memmem(tail, size, &address, sizeof address)) return false;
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

static bool read_fully(int descriptor, uint8_t *to, uint64_t size, uint64_t offset) {
  ssize_t got = 1;
  for (uint64_t done = 0; done < size && got > 0; done += (uint64_t)got)
    got = pread(descriptor, to + done, size - done, (off_t)(offset + done));
  return got > 0;
}

// Through HDF5's own descriptor, since a newer index may take the name at any time.
ep_status ep_open_index(ep_h5 *h5, const char *path, ep_error *error) {
  const char *what = "the heap of texts";
  int *descriptor;
  struct stat facts;
  EP_TRY(ep_h5_open(h5, path, EP_H5_READ, error));
  const uint64_t offset = find_tail(h5);
  if (!ep_h5_ok(h5, H5Fget_vfd_handle(h5->file, H5P_DEFAULT, (void **)&descriptor), what)) return h5->status;
  const uint64_t size = fstat(*descriptor, &facts) == 0 ? ep_max((uint64_t)facts.st_size, offset) - offset : 0;
  uint8_t *tail = size ? malloc(size) : NULL;
  if (!tail || !read_fully(*descriptor, tail, size, offset))
    ep_h5_damaged(h5, what, strerror(errno));
  else if (!has_only_sound_heaps(tail, size, offset))
    ep_h5_damaged(h5, what, "it is malformed");
  free(tail);
  return h5->status;
}
