// The flags that say how a text is written.
#pragma once

#include "jobs/cli/command.h"

#define EP_TEXT_FLAGS                                                                                                  \
  {"header", EP_NO_VALUE}, {"no-header", EP_NO_VALUE}, {"skip-lines", EP_ONE_VALUE}, {"delimiter", EP_ONE_VALUE},      \
      {"quote", EP_ONE_VALUE}, {"escape", EP_ONE_VALUE}, {"comment", EP_ONE_VALUE}, {"decimal-mark", EP_ONE_VALUE},    \
      {"time-unit", EP_ONE_VALUE}, {"time-format", EP_ONE_VALUE}, {"encoding", EP_ONE_VALUE}, {                        \
    "no-final-newline", EP_NO_VALUE                                                                                    \
  }

ep_status ep_read_text_flags(const ep_arguments *arguments, ep_input_options *reading, ep_error *error);
