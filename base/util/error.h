/* Errors as values. A function that can fail returns 0, or -1 with the reason in its `error`. */
#ifndef BASE_UTIL_ERROR_H
#define BASE_UTIL_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, format_at + 1)))

struct error {
    char message[1024]; /* leads with the problem and quotes its subject; no final stop */
    bool misuse;        /* the request was wrong, not the data: exit 2, or HTTP 400 */
};

void error_set(struct error *error, bool misuse, const char *format, ...) PRINTF_LIKE(3);
/* Puts "context: " before the message. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* `return fail(error, ...)`. Macros, so that the analyser sees the -1. */
#define fail(error, ...) (error_set(error, false, __VA_ARGS__), -1)
#define misuse(error, ...) (error_set(error, true, __VA_ARGS__), -1)

#endif
