#include "io/input/formats/open.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/input/formats/table.h"
#include "io/input/text/splits.h"
#include "io/system/access.h"

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool has_ending(const ep_input_format *format, const char *path) {
  return format->ending && ends_with(path, format->ending);
}

static ep_status find_index(ep_device *device, ep_input_place *place) {
  struct stat facts;
  const char *index;
  if (stat(place->name, &facts) != 0 || !S_ISDIR(facts.st_mode)) return EP_OK;
  for (const ep_input_format *const *format = ep_input_formats; *format; format++) {
    if (!(*format)->index) continue;
    EP_TRY(ep_lasting_text(device, &index, "%s/%s", place->name, (*format)->index));
    if (access(index, F_OK) == 0) *place = (ep_input_place){.name = place->name, .path = index, .is_folder = true};
  }
  return EP_OK;
}

// A name may stand for a group in FILE:/group, or for a folder's index, or lack its format's ending.
static ep_status resolve(ep_device *device, const char *name, ep_input_place *place) {
  const char *colon = strstr(name, ":/"), *meant;
  *place = (ep_input_place){.name = name, .path = name};
  if (strcmp(name, "-") == 0) return EP_OK;
  if (access(name, F_OK) == 0) return find_index(device, place);
  if (colon) {
    EP_TRY(ep_lasting_text(device, &meant, "%.*s", (int)(colon - name), name));
    if (access(meant, F_OK) == 0) *place = (ep_input_place){.name = name, .path = meant, .group = colon + 1};
  }
  for (const ep_input_format *const *format = ep_input_formats; *format && !colon; format++) {
    if (!(*format)->ending) continue;
    EP_TRY(ep_lasting_text(device, &meant, "%s%s", name, (*format)->ending));
    if (access(meant, F_OK) == 0) place->path = meant;
  }
  return EP_OK;
}

// NULL if its format has none.
static ep_status name_companion(ep_device *device, const char *path, const char **companion) {
  *companion = NULL;
  for (const ep_input_format *const *format = ep_input_formats; *format; format++)
    if (has_ending(*format, path) && (*format)->companion)
      return ep_lasting_text(device, companion, "%.*s%s", (int)(strlen(path) - strlen((*format)->ending)), path,
                             (*format)->companion);
  return EP_OK;
}

ep_status ep_locate_input(ep_device *device, const char *name, const char **path) {
  char absolute[PATH_MAX];
  ep_input_place place;
  EP_TRY(resolve(device, name, &place));
  *path = place.path;
  return ep_names_a_descriptor(*path) || !realpath(*path, absolute) ? EP_OK
                                                                    : ep_lasting_text(device, path, "%s", absolute);
}

ep_status ep_would_replace_input(ep_device *device, const char *output, const char *name, bool *would) {
  ep_input_place place;
  const char *companion;
  EP_TRY(resolve(device, name, &place));
  EP_TRY(name_companion(device, place.path, &companion));
  *would = ep_same_file(output, strcmp(place.path, "-") == 0 ? "/dev/stdin" : place.path) ||
           (companion && ep_same_file(output, companion));
  return EP_OK;
}

bool ep_is_companion(const char *path) {
  char main[PATH_MAX];
  for (const ep_input_format *const *format = ep_input_formats; *format; format++) {
    const char *ending = (*format)->companion;
    if (!ending || !ends_with(path, ending)) continue;
    snprintf(main, sizeof main, "%.*s%s", (int)(strlen(path) - strlen(ending)), path, (*format)->ending);
    if (access(main, F_OK) == 0) return true;
  }
  return false;
}

static ep_status stamp_files(ep_device *device, const ep_input_place *place, ep_stamp *stamp, bool *needs_one_thread) {
  const char *companion;
  ep_add_to_stamp(place->path, stamp);
  for (const ep_input_format *const *format = ep_input_formats; *format; format++)
    if ((*format)->stamp && stamp->written && !ep_names_a_descriptor(place->path))
      *needs_one_thread |= (*format)->stamp(place, stamp);
  EP_TRY(name_companion(device, place->path, &companion));
  if (companion) ep_add_to_stamp(companion, stamp);
  return EP_OK;
}

