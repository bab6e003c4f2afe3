// Matches an input's fields to roles and to the schema's columns. The first input settles the schema.
#pragma once

#include "io/input/binding/binding.h"

// `continuing` is for the first input after --from, whose options must not contradict the snapshot.
ep_status ep_bind_input(ep_device *device, const ep_dialect *dialect, const ep_input_options *options, bool continuing,
                        ep_schema *schema, ep_binding *binding);
ep_status ep_bind_list(ep_device *device, const ep_dialect *dialect, ep_binding *binding);
