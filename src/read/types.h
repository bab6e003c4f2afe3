// How what an input shows changes the schema: wider types, and keys that first appear far into it.
#pragma once

#include "src/read/reader_state.h"

// Not collective. Binds the open input's fields, and widens columns to the types that it declares.
ep_status ep_bind_fields(ep_reader *reader);
// Collective. Decodes the block whose rows have been found, again if that changes the schema. The result is of no use
// if the reader must then restart.
ep_status ep_decode_block(ep_reader *reader);
// Not collective. Only binds them, to any schema.
ep_status ep_bind_to(ep_reader *reader, ep_binding_moment moment, ep_schema *schema);
