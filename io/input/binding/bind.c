#include "io/input/binding/bind.h"

#include "io/input/binding/declarations.h"
#include "io/input/binding/doubts.h"
#include "io/input/binding/guessed_ends.h"
#include "io/schema/combine.h"
#include "io/schema/rules.h"

typedef struct {
  ep_device *device;
  const ep_dialect *dialect;
  const ep_input_options *options;
  ep_schema *schema;
  ep_binding *binding;
} binder;

static ep_names names_of(const ep_binding *b) {
  return (ep_names){b->names, b->field_count};
}
static bool is_dropped(const char *name) {
  return strcmp(name, "-") == 0;
}

static ep_status list_names(const binder *b, char **list) {
  ep_memstream stream;
  EP_TRY(ep_memstream_open(&stream, b->device->error));
  for (uint32_t k = 0; k < b->binding->field_count; k++)
    fprintf(stream.out, "%s%s", k ? ", " : "", ep_excerpt_of(ep_text_of(b->binding->names[k])).text);
  return ep_memstream_finish(&stream, b->device, list, NULL);
}

// An end is not stored under its name, so that may be any.
static bool is_end_by_position(const binder *b, uint32_t field) {
  for (int role = EP_SRC; role <= EP_DST; role++) {
    uint64_t position;
    if (b->options->roles[role] && ep_parse_plain_integer(ep_text_of(b->options->roles[role]), &position) &&
        position == field + 1)
      return true;
  }
  return false;
}

