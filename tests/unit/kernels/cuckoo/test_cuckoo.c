// The cuckoo table against an array of flags, with every invariant checked after every batch.
#include <xxhash.h>

#include "kernels/array/steps.h"
#include "kernels/cuckoo/bucket.h"
#include "kernels/cuckoo/cuckoo.h"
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

// By the xxHash library, not by the table's own code. A search must not stop before it comes to the bucket.
static bool belongs_in(const ep_bucket *buckets, uint64_t bucket, uint32_t entry, uint64_t stored_hash) {
  const uint64_t cell = s.cells[entry];
  const uint64_t hash =
      s.strings ? XXH64(s.bytes + ep_string_offset(cell), ep_string_length(cell), s.table.seed) & device->hash_mask
                : XXH64(&cell, 8, s.table.seed);
  const uint64_t masked = hash & device->hash_mask;
  for (uint32_t function = 0; function < s.table.functions; function++) {
    const uint64_t spread =
        function || device->hash_mask != UINT64_MAX ? XXH64(&masked, 8, function) : hash << 48 | hash >> 16;
    const uint64_t index = (uint64_t)((ep_u128)spread * s.table.buckets >> 64);
    if (index == bucket) return stored_hash == hash;
    if (!ep_may_lie_beyond(&buckets[index], hash)) break;
  }
  return false;
}

static void check_invariants(ep_column keys) {
  static uint8_t seen[MOST_KEYS];
  static ep_bucket buckets[MOST_KEYS];
  uint64_t held = 0;
  uint32_t *found;
  memset(seen, 0, sizeof seen);
  assert_true(s.table.buckets <= MOST_KEYS);
  OK(ep_fetch(device, buckets, s.table.slots.data, s.table.buckets * sizeof *buckets));
  for (uint64_t bucket = 0; bucket < s.table.buckets; bucket++) {
    assert_true(buckets[bucket].guard & EP_UNLOCKED);
    for (int k = 0; k < EP_BUCKET_SLOTS; k++) {
      const uint32_t entry = buckets[bucket].entries[k];
      if (entry == UINT32_MAX) continue;
      assert_true(entry < s.inserted && belongs_in(buckets, bucket, entry, buckets[bucket].hashes[k]));
      seen[entry]++;
      held++;
    }
  }
  assert_memory_equal(seen, s.present, sizeof seen);
  assert_int_equal(held, s.table.count);
  assert_true((double)held <= s.table.max_load * (double)ep_cuckoo_capacity(&s.table));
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
  if (device->crew) skip(); // so near the limit, some orders of the inserts need a rehash
  start(8, false);
  s.table.max_load = 0.95;
  insert(19000);
  assert_int_equal(s.table.rehashes, 0);
  assert_true(19000 > 0.94 * (double)ep_cuckoo_capacity(&s.table));
  ep_cuckoo_free(device, &s.table);
}

static void keys_with_one_hash_stay_apart(void **state) {
  (void)state;
  device->hash_mask = 255;
  for (int strings = 0; strings < 2; strings++) {
    start(9, strings);
    for (int round = 0; round < 6; round++) insert(100);
    erase(200);
    ep_cuckoo_free(device, &s.table);
  }
  device->hash_mask = UINT64_MAX;
}

static uint64_t inverse_of(uint64_t odd) {
  uint64_t inverse = odd;
  for (int round = 0; round < 5; round++) inverse *= 2 - odd * inverse;
  return inverse;
}

static uint64_t key_with_hash(uint64_t hash, uint64_t seed) {
  uint64_t x = (hash ^ hash >> 32) * inverse_of(EP_PRIME_3);
  x = (x ^ x >> 29 ^ x >> 58) * inverse_of(EP_PRIME_2);
  x = ep_rotate(((x ^ x >> 33) - EP_PRIME_4) * inverse_of(EP_PRIME_1), 64 - 27) ^ (seed + EP_PRIME_5 + 8);
  return ep_rotate(x * inverse_of(EP_PRIME_1), 64 - 31) * inverse_of(EP_PRIME_2);
}

// The table never compares integers, which is sound because their hash can be undone.
static void integers_have_hashes_of_their_own(void **state) {
  (void)state;
  start(10, false);
  for (uint64_t k = 0; k < MOST_KEYS; k++) assert_int_equal(key_with_hash(XXH64(&s.cells[k], 8, k), k), s.cells[k]);
}

static void the_hash_of_a_free_slot_is_not_reserved(void **state) {
  (void)state;
  start(11, false);
  s.cells[3] = key_with_hash(UINT64_MAX, s.table.seed);
  for (int round = 0; round < 8; round++) insert(1);
  erase(30);
  ep_cuckoo_free(device, &s.table);
}

// Large enough for a GPU to order the batch by bucket.
static void a_dense_batch_joins_a_large_table(void **state) {
  (void)state;
  const uint64_t first = 1000, count = 4000000, queries = count + 1000;
  ep_cuckoo table = ep_cuckoo_make();
  ep_column keys = {0};
  uint32_t *found;
  OK(EP_SCRATCH(device, keys.cells, queries));
  OK(EP_SCRATCH(device, found, queries));
  OK(ep_run_count_up(device, queries, &(ep_count_up_args){.wide = keys.cells}));
  OK(ep_cuckoo_reset(device, &table, 6000000));
  OK(ep_cuckoo_insert(device, &table, keys, 0, first));
  OK(ep_cuckoo_insert(device, &table, keys, first, count - first));
  assert_int_equal(ep_cuckoo_capacity(&table), 6000000);
  OK(ep_cuckoo_find(device, &table, keys, keys, NULL, queries, found));
  OK(EP_DOWNLOAD(device, found, found, queries));
  for (uint32_t k = 0; k < queries; k++) assert_int_equal(found[k], k < count ? k : UINT32_MAX);
  ep_cuckoo_free(device, &table);
  clear_scratch();
}

SUITE(TEST(batches_keep_the_invariants), TEST(a_failed_insert_rehashes_and_loses_nothing),
      TEST(buckets_reach_a_high_load), TEST(keys_with_one_hash_stay_apart), TEST(integers_have_hashes_of_their_own),
      TEST(the_hash_of_a_free_slot_is_not_reserved), TEST(a_dense_batch_joins_a_large_table))
