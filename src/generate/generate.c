#include "src/generate/generate.h"

#include "kernels/bench/synthetic.h"
#include "src/job/output.h"
#include "src/job/progress.h"

enum { EVENTS_PER_ROUND = 1 << 16 };
enum { PICK_EDGE, PICK_OP, PICK_AMOUNT, PICK_KIND, PICK_SRC, PICK_DST, PICK_NAME, PICK_QUADRANT };

static uint64_t draw(const ep_generate_options *o, uint64_t stream, uint64_t position) {
  return ep_draw(o->seed, stream, position);
}
static void pick_ends(const ep_generate_options *o, uint64_t edge, uint64_t ends[2]) {
  const uint64_t key = o->kind == EP_RMAT ? ep_rmat_key(o->seed, PICK_QUADRANT, o->scale, edge) : 0;
  ends[0] = ep_edge_src(key);
  ends[1] = ep_edge_dst(key);
  for (uint64_t k = 0; o->kind != EP_RMAT && k < 2; k++) {
    const double x = ep_fraction(draw(o, PICK_SRC + k, edge));
    ends[k] = (uint64_t)((o->kind == EP_PAYMENTS ? x * x * x : x) * (double)(UINT64_C(1) << o->scale));
    if (o->kind == EP_PAYMENTS) ends[k] = draw(o, PICK_NAME, ends[k]) >> 24;
  }
}

static void put_number(FILE *out, ep_type type, uint64_t value) {
  ep_put_csv_cell(out, type, (ep_column){.cells = &value}, 0, (ep_names){0});
}

static void put_id(const ep_generate_options *o, FILE *out, uint64_t id) {
  if (!o->uuids) put_number(out, (ep_type){.kind = EP_INT64}, id);
  const uint64_t halves[] = {ep_hash_word(id, 0), ep_hash_word(id, 1)};
  for (int digit = 0; o->uuids && digit < 32; digit++) {
    if (digit == 8 || digit == 12 || digit == 16 || digit == 20) putc_unlocked('-', out);
    putc_unlocked("0123456789abcdef"[halves[digit / 16] >> 4 * (digit % 16) & 15], out);
  }
}

// Payments hold updates, so they have ops even without deletes.
static bool has_ops(const ep_generate_options *o) {
  return o->delete_percent || o->kind == EP_PAYMENTS;
}

// Payments fall on fewer edges than there are events, so many are updates. Other logs delete edges that they inserted.
void ep_put_event(const ep_generate_options *o, FILE *out, uint64_t i) {
  static const char *const kinds[] = {",card", ",wire", ",cash", ",refund", ",fee"};
  const bool payment = o->kind == EP_PAYMENTS, deletes = draw(o, PICK_OP, i) % 100 < o->delete_percent;
  uint64_t ends[2];
  pick_ends(o,
            payment   ? draw(o, PICK_EDGE, i) % (o->events - o->events / 5)
            : deletes ? draw(o, PICK_EDGE, i) % (i + 1)
                      : i,
            ends);
  if (has_ops(o)) fputs_unlocked(deletes ? "delete," : "insert,", out);
  put_id(o, out, ends[0]);
  putc_unlocked(',', out);
  put_id(o, out, ends[1]);
  if (payment) {
    putc_unlocked(',', out);
    put_number(out, (ep_type){.kind = EP_INT64}, 1700000000 + i / 100);
    putc_unlocked(',', out);
    put_number(out, (ep_type){EP_DECIMAL, 2}, draw(o, PICK_AMOUNT, i) % 100000);
    fputs_unlocked(kinds[draw(o, PICK_KIND, i) % 5], out);
  }
  putc_unlocked('\n', out);
}

static ep_status generate(ep_job *job, const ep_generate_options *o, ep_output *output) {
  ep_comm *comm = &job->comm;
  EP_TRY(ep_output_open(output, comm, o->output));
  if (comm->rank == 0)
    fprintf(output->text.out, "%ssrc,dst%s\n", has_ops(o) ? "op," : "",
            o->kind == EP_PAYMENTS ? ",time,amount,kind" : "");
  ep_progress progress = ep_start_progress(job, "generating", "events");
  for (uint64_t done = 0; done < o->events; done += EVENTS_PER_ROUND * (uint64_t)comm->size) {
    const uint64_t first = done + EVENTS_PER_ROUND * (uint64_t)comm->rank;
    ep_show_progress(&progress, done, done, o->events);
    for (uint64_t i = first; i < ep_min(first + EVENTS_PER_ROUND, o->events); i++) ep_put_event(o, output->text.out, i);
    EP_TRY(ep_output_flush(output));
  }
  ep_erase_progress();
  return ep_output_finish(output);
}

ep_status ep_generate(ep_job *job, const ep_generate_options *options) {
  ep_output output;
  const ep_status status = generate(job, options, &output);
  ep_output_discard(&output);
  return status;
}
