#include "io/snapshot/applied.h"

#include <sys/stat.h>

#include "io/input/formats/open.h"
#include "io/snapshot/layout.h"
#include "io/system/access.h"

enum { SLOTS_PER_INPUT = 12 }; // for six hashes

static uint64_t *find_known(const ep_applied_inputs *inputs, uint64_t hash) {
  uint64_t slot = ep_hash_word(hash | 1, 0);
  while (inputs->known[slot &= inputs->known_mask] && inputs->known[slot] != (hash | 1)) slot++;
  return &inputs->known[slot];
}

void ep_index_applied(ep_applied_inputs *inputs, uint64_t k) {
  const ep_row_marks marks = inputs->marks[k];
  const uint64_t hashes[] = {marks.whole,
                             marks.first,
                             marks.last,
                             inputs->identities[k],
                             inputs->reaches[k].outline[0],
                             inputs->reaches[k].outline[1]};
  for (size_t h = 0; h < sizeof hashes / sizeof *hashes; h++) *find_known(inputs, hashes[h]) = hashes[h] | 1;
  inputs->has_format_1 |= ep_is_known_by_bytes_alone(inputs, k);
}

static void copy_entry(const ep_applied_inputs *from, uint64_t k, ep_applied_inputs *to, uint64_t at) {
  to->names.items[at] = from->names.items[k];
  to->paths[at] = from->paths[k];
  to->sizes[at] = from->sizes[k];
  to->fingerprints[at] = from->fingerprints[k];
  to->events[at] = from->events[k];
  to->identities[at] = from->identities[k];
  to->marks[at] = from->marks[k];
  to->periods[at] = from->periods[k];
  to->reaches[at] = from->reaches[k];
  ep_index_applied(to, at);
}

ep_status ep_copy_applied(ep_device *device, const ep_applied_inputs *from, uint64_t more, ep_applied_inputs *to) {
  const uint64_t count = to->names.count = from->names.count, room = count + more;
  EP_TRY(EP_LASTING(device, to->names.items, room));
  EP_TRY(EP_LASTING(device, to->paths, room));
  EP_TRY(EP_LASTING(device, to->sizes, room));
  EP_TRY(EP_LASTING(device, to->fingerprints, room));
  EP_TRY(EP_LASTING(device, to->events, room));
  EP_TRY(EP_LASTING(device, to->identities, room));
  EP_TRY(EP_LASTING(device, to->marks, room));
  EP_TRY(EP_LASTING(device, to->periods, room));
  EP_TRY(EP_LASTING(device, to->reaches, room));
  to->known_mask = ep_low_bits(ep_bit_width(SLOTS_PER_INPUT * room));
  to->has_format_1 = false;
  EP_TRY(EP_LASTING(device, to->known, to->known_mask + 1));
  for (uint64_t k = 0; k < count; k++) copy_entry(from, k, to, k);
  return EP_OK;
}

static bool are_apart(ep_applied_period a, ep_applied_period b) {
  return (a.left_out || b.left_out) && a.newest && b.newest && (a.newest < b.oldest || b.newest < a.oldest);
}

static bool share_rows(const ep_applied_inputs *a, uint64_t k, const ep_applied_inputs *b, uint64_t j) {
  const ep_row_marks x = a->marks[k], y = b->marks[j];
  if (!a->events[k] || !b->events[j] || are_apart(a->periods[k], b->periods[j])) return false;
  if (!x.rows || !y.rows) return a->fingerprints[k] == b->fingerprints[j];
  return x.whole == y.whole || x.first == y.first || x.last == y.last;
}

bool ep_has_applied(const ep_applied_inputs *inputs, const ep_applied_inputs *other, uint64_t j) {
  const ep_row_marks marks = other->marks[j];
  if (marks.rows && !inputs->has_format_1 && !*find_known(inputs, marks.first) && !*find_known(inputs, marks.last))
    return false;
  for (uint64_t k = 0; k < inputs->names.count; k++)
    if (share_rows(inputs, k, other, j)) return true;
  return false;
}

ep_status ep_adopt_applied(ep_device *device, const ep_applied_inputs *other, const char *owner, uint64_t more,
                           ep_applied_inputs *inputs) {
  const ep_applied_inputs had = *inputs;
  EP_TRY(ep_copy_applied(device, &had, other->names.count + more, inputs));
  for (uint64_t j = 0; j < other->names.count; j++) {
    const uint64_t k = inputs->names.count;
    if (!other->events[j]) continue;
    copy_entry(other, j, inputs, inputs->names.count++);
    inputs->paths[k] = "";
    inputs->identities[k] = inputs->reaches[k].birth = 0;
    EP_TRY(ep_lasting_text(device, &inputs->names.items[k], "%s in %s", other->names.items[j], owner));
  }
  return EP_OK;
}

ep_row_marks ep_mark_rows(const ep_survey *s) {
  const uint64_t count = ep_min(s->rows, EP_END_ROWS);
  return (ep_row_marks){s->rows, s->fingerprint, ep_fingerprint_of(s->first, count), ep_fingerprint_of(s->last, count)};
}

