/* Checked allocation. */
#include "alloc.h"

#include <stdio.h>
#include <stdlib.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("generate: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(count, size));
}

void *alloc_resized(void *old, size_t bytes)
{
    return checked(realloc(old, bytes));
}
