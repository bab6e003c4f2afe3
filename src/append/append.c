#include "src/append/append.h"

#include "io/input/formats/folders.h"
#include "src/append/standing.h"

typedef struct {
  ep_standings standings;
  ep_replay *replay;
  ep_input_list *inputs;
  const ep_applied_inputs *applied;
  uint64_t latest;        // the last applied input that had rows, counted from 1; or 0
  uint64_t *order, count; // of the inputs to read
} plan;

static bool was_at(const plan *p, uint64_t k, uint64_t input) {
  return strcmp(p->applied->paths[k], p->inputs->record.paths.items[input]) == 0 ||
         strcmp(p->applied->paths[k], p->inputs->names.items[input]) == 0;
}

static bool is_new_file(const plan *p, uint64_t input) {
  return p->standings.logs[input].is == EP_NEW_LOG && p->inputs->record.stamps[input];
}

// Even with nothing in common, the old file may have had rows after those that were applied.
static ep_status refuse_changed_file(const plan *p, uint64_t input) {
  if (!p->standings.unclaimed || p->replay->options->applies_changed) return EP_OK;
  for (uint64_t k = p->applied->names.count; k-- > 0;) {
    if (!was_at(p, k, input) && strcmp(p->applied->names.items[k], p->inputs->names.items[input]) != 0) continue;
    if (p->standings.claimed[k] || !ep_had_rows(p->applied, k) || !was_at(p, k, input)) return EP_OK;
    return EP_FAIL(&p->replay->job->error,
                   "%s has changed since it was applied, and not just by new lines at its end; if it was rotated, name "
                   "the old file too; "
                   "if it is a new log, pass --on-change apply; if it was corrected, go back with `edgepack rollback`",
                   p->inputs->names.items[input]);
  }
  return EP_OK;
}

// A rotated log's name has passed to the file that follows it.
static bool is_successor(const plan *p, uint64_t input) {
  return is_new_file(p, input) && p->latest &&
         strcmp(p->applied->names.items[p->latest - 1], p->inputs->names.items[input]) == 0;
}

static bool differ_only_in_digits(const char *a, const char *b) {
  const char *digits = "0123456789";
  for (;; a++, b++) {
    a += strspn(a, digits);
    b += strspn(b, digits);
    if (*a != *b || !*a) return *a == *b;
  }
}

// Of those that are no longer among the inputs, only the names in the same folder or series say anything, and
// none where names are used again.
static uint64_t find_absent_follower(const plan *p, uint64_t input) {
  const struct ep_input_origin *origin = &p->inputs->origins[input];
  const char *name = p->inputs->names.items[input];
  if (!p->standings.unclaimed || p->replay->options->applies_changed) return 0;
  for (uint64_t k = p->applied->names.count; k > 0; k--) {
    const char *other = p->applied->names.items[k - 1];
    if (!p->standings.claimed[k - 1] && ep_had_rows(p->applied, k - 1) &&
        ((origin->is_found && strncmp(name, other, origin->partitions_from) == 0) ||
         differ_only_in_digits(name, other)) &&
        ep_compare_naturally(name, other) < 0)
      return k;
  }
  return 0;
}

static ep_status refuse_late_log(const plan *p, uint64_t input, const char *cause, const char *follower) {
  return EP_MISUSE(
      &p->replay->job->error,
      "%s %s %s, which has been applied already; pass --order given to apply its rows now, or --order time to keep the "
      "newest values, or go back with `edgepack rollback`",
      p->inputs->names.items[input], cause, follower);
}

static ep_status refuse_late_logs(const plan *p) {
  const ep_standing *logs = p->standings.logs;
  uint64_t last_applied = 0;
  for (uint64_t k = p->inputs->has_list; k < p->inputs->names.count; k++)
    if (logs[k].is != EP_NEW_LOG && ep_had_rows(p->applied, logs[k].found.applied - 1)) last_applied = k;
  for (uint64_t at = p->inputs->has_list; at < p->count; at++) {
    const uint64_t k = p->order[at];
    if (logs[k].is == EP_GROWN_LOG && logs[k].found.applied < p->latest)
      return refuse_late_log(p, k, "has grown, but came before", p->applied->names.items[p->latest - 1]);
    if (!is_new_file(p, k) || is_successor(p, k)) continue;
    if (k < last_applied)
      return refuse_late_log(p, k, "is new, but comes before", p->inputs->names.items[last_applied]);
    const bool is_least =
        !(at && p->inputs->origins[k].follows_found && p->order[at - 1] + 1 == k && is_new_file(p, k - 1));
    const uint64_t follower = is_least ? find_absent_follower(p, k) : 0;
    if (follower) return refuse_late_log(p, k, "is new, but sorts before", p->applied->names.items[follower - 1]);
  }
  return EP_OK;
}

