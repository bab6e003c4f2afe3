// The device's parser against the C library's: floats against strtod and strtof, times against timegm.
#include <math.h>
#include <time.h>

#include "kernels/parse/parse.h"
#include "tests/unit/harness.h"

enum { TEXT_ROOM = 32 << 20, MOST_LINES = 500000 };

static char text[TEXT_ROOM];
static size_t size;
static uint32_t starts[MOST_LINES];
static uint64_t lines;

__attribute__((format(printf, 1, 2))) static void add_line(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  starts[lines++] = (uint32_t)size;
  size += (size_t)vsnprintf(text + size, TEXT_ROOM - size, format, arguments);
  va_end(arguments);
  assert_true(size < TEXT_ROOM - 1 && lines <= MOST_LINES);
  text[size++] = '\n';
}

static uint64_t *parse_as(ep_kind kind) {
  const ep_notation notation = {.marks = {'.', 0}};
  const ep_field_plan field = {.role = EP_ROLE_VALUE, .reading = {.type.kind = kind, .declared = true}};
  ep_slice slice = {.owned = size, .size = size};
  ep_scanned_slice scanned;
  ep_parsed_slice parsed;
  ep_selection faulty;
  uint64_t *cells;
  clear_scratch();
  OK(EP_FILLED(device, slice.text, 0, ep_text_room(size)));
  OK(ep_copy(device, slice.text, text, size));
  OK(ep_scan_quotes(device, slice, ep_plain_syntax(','), &scanned));
  OK(ep_find_rows(device, &scanned, EP_ROW_START));
  OK(ep_parse_rows(device, &scanned,
                   &(ep_row_plan){.fields = &field, .field_count = 1, .column_count = 1, .notation = &notation},
                   &parsed));
  OK(ep_select(device, parsed.faulty, parsed.rows.count, &faulty));
  assert_int_equal(parsed.rows.count, lines);
  assert_int_equal(faulty.count, 0);
  OK(EP_DOWNLOAD(device, cells, parsed.rows.columns[0].cells, lines));
  return cells;
}

static void check_floats(bool singles_too) {
  for (int single = 0; single <= singles_too; single++) {
    const uint64_t *cells = parse_as(single ? EP_FLOAT32 : EP_FLOAT64);
    for (uint64_t k = 0; k < lines; k++) {
      const char *line = text + starts[k];
      const double expected = single ? strtof(line, NULL) : strtod(line, NULL);
      if (cells[k] != ep_float_cell(expected))
        fail_msg("%.*s gave %a, not %a", (int)strcspn(line, "\n"), line, ep_as_double(cells[k]), expected);
    }
  }
  size = lines = 0;
}

static double random_finite(uint64_t *random) {
  return ep_as_double(random_word(random) % EP_INFINITY);
}

static void ten_million_floats_agree_with_strtod(void **state) {
  (void)state;
  uint64_t random = 1;
  for (int round = 0; round < 20; round++) {
    while (lines < MOST_LINES) {
      const int digits = (int)random_below(&random, 22);
      const unsigned long long word = random_word(&random) >> random_below(&random, 64);
      switch (lines % 8) {
      case 0: add_line("%.*e", digits, random_finite(&random)); break;
      case 1: add_line("%llue%d", word, (int)random_below(&random, 690) - 360); break;
      case 2: add_line("-%llu.%0*llu", word, digits, (unsigned long long)random_word(&random)); break;
      case 3: add_line("%.17g", (double)word / (double)(random_word(&random) | 1)); break;
      case 4: add_line("%llu", word); break;
      case 5: add_line("%llu.%02d", word % 1000000, digits); break;
      default: add_line("%lluE%+d", word, (int)random_below(&random, 60) - 30); break;
      }
    }
    check_floats(round < 4);
  }
}

// The exact midpoints between neighbouring floats, and the same with a last digit far down.
static void ties_and_their_neighbours_round_correctly(void **state) {
  (void)state;
  uint64_t random = 2;
  char exact[1000];
  for (int k = 0; k < 6000; k++) {
    const double low = k % 3 == 0   ? ep_as_double(random_word(&random) >> (12 + k % 52))
                       : k % 3 == 1 ? random_finite(&random)
                                    : (double)(random_word(&random) >> k % 12);
    const float single = (float)ldexp((double)(random_word(&random) >> 40), k % 270 - 170);
    const long double ties[] = {((long double)low + nextafter(low, INFINITY)) / 2,
                                ((long double)single + nextafterf(single, INFINITY)) / 2};
    snprintf(exact, sizeof exact, "%.800Le", ties[k % 4 == 0]);
    const int digits = (int)strcspn(exact, "e");
    add_line("%s", exact);
    add_line("%.*s1%s", digits, exact, exact + digits);
    add_line("%.*s%s", 18 + k % 40, exact, exact + digits);
  }
  check_floats(true);
}

static void known_hard_floats(void **state) {
  (void)state;
  const char *cases[] = {"2.2250738585072011e-308",
                         "2.2250738585072012e-308",
                         "2.2250738585072014e-308",
                         "4.9406564584124654e-324",
                         "2.4703282292062327e-324",
                         "2.4703282292062328e-324",
                         "1.7976931348623157e308",
                         "1.7976931348623158e308",
                         "1.7976931348623159e308",
                         "9007199254740993",
                         "9007199254740993.0000000000000000001",
                         "9007199254740992.9999999999999999999",
                         "1e23",
                         "8.41e21",
                         "8.5e22",
                         "7.3177701707893310e+15",
                         "1.00000000000000011102230246251565404236316680908203125",
                         "1.00000005960464477539062500001",
                         "7.038531e-26",
                         "3.4028235677973366e38",
                         "1.4012984643e-45",
                         "7.0064923216240854e-46",
                         "18446744073709551615",
                         "18446744073709551616",
                         "184467440737095516150",
                         "0e999999999999",
                         "1e999999999999",
                         "-1e-999999999999",
                         "-0.0",
                         ".5",
                         "5.",
                         "+1E+2",
                         "inf",
                         "-Infinity",
                         "NaN",
                         "-nan"};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) add_line("%s", cases[k]);
  add_line("0.%05000d1e5001", 0);
  add_line("1%05000de-5000", 0);
  check_floats(true);
}

static void timestamps_agree_with_timegm(void **state) {
  (void)state;
  enum { COUNT = 100000 };
  static int64_t expected[COUNT];
  uint64_t random = 3;
  for (int k = 0; k < COUNT; k++) {
    struct tm t = {.tm_year = (int)random_below(&random, 9990) - 1895,
                   .tm_mday = k % 367,
                   .tm_sec = (int)random_below(&random, 86400)};
    const int micros = (int)random_below(&random, 1000000), zone = k % 27 - 13;
    expected[k] = (timegm(&t) - (int64_t)zone * 3600) * 1000000 + micros;
    add_line("%04d-%02d-%02dT%02d:%02d:%02d.%06d%+03d:00", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday, t.tm_hour,
             t.tm_min, t.tm_sec, micros, zone);
  }
  assert_memory_equal(parse_as(EP_TIMESTAMP), expected, sizeof expected);
  size = lines = 0;
}

SUITE(TEST(ten_million_floats_agree_with_strtod), TEST(ties_and_their_neighbours_round_correctly),
      TEST(known_hard_floats), TEST(timestamps_agree_with_timegm))
