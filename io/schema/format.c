#include "io/schema/format.h"

#include "kernels/parse/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "kernels/codec/portable_steps.h"

// Exports spend their time here, which is why it isn't printf.
static ep_formatted spell_scaled(bool negative, uint64_t magnitude, int scale) {
  char reversed[24];
  int digits = 0;
  for (; magnitude || digits <= scale; magnitude /= 10) reversed[digits++] = (char)('0' + magnitude % 10);
  ep_formatted s = {.text = "-", .length = negative};
  while (digits > 0) {
    if (digits == scale) s.text[s.length++] = '.';
    s.text[s.length++] = reversed[--digits];
  }
  return s;
}

static ep_formatted measured(ep_formatted s) {
  s.length = (uint32_t)strlen(s.text);
  return s;
}

static ep_formatted spell_float(ep_kind kind, uint64_t cell) {
  const double value = ep_as_double(cell);
  const bool single = kind == EP_FLOAT32;
  uint64_t code;
  for (int decimals = 1; decimals <= 6; decimals++)
    if (ep_float_code(cell & ~EP_SIGN, ep_power_of_ten(decimals), &code) &&
        code < (single ? 1000000 : 1000000000000000))
      return spell_scaled(cell & EP_SIGN, code, decimals);
  ep_formatted s;
  for (int digits = single ? 6 : 15; digits <= 17; digits++) {
    snprintf(s.text, sizeof s.text, "%.*g", digits, value);
    if ((single ? strtof(s.text, NULL) : strtod(s.text, NULL)) == value) break;
  }
  s = measured(s);
  if (!strpbrk(s.text, ".en")) s.length += (uint32_t)snprintf(s.text + s.length, sizeof s.text - s.length, ".0");
  return s;
}

static ep_formatted format_time(ep_kind kind, int64_t cell) {
  const int64_t micros = kind == EP_DATE ? 0 : (cell % 1000000 + 1000000) % 1000000;
  const time_t seconds = kind == EP_DATE ? cell * 86400 : (cell - micros) / 1000000;
  struct tm t = {0};
  gmtime_r(&seconds, &t);
  ep_formatted s;
  const int length = snprintf(s.text, sizeof s.text, "%04d-%02d-%02d", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday);
  if (kind == EP_TIMESTAMP)
    snprintf(s.text + length, sizeof s.text - (size_t)length, "T%02d:%02d:%02d.%06dZ", t.tm_hour, t.tm_min, t.tm_sec,
             (int)micros);
  return measured(s);
}

ep_formatted ep_format_cell(ep_type type, uint64_t cell) {
  if (type.kind == EP_BOOL) return cell ? (ep_formatted){"true", 4} : (ep_formatted){"false", 5};
  if (ep_is_float(type.kind)) return spell_float(type.kind, cell);
  if (type.kind == EP_DATE || type.kind == EP_TIMESTAMP) return format_time(type.kind, (int64_t)cell);
  const bool negative = type.kind != EP_UINT64 && cell & EP_SIGN;
  return spell_scaled(negative, negative ? 0 - cell : cell, type.scale);
}

ep_formatted ep_format_sum(int scale, uint64_t low, uint64_t high) {
  const uint64_t split = UINT64_C(10000000000000000000);
  const ep_u128 sum = (ep_u128)high << 64 | low, magnitude = high & EP_SIGN ? 0 - sum : sum;
  if (magnitude < split) return spell_scaled(high & EP_SIGN, (uint64_t)magnitude, scale);
  ep_formatted s = spell_scaled(high & EP_SIGN, (uint64_t)(magnitude / split), 0);
  const ep_formatted rest = spell_scaled(false, (uint64_t)(magnitude % split), scale);
  for (uint32_t digits = rest.length - (scale > 0); digits < 19; digits++) s.text[s.length++] = '0';
  memcpy(s.text + s.length, rest.text, rest.length);
  return measured(s);
}

ep_formatted ep_format_count(uint64_t count) {
  const ep_formatted plain = spell_scaled(false, count, 0);
  ep_formatted s = {0};
  for (uint32_t k = 0; k < plain.length; k++) {
    if (k && (plain.length - k) % 3 == 0) s.text[s.length++] = ',';
    s.text[s.length++] = plain.text[k];
  }
  return s;
}

