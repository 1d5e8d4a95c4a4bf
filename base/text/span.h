/* A span is a pointer and a length into text that it does not own, with no terminator. The
 * functions named `take` consume the start of a span, as a parser does. */
#ifndef BASE_TEXT_SPAN_H
#define BASE_TEXT_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *at;
    size_t length;
};

/* For "%.*s" in a message: at most 60 bytes of it. */
#define SPAN_BRIEF(s) (int)((s).length < 60 ? (s).length : 60), (s).at

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_letter(char c)
{
    return (unsigned char)((c | 32) - 'a') < 26;
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *from, const char *to)
{
    return (struct span){from, (size_t)(to - from)};
}

static inline const char *span_end(struct span s)
{
    return s.at + s.length;
}

/* Without its first `count` bytes, of which it must have as many. */
static inline struct span span_skip(struct span s, size_t count)
{
    return (struct span){s.at + count, s.length - count};
}

static inline bool span_equals(struct span a, struct span b)
{
    return a.length == b.length && (!a.length || !memcmp(a.at, b.at, a.length));
}

static inline bool span_is(struct span s, const char *text)
{
    return span_equals(s, span_of(text));
}

static inline bool span_starts(struct span s, const char *prefix)
{
    return s.length >= strlen(prefix) && !memcmp(s.at, prefix, strlen(prefix));
}

static inline bool span_ends(struct span s, const char *suffix)
{
    return s.length >= strlen(suffix) && span_is(span_skip(s, s.length - strlen(suffix)), suffix);
}

/* Without the byte order mark that Windows programs put at the start of a UTF-8 file. */
static inline struct span span_without_bom(struct span s)
{
    return span_starts(s, "\xef\xbb\xbf") ? span_skip(s, 3) : s;
}

/* The first `c`, or null. */
static inline const char *span_find(struct span s, char c)
{
    return s.length ? memchr(s.at, c, s.length) : NULL;
}

static inline struct span span_trim(struct span s)
{
    while (s.length && is_blank(s.at[0]))
        s = span_skip(s, 1);
    while (s.length && is_blank(s.at[s.length - 1]))
        s.length--;
    return s;
}

/* Takes the text before the first `separator`, or all of it, off `rest`. */
static inline struct span span_take(struct span *rest, char separator)
{
    const char *found = span_find(*rest, separator);
    struct span head = found ? span_between(rest->at, found) : *rest;
    *rest = span_skip(*rest, head.length + (found != NULL));
    return head;
}

/* Takes one line off `rest`, and returns it without its LF or CRLF. */
static inline struct span span_take_line(struct span *rest)
{
    struct span line = span_take(rest, '\n');
    line.length -= line.length && line.at[line.length - 1] == '\r';
    return line;
}

/* Reads eight digits at once, as most numbers in a log are times. False if any byte is not one. */
static inline bool eight_digits(const char *at, uint64_t *value)
{
    const uint64_t each = 0x0101010101010101u;
    uint64_t word;
    memcpy(&word, at, sizeof(word));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    word ^= '0' * each;
    if ((word | (word + 6 * each)) & 0xf0 * each)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
    *value = (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

/* Takes leading digits off `rest`. False when there are none, or over 18. */
static inline bool span_take_whole(struct span *rest, int64_t *value)
{
    uint64_t sum = 0;
    size_t count = rest->length >= 8 && eight_digits(rest->at, &sum) ? 8 : 0;
    for (; count < rest->length && is_digit(rest->at[count]); count++)
        sum = sum * 10 + (uint64_t)(rest->at[count] - '0');
    if (!count || count > 18)
        return false;
    *value = (int64_t)sum;
    *rest = span_skip(*rest, count);
    return true;
}

/* Takes `c` off `rest` if it comes next. */
static inline bool span_eat(struct span *rest, char c)
{
    bool next = rest->length && rest->at[0] == c;
    *rest = span_skip(*rest, next);
    return next;
}

/* Takes the next run of non-blanks off `rest`; empty at the end. */
struct span span_take_word(struct span *rest);
/* Takes a decimal such as -12.5 or 1e6 off `rest`. `point` is the decimal mark besides '.'. */
bool span_take_number(struct span *rest, char point, double *value);
/* The whole of `s` as a finite number. */
bool span_number(struct span s, double *value);
/* Equal but for the case of ASCII letters. */
bool span_equals_nocase(struct span a, struct span b);
bool span_is_nocase(struct span s, const char *text);
bool span_starts_nocase(struct span s, const char *prefix);
bool span_contains(struct span s, const char *text);
/* As span_starts, where a 0 in `shape` stands for any digit. */
bool span_starts_like(struct span s, const char *shape);
/* Whether `word` is an item of a list such as "a, b,c". Blanks around items are ignored. */
bool list_has(const char *list, char separator, struct span word);
uint64_t span_hash(struct span s);

#endif
