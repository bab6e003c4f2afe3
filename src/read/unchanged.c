#include "src/read/unchanged.h"

#include "io/input/formats/open.h"

enum { TOUCHED = 1, GROWN = 2, CHANGED = 4 };

// A writer may be only halfway through, so reading again is no proof against a write that kept the size.
static ep_status find_change(const ep_reader *r, uint64_t *change) {
  const ep_input_facts *facts = &r->input.facts;
  ep_stamp now;
  *change = 0;
  if (!r->extent.stamp.written || (r->comm->rank != 0 && !facts->sliceable)) return EP_OK;
  EP_TRY(ep_stamp_input(&r->job->device, r->named.name, &now));
  if (now.written == r->extent.stamp.written)
    *change = now.touched != r->extent.stamp.touched && !facts->is_pipe ? TOUCHED : 0;
  else
    *change = now.size > r->extent.stamp.size && facts->is_text && !facts->is_pipe ? GROWN : CHANGED;
  return EP_OK;
}

static ep_status read_again(ep_reader *r, uint64_t offset, uint64_t fingerprint, bool *is_same) {
  ep_reader again = ep_reader_beside(r);
  const ep_extent whole = {.cuts_file = r->extent.cuts_file, .file_bytes = r->extent.file_bytes};
  const ep_status status = ep_skim_input(&again, r->schema, r->named, whole, offset);
  *is_same = again.at.offset == offset && again.at.fingerprint == fingerprint;
  return status;
}

static ep_status note_last_row(ep_reader *r) {
  const ep_input_facts *facts = &r->input.facts;
  uint64_t whole =
      facts->sliceable ? facts->whole_lines - ep_min(facts->whole_lines, r->dialect.data_offset) : r->input.whole_lines;
  EP_TRY(ep_broadcast(r->comm, &whole, sizeof whole));
  r->extent.ends_in_row = r->extent.cuts_file && r->at.offset > whole;
  if (r->extent.ends_in_row) r->extent.data_bytes = whole;
  return EP_OK;
}

ep_status ep_confirm_unchanged(ep_reader *r) {
  const ep_input_facts *facts = &r->input.facts;
  uint64_t change;
  EP_TRY(note_last_row(r));
  EP_TRY(find_change(r, &change));
  EP_TRY(ep_reduce(r->comm, &change, 1, EP_REDUCE_OR));
  if (!change) return EP_OK;
  const bool ends_in_header = change & GROWN && facts->sliceable && facts->whole_lines < r->dialect.data_offset;
  bool is_same = !(change & CHANGED) && !ends_in_header;
  if (is_same) EP_TRY(read_again(r, r->at.offset, r->at.fingerprint, &is_same));
  if (is_same && !r->is_first_reading)
    EP_TRY(read_again(r, r->extent.first_offset, r->extent.first_fingerprint, &is_same));
  return is_same ? EP_OK : ep_input_changed(r->dialect.name, &r->job->error);
}