ep_formatted ep_format_bytes(double bytes) {
  const char *units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
  int unit = 0;
  for (; bytes >= 1000 && unit < 5; unit++) bytes /= 1000;
  ep_formatted s;
  snprintf(s.text, sizeof s.text, "%.*f %s", unit > 0, bytes, units[unit]);
  return measured(s);
}

void ep_put_quoted(FILE *out, ep_text text) {
  putc_unlocked('"', out);
  for (uint32_t k = 0; k < text.length; k++) {
    if (text.at[k] == '"') putc_unlocked('"', out);
    putc_unlocked(text.at[k], out);
  }
  putc_unlocked('"', out);
}

static bool needs_quotes(ep_text text, ep_names special_words) {
  static const ep_notation usual = {0};
  if (ep_is_null_word((ep_field){.text = text}, false, &usual) || strchr(" #%", text.at[0]) ||
      text.at[text.length - 1] == ' ')
    return true;
  if (ep_is_one_of(text, special_words) || ep_measure_rule(text, ep_plain_syntax(',')) >= EP_SHORTEST_RULE) return true;
  for (uint32_t k = 0; k < text.length; k++)
    if (text.at[k] < ' ' || text.at[k] == ',' || text.at[k] == '"') return true;
  return false;
}

void ep_put_csv_text(FILE *out, ep_text text, ep_names special_words) {
  if (needs_quotes(text, special_words))
    ep_put_quoted(out, text);
  else
    fwrite_unlocked(text.at, 1, text.length, out);
}

void ep_put_csv_cell(FILE *out, ep_type type, ep_column column, uint64_t i, ep_names special_words) {
  if (column.nulls && column.nulls[i]) return;
  if (type.kind == EP_STRING) {
    ep_put_csv_text(out, ep_cell_text(column.cells[i], column.bytes), special_words);
  } else {
    const ep_formatted s = ep_format_cell(type, column.cells[i]);
    fwrite_unlocked(s.text, 1, s.length, out);
  }
}

// Writes the character at *at, or its escape, as at most four bytes, and returns how many.
static uint32_t escape(ep_text text, uint32_t *at, bool one_line, char out[5]) {
  const uint8_t *c = text.at + *at;
  const uint32_t length = ep_character_length(text, *at);
  const bool control = c[0] < ' ' || c[0] == 0x7F || (length == 2 && c[0] == 0xC2 && c[1] < 0xA0);
  if (length == 0 || (one_line && control)) {
    *at += 1;
    if (c[0] == '\n' || c[0] == '\r' || c[0] == '\t')
      return (uint32_t)snprintf(out, 5, "\\%c", c[0] == '\n' ? 'n' : c[0] == '\r' ? 'r' : 't');
    return (uint32_t)snprintf(out, 5, "\\x%02X", c[0]);
  }
  memcpy(out, c, length);
  *at += length;
  return length;
}

void ep_put_escaped(FILE *out, ep_text text, bool one_line) {
  char piece[5];
  for (uint32_t at = 0; at < text.length;) fwrite_unlocked(piece, 1, escape(text, &at, one_line, piece), out);
}

ep_excerpt ep_excerpt_of(ep_text text) {
  ep_excerpt excerpt = {0};
  uint32_t at = 0, length = 0;
  for (int characters = 0; at < text.length && characters < 80; characters++)
    length += escape(text, &at, true, excerpt.text + length);
  snprintf(excerpt.text + length, sizeof excerpt.text - length, "%s", at < text.length ? "..." : "");
  return excerpt;
}

static ep_status no_memory(ep_error *error) {
  return EP_FAIL(error, "out of host memory for text; ask for more memory");
}

