#include "src/query/scan.h"

#include "io/schema/condition.h"
#include "io/schema/format.h"
#include "io/snapshot/edges.h"
#include "kernels/query/steps.h"
#include "src/query/listed_ids.h"
#include "src/snapshot/load.h"

const char *const ep_list_flags[2] = {"--only-src", "--only-dst"};

// Row groups, numbered through all shards. Only the part of one that is in `spans` will be read.
typedef struct {
  uint64_t count, *starts;
  ep_range *spans;
} row_groups;

static ep_status list_row_groups(const ep_scan *scan, row_groups *groups) {
  const ep_shard_table *shards = &scan->snapshot.manifest.shards;
  const uint64_t room = scan->snapshot.manifest.edges / EP_ROW_GROUP + shards->files.count;
  EP_TRY(EP_HOST_SCRATCH(&scan->job->device, groups->starts, room));
  EP_TRY(EP_HOST_SCRATCH(&scan->job->device, groups->spans, room));
  groups->count = 0;
  for (uint64_t s = 0, first = 0; s < shards->files.count; first += shards->edges[s++]) {
    for (uint64_t done = 0; done < shards->edges[s]; done += EP_ROW_GROUP, groups->count++) {
      groups->starts[groups->count] = first + done;
      groups->spans[groups->count] = (ep_range){first + done, ep_min(EP_ROW_GROUP, shards->edges[s] - done)};
    }
  }
  return EP_OK;
}

static void cover(const row_groups *groups, ep_range *covered, uint64_t begin, uint64_t end) {
  for (uint64_t g = ep_last_at_most(groups->starts, groups->count, begin); begin < end && g < groups->count; g++) {
    const uint64_t stop = ep_min(end, groups->spans[g].first + groups->spans[g].count);
    if (covered[g].count == 0) covered[g].first = begin;
    covered[g].count = stop - covered[g].first;
    begin = stop;
  }
}

// Narrows each group to the stretch from the first to the last of its edges that leave one of the sources.
static ep_status keep_rows(ep_scan *scan, const uint64_t *sources, row_groups *groups) {
  ep_device *device = &scan->job->device;
  ep_range *covered;
  EP_TRY(EP_LASTING(device, covered, groups->count));
  for (uint64_t k = 0, next; k < scan->ends[EP_SRC].count; k = next) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const uint64_t first = sources[k];
    uint64_t *indptr;
    next = ep_lower_bound(sources, k, scan->ends[EP_SRC].count, (first / EP_CHUNK_VALUES + 1) * EP_CHUNK_VALUES);
    EP_TRY(ep_read_indptr(&scan->snapshot, first, sources[next - 1] + 2 - first, &indptr));
    EP_TRY(EP_DOWNLOAD(device, indptr, indptr, sources[next - 1] + 2 - first));
    for (; k < next; k++) cover(groups, covered, indptr[sources[k] - first], indptr[sources[k] - first + 1]);
    ep_rewind_scratch(device, mark);
  }
  groups->spans = covered;
  return EP_OK;
}

static ep_status skip_by_statistics(ep_scan *scan, const ep_condition *condition, row_groups *groups) {
  const ep_manifest *m = &scan->snapshot.manifest;
  for (uint64_t s = 0, first = 0, count; s < m->shards.files.count; s++, first += count) {
    const bool may_match = ep_may_match(condition, &m->summaries[condition->column].shards[s]);
    ep_stats *stats = NULL;
    count = ep_ceil_div(m->shards.edges[s], EP_ROW_GROUP);
    if (may_match) EP_TRY(ep_read_row_groups(&scan->snapshot, condition->column, first, count, &stats));
    for (uint64_t g = 0; g < count; g++)
      if (!may_match || !ep_may_match(condition, &stats[g])) groups->spans[first + g].count = 0;
  }
  return EP_OK;
}

static void say_skipped(const ep_scan *scan, const row_groups *groups) {
  const ep_shard_table *shards = &scan->snapshot.manifest.shards;
  uint64_t skipped_shards = 0, skipped_groups = 0;
  for (uint64_t s = 0, g = 0; s < shards->files.count; s++) {
    const uint64_t count = ep_ceil_div(shards->edges[s], EP_ROW_GROUP), before = skipped_groups;
    for (uint64_t k = 0; k < count; k++) skipped_groups += groups->spans[g++].count == 0;
    skipped_shards += skipped_groups - before == count;
  }
  ep_say(scan->job, "skipped %s of %s shards and %s of %s row groups", ep_format_count(skipped_shards).text,
         ep_format_count(shards->files.count).text, ep_format_count(skipped_groups).text,
         ep_format_count(groups->count).text);
}

