/* The event heap. */
#include "calendar.h"

#include "alloc.h"

#include <stdlib.h>

static bool is_before(const struct event *a, const struct event *b)
{
    return a->at != b->at ? a->at < b->at : a->order < b->order;
}

void calendar_add(struct calendar *calendar, struct event event)
{
    if (calendar->count == calendar->capacity) {
        calendar->capacity = 2 * calendar->capacity + 256;
        calendar->events = alloc_resized(calendar->events, calendar->capacity * sizeof event);
    }
    event.order = calendar->booked++;
    struct event *events = calendar->events;
    size_t hole = calendar->count++;
    for (; hole > 0 && is_before(&event, &events[(hole - 1) / 2]); hole = (hole - 1) / 2)
        events[hole] = events[(hole - 1) / 2];
    events[hole] = event;
}

struct event calendar_take(struct calendar *calendar)
{
    struct event *events = calendar->events;
    struct event first = events[0];
    struct event last = events[--calendar->count];
    size_t hole = 0;
    for (size_t child = 1; child < calendar->count; child = 2 * hole + 1) {
        if (child + 1 < calendar->count && is_before(&events[child + 1], &events[child]))
            child++;
        if (!is_before(&events[child], &last))
            break;
        events[hole] = events[child];
        hole = child;
    }
    events[hole] = last;
    return first;
}

void calendar_release(struct calendar *calendar)
{
    free(calendar->events);
    *calendar = (struct calendar){0};
}
