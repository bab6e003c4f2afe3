// The files of one write share a random token in their names. Those alone are ever deleted.
#pragma once

#include <limits.h>

#include "io/snapshot/layout.h"

enum { EP_TOKEN_LENGTH = 12 };

typedef struct {
  char text[PATH_MAX + 64];
} ep_file_path;

ep_file_path ep_inside(const char *folder, const char *name);
// The ending is .h5 for the index, .csv for the rejected rows, and .d for a kept version's folder.
ep_file_path ep_draft_of(const char *folder, const char *token, const char *ending);
ep_status ep_draft_path(ep_device *device, const char *folder, const char *token, const char **path);
ep_status ep_shard_name(ep_device *device, const char *token, uint64_t number, const char **name);

// The token in the name of a shard or a draft, or NULL for a file that isn't ours.
const char *ep_token_in(const char *name);
bool ep_has_token(const char *name, const char *token);
bool ep_is_draft(const char *name, const char *ending);

// What can't be removed goes next time.
void ep_remove_generation(const char *folder, const char *token);
void ep_remove_other_generations(const char *folder, ep_names kept_tokens);
