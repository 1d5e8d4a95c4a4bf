/* Allocation that cannot fail, growing arrays and arenas. Running out of memory ends the program.
 */
#ifndef BASE_UTIL_MEMORY_H
#define BASE_UTIL_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Room for `count` items, never null even for none. xcalloc zeroes it. */
void *xmalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));

void *array_reserve(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

/* A growing array: zero it to start, free(items) to finish. */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
#define RESERVE(array, needed)                         \
    ((array).items =                                   \
         (array).items && (needed) <= (array).capacity \
             ? (array).items                           \
             : array_reserve((array).items, &(array).capacity, (needed), sizeof(*(array).items)))
#define PUSH(array, ...)                              \
    do {                                              \
        RESERVE(array, (array).count + 1);            \
        (array).items[(array).count] = (__VA_ARGS__); \
        (array).count++;                              \
    } while (0)
/* A loop in which `item` points at each of an array's items. The array must not grow meanwhile. */
#define EACH(item, array)                                  \
    for (__typeof__(*(array).items) *item = (array).items; \
         item && item < (array).items + (array).count; item++)
/* Gives a copy of an array's header its own items. */
#define DUPLICATE(array)                                                            \
    ((array).items = xmemdup((array).items, (array).count, sizeof(*(array).items)), \
     (array).capacity = (array).count)

/* Many small allocations that are released together and never move. Zero it to start. */
struct arena {
    struct arena_chunk *chunks; /* newest first */
    char *next;                 /* the free part of the newest chunk */
    size_t left;                /* its size */
    size_t total;               /* bytes in all chunks, which sizes the next one */
};

/* Uninitialised bytes, aligned for a double or a pointer. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* A terminated copy of `length` bytes. */
char *arena_text(struct arena *arena, const char *text, size_t length);
/* Hands everything in `from` to `arena`, and leaves `from` empty. */
void arena_adopt(struct arena *arena, struct arena *from);
void arena_release(struct arena *arena);

typedef ARRAY(uint32_t) index_array;

#endif
