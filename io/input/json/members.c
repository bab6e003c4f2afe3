#include "io/input/json/members.h"

bool ep_start_members(ep_text line, bool is_debezium, bool of_old_edge, ep_json_members *m) {
  ep_json_cursor cursor = ep_json_line(line.at, 0, line.length);
  m->change = ep_find_json_change(&cursor, is_debezium);
  if (!is_debezium && m->change.row) {
    ep_json_skip(&cursor, EP_JSON_OBJECT, 0);
    m->change.fault = ep_end_json_line(&cursor, 0);
  }
  const uint32_t place = of_old_edge ? m->change.before : m->change.row;
  m->walk = ep_walk_json_row(&cursor, place, m->change.outer);
  m->stems[0] = 0;
  return place && !m->change.fault;
}

bool ep_next_member(ep_json_members *m) {
  while (ep_next_json_member(&m->walk, &m->stack, &m->member)) {
    const ep_text key = m->member.key.text;
    const bool is_object = m->member.value.kind == EP_JSON_OBJECT;
    uint32_t length = m->stems[m->walk.depth - 1 - is_object], bytes;
    for (uint32_t at = 0, size; at < key.length && length <= EP_MAX_NAME_BYTES; length += size) {
      bytes = ep_json_character(key, &at, &size);
      memcpy(m->name_bytes + length, &bytes, sizeof bytes);
    }
    m->name = (ep_text){m->name_bytes, (uint32_t)ep_min(length, EP_MAX_NAME_BYTES + 1)};
    if (!is_object) return true;
    m->name_bytes[m->name.length] = '.';
    m->stems[m->walk.depth - 1] = m->name.length + 1;
  }
  return false;
}

uint64_t ep_path_of_name(const char *name) {
  return ep_extend_path_by_key(EP_EMPTY_PATH, &(ep_json_token){.text = ep_text_of(name)});
}

bool ep_has_member_among(ep_text object, ep_names names) {
  for (uint64_t k = 0; k < names.count; k++)
    if (strncmp(names.items[k], (const char *)object.at, object.length) == 0 && names.items[k][object.length] == '.')
      return true;
  return false;
}

// The op of a Debezium record is no member of its row.
ep_status ep_list_json_fields(ep_device *device, const ep_dialect *d, ep_json_fields *fields) {
  *fields = (ep_json_fields){.count = d->field_count};
  EP_TRY(EP_HOST_SCRATCH(device, fields->paths, EP_MAX_FIELDS + 1));
  for (uint32_t k = 0; k < d->field_count; k++)
    fields->paths[k] = d->is_debezium && k == 0 ? 0 : ep_path_of_name(d->header.items[k]);
  return EP_OK;
}

int ep_find_json_field(ep_json_fields *fields, uint64_t path) {
  for (uint32_t tried = 0; tried < fields->count; tried++) {
    const uint32_t k = fields->guess % fields->count;
    fields->guess = k + 1;
    if (fields->paths[k] == path) return (int)k;
  }
  return -1;
}
