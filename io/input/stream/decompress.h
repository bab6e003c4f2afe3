// The text inside gzip or zstd.
#pragma once

#include "io/compression/blocks.h"
#include "io/input/stream/source.h"

// By a file's first bytes.
ep_compression ep_compression_of(const uint8_t *magic, uint64_t size);
// Replaces *source with one that reads from it. Close that even if this fails.
ep_status ep_stack_decompressor(ep_source **source, ep_compression compression, int threads, ep_error *error);
