// What a repeated insert means: which rule each column gets, and what --order asks of the rules.
#pragma once

#include "io/schema/schema.h"

// Takes --order and --combine RULE, which hold whatever the columns are.
void ep_take_choices(const ep_input_options *options, ep_schema *schema);
// Gives a column that has no rule of its own the one that suits its type.
void ep_follow_type(const ep_schema *schema, ep_column_spec *column);
// For --combine COL=RULE. Fails if the stored values came about under another rule.
ep_status ep_give_rule(ep_column_spec *column, ep_rule rule, ep_error *error);
// For a continued schema, once the options for single columns have been taken.
ep_status ep_renew_rules(const ep_input_options *options, ep_schema *schema, ep_error *error);

// Why --order time doesn't suit the rules, or NULL.
const char *ep_hinders_time_order(const ep_schema *schema);
ep_status ep_check_order(const ep_schema *schema, ep_error *error);
// Whether a column other than the time keeps its last or its first value.
bool ep_rules_follow_order(const ep_schema *schema);
// Whether applying a row again would add to a sum or a count.
bool ep_rows_add_up(const ep_schema *schema);
