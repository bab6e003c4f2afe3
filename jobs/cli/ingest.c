#include "src/ingest/ingest.h"
#include "io/schema/span.h"
#include "io/snapshot/layout.h"
#include "io/system/signals.h"
#include "jobs/cli/analysis_flags.h"
#include "jobs/cli/nightly_flags.h"
#include "jobs/cli/text_flags.h"

static const char help[] =
    "Usage: edgepack ingest INPUT... -o DIR [OPTIONS]\n\n"
    "Replays the inputs in order and writes the graph to DIR. An input is delimited text or JSON\n"
    "Lines (plain, gzip or zstd; - is stdin), Parquet, Matrix Market, a ds2i collection, an HDF5 table\n"
    "(FILE.h5[:/group]), or a folder or quoted glob of them. A folder named key=value gives a column.\n"
    "A snapshot as an input gives its edges as inserts, and its counts add.\n\n"
    "The job:\n"
    "  -o, --output DIR     where the snapshot goes\n"
    "  --from DIR           continue a snapshot; with no input, reshard or recompress it\n"
    "  --codec CODEC        portable (default), smallest, bp[:BLOCK] or vbyte[:BLOCK]\n"
    "  --single-file        put everything in graph.h5\n"
    "  --force              replace a snapshot in DIR, or give up another run's checkpoint\n"
    "  --reapply            apply an input that has been applied already\n"
    "  --batch N            at most N events a batch (default: what fits memory)\n"
    "  --checkpoint-every SPAN  save the state in DIR/checkpoint, every 30m say; SIGUSR1 and SIGTERM\n"
    "                       save it too, and then exit with 75\n"
    "  --resume             continue from the checkpoint, if there is one, at any rank count\n"
    "  --every N            run the algorithms after each N events too, for the history\n"
    "  --every SPAN         or at each 1w, 7d or 12h of the events' time\n"
    "  --trace              keep each step's results, for `export --table trace`\n"
    "  --since T, --until T apply only the events with since <= time < until\n"
    "  --dry-run            read the inputs; show columns, types and memory; write nothing\n"
    "  --report FILE        write phase times, bytes exchanged and balance as JSON\n\n"
    "Every night:\n"
    "  --append             continue the snapshot in DIR, or start it, with what is new in the inputs\n"
    "  --growing            they may be in mid-write: a last line without an end waits for the next run\n"
    "  --on-change fail|apply  for other rows under an applied file's name (default: fail)\n"
    "  --expect-events N    fail unless this run has so many events\n"
    "  --max-shrink PERCENT fail if the edges fall by more\n"
    "  --keep-versions N    earlier snapshots to keep for `rollback` (default: 1, or as last given)\n\n"
    "Columns (COL is a name; for the first four, also a position from 1):\n"
    "  --src COL, --dst COL, --op COL|none, --time COL\n"
    "  --columns a,b,-,c    name the columns; - drops one\n"
    "  --keep a,b           keep only these attributes\n"
    "  --rename FROM=TO     in the inputs that have the column FROM\n"
    "  --union-columns      add a new column, and take one that an input lacks as null\n"
    "  --debezium           JSON Lines are change records, with op, before and after\n"
    "  --type COL=TYPE      bool int8 int16 int32 int64 uint64 float32 float64 date timestamp\n"
    "                       decimal(SCALE) string\n"
    "  --time-unit UNIT     the time column counts s, ms, us or ns since 1970\n"
    "  --dictionary COL     store as codes and categories\n\n"
    "The graph:\n"
    "  --ids KIND           auto, int, string or index\n"
    "  --undirected         an event on (u,v) is also one on (v,u)\n"
    "  --directed           it is not, whatever a table says of itself\n"
    "  --src-prefix TEXT, --dst-prefix TEXT  go before the ids, if the two sides share numbers\n"
    "  --parallel           every insert is an edge; a delete removes all of its pair\n"
    "  --edge-id COL        the column names the edge, as a primary key does\n"
    "  --combine COL=RULE   last, first, sum, min or max, for repeated inserts\n"
    "  --combine RULE       the same for all columns but the time that have none\n"
    "  --combine 'NAME=RULE(COL)'  a further column, which folds COL by that rule\n"
    "  --order given|time   apply events as they come, or let `last` mean the newest\n"
    "  --count NAME         a column that counts an edge's inserts\n"
    "  --expire SPAN        drop edges idle for 1w, 7d, 12h, 30m or 45s; a bare number for numeric times\n"
    "  --late fail|drop     for an event that is older than that (default: fail)\n"
    "  --max-leap SPAN      how far an event may lie past all before it (default: the span or 180d,\n"
    "                       whichever is longer; for numeric times, 100 spans)\n\n"
    "Vertices:\n"
    "  --vertices INPUT     comes before any event: ids, one a line; a snapshot; or a table with the\n"
    "                       column id, whose other columns are attributes. A delete erases its vertex\n"
    "  --vertex-id COL, --vertex-op COL|none, --vertex-keep a,b  as --src, --op and --keep, for that table\n\n"
    "Text that is ambiguous:\n"
    "  --header, --no-header, --skip-lines N, --delimiter TEXT|tab|blank, --quote CHAR|none,\n"
    "  --escape backslash|none, --comment CHAR|none, --decimal-mark .|,\n"
    "  --null WORD, --time-format FORMAT, --encoding NAME, --no-final-newline\n\n"
    "Bad rows:\n"
    "  --on-error fail|skip skip lists them in DIR/rejected.csv\n"
    "  --max-errors N       skip at most N\n\n"
    "Examples:\n"
    "  mpirun -np 4 edgepack ingest monday.csv -o graph --combine amount=sum\n"
    "  edgepack ingest tuesday.csv.gz --from graph -o graph\n"
    "  edgepack ingest logs/ -o graph --append --keep-versions 7 --max-shrink 20\n"
    "  edgepack ingest 'logs/day=*/*.parquet' -o graph --union-columns\n"
    "  edgepack ingest payments.csv --vertices accounts.csv -o graph\n"
    "  edgepack ingest site-b --from site-a -o both\n"
    "  edgepack ingest contacts.txt -o graph --columns time,src,dst --time-unit s --undirected\n";

