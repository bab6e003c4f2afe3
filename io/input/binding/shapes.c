#include "io/input/binding/shapes.h"

enum { WIDE = 8, FIRST_EPOCH_SECOND = 788918400 };

bool ep_counts_up(const ep_first_rows *t, uint32_t column, int64_t *first) {
  int64_t value;
  if (!t->rows || !ep_integer_at(t, 0, column, first)) return false;
  for (uint32_t row = 1; row < t->rows; row++)
    if (!ep_integer_at(t, row, column, &value) || (uint64_t)value - (uint64_t)*first != row) return false;
  return true;
}

bool ep_never_falls(const ep_first_rows *t, uint32_t column) {
  int64_t value, last = INT64_MIN;
  for (uint32_t row = 0; row < t->rows; row++, last = value)
    if (!ep_integer_at(t, row, column, &value) || value < last) return false;
  return true;
}

bool ep_never_rises(const ep_first_rows *t, uint32_t column) {
  int64_t value, last = INT64_MAX;
  for (uint32_t row = 0; row < t->rows; row++, last = value)
    if (!ep_integer_at(t, row, column, &value) || value > last) return false;
  return true;
}

uint32_t ep_longest_value(const ep_first_rows *t, uint32_t column) {
  uint64_t longest = 0;
  for (uint32_t row = 0; row < t->rows; row++) longest = ep_max(longest, ep_field_at(t, row, column).text.length);
  return (uint32_t)longest;
}

bool ep_holds_marked_numbers(const ep_first_rows *t, uint32_t column) {
  for (uint32_t row = 0; row < t->rows; row++) {
    const ep_field field = ep_field_at(t, row, column);
    const uint8_t *at = field.text.at, *end = at + field.text.length;
    while (at < end && ep_holds_byte(ep_text_of("([{"), *at)) at++;
    while (at < end && ep_holds_byte(ep_text_of(")]}:;,"), end[-1])) end--;
    const ep_text digits = {at, (uint32_t)(end - at)};
    if (field.quoted || (digits.length && !ep_parse_plain_integer(digits, &(uint64_t){0})) ||
        digits.length == field.text.length)
      return false;
  }
  return t->rows > 0;
}

bool ep_holds_epoch_times(const ep_first_rows *t, uint32_t column) {
  int64_t value, unit = 1;
  for (uint32_t row = 0; row < t->rows; row++) {
    if (!ep_integer_at(t, row, column, &value)) return false;
    while (row == 0 && unit < 1000000000 && value / unit / 1000 >= FIRST_EPOCH_SECOND) unit *= 1000;
    if (value / unit < FIRST_EPOCH_SECOND || value / unit >= INT64_C(2208988800)) return false;
  }
  return t->rows > 1;
}

bool ep_stays_below_epoch_times(const ep_first_rows *t, uint32_t column) {
  int64_t value;
  for (uint32_t row = 0; row < t->rows; row++)
    if (ep_integer_at(t, row, column, &value) && value >= FIRST_EPOCH_SECOND / 8) return false;
  return true;
}

static bool is_bounded(const ep_first_rows *t, uint32_t column, int64_t most) {
  int64_t value;
  for (uint32_t row = 1; row < t->rows; row++)
    if (!ep_integer_at(t, row, column, &value) || value < 0 || value > most) return false;
  return true;
}

// Rows, columns and entries; vertices and edges, either way round; or those two and a code, above a line of neighbours
// for each vertex.
bool ep_starts_with_sizes(const ep_first_rows *t, uint64_t count) {
  const int64_t rest = (int64_t)count - 1;
  int64_t sizes[3] = {0};
  if (t->columns > 3 || rest < 2) return false;
  for (uint32_t k = 0; k < t->columns; k++)
    if (!ep_integer_at(t, 0, k, &sizes[k])) return false;
  if (sizes[2] == rest && is_bounded(t, 0, sizes[0]) && is_bounded(t, 1, sizes[1])) return true;
  if (sizes[1] == rest && is_bounded(t, 0, sizes[0]) && is_bounded(t, 1, sizes[0])) return true;
  if (t->columns == 2 && rest > 3 && sizes[0] == rest && sizes[1] < rest && is_bounded(t, 0, sizes[1]) &&
      is_bounded(t, 1, sizes[1]))
    return true;
  const bool is_code = sizes[2] >= 0 && sizes[2] <= 111 && sizes[2] % 10 < 2 && sizes[2] / 10 % 10 < 2;
  return t->columns == 3 && is_code && sizes[0] == rest && sizes[1] > 0 && sizes[1] <= 3 * rest / 2 &&
         2 * sizes[1] % rest == 0 && is_bounded(t, 1, rest);
}

