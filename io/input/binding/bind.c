#include "io/input/binding/bind.h"

#include "io/input/binding/columns.h"
#include "io/input/binding/declarations.h"
#include "io/input/binding/doubts.h"
#include "io/input/binding/guessed_ends.h"
#include "io/input/binding/snapshot_rules.h"

// An end is not stored under its name, so that may be any.
static bool is_end_by_position(const ep_binder *b, uint32_t field) {
  for (int role = EP_SRC; role <= EP_DST; role++) {
    uint64_t position;
    if (b->options->roles[role] && ep_parse_plain_integer(ep_text_of(b->options->roles[role]), &position) &&
        position == field + 1)
      return true;
  }
  return false;
}

static ep_status tell_names_apart(const ep_binder *b, uint32_t k) {
  const char **names = b->binding->names;
  const int twin = ep_is_dropped_name(names[k]) ? -1 : ep_find_name((ep_names){names, k}, names[k]);
  if (twin < 0) return EP_OK;
  if (ep_is_parted_by(&b->dialect->syntax, ' ') && ep_measure_rule(ep_text_of(names[k]), b->dialect->syntax) &&
      !b->options->syntax.delimiter)
    return EP_MISUSE(b->device->error,
                     "%s has several columns named '%s'; if that parts the fields, pass --delimiter %s, else name the "
                     "columns with --columns",
                     b->dialect->name, ep_excerpt_of(ep_text_of(names[k])).text, EP_AS_ARGUMENT(names[k]));
  if (b->dialect->header.count &&
      (b->dialect->is_json || strcmp(b->dialect->header.items[k], b->dialect->header.items[twin]) != 0) &&
      !b->options->columns.count)
    return EP_MISUSE(b->device->error, "%s would have two columns named '%s'; give one another name with --rename",
                     b->dialect->name, ep_excerpt_of(ep_text_of(names[k])).text);
  const uint32_t end = is_end_by_position(b, k) ? k : (uint32_t)twin;
  const char *name = NULL;
  if (is_end_by_position(b, end)) EP_TRY(ep_lasting_text(b->device, &name, "c%u", end + 1));
  if (!name || ep_find_name((ep_names){names, k + 1}, name) >= 0)
    return EP_MISUSE(b->device->error,
                     "%s has two columns named '%s'; if they are an edge's ends, pass --src %d --dst %u, else rename "
                     "or drop one with --columns",
                     b->dialect->name, ep_excerpt_of(ep_text_of(names[k])).text, twin + 1, k + 1);
  names[end] = name;
  return EP_OK;
}

static ep_status name_by_position(const ep_binder *b, uint32_t k) {
  const char **name = &b->binding->names[k];
  EP_TRY(ep_lasting_text(b->device, name, "c%u", k + 1));
  *name = ep_rename_field(b->options, *name);
  return EP_OK;
}

// A header's names go through the renaming that the first header had. Without one, the first input's order holds.
static ep_status name_fields(const ep_binder *b) {
  const ep_dialect *d = b->dialect;
  const ep_schema *schema = b->schema;
  for (uint32_t k = 0; k < d->field_count && d->stored; k++) {
    b->binding->names[k] = k <= EP_DST ? d->header.items[k] : ep_header_name(d, b->options, k);
    EP_TRY(tell_names_apart(b, k));
  }
  if (d->stored) return EP_OK;
  const ep_names given = d->is_json ? (ep_names){0} : b->options->columns;
  bool known = d->header.count > 0;
  for (uint64_t k = 0; k < given.count; k++)
    known &= given.count == schema->layout.count && strcmp(given.items[k], schema->layout.items[k]) == 0;
  for (uint32_t k = 0; k < d->header.count; k++)
    known &= ep_find_name(schema->header, ep_header_name(d, b->options, k)) >= 0;
  if (given.count && !known && given.count != d->field_count)
    return EP_MISUSE(b->device->error, "--columns names %u columns, but %s has %u", (unsigned)given.count, d->name,
                     d->field_count);
  for (uint32_t k = 0; k < d->field_count; k++) {
    const char *own = d->header.count ? ep_header_name(d, b->options, k) : "", **name = &b->binding->names[k];
    int earlier = *own ? ep_find_name(schema->header, own) : -1;
    if (earlier >= 0 && k < schema->header.count && strcmp(schema->header.items[k], own) == 0)
      earlier = (int)k; // a name may stand twice
    if (given.count == d->field_count && !known)
      *name = given.items[k];
    else if (ep_is_margin(d, k) && schema->layout.count != d->field_count)
      *name = "-";
    else if (earlier >= 0)
      *name = schema->layout.items[earlier];
    else if (*own && (!ep_is_dropped_name(own) || !ep_is_dropped_name(d->header.items[k])))
      *name = own;
    else if (!(d->header.count && !known) && schema->layout.count == d->field_count)
      *name = schema->layout.items[k];
    else
      EP_TRY(name_by_position(b, k));
    EP_TRY(tell_names_apart(b, k));
  }
  return EP_OK;
}

