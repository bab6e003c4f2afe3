// Breadth-first search: how many edges lie between the root and each vertex.
#include "src/algorithms/frontier.h"

enum { ROOT, REACHED, DEPTH };

static ep_status run(const ep_pass *p) {
  const uint32_t root = (uint32_t)p->arguments[0].cell;
  uint64_t *figures = p->outcome->figures;
  figures[ROOT] = root;
  EP_TRY(ep_search(&p->graph, (ep_path_args){.rounds = p->columns[0]}, root, figures + REACHED));
  if (root == EP_NONE) figures[ROOT] = figures[DEPTH] = UINT64_MAX;
  return EP_OK;
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  fprintf(out, "from '%s', %s vertices reached, depth %s", ep_excerpt_of(ep_text_of(outcome->arguments[0].text)).text,
          ep_format_count(outcome->figures[REACHED]).text,
          ep_format_count(outcome->figures[REACHED] ? outcome->figures[DEPTH] : 0).text);
}

const ep_algorithm ep_bfs_algorithm = {
    .name = "bfs",
    .parameters = {EP_ROOT_PARAMETER},
    .columns = {{"bfs", EP_INT64, EP_NARROW_VALUES}},
    .figures = {{"bfs_root", EP_A_VERTEX, true}, {"bfs_reached", EP_A_COUNT, false}, {"bfs_depth", EP_A_COUNT, false}},
    .run = run,
    .describe = describe,
};
