// Small values in an HDF5 file. Each call writes its value if the file is being written and reads it otherwise, so
// one function describes a layout for both. Whatever passes is hashed, since HDF5 doesn't checksum it all.
#pragma once

#include "io/hdf5/h5.h"
#include "io/schema/options.h"
#include "kernels/values/number.h"

typedef struct {
  ep_h5 *h5;
  ep_device *device; // what is read goes to its lasting memory
  uint64_t hash;
} ep_fields;

// Points `pointer` at zeros in lasting memory, and says whether all is well.
#define EP_FIELD_ROOM(f, pointer, count) ep_field_room(f, &(pointer), (count) * sizeof *(pointer))
bool ep_field_room(ep_fields *f, void *pointer, uint64_t bytes);

// Attributes of the group `object`, which is made if need be.
void ep_field_number(ep_fields *f, const char *object, const char *name, hid_t type, void *value);
void ep_field_count(ep_fields *f, const char *object, const char *name, uint64_t *value);
void ep_field_flag(ep_fields *f, const char *object, const char *name, bool *value);
void ep_field_text(ep_fields *f, const char *object, const char *name, const char **text);
// One of `words`, by its index.
int ep_field_word(ep_fields *f, const char *object, const char *name, const char *const *words, int index);
void ep_field_bytes(ep_fields *f, const char *object, const char *name, ep_text *bytes);

// Datasets. A table of `rows` by `width` numbers is 1-D if the width is 1; its size must be known to read it.
void ep_field_table(ep_fields *f, const char *path, hid_t type, uint64_t rows, uint64_t width, uint64_t **values);
// Of uint64. It reads as zeros if it is absent.
void ep_field_optional_table(ep_fields *f, const char *path, uint64_t rows, uint64_t width, uint64_t **words);
void ep_field_names(ep_fields *f, const char *path, ep_names *names);

// For what a snapshot need not have: an attribute, or the object itself if `name` is NULL. Writing gives `wanted` back.
bool ep_field_exists(ep_fields *f, const char *object, const char *name, bool wanted);

// A group with nothing in it yet.
void ep_field_group(ep_fields *f, const char *path);
// Only writes, and hashes nothing.
void ep_write_dataset(ep_h5 *h5, const char *path, hid_t type, uint64_t rows, uint64_t width, const void *values);
