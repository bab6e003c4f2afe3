// The names of a snapshot's files, where a column's arrays lie, which elements they have, and the codecs' names.
#pragma once

#include "io/schema/schema.h"
#include "kernels/codec/codec.h"

#define EP_INDEX_NAME "graph.h5"
#define EP_REJECTED_NAME "rejected.csv"
#define EP_CHECKPOINT_NAME "checkpoint"
#define EP_VERSIONS_NAME "versions"
#define EP_REJECTED_HEADER "file,line,column,cause,row\n"

typedef struct {
  char text[3 * EP_MAX_NAME_BYTES + 128];
} ep_path;

// The parents of all that belongs to a column.
typedef struct {
  const char *names, *columns, *rules, *statistics, *shard_statistics, *row_groups, *dictionaries;
} ep_column_homes;

extern const ep_column_homes ep_edge_homes, ep_attribute_homes;

// PARENT/NAME, with the name percent-encoded, and then `member`, such as "/values".
ep_path ep_column_path(const char *parent, const char *name, const char *member);
ep_path ep_member_path(const char *group, const char *member);
// The member that holds a plain column's cells.
static inline const char *ep_values_member(ep_kind kind) {
  return kind == EP_DECIMAL ? "/unscaled" : "/values";
}
ep_element ep_element_of(ep_kind kind);

// A codec as --codec spells it.
ep_type_name ep_name_codec(ep_codec codec);
bool ep_parse_codec(const char *text, ep_codec *codec);
