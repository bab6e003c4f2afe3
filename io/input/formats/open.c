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

// A name may stand for a group in FILE:/group, or lack its format's ending.
static ep_status resolve(ep_device *device, const char *name, ep_input_place *place) {
  const char *colon = strstr(name, ":/"), *meant;
  *place = (ep_input_place){.name = name, .path = name};
  if (strcmp(name, "-") == 0 || access(name, F_OK) == 0) return EP_OK;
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

static ep_status stamp_files(ep_device *device, const ep_input_place *place, ep_stamp *stamp) {
  const char *companion;
  ep_add_to_stamp(place->path, stamp);
  for (const ep_input_format *const *format = ep_input_formats; *format; format++)
    if ((*format)->stamp && stamp->written && !ep_names_a_descriptor(place->path)) (*format)->stamp(place, stamp);
  EP_TRY(name_companion(device, place->path, &companion));
  if (companion) ep_add_to_stamp(companion, stamp);
  return EP_OK;
}

ep_status ep_stamp_input(ep_device *device, const char *name, ep_stamp *stamp) {
  ep_input_place place;
  *stamp = (ep_stamp){0};
  EP_TRY(resolve(device, name, &place));
  return stamp_files(device, &place, stamp);
}

ep_status ep_probe_input(ep_device *device, const char *name, uint64_t *size, uint64_t *stamp) {
  ep_input_place place;
  struct stat facts = {0};
  EP_TRY(resolve(device, name, &place));
  const char *path = place.path, *group = place.group;
  if (strcmp(path, "-") != 0 && (stat(path, &facts) != 0 || access(path, R_OK) != 0))
    return EP_FAIL(device->error, "cannot open %s: %s; check the path and its permissions", name, strerror(errno));
  if (S_ISDIR(facts.st_mode))
    return EP_FAIL(device->error, "%s is a folder; name the files in it, or continue a snapshot with --from", name);
  *size = *stamp = 0;
  if (!S_ISREG(facts.st_mode) || ep_names_a_descriptor(path)) return EP_OK;
  *size = (uint64_t)facts.st_size;
  ep_stamp files = {.touched = ep_hash_bytes((const uint8_t *)group, group ? strlen(group) : 0, 0)};
  EP_TRY(stamp_files(device, &place, &files));
  *stamp = files.touched;
  return EP_OK;
}

ep_status ep_prepare_input(ep_device *device, ep_input_buffers *buffers, ep_input *input) {
  *input = (ep_input){.device = device, .buffers = buffers, .end = UINT64_MAX};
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
}

void ep_free_input_buffers(ep_device *device, ep_input_buffers *b) {
  ep_buffer *all[] = {&b->text[0], &b->text[1], &b->staging, &b->head, &b->carried};
  for (size_t k = 0; k < sizeof all / sizeof *all; k++) ep_buffer_free(device, all[k]);
}
