// Values as text: for CSV that reads back the same, and for messages.
#pragma once

#include <stdio.h>

#include "io/schema/schema.h"
#include "kernels/values/writing.h"

typedef struct {
  char text[EP_VALUE_TEXT_BYTES];
  uint32_t length;
} ep_formatted;

// For every kind but strings. Floats get the fewest digits that read back the same, and always look like floats.
ep_formatted ep_format_cell(ep_type type, uint64_t cell);
// With thousands separators.
ep_formatted ep_format_count(uint64_t count);
ep_formatted ep_format_bytes(double bytes);

// These leave errors in the stream's flag.
void ep_put_quoted(FILE *out, ep_text text);
// Quoted, and after an apostrophe if a spreadsheet would run it as a formula.
void ep_put_inert(FILE *out, ep_text text);
// Escapes bytes that are not UTF-8, and control characters if `one_line`.
void ep_put_escaped(FILE *out, ep_text text, bool one_line);

typedef struct {
  char text[336];
} ep_excerpt;

// The start of a user's text, safe to print.
ep_excerpt ep_excerpt_of(ep_text text);

// The same as one word of a shell's command line, for advice that is meant to be pasted.
ep_excerpt ep_shell_word(ep_text text);
#define EP_AS_ARGUMENT(name) ep_shell_word(ep_text_of(name)).text

// Text gathered in memory through stdio.
typedef struct {
  FILE *out;
  char *text;
  size_t size;
} ep_memstream;

ep_status ep_memstream_open(ep_memstream *stream, ep_error *error);
// Closes the stream, and moves its text to host scratch with a NUL after it.
ep_status ep_memstream_finish(ep_memstream *stream, ep_device *device, char **text, uint64_t *size);
void ep_memstream_discard(ep_memstream *stream);

// A copy that is valid UTF-8, as a file name need not be.
ep_status ep_lasting_escaped(ep_device *device, const char *text, const char **copy);