static const ep_flag flags[] = {{"output", EP_ONE_VALUE},
                                {"from", EP_ONE_VALUE},
                                {"force", EP_NO_VALUE},
                                {"reapply", EP_NO_VALUE},
                                {"append", EP_NO_VALUE},
                                {"growing", EP_NO_VALUE},
                                {"on-change", EP_ONE_VALUE},
                                {"expect-events", EP_ONE_VALUE},
                                {"max-shrink", EP_ONE_VALUE},
                                {"keep-versions", EP_ONE_VALUE},
                                {"batch", EP_ONE_VALUE},
                                {"dry-run", EP_NO_VALUE},
                                {"codec", EP_ONE_VALUE},
                                {"single-file", EP_NO_VALUE},
                                {"report", EP_ONE_VALUE},
                                {"src", EP_ONE_VALUE},
                                {"dst", EP_ONE_VALUE},
                                {"op", EP_ONE_VALUE},
                                {"time", EP_ONE_VALUE},
                                {"columns", EP_MANY_VALUES},
                                {"keep", EP_MANY_VALUES},
                                {"rename", EP_MANY_VALUES},
                                {"union-columns", EP_NO_VALUE},
                                {"debezium", EP_NO_VALUE},
                                {"type", EP_MANY_VALUES},
                                {"dictionary", EP_MANY_VALUES},
                                {"ids", EP_ONE_VALUE},
                                {"vertices", EP_ONE_VALUE},
                                {"vertex-id", EP_ONE_VALUE},
                                {"vertex-op", EP_ONE_VALUE},
                                {"vertex-keep", EP_MANY_VALUES},
                                {"undirected", EP_NO_VALUE},
                                {"combine", EP_MANY_VALUES},
                                {"count", EP_ONE_VALUE},
                                {"null", EP_MANY_VALUES},
                                {"on-error", EP_ONE_VALUE},
                                {"max-errors", EP_ONE_VALUE},
                                {"checkpoint-every", EP_ONE_VALUE},
                                {"resume", EP_NO_VALUE},
                                {"expire", EP_ONE_VALUE},
                                {"late", EP_ONE_VALUE},
                                {"every", EP_ONE_VALUE},
                                {"order", EP_ONE_VALUE},
                                {"trace", EP_NO_VALUE},
                                {"parallel", EP_NO_VALUE},
                                {"edge-id", EP_ONE_VALUE},
                                {"since", EP_ONE_VALUE},
                                {"until", EP_ONE_VALUE},
                                {"max-leap", EP_ONE_VALUE},
                                {"directed", EP_NO_VALUE},
                                {"src-prefix", EP_ONE_VALUE},
                                {"dst-prefix", EP_ONE_VALUE},
                                EP_TEXT_FLAGS,
                                {NULL, EP_NO_VALUE}};

