// Thrift's compact protocol, in which Parquet describes its files and pages.
#pragma once

#include "io/system/bytes.h"
#include "kernels/values/number.h"

typedef enum {
  EP_THRIFT_TRUE = 1,
  EP_THRIFT_FALSE,
  EP_THRIFT_BYTE,
  EP_THRIFT_I16,
  EP_THRIFT_I32,
  EP_THRIFT_I64,
  EP_THRIFT_DOUBLE,
  EP_THRIFT_BINARY,
  EP_THRIFT_LIST,
  EP_THRIFT_SET,
  EP_THRIFT_MAP,
  EP_THRIFT_STRUCT,
  EP_THRIFT_UUID
} ep_thrift_type;

// Bytes that can't be trusted. Once they run out or make no sense, every read gives 0, so a caller checks at its end.
typedef struct {
  const uint8_t *at, *end;
  bool is_broken;
} ep_byte_reader;

// NULL if there are fewer.
const uint8_t *ep_take_bytes(ep_byte_reader *reader, uint64_t count);
uint64_t ep_take_varint(ep_byte_reader *reader);
int64_t ep_take_zigzag(ep_byte_reader *reader);
void ep_put_varint(ep_bytes *out, uint64_t value);

// A field of a struct, whose value comes next.
typedef struct {
  int id;
  ep_thrift_type type;
} ep_thrift_field;

// `field` starts as zeros. False at the struct's end. Exactly one of the calls below must then take the value.
bool ep_next_thrift_field(ep_byte_reader *reader, ep_thrift_field *field);
void ep_skip_thrift(ep_byte_reader *reader, ep_thrift_field field);
// For a bool too.
int64_t ep_take_thrift_number(ep_byte_reader *reader, ep_thrift_field field);
// A number that may not be negative.
uint64_t ep_take_thrift_count(ep_byte_reader *reader, ep_thrift_field field);
ep_text ep_take_thrift_text(ep_byte_reader *reader, ep_thrift_field field);
// Its fields follow. False if it is no struct.
bool ep_enter_thrift_struct(ep_byte_reader *reader, ep_thrift_field field);
// So many structs follow, which is no more than there are bytes.
uint64_t ep_enter_thrift_structs(ep_byte_reader *reader, ep_thrift_field field);

// It starts within a struct. Fields are put in the order of their ids; an id of 0 stands for an element of a list.
typedef struct {
  ep_bytes *out;
  int depth, last_ids[8];
} ep_thrift_writer;

// For a bool, the type is the value.
void ep_put_thrift_number(ep_thrift_writer *writer, int id, ep_thrift_type type, int64_t value);
void ep_put_thrift_text(ep_thrift_writer *writer, int id, ep_text text);
void ep_begin_thrift_list(ep_thrift_writer *writer, int id, ep_thrift_type type, uint64_t count);
void ep_begin_thrift_struct(ep_thrift_writer *writer, int id);
void ep_end_thrift_struct(ep_thrift_writer *writer);
