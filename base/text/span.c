#include "base/text/span.h"

#include <math.h>
#include <strings.h>

struct span span_take_word(struct span *rest)
{
    while (rest->length && is_blank(rest->at[0]))
        *rest = span_skip(*rest, 1);
    struct span word = {rest->at, 0};
    while (word.length < rest->length && !is_blank(word.at[word.length]))
        word.length++;
    *rest = span_skip(*rest, word.length);
    return word;
}

static void take_exponent(struct span *rest, double *whole, double *divisor)
{
    struct span s = *rest;
    int64_t exponent;
    if (!span_eat(&s, 'e') && !span_eat(&s, 'E'))
        return;
    bool negative = span_eat(&s, '-');
    if (!negative)
        span_eat(&s, '+');
    if (!span_take_whole(&s, &exponent))
        return;
    *(negative ? divisor : whole) *= pow(10, (double)exponent);
    *rest = s;
}

bool span_take_number(struct span *rest, char point, double *value)
{
    struct span s = *rest;
    bool negative = span_eat(&s, '-');
    double whole = 0, divisor = 1;
    int64_t digits;
    bool any = span_take_whole(&s, &digits);
    if (any)
        whole = (double)digits;
    for (; s.length && is_digit(s.at[0]); s = span_skip(s, 1), any = true)
        whole = whole * 10 + (s.at[0] - '0');
    if (s.length > 1 && (s.at[0] == '.' || s.at[0] == point) && is_digit(s.at[1])) {
        for (s = span_skip(s, 1); s.length && is_digit(s.at[0]); s = span_skip(s, 1)) {
            if (whole < 1e17) {
                whole = whole * 10 + (s.at[0] - '0');
                divisor *= 10;
            }
        }
        any = true;
    }
    if (!any)
        return false;
    if (s.length)
        take_exponent(&s, &whole, &divisor);
    *value = (negative ? -whole : whole) / divisor;
    *rest = s;
    return isfinite(*value);
}

bool span_number(struct span s, double *value)
{
    struct span rest = s;
    int64_t whole;
    if (span_take_whole(&rest, &whole) && !rest.length) {
        *value = (double)whole;
        return true;
    }
    return span_take_number(&s, '.', value) && !s.length;
}

bool span_equals_nocase(struct span a, struct span b)
{
    return a.length == b.length && (!a.length || !strncasecmp(a.at, b.at, a.length));
}

bool span_is_nocase(struct span s, const char *text)
{
    return span_equals_nocase(s, span_of(text));
}

bool span_starts_nocase(struct span s, const char *prefix)
{
    return s.length >= strlen(prefix) &&
           span_is_nocase((struct span){s.at, strlen(prefix)}, prefix);
}

bool span_contains(struct span s, const char *text)
{
    return s.length && memmem(s.at, s.length, text, strlen(text));
}

bool span_starts_like(struct span s, const char *shape)
{
    for (size_t i = 0; shape[i]; i++)
        if (i == s.length || (shape[i] == '0' ? !is_digit(s.at[i]) : s.at[i] != shape[i]))
            return false;
    return true;
}

bool list_has(const char *list, char separator, struct span word)
{
    for (struct span rest = span_of(list); rest.length;)
        if (span_equals(span_trim(span_take(&rest, separator)), word))
            return true;
    return false;
}

uint64_t span_hash(struct span s)
{
    const uint64_t odd = 0x9e3779b97f4a7c15u;
    uint64_t hash = s.length, word;
    for (; s.length >= sizeof(word); s = span_skip(s, sizeof(word))) {
        memcpy(&word, s.at, sizeof(word));
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    word = 0;
    for (size_t i = 0; i < s.length; i++)
        word = word << 8 | (unsigned char)s.at[i];
    hash = (hash ^ word) * odd;
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 29;
}
