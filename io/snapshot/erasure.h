// Leaving no trace of an erased id in a folder that has been claimed. Pruning removes the earlier versions.
#pragma once

#include "io/snapshot/folder.h"

// Before publishing: leaves each rejected row only its file, line and column.
ep_status ep_blank_rejected(ep_folder *folder);
// Afterwards: fails if the folder still has a file of an earlier write.
ep_status ep_confirm_erasure(const ep_folder *folder);
