#include "base/time/zone.h"

#include "base/text/span.h"
#include "base/text/strbuf.h"
#include "base/util/stats.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

const struct zone zone_utc = {.name = "UTC"};

/* The C library takes any unknown name for UTC without a word, so check first. */
static bool zone_exists(const char *name)
{
    const char *folder = getenv("TZDIR");
    char *path = xformat("%s/%s", folder ? folder : "/usr/share/zoneinfo", name);
    struct stat status;
    bool listed = !stat(path, &status) && S_ISREG(status.st_mode);
    free(path);
    size_t letters = 0;
    while (is_letter(name[letters]))
        letters++;
    bool rule = letters >= 3 && name[letters] && strchr("+-0123456789", name[letters]);
    return listed || rule || !strcmp(name, "UTC");
}

static double offset_at(time_t instant)
{
    struct tm fields;
    return localtime_r(&instant, &fields) ? (double)fields.tm_gmtoff : 0;
}

static void find_changes(struct zone *zone)
{
    const time_t step = (time_t)(5 * DAY_S);
    double offset = offset_at(0);
    PUSH(zone->changes, -INFINITY);
    PUSH(zone->offsets_s, offset);
    for (time_t at = 0; (double)at < LAST_INSTANT; at += step) {
        if (offset_at(at + step) == offset)
            continue;
        time_t before = at, after = at + step;
        while (after - before > 1) {
            time_t middle = before + (after - before) / 2;
            *(offset_at(middle) == offset ? &before : &after) = middle;
        }
        offset = offset_at(after);
        PUSH(zone->changes, (double)after);
        PUSH(zone->offsets_s, offset);
    }
}

int zone_init(struct zone *zone, const char *name, struct error *error)
{
    *zone = (struct zone){0};
    if (name && (!strncmp(name, "UTC+", 4) || !strncmp(name, "UTC-", 4) ||
                 !strncmp(name, "GMT+", 4) || !strncmp(name, "GMT-", 4)))
        return misuse(error,
                      "time zone '%s' is ambiguous, as TZ counts hours westward; name a "
                      "place, such as Europe/Berlin",
                      name);
    if (name && !zone_exists(name))
        return misuse(error, "unknown time zone '%s'; use a name such as UTC or Europe/Berlin",
                      name);
    const char *inherited = getenv("TZ");
    char *saved = inherited ? xstrdup(inherited) : NULL;
    if (name)
        setenv("TZ", name, 1);
    tzset();
    find_changes(zone);
    snprintf(zone->name, sizeof(zone->name), "%s",
             name              ? name
             : saved && *saved ? saved
                               : tzname[0]);
    if (saved)
        setenv("TZ", saved, 1);
    else
        unsetenv("TZ");
    tzset();
    free(saved);
    return 0;
}

void zone_release(struct zone *zone)
{
    free(zone->changes.items);
    free(zone->offsets_s.items);
    *zone = (struct zone){0};
}

static double zone_offset(const struct zone *zone, double instant)
{
    size_t passed = count_below(zone->changes.items, zone->changes.count, instant + 0.5);
    return passed ? zone->offsets_s.items[passed - 1] : 0;
}

double zone_local(const struct zone *zone, double instant)
{
    return instant + zone_offset(zone, instant);
}

double zone_instant(const struct zone *zone, double local, double *again)
{
    size_t passed = count_below(zone->changes.items, zone->changes.count, local + DAY_S);
    double first = local - (passed ? zone->offsets_s.items[passed - 1] : 0), second = first;
    if (passed > 1) {
        double change = zone->changes.items[passed - 1];
        double by_old_clock = local - zone->offsets_s.items[passed - 2];
        if (second < change)
            first = second = by_old_clock;
        else if (by_old_clock < change)
            first = by_old_clock;
    }
    if (again)
        *again = second;
    return first;
}

static double period_edge(const struct zone *zone, enum period period, double instant, int ahead)
{
    struct civil date = civil_from(zone_local(zone, instant));
    struct civil edge = {.year = date.year, .month = date.month, .day = date.day};
    if (period == PERIOD_MONTH) {
        edge.day = 1;
        edge.month += ahead;
    } else {
        edge.day += period == PERIOD_WEEK ? 7 * ahead - date.weekday : ahead;
    }
    return zone_instant(zone, civil_seconds(edge), NULL);
}

double period_start(const struct zone *zone, enum period period, double instant)
{
    return period_edge(zone, period, instant, 0);
}

double period_end(const struct zone *zone, enum period period, double instant)
{
    return period_edge(zone, period, instant, 1);
}

/* Days from 1970 to 1 March of `year`. Years that start in March end with their leap day. */
static int64_t days_to_march(int64_t year)
{
    return year * 365 + year / 4 - year / 100 + year / 400 - 719468;
}

/* From March, months run 31, 30, 31, 30, 31 days, and repeat: 153 days in each five. */
static int64_t days_into_year(int64_t months_from_march)
{
    return (153 * months_from_march + 2) / 5;
}

double civil_seconds(struct civil civil)
{
    bool early = civil.month < 3;
    int64_t days = days_to_march(civil.year - early) +
                   days_into_year(civil.month + (early ? 9 : -3)) + civil.day - 1;
    return (double)(((days * 24 + civil.hour) * 60 + civil.minute) * 60 + civil.second);
}

struct civil civil_from(double local)
{
    int64_t days = (int64_t)floor(local / DAY_S);
    int seconds = (int)(local - (double)days * DAY_S);
    int64_t year = 1970 + days * 400 / 146097;
    while (days_to_march(year) > days)
        year--;
    int64_t day_of_year = days - days_to_march(year), months = (5 * day_of_year + 2) / 153;
    return (struct civil){.year = (int)year + (months >= 10),
                          .month = (int)(months + 2) % 12 + 1,
                          .day = (int)(day_of_year - days_into_year(months)) + 1,
                          .hour = seconds / 3600,
                          .minute = seconds / 60 % 60,
                          .second = seconds % 60,
                          .weekday = (int)((days % 7 + 10) % 7)};
}

double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + floor((double)now.tv_nsec / 1e3) / 1e6;
}
