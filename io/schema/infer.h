// The type that the evidence of a column's values gives it.
#pragma once

#include "io/schema/schema.h"

// Gives a column that infers its type the narrowest one that its evidence leaves, or refuses it.
void ep_infer_type(ep_column_spec *column);
// For a column that has followed Parquet's types and now meets text, whose integers are int64 and whose floats are
// float64. From here on it is typed as if the text had come first.
void ep_start_inferring(ep_column_spec *column);
// Whether it is text so far only because its dates or numbers can be read in two ways. Later text may clear that up.
bool ep_is_unclear(const ep_column_spec *column);
void ep_refuse_column(ep_column_spec *column);
// Why it was refused, and the cure.
ep_status ep_explain_refusal(const ep_column_spec *column, ep_error *error);

// In a column without values, words such as NA are null for the time being, and are text if the column turns out to be.
// Gives the word, if all its nulls are that one. If only some are words, it sets `mixed`.
const char *ep_sole_null_word(const ep_column_spec *column, ep_names null_words, bool *mixed);
