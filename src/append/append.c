#include "src/append/append.h"

#include "src/append/names.h"
#include "src/append/turns.h"

typedef struct {
  ep_standings standings;
  ep_replay *replay;
  ep_input_list *inputs;
  const ep_applied_inputs *applied;
  uint64_t *order, count; // of the inputs to read
} plan;

static bool was_at(const plan *p, uint64_t k, uint64_t input) {
  return ep_are_alike_unpacked(p->applied->paths[k], p->inputs->record.paths.items[input]) ||
         ep_are_alike_unpacked(p->applied->paths[k], p->inputs->names.items[input]);
}

// Even with nothing in common, the old file may have had rows after those that were applied.
static ep_status refuse_changed_file(const plan *p, uint64_t input) {
  if (!p->standings.unclaimed || p->replay->options->applies_changed) return EP_OK;
  for (uint64_t k = p->applied->names.count; k-- > 0;) {
    if (!was_at(p, k, input) && strcmp(p->applied->names.items[k], p->inputs->names.items[input]) != 0) continue;
    if (p->standings.claimed[k] || !ep_had_rows(p->applied, k) || !was_at(p, k, input)) return EP_OK;
    return EP_FAIL(
        &p->replay->job->error,
        "%s has changed since it was applied, and not just by new lines at its end; if it was rotated, name the old "
        "file too; if it is a new log, pass --on-change apply; if it was corrected, go back with `edgepack rollback`",
        p->inputs->names.items[input]);
  }
  return EP_OK;
}

// A last line without an end is half written if its file has grown by lines before, and whole if a new file follows its
// new file. Nothing says so in the other cases.
static ep_status settle_extent(plan *p, ep_standings *standings, uint64_t input, bool is_last, bool *has_news) {
  const ep_ingest_options *o = p->replay->options;
  const ep_recognition *found = &standings->logs[input].found;
  const bool has_grown = standings->logs[input].is == EP_GROWN_LOG;
  const char *name = p->inputs->names.items[input];
  ep_extent *extent = &p->inputs->extents[input];
  *has_news = true;
  if (!has_grown && (o->reading.no_final_newline || !(is_last || o->reading.is_growing))) return EP_OK;
  if (!found->applied) EP_TRY(ep_open_log(standings, input));
  const bool waits = found->ends_in_line && !o->reading.no_final_newline;
  if (waits && !o->reading.is_growing && !(has_grown && is_last))
    return EP_MISUSE(
        &p->replay->job->error,
        "%s ends in the middle of a line; if it is being written, pass --growing to leave that line for a later run; "
        "if it is complete, pass --no-final-newline",
        name);
  if (has_grown || waits) *extent = found->extent;
  if (has_grown) {
    extent->applied_bytes = found->text_bytes;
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

// No row of a vertex table is applied twice: its deletes would erase ids that have come back since.
static ep_status plan_tables(plan *p, ep_applied_inputs *applied) {
  ep_standings tables;
  EP_TRY(ep_find_standings(p->replay, (ep_range){0, p->inputs->lists}, applied, &tables));
  for (uint64_t k = 0; k < p->inputs->lists; k++) {
    bool has_news = false;
    if (tables.logs[k].is != EP_APPLIED_LOG) EP_TRY(settle_extent(p, &tables, k, true, &has_news));
    p->order[p->count] = k;
    p->count += has_news;
  }
  return EP_OK;
}

static ep_status plan_logs(plan *p) {
  const uint64_t lists = p->count;
  ep_turns turns;
  EP_TRY(ep_take_turns(&p->standings, &turns));
  for (uint64_t at = 0; at < turns.count; at++) {
    const uint64_t k = p->order[p->count] = turns.inputs[at];
    bool has_news;
    if (ep_is_new_file(&p->standings, k)) EP_TRY(refuse_changed_file(p, k));
    EP_TRY(settle_extent(p, &p->standings, k, at + 1 == turns.count, &has_news));
    p->count += has_news;
  }
  if (p->replay->schema.order == EP_ORDER_CHECKED)
    EP_TRY(ep_refuse_late_logs(&turns, p->order + lists, p->count - lists));
  return EP_OK;
}

ep_status ep_plan_append(ep_replay *replay, ep_manifest *earlier) {
  ep_device *device = &replay->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const ep_applied_inputs stored = earlier->inputs;
  const ep_range logs = {replay->inputs.lists, replay->inputs.names.count - replay->inputs.lists};
  plan p = {.replay = replay, .inputs = &replay->inputs, .applied = &earlier->inputs};
  EP_TRY(ep_copy_applied(device, &stored, 0, &earlier->inputs)); // in format 1 the names are the paths too
  EP_TRY(EP_HOST_SCRATCH(device, p.order, replay->inputs.names.count));
  EP_TRY(plan_tables(&p, &earlier->vertex_inputs));
  EP_TRY(ep_find_standings(replay, logs, &earlier->inputs, &p.standings));
  EP_TRY(plan_logs(&p));
  EP_TRY(ep_select_inputs(device, p.order, p.count, &replay->inputs));
  ep_rewind_scratch(device, mark);
  if (p.count && replay->inputs.passed_over)
    ep_say(replay->job, "passing over %s input(s) with nothing new", ep_format_count(replay->inputs.passed_over).text);
  return ep_lap(replay->job, EP_PHASE_read);
}
