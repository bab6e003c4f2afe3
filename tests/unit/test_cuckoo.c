// The cuckoo table against an array of flags, with every invariant checked after every batch.
#include <xxhash.h>

#include "kernels/cuckoo.h"
#include "kernels/steps/cuckoo.h"
#include "tests/unit/harness.h"

enum { MOST_KEYS = 20000, STRING_ROOM = 96 };

typedef struct {
  ep_cuckoo table;
  uint64_t cells[MOST_KEYS], inserted, random;
  uint8_t bytes[MOST_KEYS * STRING_ROOM], present[MOST_KEYS];
  bool strings;
} subject;

static subject s;

static void start(uint64_t seed, bool strings) {
  memset(&s, 0, sizeof s);
  s.table = ep_cuckoo_make();
  s.random = seed;
  s.strings = strings;
  const uint64_t special[] = {0, UINT64_MAX, UINT32_MAX, (uint64_t)INT64_MIN};
  for (uint64_t k = 0; k < MOST_KEYS; k++) {
    s.cells[k] = k < 4 ? special[k] : random_word(&s.random) << 16 | k;
    if (!strings) continue;
    const int length =
        k ? snprintf((char *)s.bytes + k * STRING_ROOM + k % 8, STRING_ROOM - 8, "%0*d", (int)(k % 80), (int)k) : 0;
    s.cells[k] = ep_string_cell(k * STRING_ROOM + k % 8, (uint64_t)length);
  }
}

static ep_column upload_keys(void) {
  ep_column keys;
  OK(ep_upload_column(device, (ep_column){.cells = s.cells, .bytes = s.strings ? s.bytes : NULL}, MOST_KEYS,
                      sizeof s.bytes, &keys));
  return keys;
}

// By the xxHash library, not by the table's own code.
static bool belongs_in(uint32_t entry, uint64_t bucket, uint32_t fingerprint) {
  const uint64_t cell = s.cells[entry];
  const uint64_t hash =
      device->hash_mask & (s.strings ? XXH64(s.bytes + ep_string_offset(cell), ep_string_length(cell), s.table.seed)
                                     : XXH64(&cell, 8, s.table.seed));
  for (uint32_t function = 0; function < s.table.functions; function++)
    if ((uint64_t)((ep_u128)XXH64(&hash, 8, function) * s.table.buckets >> 64) == bucket)
      return fingerprint == (uint32_t)hash;
  return false;
}

static void check_invariants(ep_column keys) {
  static uint8_t seen[MOST_KEYS];
  uint64_t *slots, held = 0;
  uint32_t *found;
  memset(seen, 0, sizeof seen);
  OK(EP_DOWNLOAD(device, slots, s.table.slots.data, s.table.buckets * 8));
  for (uint64_t slot = 0; slot < s.table.buckets * 8; slot++) {
    const uint32_t entry = (uint32_t)slots[slot];
    if (entry == UINT32_MAX) continue;
    assert_true(entry < s.inserted && belongs_in(entry, slot / 8, (uint32_t)(slots[slot] >> 32)));
    seen[entry]++;
    held++;
  }
  assert_memory_equal(seen, s.present, sizeof seen);
  assert_int_equal(held, s.table.count);
  assert_true((double)held <= s.table.max_load * 8 * (double)s.table.buckets);
  OK(EP_SCRATCH(device, found, (uint64_t)MOST_KEYS));
  OK(ep_cuckoo_find(device, &s.table, keys, keys, NULL, MOST_KEYS, found));
  OK(EP_DOWNLOAD(device, found, found, (uint64_t)MOST_KEYS));
  for (uint32_t k = 0; k < MOST_KEYS; k++) assert_int_equal(found[k], s.present[k] ? k : UINT32_MAX);
  clear_scratch();
}

static void insert(uint64_t count) {
  const ep_column keys = upload_keys();
  OK(ep_cuckoo_insert(device, &s.table, keys, s.inserted, count));
  memset(s.present + s.inserted, 1, count);
  s.inserted += count;
  check_invariants(keys);
}

// Some of the keys repeat, and some are absent.
static void erase(uint64_t count) {
  static uint64_t cells[MOST_KEYS];
  const ep_column keys = upload_keys();
  ep_column queries = keys;
  for (uint64_t k = 0; k < count; k++) {
    const uint64_t entry = random_below(&s.random, s.inserted + 10);
    cells[k] = s.cells[entry];
    s.present[entry] = 0;
  }
  OK(EP_UPLOAD(device, queries.cells, cells, count));
  OK(ep_cuckoo_erase(device, &s.table, keys, queries, count));
  check_invariants(keys);
}

static void batches_keep_the_invariants(void **state) {
  (void)state;
  for (uint32_t variant = 0; variant < 6; variant++) {
    start(variant, variant % 2);
    s.table.functions = 2 + variant / 2;
    for (int round = 0; round < 14; round++) {
      insert(1 + random_below(&s.random, UINT64_C(1) << (round < 11 ? round : 11)));
      erase(random_below(&s.random, s.inserted / 3 + 1));
    }
    ep_cuckoo_free(device, &s.table);
  }
}

static void a_failed_insert_rehashes_and_loses_nothing(void **state) {
  (void)state;
  start(7, false);
  s.table.max_load = 0.999;
  s.table.eviction_factor = 1;
  insert(8000);
  assert_true(s.table.rehashes > 0);
  for (int round = 0; round < 20; round++) insert(500);
  ep_cuckoo_free(device, &s.table);
}

static void buckets_reach_a_high_load(void **state) {
  (void)state;
  start(8, false);
  s.table.max_load = 0.95;
  insert(19000);
  assert_int_equal(s.table.rehashes, 0);
  assert_true(19000 > 0.94 * 8 * (double)s.table.buckets);
  ep_cuckoo_free(device, &s.table);
}

static void strings_with_one_hash_stay_apart(void **state) {
  (void)state;
  device->hash_mask = 255;
  start(9, true);
  for (int round = 0; round < 6; round++) insert(100);
  erase(200);
  ep_cuckoo_free(device, &s.table);
  device->hash_mask = UINT64_MAX;
}

SUITE(TEST(batches_keep_the_invariants), TEST(a_failed_insert_rehashes_and_loses_nothing),
      TEST(buckets_reach_a_high_load), TEST(strings_with_one_hash_stay_apart))
