// Maps of codes against a plain array, through every width.
#include "kernels/dictionary/map.h"
#include "tests/unit/harness.h"

enum { MOST = 40000 };
static uint64_t model[MOST];

static void check(const ep_map *map, uint64_t count, uint32_t bits, uint64_t distinct) {
  uint64_t *cells, *counts, runs, expected_runs = 0;
  assert_int_equal(map->count, count);
  assert_int_equal(map->bits, bits);
  OK(ep_map_cells(device, ep_view_map(map), (ep_selection){.count = count}, &cells));
  OK(EP_DOWNLOAD(device, cells, cells, count));
  assert_memory_equal(cells, model, count * sizeof *model);
  OK(ep_map_count_runs(device, map, &runs));
  OK(ep_map_count_codes(device, map, distinct, &counts));
  for (uint64_t k = 0; k < count; k++) {
    expected_runs += k == 0 || model[k] != model[k - 1];
    counts[model[k]]--;
  }
  assert_int_equal(runs, expected_runs);
  for (uint64_t code = 0; code < distinct; code++)
    if (counts[code]) fail_msg("the count of code %u is wrong", (unsigned)code);
  clear_scratch();
}

static void a_map_widens_as_slices_are_appended_and_narrows_as_codes_are_replaced(void **state) {
  (void)state;
  const struct {
    uint64_t distinct;
    uint32_t bits;
  } widths[] = {{1, 0}, {2, 1}, {2, 1}, {3, 8}, {256, 8}, {257, 16}, {65536, 16}, {65537, 24}, {(1 << 24) + 1, 32}};
  ep_map map = EP_EMPTY_MAP, other = EP_EMPTY_MAP;
  uint64_t random = 1, count = 0, *cells;
  for (int w = 0; w < 9; w++) {
    const uint64_t distinct = widths[w].distinct, length = 1000 + random_below(&random, 3000),
                   skipped = 1 + random_below(&random, 70);
    for (uint64_t k = 0; k < length; k++) model[count + k] = k % 7 < 2 ? distinct - 1 : random_below(&random, distinct);
    OK(EP_UPLOAD(device, cells, model + count, length));
    OK(ep_map_assign(device, &other, distinct, ep_view_cells(cells), (ep_selection){.count = length}, NULL, NULL, 0));
    OK(ep_map_append(device, &map, distinct, ep_view_map(&other), skipped, length - skipped));
    memmove(model + count, model + count + skipped, (length - skipped) * sizeof *model);
    check(&map, count += length - skipped, widths[w].bits, distinct);
  }
  for (int w = 7; w >= 0; w--) {
    const uint64_t old = widths[w + 1].distinct, distinct = widths[w].distinct;
    uint32_t *replacements;
    OK(EP_HOST_SCRATCH(device, replacements, old));
    for (uint64_t code = 0; code < old; code++) replacements[code] = (uint32_t)((code + 1) % distinct);
    for (uint64_t k = 0; k < count; k++) model[k] = replacements[model[k]];
    OK(EP_UPLOAD(device, replacements, replacements, old));
    OK(ep_map_assign(device, &map, distinct, ep_view_map(&map), (ep_selection){.count = count}, replacements, NULL, 0));
    OK(ep_map_reshape(device, &map, distinct, count - 101));
    OK(ep_map_reshape(device, &map, distinct, count));
    memset(model + count - 101, 0, 101 * sizeof *model);
    check(&map, count, widths[w].bits, distinct);
  }
  ep_buffer_free(device, &map.memory);
  ep_buffer_free(device, &other.memory);
}

SUITE(TEST(a_map_widens_as_slices_are_appended_and_narrows_as_codes_are_replaced))
