// The seam for the formats of tables. Each rank encodes its rows of a round, and the file is the rounds' bytes in rank
// order. Nothing here is collective.
#pragma once

#include "io/export/endings.h"
#include "io/schema/options.h"
#include "io/system/team.h"
#include "kernels/export/csv_steps.h"

typedef struct {
  const char *name;
  ep_type type;
  bool is_id;
  bool is_wide; // it is a decimal with a value of more than 18 digits, or a sum past 64 bits
} ep_output_column;

#define EP_WIDE_DECIMAL UINT64_C(1000000000000000000)

static inline bool ep_is_wide_decimal(uint64_t cell) {
  return (cell & EP_SIGN ? 0 - cell : cell) >= EP_WIDE_DECIMAL;
}

// A rank's bytes of one round: `text_size` on the device, or else the parts. It owns both.
typedef struct {
  ep_buffer text;
  uint64_t text_size;
  ep_bytes parts; // an array of ep_bytes, which are kept for the next round
  uint64_t part_count;
} ep_encoded_round;

static inline ep_bytes *ep_parts_of(const ep_encoded_round *round) {
  return (ep_bytes *)round->parts.data;
}
// They are empty.
ep_status ep_make_parts(ep_encoded_round *round, uint64_t count, ep_error *error);
uint64_t ep_encoded_size(const ep_encoded_round *round);
void ep_free_round(ep_device *device, ep_encoded_round *round);

// Its owner sets the members down to `null_words`, which it borrows.
typedef struct {
  ep_device *device;
  int threads;
  ep_file_kind kind;
  const ep_output_column *columns;
  uint32_t column_count;
  ep_formulas formulas;
  ep_names null_words;

  ep_buffer staging; // pinned, a piece for each thread
  struct {
    ep_compressor compressor;
    ep_bytes spare[2];
  } workers[EP_MOST_THREADS];
  const void *last_round; // what the format keeps of it, in scratch
} ep_table_encoder;

ep_status ep_reserve_staging(ep_table_encoder *encoder, uint64_t tasks, uint64_t piece_bytes);
void ep_free_encoder(ep_table_encoder *encoder);

typedef struct {
  // The columns are on the device. `is_first` says that these are the file's first bytes.
  ep_status (*encode)(ep_table_encoder *encoder, const ep_typed_column *columns, uint64_t rows, bool is_first,
                      ep_encoded_round *round);
  // Appends what the file's end must say of a round that has rows, now that its place is known. It may be NULL.
  void (*describe)(const ep_table_encoder *encoder, uint64_t offset, ep_bytes *descriptions);
  // The file's last bytes, given so many descriptions, of so many rows.
  ep_status (*finish)(ep_table_encoder *encoder, const ep_bytes *descriptions, uint64_t count, uint64_t rows,
                      ep_bytes *end);
} ep_table_format;

extern const ep_table_format ep_csv_output, ep_parquet_output;
