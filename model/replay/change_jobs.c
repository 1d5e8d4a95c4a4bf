/* The changes to what users ask for. */
#include "base/util/random.h"
#include "model/replay/changes.h"

int change_time_requests(struct plan *plan, const struct change *change, struct error *error)
{
    if (change->number < 1)
        return misuse(error, "it must be 1 or more, or jobs would be killed");
    for (struct task *task = plan->tasks.items; task < plan->tasks.items + plan->tasks.count;
         task++)
        if (change_covers_task(plan, change, task))
            task->limit_s = (float)lesser(task->limit_s,
                                          ceil(task->run_s * change->number / MINUTE_S) * MINUTE_S);
    return 0;
}

/* Shapes made by one change, numbered from `first`. */
struct remade {
    size_t first;
    struct numbering numbers;
};

static void reshape(struct plan *plan, struct remade *remade, struct task *task, struct shape shape)
{
    uint64_t key = key_mix(key_mix(task->shape, shape.cpus), shape.mem_bytes);
    task->shape = (uint32_t)remade->first + numbering_add(&remade->numbers, key);
    if (task->shape == plan->shapes.count)
        PUSH(plan->shapes, shape);
}

/* Requests go in steps of 256 MB, which keeps the kinds of job few. */
int change_mem_requests(struct plan *plan, const struct change *change, struct error *error)
{
    const double step_bytes = BYTES_PER_GB / 4;
    if (change->number < 1)
        return misuse(error, "it must be 1 or more, or jobs would be killed");
    if (!dataset_has(plan->data, HAS(MEM_USED)))
        return fail(error, "the log has no memory use; ask sacct for MaxRSS, with the steps");
    struct remade remade = {.first = plan->shapes.count};
    for (struct task *task = plan->tasks.items; task < plan->tasks.items + plan->tasks.count;
         task++) {
        const struct job *job = &plan->data->jobs[task->job];
        struct shape shape = plan->shapes.items[task->shape];
        double bytes = ceil(job->mem_used_bytes * change->number / step_bytes) * step_bytes;
        if (!(bytes > 0 && bytes < shape.mem_bytes) || job->state == STATE_OUT_OF_MEMORY ||
            job->mem_may_be_more || !change_covers_task(plan, change, task))
            continue;
        shape.mem_bytes = bytes;
        reshape(plan, &remade, task, shape);
    }
    numbering_release(&remade.numbers);
    return 0;
}

/* A job that was given whole nodes is recorded with them, so to share it takes what it asked for.
 */
int change_exclusive(struct plan *plan, const struct change *change, struct error *error)
{
    struct remade remade = {.first = plan->shapes.count};
    bool exclusive = change->number > 0;
    for (struct task *task = plan->tasks.items; task < plan->tasks.items + plan->tasks.count;
         task++) {
        const struct job *job = &plan->data->jobs[task->job];
        struct shape shape = plan->shapes.items[task->shape];
        if (exclusive || !plan->queues.items[shape.queue].exclusive ||
            !change_covers_task(plan, change, task))
            continue;
        if (!dataset_has(plan->data, HAS(CPUS_REQ)))
            return fail(error, "the log does not say what jobs asked for; ask sacct for ReqTRES");
        shape.cpus = (float)greater(lesser(shape.cpus, ceilf(job->cpus_req)), shape.nodes);
        shape.mem_bytes = lesser(shape.mem_bytes, job->mem_req_bytes);
        reshape(plan, &remade, task, shape);
    }
    for (struct queue *queue = NULL; (queue = next_covered(plan, change, queue));)
        queue->exclusive = exclusive;
    numbering_release(&remade.numbers);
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
        copies = change_covers_task(plan, change, &task) ? copies : 0;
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