// Where columns are named 0, 1 and 2, "--src 2 --dst 3" can only mean positions.
static bool has_only_a_position(const ep_binder *b, int role) {
  const char *given = b->options->roles[role];
  return given && ep_parse_plain_integer(ep_text_of(given), &(uint64_t){0}) &&
         ep_find_name(ep_bound_names(b->binding), given) < 0;
}

static ep_status find_given(const ep_binder *b, int role, int *field) {
  const char *given = b->options->roles[role];
  uint64_t position;
  *field = ep_find_name(ep_bound_names(b->binding), given);
  if ((*field < 0 || (role <= EP_DST && has_only_a_position(b, !role))) &&
      ep_parse_plain_integer(ep_text_of(given), &position) && position - 1 < b->binding->own_count &&
      !b->dialect->is_json)
    *field = (int)position - 1;
  if (*field >= 0) return EP_OK;
  char *list;
  EP_TRY(ep_list_bound_names(b, &list));
  return EP_MISUSE(b->device->error, "--%s %s: %s has no such column; it has %.1200s%s", ep_role_names[role], given,
                   b->dialect->name, list,
                   b->dialect->header.count || b->options->columns.count
                       ? ""
                       : ", since no header was found; give a position, or name them with --columns");
}

static bool has_role(const ep_binding *binding, int field) {
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    if (binding->roles[role] == field) return true;
  return false;
}

// The role's own name wins over its synonyms, so that an export reads back whatever its columns are called.
static ep_status find_by_name(const ep_binder *b, int role) {
  ep_binding *binding = b->binding;
  int found = -1, rival = -1;
  for (int k = 0; k < (int)binding->field_count; k++) {
    if (role <= EP_DST && k >= (int)binding->own_count && strcmp(binding->names[k], ep_role_names[role]) != 0)
      continue; // a folder such as source=web says where its rows come from
    if (has_role(binding, k) || ep_role_of_name(ep_text_of(binding->names[k])) != role ||
        ep_find_column(b->schema, binding->names[k]) || (role == EP_OP && !ep_may_be_op(b, k)))
      continue;
    if (strcmp(binding->names[k], ep_role_names[role]) == 0) {
      binding->roles[role] = k;
      return EP_OK;
    }
    *(found < 0 ? &found : &rival) = k;
  }
  binding->roles[role] = found;
  if (rival >= 0 && role == EP_TIME) binding->roles[role] = -1; // both are stored anyway
  if (rival < 0 || role == EP_TIME) return EP_OK;
  return EP_MISUSE(b->device->error, "%s: both '%s' and '%s' could be the %s column; say which with --%s",
                   b->dialect->name, binding->names[found], binding->names[rival], ep_role_names[role],
                   ep_role_names[role]);
}

static ep_status take_first_two(const ep_binder *b) {
  ep_binding *binding = b->binding;
  const bool neither = binding->roles[EP_SRC] < 0 && binding->roles[EP_DST] < 0,
             by_header = b->dialect->header.count && !b->options->columns.count;
  // Where an earlier input gave names to go by, position would be a guess.
  const bool may_guess = ep_has_own_ends(binding) &&
                         !(by_header && (b->dialect->unordered || b->schema->header.count)) &&
                         (neither || !b->schema->settled);
  for (int k = 0;
       may_guess && k < (int)binding->own_count &&
       (binding->own_count - b->dialect->ends_with_delimiter - b->dialect->is_framed == 2 || (neither && !by_header));
       k++) {
    const int role = binding->roles[EP_SRC] < 0 ? EP_SRC : EP_DST;
    if (binding->roles[role] < 0 && !has_role(binding, k) && !ep_is_dropped_name(binding->names[k]))
      binding->roles[role] = k;
  }
  if (!b->schema->settled) b->schema->guesses_ends = neither;
  if (binding->roles[EP_SRC] >= 0 && binding->roles[EP_DST] >= 0) return EP_OK;
  char *list;
  EP_TRY(ep_list_bound_names(b, &list));
  return EP_MISUSE(b->device->error, "%s: say with --src and --dst which columns hold an edge's ends; it has %.1200s",
                   b->dialect->name, list);
}

