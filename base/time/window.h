/* Parsing the times that options such as --since and --until take. */
#ifndef BASE_TIME_WINDOW_H
#define BASE_TIME_WINDOW_H

#include "base/time/zone.h"

/* Reads a date, a month, a date and time, or a span such as 30d back from `log_end`. Null gives
 * missing. `option` names it in an error. */
int moment_parse(const char *option, const char *text, const struct zone *zone, double log_end,
                 double *instant, struct error *error);

/* [from, to); an end that was not given is missing. */
struct window {
    double from, to;
};

int window_parse(struct window *window, const char *since, const char *until,
                 const struct zone *zone, double log_end, struct error *error);

#endif
