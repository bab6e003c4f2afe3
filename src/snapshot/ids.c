#include "src/snapshot/ids.h"

#include "io/snapshot/files.h"
#include "io/snapshot/folder.h"
#include "kernels/array/steps.h"
#include "kernels/runtime/tunable.h"

#define ID_GROUP "/vertices/id"

// Fewer ids are not worth a file: they go into the shards, and are written again each time.
enum { LEAST_FILE_IDS = 1 << 20 };

// Indices are not loaded, so no later run would notice damage to such a file before it kept it.
static bool are_worth_files(const ep_graph *graph, const ep_writer *w, uint64_t count) {
  return graph->schema->ids != EP_IDS_INDEX && !w->single_file && w->sharing == 1 &&
         count / w->manifest->shards.files.count >= ep_tunable("EDGEPACK_FILE_IDS", LEAST_FILE_IDS);
}

static uint64_t count_ids_in_files(const ep_manifest *m) {
  return m->id_files.names.count ? ep_listed_array(m, ID_GROUP "/mask")->starts[m->id_files.names.count] : 0;
}

static bool can_keep_files(const ep_graph *graph, const ep_manifest *replaced, const ep_writer *w) {
  const ep_manifest *m = w->manifest;
  if (!replaced || !replaced->id_files.names.count || w->single_file) return false;
  const bool are_too_many = are_worth_files(graph, w, graph->vertices - count_ids_in_files(replaced)) &&
                            replaced->id_files.names.count + m->shards.files.count > w->most_files;
  return !are_too_many && replaced->schema.string_ids == m->schema.string_ids &&
         strcmp(ep_name_codec(replaced->codec).text, ep_name_codec(m->codec).text) == 0;
}

// Under names of this generation, so that each generation's files come and go together.
static ep_status keep_files(const ep_manifest *replaced, ep_writer *w) {
  ep_device *device = w->comm->device;
  ep_manifest *m = w->manifest;
  ep_id_files kept = replaced->id_files;
  EP_TRY(EP_LASTING(device, kept.names.items, kept.names.count));
  for (uint64_t k = 0; k < kept.names.count; k++)
    EP_TRY(ep_shard_name(device, m->token, w->named_files++, &kept.names.items[k]));
  bool are_linked = w->comm->rank == 0 && ep_link_id_files(w->folder, replaced, kept.names.items);
  EP_TRY(ep_broadcast(w->comm, &are_linked, sizeof are_linked));
  if (!are_linked) return EP_OK;
  m->id_files = kept;
  for (const ep_array_entry *array = replaced->arrays; array < replaced->arrays + replaced->array_count; array++) {
    if (array->pieces <= replaced->shards.files.count) continue;
    m->arrays[m->array_count] = *array;
    m->arrays[m->array_count++].pieces = kept.names.count;
  }
  return EP_OK;
}

// This rank's even share of the vertices from `first` on.
static ep_status take_share(const ep_graph *graph, uint64_t *first, uint64_t *count, ep_column *ids) {
  ep_comm *comm = &graph->job->comm;
  const uint64_t skipped = *first;
  const ep_range mine = ep_even_share(comm, graph->vertices - skipped);
  *first += mine.first;
  *count = mine.count;
  if (graph->schema->ids != EP_IDS_INDEX)
    return ep_collect_keys(comm, &graph->numbering, graph->schema->string_ids, skipped, ids);
  EP_TRY(EP_SCRATCH(comm->device, ids->cells, *count));
  return ep_run_count_up(comm->device, *count, &(ep_count_up_args){.wide = ids->cells, .first = *first});
}

ep_status ep_save_ids(const ep_graph *graph, const ep_manifest *replaced, ep_writer *w, uint64_t *shard_counts) {
  ep_manifest *m = w->manifest;
  const ep_kind kind = ep_id_kind(graph->schema);
  m->id_files = (ep_id_files){0};
  if (can_keep_files(graph, replaced, w)) EP_TRY(keep_files(replaced, w));
  uint64_t first = count_ids_in_files(m), count, digest = 0;
  const bool get_files = are_worth_files(graph, w, graph->vertices - first);
  ep_column ids = {0};
  EP_TRY(take_share(graph, &first, &count, &ids));
  EP_TRY(ep_digest_vertices(w->comm->device, ids, first, count, &digest));
  m->digest += digest + (w->comm->rank == 0 ? m->id_files.digest : 0);
  EP_TRY(ep_lap(graph->job, EP_PHASE_summarize));
  if (get_files) {
    EP_TRY(ep_reduce(w->comm, &digest, 1, EP_REDUCE_SUM));
    m->id_files.digest += digest;
    EP_TRY(ep_start_id_files(w));
    EP_TRY(ep_write_plain(w, (ep_placement){.in_id_files = true, .continues = true}, ID_GROUP, kind, ids, count));
    count = 0;
  }
  for (uint64_t k = 0; k < w->shards; k++) shard_counts[k] = count * (k + 1) / w->shards - count * k / w->shards;
  return ep_write_plain(w, (ep_placement){.continues = true}, ID_GROUP, kind, ids, count);
}
