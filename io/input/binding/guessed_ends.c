#include "io/input/binding/guessed_ends.h"

#include <inttypes.h>
#include <stdarg.h>

#include "io/input/binding/first_rows.h"
#include "io/input/binding/shapes.h"

// In fewer rows than the first, a pattern may be chance. With as many as the second, likeness tells too.
enum { MOST_RIVALS = 8, FEW_ROWS = 5, MANY_ROWS = 20, SHOWN_COLUMNS = 12 };

typedef struct {
  const ep_dialect *dialect;
  const ep_binding *binding;
  ep_first_rows rows;
  uint32_t ends[2], rivals[MOST_RIVALS], rival_count; // a rival is a further column that could be an end
  ep_value_class classes[2], rival_classes[MOST_RIVALS];
} guess;

__attribute__((format(printf, 2, 3))) static ep_status refuse(const guess *g, const char *format, ...) {
  const ep_binding *b = g->binding;
  char reason[512], columns[1024] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  for (size_t k = 0, at = 0; k < ep_min(b->own_count, SHOWN_COLUMNS) && at < sizeof columns; k++) {
    const ep_text text = g->dialect->header.count || !g->rows.rows ? ep_text_of(b->names[k])
                         : ep_is_left_out(&b->fields[k])           ? ep_text_of("*")
                                                                   : ep_field_at(&g->rows, 0, (uint32_t)k).text;
    at += (size_t)snprintf(columns + at, sizeof columns - at, "%s%zu '%s'", k ? ", " : "", k + 1,
                           ep_excerpt_of(text).text);
  }
  return EP_MISUSE(g->rows.device->error,
                   "%s: by position, columns %u and %u would be an edge's ends, but %s; say with --src and --dst which "
                   "columns hold the ends; it has %s%s",
                   g->dialect->name, g->ends[0] + 1, g->ends[1] + 1, reason, columns,
                   b->own_count > SHOWN_COLUMNS ? " and more" : "");
}

// A bit for src and one for dst. `plain` keeps only a first word that could hardly mean anything else.
static unsigned ends_in_name(const char *name, bool plain) {
  static const char *const words[][2] = {{"src", "dst"},          {"source", "target"}, {"from", "to"},
                                         {"origin", "dest"},      {"start", "end"},     {"sender", "receiver"},
                                         {"sender", "recipient"}, {"payer", "payee"},   {"caller", "callee"},
                                         {"follower", "followe"}, {"citing", "cited"}};
  unsigned ends = 0;
  for (ep_text rest = ep_text_of(name), word; (word = ep_take_word(&rest)).length;) {
    for (size_t k = 0; k < (plain ? 2 : sizeof words / sizeof *words); k++) {
      const int end =
          ep_is_word((ep_text){word.at, plain ? word.length : (uint32_t)ep_min(word.length, strlen(words[k][0]))},
                     words[k][0])
              ? EP_SRC
          : ep_is_word((ep_text){word.at, plain ? word.length : (uint32_t)ep_min(word.length, strlen(words[k][1]))},
                       words[k][1])
              ? EP_DST
              : -1;
      if (end >= 0) ends |= 1U << end;
    }
    if (plain) break;
  }
  return ends;
}

static bool are_named_as_ends(const guess *g) {
  const ep_names names = g->dialect->header;
  return names.count && ends_in_name(names.items[g->ends[EP_SRC]], false) == 1U << EP_SRC &&
         ends_in_name(names.items[g->ends[EP_DST]], false) == 1U << EP_DST;
}

static ep_status doubt_names(const guess *g) {
  const ep_names names = g->dialect->header.count ? g->dialect->header : g->dialect->hints;
  int named[2] = {-1, -1};
  if (!names.count) return EP_OK;
  for (int k = (int)names.count; k-- > 0;)
    for (int end = EP_SRC; end <= EP_DST; end++)
      if (ends_in_name(names.items[k], false) == 1U << end) named[end] = k;
  for (int end = EP_SRC; end <= EP_DST; end++) {
    const char *name = names.items[g->ends[end]], *other = names.items[g->ends[!end]];
    if (ends_in_name(name, true) == 1U << !end && ends_in_name(other, false) != 1U << !end)
      return refuse(g, "the name '%s' suggests %s", ep_excerpt_of(ep_text_of(name)).text, ep_role_names[!end]);
  }
  const bool one_is_an_end = named[EP_SRC] == (int)g->ends[EP_DST] || named[EP_DST] == (int)g->ends[EP_SRC];
  if (named[EP_SRC] < 0 || named[EP_DST] < 0 || !one_is_an_end) return EP_OK;
  return refuse(g, "the names suggest '%s' as src and '%s' as dst",
                ep_excerpt_of(ep_text_of(names.items[named[EP_SRC]])).text,
                ep_excerpt_of(ep_text_of(names.items[named[EP_DST]])).text);
}

