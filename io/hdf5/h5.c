#include "io/hdf5/h5.h"

#include <stdio.h>
#include <string.h>

// Stops HDF5 from printing its own errors on this thread.
static void silence(void) {
  // HDF5's exit handler crashes on a file whose close failed, as on a full disk.
  (void)H5dont_atexit();
  (void)H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

enum { REASON_BYTES = 200 };

// The innermost entry, cut down to the system's own words if it quotes them.
static herr_t note_reason(unsigned depth, const H5E_error2_t *entry, void *reason) {
  const char *marker = "error message = '", *quoted = entry->desc ? strstr(entry->desc, marker) : NULL;
  if (quoted)
    snprintf(reason, REASON_BYTES, "%.*s", (int)strcspn(quoted + strlen(marker), "'"), quoted + strlen(marker));
  else if (depth == 0 && entry->desc)
    snprintf(reason, REASON_BYTES, "%s", entry->desc);
  return 0;
}

void ep_h5_damaged(ep_h5 *h5, const char *object, const char *how) {
  if (h5->status == EP_OK)
    h5->status = EP_FAIL(
        h5->error,
        "cannot read %s in %s: %s; the file is missing, damaged or not what it should be, so restore it from a copy",
        object, h5->path, how);
}

ep_status ep_cannot_write_h5(const char *path, const char *reason, ep_error *error) {
  return EP_FAIL(error, "cannot write %s: %s; check the folder's free space and permissions", path, reason);
}

bool ep_h5_ok(ep_h5 *h5, int64_t result, const char *object) {
  if (result < 0 && h5->status == EP_OK) {
    char reason[REASON_BYTES] = "HDF5 gave no reason";
    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_reason, reason);
    if (h5->writing)
      h5->status = ep_cannot_write_h5(h5->path, reason, h5->error);
    else if (h5->is_foreign && strstr(reason, "version"))
      h5->status = EP_FAIL(h5->error,
                           "cannot read %s in %s: %s; it seems to be from a newer HDF5 than this build's %d.%d, "
                           "so write it without libver=\"latest\"",
                           object, h5->path, reason, H5_VERS_MAJOR, H5_VERS_MINOR);
    else if (h5->is_foreign && strstr(reason, "already open"))
      h5->status = EP_FAIL(
          h5->error,
          "%s is marked as open for writing; let its writer close it, or if that has died, run h5clear -s on it",
          h5->path);
    else
      ep_h5_damaged(h5, object, reason);
  }
  return h5->status == EP_OK;
}

void ep_h5_drop(ep_h5 *h5, hid_t handle) {
  ep_h5_ok(h5, handle < 0 ? handle : H5Idec_ref(handle), "an object");
}

ep_status ep_h5_open(ep_h5 *h5, const char *path, ep_h5_mode mode, ep_error *error) {
  silence();
  *h5 = (ep_h5){.file = H5I_INVALID_HID,
                .links = H5Pcreate(H5P_LINK_CREATE),
                .path = path,
                .writing = mode != EP_H5_READ && mode != EP_H5_READ_FOREIGN,
                .is_foreign = mode == EP_H5_READ_FOREIGN,
                .error = error};
  const char *what = "the header";
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  ep_h5_ok(h5, H5Pset_create_intermediate_group(h5->links, 1), what);
  ep_h5_ok(h5, H5Pset_char_encoding(h5->links, H5T_CSET_UTF8), what);
  // A published file never changes, and some cluster file systems refuse locks.
  ep_h5_ok(h5, H5Pset_file_locking(access, false, true), what);
  if (!h5->is_foreign) ep_h5_ok(h5, H5Pset_driver(access, ep_h5_driver(), NULL), what);
  if (h5->writing) ep_h5_ok(h5, H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110), what);
  if (h5->status == EP_OK)
    h5->file = mode == EP_H5_CREATE || mode == EP_H5_REPLACE
                   ? H5Fcreate(path, mode == EP_H5_CREATE ? H5F_ACC_EXCL : H5F_ACC_TRUNC, H5P_DEFAULT, access)
                   : H5Fopen(path, h5->writing ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
  if (ep_h5_ok(h5, h5->file, what) && !h5->is_foreign &&
      ep_h5_ok(h5, H5Fget_vfd_handle(h5->file, H5P_DEFAULT, (void **)&h5->handle), what))
    h5->descriptor = h5->handle->descriptor;
  ep_h5_drop(h5, access);
  return h5->status;
}

ep_status ep_h5_close(ep_h5 *h5) {
  if (!h5->path) return EP_OK;
  ep_h5_drop(h5, h5->links);
  if (h5->file >= 0) ep_h5_ok(h5, H5Fclose(h5->file), "the end");
  h5->path = NULL;
  return h5->status;
}

// The handle has no size unless the library has come to the driver with it.
static void take_place(ep_h5 *h5, herr_t result, const char *object, ep_h5_chunk *chunk) {
  ep_h5_ok(h5, h5->handle->size ? result : -1, object);
  chunk->address = h5->handle->address;
  chunk->size = h5->handle->size;
  h5->handle->size = 0;
}

void ep_h5_allot_chunk(ep_h5 *h5, hid_t dataset, ep_h5_chunk *chunk) {
  const hsize_t first = chunk->first;
  take_place(h5, H5Dwrite_chunk(dataset, H5P_DEFAULT, chunk->filter_mask, &first, chunk->size, h5->handle), "a chunk",
             chunk);
}

void ep_h5_find_chunk(ep_h5 *h5, hid_t dataset, const char *object, ep_h5_chunk *chunk) {
  const hsize_t first = chunk->first;
#if H5_VERSION_GE(2, 0, 0)
  const herr_t result =
      H5Dread_chunk2(dataset, H5P_DEFAULT, &first, &chunk->filter_mask, h5->handle, &(size_t){SIZE_MAX});
#else
  const herr_t result = H5Dread_chunk(dataset, H5P_DEFAULT, &first, &chunk->filter_mask, h5->handle);
#endif
  take_place(h5, result, object, chunk);
}

uint64_t ep_h5_length(ep_h5 *h5, hid_t dataset, const char *object) {
  const hid_t space = H5Dget_space(dataset);
  const hssize_t length = H5Sget_simple_extent_npoints(space);
  const bool ok = ep_h5_ok(h5, length, object);
  ep_h5_drop(h5, space);
  return ok ? (uint64_t)length : 0;
}

void ep_h5_abandon(ep_h5 *h5) {
  ep_error ignored;
  h5->error = &ignored;
  (void)ep_h5_close(h5);
  h5->error = NULL;
}
