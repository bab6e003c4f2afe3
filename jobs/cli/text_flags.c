#include "jobs/cli/text_flags.h"

#include "io/input/head.h"

static ep_status read_delimiter(const char *text, ep_syntax *syntax, ep_error *error) {
  static const char *const words[] = {"comma", "semicolon", "tab", "pipe", "blank", "blanks", "space", NULL};
  const int word = ep_find_word(words, text);
  uint8_t bytes[EP_MAX_DELIMITER_BYTES + 1] = {word >= 0 ? (uint8_t) ",;\t|   "[word] : 0};
  uint32_t length = word >= 0;
  for (const char *c = text; word < 0 && *c && length < sizeof bytes; c++) {
    const bool is_tab = c[0] == '\\' && c[1] == 't';
    bytes[length++] = (uint8_t)(is_tab ? '\t' : *c);
    c += is_tab;
  }
  ep_text rest = {bytes, length};
  // A word that is none of ours is a slip.
  if (length > EP_MAX_DELIMITER_BYTES || strpbrk(text, "\r\n") || !ep_is_utf8(rest) ||
      (length > 1 && ep_take_word(&rest).length == length))
    return EP_MISUSE(error,
                     "--delimiter takes comma, semicolon, tab, pipe, blank, or up to %d bytes that are no word and no "
                     "line end, not '%s'",
                     EP_MAX_DELIMITER_BYTES, ep_excerpt_of(ep_text_of(text)).text);
  syntax->delimiter = bytes[0];
  syntax->tail_length = (uint8_t)(length - 1);
  memcpy(&syntax->tail, bytes + 1, syntax->tail_length);
  return EP_OK;
}

// Gives "" for none, and leaves NULL if the flag is not there.
static ep_status read_mark(const ep_arguments *a, const char *flag, bool may_be_letter, const char **mark,
                           ep_error *error) {
  *mark = ep_flag_value(a, flag);
  if (*mark && strcmp(*mark, "none") == 0) *mark = "";
  if (!*mark || !**mark) return EP_OK;
  const uint8_t c = (uint8_t) * *mark;
  if (!(*mark)[1] && c > ' ' && c < 0x7F && (may_be_letter || !ep_is_letter_or_digit(c))) return EP_OK;
  return EP_MISUSE(error, "--%s takes none or one ASCII %s, not '%s'", flag,
                   may_be_letter ? "character" : "punctuation mark", ep_excerpt_of(ep_text_of(*mark)).text);
}

static ep_status refuse_shared_characters(const ep_input_options *reading, ep_error *error) {
  const ep_syntax s = ep_given_syntax(reading);
  const char *const flags[] = {"--quote", "--escape", "--comment"};
  const uint8_t marks[] = {s.quote, s.escapes ? '\\' : 0, s.comment};
  for (int k = 0; k < 3; k++) {
    const char *rival = reading->syntax.delimiter && ep_is_part_of_delimiter(&s, marks[k]) ? "--delimiter" : NULL;
    for (int other = 0; other < k; other++)
      if (marks[other] == marks[k]) rival = flags[other];
    if (marks[k] && rival)
      return EP_MISUSE(error, "%s and %s would both use the character %c; give one of them another, or none", rival,
                       flags[k], marks[k]);
  }
  return EP_OK;
}

static ep_status read_syntax(const ep_arguments *a, ep_input_options *reading, ep_error *error) {
  const char *delimiter = ep_flag_value(a, "delimiter"), *quote;
  int escape = -1;
  if (delimiter) EP_TRY(read_delimiter(delimiter, &reading->syntax, error));
  EP_TRY(read_mark(a, "quote", false, &quote, error));
  EP_TRY(read_mark(a, "comment", true, &reading->comment_marks, error));
  EP_TRY(ep_flag_choice(a, "escape", (const char *[]){"none", "backslash", NULL}, &escape, error));
  reading->has_quote = quote;
  reading->has_escape = escape >= 0;
  reading->syntax.quote = quote ? (uint8_t)*quote : 0;
  reading->syntax.comment = reading->comment_marks ? (uint8_t)*reading->comment_marks : 0;
  reading->syntax.escapes = escape > 0;
  if (reading->syntax.escapes && !ep_can_escape_delimiter(&reading->syntax))
    return EP_MISUSE(error, "--escape backslash needs a --delimiter that starts with an ASCII mark, since a backslash "
                            "before any other is text; write the file with such a delimiter, or with quotes");
  return refuse_shared_characters(reading, error);
}

static ep_status check_time_format(const char *format, ep_error *error) {
  bool valid =
      strlen(format) < EP_NOTATION_BYTES && !strchr(format, '\n') && (strstr(format, "%Y") || strstr(format, "%y"));
  for (const char *c = format; valid && *c; c++)
    if (*c == '%') valid = *++c && strchr(EP_TIME_DIRECTIVES, *c);
  return valid ? EP_OK
               : EP_MISUSE(error,
                           "--time-format takes a pattern with a year, such as %%d/%%m/%%Y, made of %%Y %%y %%m %%d "
                           "%%e %%b %%B %%H %%I %%M %%S %%f %%p %%z, not '%s'",
                           format);
}

ep_status ep_read_text_flags(const ep_arguments *a, ep_input_options *reading, ep_error *error) {
  int mark = -1;
  if (ep_flag_value(a, "header") && ep_flag_value(a, "no-header"))
    return EP_MISUSE(error, "--header and --no-header contradict each other");
  reading->header = ep_flag_value(a, "header")      ? EP_HEADER
                    : ep_flag_value(a, "no-header") ? EP_NO_HEADER
                                                    : EP_HEADER_UNSAID;
  EP_TRY(read_syntax(a, reading, error));
  EP_TRY(ep_flag_choice(a, "decimal-mark", (const char *[]){".", ",", "point", "comma", NULL}, &mark, error));
  if (mark >= 0) reading->decimal_mark = mark % 2 ? ',' : '.';
  EP_TRY(ep_flag_count(a, "skip-lines", 0, UINT64_MAX, &reading->skip_lines, error));
  EP_TRY(ep_flag_choice(a, "time-unit", ep_time_units, &(int){0}, error));
  reading->time_unit = ep_flag_value(a, "time-unit");
  reading->no_final_newline = ep_flag_value(a, "no-final-newline");
  reading->encoding = ep_flag_value(a, "encoding");
  reading->time_format = ep_flag_value(a, "time-format");
  return reading->time_format ? check_time_format(reading->time_format, error) : EP_OK;
}
