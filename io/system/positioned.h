// Reading and writing at a place in a file, to the last byte. Any number of threads may share the descriptor.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

// Both use the spans up, and leave the cause of a failure in errno. Reading gives the bytes before the file's end, or
// -1.
int64_t ep_read_spans(int descriptor, struct iovec *spans, int count, uint64_t offset);
bool ep_write_spans(int descriptor, struct iovec *spans, int count, uint64_t offset);