// Neighbouring spans join, unless that would leave some rank without work.
static ep_status join_spans(ep_scan *scan, const row_groups *groups, uint64_t most) {
  uint64_t total = 0;
  for (uint64_t g = 0; g < groups->count; g++) total += groups->spans[g].count;
  most = ep_min(most, total / (uint64_t)scan->job->comm.size + EP_ROW_GROUP);
  EP_TRY(EP_HOST_SCRATCH(&scan->job->device, scan->windows, groups->count));
  for (uint64_t g = 0, previous = 0; g < groups->count; g++) {
    const ep_range span = groups->spans[g];
    if (span.count == 0) continue;
    ep_range *last = &scan->windows[scan->window_count ? scan->window_count - 1 : 0];
    if (scan->window_count && previous + 1 == g && span.first + span.count - last->first <= most)
      last->count = span.first + span.count - last->first;
    else
      scan->windows[scan->window_count++] = span;
    previous = g;
  }
  scan->rounds = ep_ceil_div(scan->window_count, (uint64_t)scan->job->comm.size);
  return EP_OK;
}

ep_status ep_plan_scan(ep_scan *scan, bool needs_ids, uint64_t window) {
  const ep_filter *filter = &scan->filter;
  ep_job *job = scan->job;
  ep_device *device = &job->device;
  const ep_schema *schema = &scan->snapshot.manifest.schema;
  row_groups groups;
  scan->condition_count = filter->where.count;
  EP_TRY(EP_HOST_SCRATCH(device, scan->conditions, scan->condition_count));
  for (uint64_t k = 0; k < scan->condition_count; k++)
    EP_TRY(ep_parse_condition(device, schema, "--where", filter->where.items[k], &scan->conditions[k]));
  EP_TRY(list_row_groups(scan, &groups));
  if (needs_ids || ep_has_lists(filter)) EP_TRY(ep_load_id_table(&job->comm, &scan->snapshot, &scan->ids));
  for (int end = EP_SRC; end <= EP_DST; end++) {
    ep_vertex_list *list = &scan->ends[end];
    uint64_t *numbers;
    if (!filter->lists[end]) continue;
    EP_TRY(ep_find_listed_ids(job, &scan->ids, ep_list_flags[end], filter->lists[end], &numbers, &list->count));
    EP_TRY(EP_UPLOAD(device, list->numbers, numbers, list->count));
    if (end == EP_SRC) EP_TRY(keep_rows(scan, numbers, &groups));
  }
  for (ep_condition *c = scan->conditions; c < scan->conditions + scan->condition_count; c++) {
    EP_TRY(skip_by_statistics(scan, c, &groups));
    EP_TRY(EP_UPLOAD(device, c->text, c->text, c->length));
  }
  if (filter->lists[EP_SRC] || filter->where.count) say_skipped(scan, &groups);
  scan->progress = ep_start_progress(job, "scanning", "edges");
  return join_spans(scan, &groups, window);
}

ep_status ep_scan_window(ep_scan *scan, uint64_t round, bool needs_keys, ep_scanned_window *w) {
  const ep_comm *comm = &scan->job->comm;
  ep_device *device = comm->device;
  const uint64_t index = round * (uint64_t)comm->size + (uint64_t)comm->rank;
  const bool one_direction = scan->snapshot.manifest.schema.undirected && !scan->both_directions;
  *w = (ep_scanned_window){.range = index < scan->window_count ? scan->windows[index] : (ep_range){0}};
  const uint64_t first = w->range.first, count = w->range.count;
  ep_show_progress(&scan->progress, first, round, scan->rounds);
  EP_TRY(EP_FILLED(device, w->ops, EP_INSERT, count));
  EP_TRY(EP_SCRATCH(device, w->wanted, count));
  for (uint64_t k = 0; k < scan->condition_count; k++) {
    ep_test_args a = {.condition = scan->conditions[k], .ops = w->ops};
    EP_TRY(ep_read_stored(&scan->snapshot, a.condition.column, first, count, &a.column));
    EP_TRY(ep_run_test_condition(device, count, &a));
  }
  if (needs_keys || one_direction || scan->among || ep_has_lists(&scan->filter))
    EP_TRY(ep_read_keys(&scan->snapshot, first, count, &w->keys));
  return ep_run_test_ends(
      device, count,
      &(ep_ends_args){
          w->keys, one_direction, {scan->ends[EP_SRC], scan->ends[EP_DST]}, scan->among, w->ops, w->wanted});
}

ep_status ep_scan_wanted(ep_scan *scan, uint64_t round, ep_scanned_window *w, ep_selection *wanted) {
  EP_TRY(ep_scan_window(scan, round, true, w));
  EP_TRY(ep_select(&scan->job->device, w->wanted, w->range.count, wanted));
  return EP_GATHER(&scan->job->device, w->keys, w->keys, *wanted);
}

ep_status ep_read_wanted(ep_scan *scan, const ep_scanned_window *w, uint32_t column, ep_selection wanted,
                         ep_column *values) {
  const uint64_t count = wanted.count ? w->range.count : 0;
  EP_TRY(ep_read_values(&scan->snapshot, column, w->range.first, count, values));
  return ep_gather_column(&scan->job->device, *values, wanted, values);
}
