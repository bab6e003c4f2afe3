#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/snapshot/manifest.h"
#include "jobs/cli/analysis_flags.h"
#include "jobs/cli/command.h"

enum { MOST_FLAGS = 128, FIRST_FLAG_CODE = 256 };

static const ep_command *const commands[] = {&ep_ingest_command,   &ep_info_command,      &ep_verify_command,
                                             &ep_export_command,   &ep_aggregate_command, &ep_subgraph_command,
                                             &ep_diff_command,     &ep_analyze_command,   &ep_rollback_command,
                                             &ep_generate_command, &ep_bench_command,     NULL};

typedef struct {
  const ep_command *command;
  ep_flag flags[MOST_FLAGS]; // all that it takes
  enum { RUN, SHOW_HELP, SHOW_VERSION } action;
  ep_arguments arguments;
  int backend, transport;
  void *options;
} request;

static void print_help(const ep_command *command) {
  if (command) {
    const char *examples = command->kind == EP_RUNS_ALGORITHMS ? strstr(command->help, "Example") : NULL;
    printf("%.*s", examples ? (int)(examples - command->help) : INT_MAX, command->help);
    if (examples) ep_print_analysis_help();
    if (examples) printf("\n%s", examples);
    puts("\nEvery command takes --backend auto|cuda|cpu, --transport auto|mpi and --quiet,\nand runs alone or under "
         "mpirun or srun.");
    return;
  }
  puts("edgepack replays a log of edge events on GPUs and writes the graph to HDF5.\n\nUsage: edgepack COMMAND "
       "[ARGUMENTS]\n");
  for (const ep_command *const *c = commands; *c; c++) printf("  %-9s %s\n", (*c)->name, (*c)->summary);
  puts("\nExamples:\n"
       "  mpirun -np 4 edgepack ingest monday.csv -o graph --combine amount=sum\n"
       "  mpirun -np 8 edgepack ingest logs/ -o graph --append\n"
       "  edgepack info graph\n\n"
       "`edgepack COMMAND --help` lists a command's options, and `edgepack --version` gives the version.\n"
       "Exit status: 0 done, 1 failed, 2 wrong usage or ambiguous input, 75 stopped at a checkpoint.");
}

// An abbreviation that works today could be ambiguous once a flag is added, so none is taken.
static bool is_spelled_out(const char *word, const char *name) {
  return strncmp(word, "--", 2) == 0 && strcspn(word + 2, "=") == strlen(name);
}

static bool may_be_empty(const char *flag) {
  return ep_find_word((const char *[]){"keep", "vertex-keep", "src-prefix", "dst-prefix", NULL}, flag) >= 0;
}

// Letting one of two values win would ignore the other.
static ep_status add_flag(request *r, const char *name, char *value, ep_error *error) {
  ep_arguments *a = &r->arguments;
  const ep_flag *flag = r->flags;
  const char *earlier = ep_flag_value(a, name);
  while (flag->name && strcmp(flag->name, name) != 0) flag++;
  if (earlier && value && flag->takes != EP_MANY_VALUES && strcmp(earlier, value) != 0)
    return EP_MISUSE(error, "--%s is given twice, as '%s' and as '%s'; it takes one value", name, earlier, value);
  a->flags[a->flag_count].name = name;
  a->flags[a->flag_count++].value = value;
  return EP_OK;
}

