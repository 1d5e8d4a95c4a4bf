#include "ingest/slurm/arrays.h"

#include "base/util/stats.h"

struct array_tasks array_tasks_of(struct span list, double task)
{
    const struct array_tasks unknown = {MISSING, MISSING, false};
    struct array_tasks tasks = {0};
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
        tasks.count += (double)steps + 1;
        tasks.last = greater(tasks.last, (double)(low + steps * stride));
        tasks.has |= task >= (double)low && task <= (double)high &&
                     fmod(task - (double)low, (double)stride) == 0;
    } while (span_eat(&list, ','));
    return span_starts(list, "]") || span_starts(list, "%") ? tasks : unknown;
}

double array_throttle_of(struct span list)
{
    int64_t most;
    span_take(&list, '%');
    return span_take_whole(&list, &most) && most > 0 ? (double)most : MISSING;
}
