/* The simulation's future events, earliest first; those of one second in the order of booking. */
#ifndef GENERATOR_CALENDAR_H
#define GENERATOR_CALENDAR_H

#include "job.h"

enum event_type {
    EVENT_SUBMIT,      /* `app` submits */
    EVENT_ELIGIBLE,    /* `job` reaches its begin time */
    EVENT_GIVE_UP,     /* the owner of `job` cancels it if it is still queued */
    EVENT_SECOND_STEP, /* `job` moves on to its second numbered step */
    EVENT_END,         /* `job` ends if it is still running */
    EVENT_PASS,        /* the scheduler of `copy` looks at partition `index` */
    EVENT_OPENING,     /* `daytime` opens */
    EVENT_CAP_RAISED,  /* the per-user cap in `batch` changes */
    EVENT_NODE_DOWN,   /* node `index` of the first copy fails */
    EVENT_NODE_UP,     /* and comes back */
};

struct event {
    int64_t at;           /* epoch seconds */
    uint64_t order;       /* set by calendar_add() to break ties */
    enum event_type type; /* says which of the rest are used */
    int copy, index;      /* see the types */
    struct app *app;      /* see the types */
    struct job *job;      /* see the types */
};

/* A binary heap. All zero is an empty calendar. */
struct calendar {
    struct event *events;   /* events[0] is the earliest */
    size_t count, capacity; /* of `events` */
    uint64_t booked;        /* events ever added */
};

/* Book an event. */
void calendar_add(struct calendar *calendar, struct event event);

/* Remove and return the earliest event. There must be one. */
struct event calendar_take(struct calendar *calendar);

/* Free the heap. */
void calendar_release(struct calendar *calendar);

#endif
