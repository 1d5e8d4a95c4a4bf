#include "ingest/slurm/arrays.h"

#include "base/util/stats.h"

struct summary {
    double count, last;
    bool has; /* the task that was asked about */
};

static struct summary summarise(struct span list, double task)
{
    const struct summary unknown = {MISSING, MISSING, false};
    struct summary summary = {0};
    int64_t low, high, stride;
    if (!span_take_whole(&list, &low) || !span_eat(&list, '_') || !span_eat(&list, '['))
        return unknown;
    do {
        if (!span_take_whole(&list, &low))
            return unknown;
        high = low;
        stride = 1;
        if ((span_eat(&list, '-') && !span_take_whole(&list, &high)) ||
            (span_eat(&list, ':') && !span_take_whole(&list, &stride)) || high < low || !stride)
            return unknown;
        int64_t steps = (high - low) / stride;
        summary.count += (double)steps + 1;
        summary.last = greater(summary.last, (double)(low + steps * stride));
        summary.has |= task >= (double)low && task <= (double)high &&
                       fmod(task - (double)low, (double)stride) == 0;
    } while (span_eat(&list, ','));
    return span_starts(list, "]") || span_starts(list, "%") ? summary : unknown;
}

double array_row_count(struct span id)
{
    return summarise(id, MISSING).count;
}

double array_row_last(struct span id)
{
    return summarise(id, MISSING).last;
}

bool array_row_has(struct span id, double task)
{
    return summarise(id, task).has;
}
