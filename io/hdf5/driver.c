#include "io/hdf5/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system/positioned.h"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

typedef struct {
  H5FD_t library;
  ep_h5_handle handle;
  haddr_t allotted, length;
  dev_t device;
  ino_t inode;
} open_file;

static herr_t fail(hid_t kind) {
  (void)H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_IO, kind, "%s", strerror(errno));
  return -1;
}

static H5FD_t *open_path(const char *path, unsigned flags, hid_t access, haddr_t most) {
  (void)access, (void)most;
  const int how = (flags & H5F_ACC_RDWR ? O_RDWR : O_RDONLY) | (flags & H5F_ACC_CREAT ? O_CREAT : 0) |
                  (flags & H5F_ACC_TRUNC ? O_TRUNC : 0) | (flags & H5F_ACC_EXCL ? O_EXCL : 0),
            descriptor = open(path, how | O_CLOEXEC, 0666);
  struct stat facts;
  open_file *file = descriptor >= 0 && fstat(descriptor, &facts) == 0 ? malloc(sizeof *file) : NULL;
  if (!file) {
    (void)fail(H5E_CANTOPENFILE);
    if (descriptor >= 0) (void)close(descriptor);
    return NULL;
  }
  *file = (open_file){
      .handle.descriptor = descriptor, .length = (haddr_t)facts.st_size, .device = facts.st_dev, .inode = facts.st_ino};
  return &file->library;
}

static herr_t close_file(H5FD_t *file) {
  const herr_t result = close(((open_file *)file)->handle.descriptor) == 0 ? 0 : fail(H5E_CANTCLOSEFILE);
  free(file);
  return result;
}

static int compare_files(const H5FD_t *first, const H5FD_t *second) {
  const open_file *a = (const open_file *)first, *b = (const open_file *)second;
  return a->device != b->device ? (a->device > b->device) - (a->device < b->device)
                                : (a->inode > b->inode) - (a->inode < b->inode);
}

// No buffering: a buffer could hold stale bytes of a chunk that the caller writes.
static herr_t list_features(const H5FD_t *file, unsigned long *features) {
  (void)file;
  *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA | H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
  return 0;
}

static haddr_t get_allotted(const H5FD_t *file, H5FD_mem_t type) {
  (void)type;
  return ((const open_file *)file)->allotted;
}

static herr_t set_allotted(H5FD_t *file, H5FD_mem_t type, haddr_t end) {
  (void)type;
  ((open_file *)file)->allotted = end;
  return 0;
}

static haddr_t get_length(const H5FD_t *file, H5FD_mem_t type) {
  (void)type;
  return ((const open_file *)file)->length;
}

static herr_t get_handle(H5FD_t *file, hid_t access, void **handle) {
  (void)access;
  *handle = &((open_file *)file)->handle;
  return 0;
}

static bool leaves_to_caller(open_file *file, const void *buffer, haddr_t address, size_t size) {
  if (buffer == &file->handle) file->handle = (ep_h5_handle){file->handle.descriptor, address, size};
  return buffer == &file->handle;
}

// The library expects zeros past the end.
static herr_t read_bytes(H5FD_t *library, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size, void *buffer) {
  (void)type, (void)transfer;
  open_file *file = (open_file *)library;
  if (leaves_to_caller(file, buffer, address, size)) return 0;
  const int64_t got = ep_read_spans(file->handle.descriptor, &(struct iovec){buffer, size}, 1, address);
  if (got < 0) return fail(H5E_READERROR);
  memset((uint8_t *)buffer + got, 0, size - (size_t)got);
  return 0;
}

static herr_t write_bytes(H5FD_t *library, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size,
                          const void *buffer) {
  (void)type, (void)transfer;
  open_file *file = (open_file *)library;
  if (address + size > file->length) file->length = address + size;
  return leaves_to_caller(file, buffer, address, size) ||
                 ep_write_spans(file->handle.descriptor, &(struct iovec){(void *)buffer, size}, 1, address)
             ? 0
             : fail(H5E_WRITEERROR);
}

static herr_t fit_length(H5FD_t *library, hid_t transfer, hbool_t is_closing) {
  (void)transfer, (void)is_closing;
  open_file *file = (open_file *)library;
  if (file->length != file->allotted && ftruncate(file->handle.descriptor, (off_t)file->allotted) != 0)
    return fail(H5E_SEEKERROR);
  file->length = file->allotted;
  return 0;
}

hid_t ep_h5_driver(void) {
  static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED, // the first of those for private use
#endif
    .name = "edgepack",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .open = open_path,
    .close = close_file,
    .cmp = compare_files,
    .query = list_features,
    .get_eoa = get_allotted,
    .set_eoa = set_allotted,
    .get_eof = get_length,
    .get_handle = get_handle,
    .read = read_bytes,
    .write = write_bytes,
    .truncate = fit_length,
    .fl_map = H5FD_FLMAP_DICHOTOMY
  };
  static hid_t registered = H5I_INVALID_HID;
  if (registered < 0) registered = H5FDregister(&driver);
  return registered;
}
