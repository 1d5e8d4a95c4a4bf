/* Priority order with backfill, a per-user cap, opening hours and preemption. */
#include "scheduler.h"

#define NOT_RESERVED INT64_MAX

/* One walk down a partition's queue. */
struct pass {
    struct node *nodes;              /* the partition's */
    int node_count;                  /* of those */
    int64_t now;                     /* the moment of the pass */
    int64_t reserved_at[NODE_COUNT]; /* when a blocked job expects to have each node */
};

void scheduler_init(struct scheduler *scheduler, int copy)
{
    *scheduler = (struct scheduler){0};
    for (int index = 0; index < NODE_COUNT; index++)
        node_init(&scheduler->nodes[index], copy, index);
}

void scheduler_enqueue(struct scheduler *scheduler, struct job *job)
{
    struct job **link = &scheduler->queues[job->partition];
    while (*link && (*link)->qos >= job->qos)
        link = &(*link)->next_queued;
    job->next_queued = *link;
    *link = job;
}

void scheduler_withdraw(struct scheduler *scheduler, struct job *job)
{
    struct job **link = &scheduler->queues[job->partition];
    while (*link != job)
        link = &(*link)->next_queued;
    *link = job->next_queued;
}

static int capped_cpus(const struct job *job)
{
    return job->partition == BATCH ? job->each.cpus * job->node_count : 0;
}

void scheduler_start(struct scheduler *scheduler, struct job *job, int64_t now)
{
    job->start = now;
    job_occupy_nodes(job);
    scheduler->batch_cpus[job->user] += capped_cpus(job);
}

void scheduler_stop(struct scheduler *scheduler, struct job *job, int64_t now)
{
    job_leave_nodes(job, now);
    scheduler->batch_cpus[job->user] -= capped_cpus(job);
}

static bool may_use(const struct pass *pass, int i, const struct job *job)
{
    return pass->now + job->limit_min * MINUTE <= pass->reserved_at[i] &&
           node_suits(&pass->nodes[i], job);
}

/* Choose the first nodes with room, other than `taken`. False if there are too few. */
static bool choose_nodes(const struct pass *pass, struct job *job, const struct node *taken)
{
    int found = 0;
    for (int i = 0; i < pass->node_count && found < job->node_count; i++) {
        struct node *node = &pass->nodes[i];
        if (job_fits(job, &node->free) && node != taken && may_use(pass, i, job))
            job->nodes[found++] = node;
    }
    return found == job->node_count;
}

static bool place(const struct pass *pass, struct job *job)
{
    return choose_nodes(pass, job, NULL) &&
           (!job->partner || choose_nodes(pass, job->partner, job->nodes[0]));
}

/*
 * Stop as few scavenger jobs as let this job start, or none if that would not be enough. Only
 * `long` has them, where every job takes whole nodes and a scavenger takes one.
 */
static bool preempt_for(const struct pass *pass, const struct job *job,
                        const struct scheduler_hooks *hooks)
{
    if (job->partition != LONG || job->qos == QOS_SCAVENGER)
        return false;
    struct job *victims[NODE_COUNT];
    int victim_count = 0;
    int missing = job->node_count;
    for (int i = 0; i < pass->node_count; i++) {
        const struct node *node = &pass->nodes[i];
        if (!may_use(pass, i, job))
            continue;
        if (node->job_count == 0)
            missing--;
        else if (node->jobs[0]->qos == QOS_SCAVENGER)
            victims[victim_count++] = node->jobs[0];
    }
    if (missing > victim_count)
        return false;
    for (int i = 0; i < missing; i++)
        hooks->preempt(hooks->context, victims[i]);
    return true;
}

/* Reserve the unreserved nodes that will have room soonest, if there are enough of them. */
static void reserve(struct pass *pass, const struct job *job)
{
    int64_t room_at[NODE_COUNT];
    int order[NODE_COUNT];
    int count = 0;
    for (int i = 0; i < pass->node_count; i++) {
        if (pass->reserved_at[i] != NOT_RESERVED || !node_suits(&pass->nodes[i], job))
            continue;
        room_at[i] = node_room_at(&pass->nodes[i], job, pass->now);
        int at = count++;
        for (; at > 0 && room_at[order[at - 1]] > room_at[i]; at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
    if (count < job->node_count)
        return;
    for (int i = 0; i < job->node_count; i++)
        pass->reserved_at[order[i]] = room_at[order[job->node_count - 1]];
}

/* The Reason for which policy holds a job back, or NULL. Such a job reserves nothing. */
static const char *policy_block(const struct scheduler *scheduler, const struct job *job,
                                int64_t now)
{
    if (!cluster_is_open(job->partition, now))
        return "PartitionDown";
    if (scheduler->batch_cpus[job->user] + capped_cpus(job) > cluster_batch_cap(now))
        return "QOSMaxCpuPerUserLimit";
    return NULL;
}

void scheduler_pass(struct scheduler *scheduler, enum partition_id partition, int64_t now,
                    const struct scheduler_hooks *hooks)
{
    struct pass pass = {.nodes = &scheduler->nodes[partitions[partition].first_node],
                        .node_count = partitions[partition].node_count,
                        .now = now};
    for (int i = 0; i < pass.node_count; i++)
        pass.reserved_at[i] = NOT_RESERVED;

    bool someone_blocked = false;
    for (struct job **link = &scheduler->queues[partition]; *link;) {
        struct job *job = *link;
        const char *reason = policy_block(scheduler, job, now);
        if (reason) {
            job->reason = reason;
            if (job->partner)
                job->partner->reason = reason;
            link = &job->next_queued;
        } else if (place(&pass, job) || (preempt_for(&pass, job, hooks) && place(&pass, job))) {
            *link = job->next_queued;
            job->backfilled = someone_blocked;
            hooks->start(hooks->context, job);
            if (job->partner)
                hooks->start(hooks->context, job->partner);
        } else {
            reserve(&pass, job);
            someone_blocked = true;
            link = &job->next_queued;
        }
    }
}
