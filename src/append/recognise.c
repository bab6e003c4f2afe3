#include "src/append/recognise.h"

#include "io/system/signals.h"

typedef struct {
  ep_reader reader;
  const ep_applied_inputs *applied;
  const char *path;
  uint64_t *candidates, count;
  uint64_t *begins_with; // for each of them
} comparison;

// Format 1 has only the size on disk, which for a plain file is that of its text.
static uint64_t length_of(const comparison *c, uint64_t candidate) {
  const uint64_t k = c->candidates[candidate];
  return c->applied->reaches[k].start ? c->applied->reaches[k].text_bytes : c->applied->sizes[k];
}

// Even those that are no columns by default may be the graph's.
static uint64_t hash_partitions(const char *name) {
  return ep_hash_partitions((ep_named_input){.name = name});
}

// Its head rules out nearly all, so that a new file is read only once.
static ep_status choose_candidates(comparison *c, const bool *claimed) {
  ep_device *device = c->reader.comm->device;
  const ep_applied_inputs *applied = c->applied;
  const ep_input_facts *facts = &c->reader.input.facts;
  const uint64_t partitions = hash_partitions(c->reader.named.name);
  uint64_t starts[EP_START_BYTES + 1] = {0}; // by length
  EP_TRY(EP_HOST_SCRATCH(device, c->candidates, applied->names.count));
  for (uint64_t k = 0; k < applied->names.count; k++) {
    if (claimed[k]) continue;
    const uint64_t start = applied->reaches[k].start, length = ep_min(applied->reaches[k].text_bytes, EP_START_BYTES);
    if (!starts[length] && length <= facts->head_size)
      starts[length] = ep_hash_start(c->reader.buffers->head.data, length);
    const bool is_alike = start ? facts->is_text && start == starts[length]
                                : facts->size == applied->sizes[k] || (facts->is_text && !applied->marks[k].rows);
    if (is_alike && hash_partitions(applied->names.items[k]) == partitions) c->candidates[c->count++] = k;
  }
  EP_TRY(EP_HOST_SCRATCH(device, c->begins_with, c->count));
  memset(c->begins_with, 0, c->count * sizeof *c->begins_with);
  return EP_OK;
}

// With those that end in this rank's split.
static ep_status compare_split(comparison *c) {
  ep_reader *r = &c->reader;
  const ep_input_format *format = r->input.format;
  const uint64_t begin = r->dialect.data_offset + r->block.offset;
  uint64_t *lengths, *ending, *fingerprints, count = 0;
  EP_TRY(EP_HOST_SCRATCH(r->comm->device, lengths, c->count));
  EP_TRY(EP_HOST_SCRATCH(r->comm->device, ending, c->count));
  for (uint64_t k = 0; k < c->count; k++) {
    ending[count] = k;
    lengths[count] = length_of(c, k) - begin;
    count += length_of(c, k) > begin && lengths[count] <= r->block.length && ep_had_rows(c->applied, c->candidates[k]);
  }
  if (count) EP_TRY(format->fingerprint_starts(&r->input, lengths, count, &fingerprints));
  for (uint64_t k = 0; k < count; k++) {
    ep_text_place place;
    if (r->block.fingerprint_before + fingerprints[k] != c->applied->fingerprints[c->candidates[ending[k]]]) continue;
    EP_TRY(format->find_place(&r->input, lengths[k], &place));
    c->begins_with[ending[k]] = place.is_at_line_end;
  }
  return EP_OK;
}

// The longest, and among equals the last that had this path.
static void choose_match(const comparison *c, const ep_input_summary *whole, ep_recognition *found) {
  uint64_t best = 0;
  for (uint64_t k = 0; k < c->count; k++) {
    const uint64_t input = c->candidates[k], fingerprint = c->applied->fingerprints[input];
    const bool is_whole = fingerprint == whole->fingerprint || fingerprint == whole->fingerprint_as_text;
    const uint64_t length = is_whole ? whole->reach.text_bytes : length_of(c, k),
                   merit = 1 + 2 * length + (strcmp(c->applied->paths[input], c->path) == 0);
    if ((!is_whole && !c->begins_with[k]) || merit < best) continue;
    best = merit;
    found->applied = input + 1;
    found->has_more = !is_whole;
    found->text_bytes = length;
    found->start = whole->reach.start ? ep_hash_start(c->reader.buffers->head.data, length) : 0;
  }
}

static ep_status compare(comparison *c, const ep_schema *schema, ep_recognition *found) {
  ep_reader *r = &c->reader;
  ep_input_summary whole;
  EP_TRY(ep_reader_open_as(r, schema, r->named));
  const ep_scratch_mark mark = ep_mark_scratch(r->comm->device);
  while (!r->ended && !r->stopped) {
    EP_TRY(ep_reader_scan(r));
    if (!r->stopped && r->input.facts.is_text) EP_TRY(compare_split(c));
    ep_rewind_scratch(r->comm->device, mark);
  }
  if (r->stopped) return ep_stopped(&r->job->error);
  EP_TRY(ep_reduce(r->comm, c->begins_with, c->count, EP_REDUCE_OR));
  EP_TRY(ep_summarize_input(r, c->applied, 0, &whole));
  choose_match(c, &whole, found);
  return EP_OK;
}

// Half a line could sway the dialect, so it is left out unless it may have been applied.
static uint64_t count_bytes_to_compare(const comparison *c, const ep_recognition *found) {
  bool is_cut = found->ends_in_line;
  for (uint64_t k = 0; k < c->count; k++)
    is_cut &= length_of(c, k) <= found->whole_lines || length_of(c, k) > found->extent.file_bytes;
  return is_cut ? found->whole_lines : found->extent.file_bytes;
}

static ep_status recognise(comparison *c, const ep_replay *replay, uint64_t input, const bool *claimed,
                           ep_recognition *found) {
  ep_reader *r = &c->reader;
  const ep_status peeked = ep_reader_peek(r, ep_input_at(&replay->inputs, input));
  const ep_input_facts facts = r->input.facts;
  ep_reader_close(r);
  EP_TRY(peeked);
  if (r->stopped) return ep_stopped(&r->job->error);
  r->extent.cuts_file = facts.is_text;
  r->extent.file_bytes = facts.size;
  *found = (ep_recognition){.ends_in_line = facts.sliceable && facts.whole_lines < facts.size,
                            .whole_lines = facts.whole_lines,
                            .extent = r->extent};
  EP_TRY(choose_candidates(c, claimed));
  r->extent.file_bytes = count_bytes_to_compare(c, found);
  if (!c->count || (found->ends_in_line && !r->extent.file_bytes)) return EP_OK;
  const bool is_cut = r->extent.file_bytes < facts.size;
  const ep_status compared = compare(c, &replay->schema, found);
  found->has_more |= is_cut;
  found->extent.first_offset = r->at.offset;
  found->extent.first_fingerprint = r->at.fingerprint;
  ep_reader_close(r);
  return compared;
}

ep_status ep_recognise_input(ep_replay *replay, uint64_t input, const ep_applied_inputs *applied, const bool *claimed,
                             ep_recognition *found) {
  const ep_scratch_mark mark = ep_mark_scratch(&replay->job->device);
  comparison c = {.reader = ep_reader_beside(&replay->reader),
                  .applied = applied,
                  .path = replay->inputs.record.paths.items[input]};
  EP_TRY(recognise(&c, replay, input, claimed, found));
  ep_rewind_scratch(&replay->job->device, mark);
  return EP_OK;
}