ep_status ep_stamp_input(ep_device *device, const char *name, ep_stamp *stamp) {
  ep_input_place place;
  *stamp = (ep_stamp){0};
  EP_TRY(resolve(device, name, &place));
  return stamp_files(device, &place, stamp, &(bool){false});
}

ep_status ep_probe_input(ep_device *device, ep_named_input input, ep_input_probe *probe) {
  const char *name = input.name;
  ep_input_place place;
  struct stat facts = {0};
  EP_TRY(resolve(device, name, &place));
  const char *path = place.path, *group = place.group;
  if (strcmp(path, "-") != 0 && (stat(path, &facts) != 0 || access(path, R_OK) != 0))
    return EP_FAIL(device->error, "cannot open %s: %s; check the path and its permissions", name, strerror(errno));
  if (S_ISDIR(facts.st_mode)) return EP_FAIL(device->error, "%s is a folder; name a file", name);
  *probe = (ep_input_probe){.is_folder = place.is_folder};
  if (!S_ISREG(facts.st_mode) || ep_names_a_descriptor(path)) return EP_OK;
  probe->size = (uint64_t)facts.st_size;
  probe->birth = ep_hash_birth(path);
  char folder[PATH_MAX] = "";
  if (*name != '/' && !getcwd(folder, sizeof folder))
    return EP_FAIL(device->error, "cannot tell the current folder: %s; name %s by its whole path", strerror(errno),
                   name);
  ep_stamp files = {.touched = ep_hash_bytes((const uint8_t *)group, group ? strlen(group) : 0, 0)};
  EP_TRY(stamp_files(device, &place, &files, &probe->needs_one_thread));
  probe->stamp = ep_hash_word(ep_hash_partitions(input), files.touched) | 1;
  EP_TRY(ep_lasting_text(device, &name, "%s/%s", folder, name));
  probe->identity = ep_hash_word(ep_hash_partitions((ep_named_input){.name = name}), files.touched) | 1;
  return EP_OK;
}

ep_status ep_prepare_input(ep_device *device, ep_input_buffers *buffers, int threads, ep_input *input) {
  *input = (ep_input){.device = device, .buffers = buffers, .threads = threads, .end = UINT64_MAX};
  memset(input->facts.kinds, EP_NO_KIND, sizeof input->facts.kinds);
  return ep_buffer_reserve(device, &buffers->head, EP_HEAD_BYTES + sizeof(uint64_t), 0);
}

ep_status ep_open_input(ep_input *input, const char *name, const char *encoding, uint64_t most_bytes) {
  ep_input_place place;
  EP_TRY(resolve(input->device, name, &place));
  place.encoding = encoding;
  EP_TRY(ep_open_file(place.path, &input->file, input->device->error));
  input->text = &input->file->base;
  input->file->size = ep_min(input->file->size, most_bytes);
  input->file->magic_size = ep_min(input->file->magic_size, most_bytes);
  for (ep_input_facts *facts = &input->facts;; facts->format++) {
    const ep_input_format *format = input->format = ep_input_formats[facts->format];
    if (format->is_text && !facts->is_text) EP_TRY(ep_open_text(input, &place));
    facts->is_text = format->is_text;
    if (format->recognises ? format->recognises(input, &place) : !format->ending || has_ending(format, place.path))
      return format->open ? format->open(input, &place) : EP_OK;
  }
}

void ep_join_input(ep_input *input) {
  input->format = ep_input_formats[input->facts.format];
}

void ep_close_input(ep_input *input) {
  if (input->state) input->format->close(input);
  if (input->text) input->text->close(input->text);
  input->state = NULL;
  input->text = NULL;
  input->file = NULL;
  input->faults = NULL;
  input->snapshot = NULL;
}

void ep_free_input_buffers(ep_device *device, ep_input_buffers *b) {
  ep_buffer *all[] = {&b->text[0], &b->text[1], &b->staging, &b->head, &b->carried};
  for (size_t k = 0; k < sizeof all / sizeof *all; k++) ep_buffer_free(device, all[k]);
}
