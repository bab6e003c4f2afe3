// The GPMA against a sorted array, with every invariant checked after every batch.
#include "kernels/gpma/gpma.h"
#include "tests/unit/harness.h"

enum { MOST_KEYS = 1 << 18, ROWS = 300 };

typedef struct {
  ep_gpma gpma;
  uint64_t keys[MOST_KEYS], count, first_row, random;
} subject;

static subject s;

static uint32_t value_of(uint64_t key) {
  return key % 5 == 0 ? UINT32_MAX : (uint32_t)(key * 2654435761U >> 7);
}

static void start(uint64_t seed, uint64_t first_row) {
  s.count = 0;
  s.random = seed;
  s.first_row = first_row;
  OK(ep_gpma_init(device, &s.gpma));
  if (seed % 2) s.gpma.leaves_set_aside = 1; // so that small arrays grow in rounds too
  OK(ep_gpma_cover_rows(device, &s.gpma, first_row, first_row + ROWS));
}

// Keys that are appended can take the root past its bounds, by less than a leaf.
static void check_density(const ep_gpma_view *g) {
  for (uint64_t leaf = 0; leaf < g->leaves; leaf++) assert_in_range(g->counts[leaf], g->leaves > 1, 32);
  if (g->leaves > 1) assert_in_range(s.count, g->leaves * 32 * 42 / 100, g->leaves * 32 * 84 / 100 + 32);
}

static void check_invariants(void) {
  ep_gpma_view g = s.gpma.view;
  OK(EP_DOWNLOAD(device, g.keys, g.keys, g.leaves * 32));
  OK(EP_DOWNLOAD(device, g.values, g.values, g.leaves * 32));
  OK(EP_DOWNLOAD(device, g.fences, g.fences, g.leaves));
  OK(EP_DOWNLOAD(device, g.counts, g.counts, g.leaves));
  OK(EP_DOWNLOAD(device, g.rows, g.rows, (uint64_t)ROWS));
  assert_int_equal(s.gpma.count, s.count);
  check_density(&g);
  ep_row_span rows[ROWS] = {{0}};
  uint64_t rank = 0;
  for (uint64_t leaf = 0; leaf < g.leaves; leaf++) {
    for (uint64_t slot = leaf * 32; slot < leaf * 32 + g.counts[leaf]; slot++, rank++) {
      assert_int_equal(g.keys[slot], s.keys[rank]);
      assert_int_equal(g.values[slot], value_of(s.keys[rank]));
      if (slot == leaf * 32) assert_int_equal(g.fences[leaf], g.keys[slot]);
      ep_row_span *row = &rows[(g.keys[slot] >> 32) - s.first_row];
      *row = (ep_row_span){row->end ? row->begin : slot, slot + 1};
    }
  }
  assert_int_equal(rank, s.count);
  for (int row = 0; row < ROWS; row++) {
    if (rows[row].end)
      assert_memory_equal(&g.rows[row], &rows[row], sizeof *rows);
    else
      assert_true(g.rows[row].begin >= g.rows[row].end);
  }
}

// Past the verdicts, the last array may hold anything.
static void spoil_spare_verdicts(void) {
  const ep_buffer *last = &s.gpma.arrays[EP_GPMA_ARRAYS - 1];
  uint8_t *spare = s.gpma.verdicts.by_segment + ep_ceil_div(s.gpma.view.leaves, EP_SEGMENT_LEAVES);
  OK(ep_fill(device, spare, (uint8_t)(s.gpma.verdicts.stamp + 2 * EP_VERDICTS + EP_DEFERRED),
             (uint64_t)((uint8_t *)last->data + last->bytes - spare)));
}

