// zstd frames and bgzip blocks, which say where they end, and so can be decompressed side by side.
#pragma once

#include "io/compression/blocks.h"
#include "io/system/team.h"

typedef struct {
  uint64_t at, size;             // of its compressed bytes
  uint64_t text_at, room, given; // `given` counts what has been taken
  uint64_t text_size;            // UINT64_MAX if it failed
} ep_frame;

// Its owner sets the first three members, and the rest to zeros.
typedef struct {
  ep_compression compression;
  int threads;
  const uint8_t *compressed;
  ep_bytes frames, text;
  uint64_t count, next;
  bool has_given_up;
  ep_compressor compressors[EP_MOST_THREADS];
} ep_frame_batch;

// How many compressed bytes keep its threads busy.
uint64_t ep_frame_batch_bytes(const ep_frame_batch *batch);
// Decompresses the whole frames that the bytes start with, and says how many bytes that used. It may use none, and
// leaves a frame that is large or damaged to be read as a stream.
ep_status ep_decompress_frames(ep_frame_batch *batch, const uint8_t *bytes, uint64_t size, uint64_t *used,
                               ep_error *error);
// Gives 0 once all has been taken.
uint64_t ep_take_from_frames(ep_frame_batch *batch, uint8_t *to, uint64_t room);
void ep_free_frames(ep_frame_batch *batch);
