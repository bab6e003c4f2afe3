// The files beside a snapshot's index, by number: the shards, and then the id files. An id never changes, so a later
// snapshot can take over an id file as it is.
#pragma once

#include "io/snapshot/manifest.h"

static inline uint64_t ep_file_count(const ep_manifest *m) {
  return m->shards.files.count + m->id_files.names.count;
}

const char *ep_file_name(const ep_manifest *m, uint64_t file);
// Where its pieces lie in it.
const char *ep_file_group(const ep_manifest *m, uint64_t file);
// What it says of itself.
uint64_t ep_file_identity(const ep_manifest *m, uint64_t file);
// For an array that isn't in the index. One of ids has its pieces in the id files first.
uint64_t ep_file_of_piece(const ep_manifest *m, const ep_array_entry *array, uint64_t piece);

// Gives the id files of a folder's snapshot further names: all of them, or none. False if the file system has no links,
// or if publishing would have to change their access, which all names of a file share.
bool ep_link_id_files(const char *folder, const ep_manifest *m, const char *const *new_names);
