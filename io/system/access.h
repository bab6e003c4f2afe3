// Who may read a file. One that replaces another is private while it is written, and then takes on the other's access.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "kernels/runtime/error.h"

// Such a name, like /dev/stdin, means another file on each rank, so it is read as a pipe.
bool ep_names_a_descriptor(const char *path);
bool ep_same_file(const char *a, const char *b);

// As for open(2), before the umask.
static inline mode_t ep_creation_mode(bool replaces) {
  return replaces ? 0600 : 0666;
}

// The bits of a mode for the group and for others, of those who can't read a file. None if it isn't there.
mode_t ep_closed_bits(const char *path);
// Gives a new file the group and the access list of `model`, its owner if that is allowed, and the bits of its mode
// that are `allowed`. `name` is for messages.
ep_status ep_take_access(int descriptor, const char *name, const char *model, mode_t allowed, ep_error *error);
// Whether a regular file has the owner, group, mode and access list of `model`.
bool ep_has_access_of(const char *path, const char *model);
// A hard link or, where none can be made, a flushed copy with the same access. It sets errno if it fails.
bool ep_link_or_copy(const char *from, const char *to);
// As rename, but it looks before it believes a failure: NFS may report one when only its first reply was lost.
bool ep_rename(const char *from, const char *to);
