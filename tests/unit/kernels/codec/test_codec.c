// Chunks of every width and awkward length come back, and the HDF5 library reads the same values from them.
#include <H5PLextern.h>
#include <unistd.h>

#include "io/snapshot/read_piece.h"
#include "io/snapshot/write_piece.h"
#include "tests/unit/harness.h"

// Of all that a test has written. It is pinned, since every back end and release must write the same bytes.
static uint64_t written;

static void round_trip_with(ep_codec codec, ep_element element, const uint64_t *cells, uint64_t count,
                            uint64_t random) {
  char folder[] = "/tmp/edgepack-codec-XXXXXX", path[64];
  assert_non_null(mkdtemp(folder));
  snprintf(path, sizeof path, "%s/piece.h5", folder);
  const uint64_t width = ep_element_memory(element), first = random_below(&random, count);
  uint8_t *packed, *values, *decoded;
  uint64_t *read;
  OK(EP_HOST_SCRATCH(device, packed, count * width));
  for (uint64_t k = 0; k < count; k++) memcpy(packed + k * width, &cells[k], width);
  OK(EP_UPLOAD(device, values, packed, count * width));

  ep_h5 h5;
  ep_porters porters = ep_porters_make(device, 3);
  OK(ep_h5_open(&h5, path, EP_H5_CREATE, &the_error));
  ep_array_layout layout = ep_make_layout(element, codec, count);
  uint64_t costs[EP_MOST_DECIMALS + 1] = {0};
  if (element == EP_F64 && codec.kind == EP_PORTABLE) OK(ep_cost_decimals(device, &layout, values, count, costs));
  layout.decimals = ep_cheapest_decimals(costs);
  ep_filling filling = {&h5, {"", "/values", element, count, 0}, layout, values, .count = count};
  OK(ep_write_pieces(&porters, &filling, 1, 4 << 20));
  const ep_piece piece = filling.piece;
  written = ep_hash_word(piece.hash, written);
  OK(ep_h5_close(&h5));
  OK(ep_h5_open(&h5, path, EP_H5_READ, &the_error));
  OK(EP_SCRATCH(device, decoded, (count - first) * width));
  OK(ep_read_piece(&porters, &h5, &piece, first, count - first, false, decoded));
  OK(EP_DOWNLOAD(device, decoded, decoded, (count - first) * width));
  assert_memory_equal(decoded, packed + first * width, (count - first) * width);
  for (uint64_t turn = 0; turn < 2 && (element == EP_I64 || element == EP_U64); turn++) {
    const uint64_t begin = turn * first, wanted = count - first;
    uint32_t *narrow;
    OK(EP_SCRATCH(device, narrow, wanted));
    OK(ep_read_piece(&porters, &h5, &piece, begin, wanted, true, narrow));
    OK(EP_DOWNLOAD(device, narrow, narrow, wanted));
    for (uint64_t k = 0; k < wanted; k++) assert_int_equal(narrow[k], ep_min(cells[begin + k], UINT32_MAX));
  }

  assert_true(H5Zregister(H5PLget_plugin_info()) >= 0);
  const hid_t dataset = H5Dopen2(h5.file, "/values", H5P_DEFAULT), type = element >= EP_F32   ? H5T_NATIVE_DOUBLE
                                                                          : element == EP_U64 ? H5T_NATIVE_UINT64
                                                                                              : H5T_NATIVE_INT64;
  OK(EP_HOST_SCRATCH(device, read, count));
  assert_true(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, read) >= 0);
  for (uint64_t k = 0; k < count; k++)
    assert_int_equal(element >= EP_F32 ? ep_float_cell(ep_as_double(read[k])) : read[k], cells[k]);
  ep_h5_drop(&h5, dataset);
  OK(ep_h5_close(&h5));
  ep_porters_free(&porters);
  assert_true(unlink(path) == 0 && rmdir(folder) == 0);
  clear_scratch();
}

