/* Numbers and times as people write them. Use them in place: printf("%s", say_share(x).text).
 * A missing value reads "–". */
#ifndef BASE_TEXT_SAY_H
#define BASE_TEXT_SAY_H

#include "base/time/zone.h"

struct words {
    char text[48];
};

struct words say_count(double value);   /* 12,345 */
struct words say_number(double value);  /* 0.0123, 1.23, 12,345: three digits at least */
struct words say_share(double share);   /* 41%, 3.2%, <0.1% */
struct words say_seconds(double value); /* 45 s, 3 h 12 min, 2 d 4 h */
struct words say_bytes(double value);   /* 1.5 GB, in powers of 1024 */
struct words say_joules(double value);  /* as kWh, so that no table mixes units */
struct words say_kwh(double value);     /* 1.20 kWh, 12.3 MWh */
struct words say_money(double value);   /* 1,234.50 */
/* "1 job", "2 jobs". */
struct words say_counted(double count, const char *noun);
struct words say_date(const struct zone *zone, double instant); /* 2025-03-01 */
struct words say_time(const struct zone *zone, double instant); /* 2025-03-01 08:00:00 */
struct words say_iso(double instant);                           /* 2025-03-01T08:00:00Z */

#endif