// Whether a further column could be the other end to this one. A rating or a kind of event beside many items can't, nor
// can a time.
static ep_status find_partner(const guess *g, int end, bool *found) {
  const ep_first_rows *rows = &g->rows;
  const uint32_t own = g->ends[end], length = ep_longest_value(rows, own);
  *found = false;
  for (uint32_t k = 0; k < g->rival_count && !*found; k++) {
    const uint32_t rival = g->rivals[k], rival_length = ep_longest_value(rows, rival);
    ep_overlap overlap;
    if (g->rival_classes[k] != g->classes[end]) continue;
    EP_TRY(ep_measure_overlap(rows, own, rival, &overlap));
    const bool is_few = 4 * overlap.distinct[1] < overlap.distinct[0];
    *found = g->classes[end] == EP_WORDS ? overlap.shared || !is_few
                                         : rival_length + 1 >= length && !ep_holds_epoch_times(rows, rival);
  }
  return EP_OK;
}

// With a column that varies, and holds the same kind of value as `end`, that overlaps it most.
static ep_status find_best_rival(const guess *g, int end, bool *found, uint32_t *rival, ep_overlap *best) {
  *found = false;
  *best = (ep_overlap){0};
  for (uint32_t k = 0; k < g->rival_count; k++) {
    ep_overlap overlap;
    int64_t first;
    if (g->rival_classes[k] != g->classes[end] || ep_is_constant(&g->rows, g->rivals[k]) ||
        (ep_counts_up(&g->rows, g->rivals[k], &first) && (first == 0 || first == 1)))
      continue;
    EP_TRY(ep_measure_overlap(&g->rows, g->ends[end], g->rivals[k], &overlap));
    if (*found && overlap.share <= best->share) continue;
    *found = true;
    *rival = g->rivals[k];
    *best = overlap;
  }
  return EP_OK;
}

// Users and items may differ in type, so that counts only beside a column which would pair better.
static ep_status doubt_classes(const guess *g, bool ids_are_strings) {
  bool has_partner[2];
  for (int end = EP_SRC; end <= EP_DST; end++) EP_TRY(find_partner(g, end, &has_partner[end]));
  for (int end = EP_SRC; end <= EP_DST; end++) {
    const ep_value_class class = g->classes[end], other = g->classes[!end];
    const uint32_t column = g->ends[end] + 1;
    if ((class == EP_DATES || class == EP_FRACTIONS) && !ids_are_strings)
      return refuse(g, "column %u holds %s", column, class == EP_DATES ? "dates or times" : "fractions");
    if (class == EP_MARKS && g->rival_count) return refuse(g, "column %u holds no letter or digit", column);
    if (ep_holds_marked_numbers(&g->rows, g->ends[end]) && !ids_are_strings)
      return refuse(g, "column %u holds numbers with marks round them, which would be part of the ids", column);
    if (class == EP_WORDS && other == EP_WHOLE_NUMBERS && (has_partner[EP_SRC] || has_partner[EP_DST]))
      return refuse(g, "column %u holds text and column %u numbers", column, g->ends[!end] + 1);
    if (class == EP_WHOLE_NUMBERS && has_partner[!end] && ep_holds_epoch_times(&g->rows, g->ends[end]) &&
        ep_stays_below_epoch_times(&g->rows, g->ends[!end]))
      return refuse(g, "column %u looks like times since 1970", column);
  }
  return EP_OK;
}

