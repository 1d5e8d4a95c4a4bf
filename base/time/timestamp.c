#include "base/time/timestamp.h"

#include "base/util/stats.h"

#include <strings.h>

/* The parts of a date and time that have been read so far. */
struct parts {
    struct civil civil;
    int numbers[3];  /* of the date, in the order written */
    int digits[3];   /* how many each had */
    int count;       /* how many there are */
    bool has_clock;  /* hour and minute were seen */
    bool dotted;     /* 1.2.2025, which puts the day first wherever it is written */
    double offset_s; /* from UTC, or missing */
};

static int two_digits(const char *at)
{
    return is_digit(at[0]) && is_digit(at[1]) ? (at[0] - '0') * 10 + at[1] - '0' : -10000;
}

/* sacct's own form, which is nearly every time that we read. */
static bool read_iso(struct span s, struct civil *civil)
{
    const char *t = s.at;
    if (s.length != 19 || t[4] != '-' || t[7] != '-' || (t[10] != 'T' && t[10] != ' ') ||
        t[13] != ':' || t[16] != ':')
        return false;
    *civil = (struct civil){.year = two_digits(t) * 100 + two_digits(t + 2),
                            .month = two_digits(t + 5),
                            .day = two_digits(t + 8),
                            .hour = two_digits(t + 11),
                            .minute = two_digits(t + 14),
                            .second = two_digits(t + 17)};
    return true;
}

static bool take_small(struct span *rest, int *value)
{
    int64_t whole;
    if (!span_take_whole(rest, &whole) || whole > 9999)
        return false;
    *value = (int)whole;
    return true;
}

static bool take_offset(struct span *rest, struct parts *parts)
{
    int sign = rest->at[0] == '-' ? -1 : 1, hours, minutes = 0;
    *rest = span_skip(*rest, 1);
    size_t before = rest->length;
    if (!take_small(rest, &hours))
        return false;
    if (before - rest->length == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (span_eat(rest, ':') && !take_small(rest, &minutes)) {
        return false;
    }
    parts->offset_s = sign * (hours * HOUR_S + minutes * MINUTE_S);
    return hours <= 14 && minutes < 60;
}

static void set_packed_clock(struct parts *parts, int64_t hhmmss)
{
    parts->civil.hour = (int)(hhmmss / 10000);
    parts->civil.minute = (int)(hhmmss / 100 % 100);
    parts->civil.second = (int)(hhmmss % 100);
    parts->has_clock = true;
}

static bool take_digits(struct span *rest, struct parts *parts)
{
    size_t before = rest->length;
    int64_t value;
    if (!span_take_whole(rest, &value))
        return false;
    int digits = (int)(before - rest->length);
    bool dated = parts->count + (parts->civil.month != 0) == 3;
    char mark = (char)(rest->length ? rest->at[0] : '\0');
    if (digits <= 2 && !parts->has_clock &&
        (mark == ':' || (dated && (mark == '.' || mark == '-')))) {
        parts->civil.hour = (int)value;
        parts->has_clock = true;
        *rest = span_skip(*rest, 1);
        if (!take_small(rest, &parts->civil.minute) ||
            (span_eat(rest, mark) && !take_small(rest, &parts->civil.second)))
            return false;
        if (rest->length > 1 && (rest->at[0] == '.' || rest->at[0] == ',') &&
            is_digit(rest->at[1])) {
            *rest = span_skip(*rest, 1);
            return span_take_whole(rest, &value);
        }
    } else if (!parts->count && (digits == 8 || digits == 14)) {
        if (digits == 14) {
            set_packed_clock(parts, value % 1000000);
            value /= 1000000;
        }
        int date[] = {(int)(value / 10000), (int)(value / 100 % 100), (int)(value % 100)};
        memcpy(parts->numbers, date, sizeof(date));
        parts->digits[0] = 4;
        parts->count = 3;
    } else if (dated && !parts->has_clock && (digits == 6 || digits == 4)) {
        set_packed_clock(parts, digits == 6 ? value : value * 100);
    } else if (!dated && parts->count < 3 && digits <= 4) {
        parts->dotted |= mark == '.';
        parts->digits[parts->count] = digits;
        parts->numbers[parts->count++] = (int)value;
    } else {
        return false;
    }
    return true;
}

static int word_index(struct span word, const char *const *words, int count)
{
    for (int i = 0; i < count && word.length >= 3; i++)
        if (word.length <= strlen(words[i]) && !strncasecmp(word.at, words[i], word.length))
            return i;
    return -1;
}

static bool take_word(struct span *rest, struct parts *parts)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    struct span word = {rest->at, 0};
    while (word.length < rest->length && is_letter(word.at[word.length]))
        word.length++;
    *rest = span_skip(*rest, word.length);
    int month = word_index(word, months, 12);
    bool afternoon = span_is_nocase(word, "pm");
    if (month >= 0) {
        parts->civil.month = month + 1;
    } else if (afternoon || span_is_nocase(word, "am")) {
        if (!parts->has_clock || parts->civil.hour > 12)
            return false;
        parts->civil.hour = parts->civil.hour % 12 + 12 * afternoon;
    } else if (span_is_nocase(word, "Z") || span_is(word, "UTC") || span_is(word, "GMT")) {
        parts->offset_s = 0;
    } else if (word_index(word, days, 7) < 0 && !span_is_nocase(word, "T") &&
               !list_has("st,nd,rd,th,at", ',', word)) {
        /* An abbreviation such as CET or EDT does not fix an offset: the zone given does. */
        return parts->has_clock && word.length <= 5 && word.at[word.length - 1] == 'T';
    }
    return true;
}

