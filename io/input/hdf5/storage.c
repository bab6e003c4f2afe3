#include "io/input/hdf5/storage.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/hdf5/heaps.h"
#include "kernels/runtime/portable.h"

enum { MOST_NESTED = 8 };

// The input's own dataset, or one that it draws on.
typedef struct {
  ep_h5 *h5;
  const char *name; // of the input's own
  hid_t dataset, properties, space;
  int depth;
  ep_stamp *stamp;
} stored;

static void check(ep_h5 *h5, hid_t dataset, const char *name, int depth, ep_stamp *stamp);

static bool ok(const stored *s, int64_t result) {
  return ep_h5_ok(s->h5, result, s->name);
}

static void refuse(const stored *s, const char *fault, const char *subject, const char *cure) {
  if (s->h5->status == EP_OK)
    s->h5->status = EP_FAIL(s->h5->error, "%s: dataset '%s' %s%s; %s", s->h5->path, s->name, fault, subject, cure);
}

static void check_filters(const stored *s) {
  const int count = H5Pget_nfilters(s->properties);
  for (int k = 0; ok(s, count) && k < count; k++) {
    char name[64] = "", shown[96];
    const H5Z_filter_t filter = H5Pget_filter2(s->properties, (unsigned)k, NULL, NULL, NULL, sizeof name, name, NULL);
    if (!ok(s, filter) || H5Zfilter_avail(filter) > 0) continue;
    snprintf(shown, sizeof shown, "'%s' (number %d)", name, filter);
    refuse(s, "needs a filter that this HDF5 lacks, ", shown,
           "set HDF5_PLUGIN_PATH to the folder of its plugin, or write the file with gzip compression or none");
  }
}

static bool has_every_chunk(const stored *s) {
  hsize_t extent[H5S_MAX_RANK], chunk[H5S_MAX_RANK], wanted = 1, found = 0;
  const int dimensions = H5Sget_simple_extent_dims(s->space, extent, NULL);
  if (!ok(s, dimensions) || !ok(s, H5Pget_chunk(s->properties, dimensions, chunk))) return false;
  for (int k = 0; k < dimensions; k++) wanted *= ep_ceil_div(extent[k], chunk[k]);
  return ok(s, H5Dget_num_chunks(s->dataset, s->space, &found)) && found >= wanted;
}

// A writer that chose a fill value may have left places unwritten on purpose.
static void check_written(const stored *s, H5D_layout_t layout) {
  H5D_fill_value_t fill;
  if (!ok(s, H5Pfill_value_defined(s->properties, &fill)) || fill == H5D_FILL_VALUE_USER_DEFINED) return;
  if (layout == H5D_CHUNKED ? !has_every_chunk(s) : H5Dget_storage_size(s->dataset) == 0)
    refuse(s, "has rows that were never written", "",
           "let its writer finish, or give it a fill value if they are meant to have one");
}

typedef struct {
  char text[2 * PATH_MAX];
} file_path;

static file_path under(const char *folder, const char *name) {
  file_path path;
  snprintf(path.text, sizeof path.text, "%s%s%s", *name == '/' ? "" : folder, *folder && *name != '/' ? "/" : "", name);
  return path;
}

static void check_external(const stored *s, int files) {
  char prefix[PATH_MAX] = "", name[PATH_MAX] = "";
  const hid_t access = H5Dget_access_plist(s->dataset);
  ok(s, H5Pget_efile_prefix(access, prefix, sizeof prefix));
  ep_h5_drop(s->h5, access);
  uint64_t left = H5Dget_storage_size(s->dataset);
  for (unsigned k = 0; left && k < (unsigned)files; k++) {
    off_t offset;
    hsize_t size;
    struct stat facts;
    if (!ok(s, H5Pget_external(s->properties, k, sizeof name - 1, name, &offset, &size))) return;
    size = ep_min(size, left);
    left -= size;
    if (s->stamp) ep_add_to_stamp(under(prefix, name).text, s->stamp);
    if (stat(under(prefix, name).text, &facts) != 0 || (uint64_t)facts.st_size < (uint64_t)offset + size)
      refuse(s, "is stored in a file that is missing or cut off, ", name, "copy that again");
  }
}

