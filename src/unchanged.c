#include "src/unchanged.h"

enum { TOUCHED = 1, GROWN = 2, CHANGED = 4 };

// A writer may be only halfway through, so reading again is no proof against a write that kept the size.
static ep_status find_change(const ep_reader *r, uint64_t *change) {
  const ep_input_facts *facts = &r->input.facts;
  ep_stamp now;
  *change = 0;
  if (!r->extent.stamp.written || (r->job->comm.rank != 0 && !facts->sliceable)) return EP_OK;
  EP_TRY(ep_stamp_input(&r->job->device, r->name, &now));
  if (now.written == r->extent.stamp.written)
    *change = now.touched != r->extent.stamp.touched && !facts->is_pipe ? TOUCHED : 0;
  else
    *change = now.size > r->extent.stamp.size && facts->format == EP_TEXT_INPUT && !facts->is_pipe ? GROWN : CHANGED;
  return EP_OK;
}

static ep_status read_again(ep_reader *r, bool is_list, uint64_t offset, uint64_t fingerprint, bool *is_same) {
  ep_slicer_stop(&r->slicer);
  ep_reader again = {.job = r->job, .options = r->options, .slicer = r->slicer, .slice_bytes = r->slice_bytes};
  const ep_extent whole = {.cuts_file = r->extent.cuts_file, .file_bytes = r->extent.file_bytes};
  const ep_status status = ep_skim_input(&again, r->schema, r->name, is_list, whole, offset);
  r->slicer = again.slicer;
  *is_same = again.at.offset == offset && again.at.fingerprint == fingerprint;
  return status;
}

ep_status ep_confirm_unchanged(ep_reader *r, bool is_list, bool *took_half_a_row) {
  ep_comm *comm = &r->job->comm;
  const ep_input_facts *facts = &r->input.facts;
  const uint64_t start = r->dialect.data_offset;
  uint64_t change,
      whole = facts->sliceable ? facts->whole_lines - ep_min(facts->whole_lines, start) : r->slicer.whole_lines;
  *took_half_a_row = false;
  EP_TRY(find_change(r, &change));
  EP_TRY(ep_reduce(comm, &change, 1, EP_REDUCE_OR));
  if (!change) return EP_OK;
  bool is_same = false;
  if (!(change & CHANGED)) EP_TRY(read_again(r, is_list, r->at.offset, r->at.fingerprint, &is_same));
  if (is_same && !r->is_first_reading)
    EP_TRY(read_again(r, is_list, r->extent.first_offset, r->extent.first_fingerprint, &is_same));
  EP_TRY(ep_broadcast(comm, &whole, sizeof whole));
  const bool is_unfinished = change & GROWN && r->at.offset > whole;
  const bool ends_in_header = change & GROWN && facts->sliceable && facts->whole_lines < start;
  if (!is_same || ends_in_header || (is_unfinished && r->has_read_pipe))
    return ep_input_changed(r->dialect.name, &r->job->error);
  if (is_unfinished) r->extent.data_bytes = whole;
  r->extent.cuts_data |= is_unfinished;
  *took_half_a_row = is_unfinished;
  return EP_OK;
}
