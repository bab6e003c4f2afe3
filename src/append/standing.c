#include "src/append/standing.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/input/formats/open.h"
#include "io/system/stamp.h"
#include "src/append/names.h"

typedef struct {
  uint64_t key, applied;
} entry;

static int compare_entries(const void *left, const void *right) {
  const entry *a = left, *b = right;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                          : (a->applied > b->applied) - (a->applied < b->applied);
}

// The applied inputs, in the order of one of their hashes.
typedef struct {
  uint64_t *keys, *applied, count;
} hash_index;

static ep_status make_index(ep_device *device, const uint64_t *hashes, uint64_t count, hash_index *index) {
  entry *entries;
  EP_TRY(EP_HOST_SCRATCH(device, entries, index->count = count));
  EP_TRY(EP_HOST_SCRATCH(device, index->keys, count));
  EP_TRY(EP_HOST_SCRATCH(device, index->applied, count));
  for (uint64_t k = 0; k < count; k++) entries[k] = (entry){hashes[k], k};
  qsort(entries, count, sizeof *entries, compare_entries);
  for (uint64_t k = 0; k < count; k++) {
    index->keys[k] = entries[k].key;
    index->applied[k] = entries[k].applied;
  }
  return EP_OK;
}

static void claim(ep_standings *s, uint64_t input, uint64_t k) {
  s->unclaimed -= !s->claimed[k];
  s->claimed[k] = true;
  s->applied->paths[k] = s->replay->inputs.record.paths.items[input];
}

// Several runs may each have applied a period of one log. Those that are `alike` are claimed together.
static void judge_periods(ep_standings *s, uint64_t input, const hash_index *alike, uint64_t key) {
  const ep_applied_inputs *applied = s->applied;
  ep_standing *log = &s->logs[input];
  const uint64_t match = log->found.applied - 1, period = ep_hash_period(&s->replay->reading, 0);
  uint64_t events = 0;
  bool has_this_period = false;
  for (uint64_t at = ep_lower_bound(alike->keys, 0, alike->count, key); at < alike->count && alike->keys[at] == key;
       at++) {
    const uint64_t k = alike->applied[at];
    if (k != match && (s->claimed[k] || !applied->periods[k].left_out)) continue;
    claim(s, input, k);
    events += applied->events[k];
    has_this_period |= applied->reaches[k].period == period;
  }
  if (!has_this_period && events < applied->events[match] + applied->periods[match].left_out)
    log->is = EP_LOG_OF_OTHER_TIMES;
  else
    log->is = log->found.has_more ? EP_GROWN_LOG : EP_APPLIED_LOG;
}

static void find_untouched(ep_standings *s, const hash_index *identities, uint64_t input) {
  const uint64_t identity = s->replay->inputs.origins[input].identity,
                 first = ep_lower_bound(identities->keys, 0, identities->count, identity);
  uint64_t end = first;
  while (identity && end < identities->count && identities->keys[end] == identity) end++;
  if (end == first || s->claimed[identities->applied[first]]) return;
  s->logs[input].found.applied = identities->applied[end - 1] + 1;
  judge_periods(s, input, identities, identity);
  for (uint64_t at = first; at < end; at++) claim(s, input, identities->applied[at]);
}

// A file whose path another applied file has taken is gone, and a new one with its rows is not it.
static ep_status retire_replaced(ep_standings *s) {
  ep_device *device = &s->replay->job->device;
  const ep_applied_inputs *applied = s->applied;
  uint64_t *hashes;
  hash_index paths;
  EP_TRY(EP_HOST_SCRATCH(device, hashes, applied->names.count));
  for (uint64_t k = 0; k < applied->names.count; k++) hashes[k] = ep_hash_option(applied->paths[k], 0);
  EP_TRY(make_index(device, hashes, applied->names.count, &paths));
  for (uint64_t at = 0; at + 1 < paths.count; at++) {
    const uint64_t k = paths.applied[at];
    if (paths.keys[at] != paths.keys[at + 1] || s->claimed[k] || applied->periods[k].left_out) continue;
    s->claimed[k] = true;
    s->unclaimed--;
  }
  return EP_OK;
}

static bool has_inode_of(const ep_standings *s, uint64_t input, uint64_t k) {
  return s->applied->reaches[k].birth && s->applied->reaches[k].birth == s->replay->inputs.origins[input].birth;
}

// A new log may begin as a short one did by chance. It has grown from that if it is the same file, has its name or a
// longer one, or has left that name to another. Where each night's file takes the name, that says nothing.
static bool may_have_grown(const ep_standings *s, uint64_t input, uint64_t k) {
  const ep_input_list *inputs = &s->replay->inputs;
  const char *path = s->applied->paths[k], *name = basename(path);
  if (s->applied->marks[k].rows >= EP_END_ROWS || has_inode_of(s, input, k)) return true;
  if (s->replay->options->applies_changed && inputs->origins[input].birth && !ep_is_list(inputs, input) &&
      strcmp(inputs->record.paths.items[input], path) == 0)
    return false;
  return strncmp(basename(inputs->record.paths.items[input]), name, strlen(name)) == 0 ||
         ep_find_name(inputs->record.paths, path) >= 0;
}

