#include "io/snapshot/layout.h"

#include <stdio.h>

const ep_column_homes ep_edge_homes = {"/state/columns",     "/edges/columns",     "/state/rules",        "/statistics",
                                       "/shards/statistics", "/shards/row_groups", "/shards/dictionaries"};
const ep_column_homes ep_attribute_homes = {"/state/attributes/columns",      "/vertices/attributes",
                                            "/state/attributes/rules",        "/vertices/statistics",
                                            "/shards/attributes/statistics",  "/shards/attributes/row_groups",
                                            "/shards/attributes/dictionaries"};

ep_path ep_column_path(const char *parent, const char *name, const char *member) {
  ep_path path;
  size_t at = (size_t)snprintf(path.text, sizeof path.text, "%s/", parent);
  for (size_t k = 0; name[k] && k < EP_MAX_NAME_BYTES; k++) {
    if (name[k] == '%' || name[k] == '/' || (name[k] == '.' && k == 0))
      at += (size_t)snprintf(path.text + at, 4, "%%%02X", (uint8_t)name[k]);
    else
      path.text[at++] = name[k];
  }
  snprintf(path.text + at, sizeof path.text - at, "%s", member);
  return path;
}

ep_path ep_member_path(const char *group, const char *member) {
  ep_path path;
  const size_t length = strnlen(group, sizeof path.text - 1);
  memcpy(path.text, group, length);
  snprintf(path.text + length, sizeof path.text - length, "%.*s", (int)(sizeof path.text - 1 - length), member);
  return path;
}

ep_element ep_element_of(ep_kind kind) {
  static const ep_element elements[] = {
      [EP_BOOL] = EP_BOOL8, [EP_INT8] = EP_I8,       [EP_INT16] = EP_I16,   [EP_INT32] = EP_I32,
      [EP_INT64] = EP_I64,  [EP_UINT64] = EP_U64,    [EP_FLOAT32] = EP_F32, [EP_FLOAT64] = EP_F64,
      [EP_DATE] = EP_I32,   [EP_TIMESTAMP] = EP_I64, [EP_DECIMAL] = EP_I64, [EP_STRING] = EP_U8};
  return elements[kind];
}

static const char *const codec_names[] = {"portable", "bp", "vbyte", "smallest"};

ep_type_name ep_name_codec(ep_codec codec) {
  ep_type_name name;
  if (codec.block)
    snprintf(name.text, sizeof name.text, "%s:%u", codec_names[codec.kind], codec.block);
  else
    snprintf(name.text, sizeof name.text, "%s", codec_names[codec.kind]);
  return name;
}

bool ep_parse_codec(const char *text, ep_codec *codec) {
  // Each kind's default comes first.
  static const ep_codec codecs[] = {{EP_PORTABLE, 0}, {EP_SMALLEST, 0}, {EP_BP, 128}, {EP_BP, 32},
                                    {EP_BP, 64},      {EP_BP, 256},     {EP_BP, 512}, {EP_BP, 1024},
                                    {EP_VBYTE, 128},  {EP_VBYTE, 1024}};
  for (size_t k = 0; k < sizeof codecs / sizeof *codecs; k++) {
    *codec = codecs[k];
    if (strcmp(text, codec_names[codec->kind]) == 0 || strcmp(text, ep_name_codec(*codec).text) == 0) return true;
  }
  return false;
}
