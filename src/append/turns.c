#include "src/append/turns.h"

#include "io/input/formats/folders.h"
#include "src/append/names.h"
#include "src/replay/stops.h"

// The old files of a log follow it by name. Only if one has been renamed since it was applied is it sure what they are.
static uint64_t count_rotated_files(const ep_standings *s, uint64_t log) {
  const ep_input_list *inputs = &s->replay->inputs;
  const char *const *names = inputs->names.items;
  uint64_t end = log + 1;
  bool has_moved = false;
  for (; end < inputs->names.count && inputs->origins[end].follows_found && ep_rotation_mark(names[end], names[log]);
       end++) {
    const uint64_t applied = s->logs[end].found.applied;
    const char *was = applied ? s->applied->names.items[applied - 1] : names[end];
    has_moved |=
        !ep_are_alike_unpacked(was, names[end]) && (strcmp(was, names[log]) == 0 || ep_rotation_mark(was, names[log]));
  }
  return has_moved ? end - log - 1 : 0;
}

// By name, but a rotated log comes after its old files, and of those that are numbered the highest is the oldest.
static void line_up(ep_turns *t, uint64_t *line) {
  const ep_input_list *inputs = &t->standings->replay->inputs;
  for (uint64_t log = 0; log < inputs->names.count; log++) {
    const uint64_t old = count_rotated_files(t->standings, log);
    const bool are_numbered = old && ep_rotation_mark(inputs->names.items[log + 1], inputs->names.items[log]) == '.';
    for (uint64_t k = 0; k <= old; k++) {
      t->places[log + k] = log + (are_numbered || k == 0 ? old - k : k - 1);
      t->is_rotating[log + k] = old > 0;
      line[t->places[log + k]] = log + k;
    }
    log += old;
  }
}

// However a log is rotated, its name passes to the file that follows it.
static bool is_successor(const ep_turns *t, uint64_t input) {
  const ep_standings *s = t->standings;
  return ep_is_new_file(s, input) && t->latest &&
         strcmp(s->applied->names.items[t->latest - 1], s->replay->inputs.names.items[input]) == 0;
}

ep_status ep_take_turns(const ep_standings *s, ep_turns *t) {
  enum { GROWN, NEW, SUCCESSOR };
  const ep_input_list *inputs = &s->replay->inputs;
  ep_device *device = &s->replay->job->device;
  uint64_t *line;
  *t = (ep_turns){.standings = s, .latest = s->applied->names.count};
  EP_TRY(EP_HOST_SCRATCH(device, t->inputs, inputs->names.count));
  EP_TRY(EP_HOST_SCRATCH(device, t->places, inputs->names.count));
  EP_TRY(EP_HOST_SCRATCH(device, t->is_rotating, inputs->names.count));
  EP_TRY(EP_HOST_SCRATCH(device, line, inputs->names.count));
  while (t->latest && !ep_had_rows(s->applied, t->latest - 1)) t->latest--;
  line_up(t, line);
  for (int turn = GROWN; turn <= SUCCESSOR; turn++)
    for (const uint64_t *k = line + inputs->lists; k < line + inputs->names.count; k++)
      if (s->logs[*k].is != EP_APPLIED_LOG && turn == (s->logs[*k].is == EP_GROWN_LOG ? GROWN
                                                       : is_successor(t, *k)          ? SUCCESSOR
                                                                                      : NEW))
        t->inputs[t->count++] = *k;
  return EP_OK;
}

// Of those that are no longer among the inputs, only the names in the same folder or series say anything, and none
// where names are used again.
static const char *find_absent_follower(const ep_turns *t, uint64_t input) {
  const ep_standings *s = t->standings;
  const struct ep_input_origin *origin = &s->replay->inputs.origins[input];
  const char *name = s->replay->inputs.names.items[input];
  if (!s->unclaimed || s->replay->options->applies_changed || t->is_rotating[input]) return NULL;
  for (uint64_t k = s->applied->names.count; k-- > 0;) {
    const char *other = s->applied->names.items[k];
    if (!s->claimed[k] && ep_had_rows(s->applied, k) &&
        ((origin->is_found && strncmp(name, other, origin->partitions_from) == 0) ||
         ep_differ_only_in_digits(name, other)) &&
        ep_compare_naturally(name, other) < 0)
      return other;
  }
  return NULL;
}

static ep_status refuse(const ep_replay *replay, uint64_t input, const char *cause, const char *follower) {
  return EP_MISUSE(&replay->job->error,
                   "%s %s %s, which has been applied already; go back to before that with `edgepack rollback`, or %s",
                   replay->inputs.names.items[input], cause, follower, ep_advise_on_order(replay));
}

ep_status ep_refuse_late_logs(const ep_turns *t, const uint64_t *inputs, uint64_t count) {
  const ep_standings *s = t->standings;
  const ep_input_list *list = &s->replay->inputs;
  uint64_t last = UINT64_MAX; // of those that have been applied
  for (uint64_t k = list->lists; k < list->names.count; k++)
    if (s->logs[k].is != EP_NEW_LOG && ep_had_rows(s->applied, s->logs[k].found.applied - 1) &&
        (last == UINT64_MAX || t->places[k] > t->places[last]))
      last = k;
  for (uint64_t at = 0; at < count; at++) {
    const uint64_t k = inputs[at];
    if (s->logs[k].is == EP_GROWN_LOG && s->logs[k].found.applied < t->latest)
      return refuse(s->replay, k, "has grown, but came before", s->applied->names.items[t->latest - 1]);
    if (!ep_is_new_file(s, k) || is_successor(t, k)) continue;
    if (last != UINT64_MAX && t->places[k] < t->places[last])
      return refuse(s->replay, k, "is new, but comes before", list->names.items[last]);
    const bool follows_new =
        at && list->origins[k].follows_found && inputs[at - 1] + 1 == k && ep_is_new_file(s, k - 1);
    const char *follower = follows_new ? NULL : find_absent_follower(t, k);
    if (follower) return refuse(s->replay, k, "is new, but sorts before", follower);
  }
  return EP_OK;
}