static bool take_parts(struct span rest, struct parts *parts)
{
    while (rest.length) {
        char c = rest.at[0];
        bool dated = parts->count + (parts->civil.month != 0) == 3, good = true;
        if (is_digit(c))
            good = take_digits(&rest, parts);
        else if (is_letter(c))
            good = take_word(&rest, parts);
        else if (parts->has_clock && (c == '+' || (c == '-' && (dated || parts->civil.month))))
            good = take_offset(&rest, parts);
        else if (c && strchr(" -/.,_", c))
            rest = span_skip(rest, 1);
        else
            good = false;
        if (!good)
            return false;
    }
    return true;
}

/* Decides which of the numbers are the year, the month and the day. */
static enum timestamp_status place_date(struct parts *parts, enum date_order order,
                                        struct timestamp *out)
{
    struct civil *civil = &parts->civil;
    const int *n = parts->numbers;
    bool year_first = parts->digits[0] == 4;
    int last = parts->count - 1;
    if (parts->count + (civil->month != 0) != 3)
        return parts->has_clock && !year_first ? TIMESTAMP_NO_DATE : TIMESTAMP_UNREADABLE;
    civil->year = n[year_first ? 0 : last];
    if (!year_first && parts->digits[last] == 2)
        civil->year += civil->year < 70 ? 2000 : 1900;
    if (year_first || civil->month) {
        civil->day = n[year_first ? last : 0];
        civil->month = civil->month ? civil->month : n[1];
        return TIMESTAMP_OK;
    }
    /* 25-03-01 could also start with its year. */
    if (parts->digits[last] == 4)
        out->order = n[0] > 12 ? DATE_ORDER_DMY : n[1] > 12 ? DATE_ORDER_MDY : DATE_ORDER_UNKNOWN;
    if (order != DATE_ORDER_DMY && order != DATE_ORDER_MDY)
        order = parts->dotted ? DATE_ORDER_DMY : DATE_ORDER_UNKNOWN;
    if (!order && (n[0] != n[1] || parts->digits[last] != 4))
        return TIMESTAMP_AMBIGUOUS;
    civil->day = n[order == DATE_ORDER_MDY];
    civil->month = n[order != DATE_ORDER_MDY];
    return TIMESTAMP_OK;
}

static bool is_valid(struct civil c)
{
    static const int days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return c.year >= 0 && c.month >= 1 && c.month <= 12 && c.day >= 1 &&
           c.day <= days[c.month - 1] - (c.month == 2 && c.year % 4) && c.hour >= 0 &&
           c.hour < 24 && c.minute >= 0 && c.minute < 60 && c.second >= 0 && c.second <= 60;
}

static enum timestamp_status in_range(const struct timestamp *out)
{
    return out->instant >= 0 && out->instant < LAST_INSTANT ? TIMESTAMP_OK : TIMESTAMP_OUT_OF_RANGE;
}

static enum timestamp_status read_number(double number, const struct zone *zone,
                                         enum date_order order, struct timestamp *out)
{
    /* A spreadsheet's day 25569 is the first of 1970. */
    double local = round((number - 25569) * DAY_S);
    bool could_be_days = local >= 0 && local < LAST_INSTANT;
    if (number > 0 && (!could_be_days || number > floor(number)))
        out->order = could_be_days ? DATE_ORDER_DAYS : DATE_ORDER_SECONDS;
    if (could_be_days && order == DATE_ORDER_DAYS)
        out->instant = zone_instant(zone, local, &out->again);
    else
        out->instant = out->again = floor(number >= 5e11 ? number / 1000 : number);
    return in_range(out);
}

