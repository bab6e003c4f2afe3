#include "src/generate/generate.h"
#include "io/export/endings.h"
#include "io/schema/schema.h"
#include "jobs/cli/command.h"

static const char help[] = "Usage: edgepack generate uniform|rmat|payments [OPTIONS]\n\n"
                           "Writes a synthetic log as CSV. For development: these options may change.\n"
                           "`payments` has skewed degrees, updates, deletes, and the columns time, amount and kind.\n\n"
                           "  -o, --output FILE  default: stdout\n"
                           "  --events N         default: 1e6\n"
                           "  --scale S          2^S possible vertices (default: about one for 12 events)\n"
                           "  --deletes PERCENT  default: 10 for payments, else 0\n"
                           "  --uuids            UUIDs as ids\n"
                           "  --edge-ids         a last column, id, for --edge-id; some updates move their edge\n"
                           "  --seed N           default: 1\n\n"
                           "Example:\n  edgepack generate payments --events 1e8 -o log.csv\n";

static const ep_flag flags[] = {{"output", EP_ONE_VALUE},  {"events", EP_ONE_VALUE}, {"scale", EP_ONE_VALUE},
                                {"deletes", EP_ONE_VALUE}, {"uuids", EP_NO_VALUE},   {"seed", EP_ONE_VALUE},
                                {"edge-ids", EP_NO_VALUE}, {NULL, EP_NO_VALUE}};

static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  ep_generate_options *all = room;
  ep_log_shape *o = &all->shape;
  const int kind = a->operands.count == 1
                       ? ep_find_word((const char *[]){"uniform", "rmat", "payments", NULL}, a->operands.items[0])
                       : -1;
  if (kind < 0) return EP_MISUSE(error, "name one kind of log: uniform, rmat or payments");
  *o = (ep_log_shape){.kind = (ep_log_kind)kind,
                      .events = 1000000,
                      .seed = 1,
                      .delete_percent = kind == EP_PAYMENTS ? 10 : 0,
                      .edge_ids = ep_flag_value(a, "edge-ids"),
                      .uuids = ep_flag_value(a, "uuids")};
  all->output = ep_flag_value(a, "output");
  EP_TRY(ep_require_csv_ending(all->output, error));
  EP_TRY(ep_flag_count(a, "events", 0, INT64_MAX, &o->events, error));
  o->scale = ep_min(32, ep_bit_width(o->events / 12 | 1));
  EP_TRY(ep_flag_count(a, "scale", 1, 32, &o->scale, error));
  EP_TRY(ep_flag_count(a, "deletes", 0, 100, &o->delete_percent, error));
  return ep_flag_count(a, "seed", 0, UINT32_MAX, &o->seed, error);
}

static ep_status run(ep_job *job, const void *options) {
  return ep_generate(job, options);
}

const ep_command ep_generate_command = {
    "generate", "write a synthetic log", help, flags, EP_USES_DEVICE, read_options, run, sizeof(ep_generate_options)};
