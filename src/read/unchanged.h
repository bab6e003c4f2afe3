// Making sure that what was read of an input is what the input held.
#pragma once

#include "src/read/reader.h"

// For an input that has been read to its end. Fails unless its file is as it was, or has only grown. Notes in the
// extent whether its last row may yet turn out to be half written.
ep_status ep_confirm_unchanged(ep_reader *reader);
