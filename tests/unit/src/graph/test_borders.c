// When the borders between the ranks' key ranges move.
#include "src/graph/balance.h"
#include "tests/unit/harness.h"

static bool moves(uint64_t heaviest, bool is_tight, uint64_t *owed) {
  const uint64_t rest = (40000 - heaviest) / 3;
  const ep_rank_load loads[] = {
      {rest - ep_min(rest, 10), ep_min(rest, 10)}, {heaviest - 30, 30}, {rest, 0}, {40000 - heaviest - 2 * rest, 0}};
  return ep_must_move_borders(loads, 4, is_tight, owed);
}

static void they_move_past_half_again_the_mean(void **state) {
  (void)state;
  assert_false(moves(15000, false, &(uint64_t){0}));
  assert_true(moves(15100, false, &(uint64_t){0}));
}

static void any_rank_with_tight_memory_lowers_the_limit(void **state) {
  (void)state;
  assert_false(moves(11500, true, &(uint64_t){0}));
  assert_true(moves(11600, true, &(uint64_t){0}));
}

static void a_move_is_paid_off_first_unless_memory_is_tight(void **state) {
  (void)state;
  uint64_t owed = 80;
  assert_false(moves(40000, false, &owed));
  assert_int_equal(owed, 50);
  assert_true(moves(40000, true, &owed));
  assert_int_equal(owed, 20);
  assert_true(moves(40000, false, &owed));
  assert_int_equal(owed, 0);
}

static void a_few_edges_stay_where_they_are(void **state) {
  (void)state;
  assert_false(ep_must_move_borders((const ep_rank_load[]){{0, 9}, {0, 0}, {0, 0}}, 3, true, &(uint64_t){0}));
}

SUITE(TEST(they_move_past_half_again_the_mean), TEST(any_rank_with_tight_memory_lowers_the_limit),
      TEST(a_move_is_paid_off_first_unless_memory_is_tight), TEST(a_few_edges_stay_where_they_are))
