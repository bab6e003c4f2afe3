#include "io/snapshot/generation.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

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

static void sweep(const char *folder, ep_names tokens, bool keeps_them) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  for (const struct dirent *entry; (entry = readdir(listing));) {
    bool is_named = false;
    for (uint64_t k = 0; k < tokens.count; k++) is_named |= ep_has_token(entry->d_name, tokens.items[k]);
    if (ep_token_in(entry->d_name) && is_named != keeps_them) (void)unlinkat(dirfd(listing), entry->d_name, 0);
  }
  (void)closedir(listing);
}

void ep_remove_generation(const char *folder, const char *token) {
  sweep(folder, (ep_names){&token, 1}, false);
}

void ep_remove_other_generations(const char *folder, ep_names kept_tokens) {
  sweep(folder, kept_tokens, true);
}
