// What the start of an input shows: where its data begins, how fields are separated, and whether a header names them.
#pragma once

#include "io/input/head.h"
#include "io/input/input.h"
#include "io/input/partitions.h"
#include "kernels/parse/parse_steps.h"

enum { EP_FIRST_STORED_FIELD = EP_DST + 1 }; // a snapshot's columns follow its ends

typedef enum { EP_NOT_A_MATRIX, EP_GENERAL, EP_SYMMETRIC, EP_SKEW } ep_symmetry;

// A bit for each way that a field may look.
typedef uint32_t ep_looks;
enum {
  EP_LOOKS_NULL = 1,
  EP_LOOKS_TYPED = 2,
  EP_LOOKS_TEXT = 4,
  EP_LOOKS_NO_OP = 8,
  EP_LOOKS_NO_NUMBER = 16,
  EP_LOOKS_POINT = 32,
  EP_LOOKS_COMMA = 64,
  EP_LOOKS_NO_OP_WORD = 128,
  EP_LOOKS_DELETE = 1 << 8,
  EP_LOOKS_FRACTION = 1 << 9,
  EP_LOOKS_LEADING_ZERO = 1 << 10,
  EP_LOOKS_NO_APOSTROPHES = 1 << 11, // round it
  EP_LOOKS_UNDIRECTED = 1 << 12,     // it is that word
  EP_LOOKS_NO_DIRECTION = 1 << 13,
  EP_LOOKS_INTEGER = 1 << 14,
  EP_LOOKS_FALSE = 1 << 15,
  EP_LOOKS_INSERT = 1 << 16,
  // Of several rows, nulls aside.
  EP_LOOKS_MOSTLY_TYPED = 1 << 17, // no more of them are text than numbers, dates or bools
  EP_LOOKS_MOSTLY_NUMBERS = 1 << 18,
  EP_LOOKS_MOSTLY_INTEGERS = 1 << 19
};

typedef struct {
  const char *name;
  const char *format_name; // for the log, or NULL
  const char *row_word;    // what messages count: lines or rows
  ep_syntax syntax;
  ep_row_doubts doubts;
  ep_head preamble, data; // what stands above the header or the data, and the data; valid while the input is open
  bool is_text;
  bool is_written_table;         // text that isn't Matrix Market, for which alone the text options hold
  bool needs_line_end;           // after the last row: it is plain text from a pipe, whose writer may have died
  ep_looks looks[EP_MAX_FIELDS]; // of the first rows
  bool has_quotes, quotes_all, ends_with_delimiter;
  bool is_framed;        // its lines start with the delimiter too
  uint32_t field_count;  // 0 if the input is empty and has no header
  const char *unread;    // a dataset that can't be a column, or NULL
  ep_names header;       // empty if there is none
  ep_names hints;        // from a comment that has a word for each field, but is no header
  uint64_t comment_line; // if that comment is the header, and no option says that there is one; else 0
  bool quoted_names[EP_MAX_FIELDS];
  bool unordered; // its columns have no order to go by
  int op_like;    // a field that holds nothing but op words, or -1
  uint64_t data_offset, first_line, comment_lines, title_lines;
  uint64_t preamble_hash;
  uint8_t kinds[EP_MAX_FIELDS]; // as in the input's facts
  ep_partitions partitions;
  const char **refusals; // per field, why it can't be a column, or NULL; the array may be NULL too
  bool is_strict;        // its strings are no numbers, and the types that it declares widen the graph's
  bool is_json;          // so it may gain fields as it is read
  bool is_debezium;      // and then its first field is the op, which is no key of its rows
  bool ignores_keys;     // that are neither fields nor wanted
  ep_names wanted_keys;

  const struct ep_schema *stored; // of a snapshot, whose ends are the first two fields; else NULL

  bool has_indices; // Matrix Market and ds2i
  ep_symmetry symmetry;
  uint64_t matrix_rows, matrix_columns, matrix_entries;
} ep_dialect;

#define EP_CUT_OFF_CAUSE "the input ends in the middle of a line, as it would if its writer had been cut off"
#define EP_CUT_OFF_CURE "run the writer again or let it finish, or pass --no-final-newline if the line is whole"

// Past any byte-order mark.
ep_head ep_head_of(const ep_input *input);
// Before and after a format describes its input.
ep_status ep_start_dialect(const ep_input *input, ep_named_input named, const ep_input_options *options,
                           ep_dialect *dialect);
ep_status ep_finish_dialect(const ep_head *head, ep_dialect *dialect, ep_error *error);
// For a format that names its fields itself, and whose header has room for as many as there may be.
ep_status ep_add_field(ep_device *device, ep_text name, ep_dialect *dialect);
// After --rename.
const char *ep_header_name(const ep_dialect *dialect, const ep_input_options *options, uint32_t field);