static bool is_under(const char *folder, const char *name, file_path *path) {
  *path = under(folder, name);
  return access(path->text, F_OK) == 0;
}

static char *cut_to_folder(char *path) {
  char *slash = strrchr(path, '/');
  *(slash ? slash + 1 : path) = 0;
  return path;
}

// In HDF5's order: an absolute path as it is; then under each prefix, beside the dataset's file, in the current folder,
// and beside the file that a link leads to.
static file_path find_source(const stored *s, const char *name) {
  char own[PATH_MAX] = "", real[PATH_MAX] = "", prefixes[PATH_MAX] = "", *rest = prefixes;
  file_path path;
  const hid_t properties = H5Dget_access_plist(s->dataset);
  ok(s, H5Pget_virtual_prefix(properties, prefixes, sizeof prefixes));
  ep_h5_drop(s->h5, properties);
  ok(s, H5Fget_name(s->dataset, own, sizeof own));
  if (*name == '/' && is_under("", name, &path)) return path;
  if (*name == '/') name = strrchr(name, '/') + 1;
  for (const char *prefix; (prefix = strsep(&rest, ":"));)
    if (*prefix && is_under(prefix, name, &path)) return path;
  if (!realpath(own, real)) *real = 0;
  return is_under(cut_to_folder(own), name, &path) || is_under("", name, &path) ? path
                                                                                : under(cut_to_folder(real), name);
}

// With the properties that HDF5 will use, since it takes a source that a writer has locked for a missing one.
static hid_t open_source(const stored *s, const char *name) {
  const hid_t own = H5Iget_file_id(s->dataset);
  if (strcmp(name, ".") == 0) return own;
  const hid_t properties = H5Fget_access_plist(own),
              file = H5Fopen(find_source(s, name).text, H5F_ACC_RDONLY, properties);
  ep_h5_drop(s->h5, properties);
  ep_h5_drop(s->h5, own);
  return file;
}

// In a mapping's names, %% stands for %.
static char *unescape(char *name) {
  for (char *percent = name; (percent = strstr(percent, "%%")); percent++)
    memmove(percent, percent + 1, strlen(percent));
  return name;
}

static bool is_unlimited(const stored *s, hid_t selection) {
  hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK] = {0}, block[H5S_MAX_RANK] = {0};
  if (H5Sis_regular_hyperslab(selection) > 0) ok(s, H5Sget_regular_hyperslab(selection, start, stride, count, block));
  return count[0] == H5S_UNLIMITED || block[0] == H5S_UNLIMITED;
}

static bool is_filled_with_nan(const stored *s) {
  double fill = 0;
  return H5Pget_fill_value(s->properties, H5T_NATIVE_DOUBLE, &fill) >= 0 && isnan(fill);
}

static bool holds_selection(const stored *s, hid_t space, hid_t taken, hid_t mapped) {
  hsize_t extent[H5S_MAX_RANK], first[H5S_MAX_RANK], last[H5S_MAX_RANK];
  if (is_unlimited(s, mapped)) return H5Sget_simple_extent_npoints(space) == H5Sget_simple_extent_npoints(s->space);
  if (H5Sget_select_type(taken) == H5S_SEL_ALL)
    return H5Sget_simple_extent_npoints(space) >= H5Sget_select_npoints(mapped);
  const int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
  bool holds = ok(s, dimensions) && dimensions == H5Sget_simple_extent_ndims(taken) &&
               ok(s, H5Sget_select_bounds(taken, first, last));
  for (int k = 0; holds && k < dimensions; k++) holds = last[k] < extent[k];
  return holds;
}