static bool is_zero(ep_text text) {
  ep_number n;
  return ep_scan_number(text, (ep_marks){'.', 0}, &n) && n.digits == 0;
}

static bool holds_only_bits(const ep_first_rows *t) {
  ep_number n;
  uint64_t value;
  for (uint64_t k = 0; k < (uint64_t)t->rows * t->columns; k++)
    if (!ep_scan_number(t->fields[k].text, (ep_marks){'.', 0}, &n) ||
        !ep_number_to_integer(&n, (ep_type){.kind = EP_UINT64}, &value) || value > 1)
      return false;
  return true;
}

static bool has_empty_diagonal(const ep_first_rows *t) {
  for (uint32_t k = 0; k < t->rows; k++)
    if (!is_zero(ep_field_at(t, k, k).text)) return false;
  return true;
}

// Whether the first two rows hold much the same values.
static ep_status compare_rows(const ep_first_rows *t, bool *are_alike) {
  ep_first_rows turned = {.device = t->device, .rows = t->columns, .columns = 2};
  ep_overlap overlap;
  EP_TRY(EP_HOST_SCRATCH(t->device, turned.fields, 2 * (uint64_t)t->columns));
  for (uint32_t k = 0; k < 2 * t->columns; k++) turned.fields[k] = ep_field_at(t, k % 2, k / 2);
  EP_TRY(ep_measure_overlap(&turned, 0, 1, &overlap));
  *are_alike = overlap.share > 0.6 && ep_count_equal(&turned, 0, 1) < t->columns / 2;
  return EP_OK;
}

static bool is_uniform(const ep_first_rows *t) {
  unsigned classes = 0;
  for (uint32_t k = 0; k < t->columns; k++) classes |= 1U << ep_class_of_column(t, k);
  return classes == 1U << EP_WORDS ||
         !(classes & ~(1U << EP_WHOLE_NUMBERS | 1U << EP_FRACTIONS | (t->rows == 3 ? 1U << EP_MIXED_VALUES : 0)));
}

ep_status ep_find_other_shape(const ep_first_rows *t, uint64_t count, const char **shape) {
  const bool is_square = count == t->columns;
  bool is_turned = t->columns >= WIDE && t->columns > 2 * count;
  if (t->columns < 3 || t->rows < 2 || !is_uniform(t)) return EP_OK;
  if (count == 2 && t->columns > 3 && !is_turned) EP_TRY(compare_rows(t, &is_turned));
  if (is_turned && count <= 3)
    *shape = "a row of sources above a row of targets, which must be transposed first";
  else if (is_turned || (is_square && (t->columns >= WIDE || has_empty_diagonal(t))) ||
           (count > 2 && (is_square || t->columns > 3) && holds_only_bits(t)))
    *shape = "a matrix, whose entries must be written one a line first";
  return EP_OK;
}

static int count_open_brackets(ep_field field) {
  int open = 0;
  for (uint32_t k = 0; k < field.text.length && !field.quoted; k++) {
    const uint8_t c = field.text.at[k];
    open += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
  }
  return open;
}

static bool cuts_bracket(const ep_first_rows *t, uint32_t row, uint32_t column) {
  int open = count_open_brackets(ep_field_at(t, row, column));
  if (open <= 0) return false;
  while (open > 0 && ++column < t->columns) open += count_open_brackets(ep_field_at(t, row, column));
  return open <= 0;
}

int ep_find_cut_bracket(const ep_first_rows *t) {
  for (uint32_t column = 0; column < t->columns && t->rows; column++) {
    uint32_t row = 0;
    while (row < t->rows && cuts_bracket(t, row, column)) row++;
    if (row == t->rows) return (int)column;
  }
  return -1;
}
