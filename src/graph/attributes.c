#include "src/graph/attributes.h"

#include "kernels/query/ends.h"
#include "kernels/store/store.h"
#include "kernels/vertices/steps.h"
#include "src/exchange/dealt_column.h"
#include "src/exchange/route.h"

void ep_attributes_free(ep_device *device, ep_attributes *a) {
  while (a->column_count) ep_stored_column_free(device, &a->columns[--a->column_count].values);
}

uint64_t ep_attribute_bytes(const ep_attributes *a) {
  uint64_t bytes = 0;
  for (uint32_t c = 0; c < a->column_count; c++) bytes += ep_stored_column_bytes(&a->columns[c].values);
  return bytes;
}

static ep_status add_columns(ep_device *device, ep_attributes *a) {
  const struct ep_stored_attribute *old = a->columns;
  if (a->column_count >= a->schema->column_count) return EP_OK;
  EP_TRY(EP_LASTING(device, a->columns, a->schema->column_count));
  for (uint32_t c = 0; c < a->column_count; c++) a->columns[c] = old[c];
  while (a->column_count < a->schema->column_count) a->columns[a->column_count++].values = ep_stored_column_make();
  return EP_OK;
}

// New records are null.
static ep_status make_room(const ep_comm *comm, struct ep_stored_attribute *column, ep_kind kind, uint64_t vertices) {
  const uint64_t old = column->records, ranks = (uint64_t)comm->size;
  ep_stored_column *stored = &column->values;
  column->records = (vertices + ranks - 1 - (uint64_t)comm->rank) / ranks;
  if (column->records == 0) return EP_OK;
  EP_TRY(ep_make_column_room(comm->device, stored, kind, old, column->records));
  if (kind != EP_STRING)
    EP_TRY(ep_fill(comm->device, (uint64_t *)stored->cells.data + old, 0, (column->records - old) * sizeof(uint64_t)));
  return ep_fill(comm->device, (uint8_t *)stored->nulls.data + old, 1, column->records - old);
}

// Replaces the values by those that arrive.
static ep_status send_to_owners(ep_comm *comm, ep_attribute_rows *rows, ep_vertex_place_args *a) {
  ep_device *device = comm->device;
  ep_given_args given = {rows->numbers.positions, rows->values.nulls, rows->absent, NULL};
  ep_selection wanted;
  ep_route route;
  ep_message message;
  EP_TRY(EP_SCRATCH(device, given.flags, rows->numbers.count));
  EP_TRY(ep_run_flag_given_value(device, rows->numbers.count, &given));
  EP_TRY(ep_select(device, given.flags, rows->numbers.count, &wanted));
  EP_TRY(ep_gather_column(device, rows->values, wanted, &rows->values));
  EP_TRY(EP_GATHER(device, a->numbers, given.numbers, wanted));
  EP_TRY(EP_SCRATCH(device, a->owners, wanted.count));
  EP_TRY(EP_SCRATCH(device, a->records, wanted.count));
  EP_TRY(ep_run_place_vertex(device, wanted.count, a));
  EP_TRY(ep_plan_route(comm, a->owners, wanted.count, &route));
  EP_TRY(ep_start_message(device, 3, &message));
  ep_add_column(&message, &rows->values, false);
  EP_ADD_ARRAY(&message, a->records, 0);
  EP_TRY(ep_send_message(&route, &message));
  a->count = route.arrived;
  return EP_OK;
}

ep_status ep_set_attribute(ep_comm *comm, ep_attributes *attributes, ep_attribute_rows rows) {
  ep_device *device = comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const ep_kind kind = attributes->schema->columns[rows.column].type.kind;
  ep_vertex_place_args a = {.ranks = (uint64_t)comm->size};
  ep_selection order, lasts, records;
  EP_TRY(add_columns(device, attributes));
  struct ep_stored_attribute *column = &attributes->columns[rows.column];
  EP_TRY(make_room(comm, column, kind, rows.vertices));
  EP_TRY(send_to_owners(comm, &rows, &a));
  EP_TRY(ep_sort(device, a.records, a.count, (int)ep_bit_width(column->records | 1), 0, &a.records, &order.positions));
  EP_TRY(EP_SCRATCH(device, a.flags, a.count));
  EP_TRY(ep_run_flag_last_of_run(device, a.count, &a));
  EP_TRY(ep_select(device, a.flags, a.count, &lasts));
  order.count = lasts.count;
  EP_TRY(EP_GATHER(device, order.positions, order.positions, lasts));
  EP_TRY(ep_gather_column(device, rows.values, order, &rows.values));
  EP_TRY(EP_GATHER(device, a.records, a.records, lasts));
  EP_TRY(ep_narrow_numbers(device, a.records, lasts.count, 0, &records));
  EP_TRY(ep_set_records(device, records, kind, rows.values, &column->values));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_collect_attribute(ep_comm *comm, const ep_attributes *attributes, uint32_t c, uint64_t vertices,
                               ep_column *values) {
  ep_device *device = comm->device;
  const struct ep_stored_attribute none = {0}, *column = c < attributes->column_count ? &attributes->columns[c] : &none;
  const ep_kind kind = attributes->schema->columns[c].type.kind;
  ep_vertex_place_args a = {.rank = (uint64_t)comm->rank, .ranks = (uint64_t)comm->size};
  ep_selection records;
  // A column that has turned into text since its last rows has only nulls, and no codes yet.
  EP_TRY(ep_count_up(device, kind == EP_STRING && column->values.cells.data ? 0 : column->records, &records));
  EP_TRY(ep_store_read(device, &column->values, kind, records, values));
  EP_TRY(EP_SCRATCH(device, a.records, records.count));
  EP_TRY(ep_run_number_record(device, records.count, &a));
  return ep_deal_out(comm, a.records, *values, records.count, 0, vertices, values);
}
