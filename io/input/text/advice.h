// Cures that several messages share.
#pragma once

#include "io/schema/format.h"

#define EP_APOSTROPHES_ADVICE                                                                                          \
  "stands in apostrophes; pass --quote \"'\" if they are quotes, or --quote '\"' if they are part of the text"

// The flags that may mend a row whose quotes don't pair up.
const char *ep_advise_on_quotes(ep_text row, ep_syntax syntax);
// The same for a row with too few or too many fields, or NULL.
const char *ep_advise_on_fields(ep_text row, ep_syntax syntax);
