// Matching an input's fields, once they have their names and roles, with the graph's columns.
#pragma once

#include "io/input/binding/binder.h"

// The first input settles the schema, and a later one may add to it. A column that the input lacks becomes a null
// field.
ep_status ep_match_columns(const ep_binder *binder);