enum timestamp_status timestamp_parse(struct span text, const struct zone *zone,
                                      enum date_order order, struct timestamp *out)
{
    struct span rest = text;
    int64_t epoch;
    out->order = DATE_ORDER_UNKNOWN;
    if (text.length == 10 && span_take_whole(&rest, &epoch) && !rest.length) {
        out->instant = out->again = (double)epoch;
        return in_range(out);
    }
    struct parts parts = {.offset_s = MISSING};
    double number;
    if (!read_iso(text, &parts.civil)) {
        bool packed = (text.length == 8 || text.length == 14) &&
                      (span_starts(text, "20") || span_starts(text, "19")) && !span_find(text, '.');
        struct span after = text;
        if (!packed && span_take_number(&after, ',', &number) && !after.length)
            return read_number(number, zone, order, out);
        if (!take_parts(text, &parts))
            return span_starts(text, "Ystday") || span_starts(text, "Tomorr")
                       ? TIMESTAMP_NO_DATE
                       : TIMESTAMP_UNREADABLE;
        enum timestamp_status status = place_date(&parts, order, out);
        if (status)
            return status;
    }
    if (!is_valid(parts.civil))
        return TIMESTAMP_UNREADABLE;
    double local = civil_seconds(parts.civil);
    if (known(parts.offset_s))
        out->instant = out->again = local - parts.offset_s;
    else
        out->instant = zone_instant(zone, local, &out->again);
    return in_range(out);
}

/* Takes the "-" or " days, " that follows a number of days. */
static bool take_days(struct span *rest)
{
    if (span_eat(rest, '-'))
        return true;
    if (!span_starts(*rest, " day"))
        return false;
    *rest = span_skip(*rest, strlen(" day"));
    span_eat(rest, 's');
    span_eat(rest, ',');
    span_eat(rest, ' ');
    return true;
}

bool duration_parse(struct span text, double bare_unit_s, double *seconds)
{
    struct span rest = text;
    int64_t days = 0, part[3] = {0};
    int count = 1;
    bool digits = span_take_whole(&rest, &part[0]);
    if (digits && !rest.length) {
        *seconds = (double)part[0] * bare_unit_s;
        return true;
    }
    if (!digits || (rest.at[0] != ':' && rest.at[0] != '-' && rest.at[0] != ' ')) {
        bool number = span_number(text, seconds);
        *seconds = number ? *seconds * bare_unit_s : MISSING;
        return number;
    }
    bool has_days = take_days(&rest);
    if (has_days) {
        days = part[0];
        if (!span_take_whole(&rest, &part[0]))
            return false;
    }
    for (; count < 3 && span_eat(&rest, ':'); count++)
        if (!span_take_whole(&rest, &part[count]) || part[count] > 59)
            return false;
    double fraction = 0;
    if (rest.length && (is_digit(rest.at[0]) || rest.at[0] == '-' ||
                        !span_take_number(&rest, ',', &fraction) || rest.length))
        return false;
    if (count == 2 && !has_days)
        *seconds = (double)part[0] * MINUTE_S + (double)part[1];
    else
        *seconds = (double)days * DAY_S + (double)part[0] * HOUR_S + (double)part[1] * MINUTE_S +
                   (double)part[2];
    if (fraction)
        *seconds = round((*seconds + fraction) * 1000) / 1000;
    return true;
}

bool duration_parse_unit(struct span text, double *seconds)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{"s,sec,second,seconds", 1},
                 {"m,min,mins,minute,minutes", MINUTE_S},
                 {"h,H,hr,hrs,hour,hours", HOUR_S},
                 {"d,D,day,days", DAY_S},
                 {"w,W,week,weeks", 7 * DAY_S}};
    *seconds = 0;
    do {
        double number, unit_s = MISSING;
        if (!span_take_number(&text, '.', &number) || number < 0)
            return false;
        struct span unit = text = span_trim(text);
        for (unit.length = 0; unit.length < text.length && is_letter(text.at[unit.length]);)
            unit.length++;
        for (size_t i = 0; i < COUNT_OF(units); i++)
            unit_s = list_has(units[i].names, ',', unit) ? units[i].seconds : unit_s;
        *seconds += number * unit_s;
        text = span_trim(span_skip(text, unit.length));
    } while (text.length && known(*seconds));
    return known(*seconds);
}
