#include "src/query/vertex_table.h"

#include "io/snapshot/edges.h"

ep_status ep_list_vertex_columns(const ep_snapshot *snapshot, ep_schema *table) {
  const ep_manifest *m = &snapshot->manifest;
  *table = ep_empty_schema();
  table->time_format = m->schema.time_format;
  EP_TRY(EP_LASTING(snapshot->device, table->columns, 1 + m->attributes.column_count + m->results.count));
  table->columns[table->column_count++] =
      (ep_column_spec){.name = "id", .type.kind = ep_id_kind(&m->schema), .typed = true};
  for (uint32_t c = 0; c < m->attributes.column_count; c++) {
    ep_column_spec *column = &table->columns[table->column_count++];
    *column = m->attributes.columns[c];
    for (bool is_taken = ep_find_vertex_column(&m->results, column->name); is_taken;
         is_taken = ep_find_column(&m->attributes, column->name))
      EP_TRY(ep_lasting_text(snapshot->device, &column->name, "%s_attribute", column->name));
  }
  for (const ep_vertex_column *result = m->results.columns; result < m->results.columns + m->results.count; result++)
    table->columns[table->column_count++] =
        (ep_column_spec){.name = result->name, .type.kind = result->kind, .typed = true};
  return EP_OK;
}

ep_status ep_read_vertex_values(ep_snapshot *snapshot, uint32_t column, ep_range range, ep_column *values) {
  const ep_manifest *m = &snapshot->manifest;
  if (column > m->attributes.column_count)
    return ep_read_vertex_column(snapshot, &m->results.columns[column - 1 - m->attributes.column_count], range.first,
                                 range.count, values);
  if (column) return ep_read_values(snapshot, m->schema.column_count + column - 1, range.first, range.count, values);
  EP_TRY(ep_read_ids(snapshot, range.first, range.count, values));
  return values->nulls ? EP_OK : EP_FILLED(snapshot->device, values->nulls, 0, range.count);
}