// Inserts those of the keys that are absent, and erases the others.
static void toggle(uint64_t *keys, uint64_t count) {
  static uint64_t merged[MOST_KEYS];
  static uint32_t values[MOST_KEYS], inserts_before[MOST_KEYS + 1];
  static uint8_t present[MOST_KEYS];
  qsort(keys, count, sizeof *keys, compare_words);
  uint64_t distinct = 0, old = 0, kept = 0;
  for (uint64_t k = 0; k < count; k++) {
    if (distinct && keys[distinct - 1] == keys[k]) continue;
    while (old < s.count && s.keys[old] < keys[k]) merged[kept++] = s.keys[old++];
    present[distinct] = old < s.count && s.keys[old] == keys[k];
    if (present[distinct])
      old++;
    else
      merged[kept++] = keys[k];
    values[distinct] = value_of(keys[k]);
    inserts_before[distinct + 1] = inserts_before[distinct] + !present[distinct];
    keys[distinct++] = keys[k];
  }
  while (old < s.count) merged[kept++] = s.keys[old++];
  memcpy(s.keys, merged, kept * sizeof *merged);
  s.count = kept;

  ep_gpma_changes changes = {.most = distinct};
  ep_gpma_totals totals = {.changes = distinct, .inserts = inserts_before[distinct]};
  ep_gpma_places places, host;
  OK(EP_UPLOAD(device, changes.keys, keys, distinct));
  OK(EP_UPLOAD(device, changes.values, values, distinct));
  OK(ep_gpma_locate(device, &s.gpma, changes.keys, distinct, &places));
  OK(EP_DOWNLOAD(device, host.found, places.found, distinct));
  OK(EP_DOWNLOAD(device, host.values, places.values, distinct));
  assert_memory_equal(host.found, present, distinct);
  for (uint64_t k = 0; k < distinct; k++)
    if (present[k]) assert_int_equal(host.values[k], values[k]);
  changes.places = places.places;
  OK(EP_UPLOAD(device, changes.inserts_before, inserts_before, distinct + 1));
  OK(EP_UPLOAD(device, changes.totals, &totals, 1));
  spoil_spare_verdicts();
  OK(ep_gpma_apply(device, &s.gpma, changes, &totals));
  check_invariants();
  clear_scratch();
}

static uint64_t batch[MOST_KEYS];

static uint64_t random_key(void) {
  return (s.first_row + random_below(&s.random, ROWS)) << 32 | (uint32_t)random_word(&s.random);
}

static void insert_random(uint64_t count) {
  for (uint64_t k = 0; k < count; k++) batch[k] = random_key();
  toggle(batch, count);
}

static void erase_range(uint64_t first, uint64_t count) {
  memcpy(batch, s.keys + first, count * sizeof *batch);
  toggle(batch, count);
}

static void mixed_batches_keep_the_invariants(void **state) {
  (void)state;
  for (uint64_t seed = 1; seed <= 3; seed++) {
    start(seed, seed * 1000);
    for (int round = 0; round < 150; round++) {
      const uint64_t count = 1 + random_below(&s.random, UINT64_C(1) << random_below(&s.random, 12)),
                     erasing = round < 90 ? 25 : 85;
      const uint64_t hot = random_key() >> 12 << 12, crowded = random_below(&s.random, 2);
      for (uint64_t k = 0; k < count; k++) {
        if (s.count && random_below(&s.random, 100) < erasing)
          batch[k] = s.keys[crowded ? (hot + k) % s.count : random_below(&s.random, s.count)];
        else
          batch[k] = crowded ? hot + random_below(&s.random, 4096) : random_key();
      }
      toggle(batch, count);
    }
    ep_gpma_free(device, &s.gpma);
  }
}

static void a_sliding_window_grows_and_shrinks_the_array(void **state) {
  (void)state;
  start(4, 0);
  for (uint64_t round = 0, next = 0; round < 120; round++) {
    for (uint64_t k = 0; k < 97; k++, next++) batch[k] = next / 50 << 32 | next;
    toggle(batch, 97);
    if (round >= 60) erase_range(0, 97);
  }
  while (s.count) erase_range(s.count - (s.count + 9) / 10, (s.count + 9) / 10);
  assert_int_equal(s.gpma.view.leaves, 1);
  assert_true(ep_gpma_bytes(&s.gpma) - s.gpma.row_memory.bytes < 1024);
  ep_gpma_free(device, &s.gpma);
}

static void no_key_is_reserved(void **state) {
  (void)state;
  const uint64_t first_rows[] = {0, (uint64_t)UINT32_MAX + 1 - ROWS};
  for (int end = 0; end < 2; end++) {
    start(5, first_rows[end]);
    for (int round = 0; round < 4; round++) {
      batch[0] = end ? UINT64_MAX : 0;
      toggle(batch, 1);
      insert_random(40);
    }
    ep_gpma_free(device, &s.gpma);
  }
}

