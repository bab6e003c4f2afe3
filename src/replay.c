#include "src/replay.h"

#include <inttypes.h>

#include "src/batches.h"

static ep_status say_columns(const ep_reader *r) {
  const ep_dialect *d = &r->dialect;
  ep_draft draft;
  char *text;
  EP_TRY(ep_draft_open(&draft, &r->job->error));
  for (int role = 0; role < EP_NAMED_ROLES; role++) {
    const int field = r->binding.roles[role];
    if (field >= 0)
      fprintf(draft.out, "%s%s is '%s' (column %d)", role ? ", " : "", ep_role_names[role],
              ep_excerpt_of(ep_text_of(r->binding.names[field])).text, field + 1);
  }
  if (r->input.facts.format == EP_TEXT_INPUT && !d->symmetry) {
    fprintf(draft.out, "; %s, parted by ", d->header.count ? "a header" : "no header");
    if (d->delimiter == ' ')
      fputs("blanks", draft.out);
    else
      fprintf(draft.out, "'%s'", ep_excerpt_of((ep_text){&d->delimiter, 1}).text);
  }
  if (d->marks.decimal == ',') fputs(", decimal commas", draft.out);
  if (d->comment_lines) fprintf(draft.out, ", %" PRIu64 " comment line(s) skipped", d->comment_lines);
  EP_TRY(ep_draft_finish(&draft, &r->job->device, &text, NULL));
  ep_say(r->job, "%s: %s", d->name, text);
  return EP_OK;
}

static ep_status replay_block(ep_replay *replay, bool is_list) {
  ep_reader *r = &replay->reader;
  ep_rows rows;
  uint64_t totals[2];
  EP_TRY(ep_reader_next(r, &rows));
  if (r->must_restart || r->stopped) return EP_OK;
  const uint64_t bytes = replay->bytes_done + ep_reader_consumed(r);
  if (replay->bytes_in_all && !is_list) replay->share_read = (double)bytes / (double)replay->bytes_in_all;
  EP_TRY(ep_check_analysis(replay->analysis.options, r->schema, &r->job->error));
  EP_TRY(ep_count_events(&r->job->comm, rows.ops, rows.count, totals));
  const uint64_t count = totals[EP_INSERT] + totals[EP_DELETE];
  if (!replay->dry_run)
    EP_TRY(is_list ? ep_graph_add_vertices(replay->graph, &rows) : ep_apply_block(replay, rows, count));
  r->schema->has_ids |= totals[EP_INSERT] > 0;
  r->has_given_rows |= !is_list && count > 0;
  if (is_list) return EP_OK;
  replay->events += count;
  replay->inserts += totals[EP_INSERT];
  replay->deletes += totals[EP_DELETE];
  ep_show_progress(&replay->progress, replay->inserts + replay->deletes, bytes, replay->bytes_in_all);
  return EP_OK;
}

static ep_status take_declared_size(ep_replay *replay, uint64_t events) {
  ep_reader *r = &replay->reader;
  const ep_dialect *d = &r->dialect;
  uint64_t size[] = {d->matrix_rows, d->matrix_columns};
  if (r->input.rendered) {
    size[0] = r->input.rendered->matrix_rows;
    size[1] = r->input.rendered->matrix_columns;
  }
  EP_TRY(ep_broadcast(&r->job->comm, size, sizeof size));
  if (d->symmetry && (events > d->matrix_entries || events + r->at.rows_rejected < d->matrix_entries))
    return EP_FAIL(&r->job->error,
                   "%s declares %" PRIu64 " entries but holds %" PRIu64 "; if it is cut off, copy it again", d->name,
                   d->matrix_entries, events + r->at.rows_rejected);
  r->schema->matrix_rows = ep_max(r->schema->matrix_rows, size[0]);
  r->schema->matrix_columns = ep_max(r->schema->matrix_columns, size[1]);
  replay->graph->vertices = ep_max(replay->graph->vertices, ep_max(size[0], size[1]));
  return EP_OK;
}

ep_status ep_replay_open(ep_replay *replay, const char *name, bool is_list, const ep_resume_point *from) {
  ep_reader *r = &replay->reader;
  replay->events = from->events;
  EP_TRY(ep_reader_open(r, name, is_list, from->position));
  if (r->stopped) return EP_OK;
  if (!r->ended) return is_list || replay->quiet ? EP_OK : say_columns(r);
  ep_say(r->job, "%s is empty", r->dialect.name);
  return r->dialect.has_indices ? take_declared_size(replay, 0) : EP_OK;
}

ep_status ep_replay_block(ep_replay *replay, bool is_list) {
  ep_reader *r = &replay->reader;
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  EP_TRY(replay_block(replay, is_list));
  ep_rewind_scratch(&r->job->device, mark);
  return r->ended && r->dialect.has_indices && !r->must_restart ? take_declared_size(replay, replay->events) : EP_OK;
}
