/* What holds for a whole run of the program. */
#ifndef BASE_DATA_CONTEXT_H
#define BASE_DATA_CONTEXT_H

#include "base/data/settings.h"
#include "base/time/zone.h"

#define QWATT_VERSION "1.0.0"

struct context {
    struct settings settings;
    struct zone zone;     /* of days, hours and the window */
    struct zone log_zone; /* of a log's bare times */
    int threads;          /* state it on every parallel region */
    uint64_t seed;
    /* May be null, and is called from any thread. `done` is 0 to 1, or missing. */
    void (*progress)(const char *task, double done);
};

static inline void context_progress(const struct context *context, const char *task, double done)
{
    if (context->progress)
        context->progress(task, done);
}

#endif
