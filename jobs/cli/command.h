// A command: its help, its flags, and its work. main.c reads the command line for all of them.
#pragma once

#include "io/export/endings.h"
#include "io/schema/format.h"
#include "kernels/export/csv_steps.h"
#include "src/job/job.h"

typedef struct {
  const char *name;
  enum { EP_NO_VALUE, EP_ONE_VALUE, EP_MANY_VALUES } takes; // the last may be given again with other values
} ep_flag;

// Flags in the order given, and then the operands. `-o` is the flag "output".
typedef struct {
  struct {
    const char *name;
    char *value;
  } * flags;
  int flag_count;
  ep_names operands;
} ep_arguments;

typedef struct {
  const char *name, *summary, *help;
  const ep_flag *flags;                                              // ends with a NULL name
  enum { EP_USES_DEVICE, EP_NEEDS_NO_GPU, EP_RUNS_ALGORITHMS } kind; // the last has their flags and their help too
  // Runs before the job starts, so that wrong usage is quick. It may keep what it reads in `options`, which is zeroed.
  ep_status (*read)(const ep_arguments *arguments, void *options, ep_error *error);
  ep_status (*run)(ep_job *job, const void *options);
  uint64_t options_size;
} ep_command;

extern const ep_command ep_ingest_command, ep_info_command, ep_verify_command, ep_export_command, ep_aggregate_command,
    ep_subgraph_command, ep_diff_command, ep_analyze_command, ep_rollback_command, ep_generate_command,
    ep_bench_command;

// The value of a flag: "" if it has none, NULL if it wasn't given.
const char *ep_flag_value(const ep_arguments *arguments, const char *name);
// These leave the result as it is if the flag wasn't given. A count may be written 1000000 or 1e6.
ep_status ep_flag_count(const ep_arguments *arguments, const char *name, uint64_t least, uint64_t most, uint64_t *count,
                        ep_error *error);
ep_status ep_flag_real(const ep_arguments *arguments, const char *name, double least, double most, double *real,
                       ep_error *error);
ep_status ep_flag_choice(const ep_arguments *arguments, const char *name, const char *const *words, int *choice,
                         ep_error *error);
// Every value of a flag, into `names`, which has room for EP_MAX_FIELDS. If `are_lists`, each is cut up at its commas.
ep_status ep_flag_values(const ep_arguments *arguments, const char *name, bool are_lists, ep_names *names,
                         ep_error *error);
// The first of these flags that was given, or NULL. The list ends with NULL.
const char *ep_first_flag(const ep_arguments *arguments, const char *const *names);
// --spreadsheet and --raw.
ep_status ep_flag_formulas(const ep_arguments *arguments, ep_formulas *formulas, ep_error *error);
// Those, and the kind of table that -o names.
ep_status ep_flag_table_file(const ep_arguments *arguments, ep_file_kind *kind, ep_formulas *formulas, ep_error *error);
ep_status ep_check_name(const char *flag, const char *name, ep_error *error);
// For a command whose one operand is a snapshot.
ep_status ep_folder_operand(const ep_arguments *arguments, const char **folder, ep_error *error);
// Refuses a second - among the files that a command reads, of which some may be NULL.
ep_status ep_read_stdin_once(ep_names operands, ep_names others, ep_error *error);
