#include "jobs/command.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/schema.h"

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

ep_status ep_folder_operand(const ep_arguments *arguments, const char **folder, ep_error *error) {
  if (arguments->operands.count != 1) return EP_MISUSE(error, "name one snapshot: the folder that `ingest -o` wrote");
  *folder = arguments->operands.items[0];
  return EP_OK;
}
