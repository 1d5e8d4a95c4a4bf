/* What scenario.c shares with the files that make the changes. */
#ifndef MODEL_REPLAY_CHANGES_H
#define MODEL_REPLAY_CHANGES_H

#include "model/replay/scenario.h"

enum value_kind {
    VALUE_NUMBER,   /* 0 or more */
    VALUE_LIMIT,    /* 1 or more, or none */
    VALUE_DURATION, /* 90m, 1-00:00:00, or none */
    VALUE_AMOUNT,   /* 12, +8, -2 or +20% */
    VALUE_CHOICE,
    VALUE_TEXT,
};

enum change_flag {
    CHANGE_ALONE = 1,        /* KEY */
    CHANGE_OF_PARTITION = 2, /* partition.NAME.KEY */
    CHANGE_OF_QOS = 4,       /* qos.NAME.KEY */
    CHANGE_OF_RESERVATION = 8,
    CHANGE_NEEDS_NODES = 16,
    CHANGE_WHAT_IF = 32, /* it cannot describe the site as it is */
};

typedef int change_fn(struct plan *plan, const struct change *change, struct error *error);

struct change_kind {
    const char *key;
    unsigned flags;
    enum value_kind value;
    const char *example; /* of a choice, all of them: a|b */
    change_fn *apply;
    size_t variant; /* tells apart kinds that share `apply` */
    const char *help;
};

/* Whether the change is about this queue: it names its partition, or none. */
static inline bool change_covers(const struct plan *plan, const struct change *change,
                                 const struct queue *queue)
{
    return !change->subject || !strcmp(change->subject, dataset_name(plan->data, queue->partition));
}

/* The next queue that the change is about, or null; the first after null. */
static inline struct queue *next_covered(const struct plan *plan, const struct change *change,
                                         struct queue *queue)
{
    for (queue = queue ? queue + 1 : plan->queues.items;
         queue < plan->queues.items + plan->queues.count; queue++)
        if (change_covers(plan, change, queue))
            return queue;
    return NULL;
}

static inline bool change_covers_task(const struct plan *plan, const struct change *change,
                                      const struct task *task)
{
    return change_covers(plan, change, task_queue(plan, task));
}

/* Misuse, with a suggestion, unless some job ran in a partition of this name. */
int check_partition(const struct plan *plan, struct span name, struct error *error);

/* The variants. */
#define IN_POLICY(member) offsetof(struct policy, member)
#define LIMIT_ON(scope, resource) (SCOPE_##scope * RESOURCE_COUNT + RESOURCE_##resource)
enum { QUEUE_TIME, QUEUE_TIER, QUEUE_FACTOR };
enum { BY_NODES, BY_CPUS, BY_GPUS };
enum { HOSTS_REMOVED, HOSTS_TAKEN, HOSTS_SHARED };

change_fn change_policy, change_order, change_limit, change_queues, change_hours, change_qos_factor;
change_fn change_size, change_hosts, change_merge, change_split, change_reservation;
change_fn change_time_requests, change_mem_requests, change_exclusive, change_demand;

#endif
