/* Allocation that ends the program when memory runs out. */
#ifndef GENERATOR_ALLOC_H
#define GENERATOR_ALLOC_H

#include <stddef.h>

/* `count` zeroed items of `size` bytes, to be given to free(). */
void *alloc_zeroed(size_t count, size_t size);

/* `old`, which may be NULL, resized to `bytes`. */
void *alloc_resized(void *old, size_t bytes);

#endif
