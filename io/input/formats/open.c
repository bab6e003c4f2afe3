#include "io/input/input.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/hdf5/h5.h"
#include "io/system/access.h"

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

// A name may stand for NAME.docs, or for a group in FILE:/group.
static ep_status resolve(ep_device *device, const char *name, const char **path, const char **group) {
  *path = name;
  *group = NULL;
  if (strcmp(name, "-") == 0 || access(name, F_OK) == 0) return EP_OK;
  const char *colon = strstr(name, ":/"), *meant;
  if (colon)
    EP_TRY(ep_lasting_text(device, &meant, "%.*s", (int)(colon - name), name));
  else
    EP_TRY(ep_lasting_text(device, &meant, "%s.docs", name));
  if (access(meant, F_OK) != 0) return EP_OK;
  *path = meant;
  *group = colon ? colon + 1 : NULL;
  return EP_OK;
}

// NULL unless the file is a ds2i collection's.
static ep_status name_frequencies(ep_device *device, const char *path, const char **freqs) {
  *freqs = NULL;
  if (!ends_with(path, ".docs")) return EP_OK;
  return ep_lasting_text(device, freqs, "%.*s.freqs", (int)(strlen(path) - strlen(".docs")), path);
}

ep_status ep_locate_input(ep_device *device, const char *name, const char **path) {
  char absolute[PATH_MAX];
  EP_TRY(resolve(device, name, path, &(const char *){NULL}));
  return ep_names_a_descriptor(*path) || !realpath(*path, absolute) ? EP_OK
                                                                    : ep_lasting_text(device, path, "%s", absolute);
}

ep_status ep_would_replace_input(ep_device *device, const char *output, const char *name, bool *would) {
  const char *path, *freqs;
  EP_TRY(resolve(device, name, &path, &(const char *){NULL}));
  EP_TRY(name_frequencies(device, path, &freqs));
  *would = ep_same_file(output, strcmp(path, "-") == 0 ? "/dev/stdin" : path) || (freqs && ep_same_file(output, freqs));
  return EP_OK;
}

static ep_status stamp_files(ep_device *device, const char *path, const char *group, ep_stamp *stamp) {
  ep_add_to_stamp(path, stamp);
  ep_h5_silence();
  if (stamp->written && !ep_names_a_descriptor(path) && H5Fis_hdf5(path) > 0)
    ep_stamp_table(path, group ? group : "/", stamp);
  EP_TRY(name_frequencies(device, path, &path));
  if (path) ep_add_to_stamp(path, stamp);
  return EP_OK;
}

ep_status ep_stamp_input(ep_device *device, const char *name, ep_stamp *stamp) {
  const char *path, *group;
  *stamp = (ep_stamp){0};
  EP_TRY(resolve(device, name, &path, &group));
  return stamp_files(device, path, group, stamp);
}

ep_status ep_probe_input(ep_device *device, const char *name, uint64_t *size, uint64_t *stamp) {
  const char *path, *group;
  struct stat facts = {0};
  EP_TRY(resolve(device, name, &path, &group));
  if (strcmp(path, "-") != 0 && (stat(path, &facts) != 0 || access(path, R_OK) != 0))
    return EP_FAIL(device->error, "cannot open %s: %s; check the path and its permissions", name, strerror(errno));
  if (S_ISDIR(facts.st_mode))
    return EP_FAIL(device->error, "%s is a folder; name the files in it, or continue a snapshot with --from", name);
  *size = *stamp = 0;
  if (!S_ISREG(facts.st_mode) || ep_names_a_descriptor(path)) return EP_OK;
  *size = (uint64_t)facts.st_size;
  ep_stamp files = {.touched = ep_hash_bytes((const uint8_t *)group, group ? strlen(group) : 0, 0)};
  EP_TRY(stamp_files(device, path, group, &files));
  *stamp = files.touched;
  return EP_OK;
}

uint64_t ep_whole_lines(const uint8_t *text, uint64_t size) {
  while (size && text[size - 1] != '\n' && text[size - 1] != '\r') size--;
  return size;
}

