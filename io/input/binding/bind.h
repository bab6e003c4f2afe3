// Giving an input's fields their names and roles, and matching them with the schema.
#pragma once

#include "io/input/binding/binding.h"

// `binding` is all zero, or this input's from before its dialect gained fields.
ep_status ep_bind_input(ep_device *device, const ep_dialect *dialect, const ep_input_options *options,
                        ep_binding_moment moment, ep_schema *schema, ep_binding *binding);
// The same for a list or a table of vertices, with the options for those. Its id has the role of src.
ep_status ep_bind_vertices(ep_device *device, const ep_dialect *dialect, const ep_input_options *options,
                           ep_schema *attributes, ep_binding *binding);
