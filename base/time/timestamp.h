/* Reading dates, times and durations, however they are spelled. */
#ifndef BASE_TIME_TIMESTAMP_H
#define BASE_TIME_TIMESTAMP_H

#include "base/text/span.h"
#include "base/time/zone.h"

/* How to read 01/02/2025; or 45717.5, which is a spreadsheet's count of days or else seconds. */
enum date_order {
    DATE_ORDER_UNKNOWN,
    DATE_ORDER_DMY,
    DATE_ORDER_MDY,
    DATE_ORDER_DAYS = 4,
    DATE_ORDER_SECONDS = 8
};

enum timestamp_status {
    TIMESTAMP_OK,
    TIMESTAMP_UNREADABLE,
    TIMESTAMP_NO_DATE,      /* a time of day, or a day with no year */
    TIMESTAMP_AMBIGUOUS,    /* day and month could be either way round */
    TIMESTAMP_OUT_OF_RANGE, /* before 1970, or from 2100 */
};

struct timestamp {
    double instant; /* whole seconds */
    double again;   /* the later instant, in the hour that repeats in autumn; else the same */
    enum date_order order; /* what this text shows, as 25/03/2025 does; or unknown */
};

/* Reads epoch seconds or milliseconds, ISO 8601, and dates with numbers or English month names in
 * the usual orders. A text that names no offset is in `zone`. */
enum timestamp_status timestamp_parse(struct span text, const struct zone *zone,
                                      enum date_order order, struct timestamp *out);

/* Reads [D-]HH:MM:SS, MM:SS[.mmm], D-HH[:MM] and "2 days, 03:00:00". A bare number counts in units
 * of `bare_unit_s`. */
bool duration_parse(struct span text, double bare_unit_s, double *seconds);
/* Reads a number with a unit, s, m, min, h, d or w, such as 30d. */
bool duration_parse_unit(struct span text, double *seconds);

#endif
