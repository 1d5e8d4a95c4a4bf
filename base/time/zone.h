/* Time zones as tables of transitions, and the calendar. An instant is seconds since 1970 in UTC;
 * a local time is what the zone's clocks show, counted in the same way. */
#ifndef BASE_TIME_ZONE_H
#define BASE_TIME_ZONE_H

#include "base/util/error.h"
#include "base/util/memory.h"

#include <stdint.h>

/* Times are from 1970 up to this, the start of 2100. */
#define LAST_INSTANT 4102444800.0

struct zone {
    char name[64];
    ARRAY(double) changes;   /* the instant from which each offset holds */
    ARRAY(double) offsets_s; /* local minus UTC */
};

extern const struct zone zone_utc;

/* `name` is as in TZ; null means the machine's. It changes the environment for a moment, so call it
 * before any thread starts. */
int zone_init(struct zone *zone, const char *name, struct error *error);
void zone_release(struct zone *zone);

double zone_local(const struct zone *zone, double instant);
/* The first instant at which clocks showed `local`. `again`, if not null, gets the second one in
 * the hour that repeats when summer time ends, and otherwise the same. A skipped time moves
 * forward. */
double zone_instant(const struct zone *zone, double local, double *again);

/* The present instant, to the microsecond. */
double clock_now(void);

enum period { PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH };

/* The instant at which the day, week (from Monday) or month around `instant` starts. */
double period_start(const struct zone *zone, enum period period, double instant);
/* The instant at which the next one starts. */
double period_end(const struct zone *zone, enum period period, double instant);

/* A date and time on the calendar, like struct tm. */
struct civil {
    int year, month, day; /* month and day from 1 */
    int hour, minute, second;
    int weekday; /* Monday is 0 */
};

struct civil civil_from(double local);
/* Ignores the weekday. */
double civil_seconds(struct civil civil);

#endif
