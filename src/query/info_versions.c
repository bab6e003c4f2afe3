#include "src/query/info_versions.h"

#include <inttypes.h>

#include "io/schema/format.h"
#include "io/snapshot/snapshot.h"

// A manifest may list very many inputs, so it isn't kept.
static ep_status describe(ep_device *device, const ep_version *version, struct ep_version_facts *facts) {
  const ep_arena_mark mark = device->lasting.top;
  char last_input[PATH_MAX] = "";
  ep_snapshot snapshot;
  const ep_manifest *m = &snapshot.manifest;
  *facts = (struct ep_version_facts){.number = version->lineage.number};
  if (ep_snapshot_open(device, version->path, &snapshot) == EP_OK) {
    *facts = (struct ep_version_facts){facts->number, m->vertices, ep_edges_once(m), m->digest, NULL, true};
    if (m->inputs.names.count)
      snprintf(last_input, sizeof last_input, "%s", m->inputs.names.items[m->inputs.names.count - 1]);
  }
  ep_snapshot_close(&snapshot);
  ep_arena_rewind(&device->lasting, mark);
  return *last_input ? ep_lasting_text(device, &facts->last_input, "%s", last_input) : EP_OK;
}

ep_status ep_describe_versions(ep_device *device, const char *folder, ep_version_list *list) {
  const ep_versions *v = &list->folder;
  EP_TRY(ep_list_versions(device, folder, &list->folder));
  EP_TRY(EP_LASTING(device, list->kept, v->count));
  list->count = 0;
  for (uint64_t k = v->count; k-- > 0;)
    if (v->kept[k].lineage.number != v->current.lineage.number)
      EP_TRY(describe(device, &v->kept[k], &list->kept[list->count++]));
  return EP_OK;
}

void ep_print_versions(const ep_version_list *list) {
  printf("version   %" PRIu64 "; the folder keeps up to %" PRIu64 " more\n", list->folder.current.lineage.number,
         list->folder.setting);
  for (const struct ep_version_facts *f = list->kept; f < list->kept + list->count; f++) {
    printf("kept      " EP_VERSIONS_NAME "/%" PRIu64 ": ", f->number);
    if (f->is_readable)
      printf("%s vertices, %s edges, digest %016" PRIx64 "%s", ep_format_count(f->vertices).text,
             ep_format_count(f->edges).text, f->digest, f->last_input ? ", up to " : "");
    else
      fputs("can't be read", stdout);
    if (f->last_input) ep_put_escaped(stdout, ep_text_of(f->last_input), true);
    putchar('\n');
  }
}

void ep_add_versions(json_t **object, const ep_version_list *list) {
  json_t *versions = json_array();
  for (const struct ep_version_facts *f = list->kept; f < list->kept + list->count; f++)
    ep_json_append(&versions, f->is_readable ? json_pack("{sI sI sI so ss?}", "number", f->number, "vertices",
                                                         f->vertices, "edges", f->edges, "digest",
                                                         ep_json_of_hash(f->digest), "last_input", f->last_input)
                                             : json_pack("{sI}", "number", f->number));
  ep_json_set(object, "number", json_integer((json_int_t)list->folder.current.lineage.number));
  ep_json_set(object, "keep_versions", json_integer((json_int_t)list->folder.setting));
  ep_json_set(object, "versions", versions);
}
