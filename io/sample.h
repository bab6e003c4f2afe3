// The first rows of a text, split one way, and what they look like. It only guides choices that hold for the whole
// file: the delimiter, the header and the decimal mark. Types never come from it.
#pragma once

#include "io/dialect.h"

enum { EP_SAMPLE_ROWS = 100 };

typedef struct {
  ep_head head;
  uint8_t delimiter;
  ep_names null_words;
  uint32_t rows;
  uint32_t starts[EP_SAMPLE_ROWS], ends[EP_SAMPLE_ROWS],
      counts[EP_SAMPLE_ROWS]; // a count is 0 if the quoting is broken
  bool has_unquoted;
  uint32_t usual_count, agreeing; // the commonest count above 1, and how many rows have it
  int role_row;                   // the first row that names both src and dst, or -1
} ep_sample;

void ep_take_sample(ep_head head, uint8_t delimiter, ep_sample *sample);
ep_cursor ep_sample_cursor(const ep_sample *sample, uint32_t row);
// The line on which the text at `offset` stands.
uint64_t ep_sample_line(const ep_sample *sample, uint64_t offset);

// For each of `count` fields, the union of its looks over those rows in [first, end) that have so many.
void ep_sample_looks(const ep_sample *sample, uint32_t first, uint32_t end, uint32_t count, ep_looks *looks);

// Samples the text with the delimiter that fits it best.
ep_status ep_choose_delimiter(ep_head head, const char *name, ep_sample *sample, ep_error *error);