static bool were_written_together(const char *a, const char *b) {
  ep_stamp stamps[2] = {0};
  ep_add_to_stamp(a, &stamps[0]);
  ep_add_to_stamp(b, &stamps[1]);
  return stamps[0].written == stamps[1].written;
}

// A later day may bring the same rows again, as when an edge or a state comes back. Its file has a name of its own, or
// is short and next in a series, where a copy keeps the name. The last table is all the same either way. Not
// collective.
static bool may_be_another_day(const ep_standings *s, uint64_t input, uint64_t k) {
  const ep_applied_inputs *applied = s->applied;
  const char *old = applied->paths[k], *new = s->replay->inputs.record.paths.items[input];
  const bool is_table = ep_is_list(&s->replay->inputs, input);
  ep_input_probe probe;
  if (has_inode_of(s, input, k) || strcmp(old, new) == 0 || !ep_had_rows(applied, k) ||
      (is_table && k + 1 == applied->names.count))
    return false;
  const bool is_in_series = applied->marks[k].rows < EP_END_ROWS && ep_differ_only_in_digits(old, new),
             is_renamed = !ep_share_stem(basename(old), basename(new));
  if (is_renamed && is_table) return true;
  if (access(old, F_OK) != 0) return is_renamed && is_in_series;
  return (is_renamed || (is_in_series && !were_written_together(old, new))) &&
         ep_probe_input(&s->replay->job->device, (ep_named_input){.name = old}, &probe) == EP_OK &&
         probe.identity == applied->identities[k];
}

// A log then meets the stop for applied rows. A table is applied again, unless it might erase an id that has come back.
static ep_status tell_day_from_copy(ep_standings *s, uint64_t input) {
  ep_recognition *found = &s->logs[input].found;
  ep_job *job = s->replay->job;
  const uint64_t k = found->applied - 1;
  bool is_another = job->comm.rank == 0 && may_be_another_day(s, input, k);
  EP_TRY(ep_broadcast(&job->comm, &is_another, sizeof is_another));
  if (is_another) found->applied = 0;
  if (!is_another || !ep_is_list(&s->replay->inputs, input) || !s->replay->earlier->vertex_deletes) return EP_OK;
  return EP_FAIL(&job->error,
                 "%s has the rows of %s, which has been applied; if it is a copy, leave it out, and if it is a later "
                 "day's table, apply it with --from in place of --append",
                 s->replay->inputs.names.items[input], s->applied->names.items[k]);
}

ep_status ep_open_log(ep_standings *s, uint64_t input) {
  ep_standing *log = &s->logs[input];
  if (log->has_been_opened || !s->replay->inputs.record.stamps[input]) return EP_OK;
  log->has_been_opened = true;
  return ep_recognise_input(s->replay, input, s->applied, s->claimed, &log->found);
}

static ep_status find_touched(ep_standings *s, const hash_index *fingerprints, uint64_t input) {
  ep_recognition *found = &s->logs[input].found;
  EP_TRY(ep_open_log(s, input));
  if (found->applied && found->has_more && !may_have_grown(s, input, found->applied - 1)) found->applied = 0;
  if (found->applied) EP_TRY(tell_day_from_copy(s, input));
  if (!found->applied) return EP_OK;
  const uint64_t k = found->applied - 1;
  judge_periods(s, input, fingerprints, s->applied->fingerprints[k]);
  ep_applied_reach *reach = &s->applied->reaches[k];
  reach->text_bytes = found->text_bytes;
  reach->start = found->start;
  reach->birth = s->replay->inputs.origins[input].birth;
  if (!found->has_more) s->applied->identities[k] = s->replay->inputs.origins[input].identity;
  return EP_OK;
}

ep_status ep_find_standings(ep_replay *replay, ep_range chosen, ep_applied_inputs *applied, ep_standings *s) {
  ep_device *device = &replay->job->device;
  const ep_input_list *inputs = &replay->inputs;
  const uint64_t count = applied->names.count;
  hash_index identities, fingerprints;
  *s = (ep_standings){.replay = replay, .applied = applied, .unclaimed = count};
  EP_TRY(EP_HOST_SCRATCH(device, s->logs, inputs->names.count));
  EP_TRY(EP_HOST_SCRATCH(device, s->claimed, count));
  memset(s->logs, 0, inputs->names.count * sizeof *s->logs);
  for (uint64_t k = 0; k < count; k++) s->unclaimed -= s->claimed[k] = applied->reaches[k].has_grown;
  EP_TRY(make_index(device, applied->identities, count, &identities));
  EP_TRY(make_index(device, applied->fingerprints, count, &fingerprints));
  for (uint64_t k = chosen.first; k < chosen.first + chosen.count; k++) find_untouched(s, &identities, k);
  EP_TRY(retire_replaced(s));
  for (uint64_t k = chosen.first; k < chosen.first + chosen.count && s->unclaimed;
       k++) // a snapshot's ids leave no fingerprint
    if (s->logs[k].is == EP_NEW_LOG && !(inputs->origins[k].is_folder && ep_is_list(inputs, k)))
      EP_TRY(find_touched(s, &fingerprints, k));
  return EP_OK;
}
