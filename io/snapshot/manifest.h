// All that graph.h5 says about a snapshot besides its arrays. It lives in the device's lasting memory.
#pragma once

#include "io/snapshot/applied.h"
#include "io/snapshot/layout.h"
#include "io/snapshot/results.h"
#include "io/snapshot/resume.h"
#include "kernels/stats/stats.h"

enum { EP_FORMAT_VERSION = 2 };

// An array is one piece in graph.h5, or one piece in each shard; the ids have one in each id file before those.
typedef struct {
  const char *path;
  ep_element element;
  uint64_t pieces;
  uint64_t *starts; // pieces + 1
  uint64_t *hashes;
} ep_array_entry;

static inline uint64_t ep_array_length(const ep_array_entry *array) {
  return array->starts[array->pieces];
}

typedef struct {
  ep_stats *shards;
  ep_stats whole;
  ep_stats loops;          // of an undirected graph
  ep_text least, greatest; // for strings
  uint64_t runs;           // of equal codes, for a dictionary
} ep_column_summary;

typedef struct {
  ep_names files, groups; // a group is "" unless shards share a file
  uint64_t *first_keys, *edges, *vertices, *hashes;
} ep_shard_table;

typedef struct {
  ep_names names;
  uint64_t *identities;
  uint64_t digest; // of their vertices
} ep_id_files;

// A snapshot's place among the writes to its folder. All zero if it doesn't say.
typedef struct {
  uint64_t number, previous; // counted from 1
  uint64_t kept_versions;
  uint64_t line_start;   // the last write that did not continue the one before it, which may so have other ids; or 0
  uint64_t last_erasure; // the last write that erased; no earlier one may be kept
} ep_lineage;

typedef struct {
  uint64_t version; // of the format that it was read from
  ep_schema schema;
  ep_schema attributes; // of the vertices; only its columns count
  uint64_t vertices, edges, digest;
  uint64_t erased, vertex_deletes;                     // vertices without an id, and the rows that have asked for that
  uint64_t loops;                                      // of an undirected graph. Format 1 says nothing about them
  uint64_t inserts, deletes, rejected, late, left_out; // over all runs
  uint64_t watermark;                                  // an order key of the time column
  uint64_t oldest_time;                                // the same, in the last input that had times; or 0
  ep_results results;
  ep_run_record run;
  ep_resume_point resume; // in a checkpoint
  const char *token;      // in the names of this generation's files
  ep_lineage lineage;
  ep_codec codec;
  ep_applied_inputs inputs, vertex_inputs;
  ep_shard_table shards;
  ep_id_files id_files;
  ep_array_entry *arrays;
  uint64_t array_count;
  ep_column_summary *summaries, *attribute_summaries; // per column
} ep_manifest;

// Where a column is given by its number, the vertices' attributes follow the edges' columns.
static inline uint32_t ep_all_columns(const ep_manifest *m) {
  return m->schema.column_count + m->attributes.column_count;
}
static inline bool ep_is_attribute(const ep_manifest *m, uint32_t c) {
  return c >= m->schema.column_count;
}
static inline ep_column_spec *ep_spec_of(const ep_manifest *m, uint32_t c) {
  return ep_is_attribute(m, c) ? &m->attributes.columns[c - m->schema.column_count] : &m->schema.columns[c];
}
static inline ep_column_summary *ep_summary_of(const ep_manifest *m, uint32_t c) {
  return ep_is_attribute(m, c) ? &m->attribute_summaries[c - m->schema.column_count] : &m->summaries[c];
}
static inline const ep_column_homes *ep_homes_of(const ep_manifest *m, uint32_t c) {
  return ep_is_attribute(m, c) ? &ep_attribute_homes : &ep_edge_homes;
}
// The path of a member of the column's own group.
static inline ep_path ep_path_of(const ep_manifest *m, uint32_t c, const char *member) {
  return ep_column_path(ep_homes_of(m, c)->columns, ep_spec_of(m, c)->name, member);
}

// Each goes through graph.h5 once; the result is the file's status.
ep_status ep_write_manifest(ep_device *device, ep_h5 *h5, ep_manifest *manifest);
ep_status ep_read_manifest(ep_device *device, ep_h5 *h5, ep_manifest *manifest);
// The token of the snapshot whose index is at `path`, or "" if it can't be told.
const char *ep_peek_token(ep_device *device, const char *path);
ep_status ep_peek_lineage(ep_device *device, const char *path, const char **token, ep_lineage *lineage);
bool ep_peek_is_checkpoint(ep_device *device, const char *path);

// NULL if the snapshot has no such array.
const ep_array_entry *ep_listed_array(const ep_manifest *manifest, const char *path);
uint64_t ep_history_length(const ep_manifest *manifest);
uint64_t ep_trace_length(const ep_manifest *manifest);

// An undirected edge is stored both ways, and a loop once.
static inline uint64_t ep_edges_once(const ep_manifest *m) {
  return m->schema.undirected ? (m->edges + m->loops) / 2 : m->edges;
}
bool ep_is_single_file(const ep_manifest *manifest);
// The watermark, as a cell of the time column's type. False if there is none yet.
bool ep_find_watermark(const ep_manifest *manifest, ep_type *type, uint64_t *cell);

// A statistic as a cell of `type`. False if it is absent.
bool ep_stats_bound(ep_type type, const ep_stats *stats, bool greatest, uint64_t *cell);
bool ep_stats_sum(ep_type column, const ep_stats *stats, ep_type *type, uint64_t *cell);