static bool starts_with(const uint8_t *bytes, uint64_t size, const char *magic) {
  return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

// An object's first key, perhaps within an array.
static bool looks_like_json(const uint8_t *head, uint64_t size) {
  uint64_t at = ep_starts_with_bom((ep_text){head, (uint32_t)size}) ? 3 : 0;
  for (const char *expected = "[{\""; *expected; expected++) {
    while (at < size && head[at] && strchr(" \t\r\n", head[at])) at++;
    if (at < size && head[at] == *expected)
      at++;
    else if (*expected != '[')
      return false;
  }
  return true;
}

// Formats that are easy to mistake for ours get the command that converts them.
static ep_status refuse_other_formats(const char *name, const uint8_t *head, uint64_t size, ep_error *error) {
  static const struct {
    const char *magic, *format, *command;
  } packed[] = {{"\xFD"
                 "7zXZ",
                 "an xz", "xzcat"},
                {"BZh91AY", "a bzip2", "bzcat"},
                {"PK\x03\x04", "a zip or Excel", "unzip -p"},
                {"\x04\x22\x4D\x18", "an lz4", "lz4cat"}};
  if (starts_with(head, size, "PAR1") && size > 4 && head[4] < ' ' && head[4] != '\t')
    return EP_FAIL(error,
                   "%s is a Parquet file; pipe it in as CSV: duckdb -c \"COPY (FROM '%s') TO '/dev/stdout' (FORMAT "
                   "csv, HEADER)\" | edgepack ingest - -o DIR",
                   name, name);
  if (looks_like_json(head, size))
    return EP_FAIL(error,
                   "%s is JSON; pipe it in as CSV: duckdb -c \"COPY (FROM read_json('FILE')) TO '/dev/stdout' (FORMAT "
                   "csv, HEADER)\" | edgepack ingest - -o DIR",
                   name);
  for (size_t k = 0; k < sizeof packed / sizeof *packed; k++)
    if (starts_with(head, size, packed[k].magic))
      return EP_FAIL(error,
                     "%s is %s file; edgepack reads plain, gzip and zstd text. If text is inside, pipe it in: %s FILE "
                     "| edgepack ingest - -o DIR",
                     name, packed[k].format, packed[k].command);
  if (size > 262 && memcmp(head + 257, "ustar", 5) == 0 && memchr(head, 0, 257))
    return EP_FAIL(
        error, "%s is a tar archive; pipe in the file that you want: tar -xOf ARCHIVE FILE | edgepack ingest - -o DIR",
        name);
  if (starts_with(head, size, "\xFF\xFE") || starts_with(head, size, "\xFE\xFF"))
    return EP_MISUSE(error, "%s is UTF-16, not UTF-8; pass --encoding utf-16", name);
  if (memchr(head, 0, ep_min(size, 4)))
    return EP_MISUSE(
        error, "%s is not UTF-8 text: it starts with NUL bytes; if it is UTF-16, pass --encoding utf-16le or utf-16be",
        name);
  return EP_OK;
}

// A line past the limit is a bad row wherever it ends.
static ep_status find_last_line_end(const ep_file_source *file, uint64_t *end, ep_error *error) {
  uint8_t piece[4096];
  for (*end = file->size; *end && file->size - *end <= EP_MAX_LINE_BYTES;) {
    uint64_t size = ep_min(sizeof piece, *end);
    const ssize_t got = pread(file->descriptor, piece, size, (off_t)(*end - size));
    if (got < 0) return EP_FAIL(error, "cannot read %s: %s", file->base.name, strerror(errno));
    if ((uint64_t)got < size) return ep_input_changed(file->base.name, error);
    const uint64_t whole = ep_whole_lines(piece, size);
    *end -= size - whole;
    if (whole) break;
  }
  return EP_OK;
}

static ep_status open_text(const char *encoding, ep_input *input, ep_error *error) {
  const ep_file_source *file = input->file;
  const bool skippable_frame =
      file->magic_size >= 4 && (file->magic[0] & 0xF0) == 0x50 && starts_with(file->magic + 1, 3, "\x2A\x4D\x18");
  input->text = &input->file->base;
  if (starts_with(file->magic, file->magic_size, "\x1F\x8B")) EP_TRY(ep_stack_gzip(&input->text, error));
  if (starts_with(file->magic, file->magic_size, "\x28\xB5\x2F\xFD") || skippable_frame)
    EP_TRY(ep_stack_zstd(&input->text, error));
  input->facts.is_compressed = input->text != &file->base;
  if (encoding) EP_TRY(ep_stack_decoder(&input->text, encoding, error));
  input->facts.size = file->size;
  input->facts.is_pipe = !file->regular;
  input->facts.sliceable = file->regular && input->text == &file->base;
  return input->facts.sliceable ? find_last_line_end(file, &input->facts.whole_lines, error) : EP_OK;
}

// A user block may come before the signature.
static bool is_hdf5(const ep_file_source *file) {
  if (starts_with(file->magic, file->magic_size, "\x89HDF\r\n\x1A\n")) return true;
  ep_h5_silence();
  return file->regular && H5Fis_hdf5(file->base.name) > 0;
}

static ep_status open_by_format(ep_device *device, const char *name, const char *encoding, uint64_t most_bytes,
                                ep_input *input) {
  const char *path, *group;
  EP_TRY(resolve(device, name, &path, &group));
  if (ends_with(path, ".docs")) {
    input->facts.format = EP_DS2I_INPUT;
    return ep_open_ds2i(path, &input->rendered, input->facts.kinds, device->error);
  }
  EP_TRY(ep_open_file(path, &input->file, device->error));
  input->file->size = ep_min(input->file->size, most_bytes);
  input->file->magic_size = ep_min(input->file->magic_size, most_bytes);
  if (!group && !is_hdf5(input->file)) return open_text(encoding, input, device->error);
  const bool regular = input->file->regular;
  input->file->base.close(&input->file->base);
  input->file = NULL;
  input->facts.format = EP_TABLE_INPUT;
  if (!regular) return EP_FAIL(device->error, "an HDF5 file cannot be read from a pipe; name the file itself");
  return ep_open_table(name, path, group ? group : "/", &input->rendered, input->facts.kinds, device->error);
}

ep_status ep_open_input(ep_device *device, const char *name, const char *encoding, uint64_t most_bytes, uint8_t *head,
                        ep_input *input) {
  *input = (ep_input){0};
  memset(input->facts.kinds, EP_NO_KIND, sizeof input->facts.kinds);
  const ep_status opened = open_by_format(device, name, encoding, most_bytes, input);
  if (input->rendered) {
    input->text = &input->rendered->base;
    input->facts.size = input->rendered->size;
    input->facts.unread = input->rendered->unread;
  }
  EP_TRY(opened);
  EP_TRY(ep_source_fill(input->text, head, EP_HEAD_BYTES, &input->facts.head_size, device->error));
  return refuse_other_formats(input->text->name, head, input->facts.head_size, device->error);
}

uint64_t ep_input_consumed(const ep_input *input) {
  return input->file ? input->file->consumed : input->rendered ? input->rendered->consumed : 0;
}

void ep_close_input(ep_input *input) {
  if (input->text) input->text->close(input->text);
  input->text = NULL;
  input->file = NULL;
  input->rendered = NULL;
}
