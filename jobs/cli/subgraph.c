#include "src/subgraph/subgraph.h"
#include "jobs/cli/command.h"

static const char help[] =
    "Usage: edgepack subgraph DIR -o DIR [OPTIONS]\n\n"
    "Writes a snapshot with the same vertices, numbers and attributes, fewer edges, and no results.\n"
    "Each option applies to the edges that those above it have left.\n\n"
    "  -o, --output DIR     where it goes\n"
    "  --force              replace a snapshot there\n"
    "  --where COND         keep the edges that match: COL OP VALUE, with OP one of = != < <= > >=,\n"
    "                       or COL is [not] null; may repeat\n"
    "  --where-vertex COND  those whose ends both match, by id, attribute or result; may repeat\n"
    "  --around ID          those among the vertices that this one reaches; may repeat\n"
    "  --hops K             along at most K edges (default: 1)\n"
    "  --direction out|in|both  that it follows (default: out)\n"
    "  --largest-component  those of the weak component with the most vertices\n"
    "  --reverse            turn the kept edges round\n\n"
    "Examples:\n"
    "  edgepack subgraph graph -o ring --around acct-17 --hops 2 --direction both --where 'amount > 1000'\n"
    "  edgepack subgraph graph -o home --where-vertex 'country = NZ' --largest-component\n";

static const ep_flag flags[] = {
    {"output", EP_ONE_VALUE},   {"force", EP_NO_VALUE}, {"where", EP_MANY_VALUES},   {"where-vertex", EP_MANY_VALUES},
    {"around", EP_MANY_VALUES}, {"hops", EP_ONE_VALUE}, {"direction", EP_ONE_VALUE}, {"largest-component", EP_NO_VALUE},
    {"reverse", EP_NO_VALUE},   {NULL, EP_NO_VALUE}};

typedef struct {
  ep_subgraph_options subgraph;
  const char *where[EP_MAX_FIELDS], *where_vertex[EP_MAX_FIELDS], *around[EP_MAX_FIELDS];
} options;

static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  options *lists = room;
  ep_subgraph_options *o = &lists->subgraph;
  int direction = EP_OUTWARDS;
  *o = (ep_subgraph_options){.output = ep_flag_value(a, "output"),
                             .filter.where.items = lists->where,
                             .members = {.where.items = lists->where_vertex,
                                         .around.items = lists->around,
                                         .hops = 1,
                                         .takes_largest = ep_flag_value(a, "largest-component")},
                             .reverses = ep_flag_value(a, "reverse"),
                             .force = ep_flag_value(a, "force")};
  EP_TRY(ep_folder_operand(a, &o->folder, error));
  if (!o->output) return EP_MISUSE(error, "name the folder for the subgraph with -o");
  EP_TRY(ep_flag_values(a, "where", false, &o->filter.where, error));
  EP_TRY(ep_flag_values(a, "where-vertex", false, &o->members.where, error));
  EP_TRY(ep_flag_values(a, "around", false, &o->members.around, error));
  EP_TRY(ep_flag_count(a, "hops", 0, UINT64_MAX, &o->members.hops, error));
  EP_TRY(ep_flag_choice(a, "direction", (const char *[]){"out", "in", "both", NULL}, &direction, error));
  o->members.direction = (ep_direction)direction;
  const char *idle = o->members.around.count ? NULL : ep_first_flag(a, (const char *[]){"hops", "direction", NULL});
  return idle ? EP_MISUSE(error, "--%s needs --around, which names the vertex to start from", idle) : EP_OK;
}

static ep_status run(ep_job *job, const void *room) {
  return ep_subgraph(job, &((const options *)room)->subgraph);
}

const ep_command ep_subgraph_command = {
    "subgraph",     "write a snapshot with some of the edges", help, flags, EP_USES_DEVICE, read_options, run,
    sizeof(options)};
