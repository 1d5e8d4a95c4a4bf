#include "base/util/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_BYTES = 4 << 20, SMALLEST_CHUNK = 4 << 10, LARGEST_CHUNK = 16 << 20 };

struct arena_chunk {
    struct arena_chunk *older;
    double data[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("qwatt: out of memory\n", stderr);
    _exit(1);
}

static size_t bytes_for(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        out_of_memory();
    return bytes ? bytes : 1;
}

/* Faulting in a large array 4 kB at a time costs more than filling it. */
static void *checked(void *block, size_t bytes)
{
    if (!block)
        out_of_memory();
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_BYTES) {
        size_t into_page = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)block - into_page, bytes + into_page, MADV_HUGEPAGE);
    }
#endif
    return block;
}

void *xmalloc(size_t count, size_t size)
{
    size_t bytes = bytes_for(count, size);
    return checked(malloc(bytes), bytes);
}

void *xcalloc(size_t count, size_t size)
{
    size_t bytes = bytes_for(count, size);
    return checked(calloc(1, bytes), bytes);
}

void *xrealloc(void *old, size_t count, size_t size)
{
    size_t bytes = bytes_for(count, size);
    return checked(realloc(old, bytes), bytes);
}

void *xmemdup(const void *items, size_t count, size_t size)
{
    void *copy = xmalloc(count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *xstrdup(const char *text)
{
    return checked(strdup(text), 0);
}

void *array_reserve(void *items, size_t *capacity, size_t needed, size_t size)
{
    size_t grown = *capacity * 2 + 8;
    *capacity = grown > needed ? grown : needed;
    return xrealloc(items, *capacity, size);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    if (size > arena->left || !arena->next) {
        size_t room = arena->total < LARGEST_CHUNK ? arena->total + SMALLEST_CHUNK : LARGEST_CHUNK;
        room = room > size ? room : size;
        struct arena_chunk *chunk = xmalloc(1, sizeof(*chunk) + room);
        chunk->older = arena->chunks;
        *arena = (struct arena){chunk, (char *)chunk->data, room, arena->total + room};
    }
    void *block = arena->next;
    arena->next += size;
    arena->left -= size;
    return block;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void arena_adopt(struct arena *arena, struct arena *from)
{
    struct arena_chunk **tail = &arena->chunks;
    while (*tail)
        tail = &(*tail)->older;
    *tail = from->chunks;
    *from = (struct arena){0};
}

void arena_release(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *older = arena->chunks->older;
        free(arena->chunks);
        arena->chunks = older;
    }
    *arena = (struct arena){0};
}
