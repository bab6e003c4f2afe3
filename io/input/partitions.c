#include "io/input/partitions.h"

#include <ctype.h>
#include <stdlib.h>

#include "io/schema/format.h"

bool ep_is_partition(const char *folder, size_t length) {
  return length && folder[0] != '=' && memchr(folder, '=', length);
}

// Writers escape what a file system might refuse as %XX.
static ep_status unescape(ep_device *device, const char *from, const char *end, ep_text *text) {
  uint8_t *out;
  EP_TRY(EP_LASTING(device, out, (size_t)(end - from) + sizeof(uint64_t)));
  *text = (ep_text){out, 0};
  for (; from < end; from++) {
    const bool is_escape = *from == '%' && end - from > 2 && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2]);
    out[text->length++] = (uint8_t)(is_escape ? strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from);
    from += is_escape ? 2 : 0;
  }
  return EP_OK;
}

ep_status ep_find_partitions(ep_device *device, ep_named_input input, ep_partitions *all) {
  all->count = 0;
  EP_TRY(EP_HOST_SCRATCH(device, all->items, strlen(input.name) / 3));
  for (const char *folder = input.name, *end; (end = strchr(folder, '/')); folder = end + 1) {
    if (!ep_is_partition(folder, (size_t)(end - folder))) continue;
    const char *equals = strchr(folder, '=');
    ep_folder_column *p = &all->items[all->count];
    ep_text key;
    EP_TRY(unescape(device, folder, equals, &key));
    EP_TRY(unescape(device, equals + 1, end, &p->value));
    if (ep_is_exactly(p->value, "__HIVE_DEFAULT_PARTITION__")) p->value.length = 0;
    p->key = (const char *)key.at;
    p->is_optional = folder < input.name + input.partitions_from;
    if (!p->is_optional && !ep_is_utf8(key))
      return EP_FAIL(device->error, "%s: the key of the folder '%s' is not UTF-8; rename the folder", input.name,
                     ep_excerpt_of(key).text);
    all->count++;
  }
  return EP_OK;
}

uint64_t ep_hash_partitions(ep_named_input input) {
  uint64_t hash = 0;
  for (const char *folder = input.name + input.partitions_from, *end; (end = strchr(folder, '/')); folder = end + 1)
    if (ep_is_partition(folder, (size_t)(end - folder)))
      hash = ep_hash_bytes((const uint8_t *)folder, (uint64_t)(end - folder), hash);
  return hash;
}
