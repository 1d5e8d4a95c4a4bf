/* The changes to what users ask for. */
#include "base/random.h"
#include "model/replay/changes.h"

static bool covers_task(const struct plan *plan, const struct change *change,
                        const struct task *task)
{
    return change_covers(plan, change, &plan->queues.items[plan->shapes.items[task->shape].queue]);
}

int change_time_requests(struct plan *plan, const struct change *change, struct error *error)
{
    if (change->number < 1)
        return misuse(error, "it must be 1 or more, or jobs would be killed");
    for (struct task *task = plan->tasks.items; task < plan->tasks.items + plan->tasks.count;
         task++)
        if (covers_task(plan, change, task))
            task->limit_s = (float)lesser(task->limit_s,
                                          ceil(task->run_s * change->number / MINUTE_S) * MINUTE_S);
    return 0;
}

/* Requests go in steps of 256 MB, which keeps the kinds of job few. */
int change_mem_requests(struct plan *plan, const struct change *change, struct error *error)
{
    const double step_bytes = BYTES_PER_GB / 4;
    if (change->number < 1)
        return misuse(error, "it must be 1 or more, or jobs would be killed");
    if (!dataset_has(plan->data, HAS(MEM_USED)))
        return fail(error, "the log has no memory use; ask sacct for MaxRSS, with the steps");
    struct numbering made = {0};
    size_t first = plan->shapes.count;
    for (struct task *task = plan->tasks.items; task < plan->tasks.items + plan->tasks.count;
         task++) {
        const struct job *job = &plan->data->jobs[task->job];
        struct shape shape = plan->shapes.items[task->shape];
        double bytes = ceil(job->mem_used_bytes * change->number / step_bytes) * step_bytes;
        if (!(bytes > 0 && bytes < shape.mem_bytes) || job->state == STATE_OUT_OF_MEMORY ||
            !covers_task(plan, change, task))
            continue;
        shape.mem_bytes = bytes;
        task->shape = (uint32_t)first + numbering_add(&made, key_mix(task->shape, bytes));
        if (task->shape == plan->shapes.count)
            PUSH(plan->shapes, shape);
    }
    numbering_release(&made);
    return 0;
}

/* Whole submissions are dropped or repeated. A repeat comes at the same hour, up to two weeks away,
 * so bursts stay bursts and do not land on themselves. */
int change_demand(struct plan *plan, const struct change *change, struct error *error)
{
    enum { MOST_DAYS = 14 };
    if (!change->percent || *change->rest || change->number <= -100 || change->number > 400)
        return misuse(error, "it takes a share above -100%% and up to +400%%, such as +20%%");
    size_t count = plan->tasks.count, kept = 0;
    if (!count)
        return 0;
    double first = plan->tasks.items[0].ready,
           span_s = plan->tasks.items[count - 1].ready - first + 1;
    double step_s = lesser(DAY_S, floor(span_s / (2 * MOST_DAYS + 1)));
    for (size_t i = 0; i < count; i++) {
        struct task task = plan->tasks.items[i];
        uint64_t key = key_mix(task.owner, plan->data->jobs[task.job].submit);
        struct random random = random_stream(plan->data->context->seed, key);
        double copies = floor(change->number / 100 + random_unit(&random));
        copies = covers_task(plan, change, &task) ? copies : 0;
        if (copies >= 0)
            plan->tasks.items[kept++] = task;
        for (int copy = 0; copy < copies; copy++) {
            struct task repeat = task;
            double steps = 1.0 + random_below(&random, MOST_DAYS);
            steps = random_below(&random, 2) ? steps : -steps;
            repeat.ready = first + fmod(task.ready - first + steps * step_s + span_s, span_s);
            repeat.repeat = true;
            PUSH(plan->tasks, repeat);
        }
    }
    memmove(plan->tasks.items + kept, plan->tasks.items + count,
            (plan->tasks.count - count) * sizeof(struct task));
    plan->tasks.count -= count - kept;
    plan_sort(plan);
    return 0;
}