static ep_status assign_roles(const ep_binder *b) {
  ep_binding *binding = b->binding;
  const ep_dialect *d = b->dialect;
  for (int role = 0; role < EP_NAMED_ROLES; role++) {
    const char *earlier = b->schema->roles[role];
    if (d->stored && role <= EP_OP) {
      binding->roles[role] = role == EP_OP ? -1 : role;
      continue;
    }
    int field = *earlier && !ep_is_dropped_name(earlier) ? ep_find_name(ep_bound_names(binding), earlier) : -1,
        given = field;
    if (role == EP_OP && ep_says_no_op(b)) {
      b->schema->declines_op = true;
      given = -1;
    } else if (b->options->roles[role] && (field < 0 || b->moment.is_continuing) &&
               !(role == EP_TIME && field < 0 && strcmp(earlier, b->options->roles[role]) == 0)) {
      EP_TRY(find_given(b, role, &given));
    }
    // The op may come and go, and a time that was dropped is no column.
    if (given != field && b->schema->settled &&
        (field >= 0 || (role >= EP_TIME && *earlier) || ep_find_column(b->schema, binding->names[given])))
      return EP_MISUSE(b->device->error, "--%s %s contradicts the snapshot, whose %s column is %s%s%s; leave it out",
                       ep_role_names[role], b->options->roles[role], ep_role_names[role], *earlier ? "'" : "none",
                       earlier, *earlier ? "'" : "");
    if (given < 0 && role == EP_EDGE_ID && *earlier)
      return EP_MISUSE(b->device->error,
                       "%s lacks the column '%s', which holds the edges' ids; if it is there under another name, pass "
                       "--rename or --columns",
                       d->name, ep_excerpt_of(ep_text_of(earlier)).text);
    if (given >= 0 && has_role(binding, given))
      return EP_MISUSE(b->device->error,
                       "%s: column '%s' is given two roles; check --src, --dst, --op, --time and --edge-id", d->name,
                       binding->names[given]);
    binding->roles[role] = given;
  }
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    if (binding->roles[role] < 0 && !(role == EP_TIME && b->schema->settled)) EP_TRY(find_by_name(b, role));
  if (!d->header.count && !b->options->columns.count && !b->schema->settled && binding->roles[EP_OP] < 0 &&
      d->op_like >= 0 && !has_role(binding, d->op_like) && !ep_says_no_op(b))
    return EP_MISUSE(b->device->error,
                     "%s: column %d looks like inserts and deletes; pass --op %d, or --op none if it is data", d->name,
                     d->op_like + 1, d->op_like + 1);
  return binding->roles[EP_SRC] < 0 || binding->roles[EP_DST] < 0 ? take_first_two(b) : EP_OK;
}

// A folder's column that a file has too is the file's.
static ep_status add_partitions(const ep_binder *b) {
  const ep_partitions *all = &b->dialect->partitions;
  for (const ep_folder_column *p = all->items; p < all->items + all->count; p++) {
    const char *name = ep_rename_field(b->options, p->key);
    bool is_asked_for = ep_find_column(b->schema, name) || ep_is_named_by_options(b->options, name) ||
                        (ep_role_of_name(ep_text_of(name)) == EP_OP && ep_is_op_word(p->value)),
         is_innermost = true;
    for (int role = 0; role < EP_NAMED_ROLES; role++) is_asked_for |= strcmp(b->schema->roles[role], name) == 0;
    for (const ep_folder_column *inner = p + 1; inner < all->items + all->count; inner++)
      is_innermost &= strcmp(inner->key, p->key) != 0;
    if (is_innermost && (!p->is_optional || is_asked_for) && ep_find_name(ep_bound_names(b->binding), name) < 0)
      EP_TRY(ep_add_constant(b, name, p->value));
  }
  return EP_OK;
}

static bool shows_only_deletes(const ep_binder *b) {
  const char *op = b->options->roles[EP_OP] ? b->options->roles[EP_OP] : b->schema->roles[EP_OP];
  for (int k = 0; k < (int)b->binding->field_count; k++)
    if ((strcmp(b->binding->names[k], op) == 0 || ep_role_of_name(ep_text_of(b->binding->names[k])) == EP_OP) &&
        ep_starts_with_deletes(b, k))
      return true;
  return false;
}

