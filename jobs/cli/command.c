#include "jobs/cli/command.h"

#include <inttypes.h>
#include <stdio.h>

const char *ep_flag_value(const ep_arguments *arguments, const char *name) {
  for (int k = arguments->flag_count - 1; k >= 0; k--)
    if (strcmp(arguments->flags[k].name, name) == 0) return arguments->flags[k].value ? arguments->flags[k].value : "";
  return NULL;
}

ep_status ep_flag_count(const ep_arguments *arguments, const char *name, uint64_t least, uint64_t most, uint64_t *count,
                        ep_error *error) {
  const char *text = ep_flag_value(arguments, name);
  ep_number number;
  if (!text ||
      (ep_scan_number(ep_text_of(text), (ep_marks){'.', '_'}, &number) &&
       ep_number_to_integer(&number, (ep_type){.kind = EP_UINT64}, count) && *count >= least && *count <= most))
    return EP_OK;
  if (most == UINT64_MAX)
    return EP_MISUSE(error, "--%s takes a whole number of at least %" PRIu64 ", not '%s'", name, least, text);
  return EP_MISUSE(error, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, least, most,
                   text);
}

ep_status ep_flag_real(const ep_arguments *arguments, const char *name, double least, double most, double *real,
                       ep_error *error) {
  const char *text = ep_flag_value(arguments, name);
  ep_number number;
  if (!text) return EP_OK;
  if (ep_scan_number(ep_text_of(text), (ep_marks){'.', 0}, &number)) {
    *real = ep_as_double(ep_number_to_float(&number, ep_text_of(text), EP_FLOAT64));
    if (*real >= least && *real <= most) return EP_OK;
  }
  return EP_MISUSE(error, "--%s takes a number from %g to %g, not '%s'", name, least, most, text);
}

ep_status ep_flag_choice(const ep_arguments *arguments, const char *name, const char *const *words, int *choice,
                         ep_error *error) {
  const char *text = ep_flag_value(arguments, name);
  if (!text) return EP_OK;
  *choice = ep_find_word(words, text);
  if (*choice >= 0) return EP_OK;
  char list[128] = "";
  for (size_t at = 0; *words && at < sizeof list; words++)
    at += (size_t)snprintf(list + at, sizeof list - at, "%s%s", !at ? "" : words[1] ? ", " : " or ", *words);
  return EP_MISUSE(error, "--%s takes %s, not '%s'", name, list, text);
}

const char *ep_first_flag(const ep_arguments *arguments, const char *const *names) {
  while (*names && !ep_flag_value(arguments, *names)) names++;
  return *names;
}

ep_status ep_flag_formulas(const ep_arguments *arguments, ep_formulas *formulas, ep_error *error) {
  const bool inert = ep_flag_value(arguments, "spreadsheet"), raw = ep_flag_value(arguments, "raw");
  *formulas = inert ? EP_FORMULAS_INERT : raw ? EP_FORMULAS_RAW : EP_FORMULAS_STOP;
  return inert && raw ? EP_MISUSE(error, "--spreadsheet and --raw contradict each other") : EP_OK;
}

ep_status ep_flag_table_file(const ep_arguments *arguments, ep_file_kind *kind, ep_formulas *formulas,
                             ep_error *error) {
  EP_TRY(ep_flag_formulas(arguments, formulas, error));
  EP_TRY(ep_choose_file_kind(ep_flag_value(arguments, "output"), EP_UNSAID_FORMAT, EP_PARQUET,
                             "end it with .csv, .csv.gz, .csv.zst or .parquet", kind, error));
  if (!*formulas || kind->format != EP_PARQUET) return EP_OK;
  return EP_MISUSE(error, "--spreadsheet and --raw are for CSV; leave them out for Parquet");
}

ep_status ep_folder_operand(const ep_arguments *arguments, const char **folder, ep_error *error) {
  if (arguments->operands.count != 1) return EP_MISUSE(error, "name one snapshot: the folder that `ingest -o` wrote");
  *folder = arguments->operands.items[0];
  return EP_OK;
}

ep_status ep_check_name(const char *flag, const char *name, ep_error *error) {
  if (*name && strlen(name) <= EP_MAX_NAME_BYTES && ep_is_utf8(ep_text_of(name))) return EP_OK;
  return EP_MISUSE(error, "--%s: '%s' is no name; a name is 1 to %d bytes of UTF-8", flag,
                   ep_excerpt_of(ep_text_of(name)).text, EP_MAX_NAME_BYTES);
}

// The list is a row of CSV, so a name with a comma can be quoted. It is cut up where it stands.
static ep_status add_names(const char *flag, char *list, ep_names *names, ep_error *error) {
  for (ep_cursor cursor = ep_row_cursor((const uint8_t *)list, 0, strlen(list), ep_plain_syntax(','));
       cursor.end && cursor.more;) {
    const ep_field field = ep_next_field(&cursor);
    char *name = (char *)field.text.at;
    if (cursor.fault) return EP_MISUSE(error, "--%s: the quotes in the list don't pair up", flag);
    if (names->count == EP_MAX_FIELDS)
      return EP_MISUSE(error, "--%s names more than the limit of %d columns", flag, EP_MAX_FIELDS);
    name[ep_unquote(field, (uint8_t *)name)] = 0;
    EP_TRY(ep_check_name(flag, name, error));
    names->items[names->count++] = name;
  }
  return EP_OK;
}

ep_status ep_flag_values(const ep_arguments *arguments, const char *name, bool are_lists, ep_names *names,
                         ep_error *error) {
  for (int k = 0; k < arguments->flag_count; k++) {
    if (strcmp(arguments->flags[k].name, name) != 0) continue;
    if (are_lists)
      EP_TRY(add_names(name, arguments->flags[k].value, names, error));
    else if (names->count < EP_MAX_FIELDS)
      names->items[names->count++] = arguments->flags[k].value;
    else
      return EP_MISUSE(error, "--%s is given more than the limit of %d times", name, EP_MAX_FIELDS);
  }
  return EP_OK;
}

static int count_stdin(ep_names files) {
  int count = 0;
  for (uint64_t k = 0; k < files.count; k++) count += files.items[k] && strcmp(files.items[k], "-") == 0;
  return count;
}

ep_status ep_read_stdin_once(ep_names operands, ep_names others, ep_error *error) {
  const int count = count_stdin(operands) + count_stdin(others);
  return count > 1 ? EP_MISUSE(error, "stdin can be read only once, but - is named %d times", count) : EP_OK;
}
