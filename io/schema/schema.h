// A graph's columns and rules. Its strings and arrays are in the device's lasting memory.
#pragma once

#include "io/schema/options.h"
#include "kernels/parse/value.h"
#include "kernels/runtime/device.h"

enum { EP_MAX_NAME_BYTES = 1024, EP_MAX_SCALE = 18, EP_MAX_AUTOMATIC_CATEGORIES = 65536 };

typedef enum { EP_UNDECIDED, EP_PLAIN, EP_DICTIONARY } ep_encoding;

typedef struct {
  const char *name;
  const char *source; // the column whose values it folds, and whose type it has; NULL if it has its own
  ep_type type;
  ep_rule rule;
  ep_encoding encoding;
  bool declared;       // by --type, --time-unit or the input's format
  bool follows_inputs; // only Parquet has declared it, so a later input may widen it
  bool typed;          // false while every value has been null; the type is then bool
  bool inherited;      // from a snapshot, and not confirmed by --type
  bool has_own_rule;   // else its rule follows its type and the schema's choices
  bool repeated;       // an insert has brought the value that its edge had, which a sum would have added
  bool filled;         // or one for its null, which `first` would have kept
  bool changed;        // by a repeated insert, so its rule must stay
  // The rest is this run's, but for how a column without values has spelled its nulls.
  bool mostly_numbers; // in some input's first rows, so it may not turn into text unasked
  bool holds_ids;      // of the edges, so it is int64 or string
  bool numbers_only;   // a matrix's values
  ep_kind expiring;    // for the times of --expire, the widest kind that suits its span; else EP_BOOL
  bool refused;        // no type will do; it has one only to find the first row that shows it
  uint32_t evidence;
} ep_column_spec;

typedef struct ep_schema {
  bool settled; // some input has shown its columns
  ep_column_spec *columns;
  uint32_t column_count;
  ep_ids ids;
  bool has_ids;       // some vertex has been numbered
  bool inherited_ids; // their type comes from a snapshot, and --ids doesn't confirm it
  bool string_ids, undirected;
  bool parallel;                     // every insert is an edge of its own
  bool stays_directed;               // --directed, whatever an input declares
  const char *prefixes[2];           // of the ids of src and dst; NULL unless either was given
  uint8_t id_spellings;              // EP_INSERTED_INTEGER and EP_INSERTED_FLOAT
  bool guesses_ends;                 // nothing but their position says which columns they are
  bool drops_others;                 // --keep was given, so a later input may bring more columns
  const char *roles[EP_NAMED_ROLES]; // column names, or ""
  ep_names header, layout; // the first input's header, if it had one, and the names that its fields were given
  const char *time_unit, *time_format; // or ""
  const char *expire;                  // the span, or ""
  const char *max_leap;                // or ""
  bool drops_late;
  bool declines_op; // --op none
  ep_order order;
  ep_rule usual_rule; // for the columns that have none of their own, and can take it
  bool means_repeats; // some option has said that a pair may come again
  ep_names null_words;
  uint8_t decimal_mark, marked_delimiter; // the last mark that was given or plain to see, and its input's delimiter
  bool parts_thousands;                   // with the other mark
  ep_input_options waiting;               // those that name columns, until the schema has settled
  uint64_t matrix_rows, matrix_columns;   // as a Matrix Market file or a ds2i collection declared them
} ep_schema;

// Lists of words, in the order of their enums and ending with NULL.
extern const char *const ep_rule_names[],
    *const ep_encoding_names[], *const ep_ids_names[], *const ep_role_names[], *const ep_time_units[],
                                                                                   *const ep_order_names[];
// The word's index, or -1.
int ep_find_word(const char *const *words, const char *word);
int ep_find_name(ep_names names, const char *name);
// Which role a column's name gives it, or -1.
int ep_role_of_name(ep_text name);
bool ep_is_one_of(ep_text text, ep_names words);
ep_column_spec *ep_find_column(const ep_schema *schema, const char *name);

typedef struct {
  char text[24];
} ep_type_name;

ep_type_name ep_name_type(ep_type type);
bool ep_parse_type(const char *text, ep_type *type);
static inline bool ep_same_type(ep_type a, ep_type b) {
  return a.kind == b.kind && a.scale == b.scale;
}
// A type in a byte, for a format that declares it.
enum { EP_NO_KIND = 0xFF };
static inline uint8_t ep_pack_type(ep_type type) {
  return (uint8_t)(type.scale ? EP_STRING + type.scale : (int)type.kind);
}
static inline bool ep_unpack_type(uint8_t packed, ep_type *type) {
  if (packed != EP_NO_KIND)
    *type = packed > EP_STRING ? (ep_type){EP_DECIMAL, packed - EP_STRING} : (ep_type){packed, 0};
  return packed != EP_NO_KIND;
}
static inline bool ep_is_summable(ep_kind kind) {
  return kind != EP_BOOL && kind != EP_DATE && kind != EP_TIMESTAMP && kind != EP_STRING;
}
static inline ep_text ep_text_of(const char *string) {
  return (ep_text){(const uint8_t *)string, (uint32_t)strlen(string)};
}
static inline int ep_compare_texts(ep_text a, ep_text b) {
  return ep_compare_strings(ep_string_cell(0, a.length), a.at, ep_string_cell(0, b.length), b.at);
}

static inline bool ep_holds_times(const ep_column_spec *column) {
  return column->type.kind != EP_BOOL && column->type.kind != EP_STRING;
}
// NULL if there is none.
static inline ep_column_spec *ep_time_column(const ep_schema *schema) {
  return ep_find_column(schema, schema->roles[EP_TIME]);
}

static inline ep_column_spec *ep_edge_id_column(const ep_schema *schema) {
  return ep_find_column(schema, schema->roles[EP_EDGE_ID]);
}
static inline bool ep_has_parallel_edges(const ep_schema *schema) {
  return schema->parallel || *schema->roles[EP_EDGE_ID];
}
// Whether its values are what this rule would have given too.
static inline bool ep_may_take_rule(const ep_column_spec *column, ep_rule rule) {
  return !column->changed && !(rule == EP_SUM && column->repeated) && !(rule == EP_FIRST && column->filled);
}
// No input has its values.
static inline bool ep_is_derived(const ep_column_spec *column) {
  return column->rule == EP_COUNT || column->source;
}

static inline bool ep_has_prefixes(const ep_schema *schema) {
  return schema->prefixes[EP_SRC] && (*schema->prefixes[EP_SRC] || *schema->prefixes[EP_DST]);
}

ep_schema ep_empty_schema(void);
// Any table of vertices may add to it.
ep_schema ep_empty_attributes(void);
// With columns of its own, in host scratch. Its bytes are the same, padding and all.
ep_status ep_copy_schema(ep_device *device, const ep_schema *schema, ep_schema *copy);
static inline ep_kind ep_id_kind(const ep_schema *schema) {
  return schema->string_ids ? EP_STRING : EP_INT64;
}
static inline const char *ep_describe_ids(const ep_schema *schema) {
  return schema->ids == EP_IDS_INDEX ? "index" : schema->string_ids ? "string" : "int64";
}
void ep_list_null_words(ep_names words, ep_notation *notation);
ep_reading ep_column_reading(const ep_schema *schema, const ep_column_spec *column);
// What tells this column's values from another's in the digest.
uint64_t ep_column_seed(const ep_column_spec *column);
