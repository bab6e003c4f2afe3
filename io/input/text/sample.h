// The first rows of a text, split one way, and what they look like. It only guides choices that hold for the whole
// file: the delimiter, the header, the decimal mark and what to doubt. Types never come from it.
#pragma once

#include "io/input/dialect.h"

enum { EP_SAMPLE_ROWS = 100, EP_END_NAMES = 3 };

// What is known before the text is looked at.
typedef struct {
  ep_syntax syntax;
  ep_names null_words;
  const ep_input_options *options;        // for --rename; or NULL
  const char *end_names[2][EP_END_NAMES]; // that the user, or an earlier header, gave to src and dst; or NULL
} ep_sampling;

typedef struct {
  ep_head head;
  ep_sampling known;
  uint32_t rows;
  uint32_t starts[EP_SAMPLE_ROWS], ends[EP_SAMPLE_ROWS],
      counts[EP_SAMPLE_ROWS]; // a count is 0 if the quoting is broken
  bool has_quoted, has_unquoted;
  uint32_t usual_count, agreeing; // the commonest count above 1, and how many rows have it
  int role_row;                   // the first row with the usual names of both src and dst, or -1
  int header_row; // the first that names both in any way, if it is the first or stands below a title; or -1
} ep_sample;

void ep_take_sample(ep_head head, ep_sampling known, ep_sample *sample);
ep_cursor ep_sample_cursor(const ep_sample *sample, uint32_t row);
ep_text ep_sample_row(const ep_sample *sample, uint32_t row);
// Sets where the row names src and dst, and says whether it names both.
bool ep_names_ends(ep_cursor row, const ep_sampling *known, int ends[2]);
// Whether the cursor stands at a rule or a footer.
bool ep_is_furniture(ep_cursor row);
// The line on which the text at `offset` stands.
uint64_t ep_sample_line(const ep_sample *sample, uint64_t offset);

ep_looks ep_looks_of(ep_field field, ep_names null_words);

// Of one field over several rows. All zero to begin with.
typedef struct {
  ep_looks looks;
  uint32_t values, typed, numbers, integers;
} ep_field_tally;

void ep_add_to_tally(ep_field field, ep_names null_words, ep_field_tally *tally);
ep_looks ep_looks_of_tally(const ep_field_tally *tally);
// For each of `count` fields, the union of its looks over those rows in [first, end) that have so many.
void ep_sample_looks(const ep_sample *sample, uint32_t first, uint32_t end, uint32_t count, ep_looks *looks);

// Samples the text with the delimiter that fits it best.
ep_status ep_choose_delimiter(ep_head head, ep_sampling known, const char *name, ep_sample *sample, ep_error *error);