// Ratings look like the first few users, so numbers count only after a column that is sorted, as times are, or that
// never repeats, as keys don't. A few of those may be ids by chance.
static ep_status doubt_strangers(const guess *g) {
  const bool are_words = g->classes[EP_SRC] == EP_WORDS && g->classes[EP_DST] == EP_WORDS;
  const uint32_t src = g->ends[EP_SRC];
  ep_overlap ends, overlap;
  if (!g->rival_count) return EP_OK;
  EP_TRY(ep_measure_overlap(&g->rows, src, g->ends[EP_DST], &ends));
  const bool is_sorted = ep_never_falls(&g->rows, src) || ep_never_rises(&g->rows, src);
  if (are_words ? ends.shared > 0
                : (!is_sorted && ends.distinct[0] < g->rows.rows) || 4 * ends.shared > ends.distinct[0] ||
                      (ends.shared && ep_counts_up(&g->rows, src, &(int64_t){0})))
    return EP_OK;
  for (int end = are_words ? EP_SRC : EP_DST; end <= EP_DST; end++) {
    bool found;
    uint32_t rival = 0;
    EP_TRY(find_best_rival(g, end, &found, &rival, &overlap));
    if (are_words ? overlap.shared >= 2 && overlap.share >= 0.01
                  : overlap.shared >= 10 && overlap.share > 0.5 && ends.distinct[0] > 1)
      return refuse(g, "in the first rows they share %s, while columns %u and %u share many",
                    ends.shared ? "few ids" : "no id", g->ends[end] + 1, rival + 1);
  }
  return EP_OK;
}

// The sources of a path, a ring or a tree count up too, but then they are what the other end points at.
static ep_status may_count_rows(const guess *g, int end, uint32_t rival, ep_overlap pair, bool *may) {
  const uint32_t rows = g->rows.rows;
  ep_overlap ends, cross;
  EP_TRY(ep_measure_overlap(&g->rows, g->ends[end], g->ends[!end], &ends));
  EP_TRY(ep_measure_overlap(&g->rows, g->ends[end], rival, &cross));
  if (2 * ep_count_equal(&g->rows, g->ends[end], g->ends[!end]) > rows) ends.share = 0;
  if (end == EP_DST)
    *may = rows >= FEW_ROWS && ends.share == 0;
  else if (rows < FEW_ROWS)
    *may = rows > 2 && pair.share > 0.5 && pair.share >= 2 * ends.share;
  else
    *may = ends.share < 0.25 || pair.share >= ends.share ||
           (rows >= MANY_ROWS ? cross.share >= 0.8 * ends.share : pair.share > 0.5 && cross.share >= ends.share);
  return EP_OK;
}

static ep_status suspect_end(const guess *g, int end, ep_field_looks *looks) {
  const bool is_constant = ep_is_constant(&g->rows, g->ends[end]),
             counts_up = ep_counts_up(&g->rows, g->ends[end], &(int64_t){0});
  bool found, may;
  uint32_t rival = 0;
  ep_overlap pair;
  if (g->rows.rows < 2 || (!is_constant && !counts_up)) return EP_OK;
  if (ep_is_constant(&g->rows,
                     g->ends[!end])) { // one pair again and again, unless two further columns could be the ends
    uint32_t varying = 0;
    for (uint32_t k = 0; k < g->rival_count; k++)
      varying += g->rival_classes[k] == EP_WHOLE_NUMBERS && !ep_never_falls(&g->rows, g->rivals[k]);
    if (is_constant && varying >= 2 && g->rows.rows >= FEW_ROWS) looks->looks |= EP_MAY_BE_CONSTANT;
    if (is_constant) return EP_OK;
  }
  EP_TRY(find_best_rival(g, !end, &found, &rival, &pair));
  if (!found) return EP_OK;
  if (is_constant)
    may = g->rows.rows >= FEW_ROWS ||
          (g->classes[end] == EP_WORDS ? pair.shared > 0 || (end == EP_DST && g->rows.rows > 2) : pair.share > 0.5);
  else
    EP_TRY(may_count_rows(g, end, rival, pair, &may));
  if (may) looks->looks |= is_constant ? EP_MAY_BE_CONSTANT : EP_MAY_COUNT_ROWS;
  return EP_OK;
}

static bool is_named_as_attribute(const ep_input_options *options, const char *name) {
  for (uint64_t k = 0; k < options->column_option_count; k++)
    if (strcmp(options->column_options[k].column, name) == 0) return true;
  return ep_find_name(options->keep, name) >= 0;
}