ep_likeness ep_compare_input(const ep_applied_inputs *inputs, uint64_t k, const ep_survey *survey, ep_row_marks marks,
                             uint64_t byte_fingerprint) {
  const ep_row_marks old = inputs->marks[k];
  if (!inputs->events[k] || survey->inserts + survey->deletes == 0) return EP_UNLIKE;
  if (!old.rows) return inputs->fingerprints[k] == byte_fingerprint ? EP_SAME_ROWS : EP_UNLIKE;
  if (old.rows == marks.rows && old.whole == marks.whole) return EP_SAME_ROWS;
  if (old.rows < EP_END_ROWS)
    return marks.rows > old.rows && ep_fingerprint_of(survey->first, old.rows) == old.whole ? EP_HAS_GROWN : EP_UNLIKE;
  if (marks.rows < EP_END_ROWS) return EP_UNLIKE;
  return old.first == marks.first ? EP_STARTS_ALIKE : old.last == marks.last ? EP_ENDS_ALIKE : EP_UNLIKE;
}

void ep_outline_rows(const ep_survey *s, const char *name, uint64_t *outline) {
  name = basename(name);
  const uint64_t seed = ep_hash_bytes((const uint8_t *)name, strcspn(name, "."), s->rows);
  outline[0] = s->rows > 1 ? ep_hash_word(s->first[0], seed) : 0;
  outline[1] = s->rows > 1 ? ep_hash_word(s->last[ep_min(s->rows, EP_END_ROWS) - 1], ~seed) : 0;
}

bool ep_share_outline(const ep_applied_inputs *inputs, uint64_t k, const uint64_t *outline) {
  return *outline && (inputs->reaches[k].outline[0] == outline[0] || inputs->reaches[k].outline[1] == outline[1]);
}

bool ep_may_be_applied(const ep_applied_inputs *inputs, const ep_survey *survey, ep_row_marks marks, uint64_t identity,
                       const uint64_t *outline) {
  bool may = inputs->has_format_1 || *find_known(inputs, marks.whole) || *find_known(inputs, marks.last) ||
             (identity && *find_known(inputs, identity)) ||
             (*outline && (*find_known(inputs, outline[0]) || *find_known(inputs, outline[1])));
  for (uint64_t row = 0, start = 0; !may && row < ep_min(marks.rows, EP_END_ROWS); row++)
    may = *find_known(inputs, start += survey->first[row] * ep_weight_of_row(row));
  return may;
}

bool ep_are_other_times(const ep_applied_inputs *inputs, uint64_t k, const ep_survey *survey) {
  return survey->inverted_oldest &&
         are_apart(inputs->periods[k], (ep_applied_period){~survey->inverted_oldest, survey->newest, survey->left_out});
}

// A log that has been moved, or whose folder format 1 didn't record, is known by its file name and its size.
ep_status ep_find_replaced_input(ep_device *device, const ep_applied_inputs *inputs, const char *output,
                                 const char **name) {
  struct stat facts;
  bool would = false;
  if (stat(output, &facts) != 0 || !S_ISREG(facts.st_mode)) return EP_OK;
  for (uint64_t k = 0; k < inputs->names.count && !would; k++) {
    if (ep_names_a_descriptor(inputs->paths[k])) continue;
    EP_TRY(ep_would_replace_input(device, output, inputs->paths[k], &would));
    would |= strcmp(basename(output), basename(inputs->paths[k])) == 0 && (uint64_t)facts.st_size == inputs->sizes[k];
    if (would) *name = inputs->names.items[k];
  }
  return EP_OK;
}

void ep_visit_applied(ep_fields *f, const char *group, uint64_t version, ep_applied_inputs *inputs) {
  ep_field_names(f, ep_member_path(group, "/name").text, &inputs->names);
  const uint64_t count = inputs->names.count;
  ep_field_table(f, ep_member_path(group, "/size").text, H5T_NATIVE_INT64, count, 1, &inputs->sizes);
  ep_field_table(f, ep_member_path(group, "/fingerprint").text, H5T_NATIVE_UINT64, count, 1, &inputs->fingerprints);
  ep_field_table(f, ep_member_path(group, "/events").text, H5T_NATIVE_INT64, count, 1, &inputs->events);
  uint64_t *periods = (uint64_t *)inputs->periods, *reaches = (uint64_t *)inputs->reaches;
  ep_field_optional_table(f, ep_member_path(group, "/period").text, count, sizeof(ep_applied_period) / sizeof *periods,
                          &periods);
  ep_field_optional_table(f, ep_member_path(group, "/identity").text, count, 1, &inputs->identities);
  ep_field_optional_table(f, ep_member_path(group, "/reach").text, count, sizeof(ep_applied_reach) / sizeof *reaches,
                          &reaches);
  inputs->periods = (ep_applied_period *)periods;
  inputs->reaches = (ep_applied_reach *)reaches;
  if (version == 1) {
    inputs->paths = inputs->names.items;
    (void)EP_FIELD_ROOM(f, inputs->marks, count);
    return;
  }
  ep_names paths = {inputs->paths, f->h5->writing ? count : 0};
  uint64_t *words = (uint64_t *)inputs->marks;
  ep_field_names(f, ep_member_path(group, "/path").text, &paths);
  if (paths.count != count) ep_h5_damaged(f->h5, ep_member_path(group, "/path").text, "its length is wrong");
  ep_field_table(f, ep_member_path(group, "/rows").text, H5T_NATIVE_UINT64, count, sizeof(ep_row_marks) / sizeof *words,
                 &words);
  inputs->paths = paths.items;
  inputs->marks = (ep_row_marks *)words;
}
