// Distinct keys, integers or strings, with codes from 0 in order of first appearance.
#pragma once

#include "kernels/cuckoo/cuckoo.h"

typedef struct {
  ep_cuckoo index;
  ep_buffer cells, bytes;
  uint64_t count, size; // keys, and bytes of strings
} ep_dictionary;

// A batch of keys, fewer than 2^31. Each op adds its key (EP_INSERT), only looks it up (EP_DELETE), or is EP_SKIP.
typedef struct {
  ep_column keys;
  const uint8_t *ops;
  uint64_t count;
} ep_key_batch;

ep_dictionary ep_dictionary_make(void);
void ep_dictionary_free(ep_device *device, ep_dictionary *dictionary);
// By code; valid until the dictionary changes.
ep_column ep_dictionary_keys(const ep_dictionary *dictionary);

// Fills `codes`, with EP_NONE for keys that are skipped or stay absent. `added` says where each new key first stood.
ep_status ep_dictionary_encode(ep_device *device, ep_dictionary *dictionary, ep_key_batch batch, uint32_t *codes,
                               ep_selection *added);
// For keys that differ from each other, and from all that it has.
ep_status ep_dictionary_add(ep_device *device, ep_dictionary *dictionary, ep_column keys, uint64_t count);
// Of device memory.
uint64_t ep_dictionary_bytes(const ep_dictionary *dictionary);
// Turns a column of codes into one of keys, in place.
ep_status ep_dictionary_decode(ep_device *device, const ep_dictionary *dictionary, ep_column *column, uint64_t count);
// Drops the strings that a column of codes doesn't use, and gives the others' new codes, or NULL if none went.
ep_status ep_dictionary_prune(ep_device *device, ep_dictionary *dictionary, ep_column codes, uint64_t count,
                              uint32_t **replacements);
// The same for any keys, by a flag for each code and by its opposite. Those that stay keep their order.
ep_status ep_dictionary_keep(ep_device *device, ep_dictionary *dictionary, const uint8_t *used, const uint8_t *unused,
                             uint32_t **replacements);

// leaders[i] is the position that stands for key i: its first insert, or else its first look-up. `leading` lists the
// leaders whose op is at most `last_op`.
ep_status ep_find_leaders(ep_device *device, ep_key_batch batch, uint8_t last_op, uint32_t **leaders,
                          ep_selection *leading);
ep_status ep_gather_keys(ep_device *device, ep_key_batch batch, ep_selection selection, ep_key_batch *gathered);