// A delete by id needs no ends, so a file of such deletes may lack their columns.
static ep_status add_lacking_ends(const ep_binder *b) {
  const char *names[2];
  if ((!b->options->roles[EP_EDGE_ID] && !*b->schema->roles[EP_EDGE_ID]) || !shows_only_deletes(b) ||
      (!b->dialect->header.count && !b->options->columns.count))
    return EP_OK;
  for (int end = EP_SRC; end <= EP_DST; end++) {
    const char *given = b->options->roles[end];
    names[end] = *b->schema->roles[end] ? b->schema->roles[end] : given ? given : ep_role_names[end];
    if (ep_find_name(ep_bound_names(b->binding), names[end]) >= 0 || has_only_a_position(b, end)) return EP_OK;
    for (uint32_t k = 0; k < b->binding->field_count; k++)
      if (ep_role_of_name(ep_text_of(b->binding->names[k])) == end && !ep_find_column(b->schema, b->binding->names[k]))
        return EP_OK;
  }
  for (int end = EP_SRC; end <= EP_DST; end++) {
    EP_TRY(ep_add_constant(b, names[end], (ep_text){0}));
    b->binding->fields[b->binding->field_count - 1].bars_inserts = true;
  }
  return EP_OK;
}

// A dialect that may gain fields gets room for them all, so that binding it again takes no memory.
static ep_status start_binding(ep_device *device, const ep_dialect *d, uint64_t constants, ep_binding *b) {
  const uint64_t room = d->is_json ? 3 * (uint64_t)EP_MAX_FIELDS : d->field_count + constants;
  if (!b->names) {
    EP_TRY(EP_HOST_SCRATCH(device, b->names, room));
    EP_TRY(EP_HOST_SCRATCH(device, b->looks, room));
    EP_TRY(EP_HOST_SCRATCH(device, b->fields, room));
    EP_TRY(EP_HOST_SCRATCH(device, b->constants.at, EP_CONSTANT_ROOM));
  }
  // The rows before a new field have shown it to be null.
  for (uint32_t k = b->own_count; k < d->field_count; k++)
    b->looks[k] = (ep_field_looks){.looks = b->own_count ? EP_HAS_NULL : 0};
  memset(b->fields, 0, d->field_count * sizeof *b->fields);
  *b = (ep_binding){.names = b->names,
                    .fields = b->fields,
                    .looks = b->looks,
                    .constants.at = b->constants.at,
                    .own_count = d->field_count,
                    .field_count = d->field_count,
                    .roles = {-1, -1, -1, -1, -1}};
  return EP_OK;
}

// A partition shows all its values at once, so a single letter says too little.
static void suspect_ops(const ep_binder *b) {
  const ep_dialect *d = b->dialect;
  ep_binding *binding = b->binding;
  for (uint32_t k = 0; k < binding->present_count && binding->roles[EP_OP] < 0; k++) {
    if (binding->fields[k].role <= EP_ROLE_OP || !ep_may_be_op(b, (int)k) || d->symmetry ||
        binding->fields[k].must_be_null)
      continue;
    if (k < d->field_count && !(d->looks[k] & EP_LOOKS_NO_OP_WORD)) binding->looks[k].looks |= EP_MAY_BE_OPS;
    if (k >= d->field_count && ep_constant_of(binding, k).length > 1 && ep_is_op_word(ep_constant_of(binding, k)))
      binding->looks[k].looks = EP_HAS_OP_WORD;
  }
}

static ep_status plan_fields(const ep_binder *b) {
  ep_notation *notation = &b->binding->notation;
  notation->is_fortran = b->dialect->symmetry;
  notation->quotes_all = b->dialect->quotes_all;
  snprintf(notation->time_format, EP_NOTATION_BYTES, "%s", b->schema->time_format);
  ep_list_null_words(b->schema->null_words, notation);
  EP_TRY(ep_match_columns(b));
  if (!b->dialect->stored) suspect_ops(b);
  return EP_OK;
}