enum { MOST_COLUMN_OPTIONS = 3 * EP_MAX_FIELDS };

typedef struct {
  ep_ingest_options ingest;
  const char *columns[EP_MAX_FIELDS], *keep[EP_MAX_FIELDS], *null_words[EP_MAX_FIELDS], *vertex_keep[EP_MAX_FIELDS];
  const char *renamed[EP_MAX_FIELDS], *new_names[EP_MAX_FIELDS];
  ep_column_option column_options[MOST_COLUMN_OPTIONS];
} options;

static ep_status read_rule(const char *value, const char *word, ep_rule *rule, ep_error *error) {
  const int found = ep_find_word(ep_rule_names, word);
  if (found < 0 || found == EP_COUNT)
    return EP_MISUSE(
        error,
        "--combine takes COL=RULE, NAME=RULE(COL) or RULE, not '%s'; the rules are last, first, sum, min and max",
        value);
  *rule = (ep_rule)found;
  return EP_OK;
}

static ep_status read_usual_rule(const char *value, ep_input_options *reading, ep_error *error) {
  const ep_rule earlier = reading->usual_rule;
  EP_TRY(read_rule(value, value, &reading->usual_rule, error));
  if (reading->has_usual_rule && earlier != reading->usual_rule)
    return EP_MISUSE(error, "--combine is given twice without a column; name the columns, as in --combine amount=sum");
  reading->has_usual_rule = true;
  return EP_OK;
}

// NAME=RULE(COL), in which either name may hold any mark.
static bool read_derived_column(char *value, ep_column_option *option) {
  char *last = value + strlen(value) - 1;
  for (char *equals = strchr(value, '='); equals && *last == ')'; equals = strchr(equals + 1, '=')) {
    for (ep_rule rule = EP_LAST; rule < EP_COUNT; rule++) {
      const size_t length = strlen(ep_rule_names[rule]);
      if (strncmp(equals + 1, ep_rule_names[rule], length) != 0 || equals[1 + length] != '(') continue;
      *option = (ep_column_option){.column = value, .sets = EP_SETS_RULE, .rule = rule, .source = equals + length + 2};
      *equals = *last = 0;
      return true;
    }
  }
  return false;
}

static ep_status read_column_option(const char *flag, char *value, ep_column_option *option, ep_error *error) {
  *option = (ep_column_option){.column = value, .sets = EP_SETS_DICTIONARY};
  if (strcmp(flag, "dictionary") == 0) return EP_OK;
  if (strcmp(flag, "combine") == 0 && read_derived_column(value, option)) return ep_check_name(flag, value, error);
  char *equals = strrchr(value, '=');
  if (strcmp(flag, "type") == 0) {
    option->sets = EP_SETS_TYPE;
    if (!equals || !ep_parse_type(equals + 1, &option->type))
      return EP_MISUSE(error,
                       "--type takes COL=TYPE, not '%s'; the types are bool, int8, int16, int32, int64, uint64, "
                       "float32, float64, date, timestamp, "
                       "decimal(SCALE) with a scale up to %d, and string",
                       value, EP_MAX_SCALE);
  } else {
    EP_TRY(read_rule(value, equals + 1, &option->rule, error));
    option->sets = EP_SETS_RULE;
  }
  *equals = 0;
  return EP_OK;
}