static ep_status tell_names_apart(const binder *b, uint32_t k) {
  const char **names = b->binding->names;
  const int twin = is_dropped(names[k]) ? -1 : ep_find_name((ep_names){names, k}, names[k]);
  if (twin < 0) return EP_OK;
  if (ep_is_parted_by(&b->dialect->syntax, ' ') && ep_measure_rule(ep_text_of(names[k]), b->dialect->syntax) &&
      !b->options->syntax.delimiter)
    return EP_MISUSE(b->device->error,
                     "%s has several columns named '%s'; if that parts the fields, pass --delimiter %s, else name the "
                     "columns with --columns",
                     b->dialect->name, ep_excerpt_of(ep_text_of(names[k])).text, EP_AS_ARGUMENT(names[k]));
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

// The empty field outside a delimiter that ends or starts every line.
static bool is_margin(const ep_dialect *d, uint32_t field) {
  return (d->ends_with_delimiter && field + 1 == d->field_count) || (d->is_framed && field == 0);
}

// A header's names go through the renaming that the first header had. Without one, the first input's order holds.
static ep_status name_fields(const binder *b) {
  const ep_dialect *d = b->dialect;
  const ep_names given = b->options->columns, header = d->header;
  bool known = header.count > 0;
  for (uint64_t k = 0; k < given.count; k++)
    known &= given.count == b->schema->layout.count && strcmp(given.items[k], b->schema->layout.items[k]) == 0;
  for (uint64_t k = 0; k < header.count; k++) known &= ep_find_name(b->schema->header, header.items[k]) >= 0;
  if (given.count && !known && given.count != d->field_count)
    return EP_MISUSE(b->device->error, "--columns names %u columns, but %s has %u", (unsigned)given.count, d->name,
                     d->field_count);
  for (uint32_t k = 0; k < d->field_count; k++) {
    int earlier = header.count && *header.items[k] ? ep_find_name(b->schema->header, header.items[k]) : -1;
    if (earlier >= 0 && k < b->schema->header.count && strcmp(b->schema->header.items[k], header.items[k]) == 0)
      earlier = (int)k; // a name may stand twice
    const char **name = &b->binding->names[k];
    if (given.count == d->field_count && !known)
      *name = given.items[k];
    else if (is_margin(d, k) && b->schema->layout.count != d->field_count)
      *name = "-";
    else if (earlier >= 0)
      *name = b->schema->layout.items[earlier];
    else if (header.count && *header.items[k])
      *name = header.items[k];
    else if (!(header.count && !known) && b->schema->layout.count == d->field_count)
      *name = b->schema->layout.items[k];
    else
      EP_TRY(ep_lasting_text(b->device, name, "c%u", k + 1));
    EP_TRY(tell_names_apart(b, k));
  }
  return EP_OK;
}

// Where columns are named 0, 1 and 2, "--src 2 --dst 3" can only mean positions.
static bool has_only_a_position(const binder *b, int role) {
  const char *given = b->options->roles[role];
  return given && ep_parse_plain_integer(ep_text_of(given), &(uint64_t){0}) &&
         ep_find_name(names_of(b->binding), given) < 0;
}

static ep_status find_given(const binder *b, int role, int *field) {
  const char *given = b->options->roles[role];
  uint64_t position;
  *field = ep_find_name(names_of(b->binding), given);
  if ((*field < 0 || (role <= EP_DST && has_only_a_position(b, !role))) &&
      ep_parse_plain_integer(ep_text_of(given), &position) && position - 1 < b->binding->field_count)
    *field = (int)position - 1;
  if (*field >= 0) return EP_OK;
  char *list;
  EP_TRY(list_names(b, &list));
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

static bool says_no_op(const binder *b) {
  const char *given = b->options->roles[EP_OP];
  return given && strcmp(given, "none") == 0 && ep_find_name(names_of(b->binding), given) < 0;
}

// --op none holds in later runs for the columns that its own run had.
static bool may_be_op(const binder *b, int field) {
  return !says_no_op(b) && !(b->schema->declines_op && ep_find_name(b->schema->layout, b->binding->names[field]) >= 0);
}

// The role's own name wins over its synonyms, so that an export reads back whatever its columns are called.
static ep_status find_by_name(const binder *b, int role) {
  ep_binding *binding = b->binding;
  int found = -1, rival = -1;
  for (int k = 0; k < (int)binding->field_count; k++) {
    if (has_role(binding, k) || ep_role_of_name(ep_text_of(binding->names[k])) != role ||
        ep_find_column(b->schema, binding->names[k]) || (role == EP_OP && !may_be_op(b, k)))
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

static ep_status take_first_two(const binder *b) {
  ep_binding *binding = b->binding;
  const bool neither = binding->roles[EP_SRC] < 0 && binding->roles[EP_DST] < 0,
             by_header = b->dialect->header.count && !b->options->columns.count;
  // Where an earlier input gave names to go by, position would be a guess.
  const bool may_guess =
      !(by_header && (b->dialect->unordered || b->schema->header.count)) && (neither || !b->schema->settled);
  for (int k = 0;
       may_guess && k < (int)binding->field_count &&
       (binding->field_count - b->dialect->ends_with_delimiter - b->dialect->is_framed == 2 || (neither && !by_header));
       k++) {
    const int role = binding->roles[EP_SRC] < 0 ? EP_SRC : EP_DST;
    if (binding->roles[role] < 0 && !has_role(binding, k) && !is_dropped(binding->names[k])) binding->roles[role] = k;
  }
  if (!b->schema->settled) b->schema->guesses_ends = neither;
  if (binding->roles[EP_SRC] >= 0 && binding->roles[EP_DST] >= 0) return EP_OK;
  char *list;
  EP_TRY(list_names(b, &list));
  return EP_MISUSE(b->device->error, "%s: say with --src and --dst which columns hold an edge's ends; it has %.1200s",
                   b->dialect->name, list);
}

static ep_status assign_roles(const binder *b, bool continuing) {
  ep_binding *binding = b->binding;
  const ep_dialect *d = b->dialect;
  for (int role = 0; role < EP_NAMED_ROLES; role++) {
    const char *earlier = b->schema->roles[role];
    int field = *earlier && !is_dropped(earlier) ? ep_find_name(names_of(binding), earlier) : -1, given = field;
    if (role == EP_OP && says_no_op(b)) {
      b->schema->declines_op = true;
      given = -1;
    } else if (b->options->roles[role] && (field < 0 || continuing)) {
      EP_TRY(find_given(b, role, &given));
    }
    // The op may come and go, and a time that was dropped is no column.
    if (given != field && b->schema->settled &&
        (field >= 0 || (role == EP_TIME && *earlier) || ep_find_column(b->schema, binding->names[given])))
      return EP_MISUSE(b->device->error, "--%s %s contradicts the snapshot, whose %s column is %s%s%s; leave it out",
                       ep_role_names[role], b->options->roles[role], ep_role_names[role], *earlier ? "'" : "none",
                       earlier, *earlier ? "'" : "");
    if (given >= 0 && has_role(binding, given))
      return EP_MISUSE(b->device->error, "%s: column '%s' is given two roles; check --src, --dst, --op and --time",
                       d->name, binding->names[given]);
    binding->roles[role] = given;
  }
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    if (binding->roles[role] < 0 && !(role == EP_TIME && b->schema->settled)) EP_TRY(find_by_name(b, role));
  if (!d->header.count && !b->options->columns.count && !b->schema->settled && binding->roles[EP_OP] < 0 &&
      d->op_like >= 0 && !has_role(binding, d->op_like) && !says_no_op(b))
    return EP_MISUSE(b->device->error,
                     "%s: column %d looks like inserts and deletes; pass --op %d, or --op none if it is data", d->name,
                     d->op_like + 1, d->op_like + 1);
  return binding->roles[EP_SRC] < 0 || binding->roles[EP_DST] < 0 ? take_first_two(b) : EP_OK;
}

static ep_role role_of_field(const ep_binding *binding, int field) {
  for (int role = EP_SRC; role <= EP_OP; role++)
    if (binding->roles[role] == field) return role == EP_SRC ? EP_ROLE_SRC : role == EP_DST ? EP_ROLE_DST : EP_ROLE_OP;
  return is_dropped(binding->names[field]) ? EP_ROLE_DROPPED : EP_ROLE_VALUE;
}

static ep_status settle_schema(const binder *b) {
  const ep_binding *binding = b->binding;
  ep_schema *schema = b->schema;
  for (uint64_t k = 0; k < b->options->keep.count; k++) {
    char *list;
    const char *name = b->options->keep.items[k];
    if (ep_find_name(names_of(binding), name) >= 0 || (b->options->count && strcmp(name, b->options->count) == 0))
      continue;
    EP_TRY(list_names(b, &list));
    return EP_MISUSE(b->device->error, "--keep: there is no attribute column '%s'; %s has %.1200s", name,
                     b->dialect->name, list);
  }
  EP_TRY(EP_LASTING(b->device, schema->columns, binding->field_count + 1));
  EP_TRY(EP_LASTING(b->device, schema->layout.items, binding->field_count));
  memcpy(schema->layout.items, binding->names, binding->field_count * sizeof *binding->names);
  schema->layout.count = binding->field_count;
  schema->header = b->dialect->header;
  schema->drops_others = b->options->has_keep;
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    schema->roles[role] = binding->roles[role] < 0 ? "" : binding->names[binding->roles[role]];
  schema->column_count = 0;
  for (int k = 0; k < (int)binding->field_count; k++) {
    if (role_of_field(binding, k) != EP_ROLE_VALUE ||
        (schema->drops_others && ep_find_name(b->options->keep, binding->names[k]) < 0))
      continue;
    ep_column_spec *column = &schema->columns[schema->column_count++];
    *column = (ep_column_spec){.name = binding->names[k]};
    if (b->dialect->kinds[k] == EP_NO_KIND) continue;
    column->type.kind = (ep_kind)b->dialect->kinds[k];
    column->typed = true;
    // A Matrix Market file says `integer` for uint64 too, so that type may still widen.
    column->numbers_only = b->dialect->symmetry && column->type.kind == EP_INT64;
    column->declared = !column->numbers_only;
    column->evidence = column->declared ? 0 : EP_SAW_VALUE | 1U << EP_BOOL;
  }
  if (!ep_find_column(schema, schema->roles[EP_TIME])) schema->roles[EP_TIME] = "";
  schema->settled = true;
  schema->waiting = (ep_input_options){0};
  EP_TRY(ep_apply_column_options(b->options, schema, b->device->error));
  // A matrix's repeated entries add up, unless an option says otherwise.
  ep_column_spec *values = b->dialect->symmetry && schema->column_count ? schema->columns : NULL;
  if (!values || values->has_own_rule || b->options->has_usual_rule || !ep_is_summable(values->type.kind)) return EP_OK;
  return ep_give_rule(values, EP_SUM, b->device->error);
}

static bool has_type_option(const ep_input_options *options, const char *name) {
  for (uint64_t k = 0; k < options->column_option_count; k++)
    if (options->column_options[k].sets == EP_SETS_TYPE && strcmp(options->column_options[k].column, name) == 0)
      return true;
  return false;
}

// Ways to lose data that no row would show.
static ep_status check_field(const binder *b, int k, const ep_column_spec *column) {
  const ep_dialect *d = b->dialect;
  const ep_role role = b->binding->fields[k].role;
  const char *name = b->binding->names[k], *op = b->schema->roles[EP_OP];
  ep_error *error = b->device->error;
  // Among the columns that --keep drops, only one that looks like ops could be the op column under another name.
  const bool may_be_dropped = (b->schema->drops_others || b->options->has_keep) &&
                              (d->looks[k] & EP_LOOKS_NO_OP || !(d->looks[k] & (EP_LOOKS_DELETE | EP_LOOKS_NO_NUMBER)));
  if (role == EP_ROLE_VALUE && *op && b->binding->roles[EP_OP] < 0 && may_be_op(b, k) && !may_be_dropped &&
      ep_find_name(b->schema->layout, name) < 0)
    return EP_MISUSE(error,
                     "%s lacks the op column '%s', and has a new column '%s'; if that holds the ops pass --op %d, else "
                     "%s",
                     d->name, op, ep_excerpt_of(ep_text_of(name)).text, k + 1,
                     b->schema->drops_others || b->options->has_keep ? "--op none"
                                                                     : "list the graph's columns in --keep to drop it");
  if (role <= EP_ROLE_DST && ep_is_float((ep_kind)d->kinds[k]) && b->options->ids != EP_IDS_STRING)
    return EP_MISUSE(
        error,
        "%s: the ids in '%s' are floats, which may have lost digits; store them as integers, or pass --ids string",
        d->name, name);
  if (role == EP_ROLE_VALUE && column && column->type.kind == EP_FLOAT32 && d->kinds[k] == EP_FLOAT64 &&
      !has_type_option(b->options, name))
    return EP_MISUSE(
        error, "%s: '%s' is float64, but the graph's column is float32; pass --type %s=float64, or float32 to round",
        d->name, name, EP_AS_ARGUMENT(name));
  return EP_OK;
}

static ep_status match_columns(const binder *b) {
  const ep_schema *schema = b->schema;
  if (b->dialect->unread && !schema->drops_others && !b->options->has_keep)
    return EP_MISUSE(b->device->error,
                     "%s: dataset '%s' has more than one dimension, so it is no column; store each of its columns as a "
                     "dataset, or leave it out by listing the others in --keep",
                     b->dialect->name, b->dialect->unread);
  for (int k = 0; k < (int)b->binding->field_count; k++) {
    const char *name = b->binding->names[k];
    const ep_column_spec *column = ep_find_column(schema, name);
    ep_field_plan *field = &b->binding->fields[k];
    *field = (ep_field_plan){.role = role_of_field(b->binding, k)};
    field->seed = ep_hash_word(field->role,
                               field->role <= EP_ROLE_OP ? 0 : ep_hash_bytes((const uint8_t *)name, strlen(name), 0));
    field->must_be_null = is_margin(b->dialect, (uint32_t)k) && !b->options->columns.count;
    EP_TRY(check_field(b, k, column));
    if (field->role != EP_ROLE_VALUE) continue;
    if (column && column->rule != EP_COUNT)
      field->column = (uint32_t)(column - schema->columns);
    else if (!column && (schema->drops_others || b->options->has_keep))
      field->role = EP_ROLE_DROPPED;
    else
      return EP_MISUSE(b->device->error, "%s has a column '%s' that the graph doesn't take; %s", b->dialect->name,
                       ep_excerpt_of(ep_text_of(name)).text,
                       column ? "it counts inserts under that name, so drop it with --columns"
                              : "list the graph's columns in --keep to drop it");
  }
  for (const ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++) {
    const int field = ep_find_name(names_of(b->binding), column->name);
    if (column->rule != EP_COUNT && (field < 0 || b->binding->fields[field].role != EP_ROLE_VALUE))
      return EP_MISUSE(b->device->error,
                       "%s lacks the graph's column '%s'; if it is there under another name, pass --columns",
                       b->dialect->name, ep_excerpt_of(ep_text_of(column->name)).text);
  }
  return EP_OK;
}

static ep_status start_binding(ep_device *device, uint32_t field_count, ep_binding *binding) {
  *binding = (ep_binding){.field_count = field_count, .roles = {-1, -1, -1, -1}};
  EP_TRY(EP_HOST_SCRATCH(device, binding->names, field_count));
  EP_TRY(EP_HOST_SCRATCH(device, binding->looks, field_count));
  memset(binding->looks, 0, field_count * sizeof *binding->looks);
  return EP_HOST_SCRATCH(device, binding->fields, field_count);
}

ep_status ep_bind_input(ep_device *device, const ep_dialect *dialect, const ep_input_options *options, bool continuing,
                        ep_schema *schema, ep_binding *binding) {
  const binder b = {device, dialect, options, schema, binding};
  EP_TRY(start_binding(device, dialect->field_count, binding));
  EP_TRY(ep_heed_declarations(dialect, options, schema, device->error));
  EP_TRY(name_fields(&b));
  EP_TRY(assign_roles(&b, continuing));
  if (dialect->comment_line && !schema->settled && !options->roles[EP_SRC] && !options->roles[EP_DST] &&
      !options->columns.count)
    EP_TRY(ep_doubt_comment(device, dialect, binding));
  if (!schema->settled) EP_TRY(settle_schema(&b));
  binding->notation.is_fortran = dialect->symmetry;
  binding->notation.quotes_all = dialect->quotes_all;
  snprintf(binding->notation.time_format, EP_NOTATION_BYTES, "%s", schema->time_format);
  size_t at = 0;
  for (uint64_t k = 0; k < schema->null_words.count && at + 1 < EP_NOTATION_BYTES; k++)
    at += (size_t)snprintf(binding->notation.null_words + at, EP_NOTATION_BYTES - 1 - at, "%s",
                           schema->null_words.items[k]) +
          1;
  EP_TRY(match_columns(&b));
  for (int k = 0; k < (int)binding->field_count && binding->roles[EP_OP] < 0; k++)
    if (binding->fields[k].role > EP_ROLE_OP && may_be_op(&b, k) && !dialect->symmetry &&
        !binding->fields[k].must_be_null && !(dialect->looks[k] & EP_LOOKS_NO_OP_WORD))
      binding->looks[k].looks = EP_MAY_BE_OPS;
  if (options->roles[EP_SRC] || options->roles[EP_DST] || options->columns.count || !dialect->is_written_table)
    schema->guesses_ends = false;
  EP_TRY(ep_doubt_fields(device, dialect, options, schema, binding));
  binding->has_guessed_ends =
      schema->guesses_ends && ep_role_of_name(ep_text_of(binding->names[binding->roles[EP_SRC]])) != EP_SRC;
  if (binding->has_guessed_ends) EP_TRY(ep_doubt_ends(device, dialect, options, binding));
  return ep_choose_marks(dialect, options, schema, binding, device->error);
}

ep_status ep_bind_list(ep_device *device, const ep_dialect *dialect, ep_binding *binding) {
  EP_TRY(start_binding(device, dialect->field_count, binding));
  binding->is_list = true;
  for (uint32_t k = 0; k < binding->field_count; k++) {
    binding->names[k] = dialect->header.count ? dialect->header.items[k] : "id";
    binding->fields[k] = (ep_field_plan){.role = (int)k == dialect->id_field ? EP_ROLE_SRC : EP_ROLE_DROPPED};
  }
  return EP_OK;
}