// The HDF5 library reads blocks through the plugin's filter.
static void round_trip(ep_element element, const uint64_t *cells, uint64_t count, uint64_t random) {
  const ep_codec codecs[] = {
      {EP_PORTABLE, 0}, {EP_BP, 32U << random % 6}, {EP_VBYTE, random & 64 ? 128 : 1024}, {EP_SMALLEST, 0}};
  for (int k = 0; k < 4; k++) round_trip_with(codecs[k], element, cells, count, random);
}

enum { MOST = 40000 };
static uint64_t cells[MOST];
static const uint64_t lengths[] = {1, 2, 7, 63, 2049, 16384, 16385, MOST};

static void integers_of_every_width(void **state) {
  (void)state;
  uint64_t random = 1, turn = 0;
  written = 0;
  for (ep_element element = EP_U8; element <= EP_U64; element++) {
    const uint32_t width = ep_element_bits(element);
    const uint64_t sign = ep_element_is_signed(element) ? UINT64_C(1) << (width - 1) : 0;
    for (uint32_t bits = 0; bits <= width; bits++) {
      const uint64_t count = lengths[turn++ % 8], span = ep_low_bits(bits),
                     base = random_word(&random) & (ep_low_bits(width) - span);
      for (uint64_t k = 0; k < count; k++)
        cells[k] = base + (k == 0 ? span : k == 1 ? 0 : random_word(&random) & span) - sign;
      round_trip(element, cells, count, random);
      for (uint64_t k = 1; k < count; k++)
        cells[k] = ep_bits_to_cell(element, cells[k - 1] + (random_word(&random) & span >> bits / 2) - bits % 3);
      round_trip(element, cells, count, random);
    }
  }
  assert_int_equal(written, 0x81131EB7AE5D9C2B);
}

// Sorted but for a few falls, whose gaps take 64 bits; and long enough for several batches.
static void nearly_sorted_integers(void **state) {
  (void)state;
  enum { LONG = 2000000 };
  static uint64_t many[LONG];
  uint64_t random = 4;
  written = 0;
  for (uint64_t bits = 0; bits < 36; bits++) {
    const uint64_t count = bits == 5 ? LONG : bits % 4 ? MOST : 10001;
    many[0] = bits % 2 ? UINT32_MAX - 30000 : 0;
    for (uint64_t k = 1; k < count; k++)
      many[k] = many[k - 1] + (random_word(&random) & ep_low_bits(k % 997 ? bits / 2 : bits)) -
                (bits % 3 == 0 && k % 9000 == 0 ? 100000 : 0);
    round_trip(EP_I64, many, count, random);
  }
  assert_int_equal(written, 0xEE04B2823076E5E4);
}

static void floats_are_lossless(void **state) {
  (void)state;
  uint64_t random = 2;
  written = 0;
  const uint64_t odd[] = {EP_NAN, EP_INFINITY, EP_SIGN, 1, ep_as_bits(-1.5), ep_as_bits(0.1 + 0.2), ep_as_bits(1e300)};
  for (uint64_t turn = 0; turn < 64; turn++) {
    const uint64_t count = lengths[turn % 8], limit = UINT64_C(1) << random_below(&random, 54);
    const double scale = ep_power_of_ten((int)random_below(&random, 12));
    for (uint64_t k = 0; k < count; k++)
      cells[k] = turn % 3 == 0 && k % 5 == 0 ? EP_NAN : ep_as_bits((double)random_below(&random, limit) / scale);
    for (uint64_t k = 1; k < count && turn % 3 < 2 && turn % 2; k += 2)
      cells[k] = cells[k] && cells[k] != EP_NAN ? cells[k] | EP_SIGN : cells[k];
    if (turn % 5 < 2) cells[random_below(&random, count)] = odd[turn % 7];
    round_trip(EP_F64, cells, count, random);
    for (uint64_t k = 0; k < count && turn < 16; k++) cells[k] = ep_float_cell((float)ep_as_double(cells[k]));
    if (turn < 16) round_trip(EP_F32, cells, count, random);
  }
  for (uint64_t k = 0; k < MOST; k++) cells[k] = EP_NAN;
  round_trip(EP_F64, cells, MOST, random);
  assert_int_equal(written, 0x434CFFB88E196A39);
}

