#include "io/input/binding/first_rows.h"

#include <stdlib.h>

#include "io/input/text/sample.h"

enum { MOST_ROWS = 4096, MOST_FIELDS = 1 << 14 };

ep_status ep_take_first_rows(ep_device *device, const ep_dialect *d, ep_first_rows *t) {
  const uint64_t most = ep_min(MOST_ROWS, MOST_FIELDS / d->field_count);
  *t = (ep_first_rows){.device = device, .columns = d->field_count, .quotes_all = d->quotes_all};
  EP_TRY(EP_HOST_SCRATCH(device, t->fields, most * t->columns));
  ep_head head = d->data;
  for (uint64_t tried = 0; t->rows < most && tried < 4 * most; tried++, ep_take_line(&head)) {
    if (d->syntax.comment) ep_skip_comments(&head);
    ep_cursor cursor = ep_row_cursor(head.text, head.at, head.size, d->syntax);
    ep_field *fields = t->fields + (uint64_t)t->rows * t->columns;
    uint32_t count = 0, filled = 0;
    if (head.at == head.size) break;
    if (ep_is_furniture(cursor)) continue;
    for (; cursor.more && count < t->columns; count++) {
      fields[count] = ep_next_field(&cursor);
      filled += fields[count].text.length > 0;
    }
    count += ep_count_fields(&cursor);
    if (cursor.at == head.size && !head.whole) break;
    if (t->rows == 0) t->first_line = head.line;
    t->rows += count == t->columns && filled && !cursor.fault;
    head.at = cursor.at;
  }
  return EP_OK;
}

// R quotes its row names, and leaves numbers bare.
static ep_value_class class_of_field(ep_field field, bool quotes_all) {
  const ep_text text = field.text;
  ep_number n;
  uint64_t whole;
  bool rounded;
  if (ep_scan_number(text, (ep_marks){'.', 0}, &n) || ep_scan_number(text, (ep_marks){',', 0}, &n)) {
    if (field.quoted && !quotes_all) return EP_WORDS;
    return !n.leading_zero && ep_scale_number(&n, 0, &whole, &rounded) && rounded ? EP_FRACTIONS : EP_WHOLE_NUMBERS;
  }
  if (ep_could_be_date(text)) return EP_DATES;
  for (uint32_t k = 0; k < text.length; k++)
    if (ep_is_letter_or_digit(text.at[k])) return EP_WORDS;
  return EP_MARKS;
}

ep_value_class ep_class_of_column(const ep_first_rows *t, uint32_t column) {
  unsigned seen = 0;
  for (uint32_t row = t->rows > 2; row < t->rows; row++) {
    const ep_field field = ep_field_at(t, row, column);
    if (field.text.length) seen |= 1U << class_of_field(field, t->quotes_all);
  }
  if (seen & 1U << EP_FRACTIONS) seen &= ~(1U << EP_WHOLE_NUMBERS);
  return ep_popcount(seen) == 1 ? (ep_value_class)ep_lowest_bit(seen) : EP_MIXED_VALUES;
}

static bool are_equal(ep_field a, ep_field b) {
  return a.text.length == b.text.length && memcmp(a.text.at, b.text.at, a.text.length) == 0;
}

uint32_t ep_count_equal(const ep_first_rows *t, uint32_t a, uint32_t b) {
  uint32_t count = 0;
  for (uint32_t row = 0; row < t->rows; row++) count += are_equal(ep_field_at(t, row, a), ep_field_at(t, row, b));
  return count;
}

bool ep_is_constant(const ep_first_rows *t, uint32_t column) {
  for (uint32_t row = 1; row < t->rows; row++)
    if (!are_equal(ep_field_at(t, row, column), ep_field_at(t, 0, column))) return false;
  return true;
}

static int compare_words(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

// A hash's lowest bit says which column it is from.
ep_status ep_measure_overlap(const ep_first_rows *t, uint32_t a, uint32_t b, ep_overlap *overlap) {
  const uint64_t count = 2 * (uint64_t)t->rows;
  uint64_t *hashes, distinct = count > 0;
  EP_TRY(EP_HOST_SCRATCH(t->device, hashes, count));
  for (uint32_t k = 0; k < count; k++) {
    const ep_text text = ep_field_at(t, k / 2, k % 2 ? b : a).text;
    hashes[k] = ep_hash_bytes(text.at, text.length, 0) << 1 | k % 2;
  }
  qsort(hashes, count, sizeof *hashes, compare_words);
  *overlap = (ep_overlap){0};
  for (uint64_t k = 0; k < count; k++) {
    overlap->distinct[hashes[k] & 1] += k == 0 || hashes[k] != hashes[k - 1];
    if (k == 0) continue;
    overlap->shared += (hashes[k] ^ hashes[k - 1]) == 1;
    distinct += (hashes[k] ^ hashes[k - 1]) > 1;
  }
  overlap->share = overlap->shared / (double)ep_max(distinct, 1);
  return EP_OK;
}
