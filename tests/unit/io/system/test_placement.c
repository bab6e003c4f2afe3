#include "io/system/gpu_placement.h"
#include "tests/unit/harness.h"

static char *placement_of(const ep_rank_gpu *gpus_of_ranks, int ranks) {
  static char text[1024];
  FILE *out = fmemopen(text, sizeof text, "w");
  assert_non_null(out);
  *text = 0;
  ep_put_placement(out, gpus_of_ranks, ranks);
  assert_int_equal(fclose(out), 0);
  return text;
}

static void each_node_gets_a_line(void **state) {
  (void)state;
  const ep_rank_gpu gpus_of_ranks[] = {
      {"a", "18", 1, 0, 2}, {"b", "18", 3, 0, 1}, {"a", "2a", 2, 1, 2}, {"c", "", 0, 0, 1}, {"b", "18", 3, 0, 1}};
  assert_string_equal(placement_of(gpus_of_ranks, 5), "a: rank 0 has GPU 0 (18), rank 2 has GPU 1 (2a)\n"
                                                      "b: rank 1 has GPU 0 (18), rank 4 has GPU 0 (18)\n");
}

static void sharing_is_a_fault_only_beside_an_idle_gpu(void **state) {
  (void)state;
  const ep_rank_gpu gpus_of_ranks[] = {{"a", "18", 1, 0, 4}, {"a", "2a", 2, 0, 4}, {"a", "18", 1, 0, 4}};
  assert_null(strstr(placement_of(gpus_of_ranks, 2), "warning"));
  assert_non_null(strstr(placement_of(gpus_of_ranks, 3), "warning: on a, 3 ranks share 2 GPU(s) while 2 idle"));
}

static void ranks_that_each_see_one_gpu_need_not_share_it(void **state) {
  (void)state;
  const ep_rank_gpu gpus_of_ranks[] = {
      {"a", "18", 1, 0, 1}, {"a", "2a", 2, 0, 1}, {"a", "2a", 2, 0, 1}, {"b", "18", 1, 0, 1}};
  const uint64_t sharers[] = {1, 2, 2, 1};
  for (int rank = 0; rank < 4; rank++) assert_int_equal(ep_count_sharers(gpus_of_ranks, 4, rank), sharers[rank]);
}

SUITE(TEST(ranks_that_each_see_one_gpu_need_not_share_it), TEST(each_node_gets_a_line),
      TEST(sharing_is_a_fault_only_beside_an_idle_gpu))
