// The input formats, in the order in which they are asked: the binary ones, then those of text.
#pragma once

#include "io/input/format.h"

// It ends with NULL.
extern const ep_input_format *const ep_input_formats[];
