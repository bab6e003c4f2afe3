#include "io/snapshot/generation.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system/team.h"

ep_file_path ep_inside(const char *folder, const char *name) {
  ep_file_path path;
  snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
  return path;
}

ep_file_path ep_draft_of(const char *folder, const char *token, const char *ending) {
  char name[64];
  snprintf(name, sizeof name, "draft-%.*s%s", EP_TOKEN_LENGTH, token, ending);
  return ep_inside(folder, name);
}

ep_status ep_draft_path(ep_device *device, const char *folder, const char *token, const char **path) {
  return ep_lasting_text(device, path, "%s", ep_draft_of(folder, token, ".h5").text);
}

ep_status ep_shard_name(ep_device *device, const char *token, uint64_t number, const char **name) {
  return ep_lasting_text(device, name, "shard-%s-%04" PRIu64 ".h5", token, number);
}

const char *ep_token_in(const char *name) {
  const bool shard = strncmp(name, "shard-", 6) == 0;
  if (!shard && strncmp(name, "draft-", 6) != 0) return NULL;
  const char *token = name + 6;
  if (strspn(token, "0123456789abcdef") != EP_TOKEN_LENGTH) return NULL;
  const char *rest = token + EP_TOKEN_LENGTH;
  if (!shard) return ep_find_word((const char *[]){".h5", ".csv", ".d", NULL}, rest) >= 0 ? token : NULL;
  const size_t digits = rest[0] == '-' ? strspn(rest + 1, "0123456789") : 0;
  return digits >= 4 && strcmp(rest + 1 + digits, ".h5") == 0 ? token : NULL;
}

bool ep_has_token(const char *name, const char *token) {
  const char *found = ep_token_in(name);
  return found && strncmp(found, token, EP_TOKEN_LENGTH) == 0;
}

bool ep_is_draft(const char *name, const char *ending) {
  const char *token = ep_token_in(name);
  return token && strcmp(token + EP_TOKEN_LENGTH, ending) == 0;
}

// Freeing a large file takes long, so those go side by side.
enum { LARGE_BYTES = 32 << 20, MOST_LARGE_FILES = 8 };

typedef struct {
  int folder;
  char names[MOST_LARGE_FILES][NAME_MAX + 1];
  uint64_t count;
} large_files;

static ep_status remove_large_file(void *context, uint64_t k, int thread, ep_error *error) {
  const large_files *files = context;
  (void)thread, (void)error;
  (void)unlinkat(files->folder, files->names[k], 0);
  return EP_OK;
}

static void remove_large_files(large_files *files) {
  if (files->count) (void)ep_run_tasks((int)files->count, files->count, remove_large_file, files, &(ep_error){0});
  files->count = 0;
}

static void sweep(const char *folder, ep_names tokens, bool keeps_them) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  large_files large = {.folder = dirfd(listing)};
  for (const struct dirent *entry; (entry = readdir(listing));) {
    struct stat facts;
    bool is_named = false;
    for (uint64_t k = 0; k < tokens.count; k++) is_named |= ep_has_token(entry->d_name, tokens.items[k]);
    if (!ep_token_in(entry->d_name) || is_named == keeps_them) continue;
    if (fstatat(large.folder, entry->d_name, &facts, 0) == 0 && facts.st_size >= LARGE_BYTES)
      snprintf(large.names[large.count++], sizeof *large.names, "%s", entry->d_name);
    else
      (void)unlinkat(large.folder, entry->d_name, 0);
    if (large.count == MOST_LARGE_FILES) remove_large_files(&large);
  }
  remove_large_files(&large);
  (void)closedir(listing);
}

void ep_remove_generation(const char *folder, const char *token) {
  sweep(folder, (ep_names){&token, 1}, false);
}

void ep_remove_other_generations(const char *folder, ep_names kept_tokens) {
  sweep(folder, kept_tokens, true);
}