static ep_status read_flags(int argc, char **argv, request *r, ep_error *error) {
  struct option table[MOST_FLAGS] = {{"help", no_argument, NULL, 'h'},
                                     {"backend", required_argument, NULL, FIRST_FLAG_CODE + 1},
                                     {"quiet", no_argument, NULL, FIRST_FLAG_CODE + 2},
                                     {"transport", required_argument, NULL, FIRST_FLAG_CODE + 3}};
  const char *letters = "-:h";
  int count = 4;
  for (int k = 0; r->command->flags[k].name; k++) r->flags[k] = r->command->flags[k];
  if (r->command->kind == EP_RUNS_ALGORITHMS) ep_add_analysis_flags(r->flags);
  for (const ep_flag *flag = r->flags; flag->name; flag++, count++) {
    table[count] =
        (struct option){flag->name, flag->takes ? required_argument : no_argument, NULL, FIRST_FLAG_CODE + count};
    if (strcmp(flag->name, "output") == 0) letters = "-:ho:";
  }
  ep_arguments *a = &r->arguments;
  for (int at = optind, code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1; at = optind) {
    const char *name = code == 'o' ? "output" : code >= FIRST_FLAG_CODE ? table[code - FIRST_FLAG_CODE].name : NULL;
    if (code == 'h') {
      r->action = SHOW_HELP;
    } else if (code == 1) {
      a->operands.items[a->operands.count++] = optarg;
    } else if (code == ':' || (name && optarg && !*optarg && !may_be_empty(name))) {
      return EP_MISUSE(error, "%s needs a value; see `edgepack %s --help`", argv[at], r->command->name);
    } else if (name && (code == 'o' || is_spelled_out(argv[at], name))) {
      EP_TRY(add_flag(r, name, optarg, error));
    } else {
      return EP_MISUSE(error, "%s has no option %s; see `edgepack %s --help`", r->command->name, argv[at],
                       r->command->name);
    }
  }
  while (optind < argc) a->operands.items[a->operands.count++] = argv[optind++];
  return EP_OK;
}

static const ep_command *find_command(const char *name) {
  const ep_command *const *command = commands;
  while (*command && strcmp((*command)->name, name) != 0) command++;
  return *command;
}

static ep_status read_request(int argc, char **argv, request *r, ep_error *error) {
  if (argc < 2)
    return EP_MISUSE(error, "name a command, such as `edgepack ingest log.csv -o graph`; see `edgepack --help`");
  if (strcmp(argv[1], "--version") == 0) r->action = SHOW_VERSION;
  if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
    r->action = SHOW_HELP;
  r->command = find_command(argv[r->action == SHOW_HELP && argc > 2 ? 2 : 1]);
  if (r->action != RUN) return EP_OK;
  if (!r->command) return EP_MISUSE(error, "there is no command '%s'; see `edgepack --help`", argv[1]);
  r->arguments.flags = calloc((size_t)argc, sizeof *r->arguments.flags);
  r->arguments.operands.items = calloc((size_t)argc, sizeof *r->arguments.operands.items);
  r->options = calloc(1, r->command->options_size);
  if (!r->arguments.flags || !r->arguments.operands.items || !r->options)
    return EP_FAIL(error, "out of host memory; ask for more memory");
  EP_TRY(read_flags(argc - 1, argv + 1, r, error));
  if (r->action != RUN) return EP_OK;
  EP_TRY(ep_flag_choice(&r->arguments, "backend", (const char *[]){"auto", "cuda", "cpu", NULL}, &r->backend, error));
  EP_TRY(ep_flag_choice(&r->arguments, "transport", (const char *[]){"auto", "mpi", NULL}, &r->transport, error));
  if (r->backend == EP_BACKEND_AUTO && r->command->kind == EP_NEEDS_NO_GPU) r->backend = EP_BACKEND_CPU;
  return r->command->read(&r->arguments, r->options, error);
}

static ep_status serve(ep_job *job, const request *r) {
  if (r->action == RUN) return r->command->run(job, r->options);
  if (job->comm.rank != 0) return EP_OK;
  if (r->action == SHOW_HELP)
    print_help(r->command);
  else
    printf("edgepack " EP_VERSION " (snapshot format %d; back ends: " EP_BACKENDS ")\n", EP_FORMAT_VERSION);
  return EP_OK;
}

int main(int argc, char **argv) {
  static ep_job job;
  request r = {0};
  ep_error usage;
  const ep_status read = read_request(argc, argv, &r, &usage);
  // The ranks meet even after wrong usage, so that only one of them says so.
  ep_status status =
      ep_job_start(&job, (ep_job_options){read == EP_OK && r.action == RUN, (ep_backend_choice)r.backend,
                                          (ep_transport_choice)r.transport, ep_flag_value(&r.arguments, "quiet")});
  if (read != EP_OK) {
    job.error = usage;
    status = read;
  }
  if (status == EP_OK) status = serve(&job, &r);
  status = ep_job_finish(&job, status);
  free(r.arguments.flags);
  free(r.arguments.operands.items);
  free(r.options);
  return (int)status;
}
