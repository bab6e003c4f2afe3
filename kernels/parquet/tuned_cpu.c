// Decoding neighbouring rows, whose page and runs are searched for once.
#include "kernels/parquet/steps.h"
#include "kernels/runtime/crew.h"

enum { GROUP = 64 }; // the rows of a word of levels

// Leaves the page only the runs that a group can need.
static void narrow_runs(const uint8_t *bytes, uint64_t group, ep_page_part *page) {
  const ep_code_run *runs = (const ep_code_run *)(bytes + page->runs);
  const uint64_t value = page->first_value +
                         (page->levels ? ((const ep_level_word *)(bytes + page->levels))[group].before : group * GROUP);
  const uint64_t first = (uint64_t)(ep_find_code_run(bytes, page, value) - runs);
  uint64_t end = first + 1;
  while (end < page->run_count && runs[end].first < value + GROUP) end++;
  page->runs += first * sizeof *runs;
  page->run_count = end - first;
}

__attribute__((flatten)) static void decode_rows(uint64_t first, uint64_t end, const void *arguments) {
  const ep_parquet_args *all = arguments;
  ep_parquet_args a = *all;
  ep_page_part page;
  a.pages = &page;
  a.page_count = 1;
  while (first < end) {
    const ep_page_part *found = ep_page_of_row(all, first);
    const uint64_t group = (first - found->first_row) / GROUP;
    uint64_t stop = ep_min(end, found->first_row + (group + 1) * GROUP);
    if (found + 1 < all->pages + all->page_count) stop = ep_min(stop, found[1].first_row);
    page = *found;
    if (page.has_codes && page.run_count > 1) narrow_runs(a.bytes, group, &page);
    for (; first < stop; first++) ep_step_decode_parquet_row(&a, first);
  }
}
EP_DEFINE_SHARED(decode_rows)

const ep_tuned_step ep_cpu_parquet_steps[] = {{&ep_number_of_decode_parquet_row, share_decode_rows}, {NULL, NULL}};
