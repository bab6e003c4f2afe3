#include "src/graph/graph.h"

#include "io/schema/format.h"

ep_graph ep_graph_make(ep_job *job, const ep_schema *schema, const ep_schema *attributes) {
  return (ep_graph){.job = job,
                    .schema = schema,
                    .numbering = ep_numbering_make(),
                    .attributes.schema = attributes,
                    .erased = EP_DEVICE_BUFFER,
                    .directory = ep_directory_make()};
}

void ep_graph_free(ep_graph *graph) {
  if (!graph->job) return;
  ep_numbering_free(&graph->job->device, &graph->numbering);
  ep_attributes_free(&graph->job->device, &graph->attributes);
  ep_buffer_free(&graph->job->device, &graph->erased);
  ep_directory_free(&graph->job->device, &graph->directory);
  ep_store_free(&graph->job->device, &graph->store);
}

uint64_t ep_graph_bytes(const ep_graph *graph) {
  const ep_store *store = &graph->store;
  uint64_t bytes = ep_gpma_bytes(&store->gpma) + store->free_records.bytes + store->serials.bytes +
                   ep_directory_bytes(&graph->directory) + ep_numbered_keys_bytes(&graph->numbering.owned) +
                   ep_attribute_bytes(&graph->attributes);
  for (uint32_t c = 0; c < store->column_count; c++) bytes += ep_stored_column_bytes(&store->columns[c]);
  return bytes;
}

ep_status ep_graph_restore_words(ep_graph *graph) {
  for (uint32_t c = 0; graph->null_words && c < graph->store.column_count; c++) {
    if (!graph->null_words[c] || graph->schema->columns[c].type.kind != EP_STRING) continue;
    EP_TRY(ep_store_fill_text(&graph->job->device, &graph->store, c, graph->null_words[c]));
    graph->null_words[c] = NULL;
  }
  return EP_OK;
}

ep_status ep_graph_find_overflow(ep_graph *graph, bool end, uint64_t *last) {
  *last = 0;
  for (uint32_t c = 0; c < graph->store.column_count; c++) {
    const ep_column_spec *column = &graph->schema->columns[c];
    if (graph->store.columns[c].overflowed && (end || column->declared || column->inherited)) *last = c + 1;
  }
  return ep_reduce(&graph->job->comm, last, 1, EP_REDUCE_MAX);
}

ep_status ep_graph_check_sums(ep_graph *graph, bool end) {
  uint64_t last;
  EP_TRY(ep_graph_find_overflow(graph, end, &last));
  if (last == 0) return EP_OK;
  const ep_column_spec *column = &graph->schema->columns[last - 1];
  return EP_FAIL(&graph->job->error, "an edge's sum in column '%s' overflows %s; pass --type %s=%s", column->name,
                 ep_name_type(column->type).text, EP_AS_ARGUMENT(column->source ? column->source : column->name),
                 column->type.kind < EP_INT64 ? "int64" : "float64");
}
