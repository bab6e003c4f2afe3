#include "src/algorithms/table.h"

// clang-format off
#define ALGORITHMS(X) \
  X(degree)           \
  X(wcc)              \
  X(pagerank)         \
  X(bfs)              \
  X(sssp)             \
  X(scc)              \
  X(core)             \
  X(triangles)        \
  X(lcc)              \
  X(cdlp)             \
  X(louvain)
// clang-format on

#define DECLARE(name) extern const ep_algorithm ep_##name##_algorithm;
ALGORITHMS(DECLARE)

#define LIST(name) &ep_##name##_algorithm,
const ep_algorithm *const ep_algorithms[] = {ALGORITHMS(LIST)};
const size_t ep_algorithm_count = sizeof ep_algorithms / sizeof *ep_algorithms;
_Static_assert(sizeof ep_algorithms / sizeof *ep_algorithms <= EP_MOST_ALGORITHMS, "raise EP_MOST_ALGORITHMS");
