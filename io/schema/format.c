#include "io/schema/format.h"

#include <stdlib.h>

#include "kernels/export/csv_steps.h"

static ep_formatted measured(ep_formatted s) {
  s.length = (uint32_t)strlen(s.text);
  return s;
}

ep_formatted ep_format_cell(ep_type type, uint64_t cell) {
  ep_value_room room;
  const ep_text text = ep_write_value(type, cell, NULL, ep_end_of_room(&room));
  ep_formatted s = {.length = text.length};
  memcpy(s.text, text.at, text.length);
  return s;
}

ep_formatted ep_format_count(uint64_t count) {
  const ep_formatted plain = ep_format_cell((ep_type){.kind = EP_UINT64}, count);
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

void ep_put_inert(FILE *out, ep_text text) {
  putc('"', out);
  if (ep_starts_like_formula(text)) putc('\'', out);
  for (const uint8_t *quote; (quote = memchr(text.at, '"', text.length));) {
    const uint32_t length = (uint32_t)(quote - text.at) + 1;
    ep_put_escaped(out, (ep_text){text.at, length}, false);
    putc('"', out);
    text = (ep_text){quote + 1, text.length - length};
  }
  ep_put_escaped(out, text, false);
  putc('"', out);
}
