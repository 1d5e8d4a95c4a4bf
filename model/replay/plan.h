/* All that a replay is given: the jobs as they were asked for, the machine, and the rules. No
 * recorded start is in it, so none can reach the simulator. */
#ifndef MODEL_REPLAY_PLAN_H
#define MODEL_REPLAY_PLAN_H

#include "cluster/machine.h"

#define WEEK_S (7 * DAY_S)

enum resource { RESOURCE_CPUS, RESOURCE_JOBS, RESOURCE_GPUS, RESOURCE_COUNT };
enum scope { SCOPE_USER, SCOPE_ACCOUNT, SCOPE_COUNT };

/* The most that one user or account may have running. INFINITY for no limit. */
struct limits {
    double most[SCOPE_COUNT][RESOURCE_COUNT];
};

struct task {
    double ready;
    float run_s, limit_s; /* the limit is never the smaller */
    float priority;       /* as recorded at submission, or 0 */
    uint32_t shape, owner;
    uint32_t job : 31;   /* in the dataset */
    uint32_t repeat : 1; /* a copy of it, for more demand */
};

/* What a job asks for, in all. */
struct shape {
    uint32_t queue;
    float cpus, gpus, nodes;
    double mem_bytes;
    name_id gpu_type, constraints, reservation;
    bool spread; /* it takes CPUs wherever they are free, on any number of nodes */
};

/* Whose a job is. The numbers are counters, in one series. */
struct owner {
    uint32_t overall[SCOPE_COUNT];
    uint32_t in_queue[SCOPE_COUNT];
    name_id qos;
    bool nameless; /* many people, whom the log does not tell apart */
};

enum { POOL_CLUSTER, POOL_OWN, POOL_GPUS, POOLS_PER_QUEUE };

typedef ARRAY(uint32_t) index_array;

/* A partition of one cluster. */
struct queue {
    name_id cluster, partition;
    uint32_t origin;                 /* the queue that it was split from, or itself */
    index_array hosts;               /* when nodes are known */
    uint32_t pools[POOLS_PER_QUEUE]; /* when they are not; NO_INDEX for one that it lacks */
    double tier, factor;
    double max_time_s;     /* a limit that a scenario set, or INFINITY */
    uint32_t closed_hours; /* a bit for each hour of the day in which it starts nothing */
    bool hours_given;
    bool exclusive;
    unsigned caps_lifted; /* a bit for each resource on which no inferred cap holds in it */
    double growth;        /* its CPUs over those that it had; soft caps grow alike */
    struct limits limits;
};

struct host {
    const char *name, *features;
    name_id cluster;
    uint32_t node; /* the machine's node that it is, or is a copy of */
    bool added;
    double cpus, mem_bytes; /* memory is INFINITY where it is not scheduled */
    double weight;
    double from, to; /* when it is known to have been there, and so to have drawn power */
    struct gpu_kind gpus[GPU_KINDS_PER_NODE];
};

/* Interchangeable CPUs or GPUs, for a log that does not say what the nodes are. */
struct pool {
    double size;
    name_id cluster;
    int kind; /* POOL_CLUSTER and so on */
};

/* A host out of service, or a share of a pool, over [from, to). */
struct closure {
    double from, to;
    uint32_t unit;
    float share;
    name_id reservation; /* whose jobs may still use the host */
    bool planned;        /* no job starts that could run into it */
    float proven; /* a share of the pool that is usable meanwhile, whatever the policy says */
};

/* A whole cluster starts nothing over [from, to), nor after `notice` what could outlast `deadline`.
 */
struct stop {
    double notice, deadline, from, to;
    name_id cluster;
};

/* A limit on one user, or on each user, in one queue for one week. */
struct cap {
    uint32_t queue, counter; /* NO_INDEX for each user */
    uint32_t week;
    enum resource resource;
    double most;
    /* The user sat at their peak, but there was no room anyway: it may be only their share. */
    bool soft;
};

/* Every member is a double, so that one table can set them all. */
struct policy {
    double age, fairshare, size, partition, qos, recorded, expansion; /* weights in the priority */
    double max_age_s, half_life_s, favor_small;
    double backfill;     /* 0 or 1 */
    double depth;        /* how many kinds of waiting job a pass looks at */
    double user_depth;   /* and how many of one user's */
    double reservations; /* how many of those that cannot start get a place kept */
    double interval_s;   /* between backfill passes; 0 for one at every event */
    double resolution_s; /* expected ends are rounded up to this */
    double usable;       /* the share of a pool that can be in use at once */
    double soft_caps;    /* 0 or 1 */
    double gap_s;        /* from a job's end until its resources are free */
    double refuse;       /* 1 if a job over the time limit is refused, 0 if it becomes a chain */
    double restart_s;    /* lost by each further link of a chain */
    double power_down_s, boot_s, off_w;
};

