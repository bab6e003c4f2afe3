// A source that turns another's bytes into its own. A kind of filter embeds it as its first member.
#pragma once

#include "io/input/stream/source.h"
#include "io/system/bytes.h"

typedef struct ep_filter_source ep_filter_source;
struct ep_filter_source {
  ep_source base;
  ep_source *under;
  // Uses what it can of `in`, and may give nothing. It is called again until it neither uses nor gives a byte.
  ep_status (*convert)(ep_filter_source *filter, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error);
  void (*release)(ep_filter_source *filter);
  ep_bytes in;
  uint64_t at;
  bool is_drained; // `in` holds all that is left
  bool may_end;    // where it stands
};

// Replaces *source with a zeroed filter of `size` bytes that reads from it.
ep_status ep_stack_filter(ep_source **source, uint64_t size,
                          ep_status (*convert)(ep_filter_source *, uint8_t *, uint64_t, uint64_t *, ep_error *),
                          void (*release)(ep_filter_source *), ep_error *error);
// Reads until so many bytes are unused, or the source ends.
ep_status ep_top_up_filter(ep_filter_source *filter, uint64_t bytes, ep_error *error);

static inline uint64_t ep_unused_bytes(const ep_filter_source *filter) {
  return filter->in.size - filter->at;
}
