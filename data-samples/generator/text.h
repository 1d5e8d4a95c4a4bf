/* A small text buffer. printf() alone would take most of the time of a large log. */
#ifndef GENERATOR_TEXT_H
#define GENERATOR_TEXT_H

#include <assert.h>
#include <stdint.h>
#include <string.h>

/* Several times the rows of the largest job. */
enum { TEXT_CAPACITY = 16384 };

/* Set `length` to 0 to begin. */
struct text {
    size_t length;             /* bytes in use */
    char bytes[TEXT_CAPACITY]; /* not terminated */
};

static inline void text_bytes(struct text *text, const void *bytes, size_t count)
{
    assert(count <= TEXT_CAPACITY - text->length);
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
}

static inline void text_char(struct text *text, char c)
{
    text_bytes(text, &c, 1);
}

static inline void text_string(struct text *text, const char *string)
{
    text_bytes(text, string, strlen(string));
}

/* Append a number, padded with zeros to `width` digits, which is at most 20. */
static inline void text_padded(struct text *text, uint64_t number, size_t width)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0 || count < width);
    text_bytes(text, digits + sizeof digits - count, count);
}

/* Append `label`, then a number that is not negative. */
static inline void text_number(struct text *text, const char *label, int64_t number)
{
    text_string(text, label);
    text_padded(text, (uint64_t)number, 1);
}

#endif
