#include "src/replay/vertex_input.h"

#include "io/schema/rules.h"
#include "io/schema/widen.h"
#include "kernels/store/rows.h"
#include "src/graph/vertex_rows.h"
#include "src/snapshot/load_vertices.h"

static ep_status name_attributes(ep_replay *replay) {
  ep_names *names = &replay->reading.attributes;
  if (names->count == replay->attributes.column_count) return EP_OK;
  EP_TRY(EP_LASTING(&replay->job->device, names->items, names->count = replay->attributes.column_count));
  for (uint64_t c = 0; c < names->count; c++) names->items[c] = replay->attributes.columns[c].name;
  return EP_OK;
}

ep_status ep_inherit_schemas(ep_replay *replay) {
  ep_device *device = &replay->job->device;
  ep_input_options options;
  EP_TRY(ep_inherit_schema(device, &replay->earlier->schema, &replay->reading, &replay->schema));
  EP_TRY(ep_options_for_vertices(device, &replay->reading, &options));
  options.has_keep = false; // an attribute that it leaves out stays as it is
  EP_TRY(ep_inherit_schema(device, &replay->earlier->attributes, &options, &replay->attributes));
  return name_attributes(replay);
}

ep_status ep_choose_schema(ep_replay *replay, uint64_t input) {
  const ep_schema *edges = &replay->schema;
  ep_schema *vertices = &replay->attributes;
  replay->reader.schema = ep_is_list(&replay->inputs, input) ? vertices : &replay->schema;
  vertices->ids = edges->ids;
  vertices->has_ids = edges->has_ids;
  vertices->inherited_ids = edges->inherited_ids;
  vertices->string_ids = edges->string_ids;
  vertices->null_words = edges->null_words;
  vertices->time_format = edges->time_format;
  return name_attributes(replay);
}

ep_status ep_hand_back_ids(ep_replay *replay) {
  if (replay->reader.schema != &replay->attributes) return EP_OK;
  replay->schema.has_ids = replay->attributes.has_ids;
  replay->schema.string_ids = replay->attributes.string_ids;
  return name_attributes(replay);
}

ep_status ep_apply_vertex_block(ep_replay *replay) {
  const ep_row_block *block = &replay->reader.block;
  ep_rows rows = block->parsed.rows;
  if (block->has_skipped_rows)
    EP_TRY(ep_drop_skipped_rows(&replay->job->device, replay->attributes.column_count, &block->parsed, &rows,
                                &(const uint32_t *){NULL}));
  return ep_apply_vertex_rows(&replay->updater.graph, &rows, block->survey.deletes);
}

static ep_status match_ids(ep_replay *replay, const ep_schema *stored) {
  ep_schema *schema = &replay->schema;
  if (!schema->has_ids && schema->ids == EP_IDS_AUTO && !ep_has_prefixes(schema)) {
    schema->ids = stored->ids == EP_IDS_INDEX ? EP_IDS_INDEX : schema->ids;
    schema->string_ids |= stored->string_ids;
  }
  schema->id_spellings |= stored->id_spellings;
  schema->has_ids |= stored->has_ids;
  if ((schema->ids != EP_IDS_INDEX || stored->ids == EP_IDS_INDEX) && (schema->string_ids || !stored->string_ids))
    return EP_OK;
  return EP_MISUSE(&replay->job->error, "%s has %s ids, but the graph has %s ids; %s", replay->reader.dialect.name,
                   ep_describe_ids(stored), ep_describe_ids(schema),
                   schema->ids == EP_IDS_INDEX ? "give its `export --table vertices` instead" : "pass --ids string");
}

// Gives the graph's column for it, which it adds if need be.
static ep_status match_attribute(ep_replay *replay, const ep_input_options *options, const ep_column_spec *stored,
                                 uint32_t *target) {
  ep_schema *attributes = &replay->attributes;
  ep_error *error = &replay->job->error;
  const char *name = ep_rename_field(options, stored->name);
  ep_column_spec *column = ep_find_column(attributes, name);
  *target = EP_NONE;
  if (options->has_keep && ep_find_name(options->keep, name) < 0) return EP_OK;
  if (!column || !column->typed) {
    if (!column) column = &attributes->columns[attributes->column_count++];
    *column = *stored;
    column->name = name;
    column->inherited = stored->typed;
    column->encoding = stored->encoding == EP_DICTIONARY ? EP_DICTIONARY : EP_UNDECIDED;
    EP_TRY(ep_set_up_columns(options, (uint32_t)(column - attributes->columns), attributes, error));
  }
  *target = (uint32_t)(column - attributes->columns);
  if (!stored->typed || ep_same_type(stored->type, column->type) || ep_may_widen(stored->type, column->type))
    return EP_OK;
  return EP_MISUSE(error, "%s: its attribute '%s' is %s, but the graph's is %s; pass --type %s=%s, or --rename it",
                   replay->reader.dialect.name, name, ep_name_type(stored->type).text, ep_name_type(column->type).text,
                   EP_AS_ARGUMENT(name),
                   ep_may_widen(column->type, stored->type) ? ep_name_type(stored->type).text : "string");
}

ep_status ep_take_snapshot_vertices(ep_replay *replay) {
  ep_device *device = &replay->job->device;
  ep_snapshot *snapshot = replay->reader.input.snapshot;
  const ep_schema *stored = &snapshot->manifest.attributes;
  ep_schema *attributes = &replay->attributes;
  const ep_column_spec *old = attributes->columns;
  ep_input_options options;
  uint32_t *targets;
  EP_TRY(match_ids(replay, &snapshot->manifest.schema));
  EP_TRY(ep_options_for_vertices(device, &replay->reading, &options));
  EP_TRY(EP_HOST_SCRATCH(device, targets, stored->column_count));
  EP_TRY(EP_LASTING(device, attributes->columns, (uint64_t)attributes->column_count + stored->column_count));
  for (uint32_t c = 0; c < attributes->column_count; c++) attributes->columns[c] = old[c];
  for (uint32_t k = 0; k < stored->column_count; k++)
    EP_TRY(match_attribute(replay, &options, &stored->columns[k], &targets[k]));
  for (uint64_t k = 0; k < options.keep.count; k++)
    EP_TRY(ep_require_column(attributes, "--vertex-keep", options.keep.items[k], &(ep_column_spec *){NULL},
                             device->error));
  EP_TRY(ep_choose_schema(replay, replay->inputs.current));
  if (!replay->dry_run) EP_TRY(ep_load_vertices(&replay->updater.graph, snapshot, targets));
  return ep_lap(replay->job, EP_PHASE_load);
}