ep_excerpt ep_shell_word(ep_text text) {
  ep_excerpt word = {"'"};
  bool is_plain = text.length > 0;
  uint32_t length = 1;
  for (uint32_t at = 0; at < text.length && length + 8 < sizeof word.text;) {
    const uint8_t c = text.at[at];
    is_plain &= ep_is_letter_or_digit(c) || (c && strchr("_-+.,:/@", c));
    if (c == '\'') length += (uint32_t)sprintf(word.text + length, "'\\'");
    length += escape(text, &at, true, word.text + length);
  }
  if (is_plain)
    memmove(word.text, word.text + 1, length);
  else
    word.text[length] = '\'';
  return word;
}

ep_status ep_memstream_open(ep_memstream *stream, ep_error *error) {
  *stream = (ep_memstream){0};
  stream->out = open_memstream(&stream->text, &stream->size);
  return stream->out ? EP_OK : no_memory(error);
}

ep_status ep_memstream_finish(ep_memstream *stream, ep_device *device, char **text, uint64_t *size) {
  ep_status status = fflush(stream->out) != 0 || ferror(stream->out) ? no_memory(device->error) : EP_OK;
  if (status == EP_OK) status = EP_HOST_SCRATCH(device, *text, stream->size + 1);
  if (status == EP_OK) memcpy(*text, stream->text, stream->size + 1);
  if (size) *size = stream->size;
  ep_memstream_discard(stream);
  return status;
}

void ep_memstream_discard(ep_memstream *stream) {
  if (stream->out) (void)fclose(stream->out);
  free(stream->text);
  *stream = (ep_memstream){0};
}

ep_status ep_lasting_escaped(ep_device *device, const char *text, const char **copy) {
  const ep_text whole = ep_text_of(text);
  char *out;
  EP_TRY(EP_LASTING(device, out, 4 * (uint64_t)whole.length + 1));
  *copy = out;
  for (uint32_t at = 0; at < whole.length;) out += escape(whole, &at, false, out);
  return EP_OK;
}

static bool starts_like_formula(ep_text text) {
  return text.length && text.at[0] && strchr("=+-@\t\r", text.at[0]);
}

// After a sign or an @, only a call, another sheet or a pipe to a program does harm.
static bool is_formula(ep_text text) {
  if (!starts_like_formula(text) || text.at[0] < ' ') return false;
  return text.at[0] == '=' || memchr(text.at, '(', text.length) || memchr(text.at, '!', text.length) ||
         memchr(text.at, '|', text.length);
}

ep_status ep_put_safe_cell(FILE *out, ep_type type, ep_column column, uint64_t i, ep_names special_words,
                           ep_formulas formulas, const char *where, ep_error *error) {
  const bool is_text = type.kind == EP_STRING && !(column.nulls && column.nulls[i]);
  const ep_text text = is_text ? ep_cell_text(column.cells[i], column.bytes) : (ep_text){0};
  if (formulas == EP_FORMULAS_STOP && is_formula(text))
    return EP_MISUSE(error,
                     "a spreadsheet would run '%s', in '%s', as a formula; pass --spreadsheet to put ' before such "
                     "text, or --raw to write it as it is",
                     ep_excerpt_of(text).text, ep_excerpt_of(ep_text_of(where)).text);
  if (formulas == EP_FORMULAS_INERT && starts_like_formula(text))
    ep_put_inert(out, text);
  else
    ep_put_csv_cell(out, type, column, i, special_words);
  return EP_OK;
}

ep_status ep_put_safe_name(FILE *out, const char *name, ep_formulas formulas, ep_error *error) {
  const ep_column column = {.cells = &(uint64_t){ep_string_cell(0, strlen(name))}, .bytes = (uint8_t *)name};
  return ep_put_safe_cell(out, (ep_type){.kind = EP_STRING}, column, 0, (ep_names){0}, formulas, "the header", error);
}

void ep_put_inert(FILE *out, ep_text text) {
  putc('"', out);
  if (starts_like_formula(text)) putc('\'', out);
  for (const uint8_t *quote; (quote = memchr(text.at, '"', text.length));) {
    const uint32_t length = (uint32_t)(quote - text.at) + 1;
    ep_put_escaped(out, (ep_text){text.at, length}, false);
    putc('"', out);
    text = (ep_text){quote + 1, text.length - length};
  }
  ep_put_escaped(out, text, false);
  putc('"', out);
}