static ep_status add_column_option(const char *flag, char *value, options *o, ep_error *error) {
  uint64_t *count = &o->ingest.reading.column_option_count;
  if (*count == MOST_COLUMN_OPTIONS)
    return EP_MISUSE(error, "--%s is given more often than there can be columns", flag);
  ep_column_option *option = &o->column_options[(*count)++];
  EP_TRY(read_column_option(flag, value, option, error));
  for (const ep_column_option *other = o->column_options; other < option; other++)
    if (other->sets == option->sets && strcmp(other->column, option->column) == 0 &&
        (other->rule != option->rule ||
         strcmp(other->source ? other->source : "", option->source ? option->source : "") != 0 ||
         !ep_same_type(other->type, option->type)))
      return EP_MISUSE(error, "--%s is given twice for '%s'; a column has only one", flag, option->column);
  return EP_OK;
}

static ep_status read_renames(const ep_arguments *a, options *o, ep_error *error) {
  ep_input_options *reading = &o->ingest.reading;
  reading->renamed.items = o->renamed;
  EP_TRY(ep_flag_values(a, "rename", false, &reading->renamed, error));
  reading->new_names = (ep_names){o->new_names, reading->renamed.count};
  for (uint64_t k = 0; k < reading->renamed.count; k++) {
    char *equals = strrchr(o->renamed[k], '=');
    if (!equals || equals == o->renamed[k] || !equals[1])
      return EP_MISUSE(error, "--rename takes FROM=TO, not '%s'", o->renamed[k]);
    *equals = 0;
    EP_TRY(ep_check_name("rename", o->new_names[k] = equals + 1, error));
    const int twin = ep_find_name((ep_names){o->renamed, k}, o->renamed[k]);
    if (twin >= 0 && strcmp(o->new_names[twin], o->new_names[k]) != 0)
      return EP_MISUSE(error, "--rename is given twice for '%s'; a column has only one name", o->renamed[k]);
  }
  return EP_OK;
}

static ep_status read_repeatable(const ep_arguments *a, options *o, ep_error *error) {
  ep_input_options *reading = &o->ingest.reading;
  EP_TRY(ep_flag_values(a, "columns", true, &reading->columns, error));
  EP_TRY(ep_flag_values(a, "keep", true, &reading->keep, error));
  EP_TRY(ep_flag_values(a, "vertex-keep", true, &reading->vertex_keep, error));
  for (int k = 0; k < a->flag_count; k++) {
    const char *flag = a->flags[k].name;
    if (strcmp(flag, "combine") == 0 && !strchr(a->flags[k].value, '='))
      EP_TRY(read_usual_rule(a->flags[k].value, reading, error));
    else if (strcmp(flag, "type") == 0 || strcmp(flag, "combine") == 0 || strcmp(flag, "dictionary") == 0)
      EP_TRY(add_column_option(flag, a->flags[k].value, o, error));
  }
  return ep_flag_values(a, "null", false, &reading->null_words, error);
}

static ep_status read_span(const ep_arguments *a, const char *flag, const char **text, ep_error *error) {
  ep_span span;
  *text = ep_flag_value(a, flag);
  if (!*text || (ep_parse_span(*text, &span) && span.value > 0)) return EP_OK;
  return EP_MISUSE(error, "--%s takes a span above 0, such as 1w, 7d, 12h, 30m, 45s or a bare number, not '%s'", flag,
                   *text);
}

