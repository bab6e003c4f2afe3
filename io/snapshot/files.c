#include "io/snapshot/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system/access.h"

const char *ep_file_name(const ep_manifest *m, uint64_t file) {
  const uint64_t shards = m->shards.files.count;
  return file < shards ? m->shards.files.items[file] : m->id_files.names.items[file - shards];
}

const char *ep_file_group(const ep_manifest *m, uint64_t file) {
  return file < m->shards.files.count ? m->shards.groups.items[file] : "";
}

uint64_t ep_file_identity(const ep_manifest *m, uint64_t file) {
  const uint64_t shards = m->shards.files.count;
  return file < shards ? ep_hash_bytes((const uint8_t *)m->token, strlen(m->token), file)
                       : m->id_files.identities[file - shards];
}

uint64_t ep_file_of_piece(const ep_manifest *m, const ep_array_entry *array, uint64_t piece) {
  const uint64_t shards = m->shards.files.count, id_files = array->pieces - shards;
  return piece < id_files ? shards + piece : piece - id_files;
}

// Only its owner can set a file's access list, even to what it is.
static bool has_one_access(const char *folder, const ep_manifest *m) {
  char index[PATH_MAX], path[PATH_MAX];
  struct stat facts;
  snprintf(index, sizeof index, "%s/" EP_INDEX_NAME, folder);
  bool is_alike = stat(index, &facts) == 0 && (facts.st_uid == geteuid() || geteuid() == 0);
  for (uint64_t file = 0; is_alike && file < ep_file_count(m); file++) {
    snprintf(path, sizeof path, "%s/%s", folder, ep_file_name(m, file));
    is_alike = ep_has_access_of(path, index);
  }
  return is_alike;
}

bool ep_link_id_files(const char *folder, const ep_manifest *m, const char *const *new_names) {
  const ep_names files = m->id_files.names;
  const int descriptor = has_one_access(folder, m) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  uint64_t linked = 0;
  if (descriptor < 0) return false;
  while (linked < files.count && linkat(descriptor, files.items[linked], descriptor, new_names[linked], 0) == 0)
    linked++;
  // A name that stays goes with the others of its generation.
  for (uint64_t k = 0; linked < files.count && k <= linked; k++) (void)unlinkat(descriptor, new_names[k], 0);
  (void)close(descriptor);
  return linked == files.count;
}
