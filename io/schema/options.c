#include "io/schema/options.h"

const char *ep_rename_field(const ep_input_options *o, const char *name) {
  for (uint64_t k = 0; k < o->renamed.count; k++)
    if (strcmp(o->renamed.items[k], name) == 0) return o->new_names.items[k];
  return name;
}

bool ep_is_named_by_options(const ep_input_options *o, const char *name) {
  bool is_named = false;
  for (int role = 0; role < EP_NAMED_ROLES; role++) is_named |= o->roles[role] && strcmp(o->roles[role], name) == 0;
  for (uint64_t k = 0; k < o->keep.count; k++) is_named |= strcmp(o->keep.items[k], name) == 0;
  for (const ep_column_option *c = o->column_options; c < o->column_options + o->column_option_count; c++)
    is_named |= strcmp(c->source ? c->source : c->column, name) == 0;
  return is_named;
}

bool ep_has_column_options(const ep_input_options *o) {
  return o->roles[EP_SRC] || o->roles[EP_DST] || o->roles[EP_OP] || o->roles[EP_TIME] || o->roles[EP_EDGE_ID] ||
         o->columns.count || o->has_keep || o->column_option_count || o->count || o->time_unit;
}

static void fill_in(const ep_input_options *from, ep_input_options *to) {
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    if (!to->roles[role]) to->roles[role] = from->roles[role];
  if (!to->columns.count) to->columns = from->columns;
  if (!to->has_keep) to->keep = from->keep;
  to->has_keep |= from->has_keep;
  if (!to->count) to->count = from->count;
  if (!to->time_unit) to->time_unit = from->time_unit;
}

ep_input_options ep_column_options_of(const ep_input_options *options) {
  ep_input_options only = {.column_options = options->column_options,
                           .column_option_count = options->column_option_count};
  fill_in(options, &only);
  return only;
}

ep_status ep_add_waiting_options(ep_device *device, const ep_input_options *waiting, ep_input_options *options) {
  const uint64_t given = options->column_option_count;
  ep_column_option *all;
  EP_TRY(EP_LASTING(device, all, given + waiting->column_option_count));
  for (uint64_t k = 0; k < given; k++) all[k] = options->column_options[k];
  for (uint64_t w = 0; w < waiting->column_option_count; w++) {
    const ep_column_option *old = &waiting->column_options[w];
    uint64_t k = 0;
    while (k < given && (all[k].sets != old->sets || strcmp(all[k].column, old->column) != 0)) k++;
    if (k == given) all[options->column_option_count++] = *old;
  }
  options->column_options = all;
  fill_in(waiting, options);
  return EP_OK;
}

ep_status ep_options_for_vertices(ep_device *device, const ep_input_options *o, ep_input_options *v) {
  ep_column_option *kept;
  EP_TRY(EP_HOST_SCRATCH(device, kept, o->column_option_count));
  *v = (ep_input_options){
      .roles = {[EP_SRC] = o->vertex_id ? o->vertex_id : "id", [EP_OP] = o->vertex_op},
      .vertex_id = o->vertex_id,
      .keep = o->vertex_keep,
      .has_keep = o->has_vertex_keep,
      .renamed = o->renamed,
      .new_names = o->new_names,
      .column_options = kept,
      .syntax = {.quote = o->syntax.quote, .comment = o->syntax.comment, .escapes = o->syntax.escapes},
      .has_quote = o->has_quote,
      .has_escape = o->has_escape,
      .comment_marks = o->comment_marks,
      .decimal_mark = o->decimal_mark,
      .ids = o->ids,
      .union_columns = true,
      .is_for_vertices = true};
  for (uint64_t k = 0; k < o->column_option_count; k++)
    if (o->column_options[k].sets != EP_SETS_RULE) kept[v->column_option_count++] = o->column_options[k];
  return EP_OK;
}

bool ep_names_vertex_id(const ep_input_options *o, const char *name) {
  return o->vertex_id ? strcmp(name, o->vertex_id) == 0 : strcasecmp(name, "id") == 0;
}