static ep_status read_time_rules(const ep_arguments *a, ep_input_options *reading, ep_error *error) {
  int late = -1, order = -1;
  reading->since = ep_flag_value(a, "since");
  reading->until = ep_flag_value(a, "until");
  EP_TRY(read_span(a, "expire", &reading->expire, error));
  EP_TRY(read_span(a, "max-leap", &reading->max_leap, error));
  EP_TRY(ep_flag_choice(a, "order", ep_order_names + 1, &order, error));
  reading->order = (ep_order)(order + 1);
  EP_TRY(ep_flag_choice(a, "late", (const char *[]){"fail", "drop", NULL}, &late, error));
  if (late >= 0) reading->late = late ? EP_LATE_IS_DROPPED : EP_LATE_FAILS;
  return EP_OK;
}

static ep_status read_rules(const ep_arguments *a, options *o, ep_error *error) {
  ep_input_options *reading = &o->ingest.reading;
  *reading = (ep_input_options){.columns.items = o->columns,
                                .keep.items = o->keep,
                                .null_words.items = o->null_words,
                                .column_options = o->column_options,
                                .has_keep = ep_flag_value(a, "keep"),
                                .undirected = ep_flag_value(a, "undirected"),
                                .directed = ep_flag_value(a, "directed"),
                                .parallel = ep_flag_value(a, "parallel"),
                                .union_columns = ep_flag_value(a, "union-columns"),
                                .debezium = ep_flag_value(a, "debezium"),
                                .is_growing = ep_flag_value(a, "growing"),
                                .count = ep_flag_value(a, "count"),
                                .vertex_id = ep_flag_value(a, "vertex-id"),
                                .vertex_op = ep_flag_value(a, "vertex-op"),
                                .vertex_keep.items = o->vertex_keep,
                                .has_vertex_keep = ep_flag_value(a, "vertex-keep")};
  for (int role = 0; role < EP_NAMED_ROLES; role++) reading->roles[role] = ep_flag_value(a, ep_role_names[role]);
  if (reading->count) EP_TRY(ep_check_name("count", reading->count, error));
  if (reading->directed && reading->undirected)
    return EP_MISUSE(error, "--directed and --undirected contradict each other");
  for (int end = EP_SRC; end <= EP_DST; end++) {
    const char *flag = end == EP_SRC ? "src-prefix" : "dst-prefix",
               *prefix = reading->prefixes[end] = ep_flag_value(a, flag);
    if (prefix && *prefix) EP_TRY(ep_check_name(flag, prefix, error));
  }
  int ids = -1;
  EP_TRY(ep_flag_choice(a, "ids", ep_ids_names + 1, &ids, error));
  reading->ids = (ep_ids)(ids + 1);
  EP_TRY(ep_read_text_flags(a, reading, error));
  EP_TRY(read_time_rules(a, reading, error));
  EP_TRY(read_renames(a, o, error));
  if (reading->debezium && reading->roles[EP_OP] && strcmp(reading->roles[EP_OP], "op") != 0)
    return EP_MISUSE(error, "--op contradicts --debezium, whose records say their op; leave it out");
  if (reading->debezium && (reading->since || reading->until))
    return EP_MISUSE(error, "--since and --until don't go with --debezium, since a deleted row doesn't say when it was "
                            "deleted; name only the files of that period");
  return read_repeatable(a, o, error);
}

// Signals are held from here on, since starting MPI and CUDA takes a while.
static ep_status read_checkpoint_flags(const ep_arguments *a, ep_ingest_options *o, ep_error *error) {
  const char *every = ep_flag_value(a, "checkpoint-every");
  ep_span span = {0};
  if (every && !ep_parse_span(every, &span))
    return EP_MISUSE(error, "--checkpoint-every takes a span of time, such as 2h, 30m or 45s, not '%s'", every);
  o->checkpoints = every;
  o->checkpoint_seconds = span.value;
  o->resume = ep_flag_value(a, "resume") && !o->dry_run;
  if (!o->dry_run) ep_hold_stop_signals();
  return EP_OK;
}

