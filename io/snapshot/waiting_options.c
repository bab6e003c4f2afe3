#include "io/snapshot/waiting_options.h"

#include "io/schema/schema.h"

uint64_t ep_pack_column_option(const ep_column_option *o) {
  return o->sets | o->rule << 8 | o->type.kind << 16 | (unsigned)o->type.scale << 24;
}

static void visit_option(ep_fields *f, const char *group, const char *name, const char **text) {
  if (ep_field_exists(f, group, name, *text)) ep_field_text(f, group, name, text);
}

static void visit_column_options(ep_fields *f, ep_input_options *o) {
  ep_names columns = {.count = o->column_option_count};
  uint64_t *words = NULL;
  ep_column_option *read;
  if (f->h5->writing && !(EP_FIELD_ROOM(f, columns.items, columns.count) && EP_FIELD_ROOM(f, words, columns.count)))
    return;
  for (uint64_t k = 0; words && k < columns.count; k++) {
    columns.items[k] = o->column_options[k].column;
    words[k] = ep_pack_column_option(&o->column_options[k]);
  }
  ep_field_names(f, "/state/waiting/column", &columns);
  ep_field_table(f, "/state/waiting/option", H5T_NATIVE_UINT64, columns.count, 1, &words);
  ep_names sources = {.count = f->h5->writing ? columns.count : 0};
  bool has_sources = false;
  if (f->h5->writing && !EP_FIELD_ROOM(f, sources.items, sources.count)) return;
  for (uint64_t k = 0; k < sources.count; k++) {
    has_sources |= o->column_options[k].source != NULL;
    sources.items[k] = o->column_options[k].source ? o->column_options[k].source : "";
  }
  if (ep_field_exists(f, "/state/waiting/source", NULL, has_sources))
    ep_field_names(f, "/state/waiting/source", &sources);
  if (f->h5->writing || !EP_FIELD_ROOM(f, read, columns.count)) return;
  for (uint64_t k = 0; k < columns.count; k++)
    read[k] = (ep_column_option){.column = columns.items[k],
                                 .source = k < sources.count && *sources.items[k] ? sources.items[k] : NULL,
                                 .sets = words[k] & 0xFF,
                                 .rule = (ep_rule)(words[k] >> 8 & 0xFF),
                                 .type = {(ep_kind)(words[k] >> 16 & 0xFF), (int)(words[k] >> 24 & 0xFF)}};
  o->column_options = read;
  o->column_option_count = columns.count;
}

void ep_visit_waiting_options(ep_fields *f, ep_input_options *o) {
  const char *group = "/state/waiting";
  if (!ep_field_exists(f, group, NULL, ep_has_column_options(o))) return;
  ep_field_flag(f, group, "has_keep", &o->has_keep);
  for (int role = 0; role < EP_NAMED_ROLES; role++) visit_option(f, group, ep_role_names[role], &o->roles[role]);
  visit_option(f, group, "count", &o->count);
  visit_option(f, group, "time_unit", &o->time_unit);
  ep_field_names(f, "/state/waiting/columns", &o->columns);
  ep_field_names(f, "/state/waiting/keep", &o->keep);
  visit_column_options(f, o);
}
