// What the names of logs say of each other.
#pragma once

#include <stdbool.h>

// Whether they are the same but for a compressor's ending.
bool ep_are_alike_unpacked(const char *a, const char *b);
// Whether the file name `b` is `a` but for what follows its first dot, or what rotation has added.
bool ep_share_stem(const char *a, const char *b);
bool ep_differ_only_in_digits(const char *a, const char *b);
// The mark before the number or date that rotation has added to a log's name, or 0 if the name is no such thing.
char ep_rotation_mark(const char *name, const char *log);