// Options that the snapshot stores still count without a log.
static ep_status refuse_idle_flags(const ep_arguments *a, const ep_ingest_options *o, ep_error *error) {
  static const char *const for_logs[] = {"src",           "dst",        "op",        "time",    "columns", "header",
                                         "no-header",     "skip-lines", "delimiter", "reapply", "every",   "batch",
                                         "union-columns", "debezium",   "since",     "until",   "append",  NULL};
  const char *idle = o->inputs.count ? NULL : ep_first_flag(a, for_logs);
  if (!idle && !o->inputs.count && !o->vertices)
    idle = ep_first_flag(a, (const char *[]){"encoding", "quote", "escape", "comment", "decimal-mark", "rename", NULL});
  const char *lone =
      o->vertices ? NULL : ep_first_flag(a, (const char *[]){"vertex-id", "vertex-op", "vertex-keep", NULL});
  if (lone) return EP_MISUSE(error, "--%s is for the table of --vertices, and none is named; leave it out", lone);
  return idle ? EP_MISUSE(error, "--%s is for a log, and none is named; leave it out", idle) : EP_OK;
}

static ep_status refuse_sharing_stdin(const ep_ingest_options *o, ep_error *error) {
  const char *others[EP_MOST_ID_FILES + 1] = {o->vertices};
  const uint64_t count = 1 + ep_name_id_files(&o->analysis, others + 1);
  return ep_read_stdin_once(o->inputs, (ep_names){others, count}, error);
}

static ep_status read_options(const ep_arguments *a, void *room, ep_error *error) {
  ep_ingest_options *o = &((options *)room)->ingest;
  *o = (ep_ingest_options){.inputs = a->operands,
                           .output = ep_flag_value(a, "output"),
                           .from = ep_flag_value(a, "from"),
                           .vertices = ep_flag_value(a, "vertices"),
                           .report = ep_flag_value(a, "report"),
                           .force = ep_flag_value(a, "force"),
                           .reapply = ep_flag_value(a, "reapply"),
                           .dry_run = ep_flag_value(a, "dry-run"),
                           .batch = UINT64_MAX,
                           .max_errors = UINT64_MAX};
  if (o->inputs.count == 0 && !o->from && !o->vertices)
    return EP_MISUSE(error, "name an input, as in `edgepack ingest log.csv -o graph`");
  EP_TRY(refuse_idle_flags(a, o, error));
  if (!o->output && !o->dry_run) return EP_MISUSE(error, "name the folder for the snapshot with -o");
  int skips = ep_flag_value(a, "max-errors") != NULL;
  EP_TRY(ep_flag_count(a, "batch", 1, UINT64_MAX, &o->batch, error));
  EP_TRY(ep_flag_count(a, "max-errors", 0, UINT64_MAX, &o->max_errors, error));
  EP_TRY(ep_flag_choice(a, "on-error", (const char *[]){"fail", "skip", NULL}, &skips, error));
  if (!skips && ep_flag_value(a, "max-errors")) return EP_MISUSE(error, "--max-errors contradicts --on-error fail");
  o->skip_bad_rows = skips;
  const char *codec = ep_flag_value(a, "codec");
  o->has_codec = codec;
  o->single_file = ep_flag_value(a, "single-file");
  if (codec && !ep_parse_codec(codec, &o->codec))
    return EP_MISUSE(
        error, "--codec takes portable, smallest, bp[:32|64|128|256|512|1024] or vbyte[:128|1024], not '%s'", codec);
  EP_TRY(ep_read_nightly_flags(a, o, error));
  EP_TRY(read_checkpoint_flags(a, o, error));
  EP_TRY(ep_read_analysis_flags(a, &o->analysis, error));
  EP_TRY(refuse_sharing_stdin(o, error));
  return read_rules(a, room, error);
}

static ep_status run(ep_job *job, const void *room) {
  const ep_ingest_options *o = &((const options *)room)->ingest;
  if (!o->dry_run) ep_catch_stop_signals();
  return ep_ingest(job, o);
}

const ep_command ep_ingest_command = {
    "ingest", "replay event logs into a snapshot", help, flags, EP_RUNS_ALGORITHMS, read_options, run, sizeof(options)};
