/* A growing, always terminated string. Zero it to start. */
#ifndef BASE_TEXT_STRBUF_H
#define BASE_TEXT_STRBUF_H

#include "base/text/span.h"
#include "base/util/error.h"

#include <stdarg.h>
#include <stddef.h>

struct strbuf {
    char *data;      /* null until something is added: read it through strbuf_text */
    size_t length;   /* without the terminator */
    size_t capacity; /* with it */
};

void strbuf_add(struct strbuf *buffer, const char *bytes, size_t length);
void strbuf_adds(struct strbuf *buffer, const char *text);
void strbuf_addc(struct strbuf *buffer, char c);
void strbuf_addf(struct strbuf *buffer, const char *format, ...) PRINTF_LIKE(2);
void strbuf_vaddf(struct strbuf *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* Adds `separator` unless the buffer is empty, then `text`. */
void strbuf_join(struct strbuf *buffer, const char *separator, const char *text);
/* A whole number exactly, any other to `digits` significant digits. */
void strbuf_add_number(struct strbuf *buffer, double value, int digits);
/* Shortens the text to `length` bytes. */
void strbuf_cut(struct strbuf *buffer, size_t length);
const char *strbuf_text(const struct strbuf *buffer);
struct span strbuf_span(const struct strbuf *buffer);
/* The text, for the caller to free; the buffer is left empty. */
char *strbuf_detach(struct strbuf *buffer);
void strbuf_release(struct strbuf *buffer);

struct arena;
/* Moves the text into the arena, and releases the buffer. */
struct span strbuf_move(struct strbuf *buffer, struct arena *arena);
/* A formatted string that lasts as long as the arena. */
const char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
const char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* A formatted string for the caller to free. */
char *xformat(const char *format, ...) PRINTF_LIKE(1);

#endif
