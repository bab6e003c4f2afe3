// What `info` says of the versions that a folder keeps. Nothing here is collective.
#pragma once

#include "io/snapshot/versions.h"
#include "src/job/json.h"

// In lasting memory.
typedef struct {
  ep_versions folder;
  struct ep_version_facts {
    uint64_t number, vertices, edges, digest;
    const char *last_input; // or NULL
    bool is_readable;
  } * kept; // the oldest first
  uint64_t count;
} ep_version_list;

ep_status ep_describe_versions(ep_device *device, const char *folder, ep_version_list *list);
void ep_print_versions(const ep_version_list *list);
void ep_add_versions(json_t **object, const ep_version_list *list);
