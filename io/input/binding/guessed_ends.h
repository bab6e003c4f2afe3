// Checks src and dst against the rows, where nothing but their position says which columns they are.
#pragma once

#include "io/input/binding/binding.h"

// Stops at what the first rows show, and makes suspect what only the whole input can.
ep_status ep_doubt_ends(ep_device *device, const ep_dialect *dialect, const ep_input_options *options,
                        ep_binding *binding);
// The same for ends that a comment names, since it may be a sentence.
ep_status ep_doubt_comment(ep_device *device, const ep_dialect *dialect, const ep_binding *binding);
// Once the whole input has been read. Only a graph's first rows must look like edges: one night's may well be a star.
ep_status ep_judge_ends(ep_device *device, const ep_dialect *dialect, const ep_binding *binding,
                        const ep_survey *survey, bool is_first);
