#include "ingest/slurm/arrays.h"

#include "base/util/stats.h"

/* `listed` is null, or gets the first `most` tasks. */
static struct array_tasks read_tasks(struct span list, double task, size_t most,
                                     index_array *listed)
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
        for (int64_t next = low; listed && next <= high && listed->count < most; next += stride)
            PUSH(*listed, (uint32_t)next);
        tasks.count += (double)steps + 1;
        tasks.last = greater(tasks.last, (double)(low + steps * stride));
        tasks.has |= task >= (double)low && task <= (double)high &&
                     fmod(task - (double)low, (double)stride) == 0;
    } while (span_eat(&list, ','));
    return span_starts(list, "]") || span_starts(list, "%") ? tasks : unknown;
}

struct array_tasks array_tasks_of(struct span id, double task)
{
    return read_tasks(id, task, 0, NULL);
}

void array_list_tasks(struct span id, size_t most, index_array *tasks)
{
    if (!known(read_tasks(id, MISSING, most, tasks).count))
        tasks->count = 0;
}

double array_throttle_of(struct span list)
{
    int64_t most;
    span_take(&list, '%');
    return span_take_whole(&list, &most) && most > 0 ? (double)most : MISSING;
}
