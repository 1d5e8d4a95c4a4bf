#include "base/text/say.h"

#include "base/util/stats.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct words unknown = {"–"};

PRINTF_LIKE(1) static struct words words_of(const char *format, ...)
{
    struct words words;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words.text, sizeof(words.text), format, arguments);
    va_end(arguments);
    return words;
}

static struct words with_commas(double value, int decimals)
{
    if (!known(value))
        return unknown;
    if (fabs(value) >= 1e18)
        return words_of("%.3g", value);
    struct words plain = words_of("%.*f", decimals, fabs(value)), grouped = {""};
    size_t whole = strcspn(plain.text, "."), length = 0;
    if (value < 0 && strpbrk(plain.text, "123456789"))
        grouped.text[length++] = '-';
    for (size_t i = 0; plain.text[i]; i++) {
        if (i && i < whole && (whole - i) % 3 == 0)
            grouped.text[length++] = ',';
        grouped.text[length++] = plain.text[i];
    }
    return grouped;
}

struct words say_count(double value)
{
    return with_commas(value, 0);
}

struct words say_number(double value)
{
    double size = fabs(value);
    if (!(size < 100) || value == round(value))
        return with_commas(value, 0);
    if (size < 1e-4)
        return words_of(value > 0 ? "<0.0001" : ">-0.0001");
    return with_commas(value, 2 - (int)floor(log10(size)));
}

struct words say_share(double share)
{
    double percent = share * 100, size = fabs(percent);
    if (!known(share))
        return unknown;
    /* Rounding must not turn "some" into none, nor "most" into all. */
    if (percent > 0 && percent < 0.05)
        return words_of("<0.1%%");
    if (percent > 99.9 && percent < 100 - 1e-7)
        return words_of(">99.9%%");
    bool fine = (size > 0 && size < 9.95) || (size >= 99.5 && size < 100 - 1e-7);
    return words_of("%s%%", with_commas(percent, fine).text);
}

struct words say_seconds(double value)
{
    static const struct {
        double below, large, small;
        const char *large_name, *small_name;
    } scales[] = {{HOUR_S - 0.5, MINUTE_S, 1, "min", "s"},
                  {DAY_S - 30, HOUR_S, MINUTE_S, "h", "min"},
                  {INFINITY, DAY_S, HOUR_S, "d", "h"}};
    if (!isfinite(value))
        return unknown;
    double size = fabs(value);
    const char *sign = value < 0 ? "-" : "";
    if (size < MINUTE_S - 0.5)
        return words_of("%s%.2g s", sign, size);
    size_t i = 0;
    while (size >= scales[i].below)
        i++;
    double rounded = round(size / scales[i].small) * scales[i].small;
    double large = floor(rounded / scales[i].large);
    double small = (rounded - large * scales[i].large) / scales[i].small;
    if (small == 0 || large >= 100)
        return words_of("%s%s %s", sign, say_count(size / scales[i].large).text,
                        scales[i].large_name);
    return words_of("%s%.0f %s %.0f %s", sign, large, scales[i].large_name, small,
                    scales[i].small_name);
}

static struct words scaled(double value, double step, double above, const char *const *units)
{
    if (!known(value))
        return unknown;
    for (; fabs(value) >= above && units[1]; units++)
        value /= step;
    return words_of("%s %s", say_number(value).text, *units);
}

struct words say_bytes(double value)
{
    return scaled(value, 1024, 1024, (const char *[]){"B", "KB", "MB", "GB", "TB", "PB", NULL});
}

struct words say_joules(double value)
{
    return say_kwh(value / JOULES_PER_KWH);
}

struct words say_kwh(double value)
{
    return scaled(value, 1000, 100000, (const char *[]){"kWh", "MWh", "GWh", NULL});
}

struct words say_money(double value)
{
    return with_commas(value, fabs(value) < 10000 ? 2 : 0);
}

struct words say_counted(double count, const char *noun)
{
    return words_of("%s %s%s", say_count(count).text, noun, count == 1 ? "" : "s");
}

/* Writes `value` over the zeros that end before `end`. */
static void put_digits(char *end, int value)
{
    for (; value > 0; value /= 10)
        *--end = (char)('0' + value % 10);
}

static struct words fill_time(struct words pattern, double local)
{
    if (!(local > -LAST_INSTANT && local < 50 * LAST_INSTANT))
        return unknown;
    struct civil civil = civil_from(local);
    int parts[] = {civil.year, civil.month, civil.day, civil.hour, civil.minute, civil.second};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        put_digits(pattern.text + 4 + 3 * i, parts[i]);
    return pattern;
}

struct words say_time(const struct zone *zone, double instant)
{
    return fill_time((struct words){"0000-00-00 00:00:00"}, zone_local(zone, instant));
}

struct words say_date(const struct zone *zone, double instant)
{
    struct words words = say_time(zone, instant);
    words.text[strlen("0000-00-00")] = '\0';
    return words;
}

struct words say_iso(double instant)
{
    return fill_time((struct words){"0000-00-00T00:00:00Z"}, instant);
}
