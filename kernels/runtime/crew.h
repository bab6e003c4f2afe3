// The threads over which the CPU back end spreads a step. The caller is one of them; the others start when first
// needed.
#pragma once

#include "kernels/runtime/device.h"

enum { EP_LARGEST_CREW = 32, EP_MOST_PARTS = 2 * EP_LARGEST_CREW };

// A device without a crew does all its work on the calling thread.
ep_status ep_hire_crew(ep_device *device, int threads);
void ep_dismiss_crew(ep_device *device);

// Works on the items [first, end).
typedef void ep_item_loop(uint64_t first, uint64_t end, const void *arguments);

// Runs all items, in any order. The first few show whether the rest is worth waking the crew for.
void ep_share_items(const ep_device *device, uint64_t count, ep_item_loop *loop, const void *arguments);

// A tuned step, `share_LOOP`, that is nothing but such a loop.
#define EP_DEFINE_SHARED(loop)                                                                                         \
  static ep_status share_##loop(ep_device *device, uint64_t count, const void *arguments) {                            \
    ep_share_items(device, count, loop, arguments);                                                                    \
    return EP_OK;                                                                                                      \
  }

// For light work in several passes, which must each cut the elements in the same places.
typedef struct {
  uint64_t elements, count;
} ep_parts;

ep_parts ep_cut_into_parts(const ep_device *device, uint64_t elements);
typedef void ep_part_loop(uint64_t part, uint64_t first, uint64_t end, void *context);
void ep_share_parts(const ep_device *device, ep_parts parts, ep_part_loop *loop, void *context);
