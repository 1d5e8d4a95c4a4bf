#include "base/hostlist.h"

#include <stdio.h>

enum { MOST_DIGITS = 18 };

struct range {
    int64_t low, high;
    int width; /* the low bound's digits, which set the zero padding */
};

/* Takes the text up to the next comma outside brackets. */
static struct span take_pattern(struct span *rest)
{
    size_t length = 0;
    for (bool inside = false; length < rest->length; length++) {
        char c = rest->at[length];
        if (!inside && (c == ',' || c == ' '))
            break;
        inside = c == '[' || (inside && c != ']');
    }
    struct span pattern = {rest->at, length};
    *rest = span_skip(*rest, length + (length < rest->length));
    return pattern;
}

static bool take_range(struct span *ranges, struct range *range)
{
    struct span text = span_take(ranges, ',');
    size_t before = text.length;
    if (!span_take_whole(&text, &range->low))
        return false;
    range->width = (int)(before - text.length);
    range->high = range->low;
    return (!span_eat(&text, '-') || span_take_whole(&text, &range->high)) && !text.length &&
           range->high >= range->low;
}

static long capped(int64_t count)
{
    return count > HOSTLIST_LIMIT ? HOSTLIST_LIMIT + 1 : (long)count;
}

static long pattern_count(struct span pattern)
{
    long count = pattern.length > 0;
    size_t longest = 0;
    while (pattern.length) {
        bool bracket = span_find(pattern, '[');
        struct span fixed = span_take(&pattern, '[');
        longest += fixed.length + (bracket ? MOST_DIGITS : 0);
        if (span_find(fixed, ']') || longest > HOST_NAME_LIMIT ||
            (bracket && !span_find(pattern, ']')))
            return -1;
        if (!bracket)
            break;
        struct span ranges = span_take(&pattern, ']');
        long choices = 0;
        do {
            struct range range;
            if (!take_range(&ranges, &range))
                return -1;
            choices = capped(choices + range.high - range.low + 1);
        } while (ranges.length);
        count = capped((int64_t)count * choices);
    }
    return count;
}

long hostlist_count(struct span list)
{
    long count = 0;
    while (list.length) {
        long more = pattern_count(take_pattern(&list));
        if (more < 0)
            return -1;
        count = capped(count + more);
    }
    return count;
}

struct expansion {
    void (*visit)(void *context, struct span host);
    void *context;
    char name[HOST_NAME_LIMIT + 1];
};

static void expand(struct expansion *expansion, size_t length, struct span pattern)
{
    struct span fixed = span_take(&pattern, '[');
    memcpy(expansion->name + length, fixed.at, fixed.length);
    length += fixed.length;
    if (!pattern.length) {
        expansion->visit(expansion->context, (struct span){expansion->name, length});
        return;
    }
    struct range range;
    for (struct span ranges = span_take(&pattern, ']'); take_range(&ranges, &range);) {
        for (int64_t number = range.low; number <= range.high; number++) {
            int digits = snprintf(expansion->name + length, sizeof(expansion->name) - length,
                                  "%0*lld", range.width, (long long)number);
            expand(expansion, length + digits, pattern);
        }
    }
}

bool hostlist_each(struct span list, void (*visit)(void *context, struct span host), void *context)
{
    long count = hostlist_count(list);
    if (count < 0 || count > HOSTLIST_LIMIT)
        return false;
    struct expansion expansion = {.visit = visit, .context = context};
    while (list.length) {
        struct span pattern = take_pattern(&list);
        if (pattern.length)
            expand(&expansion, 0, pattern);
    }
    return true;
}
