// Chunks of every width and awkward length come back, and the HDF5 library reads the same values from them.
#include <unistd.h>

#include "io/piece.h"
#include "tests/unit/harness.h"

static void round_trip(ep_element element, const uint64_t *cells, uint64_t count, uint64_t random) {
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
  ep_buffer staging = {.memory = EP_PINNED_MEMORY};
  ep_piece piece = {"", "/values", element, count, 0};
  OK(ep_h5_open(&h5, path, EP_H5_CREATE, &the_error));
  OK(ep_write_piece(device, &h5, &piece, values, &staging));
  OK(ep_h5_close(&h5));
  OK(ep_h5_open(&h5, path, EP_H5_READ, &the_error));
  OK(EP_SCRATCH(device, decoded, (count - first) * width));
  OK(ep_read_piece(device, &h5, &piece, first, count - first, decoded));
  OK(EP_DOWNLOAD(device, decoded, decoded, (count - first) * width));
  assert_memory_equal(decoded, packed + first * width, (count - first) * width);

  const hid_t dataset = H5Dopen2(h5.file, "/values", H5P_DEFAULT), type = element >= EP_F32   ? H5T_NATIVE_DOUBLE
                                                                          : element == EP_U64 ? H5T_NATIVE_UINT64
                                                                                              : H5T_NATIVE_INT64;
  OK(EP_HOST_SCRATCH(device, read, count));
  assert_true(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, read) >= 0);
  for (uint64_t k = 0; k < count; k++)
    assert_int_equal(element >= EP_F32 ? ep_float_cell(ep_as_double(read[k])) : read[k], cells[k]);
  ep_h5_drop(&h5, dataset);
  OK(ep_h5_close(&h5));
  ep_buffer_free(device, &staging);
  assert_true(unlink(path) == 0 && rmdir(folder) == 0);
  clear_scratch();
}

enum { MOST = 40000 };
static uint64_t cells[MOST];
static const uint64_t lengths[] = {1, 2, 7, 63, 2049, 16384, 16385, MOST};

static void integers_of_every_width(void **state) {
  (void)state;
  uint64_t random = 1, turn = 0;
  for (ep_element element = EP_U8; element <= EP_U64; element++) {
    const uint32_t width = ep_element_bits(element);
    const uint64_t sign = ep_element_is_signed(element) ? UINT64_C(1) << (width - 1) : 0;
    for (uint32_t bits = 0; bits <= width; bits++) {
      const uint64_t count = lengths[turn++ % 8], span = ep_low_bits(bits),
                     base = random_word(&random) & (ep_low_bits(width) - span);
      for (uint64_t k = 0; k < count; k++)
        cells[k] = base + (k == 0 ? span : k == 1 ? 0 : random_word(&random) & span) - sign;
      round_trip(element, cells, count, random);
    }
  }
}

static void floats_are_lossless(void **state) {
  (void)state;
  uint64_t random = 2;
  const uint64_t odd[] = {EP_NAN, EP_INFINITY, EP_SIGN, 1, ep_as_bits(-1.5), ep_as_bits(0.1 + 0.2), ep_as_bits(1e300)};
  for (uint64_t turn = 0; turn < 64; turn++) {
    const uint64_t count = lengths[turn % 8], limit = UINT64_C(1) << random_below(&random, 54);
    const double scale = ep_power_of_ten((int)random_below(&random, 12));
    for (uint64_t k = 0; k < count; k++)
      cells[k] = turn % 3 == 0 && k % 5 == 0 ? EP_NAN : ep_as_bits((double)random_below(&random, limit) / scale);
    if (turn % 5 < 2) cells[random_below(&random, count)] = odd[turn % 7];
    round_trip(EP_F64, cells, count, random);
    for (uint64_t k = 0; k < count && turn < 16; k++) cells[k] = ep_float_cell((float)ep_as_double(cells[k]));
    if (turn < 16) round_trip(EP_F32, cells, count, random);
  }
}

static void the_layout_is_the_documented_one(void **state) {
  (void)state;
  const uint8_t expected[] = {3, 0, 0, 0, 8, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x05, 0x50};
  const uint64_t given[] = {10, 11, 12, 15};
  uint64_t *values, encoded;
  ep_encoder encoder;
  ep_buffer host = {0};
  OK(EP_UPLOAD(device, values, given, 4));
  OK(ep_buffer_resize(device, &host, EP_LARGEST_CHUNK_ROOM, 0));
  OK(ep_plan_encoding(device, EP_I64, values, 4, &encoder));
  OK(ep_encode_chunks(device, &encoder, 0, &host, &encoded));
  assert_int_equal(encoder.chunks[0].size, sizeof expected);
  assert_memory_equal(host.data, expected, sizeof expected);
  bool intact;
  ((uint8_t *)host.data)[22] ^= 4;
  OK(ep_decode_chunks(device, &encoder.layout, host.data, encoder.chunks, 0, 4, values, &intact));
  assert_false(intact);
  ep_buffer_free(device, &host);
}

SUITE(TEST(integers_of_every_width), TEST(floats_are_lossless), TEST(the_layout_is_the_documented_one))
