// The members of a line's row on the host, with their whole names.
#pragma once

#include "io/input/dialect.h"
#include "kernels/json/change.h"

// It must not move.
typedef struct {
  ep_json_change change; // its fault is that of the whole line
  ep_json_walk walk;
  ep_json_stack stack;
  uint32_t stems[EP_DEEPEST_JSON + 1]; // the lengths of the open objects' names

  // The current one, which is no object. A name past the limit is cut one byte after it.
  ep_json_member member;
  ep_text name;
  uint8_t name_bytes[EP_MAX_NAME_BYTES + 1 + sizeof(uint32_t)];
} ep_json_members;

// For the line's own row, or for the `before` of an update. False if the line is no good JSON, or has no such row.
bool ep_start_members(ep_text line, bool is_debezium, bool of_old_edge, ep_json_members *members);
bool ep_next_member(ep_json_members *members);

uint64_t ep_path_of_name(const char *name);
// Whether some name is `object`, a dot and more.
bool ep_has_member_among(ep_text object, ep_names names);

// The paths of a dialect's fields, in host scratch, with room for as many as there may be.
typedef struct {
  uint64_t *paths;
  uint32_t count, guess;
} ep_json_fields;

ep_status ep_list_json_fields(ep_device *device, const ep_dialect *dialect, ep_json_fields *fields);
// Or -1. It is quickest if keys are asked for in their order.
int ep_find_json_field(ep_json_fields *fields, uint64_t path);
