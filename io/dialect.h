// What the start of an input shows: where its data begins, how fields are separated, and whether a header names them.
#pragma once

#include "io/input.h"

typedef enum { EP_NOT_A_MATRIX, EP_GENERAL, EP_SYMMETRIC, EP_SKEW } ep_symmetry;

// A bit for each way that a field may look.
typedef uint16_t ep_looks;
enum {
  EP_LOOKS_NULL = 1,
  EP_LOOKS_TYPED = 2,
  EP_LOOKS_TEXT = 4,
  EP_LOOKS_NO_OP = 8,
  EP_LOOKS_NO_NUMBER = 16,
  EP_LOOKS_POINT = 32,
  EP_LOOKS_COMMA = 64,
  EP_LOOKS_NO_OP_WORD = 128,
  EP_LOOKS_MOSTLY_TYPED = 256 // of several rows: no more of them are text than numbers, dates or bools
};

typedef struct {
  const char *name;
  uint8_t delimiter;
  bool loose_tabs;               // a row with no tab is parted by blanks
  bool is_written_table;         // text that isn't Matrix Market, for which alone the text options hold
  bool needs_line_end;           // after the last row: it is plain text from a pipe, whose writer may have died
  ep_looks looks[EP_MAX_FIELDS]; // of the first rows
  const char *unread;            // a dataset that can't be a column, or NULL
  bool quotes_all, ends_with_delimiter;
  uint32_t field_count; // 0 if the input is empty and has no header
  ep_names header;      // empty if there is none
  bool quoted_names[EP_MAX_FIELDS];
  bool unordered; // its columns have no order to go by
  int op_like;    // a field that holds nothing but op words, or -1
  uint64_t data_offset, first_line, comment_lines;
  uint64_t preamble_hash;
  uint8_t kinds[EP_MAX_FIELDS]; // the types that the format declares, or EP_NO_KIND

  bool has_indices; // Matrix Market and ds2i
  ep_symmetry symmetry;
  uint64_t matrix_rows, matrix_columns, matrix_entries;
} ep_dialect;

#define EP_CUT_OFF_CAUSE "the pipe ends in the middle of a line, as it would if its writer had been cut off"
#define EP_CUT_OFF_CURE "run the writer again, or pass --no-final-newline if the line is whole"

// A place in the head of an input.
typedef struct {
  const uint8_t *text;
  uint64_t size, at, line;
  bool whole; // the head is all of the input
} ep_head;

// Moves past the current line, and returns it without its end.
ep_text ep_take_line(ep_head *head);
// Moves past lines that are blank or start with # or %, and returns how many were comments.
uint64_t ep_skip_comments(ep_head *head);

// Which role a column's name gives it, or -1.
int ep_role_of_name(ep_text name);

// `schema` lends the header that earlier inputs had.
ep_status ep_find_dialect(ep_device *device, const char *name, const ep_input_facts *facts, const uint8_t *head,
                          const ep_input_options *options, const ep_schema *schema, ep_dialect *dialect);
// For a list of ids, one a line.
ep_status ep_find_list_dialect(ep_device *device, const char *name, const ep_input_facts *facts, const uint8_t *head,
                               const ep_input_options *options, ep_dialect *dialect);

// Moves to the banner, if only blank lines stand before it.
bool ep_find_matrix_banner(ep_head *head);
ep_status ep_read_matrix_header(ep_head *head, ep_dialect *dialect, ep_error *error);
