#include "src/replay/twin_ids.h"

#include <inttypes.h>

#include "io/schema/format.h"
#include "kernels/parse/id_steps.h"

#define CURE "write the ids as integers everywhere, or pass --ids string if they are different vertices"

enum { INTEGER_BYTES = 21, BOTH_SPELLINGS = EP_INSERTED_INTEGER | EP_INSERTED_FLOAT };

typedef struct {
  uint64_t number; // the integer's vertex, or EP_NONE
  ep_excerpt integer, real;
} twins;

static bool comes_first(const twins *a, const twins *b) {
  return a->number < b->number || (a->number == b->number && strcmp(a->real.text, b->real.text) < 0);
}

// Both columns are on the host.
static ep_status format_as_integers(ep_device *device, ep_column floats, uint64_t count, ep_text prefix,
                                    ep_column *integers, uint64_t *size) {
  *integers = (ep_column){0};
  EP_TRY(EP_HOST_SCRATCH(device, integers->cells, count));
  EP_TRY(EP_HOST_SCRATCH(device, integers->bytes, count * (prefix.length + INTEGER_BYTES)));
  for (uint64_t k = *size = 0; k < count; k++) {
    const ep_text id = ep_cell_text(floats.cells[k], floats.bytes);
    uint64_t value = 0;
    ep_spelling_of_id((ep_text){id.at + prefix.length, id.length - prefix.length}, &value);
    const uint64_t length =
        (uint64_t)sprintf((char *)integers->bytes + *size, "%s%" PRId64, (const char *)prefix.at, (int64_t)value);
    integers->cells[k] = ep_string_cell(*size, length);
    *size += length;
  }
  return EP_OK;
}

// Each rank looks up the integers of the floats that it owns.
static ep_status find_twins(ep_comm *comm, ep_numbering *numbering, ep_text prefix, twins *first) {
  ep_device *device = comm->device;
  ep_float_id_args a = {.ids = ep_dictionary_keys(&numbering->owned.keys), .prefix = prefix};
  ep_selection chosen;
  ep_column floats, integers;
  uint64_t size;
  uint32_t *numbers;
  EP_TRY(EP_UPLOAD(device, a.prefix.at, prefix.at, prefix.length));
  EP_TRY(EP_SCRATCH(device, a.flags, numbering->owned.keys.count));
  EP_TRY(ep_run_flag_float_id(device, numbering->owned.keys.count, &a));
  EP_TRY(ep_select(device, a.flags, numbering->owned.keys.count, &chosen));
  EP_TRY(ep_gather_column(device, a.ids, chosen, &floats));
  EP_TRY(ep_download_column(device, floats, chosen.count, &floats));
  EP_TRY(format_as_integers(device, floats, chosen.count, prefix, &integers, &size));
  ep_key_batch batch = {.count = chosen.count};
  EP_TRY(ep_upload_column(device, integers, batch.count, size, &batch.keys));
  EP_TRY(EP_FILLED(device, batch.ops, EP_DELETE, batch.count));
  EP_TRY(ep_number_keys(comm, numbering, batch, 0, &numbers));
  EP_TRY(EP_DOWNLOAD(device, numbers, numbers, batch.count));
  for (uint64_t k = 0; k < batch.count; k++) {
    if (numbers[k] == EP_NONE || numbers[k] > first->number) continue;
    const twins found = {numbers[k], ep_excerpt_of(ep_cell_text(integers.cells[k], integers.bytes)),
                         ep_excerpt_of(ep_cell_text(floats.cells[k], floats.bytes))};
    if (comes_first(&found, first)) *first = found;
  }
  return EP_OK;
}

ep_status ep_refuse_twin_ids(ep_graph *graph, ep_schema *schema, const char *name, uint64_t sightings,
                             bool has_all_ids) {
  ep_comm *comm = &graph->job->comm;
  if (!schema->string_ids || schema->ids != EP_IDS_AUTO) return EP_OK;
  schema->id_spellings |= (uint8_t)(sightings & (BOTH_SPELLINGS | EP_ASSUMED_SPELLINGS));
  const uint64_t inserted = schema->id_spellings & BOTH_SPELLINGS,
                 deleted = sightings / EP_DELETED_INTEGER & BOTH_SPELLINGS;
  // A delete leaves no id behind to look up.
  if (inserted && deleted & ~inserted)
    return EP_MISUSE(
        &graph->job->error,
        "%s: its deletes write whole numbers as %s, but all inserts as %s, so they would delete nothing; " CURE, name,
        inserted == EP_INSERTED_FLOAT ? "integers" : "floats, such as 7.0",
        inserted == EP_INSERTED_FLOAT ? "floats, such as 7.0" : "integers");
  if (schema->id_spellings == BOTH_SPELLINGS && deleted)
    return EP_MISUSE(&graph->job->error,
                     "%s: whole numbers are written both as integers and as floats, such as 7.0, so a delete may miss "
                     "its edge; " CURE,
                     name);
  if (inserted != BOTH_SPELLINGS || !(sightings & BOTH_SPELLINGS) || !has_all_ids) return EP_OK;
  twins first = {.number = EP_NONE}, *all;
  for (int end = EP_SRC; end <= (ep_has_prefixes(schema) ? EP_DST : EP_SRC); end++)
    EP_TRY(find_twins(comm, &graph->numbering, ep_text_of(schema->prefixes[end] ? schema->prefixes[end] : ""), &first));
  EP_TRY(EP_ALLGATHER(comm, all, &first));
  for (int rank = 0; rank < comm->size; rank++)
    if (comes_first(&all[rank], &first)) first = all[rank];
  if (first.number == EP_NONE) return EP_OK;
  return EP_MISUSE(&graph->job->error, "%s: the ids '%s' and '%s' are the same number, once written as a float; " CURE,
                   name, first.integer.text, first.real.text);
}

bool ep_may_bring_twin_ids(const ep_schema *schema, uint64_t sightings) {
  const uint64_t spellings = (sightings | sightings / EP_DELETED_INTEGER) & BOTH_SPELLINGS;
  return schema->string_ids && schema->ids == EP_IDS_AUTO && spellings &&
         (spellings != schema->id_spellings || spellings == BOTH_SPELLINGS);
}

uint64_t ep_spellings_of_ids(const ep_schema *stored) {
  return stored->string_ids ? stored->id_spellings : stored->has_ids ? EP_INSERTED_INTEGER : 0;
}
