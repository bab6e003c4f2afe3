// The banner and size line of a Matrix Market file. Its entries are ordinary blank-separated text.
#pragma once

#include "io/input/dialect.h"

// Moves to the banner, if only blank lines stand before it.
bool ep_find_matrix_banner(ep_head *head);
ep_status ep_read_matrix_header(ep_head *head, ep_dialect *dialect, ep_error *error);
