#include "io/snapshot/results.h"

#define PARENT "/vertices/columns"

enum { MOST_ATTRIBUTES = 64 };

ep_path ep_vertex_column_path(const char *name) {
  return ep_column_path(PARENT, name, "");
}

const ep_vertex_column *ep_find_vertex_column(const ep_results *results, const char *name) {
  for (uint64_t c = 0; c < results->count; c++)
    if (strcmp(results->columns[c].name, name) == 0) return &results->columns[c];
  return NULL;
}

const ep_attribute *ep_find_attribute(const ep_vertex_column *column, const char *name) {
  for (uint64_t k = 0; k < column->attribute_count; k++)
    if (strcmp(column->attributes[k].name, name) == 0) return &column->attributes[k];
  return NULL;
}

// Values that follow from others are visited as copies: reading them only checks them against the hash.
void ep_visit_column_group(ep_fields *f, const char *group, const char *name, uint64_t position, ep_type *type,
                           ep_encoding *encoding) {
  const ep_type_name formatted = ep_name_type(*type);
  const char *type_name = formatted.text;
  ep_field_text(f, group, "name", &name);
  ep_field_count(f, group, "position", &position);
  ep_field_text(f, group, "type", &type_name);
  if (!ep_parse_type(type_name, type)) ep_h5_damaged(f->h5, group, "its type is unknown");
  *encoding = (ep_encoding)ep_field_word(f, group, "encoding", ep_encoding_names, (int)*encoding);
  if (type->kind == EP_DECIMAL) ep_field_count(f, group, "scale", &(uint64_t){(uint64_t)type->scale});
}

typedef struct {
  ep_fields *fields;
  ep_vertex_column *column;
} listing;

static herr_t list_attribute(hid_t group, const char *name, const H5A_info_t *info, void *context) {
  (void)info;
  const listing *l = context;
  ep_h5 *h5 = l->fields->h5;
  if (ep_find_word((const char *[]){"name", "position", "type", "encoding", NULL}, name) >= 0) return 0;
  const hid_t handle = H5Aopen(group, name, H5P_DEFAULT), type = H5Aget_type(handle);
  const H5T_class_t class = H5Tget_class(type);
  ep_h5_drop(h5, type);
  ep_h5_drop(h5, handle);
  if (l->column->attribute_count == MOST_ATTRIBUTES) ep_h5_damaged(h5, l->column->name, "it has too many attributes");
  if (h5->status != EP_OK) return -1;
  ep_attribute *attribute = &l->column->attributes[l->column->attribute_count++];
  attribute->kind = class == H5T_STRING ? EP_STRING : class == H5T_FLOAT ? EP_FLOAT64 : EP_INT64;
  h5->status = ep_lasting_text(l->fields->device, &attribute->name, "%s", name);
  return h5->status == EP_OK ? 0 : -1;
}

// Every plain column has a mask.
static void list_columns(ep_fields *f, ep_names arrays, ep_results *results) {
  const size_t start = strlen(PARENT "/");
  if (!EP_FIELD_ROOM(f, results->columns, arrays.count)) return;
  for (uint64_t k = 0; k < arrays.count && f->h5->status == EP_OK; k++) {
    const char *path = arrays.items[k], *member = strrchr(path, '/');
    if (strncmp(path, PARENT "/", start) != 0 || member < path + start || strcmp(member, "/mask") != 0) continue;
    ep_vertex_column *column = &results->columns[results->count];
    f->h5->status = ep_lasting_text(f->device, &column->name, "%.*s",
                                    (int)ep_min((uint64_t)(member - path) - start, EP_MAX_NAME_BYTES), path + start);
    if (!EP_FIELD_ROOM(f, column->attributes, (uint64_t)MOST_ATTRIBUTES)) return;
    const ep_path group = ep_vertex_column_path(column->name);
    results->count++;
    ep_h5_ok(f->h5,
             H5Aiterate_by_name(f->h5->file, group.text, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, list_attribute,
                                &(listing){f, column}, H5P_DEFAULT),
             group.text);
  }
}

void ep_visit_results(ep_fields *f, ep_names arrays, ep_results *results) {
  if (!f->h5->writing) list_columns(f, arrays, results);
  for (uint64_t c = 0; c < results->count; c++) {
    ep_vertex_column *column = &results->columns[c];
    const ep_path group = ep_vertex_column_path(column->name);
    ep_type type = {.kind = column->kind};
    ep_visit_column_group(f, group.text, column->name, c, &type, &(ep_encoding){EP_PLAIN});
    column->kind = type.kind;
    for (uint64_t k = 0; k < column->attribute_count; k++) {
      ep_attribute *a = &column->attributes[k];
      if (a->kind == EP_STRING)
        ep_field_text(f, group.text, a->name, &a->text);
      else
        ep_field_number(f, group.text, a->name, a->kind == EP_FLOAT64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64, &a->cell);
    }
  }
}