// NOLINTBEGIN(misc-no-recursion): a source may be virtual too, up to MOST_NESTED deep
static void check_source(const stored *s, size_t k, hid_t mapped) {
  char file_name[PATH_MAX], dataset_name[PATH_MAX];
  if (!ok(s, H5Pget_virtual_filename(s->properties, k, file_name, sizeof file_name)) ||
      !ok(s, H5Pget_virtual_dsetname(s->properties, k, dataset_name, sizeof dataset_name)))
    return;
  const hid_t file = open_source(s, unescape(file_name));
  const hid_t source = H5Dopen2(file, unescape(dataset_name), H5P_DEFAULT), space = H5Dget_space(source),
              taken = H5Pget_virtual_srcspace(s->properties, k);
  if (space < 0 || !holds_selection(s, space, taken, mapped)) {
    char shown[2 * PATH_MAX + 1];
    snprintf(shown, sizeof shown, "%s:%s", file_name, dataset_name);
    refuse(s, "is virtual, and a source is missing, locked or too short, ", shown,
           "put it back beside the file, or let its writer finish");
  } else {
    check(s->h5, source, s->name, s->depth + 1, s->stamp);
  }
  if (taken >= 0) ep_h5_drop(s->h5, taken); // HDF5 may give none for an unlimited mapping
  const hid_t handles[] = {space, source, file};
  for (int h = 0; h < 3; h++) ep_h5_drop(s->h5, handles[h]);
}

static void check_virtual(const stored *s) {
  size_t count = 0;
  bool is_whole = false;
  const hid_t covered = H5Scopy(s->space);
  ok(s, H5Sselect_none(covered));
  ok(s, H5Pget_virtual_count(s->properties, &count));
  for (size_t k = 0; k < count && s->h5->status == EP_OK; k++) {
    const hid_t mapped = H5Pget_virtual_vspace(s->properties, k);
    if (s->depth == MOST_NESTED || (is_unlimited(s, mapped) && count > 1))
      refuse(s, "is virtual, with no end to its sources", "", "copy it into a plain dataset");
    if (ok(s, mapped) && H5Sget_select_type(mapped) != H5S_SEL_NONE) {
      check_source(s, k, mapped);
      is_whole |= H5Sget_select_type(mapped) == H5S_SEL_ALL || is_unlimited(s, mapped);
      if (!is_whole)
        ok(s, H5Sget_select_type(covered) == H5S_SEL_NONE ? H5Sselect_copy(covered, mapped)
                                                          : H5Smodify_select(covered, H5S_SELECT_OR, mapped));
    }
    ep_h5_drop(s->h5, mapped);
  }
  if (!is_whole && H5Sget_select_npoints(covered) < H5Sget_simple_extent_npoints(s->space) && !is_filled_with_nan(s))
    refuse(s, "is virtual, and some of its rows have no source", "", "map them all, or make it shorter");
  ep_h5_drop(s->h5, covered);
}

static void check(ep_h5 *h5, hid_t dataset, const char *name, int depth, ep_stamp *stamp) {
  const stored s = {h5, name, dataset, H5Dget_create_plist(dataset), H5Dget_space(dataset), depth, stamp};
  char file[PATH_MAX];
  if (stamp && ok(&s, H5Fget_name(dataset, file, sizeof file))) ep_add_to_stamp(file, stamp);
  const H5D_layout_t layout = H5Pget_layout(s.properties);
  const int files = H5Pget_external_count(s.properties);
  if (ok(&s, layout) && ok(&s, files) && H5Sget_simple_extent_npoints(s.space) > 0) {
    check_filters(&s);
    if (layout == H5D_VIRTUAL)
      check_virtual(&s);
    else if (files)
      check_external(&s, files);
    else if (!stamp)
      check_written(&s, layout);
    const hid_t type = H5Dget_type(dataset);
    if (ok(&s, type) && !stamp && layout != H5D_VIRTUAL && H5Tis_variable_str(type) > 0)
      ep_check_string_heaps(h5, dataset, name);
    ep_h5_drop(h5, type);
  }
  ep_h5_drop(h5, s.properties);
  ep_h5_drop(h5, s.space);
}
// NOLINTEND(misc-no-recursion)

void ep_check_storage(ep_h5 *h5, hid_t dataset, const char *name, ep_stamp *stamp) {
  check(h5, dataset, name, 0, stamp);
}
