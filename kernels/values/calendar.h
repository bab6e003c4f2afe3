// Text to dates and timestamps, on the proleptic Gregorian calendar.
#pragma once

#include "kernels/values/number.h"

#define EP_DAY_MICROS INT64_C(86400000000)

typedef struct {
  int year, month, day, hour, minute, second, micros, zone_minutes;
  bool has_clock, is_finer; // than a microsecond
} ep_moment;

typedef struct {
  ep_text text;
  uint32_t at;
} ep_time_reader;

EP_INLINE uint8_t ep_time_peek(const ep_time_reader *r, uint32_t ahead) {
  return r->at + ahead < r->text.length ? ep_lower_case(r->text.at[r->at + ahead]) : 0;
}

// Consumes `word`, given in lower case, if it comes next.
EP_INLINE bool ep_time_accept(ep_time_reader *r, const char *word) {
  uint32_t k = 0;
  for (; word[k]; k++)
    if (ep_time_peek(r, k) != (uint8_t)word[k]) return false;
  r->at += k;
  return true;
}

EP_INLINE bool ep_time_digits(ep_time_reader *r, int fewest, int most, int *value) {
  int count = 0;
  for (*value = 0; count < most && ep_is_digit(ep_time_peek(r, 0)); count++)
    *value = *value * 10 + (r->text.at[r->at++] - '0');
  return count >= fewest;
}

EP_INLINE bool ep_time_fraction(ep_time_reader *r, ep_moment *m) {
  const uint32_t start = r->at;
  for (int worth = 100000; ep_is_digit(ep_time_peek(r, 0)); worth /= 10) {
    const int digit = r->text.at[r->at++] - '0';
    m->micros += worth * digit;
    m->is_finer |= digit && !worth;
  }
  return r->at > start;
}

EP_INLINE bool ep_time_month_name(ep_time_reader *r, ep_moment *m) {
  const char *names = "january\0\0\0february\0\0march\0\0\0\0\0april\0\0\0\0\0may\0\0\0\0\0\0\0june\0\0\0\0\0\0"
                      "july\0\0\0\0\0\0august\0\0\0\0september\0october\0\0\0november\0\0december\0";
  for (m->month = 1; m->month <= 12; m->month++, names += 10) {
    uint32_t k = 0;
    while (names[k] && ep_time_peek(r, k) == (uint8_t)names[k]) k++;
    if (k < 3) continue;
    r->at += k;
    return true;
  }
  return false;
}

EP_INLINE bool ep_time_half_day(ep_time_reader *r, ep_moment *m) {
  if (m->hour < 1 || m->hour > 12) return false;
  const bool afternoon = ep_time_accept(r, "pm");
  if (!afternoon && !ep_time_accept(r, "am")) return false;
  m->hour = m->hour % 12 + (afternoon ? 12 : 0);
  return true;
}

EP_INLINE bool ep_time_zone(ep_time_reader *r, ep_moment *m) {
  const bool named = ep_time_accept(r, "z") || ep_time_accept(r, "utc") || ep_time_accept(r, "gmt");
  const bool west = ep_time_accept(r, "-");
  if (!west && !ep_time_accept(r, "+")) return named;
  int hours, minutes = 0;
  if (!ep_time_digits(r, 2, 2, &hours)) return false;
  if ((ep_time_accept(r, ":") || ep_is_digit(ep_time_peek(r, 0))) && !ep_time_digits(r, 2, 2, &minutes)) return false;
  m->zone_minutes = (west ? -1 : 1) * (hours * 60 + minutes);
  return hours < 24 && minutes < 60;
}

// What may follow a date: T or a blank, H:MM[:SS[.fraction]], AM or PM, a zone.
EP_INLINE bool ep_time_clock(ep_time_reader *r, ep_moment *m) {
  m->has_clock = true;
  if (!ep_time_accept(r, "t") && !ep_time_accept(r, " ") && !ep_time_accept(r, ", ")) return false;
  if (!ep_time_digits(r, 1, 2, &m->hour) || !ep_time_accept(r, ":") || !ep_time_digits(r, 2, 2, &m->minute))
    return false;
  if (ep_time_accept(r, ":")) {
    if (!ep_time_digits(r, 2, 2, &m->second)) return false;
    if ((ep_time_accept(r, ".") || ep_time_accept(r, ",")) && !ep_time_fraction(r, m)) return false;
  }
  ep_time_accept(r, " ");
  if (ep_time_half_day(r, m)) ep_time_accept(r, " ");
  return r->at == r->text.length || ep_time_zone(r, m);
}

#define EP_TIME_DIRECTIVES "YymdebBHIMSfpz%"

