#include "base/time/window.h"

#include "base/text/strbuf.h"
#include "base/time/timestamp.h"
#include "base/util/stats.h"

int moment_parse(const char *option, const char *text, const struct zone *zone, double log_end,
                 double *instant, struct error *error)
{
    double back_s, number;
    *instant = MISSING;
    if (!text)
        return 0;
    if (duration_parse_unit(span_of(text), &back_s)) {
        *instant = fmax(or_else(log_end, 0) - round(back_s), 0);
        return 0;
    }
    struct timestamp time;
    bool month = strlen(text) == strlen("2025-03") && text[4] == '-';
    /* 2025 or 30 as epoch seconds would quietly select everything. */
    bool too_small = span_number(span_of(text), &number) && number < 1e7;
    char *whole = xformat("%s%s", text, month ? "-01" : "");
    enum timestamp_status status = timestamp_parse(span_of(whole), zone, DATE_ORDER_UNKNOWN, &time);
    free(whole);
    if (status || too_small)
        return misuse(error,
                      "%s takes a time such as 2025-03-01, 2025-03-01T08:00 or 30d, not '%s'",
                      option, text);
    *instant = time.instant;
    return 0;
}

int window_parse(struct window *window, const char *since, const char *until,
                 const struct zone *zone, double log_end, struct error *error)
{
    if (moment_parse("--since", since, zone, log_end, &window->from, error) ||
        moment_parse("--until", until, zone, log_end, &window->to, error))
        return -1;
    if (window->from >= window->to)
        return misuse(error, "--since %s is not before --until %s", since, until);
    return 0;
}
