// Each codec on sorted lists, from device memory to device memory. The lists are int64 arrays, as /edges/indices is.
#include <inttypes.h>

#include "jobs/bench/codecs_lists.h"
#include "kernels/codec/codec.h"

enum { LEAST_SCALE = 15, MOST_SCALE = 25 };

typedef struct {
  ep_bench *bench;
  const ep_lists *lists;
  uint64_t *values, *decoded;
  uint64_t *fetched; // on the host
  ep_codec_args codec;
} trial;

static ep_status run_copy(void *context) {
  const trial *t = context;
  return ep_copy(t->bench->device, t->decoded, t->values, t->lists->count * (t->codec.narrow ? 4 : 8));
}

static ep_status run_encode(void *context) {
  const trial *t = context;
  return ep_encode_chunks(t->bench->device, &t->codec.layout, t->values, t->lists->count, &t->codec.encoded);
}

static ep_status run_decode(void *context) {
  const trial *t = context;
  return ep_decode_chunks(t->bench->device, &t->codec);
}

static ep_status time_rate(trial *t, const char *name, const char *action, ep_timed *run) {
  char variant[64];
  ep_samples seconds;
  snprintf(variant, sizeof variant, "%s %s", name, action);
  EP_TRY(ep_fill(t->bench->device, t->decoded, 0x55, t->lists->count * sizeof *t->decoded));
  EP_TRY(ep_time_runs(t->bench, run, t, &seconds));
  ep_put_rate(t->bench, variant, "G values/s", (double)t->lists->count / 1e9, &seconds);
  return EP_OK;
}

static ep_status time_copy(trial *t, bool narrow) {
  const uint64_t bytes = t->lists->count * (narrow ? 4 : 8);
  t->codec.narrow = narrow;
  EP_TRY(time_rate(t, "copy", narrow ? "32" : "64", run_copy));
  EP_TRY(ep_fetch(t->bench->device, t->fetched, t->decoded, bytes));
  return ep_expect(t->bench, memcmp(t->fetched, t->lists->values, bytes) == 0, "the copy");
}

// This checks the encoder's last run too.
static ep_status time_decoding(trial *t, const char *name, bool narrow) {
  const uint64_t count = t->lists->count;
  uint64_t faults;
  t->codec.narrow = narrow;
  EP_TRY(time_rate(t, name, narrow ? "decode 32" : "decode 64", run_decode));
  EP_TRY(ep_fetch(t->bench->device, &faults, t->codec.faults, sizeof faults));
  EP_TRY(ep_fetch(t->bench->device, t->fetched, t->decoded, count * (narrow ? 4 : 8)));
  for (uint64_t k = 0; k < count; k++)
    faults |= (narrow ? ((const uint32_t *)t->fetched)[k] : t->fetched[k]) ^ t->lists->values[k];
  return ep_expect(t->bench, faults == 0, name);
}

// With headers, tables and checksums. The chunks must be ones that a snapshot's reader takes.
static ep_status put_size(const trial *t, const char *name) {
  ep_device *device = t->bench->device;
  const ep_encoded *encoded = &t->codec.encoded;
  char variant[64];
  ep_chunk *chunks;
  uint8_t *bytes;
  uint64_t used, size = 0;
  EP_TRY(ep_fetch(device, &used, encoded->used, sizeof used));
  EP_TRY(EP_DOWNLOAD(device, bytes, encoded->bytes, used));
  EP_TRY(EP_DOWNLOAD(device, chunks, encoded->chunks, encoded->count));
  for (uint64_t c = 0; c < encoded->count; c++) {
    EP_TRY(
        ep_expect(t->bench, ep_read_chunk_header(&t->codec.layout, bytes + chunks[c].offset, &chunks[c]), "a chunk"));
    size += chunks[c].size + EP_CHUNK_CHECKSUM;
  }
  snprintf(variant, sizeof variant, "%s size", name);
  ep_put_figure(t->bench, variant, "bits/value", 8 * (double)size / (double)t->lists->count);
  return EP_OK;
}

static ep_status time_codec(trial *t, const char *name, ep_codec codec) {
  ep_device *device = t->bench->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t count = t->lists->count;
  t->codec = (ep_codec_args){.layout = ep_make_layout(EP_I64, codec, count), .values = t->decoded, .count = count};
  EP_TRY(ep_make_chunk_room(device, &t->codec.layout, ep_ceil_div(count, EP_CHUNK_VALUES), &t->codec.encoded));
  EP_TRY(EP_FILLED(device, t->codec.faults, 0, 1));
  EP_TRY(time_rate(t, name, "encode", run_encode));
  EP_TRY(put_size(t, name));
  EP_TRY(time_decoding(t, name, true));
  EP_TRY(time_decoding(t, name, false));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status time_lists(ep_bench *b, const ep_lists *lists) {
  static const struct {
    const char *name;
    ep_codec codec;
  } codecs[] = {{"portable", {EP_PORTABLE, 0}},   {"bp:32", {EP_BP, 32}},        {"bp:128", {EP_BP, 128}},
                {"bp:256", {EP_BP, 256}},         {"bp:1024", {EP_BP, 1024}},    {"vbyte:128", {EP_VBYTE, 128}},
                {"vbyte:1024", {EP_VBYTE, 1024}}, {"smallest", {EP_SMALLEST, 0}}};
  trial t = {.bench = b, .lists = lists};
  EP_TRY(EP_UPLOAD(b->device, t.values, lists->values, lists->count));
  EP_TRY(EP_SCRATCH(b->device, t.decoded, lists->count));
  EP_TRY(EP_HOST_SCRATCH(b->device, t.fetched, lists->count));
  EP_TRY(time_copy(&t, true));
  EP_TRY(time_copy(&t, false));
  for (size_t k = 0; k < sizeof codecs / sizeof *codecs; k++) EP_TRY(time_codec(&t, codecs[k].name, codecs[k].codec));
  return EP_OK;
}

ep_status ep_bench_codecs(ep_bench *b) {
  const ep_scratch_mark mark = ep_mark_scratch(b->device);
  ep_lists lists;
  // First, so that a wrong file is reported at once.
  if (b->collection && ep_start_case(b, "queried lists")) {
    EP_TRY(ep_read_queried_lists(b, &lists));
    ep_put_figure(b, "lists", "count", (double)lists.lists);
    ep_put_figure(b, "values", "count", (double)lists.count);
    EP_TRY(time_lists(b, &lists));
  }
  for (int clustered = 0; clustered < 2; clustered++)
    for (uint64_t scale = ep_max(LEAST_SCALE, b->shrink); scale <= MOST_SCALE; scale++) {
      ep_rewind_scratch(b->device, mark);
      if (!ep_start_case(b, "%s 2^%" PRIu64, clustered ? "clustered" : "uniform", scale - b->shrink)) continue;
      EP_TRY(ep_draw_list(b, clustered, UINT64_C(1) << (scale - b->shrink), &lists));
      EP_TRY(time_lists(b, &lists));
    }
  return EP_OK;
}
