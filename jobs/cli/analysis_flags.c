#include "jobs/cli/analysis_flags.h"

#include "io/schema/span.h"

typedef struct {
  char text[256];
} name_list;

static const ep_parameter *find_parameter(const ep_algorithm *algorithm, const char *name) {
  EP_EACH_OF(k, algorithm->parameters) {
    if (strcmp(algorithm->parameters[k].name, name) == 0) return &algorithm->parameters[k];
  }
  return NULL;
}

static bool is_alike(const ep_parameter *a, const ep_parameter *b) {
  return a && strcmp(a->meaning, b->meaning) == 0 && ep_usual_argument(a).cell == ep_usual_argument(b).cell;
}

// As "a, b and c": all algorithms, or those with a parameter of this name, or only those with one `alike`.
static name_list list_algorithms(const ep_parameter *with, bool alike) {
  const char *names[EP_MOST_ALGORITHMS];
  name_list list = {""};
  size_t count = 0;
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    const ep_parameter *own = with ? find_parameter(ep_algorithms[a], with->name) : NULL;
    if (!with || (alike ? is_alike(own, with) : own != NULL)) names[count++] = ep_algorithms[a]->name;
  }
  for (size_t k = 0, at = 0; k < count && at < sizeof list.text; k++)
    at += (size_t)snprintf(list.text + at, sizeof list.text - at, "%s%s",
                           !k              ? ""
                           : k + 1 < count ? ", "
                                           : " and ",
                           names[k]);
  return list;
}

static void add_flag(ep_flag *flags, ep_flag flag) {
  while (flags->name && strcmp(flags->name, flag.name) != 0) flags++;
  *flags = flag;
}

void ep_add_analysis_flags(ep_flag *flags) {
  add_flag(flags, (ep_flag){"run", EP_MANY_VALUES});
  add_flag(flags, (ep_flag){"active", EP_NO_VALUE});
  for (size_t a = 0; a < ep_algorithm_count; a++)
    EP_EACH_OF(k, ep_algorithms[a]->parameters)
      add_flag(flags, (ep_flag){ep_algorithms[a]->parameters[k].name, EP_ONE_VALUE});
}

void ep_print_analysis_help(void) {
  static const char *const placeholders[] = {[EP_TAKES_COUNT] = "N",
                                             [EP_TAKES_REAL] = "X",
                                             [EP_TAKES_VERTEX] = "ID",
                                             [EP_TAKES_WEIGHTS] = "COL",
                                             [EP_TAKES_VERTICES] = "FILE"};
  printf("Algorithms:\n  --run LIST           any of %s\n", list_algorithms(NULL, false).text);
  puts("  --active             only vertices with an edge take part, and the others' results are null");
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    EP_EACH_OF(k, ep_algorithms[a]->parameters) {
      const ep_parameter *p = &ep_algorithms[a]->parameters[k];
      size_t first = 0;
      while (!is_alike(find_parameter(ep_algorithms[first], p->name), p)) first++;
      if (first < a) continue;
      printf("  --%s %-*s for %s: %s", p->name, 17 - (int)strlen(p->name), placeholders[p->takes],
             list_algorithms(p, true).text, p->meaning);
      if (p->takes <= EP_TAKES_REAL && p->usual >= 0) printf(" (default: %g)", p->usual);
      putchar('\n');
    }
  }
}

static ep_status read_list(const ep_arguments *arguments, ep_analysis_options *o, ep_error *error) {
  const char *items[EP_MAX_FIELDS];
  ep_names names = {items, 0};
  EP_TRY(ep_flag_values(arguments, "run", true, &names, error));
  for (uint64_t k = 0; k < names.count; k++) {
    size_t a = 0;
    while (a < ep_algorithm_count && strcmp(ep_algorithms[a]->name, items[k]) != 0) a++;
    if (a == ep_algorithm_count)
      return EP_MISUSE(error, "--run takes %s, not '%s'", list_algorithms(NULL, false).text, items[k]);
    o->runs[a] = true;
  }
  return EP_OK;
}

static ep_status read_argument(const ep_arguments *arguments, const ep_parameter *p, ep_argument *argument,
                               ep_error *error) {
  double real = p->usual;
  *argument = ep_usual_argument(p);
  argument->text = ep_flag_value(arguments, p->name);
  if (p->takes == EP_TAKES_COUNT)
    return ep_flag_count(arguments, p->name, (uint64_t)p->least, INT64_MAX, &argument->cell, error);
  if (p->takes != EP_TAKES_REAL) return EP_OK;
  EP_TRY(ep_flag_real(arguments, p->name, p->least, p->most, &real, error));
  argument->cell = ep_float_cell(real);
  return EP_OK;
}

static ep_status refuse_idle_parameters(const ep_arguments *arguments, const ep_analysis_options *o,
                                        const ep_algorithm *algorithm, ep_error *error) {
  EP_EACH_OF(k, algorithm->parameters) {
    const ep_parameter *p = &algorithm->parameters[k];
    bool is_idle = ep_flag_value(arguments, p->name);
    for (size_t a = 0; a < ep_algorithm_count; a++)
      is_idle &= !o->runs[a] || !find_parameter(ep_algorithms[a], p->name);
    if (is_idle)
      return EP_MISUSE(error, "--%s is only for %s, which --run doesn't name; leave it out", p->name,
                       list_algorithms(p, false).text);
  }
  return EP_OK;
}

static ep_status read_step_flags(const ep_arguments *arguments, ep_analysis_options *o, ep_error *error) {
  const char *every = ep_flag_value(arguments, "every");
  ep_span span = {0};
  if (every && ep_parse_span(every, &span) && span.unit_seconds) o->every_micros = ep_count_micros(&span);
  if (every && !o->every_micros && ep_flag_count(arguments, "every", 1, INT64_MAX, &o->every, error) != EP_OK)
    return EP_MISUSE(
        error,
        "--every takes a number of events from 1, or a span of whole microseconds such as 1w, 7d or 12h, not '%s'",
        every);
  o->only_active = ep_flag_value(arguments, "active");
  o->traces = ep_flag_value(arguments, "trace");
  if (o->only_active && !ep_runs_any(o) && !every)
    return EP_MISUSE(error, "--active is for algorithms; name them with --run, or leave it out");
  if (o->traces && (!every || !ep_runs_any(o)))
    return EP_MISUSE(error, "--trace keeps the results of each step, so it needs --every and --run");
  return EP_OK;
}

ep_status ep_read_analysis_flags(const ep_arguments *arguments, ep_analysis_options *o, ep_error *error) {
  *o = (ep_analysis_options){0};
  EP_TRY(read_list(arguments, o, error));
  EP_TRY(read_step_flags(arguments, o, error));
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    const ep_algorithm *algorithm = ep_algorithms[a];
    if (!o->runs[a]) continue;
    EP_EACH_OF(k, algorithm->parameters) {
      const ep_parameter *p = &algorithm->parameters[k];
      EP_TRY(read_argument(arguments, p, &o->arguments[a][k], error));
      if (p->is_required && !o->arguments[a][k].text)
        return EP_MISUSE(error, "%s needs %s; pass --%s", algorithm->name, p->meaning, p->name);
    }
    if (algorithm->check) EP_TRY(algorithm->check(o->arguments[a], error));
  }
  for (size_t a = 0; a < ep_algorithm_count; a++) EP_TRY(refuse_idle_parameters(arguments, o, ep_algorithms[a], error));
  return EP_OK;
}
