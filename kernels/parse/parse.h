// Text to columns. A slice is parsed in three calls, between which ranks share the quote state and agree on types.
#pragma once

#include "kernels/array/array.h"
#include "kernels/parse/parse_steps.h"
#include "kernels/parse/row_steps.h"

// Rows with their original ids. The values of a row whose op is EP_SKIP mean nothing.
typedef struct {
  ep_column ids; // src and dst of each row
  uint8_t *ops;
  ep_column *columns; // a host array
  uint64_t count;
  uint64_t *watermarks; // each row's, if edges expire
} ep_rows;

// A buffer for `size` bytes of text needs this much room: whole tiles, as much again for unquoted strings, and the
// constants.
static inline uint64_t ep_text_room(uint64_t size) {
  return 2 * ep_ceil_div(size, EP_TILE_BYTES) * EP_TILE_BYTES + EP_CONSTANT_ROOM;
}

typedef struct {
  uint8_t *text;        // aligned to a tile
  uint64_t owned, size; // past the bytes that it owns, a slice holds the longest row's worth or the input's end
  uint64_t offset;      // from the start of the input's data; like `owned`, whole tiles except at the end
} ep_slice;

typedef struct {
  ep_tiles tiles;
  uint64_t transition;                     // of the quote state, over the whole slice
  uint64_t fingerprint, fingerprint_ahead; // of the bytes that it owns, and of the rest
  uint64_t rows, lines;
} ep_scanned_slice;

ep_status ep_scan_quotes(ep_device *device, ep_slice slice, ep_syntax syntax, ep_scanned_slice *scanned);
// What the first bytes of the slice add to the fingerprint, for each of some lengths. Both arrays are on the host.
ep_status ep_fingerprint_starts(ep_device *device, const ep_scanned_slice *scanned, const uint64_t *lengths,
                                uint64_t count, uint64_t **fingerprints);
ep_status ep_find_rows(ep_device *device, ep_scanned_slice *scanned, uint32_t state);
// The rows that start in its first bytes, of which there must be some.
ep_status ep_count_rows_before(ep_device *device, const ep_scanned_slice *scanned, uint64_t length, uint64_t *rows);

// On the host.
typedef struct {
  const ep_field_plan *fields;
  uint32_t field_count, column_count;
  uint32_t constant_count; // fields after those, which are the same in every row
  ep_text constants;
  const ep_notation *notation;
  ep_row_doubts doubts;
  bool needs_line_end; // after the last row
  bool marks_absence;  // with EP_ABSENT
  ep_text prefixes[2]; // of src and dst, which are then strings
} ep_row_plan;

typedef struct {
  ep_rows rows;
  uint64_t *evidence;  // on the host: per column, then for the ids, then the sightings
  uint64_t narrow_row; // the first with EP_FAULT_NARROW, or UINT64_MAX
  uint32_t *faults;    // per row
  uint8_t *faulty;     // per row; EP_FAULT_NARROW doesn't count
  uint64_t *hashes;    // per row; 0 for a blank one
  // Per row, its place in the columns; NULL if that is its own number. Rows that are too short to be good get no place
  // of their own, if there are many.
  const uint32_t *slots;
} ep_parsed_slice;

ep_status ep_parse_rows(ep_device *device, const ep_scanned_slice *scanned, const ep_row_plan *plan,
                        ep_parsed_slice *parsed);
ep_status ep_column_by_row(ep_device *device, const ep_parsed_slice *parsed, uint32_t column, ep_column *values);

typedef struct {
  uint64_t narrow_row, has_news;
  uint64_t *evidence; // in host scratch, from before any rows were weighed
} ep_parse_outcome;

// For other sources of rows than delimited text, round their own steps. `a` brings the number of rows, the strings'
// bytes, and the room for the constants; the first call gives those of a text.
ep_parse_args ep_parse_args_of(const ep_scanned_slice *scanned, const ep_row_plan *plan);
ep_status ep_prepare_parse(ep_device *device, const ep_row_plan *plan, ep_parse_args *a);
// If it has news, the caller then weighs its rows.
ep_status ep_fetch_outcome(ep_device *device, const ep_parse_args *a, ep_parse_outcome *outcome);
ep_status ep_finish_parse(ep_device *device, const ep_row_plan *plan, const ep_parse_args *a,
                          const ep_parse_outcome *outcome, ep_parsed_slice *parsed);

// In host scratch: the line ends in the slice before each of the rows, and its text.
ep_status ep_fetch_lines(ep_device *device, const ep_scanned_slice *scanned, ep_selection rows, uint64_t **lines,
                         ep_column *texts);