ep_status ep_bind_input(ep_device *device, const ep_dialect *dialect, const ep_input_options *options,
                        ep_binding_moment moment, ep_schema *schema, ep_binding *binding) {
  const ep_binder b = {device, dialect, options, moment, schema, binding};
  EP_TRY(start_binding(device, dialect, (uint64_t)dialect->partitions.count + schema->column_count + 2, binding));
  EP_TRY(ep_heed_declarations(dialect, options, schema, device->error));
  const bool is_first = !schema->settled;
  if (dialect->stored) EP_TRY(ep_heed_snapshot(&b));
  EP_TRY(name_fields(&b));
  EP_TRY(add_partitions(&b));
  EP_TRY(add_lacking_ends(&b));
  EP_TRY(assign_roles(&b));
  if (dialect->comment_line && !schema->settled && !options->roles[EP_SRC] && !options->roles[EP_DST] &&
      !options->columns.count)
    EP_TRY(ep_doubt_comment(device, dialect, binding));
  EP_TRY(plan_fields(&b));
  if (dialect->stored) EP_TRY(ep_follow_snapshot(&b, is_first));
  if (options->roles[EP_SRC] || options->roles[EP_DST] || options->columns.count || !dialect->is_written_table ||
      !ep_has_own_ends(binding))
    schema->guesses_ends = false;
  EP_TRY(ep_doubt_fields(device, dialect, options, schema, binding));
  binding->has_guessed_ends =
      schema->guesses_ends && ep_role_of_name(ep_text_of(binding->names[binding->roles[EP_SRC]])) != EP_SRC;
  if (binding->has_guessed_ends) EP_TRY(ep_doubt_ends(device, dialect, options, binding));
  return ep_choose_marks(dialect, options, schema, binding, device->error);
}

static ep_status name_vertex_fields(const ep_binder *b) {
  const ep_dialect *d = b->dialect;
  const char **names = b->binding->names;
  for (uint32_t k = 0; k < d->field_count; k++) {
    names[k] = !d->header.count     ? b->options->roles[EP_SRC]
               : ep_is_margin(d, k) ? "-"
                                    : ep_header_name(d, b->options, k);
    if (!*names[k]) EP_TRY(name_by_position(b, k));
    if (!ep_is_dropped_name(names[k]) && ep_find_name((ep_names){names, k}, names[k]) >= 0 &&
        (!b->options->has_keep || ep_find_name(b->options->keep, names[k]) >= 0))
      return EP_MISUSE(b->device->error,
                       "%s has two columns named '%s'; correct its header, or leave them out with --vertex-keep",
                       d->name, ep_excerpt_of(ep_text_of(names[k])).text);
  }
  return EP_OK;
}

static ep_status assign_vertex_roles(const ep_binder *b) {
  ep_binding *binding = b->binding;
  const char *op = b->options->roles[EP_OP];
  int *roles = binding->roles;
  char *list;
  roles[EP_SRC] = ep_find_name(ep_bound_names(binding), b->options->roles[EP_SRC]);
  for (int k = 0; k < (int)binding->field_count && roles[EP_SRC] < 0; k++)
    if (ep_names_vertex_id(b->options, binding->names[k])) roles[EP_SRC] = k;
  if (op && !ep_says_no_op(b)) roles[EP_OP] = ep_find_name(ep_bound_names(binding), op);
  if (!op) EP_TRY(find_by_name(b, EP_OP));
  if (roles[EP_SRC] >= 0 && roles[EP_OP] != roles[EP_SRC] && (!op || ep_says_no_op(b) || roles[EP_OP] >= 0))
    return EP_OK;
  EP_TRY(ep_list_bound_names(b, &list));
  return EP_MISUSE(b->device->error,
                   "%s has no column '%s' for the vertices' %ss; it has %.1200s; name one with --vertex-%s",
                   b->dialect->name, roles[EP_SRC] < 0 ? b->options->roles[EP_SRC] : op,
                   roles[EP_SRC] < 0 ? "id" : "op", list, roles[EP_SRC] < 0 ? "id" : "op");
}

ep_status ep_bind_vertices(ep_device *device, const ep_dialect *dialect, const ep_input_options *options,
                           ep_schema *attributes, ep_binding *binding) {
  const ep_binder b = {device, dialect, options, {0}, attributes, binding};
  EP_TRY(start_binding(device, dialect, dialect->partitions.count, binding));
  binding->is_list = true;
  EP_TRY(name_vertex_fields(&b));
  EP_TRY(add_partitions(&b));
  EP_TRY(assign_vertex_roles(&b));
  EP_TRY(plan_fields(&b));
  EP_TRY(ep_doubt_fields(device, dialect, options, attributes, binding));
  return ep_choose_marks(dialect, options, attributes, binding, device->error);
}
