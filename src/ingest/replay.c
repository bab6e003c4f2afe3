#include "src/ingest/replay.h"

#include <inttypes.h>

#include "src/ingest/updater.h"
#include "src/ingest/stops.h"

static ep_status say_columns(const ep_reader *r) {
  const ep_dialect *d = &r->dialect;
  ep_memstream stream;
  char *text;
  EP_TRY(ep_memstream_open(&stream, &r->job->error));
  for (int role = 0; role < EP_NAMED_ROLES; role++) {
    const int field = r->binding.roles[role];
    if (field >= 0)
      fprintf(stream.out, "%s%s is '%s' (column %d)", role ? ", " : "", ep_role_names[role],
              ep_excerpt_of(ep_text_of(r->binding.names[field])).text, field + 1);
  }
  if (d->is_written_table) {
    fprintf(stream.out, "; %s, parted by ", d->header.count ? "a header" : "no header");
    uint8_t delimiter[1 + sizeof d->syntax.tail] = {d->syntax.delimiter};
    memcpy(delimiter + 1, &d->syntax.tail, sizeof d->syntax.tail);
    if (ep_is_parted_by(&d->syntax, ' '))
      fputs("blanks", stream.out);
    else
      fprintf(stream.out, "'%s'", ep_excerpt_of((ep_text){delimiter, 1U + d->syntax.tail_length}).text);
  }
  if (r->binding.notation.marks.decimal == ',') fputs(", decimal commas", stream.out);
  if (d->comment_lines) fprintf(stream.out, ", %" PRIu64 " comment line(s) skipped", d->comment_lines);
  if (d->title_lines) fprintf(stream.out, ", %" PRIu64 " title line(s) skipped", d->title_lines);
  if (r->schema->undirected && !r->options->undirected) fputs("; the graph is undirected", stream.out);
  EP_TRY(ep_memstream_finish(&stream, &r->job->device, &text, NULL));
  ep_say(r->job, "%s: %s", d->name, text);
  return EP_OK;
}

// Format 1 knows an input only by its size and its bytes, so the bytes up to that size tell whether this one has grown
// from it.
static ep_status compare_with_format_1(ep_replay *replay) {
  const ep_reader *r = &replay->reader;
  const ep_applied_inputs *applied = replay->applied;
  const ep_tiles *slice = &r->block.scanned.tiles;
  const uint64_t begin = r->dialect.data_offset + slice->first_tile * EP_TILE_BYTES;
  ep_device *device = &r->job->device;
  uint64_t *lengths, *inputs, *fingerprints, count = 0;
  bool has_any = false;
  EP_TRY(EP_HOST_SCRATCH(device, lengths, applied->names.count));
  EP_TRY(EP_HOST_SCRATCH(device, inputs, applied->names.count));
  for (uint64_t k = 0; k < applied->names.count; k++) {
    if (!ep_is_known_by_bytes_alone(applied, k)) continue;
    has_any = true;
    inputs[count] = k;
    lengths[count] = applied->sizes[k] - begin;
    count += applied->sizes[k] > begin && lengths[count] <= slice->owned;
  }
  if (count) EP_TRY(ep_fingerprint_starts(device, &r->block.scanned, lengths, count, &fingerprints));
  for (uint64_t k = 0; k < count; k++)
    if (r->block.fingerprint_before + fingerprints[k] == applied->fingerprints[inputs[k]])
      replay->grown_from = ep_max(replay->grown_from, inputs[k] + 1);
  return has_any ? ep_reduce(&r->job->comm, &replay->grown_from, 1, EP_REDUCE_MAX) : EP_OK;
}

static ep_status replay_block(ep_replay *replay, bool is_list) {
  ep_reader *r = &replay->reader;
  const ep_survey *block = &r->block.survey;
  EP_TRY(ep_reader_next(r));
  if (r->must_restart || r->stopped) return EP_OK;
  const uint64_t bytes = replay->bytes_done + ep_reader_consumed(r);
  if (replay->bytes_in_all && !is_list) replay->share_read = (double)bytes / (double)replay->bytes_in_all;
  EP_TRY(ep_check_analysis(replay->analysis.options, r->schema, &r->job->error));
  if (!replay->dry_run && !r->only_surveys && !ep_conflict_stops(replay))
    EP_TRY(is_list ? ep_graph_add_vertices(replay->graph, &r->block.parsed.rows) : ep_apply_block(replay));
  replay->most_rows = ep_max(replay->most_rows, r->block.parsed.rows.count);
  r->only_surveys = ep_must_stop(replay);
  r->stop_is_final = r->only_surveys && !replay->conflict.found && r->fatal_row.fault != EP_FAULT_NARROW;
  r->schema->has_ids |= block->inserts > 0;
  r->has_given_rows |= !is_list && block->inserts + block->deletes > 0;
  if (is_list) return EP_OK;
  replay->inserts += block->inserts;
  replay->deletes += block->deletes;
  ep_show_progress(&replay->progress, replay->inserts + replay->deletes, bytes, replay->bytes_in_all);
  return compare_with_format_1(replay);
}

static ep_status take_declared_size(ep_replay *replay) {
  ep_reader *r = &replay->reader;
  const uint64_t events = r->survey.inserts + r->survey.deletes;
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

static void recall_findings(ep_replay *replay, const ep_resume_point *from) {
  ep_reader *r = &replay->reader;
  r->survey = from->survey;
  r->sightings = from->sightings;
  replay->grown_from = from->grown_from;
  replay->conflict.found = from->stale && *from->stale ? EP_STALE_ROW : EP_NO_CONFLICTING_ROW;
  if (from->stale) snprintf(replay->conflict.words, sizeof replay->conflict.words, "%s", from->stale);
  for (uint64_t k = 0; k < ep_min(from->field_count, r->binding.field_count); k++) r->binding.looks[k] = from->looks[k];
}

ep_status ep_replay_open(ep_replay *replay, const char *name, bool is_list, const ep_resume_point *from) {
  ep_reader *r = &replay->reader;
  EP_TRY(ep_reader_open(r, name, is_list, from->position));
  recall_findings(replay, from);
  if (r->stopped) return EP_OK;
  if (is_list && r->dialect.field_count > 1 && !replay->quiet)
    ep_say(r->job, "%s: only the column id is read", r->dialect.name);
  if (!r->ended) return is_list || replay->quiet ? EP_OK : say_columns(r);
  ep_warn(r->job, "%s is empty", r->dialect.name);
  return EP_OK;
}

ep_status ep_replay_block(ep_replay *replay, bool is_list) {
  ep_device *device = &replay->reader.job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(replay_block(replay, is_list));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_replay_finish(ep_replay *replay) {
  if (replay->reader.dialect.has_indices) EP_TRY(take_declared_size(replay));
  return ep_graph_check_sums(replay->graph, false);
}