EP_INLINE bool ep_time_directive(ep_time_reader *r, char directive, ep_moment *m) {
  switch (directive) {
  case 'Y': return ep_time_digits(r, 4, 4, &m->year);
  case 'y':
    if (!ep_time_digits(r, 2, 2, &m->year)) return false;
    m->year += m->year < 69 ? 2000 : 1900;
    return true;
  case 'm': return ep_time_digits(r, 1, 2, &m->month);
  case 'e': ep_time_accept(r, " "); return ep_time_digits(r, 1, 2, &m->day);
  case 'd': return ep_time_digits(r, 1, 2, &m->day);
  case 'b':
  case 'B': return ep_time_month_name(r, m);
  case 'H':
  case 'I': m->has_clock = true; return ep_time_digits(r, 1, 2, &m->hour);
  case 'M': return ep_time_digits(r, 2, 2, &m->minute);
  case 'S': return ep_time_digits(r, 2, 2, &m->second);
  case 'f': return ep_time_fraction(r, m);
  case 'p': return ep_time_half_day(r, m);
  case 'z': return ep_time_zone(r, m);
  default: return ep_time_accept(r, "%");
  }
}

EP_INLINE int ep_days_in_month(int year, int month) {
  if (month != 2) return 30 + ((month + month / 8) & 1);
  return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

// `patterns` holds strptime-like patterns, one a line. A clock may follow one that has none.
EP_OUTLINE bool ep_match_time(ep_text text, const char *patterns, ep_moment *moment) {
  for (const char *p = patterns; *p; p += *p == '\n') {
    ep_time_reader r = {text, 0};
    ep_moment m = {1970, 1, 1, 0, 0, 0, 0, 0, false, false};
    bool matches = true;
    for (; *p && *p != '\n'; p++) {
      if (!matches) continue;
      if (*p == '%') {
        matches = ep_time_directive(&r, *++p, &m);
      } else {
        matches = ep_time_peek(&r, 0) == ep_lower_case((uint8_t)*p);
        r.at++;
      }
    }
    if (matches && r.at < text.length && !m.has_clock) matches = ep_time_clock(&r, &m);
    if (matches && r.at == text.length && m.month >= 1 && m.month <= 12 && m.day >= 1 &&
        m.day <= ep_days_in_month(m.year, m.month) && m.hour < 24 && m.minute < 60 && m.second < 60) {
      *moment = m;
      return true;
    }
  }
  return false;
}

// Such a pattern has the shape of a clear date, so what fails it must not be read as one, and it holds only within
// files.
EP_INLINE bool ep_puts_day_after_year(const char *pattern) {
  return pattern[0] == '%' && pattern[1] == 'Y' && pattern[2] && pattern[3] == '%' && pattern[4] == 'd';
}

#define EP_CLEAR_DATES "%Y-%m-%d\n%Y/%m/%d\n%Y.%m.%d\n" EP_DATES_WITH_NAMES
#define EP_DATES_WITH_NAMES "%d %b %Y\n%d-%b-%Y\n%b %d, %Y\n%b %d %Y"
// Dates that don't say which part is the day, or which century it is.
#define EP_UNCLEAR_DATES "%d/%m/%Y\n%m/%d/%Y\n%d.%m.%Y\n%m.%d.%Y\n%d-%m-%Y\n%m-%d-%Y\n%d/%m/%y\n%m/%d/%y\n%d-%b-%y"

EP_INLINE bool ep_could_be_date(ep_text text) {
  ep_moment moment;
  return ep_match_time(text, EP_CLEAR_DATES "\n" EP_UNCLEAR_DATES, &moment);
}

EP_INLINE int64_t ep_moment_days(const ep_moment *m) {
  // Years that start in March end with their leap day; 400 more keep the divisions positive.
  const int64_t year = m->year + 400 - (m->month <= 2), month = (m->month + 9) % 12;
  return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + m->day - 1 - 146097 - 719468;
}

EP_INLINE int64_t ep_moment_micros(const ep_moment *m) {
  const int64_t seconds = (int64_t)(m->hour * 60 + m->minute - m->zone_minutes) * 60 + m->second;
  return ep_moment_days(m) * EP_DAY_MICROS + seconds * 1000000 + m->micros;
}

// Years 0000 to 9999: what text can spell, so what an export can be read back from.
enum { EP_FIRST_DAY = -719528, EP_END_OF_DAYS = 2932897 };
EP_INLINE bool ep_days_in_range(int64_t days) {
  return days >= EP_FIRST_DAY && days < EP_END_OF_DAYS;
}
EP_INLINE bool ep_micros_in_range(int64_t micros) {
  return micros >= EP_FIRST_DAY * EP_DAY_MICROS && micros < EP_END_OF_DAYS * EP_DAY_MICROS;
}
