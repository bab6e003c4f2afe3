// What a snapshot records of the run that wrote it, and a checkpoint of where that run stands.
#pragma once

#include "io/hdf5/small_values.h"
#include "io/input/cursor.h"
#include "io/schema/schema.h"
#include "kernels/parse/survey.h"

typedef struct {
  uint64_t inserts, deletes, left_out, rejected;
} ep_input_counts;

// A run's inputs are its list of vertices, if it has one, and then its logs.
typedef struct {
  uint64_t rules; // a hash of the options that shape the result; 0 if nothing is on record
  uint64_t base;  // a hash of the snapshot that it continued
  uint64_t input_count;
  uint64_t *sizes, *stamps; // as the file system gave them; 0 for a pipe
  uint64_t *fingerprints;   // of the inputs that have been read
  ep_input_counts *counts;  // of the same
  ep_names paths;           // absolute; none in format 1
} ep_run_record;

typedef struct {
  uint64_t input, events; // which input, and its events so far
  ep_input_position position;
  uint64_t rejected_hash; // of the list of bad rows; 0 if there is none
  bool has_given_rows, continuing, inherited_ids;
  uint64_t furthest_input, kinds_of_text; // as the run and the reader have them

  // What the current input has shown so far.
  ep_survey survey;
  ep_field_looks *looks;
  uint64_t field_count, grown_from, sightings;
  const char *stale; // the words for its first event that came out of order, or ""

  uint64_t *columns; // what a snapshot's schema leaves out, a word each
} ep_resume_point;

uint64_t ep_pack_column_state(const ep_column_spec *column, bool overflowed);
void ep_unpack_column_state(uint64_t word, ep_column_spec *column, bool *overflowed);

// A hash of the options that decide how inputs are read and merged.
uint64_t ep_hash_reading(const ep_input_options *options);
uint64_t ep_hash_period(const ep_input_options *options, uint64_t hash);
// A hash of the rules that a snapshot hands on.
uint64_t ep_hash_schema(const ep_schema *schema);
// Chains onto `hash`. The text may be NULL.
uint64_t ep_hash_option(const char *text, uint64_t hash);

void ep_visit_run(ep_fields *f, uint64_t version, ep_run_record *run);
// A point without `columns` is none.
void ep_visit_resume_point(ep_fields *f, uint64_t version, uint32_t column_count, ep_resume_point *point);
