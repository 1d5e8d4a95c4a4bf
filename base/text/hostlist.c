#include "base/text/hostlist.h"

#include <stdio.h>
#include <stdlib.h>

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

static void add_to_pool(void *pool, struct span host)
{
    names_add(pool, host);
}

bool hostlist_add_to(struct span list, struct names *pool)
{
    return hostlist_each(list, add_to_pool, pool);
}

/* A name such as r1n007, split into r1n and 007. */
struct numbered_host {
    struct span prefix, digits;
    int64_t number;
};

static struct numbered_host split_host(const char *host)
{
    struct numbered_host split = {.prefix = span_of(host)};
    const char *end = span_end(split.prefix);
    while (split.prefix.length && is_digit(host[split.prefix.length - 1]) &&
           end - span_end(split.prefix) < MOST_DIGITS)
        split.prefix.length--;
    struct span rest = split.digits = span_between(span_end(split.prefix), end);
    if (!span_take_whole(&rest, &split.number))
        split.number = -1;
    return split;
}

static int by_prefix_and_number(const void *first, const void *second)
{
    struct numbered_host a = split_host(*(const char *const *)first);
    struct numbered_host b = split_host(*(const char *const *)second);
    size_t shared = a.prefix.length < b.prefix.length ? a.prefix.length : b.prefix.length;
    int order = memcmp(a.prefix.at, b.prefix.at, shared);
    order = order ? order : (int)a.prefix.length - (int)b.prefix.length;
    order = order ? order : (int)a.digits.length - (int)b.digits.length;
    return order ? order : strcmp(a.digits.at, b.digits.at);
}

/* Whether `next` comes straight after `last` in a range that starts at `low`. */
static bool continues(struct numbered_host low, struct numbered_host last,
                      struct numbered_host next)
{
    return next.number == last.number + 1 &&
           (next.digits.length == low.digits.length || next.digits.at[0] != '0');
}

/* The hosts are sorted and distinct, and share a prefix. */
static void add_ranges(struct strbuf *out, const char **hosts, size_t count)
{
    for (size_t from = 0, to; from < count; from = to) {
        struct numbered_host low = split_host(hosts[from]), last = low;
        for (to = from + 1; to < count && continues(low, last, split_host(hosts[to])); to++)
            last = split_host(hosts[to]);
        strbuf_addf(out, "%s%s", from ? "," : "", low.digits.at);
        if (to - from > 1)
            strbuf_addf(out, "-%s", last.digits.at);
    }
}

void hostlist_compress(struct strbuf *out, const char **hosts, size_t count)
{
    size_t distinct = 0;
    if (count)
        qsort(hosts, count, sizeof(*hosts), by_prefix_and_number);
    for (size_t i = 0; i < count; i++)
        if (!distinct || strcmp(hosts[distinct - 1], hosts[i]) != 0)
            hosts[distinct++] = hosts[i];
    for (size_t from = 0, to; from < distinct; from = to) {
        struct numbered_host first = split_host(hosts[from]);
        bool groups = first.digits.length && first.prefix.length + MOST_DIGITS <= HOST_NAME_LIMIT;
        for (to = from + 1;
             groups && to < distinct && span_equals(split_host(hosts[to]).prefix, first.prefix);)
            to++;
        strbuf_adds(out, from ? "," : "");
        if (to - from == 1) {
            strbuf_adds(out, hosts[from]);
            continue;
        }
        strbuf_addf(out, "%.*s[", (int)first.prefix.length, first.prefix.at);
        add_ranges(out, hosts + from, to - from);
        strbuf_addc(out, ']');
    }
}

void hostlist_compress_pool(struct strbuf *out, const struct names *pool)
{
    const char **hosts = xmalloc(pool->texts.count, sizeof(*hosts));
    for (size_t i = 0; i < pool->texts.count; i++)
        hosts[i] = pool->texts.items[i].at;
    hostlist_compress(out, hosts, pool->texts.count);
    free(hosts);
}