static ep_status start_guess(ep_device *device, const ep_dialect *d, const ep_binding *b, guess *g) {
  *g = (guess){.dialect = d, .binding = b, .ends = {(uint32_t)b->roles[EP_SRC], (uint32_t)b->roles[EP_DST]}};
  return ep_take_first_rows(device, d, &g->rows);
}

ep_status ep_doubt_ends(ep_device *device, const ep_dialect *d, const ep_input_options *options, ep_binding *b) {
  guess g;
  EP_TRY(start_guess(device, d, b, &g));
  for (int end = EP_SRC; end <= EP_DST; end++) g.classes[end] = ep_class_of_column(&g.rows, g.ends[end]);
  for (uint32_t k = 0; k < b->own_count && g.rival_count < MOST_RIVALS; k++) {
    if (b->fields[k].role <= EP_ROLE_OP || b->fields[k].must_be_null || (int)k == b->roles[EP_TIME] ||
        is_named_as_attribute(options, b->names[k]))
      continue;
    g.rival_classes[g.rival_count] = ep_class_of_column(&g.rows, k);
    g.rivals[g.rival_count++] = k;
  }
  EP_TRY(doubt_names(&g));
  if (are_named_as_ends(&g) && b->own_count == 2) return EP_OK;
  EP_TRY(doubt_classes(&g, options->ids == EP_IDS_STRING));
  EP_TRY(doubt_strangers(&g));
  for (int end = EP_SRC; end <= EP_DST; end++) EP_TRY(suspect_end(&g, end, &b->looks[g.ends[end]]));
  return EP_OK;
}

ep_status ep_doubt_comment(ep_device *device, const ep_dialect *d, const ep_binding *b) {
  guess g;
  ep_overlap named, first;
  EP_TRY(start_guess(device, d, b, &g));
  if (g.ends[EP_SRC] + g.ends[EP_DST] == 1 || !ep_has_own_ends(b) || b->roles[EP_OP] >= 0) return EP_OK;
  EP_TRY(ep_measure_overlap(&g.rows, g.ends[EP_SRC], g.ends[EP_DST], &named));
  EP_TRY(ep_measure_overlap(&g.rows, 0, 1, &first));
  const bool are_alike = ep_class_of_column(&g.rows, g.ends[EP_SRC]) == ep_class_of_column(&g.rows, g.ends[EP_DST]);
  if (named.share >= first.share && (are_alike || ep_class_of_column(&g.rows, 0) != ep_class_of_column(&g.rows, 1)))
    return EP_OK;
  return EP_MISUSE(device->error,
                   "%s, line %" PRIu64
                   ": as a header, this comment makes columns %u and %u an edge's ends, but the first two "
                   "look more like them; pass --header if it names the columns, or --no-header if it is a sentence",
                   d->name, d->comment_line, g.ends[EP_SRC] + 1, g.ends[EP_DST] + 1);
}

ep_status ep_judge_ends(ep_device *device, const ep_dialect *d, const ep_binding *b, const ep_survey *survey,
                        bool is_first) {
  guess g;
  EP_TRY(start_guess(device, d, b, &g));
  if (d->header.count || !g.rows.rows) return EP_OK;
  if (b->roles[EP_OP] < 0 && ep_starts_with_sizes(&g.rows, survey->rows))
    return refuse(&g,
                  "line %" PRIu64
                  " reads as the sizes of the rest, as in a Matrix Market file without its banner or an adjacency "
                  "list; if it is, and each other line is an edge, pass --skip-lines %" PRIu64,
                  g.rows.first_line, g.rows.first_line);
  if (!is_first) return EP_OK;
  const char *shape = NULL;
  EP_TRY(ep_find_other_shape(&g.rows, survey->rows, &shape));
  if (shape) return refuse(&g, "its %" PRIu64 " rows of %u columns look like %s", survey->rows, b->own_count, shape);
  for (int end = EP_SRC; end <= EP_DST; end++) {
    const ep_field_looks *f = &b->looks[g.ends[end]];
    if (ep_stays_constant(f) && f->greatest) return refuse(&g, "column %u never changes", g.ends[end] + 1);
    if (ep_keeps_counting(f, survey) && f->greatest)
      return refuse(&g, "column %u counts the rows, as row numbers do", g.ends[end] + 1);
  }
  return EP_OK;
}
