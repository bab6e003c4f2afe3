#include "io/input/text/advice.h"

#define ESCAPES "--escape backslash if a backslash escapes the next character"

static bool has_pair(ep_text row, uint8_t first, uint8_t second) {
  return memmem(row.at, row.length, (uint8_t[]){first, second}, 2);
}

const char *ep_advise_on_quotes(ep_text row, ep_syntax syntax) {
  return !syntax.escapes && has_pair(row, '\\', syntax.quote) ? ESCAPES
                                                              : "--quote none if quotes are ordinary characters";
}

const char *ep_advise_on_fields(ep_text row, ep_syntax syntax) {
  if (!row.length) return NULL;
  if (!syntax.escapes && ep_can_escape_delimiter(&syntax) &&
      (has_pair(row, '\\', syntax.delimiter) || row.at[row.length - 1] == '\\'))
    return ESCAPES;
  if (syntax.quote != '\'' && (row.at[0] == '\'' || has_pair(row, syntax.delimiter, '\'')))
    return "--quote \"'\" if apostrophes are its quotes";
  return NULL;
}
