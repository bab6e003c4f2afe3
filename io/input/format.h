// The seam for input formats. Each fills in one ep_input_format, and has a row in formats/table.c.
//
// An input is read in blocks, and each rank takes one split of a block. No format calls MPI: the reader passes
// the splits' summaries between the ranks.
#pragma once

#include "io/input/cursor.h"
#include "io/input/dialect.h"
#include "kernels/parse/survey.h"

typedef struct {
  const char *name;
  const ep_dialect *dialect;
  const ep_field_plan *fields; // as they are bound, with their looks; NULL if none is wanted
  const ep_field_looks *looks;
  int rank, ranks;
  uint64_t most_bytes;      // of a split
  uint64_t lookahead_limit; // the next split may be decoded ahead while the device holds fewer bytes
  uint64_t border;          // an offset at which some block must end
  bool starts_at_border;    // only for an input that is sliceable, or a format that is shared

  // Collective, for `find_rows`. Gives each key's src and then each one's dst, from a column of so many values, of
  // which every rank holds an even share.
  ep_status (*look_up_ends)(void *ranks, ep_column mine, uint64_t values, uint64_t *keys, uint64_t count,
                            ep_column *ends);
  void *of_ranks;
} ep_split_plan;

// What the splits after it need to know of one.
typedef struct {
  uint64_t length; // in the unit of the cursor's offset
  uint64_t change; // of the cursor's state, which starts as 0
  uint64_t fingerprint, fingerprint_ahead;
  uint64_t is_last; // rank 0's counts
} ep_split_summary;

// A place in a split of text.
typedef struct {
  bool is_at_line_end;
  uint64_t rows_before; // that start before it, as `find_rows` counts them
} ep_text_place;

// In host scratch.
typedef struct {
  uint64_t *lines;     // counted from the split's first as 0
  ep_column texts;     // in the dialect's syntax
  ep_column originals; // as the input has them, if that is otherwise
} ep_shown_rows;

// The cell of a row's text, which has been written from `start` on.
static inline uint64_t ep_shown_since(FILE *out, uint64_t start) {
  return ep_string_cell(start, ep_min((uint64_t)ftell(out) - start, 2 * (uint64_t)EP_MAX_LINE_BYTES));
}

// A function that is NULL has nothing to do. Without `recognises`, a format takes the files with its ending, or all.
typedef struct ep_input_format {
  bool is_text;                   // it may be compressed, encoded, piped or growing, and is recognised by its head
  bool is_shared;                 // every rank reads its own part, and only of the fields that are wanted
  const char *ending, *companion; // its file's, which a name may leave out; and that of a further file
  const char *index;              // if its input is a folder, the file that it is known by

  // On the rank that opens the input. The first sees its file, and for text its head. The second fills in the facts,
  // and puts a header and some rows into the head as CSV, for the choices that the first rows guide.
  bool (*recognises)(const ep_input *input, const ep_input_place *place);
  ep_status (*open)(ep_input *input, const ep_input_place *place);
  // Adds any further files that hold its values. True if the file is its own, and one thread alone may then read it.
  bool (*stamp)(const ep_input_place *place, ep_stamp *stamp);

  // On every rank. Fills in the dialect, and moves to the data.
  ep_status (*describe)(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                        ep_dialect *dialect);
  ep_status (*start)(ep_input *input, const ep_split_plan *plan);
  // Takes this rank's split of the next block. The calls below are about that split, and use scratch that lasts as
  // long.
  ep_status (*fetch)(ep_input *input, ep_split_summary *summary);
  // Completes the summary, once the wait for the files is over.
  ep_status (*scan)(ep_input *input, ep_split_summary *summary);
  uint64_t (*advance)(uint64_t state, uint64_t change);
  // Given the state before it, finds its rows, and counts its lines.
  ep_status (*find_rows)(ep_input *input, uint64_t state, uint64_t *lines);
  // It is called again if the types widen.
  ep_status (*decode)(ep_input *input, const ep_row_plan *plan, ep_parsed_slice *parsed);
  // After a decoding that saw new keys on some rank: this rank's first, if it has any, each with a NUL, in host
  // scratch.
  ep_status (*list_new_fields)(ep_input *input, char **names, uint64_t *size);
  // As ep_look_at_fields.
  ep_status (*look)(ep_input *input, uint64_t first_line, const ep_notation *notation, const ep_rows *rows,
                    ep_field_looks *fields, uint32_t count);
  ep_status (*show)(const ep_input *input, ep_selection rows, ep_shown_rows *shown);
  // How much of its size on disk lies before an offset, on the rank that opened it.
  uint64_t (*consumed)(const ep_input *input, uint64_t offset);
  // Frees the state, however far it has got.
  void (*close)(ep_input *input);

  // For text, which may have grown: as ep_fingerprint_starts, and the place after so many bytes of the split, above 0.
  ep_status (*fingerprint_starts)(ep_input *input, const uint64_t *lengths, uint64_t count, uint64_t **fingerprints);
  ep_status (*find_place)(ep_input *input, uint64_t length, ep_text_place *place);
  // Snapshot format 1 knew a binary input by the bytes of its text. For one that has ended, on the rank that opened it.
  ep_status (*fingerprint_as_text)(ep_input *input, uint64_t *fingerprint);
} ep_input_format;
