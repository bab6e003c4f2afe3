#include "src/read/summary.h"

#include <inttypes.h>

#include "io/snapshot/resume.h"

ep_status ep_describe_layout(const ep_reader *r, char **text) {
  const ep_dialect *d = &r->dialect;
  ep_memstream stream;
  EP_TRY(ep_memstream_open(&stream, &r->job->error));
  for (int role = 0; role < EP_NAMED_ROLES; role++) {
    const int field = r->binding.roles[role];
    if (field >= 0 && field < (int)r->binding.present_count && !r->binding.fields[field].bars_inserts)
      fprintf(stream.out, "%s%s is '%s' (column %d)", ftell(stream.out) ? ", " : "", ep_role_names[role],
              ep_excerpt_of(ep_text_of(r->binding.names[field])).text, field + 1);
  }
  if (d->format_name) fprintf(stream.out, "; %s", d->format_name);
  for (uint32_t k = r->binding.own_count; k < r->binding.present_count; k++)
    if (!r->binding.fields[k].bars_inserts)
      fprintf(stream.out, "; '%s' is from its folder", ep_excerpt_of(ep_text_of(r->binding.names[k])).text);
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
  return ep_memstream_finish(&stream, &r->job->device, text, NULL);
}

// Format 1 knows an input only by its size and its bytes, so the bytes up to that size tell whether this one has grown
// from it.
ep_status ep_find_grown_input(ep_reader *r, const ep_applied_inputs *applied, uint64_t *grown_from) {
  const ep_input_format *format = r->input.format;
  const uint64_t begin = r->dialect.data_offset + r->block.offset;
  ep_device *device = &r->job->device;
  uint64_t *lengths, *inputs, *fingerprints, count = 0;
  if (!format->fingerprint_starts || !applied->has_format_1) return EP_OK;
  EP_TRY(EP_HOST_SCRATCH(device, lengths, applied->names.count));
  EP_TRY(EP_HOST_SCRATCH(device, inputs, applied->names.count));
  for (uint64_t k = 0; k < applied->names.count; k++) {
    if (!ep_is_known_by_bytes_alone(applied, k)) continue;
    inputs[count] = k;
    lengths[count] = applied->sizes[k] - begin;
    count += applied->sizes[k] > begin && lengths[count] <= r->block.length;
  }
  if (count) EP_TRY(format->fingerprint_starts(&r->input, lengths, count, &fingerprints));
  for (uint64_t k = 0; k < count; k++)
    if (r->block.fingerprint_before + fingerprints[k] == applied->fingerprints[inputs[k]])
      *grown_from = ep_max(*grown_from, inputs[k] + 1);
  return ep_reduce(r->comm, grown_from, 1, EP_REDUCE_MAX);
}

// Turning a table into text is slow, so only one that resembles such an input is.
static bool resembles_format_1_input(const ep_applied_inputs *applied, const ep_input_summary *s) {
  for (uint64_t k = 0; k < applied->names.count; k++)
    if (ep_is_known_by_bytes_alone(applied, k) &&
        (applied->sizes[k] == s->size || applied->events[k] == s->survey.rows ||
         applied->events[k] == s->survey.inserts + s->survey.deletes))
      return true;
  return false;
}

ep_status ep_summarize_input(ep_reader *r, const ep_applied_inputs *applied, uint64_t grown_from, ep_input_summary *s) {
  const ep_input_facts *facts = &r->input.facts;
  const bool is_cut = facts->is_pipe || (facts->sliceable && r->extent.cuts_data);
  *s = (ep_input_summary){.survey = r->survey,
                          .size = is_cut ? r->dialect.data_offset + r->at.offset : facts->size,
                          .fingerprint = r->at.fingerprint,
                          .fingerprint_as_text = r->at.fingerprint,
                          .rejected = r->at.rows_rejected,
                          .reach.period = ep_hash_period(r->options, 0),
                          .grown_from = grown_from};
  ep_outline_rows(&r->survey, r->named.name, s->reach.outline);
  if (facts->is_text) {
    s->reach.text_bytes = r->dialect.data_offset + r->at.offset;
    s->reach.start = ep_hash_start(r->buffers->head.data, s->reach.text_bytes);
  }
  if (!r->input.format->fingerprint_as_text || !resembles_format_1_input(applied, s)) return EP_OK;
  if (r->comm->rank == 0) EP_TRY(r->input.format->fingerprint_as_text(&r->input, &s->fingerprint_as_text));
  return ep_broadcast(r->comm, &s->fingerprint_as_text, sizeof s->fingerprint_as_text);
}