// One chunk, and its bytes on the host.
static ep_chunk encode_chunk(const ep_array_layout *layout, const uint64_t *given, uint8_t **bytes) {
  uint64_t *values;
  ep_encoded room;
  ep_chunk chunk;
  OK(EP_UPLOAD(device, values, given, layout->count));
  OK(ep_make_chunk_room(device, layout, 1, &room));
  OK(ep_encode_chunks(device, layout, values, layout->count, &room));
  OK(ep_fetch(device, &chunk, room.chunks, sizeof chunk));
  OK(EP_DOWNLOAD(device, *bytes, room.bytes, ep_chunk_room(chunk.size)));
  return chunk;
}

// From a buffer of exactly the chunk's room, where a sanitizer sees any overrun.
static bool decodes_intact(const ep_array_layout *layout, const ep_chunk *chunk, const uint8_t *bytes) {
  ep_codec_args a = {.layout = *layout, .encoded.count = 1, .count = layout->count};
  uint64_t *values, faults;
  OK(EP_UPLOAD(device, a.encoded.chunks, chunk, 1));
  OK(EP_UPLOAD(device, a.encoded.bytes, bytes, ep_chunk_room(chunk->size)));
  OK(EP_FILLED(device, a.faults, 0, 1));
  OK(EP_SCRATCH(device, values, layout->count));
  a.values = values;
  OK(ep_decode_chunks(device, &a));
  OK(ep_fetch(device, &faults, a.faults, sizeof faults));
  return faults == 0;
}

static void the_layout_is_the_documented_one(void **state) {
  (void)state;
  const uint8_t expected[] = {3, 0, 0, 0, 8, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x05, 0x50};
  const ep_array_layout layout = ep_make_layout(EP_I64, (ep_codec){0}, 4);
  uint8_t *bytes;
  const ep_chunk chunk = encode_chunk(&layout, (uint64_t[]){10, 11, 12, 15}, &bytes);
  assert_int_equal(chunk.size, sizeof expected);
  assert_memory_equal(bytes, expected, sizeof expected);
  assert_true(decodes_intact(&layout, &chunk, bytes));
  bytes[22] ^= 4;
  assert_false(decodes_intact(&layout, &chunk, bytes));
}

static void corrupt_blocks_are_refused_or_stay_in_bounds(void **state) {
  (void)state;
  enum { COUNT = 700 };
  uint64_t random = 3, refused = 0;
  for (uint64_t k = 0; k < COUNT; k++) cells[k] = random_word(&random) >> (k / 20 + 20);
  for (int turn = 0; turn < 600; turn++) {
    const ep_array_layout layout = ep_make_layout(EP_U64, (ep_codec){turn % 2 ? EP_BP : EP_VBYTE, 128}, COUNT);
    uint8_t *bytes;
    ep_chunk chunk = {.size = encode_chunk(&layout, cells, &bytes).size};
    const bool cut = turn % 10 < 2;
    if (cut)
      chunk.size = random_below(&random, chunk.size);
    else
      bytes[random_below(&random, 70)] ^= (uint8_t)(1U << random_below(&random, 8));
    const bool passes = ep_read_chunk_header(&layout, bytes, &chunk);
    assert_false(passes && cut);
    refused += !passes;
    assert_false(passes && decodes_intact(&layout, &chunk, bytes));
    clear_scratch();
  }
  assert_true(refused > 300);
}

static void sorted_values_are_coded_as_gaps(void **state) {
  (void)state;
  uint8_t *bytes;
  for (uint64_t k = 0; k < 16384; k++) cells[k] = 1000000 + 3 * k;
  const ep_array_layout layout = ep_make_layout(EP_I64, (ep_codec){EP_BP, 128}, 16384);
  assert_int_equal(encode_chunk(&layout, cells, &bytes).size, 16 + 128 * 2 + 16384 * 2 / 8);
}

SUITE(TEST(corrupt_blocks_are_refused_or_stay_in_bounds), TEST(sorted_values_are_coded_as_gaps),
      TEST(integers_of_every_width), TEST(nearly_sorted_integers), TEST(floats_are_lossless),
      TEST(the_layout_is_the_documented_one))
