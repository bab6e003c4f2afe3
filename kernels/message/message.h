// Arrays of one length, packed narrowly into a message for each peer, and unpacked from those of all peers.
#pragma once

#include "kernels/array/array.h"
#include "kernels/message/steps.h"

// On the host, in scratch. It keeps the addresses of the caller's pointers, and unpacking points them at new arrays in
// scratch. All peers must list the same kinds of array.
typedef struct {
  ep_message_field *fields;
  struct {
    void *array; // NULL for the second half of a key
    uint8_t **bytes;
  } * homes;
  uint32_t count;
} ep_message;

// A key and a column each count as two fields.
ep_status ep_start_message(ep_device *device, uint32_t most_fields, ep_message *message);
// Elements are 1, 4 or 8 bytes wide. If every array says how many `bits` its values have, none needs to be measured.
#define EP_ADD_ARRAY(message, pointer, bits) ep_add_array(message, &(pointer), sizeof *(pointer), bits)
void ep_add_array(ep_message *message, void *pointer, uint32_t width, uint32_t bits);
// The array that was added last is to arrive as 0 wherever the one before it is not.
void ep_mask_last_array(ep_message *message);
// `bits` is for either vertex.
void ep_add_edge_keys(ep_message *message, uint64_t **keys, uint32_t bits);
void ep_add_column(ep_message *message, ep_column *column, bool is_float);

// The elements in the order of their owners, and else as they stood. `firsts`, in host scratch, has each owner's first
// and then the count.
ep_status ep_partition(ep_device *device, const uint64_t *owners, uint64_t count, uint64_t owner_count,
                       ep_selection *order, uint64_t **firsts);

// Messages, one after another on the device, and then a spare word. The arrays are on the host, by peer, and the first
// two end with totals.
typedef struct {
  uint8_t *bytes;
  uint64_t peers;
  const uint64_t *firsts, *starts, *record_bytes;
} ep_packed_messages;

// Peer r gets the elements from firsts[r] up to firsts[r + 1] of `order`, which may be NULL for their own.
ep_status ep_pack_messages(ep_device *device, const ep_message *message, const uint32_t *order, const uint64_t *firsts,
                           uint64_t peers, ep_packed_messages *packed);
// Element i goes to order[i], or to i. Strings stay in the messages.
ep_status ep_unpack_messages(ep_device *device, const ep_packed_messages *packed, const uint32_t *order,
                             ep_message *message);
