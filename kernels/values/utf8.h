// Whether text is UTF-8.
#pragma once

#include "kernels/values/number.h"

// The length of the UTF-8 character at `at`, or 0 if there is none. NUL is none: it marks a damaged or UTF-16 file.
EP_INLINE uint32_t ep_character_length(ep_text text, uint32_t at) {
  const uint8_t lead = text.at[at];
  if (lead < 0x80) return lead != 0;
  const uint32_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || at + length > text.length) return 0;
  const uint8_t low = lead == 0xE0   ? 0xA0
                      : lead == 0xF0 ? 0x90
                                     : 0x80,
                high = lead == 0xED   ? 0x9F
                       : lead == 0xF4 ? 0x8F
                                      : 0xBF;
  if (text.at[at + 1] < low || text.at[at + 1] > high) return 0;
  for (uint32_t k = 2; k < length; k++)
    if ((text.at[at + k] & 0xC0) != 0x80) return 0;
  return length;
}

EP_INLINE bool ep_is_utf8(ep_text text) {
  for (uint32_t at = 0; at < text.length;) {
    const uint32_t length = ep_character_length(text, at);
    if (!length) return false;
    at += length;
  }
  return true;
}

EP_INLINE bool ep_starts_with_bom(ep_text text) {
  return text.length >= 3 && text.at[0] == 0xEF && text.at[1] == 0xBB && text.at[2] == 0xBF;
}