struct qos_factor {
    name_id qos;
    double factor;
};

struct plan {
    const struct dataset *data;
    ARRAY(struct task) tasks; /* by `ready` */
    ARRAY(struct shape) shapes;
    ARRAY(struct owner) owners;
    ARRAY(struct queue) queues;
    ARRAY(struct host) hosts; /* empty if it runs on pools */
    ARRAY(struct pool) pools;
    ARRAY(struct closure) closures;
    ARRAY(struct stop) stops; /* rising */
    ARRAY(struct cap) caps;
    ARRAY(struct qos_factor) qos_factors;
    size_t half; /* the task that starts the later half of those that ran for some time */
    uint32_t counters;
    struct limits limits; /* over all queues */
    struct policy policy;
    double from, to;     /* the period over which use and idle power are counted */
    double origin;       /* the midnight that starts week 0 */
    double active_users; /* in a usual week: each is due that part of the machine */
    double node_cpus;    /* the size of a node where only pools are known, or missing */
    bool order_stated;   /* by slurm.conf */
    bool order_given, backfill_given; /* by the site file, so that they are not fitted */
};

/* The plan of the dataset's jobs that were still to end at `since`, with nothing inferred from
 * their waits. `plain` gives one pool for each cluster. Release it either way. */
int plan_build(struct plan *plan, const struct dataset *data, double since, bool plain,
               struct error *error);
void plan_copy(struct plan *to, const struct plan *from);
void plan_release(struct plan *plan);
/* Counts use and power only within this period. */
void plan_narrow(struct plan *plan, double from, double to);
/* Puts the tasks back in order of `ready`. */
void plan_sort(struct plan *plan);

struct limits limits_none(void);
double host_gpus(const struct host *host, const char *type);
/* Whether the host has the features that a job asks for. */
bool host_suits(const struct plan *plan, const struct host *host, const struct shape *shape);
/* How many of the job's CPUs the empty host could take: 0 if it is of no use to it. */
double host_takes(const struct plan *plan, const struct host *host, const struct shape *shape);
/* Whether the job could start if nothing else ran. */
bool shape_can_run(const struct plan *plan, const struct shape *shape);
double plan_cpus(const struct plan *plan);
/* The CPUs that a queue's jobs can use. */
double queue_cpus(const struct plan *plan, const struct queue *queue);

static inline const struct queue *task_queue(const struct plan *plan, const struct task *task)
{
    return &plan->queues.items[plan->shapes.items[task->shape].queue];
}

/* Whether an inferred cap binds in a queue of its own. */
static inline bool cap_holds(const struct plan *plan, const struct queue *queue,
                             const struct cap *cap)
{
    return !(queue->caps_lifted >> cap->resource & 1) && (!cap->soft || plan->policy.soft_caps > 0);
}

static inline bool gpu_kind_serves(const struct gpu_kind *kind, const char *type)
{
    return kind->type && (!*type || !*kind->type || !strcmp(kind->type, type));
}

/* Capped, so that every link of a chain gets some work done. */
static inline double policy_restart_s(const struct policy *policy, double limit_s)
{
    return lesser(policy->restart_s, limit_s / 2);
}

static inline double shape_amount(const struct shape *shape, enum resource resource)
{
    return resource == RESOURCE_CPUS ? shape->cpus : resource == RESOURCE_GPUS ? shape->gpus : 1;
}

static inline double shape_draws(const struct shape *shape, int pool_kind)
{
    return pool_kind == POOL_GPUS ? shape->gpus : shape->cpus;
}

static inline uint32_t plan_week(const struct plan *plan, double time)
{
    return (uint32_t)(lesser(time - plan->origin, LAST_INSTANT) / WEEK_S);
}

static inline int plan_hour(const struct plan *plan, double time)
{
    return (int)fmod(fmod(zone_local(&plan->data->context->zone, time) / HOUR_S, 24) + 24, 24);
}

static inline bool queue_is_closed(const struct plan *plan, const struct queue *queue, double time)
{
    return queue->closed_hours && queue->closed_hours >> plan_hour(plan, time) & 1;
}

static inline double plan_next_hour(const struct plan *plan, double time)
{
    return time - fmod(zone_local(&plan->data->context->zone, time) + DAY_S, HOUR_S) + HOUR_S;
}

#endif
