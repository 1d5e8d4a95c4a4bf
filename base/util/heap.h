/* A binary min-heap of timed events. */
#ifndef BASE_UTIL_HEAP_H
#define BASE_UTIL_HEAP_H

#include "base/util/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct heap_event {
    double time;
    uint64_t order; /* of two events with the same time, the lower comes first */
    uint64_t value; /* for the caller */
};

/* Zero it to start, and free `items` to finish. */
typedef ARRAY(struct heap_event) event_heap;

static inline bool heap_comes_before(const struct heap_event *a, const struct heap_event *b)
{
    return a->time < b->time || (a->time == b->time && a->order < b->order);
}

/* The time of the earliest event, or INFINITY if there is none. */
static inline double heap_next_time(const event_heap *heap)
{
    return heap->count ? heap->items[0].time : INFINITY;
}

static inline bool heap_is_due(const event_heap *heap, double now)
{
    return heap->count && heap->items[0].time <= now;
}

static inline void heap_push(event_heap *heap, struct heap_event event)
{
    PUSH(*heap, event);
    size_t at = heap->count - 1;
    for (; at && heap_comes_before(&event, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = event;
}

/* Removes and returns the earliest event. The heap must not be empty. */
static inline struct heap_event heap_pop(event_heap *heap)
{
    struct heap_event *items = heap->items, first = items[0];
    size_t count = --heap->count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap_comes_before(&items[child + 1], &items[child]);
        if (!heap_comes_before(&items[child], &items[count]))
            break;
        items[at] = items[child];
    }
    items[at] = items[count];
    return first;
}

#endif
