#include "io/input/stream/frames.h"

#include <zstd.h>

#include "kernels/runtime/portable.h"

// For each thread. Room that a frame doesn't fill is never touched.
enum {
  COMPRESSED_BYTES = 4 << 20,
  TEXT_BYTES = 64 << 20,
  USUAL_RATIO = 16,
  LEAST_ROOM = 1 << 17,
  MOST_FRAMES = 1 << 16
};

static ep_frame *frames_of(const ep_frame_batch *b) {
  return (ep_frame *)b->frames.data;
}

uint64_t ep_frame_batch_bytes(const ep_frame_batch *b) {
  return (uint64_t)b->threads * COMPRESSED_BYTES;
}

// False unless a whole one starts the bytes. A zstd frame need not say how long its text is.
static bool measure_frame(ep_compression compression, const uint8_t *bytes, uint64_t size, ep_frame *frame) {
  if (compression == EP_GZIP) {
    uint32_t text_size;
    frame->size = ep_measure_bgzip_block(bytes, size);
    if (!frame->size || frame->size > size) return false;
    memcpy(&text_size, bytes + frame->size - sizeof text_size, sizeof text_size);
    frame->room = text_size;
    return true;
  }
  frame->size = ZSTD_findFrameCompressedSize(bytes, size);
  if (!size || ZSTD_isError(frame->size)) return false;
  frame->room = ZSTD_getFrameContentSize(bytes, size);
  if (frame->room == ZSTD_CONTENTSIZE_UNKNOWN)
    frame->room = ep_clamp(USUAL_RATIO * frame->size, LEAST_ROOM, TEXT_BYTES);
  return true;
}

static ep_status decompress_frame(void *batch, uint64_t k, int thread, ep_error *error) {
  (void)error;
  ep_frame_batch *b = batch;
  ep_frame *f = &frames_of(b)[k];
  f->text_size = ep_decompress(&b->compressors[thread], b->compression, b->compressed + f->at, f->size,
                               b->text.data + f->text_at, f->room);
  return EP_OK;
}

ep_status ep_decompress_frames(ep_frame_batch *b, const uint8_t *bytes, uint64_t size, uint64_t *used,
                               ep_error *error) {
  ep_frame next = {0};
  uint64_t count = 0;
  *used = b->frames.size = b->count = b->next = 0;
  for (; count < MOST_FRAMES && measure_frame(b->compression, bytes + next.at, size - next.at, &next) &&
         next.room <= TEXT_BYTES && next.text_at + next.room <= (uint64_t)b->threads * TEXT_BYTES / 2;
       count++) {
    ep_append_bytes(&b->frames, &next, sizeof next);
    next = (ep_frame){.at = next.at + next.size, .text_at = next.text_at + next.room};
  }
  EP_TRY(ep_check_bytes(&b->frames, error));
  if (count < 2) return EP_OK;
  if (!ep_resize_bytes(&b->text, next.text_at)) return EP_OUT_OF_HOST_MEMORY(error);
  b->compressed = bytes;
  EP_TRY(ep_run_tasks(b->threads, count, decompress_frame, b, error));
  while (b->count < count && frames_of(b)[b->count].text_size != UINT64_MAX) *used += frames_of(b)[b->count++].size;
  b->has_given_up = b->count < count;
  return EP_OK;
}

uint64_t ep_take_from_frames(ep_frame_batch *b, uint8_t *to, uint64_t room) {
  while (b->next < b->count && frames_of(b)[b->next].given == frames_of(b)[b->next].text_size) b->next++;
  if (b->next == b->count) return 0;
  ep_frame *f = &frames_of(b)[b->next];
  const uint64_t size = ep_min(room, f->text_size - f->given);
  memcpy(to, b->text.data + f->text_at + f->given, size);
  f->given += size;
  return size;
}

void ep_free_frames(ep_frame_batch *b) {
  ep_free_bytes(&b->frames);
  ep_free_bytes(&b->text);
  for (int k = 0; k < b->threads; k++) ep_free_compressor(&b->compressors[k]);
}
