#include "base/text/strbuf.h"

#include "base/util/memory.h"

#include <math.h>
#include <stdio.h>

static void make_room(struct strbuf *buffer, size_t more)
{
    if (!buffer->data || buffer->length + more >= buffer->capacity)
        buffer->data = array_reserve(buffer->data, &buffer->capacity, buffer->length + more + 1, 1);
}

void strbuf_add(struct strbuf *buffer, const char *bytes, size_t length)
{
    make_room(buffer, length);
    if (length)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void strbuf_adds(struct strbuf *buffer, const char *text)
{
    strbuf_add(buffer, text, strlen(text));
}

void strbuf_addc(struct strbuf *buffer, char c)
{
    make_room(buffer, 1);
    buffer->data[buffer->length++] = c;
    buffer->data[buffer->length] = '\0';
}

void strbuf_vaddf(struct strbuf *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    make_room(buffer, 64);
    size_t room = buffer->capacity - buffer->length;
    int length = vsnprintf(buffer->data + buffer->length, room, format, arguments);
    if (length > 0 && (size_t)length >= room) {
        make_room(buffer, length);
        vsnprintf(buffer->data + buffer->length, (size_t)length + 1, format, again);
    }
    va_end(again);
    buffer->length += length > 0 ? length : 0;
}

void strbuf_addf(struct strbuf *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strbuf_vaddf(buffer, format, arguments);
    va_end(arguments);
}

void strbuf_join(struct strbuf *buffer, const char *separator, const char *text)
{
    if (buffer->length)
        strbuf_adds(buffer, separator);
    strbuf_adds(buffer, text);
}

/* `scaled` / 10^decimals, without trailing zeros. */
static void add_decimal(struct strbuf *buffer, int64_t scaled, int decimals)
{
    char digits[32];
    char *end = digits + sizeof(digits), *at = end;
    uint64_t rest = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;
    for (; decimals && rest % 10 == 0; decimals--)
        rest /= 10;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
        if (--decimals == 0)
            *--at = '.';
    } while (rest || decimals >= 0);
    if (scaled < 0)
        *--at = '-';
    strbuf_add(buffer, at, end - at);
}

/* printf is most of the cost of a table of a million jobs, so ordinary sizes avoid it. */
void strbuf_add_number(struct strbuf *buffer, double value, int digits)
{
    double size = fabs(value);
    if (size < 9e18 && value == (double)(int64_t)value) {
        add_decimal(buffer, (int64_t)value, 0);
    } else if (size >= 1e-4 && size < 9e18 && digits <= 15) {
        double scale = 1, full = 1;
        int decimals = 0;
        for (int i = 1; i < digits; i++)
            full *= 10;
        for (; size * scale < full; decimals++)
            scale *= 10;
        add_decimal(buffer, llround(value * scale), decimals);
    } else {
        strbuf_addf(buffer, "%.*g", digits, value);
    }
}

void strbuf_cut(struct strbuf *buffer, size_t length)
{
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

const char *strbuf_text(const struct strbuf *buffer)
{
    return buffer->data ? buffer->data : "";
}

struct span strbuf_span(const struct strbuf *buffer)
{
    return (struct span){strbuf_text(buffer), buffer->length};
}

struct span strbuf_move(struct strbuf *buffer, struct arena *arena)
{
    struct span kept = {arena_text(arena, buffer->data, buffer->length), buffer->length};
    strbuf_release(buffer);
    return kept;
}

char *strbuf_detach(struct strbuf *buffer)
{
    char *text = buffer->data ? buffer->data : xstrdup("");
    *buffer = (struct strbuf){0};
    return text;
}

void strbuf_release(struct strbuf *buffer)
{
    free(buffer->data);
    *buffer = (struct strbuf){0};
}

char *xformat(const char *format, ...)
{
    struct strbuf text = {0};
    va_list arguments;
    va_start(arguments, format);
    strbuf_vaddf(&text, format, arguments);
    va_end(arguments);
    return strbuf_detach(&text);
}

const char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    struct strbuf text = {0};
    strbuf_vaddf(&text, format, arguments);
    return strbuf_move(&text, arena).at;
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *kept = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return kept;
}
