// Patterns in an input's first rows that edges seldom have.
#pragma once

#include "io/input/binding/first_rows.h"

// By one in each row, from `first`.
bool ep_counts_up(const ep_first_rows *rows, uint32_t column, int64_t *first);
bool ep_never_falls(const ep_first_rows *rows, uint32_t column);
bool ep_never_rises(const ep_first_rows *rows, uint32_t column);
uint32_t ep_longest_value(const ep_first_rows *rows, uint32_t column);
// Whether each value is a number with a bracket, a colon or the like, as in "7:" or "[7".
bool ep_holds_marked_numbers(const ep_first_rows *rows, uint32_t column);
// Seconds of the years 1995 to 2039, or thousandths, millionths or billionths of them.
bool ep_holds_epoch_times(const ep_first_rows *rows, uint32_t column);
bool ep_stays_below_epoch_times(const ep_first_rows *rows, uint32_t column);

// `count` is the rows of the whole input.
bool ep_starts_with_sizes(const ep_first_rows *rows, uint64_t count);
// Words for what the input looks like instead of a list of edges, or NULL.
ep_status ep_find_other_shape(const ep_first_rows *rows, uint64_t count, const char **shape);
// The first column that opens a bracket in every row which a later one closes, or -1.
int ep_find_cut_bracket(const ep_first_rows *rows);