static uint64_t rewritten_leaves(void) {
  uint64_t leaves;
  OK(ep_gpma_rewritten_leaves(device, &s.gpma, &leaves));
  return leaves;
}

static void a_small_batch_rewrites_few_leaves(void **state) {
  (void)state;
  start(6, 0);
  insert_random(200000);
  const uint64_t rewritten = rewritten_leaves(), rebuilds = s.gpma.rebuilds;
  for (int round = 0; round < 10; round++) insert_random(50);
  assert_int_equal(s.gpma.rebuilds, rebuilds);
  assert_true(rewritten_leaves() - rewritten <= 500);

  // Filling one leaf past its bound spreads its segment, and no further.
  const uint64_t before = rewritten_leaves();
  for (uint64_t k = 0; k < 15; k++) batch[k] = s.keys[100000] + 1 + k;
  toggle(batch, 15);
  assert_int_equal(rewritten_leaves() - before, EP_SEGMENT_LEAVES);
  ep_gpma_free(device, &s.gpma);
}

static void ascending_keys_move_no_older_leaf_but_the_last(void **state) {
  (void)state;
  start(7, 0);
  for (uint64_t round = 0, next = 0; round < 60; round++) {
    const uint64_t count = round % 3 ? 1 + round : 700, leaves = s.gpma.view.leaves, rewritten = rewritten_leaves();
    for (uint64_t k = 0; k < count; k++, next++) batch[k] = next / 70 << 32 | next;
    toggle(batch, count);
    assert_int_equal(rewritten_leaves() - rewritten, s.gpma.view.leaves - leaves + 1);
  }
  assert_int_equal(s.gpma.rebuilds, 0);
  ep_gpma_free(device, &s.gpma);
}

static void appended_leaves_take_changes(void **state) {
  (void)state;
  start(8, 0);
  for (uint64_t round = 0, next = 0; round < 60; round++) {
    for (uint64_t k = 0; k < 400; k++, next += 2) batch[k] = next / 200 << 32 | next;
    toggle(batch, 400);
    for (uint64_t k = 0; k < 10; k++) batch[k] = s.keys[s.count - 2 - 30 * k] + 1;
    toggle(batch, 10);
  }
  ep_gpma_free(device, &s.gpma);
}

// Each batch forces a resize, with nearly all of its changes in one place.
static void resizing_takes_crowded_changes(void **state) {
  (void)state;
  start(9, 0);
  insert_random(3000);
  for (int end = 0; end < 3; end++) {
    const uint64_t rebuilds = s.gpma.rebuilds, first = end == 0 ? 0 : s.keys[end == 1 ? 1500 : s.count - 2] + 1;
    for (uint64_t k = 0; k < 50000; k++) batch[k] = first + k;
    toggle(batch, 50000);
    toggle(batch, 50000);
    assert_int_equal(s.gpma.rebuilds, rebuilds + 2);
  }
  erase_range(0, s.count);
  insert_random(100);
  ep_gpma_free(device, &s.gpma);
}

// Thinning the front makes its keys move down, and thinning the back makes all move up.
static void growing_in_place_overwrites_no_key(void **state) {
  (void)state;
  for (uint64_t half = 0; half < 2; half++) {
    start(11, 0);
    insert_random(20000);
    for (uint64_t k = 0; k < 5000; k++) batch[k] = s.keys[half * 10000 + 2 * k];
    toggle(batch, 5000);
    const uint64_t rebuilds = s.gpma.rebuilds;
    while (s.gpma.rebuilds < rebuilds + 3) {
      for (uint64_t k = 0; k < 4000; k++)
        batch[k] = s.keys[(1 - half) * (s.count / 2) + random_below(&s.random, s.count / 2)] + 1 + k;
      toggle(batch, 4000);
    }
    ep_gpma_free(device, &s.gpma);
  }
}

SUITE(TEST(growing_in_place_overwrites_no_key), TEST(appended_leaves_take_changes),
      TEST(resizing_takes_crowded_changes), TEST(ascending_keys_move_no_older_leaf_but_the_last),
      TEST(mixed_batches_keep_the_invariants), TEST(a_sliding_window_grows_and_shrinks_the_array),
      TEST(no_key_is_reserved), TEST(a_small_batch_rewrites_few_leaves))
