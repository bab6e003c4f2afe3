// What the user says about the inputs and the rules. Zero or NULL means that nothing was said.
#pragma once

#include "kernels/parse/syntax.h"
#include "kernels/store/fold_steps.h"

typedef struct {
  const char **items;
  uint64_t count;
} ep_names;

typedef enum { EP_IDS_UNSAID, EP_IDS_AUTO, EP_IDS_INT, EP_IDS_STRING, EP_IDS_INDEX } ep_ids;
typedef enum { EP_HEADER_UNSAID, EP_HEADER, EP_NO_HEADER } ep_header_choice;

typedef enum { EP_ORDER_CHECKED, EP_ORDER_GIVEN, EP_ORDER_TIME } ep_order;

// The roles that a column can be named for.
enum { EP_SRC, EP_DST, EP_OP, EP_TIME, EP_EDGE_ID, EP_NAMED_ROLES };

// One --type, --combine or --dictionary.
typedef struct {
  const char *column;
  enum { EP_SETS_TYPE, EP_SETS_RULE, EP_SETS_DICTIONARY } sets;
  ep_type type;
  ep_rule rule;
  const char *source; // of --combine NAME=RULE(COL); else NULL
} ep_column_option;

static inline const char *ep_flag_of(const ep_column_option *option) {
  return option->sets == EP_SETS_TYPE ? "--type" : option->sets == EP_SETS_RULE ? "--combine" : "--dictionary";
}

typedef struct {
  const char *roles[EP_NAMED_ROLES]; // a name, or a position from 1
  ep_names columns, keep, null_words;
  ep_names renamed, new_names; // of --rename
  const ep_column_option *column_options;
  uint64_t column_option_count;
  const char *count, *time_unit, *time_format, *encoding, *expire, *max_leap, *since, *until;
  ep_order order;
  ep_rule usual_rule; // --combine RULE
  enum { EP_LATE_UNSAID, EP_LATE_FAILS, EP_LATE_IS_DROPPED } late;
  ep_ids ids;
  const char *prefixes[2];   // of src and dst
  ep_syntax syntax;          // its delimiter may be unsaid
  const char *comment_marks; // one character, or none
  uint64_t skip_lines;
  ep_header_choice header;
  uint8_t decimal_mark;
  bool has_keep, has_usual_rule, has_quote, has_escape;
  bool undirected, directed, parallel, no_final_newline, is_growing, union_columns, debezium;

  const char *vertex_id, *vertex_op;
  ep_names vertex_keep;
  bool has_vertex_keep;
  bool is_for_vertices; // these are the options as they hold for a table of vertices
  ep_names attributes;  // that the vertices have so far, which a column's option may name too
} ep_input_options;

// With a comma, unless a delimiter was given.
static inline ep_syntax ep_given_syntax(const ep_input_options *options) {
  ep_syntax syntax = options->syntax;
  if (!syntax.delimiter) syntax.delimiter = ',';
  if (!options->has_quote) syntax.quote = '"';
  return syntax;
}

// As they hold for a table of vertices, whose id has the role of src. Lists that differ are in host scratch.
ep_status ep_options_for_vertices(ep_device *device, const ep_input_options *options, ep_input_options *for_vertices);
bool ep_names_vertex_id(const ep_input_options *options, const char *name);
static inline const char *ep_keep_flag(const ep_input_options *options) {
  return options->is_for_vertices ? "--vertex-keep" : "--keep";
}

// What --rename makes of a name.
const char *ep_rename_field(const ep_input_options *options, const char *name);
// Whether --keep, a role or an option for a column names it.
bool ep_is_named_by_options(const ep_input_options *options, const char *name);

// Options that name columns wait in a snapshot until an input has shown any.
bool ep_has_column_options(const ep_input_options *options);
// Only those options.
ep_input_options ep_column_options_of(const ep_input_options *options);
// Adds the waiting options to those of this run, which win.
ep_status ep_add_waiting_options(ep_device *device, const ep_input_options *waiting, ep_input_options *options);