// What has grown goes first, and a rotated log's successor last.
static void order_logs(plan *p) {
  enum { GROWN, NEW, SUCCESSOR };
  const ep_standing *logs = p->standings.logs;
  for (int turn = GROWN; turn <= SUCCESSOR; turn++)
    for (uint64_t k = p->inputs->has_list; k < p->inputs->names.count; k++)
      if (logs[k].is != EP_APPLIED_LOG && turn == (logs[k].is == EP_GROWN_LOG ? GROWN
                                                   : is_successor(p, k)       ? SUCCESSOR
                                                                              : NEW))
        p->order[p->count++] = k;
}

// A last line without an end is half written if its file has grown by lines before, and whole if a new file follows its
// new file. Nothing says so in the other cases.
static ep_status settle_extent(plan *p, uint64_t input, bool is_last, bool *has_news) {
  const ep_ingest_options *o = p->replay->options;
  const ep_recognition *found = &p->standings.logs[input].found;
  const bool has_grown = p->standings.logs[input].is == EP_GROWN_LOG;
  const char *name = p->inputs->names.items[input];
  ep_extent *extent = &p->inputs->extents[input];
  *has_news = true;
  if (!has_grown && (o->reading.no_final_newline || !(is_last || o->is_growing))) return EP_OK;
  if (!found->applied) EP_TRY(ep_open_log(&p->standings, input));
  const bool waits = found->ends_in_line && !o->reading.no_final_newline;
  if (waits && !o->is_growing && !(has_grown && is_last))
    return EP_MISUSE(
        &p->replay->job->error,
        "%s ends in the middle of a line; if it is being written, pass --growing to leave that line for a later run; "
        "if it is complete, pass --no-final-newline",
        name);
  if (has_grown || waits) *extent = found->extent;
  if (has_grown) {
    extent->applied_bytes = found->reach.text_bytes;
    p->inputs->origins[input].continues = found->applied;
  }
  if (!waits) return EP_OK;
  ep_warn(p->replay->job,
          "the last line of %s has no end yet, and waits for a later run; --no-final-newline would take it", name);
  extent->file_bytes = found->whole_lines;
  p->inputs->origins[input].identity = 0; // so that it isn't taken for applied
  *has_news = found->whole_lines > extent->applied_bytes;
  return EP_OK;
}

// Its ids are numbered already if the last run had it too.
static ep_status has_new_list(const plan *p, bool *is_new) {
  const ep_manifest *earlier = p->replay->earlier;
  ep_reader reader = ep_reader_beside(&p->replay->reader);
  uint64_t changed = 0;
  if (earlier->run.input_count && p->inputs->record.stamps[0])
    EP_TRY(ep_find_changed_input(p->inputs, &reader, &earlier->run, 1, &earlier->schema, &changed));
  *is_new = changed == 0;
  return EP_OK;
}

static ep_status make_plan(plan *p) {
  const uint64_t lists = p->count = p->inputs->has_list;
  EP_TRY(EP_HOST_SCRATCH(&p->replay->job->device, p->order, p->inputs->names.count + 1));
  p->order[0] = 0;
  for (p->latest = p->applied->names.count; p->latest && !ep_had_rows(p->applied, p->latest - 1);) p->latest--;
  order_logs(p);
  const uint64_t pending = p->count;
  p->count = lists;
  for (uint64_t at = lists; at < pending; at++) {
    const uint64_t k = p->order[p->count] = p->order[at];
    bool has_news;
    if (is_new_file(p, k)) EP_TRY(refuse_changed_file(p, k));
    EP_TRY(settle_extent(p, k, at + 1 == pending, &has_news));
    p->count += has_news;
  }
  if (p->replay->schema.order == EP_ORDER_CHECKED) EP_TRY(refuse_late_logs(p));
  bool has_news = p->count > lists;
  if (!has_news && lists) EP_TRY(has_new_list(p, &has_news));
  p->inputs->has_list &= has_news;
  if (!has_news) p->count = 0;
  return EP_OK;
}

ep_status ep_plan_append(ep_replay *replay, ep_manifest *earlier) {
  ep_device *device = &replay->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const ep_applied_inputs stored = earlier->inputs;
  plan p = {.replay = replay, .inputs = &replay->inputs, .applied = &earlier->inputs};
  EP_TRY(ep_copy_applied(device, &stored, 0, &earlier->inputs)); // in format 1 the names are the paths too
  EP_TRY(ep_find_standings(replay, &earlier->inputs, &p.standings));
  EP_TRY(make_plan(&p));
  EP_TRY(ep_select_inputs(device, p.order, p.count, &replay->inputs));
  ep_rewind_scratch(device, mark);
  if (p.count && replay->inputs.passed_over)
    ep_say(replay->job, "passing over %s input(s) with nothing new", ep_format_count(replay->inputs.passed_over).text);
  return ep_lap(replay->job, EP_PHASE_read);
}
