/* The state of the queue at one moment, from which a job's queue features are read. It is updated
 * with each arrival, start and end in order of time, so it holds nothing about the future. Names
 * are kept as hashes, so it can be saved and used without the log. */
#ifndef FEATURES_QUEUE_QUEUE_STATE_H
#define FEATURES_QUEUE_QUEUE_STATE_H

#include "cluster/node_types.h"

/* What is known of a job as it joins the queue. Any number but `time` may be missing. */
struct queue_request {
    uint64_t cluster, partition, user, account, qos, name; /* by name_hash */
    double time, held_s;
    double cpus, nodes, gpus, mem_bytes, timelimit_s;
    double priority; /* missing unless it is the value at submission */
    double array_index;
    double tasks;        /* how many array tasks the record stands for: 1 or more */
    struct node_fit fit; /* the stated nodes of its partition that could run it */
};

static inline uint64_t name_hash(const char *name)
{
    return *name ? span_hash(span_of(name)) : 0;
}

/* How a job ended; each may be missing. `watts` is for each node, and `failed` is 0 or 1. */
struct job_ending {
    double elapsed_s, joules, watts, failed;
};

/* What the jobs of a peer group have in common. Each job is in one group of each kind. */
enum peer_kind {
    PEERS_CLUSTER,
    PEERS_PARTITION,
    PEERS_USER,
    PEERS_ACCOUNT,
    PEERS_QOS,
    PEERS_GPUS,         /* partition and number of GPUs */
    PEERS_MEMORY,       /* partition, and memory for each node to a power of two */
    PEERS_NODES,        /* partition, and the types of node that could run it */
    PEERS_SIZE,         /* partition, length class, and GPUs or else size class */
    PEERS_SAME_REQUEST, /* user, partition and exact request */
    PEERS_NAME,         /* user and job name; only their endings are kept */
    PEER_KINDS,
    CONTENDING_KINDS = PEERS_PARTITION + 1, /* the first two also have a cpu_contention */
    /* Groups of the last three kinds are too many to keep. They share a cache of so many slots, in
     * which a new group evicts an old one. */
    FIRST_EVICTABLE_KIND = PEERS_SIZE,
    EVICTABLE_SLOTS = 1 << 15
};

/* Sums over jobs. They are whole numbers, so that adding and subtracting is exact. */
struct queue_totals {
    double jobs, cpus, gpus, mem_bytes;
};

enum { RECENT_VALUES = 9 };

/* The latest values of ln(1 + something), the last first; missing where there were fewer. */
struct recent_values {
    float all[RECENT_VALUES];
};

/* The median of the latest `count`, or missing. */
float recent_median(const struct recent_values *recent, int count);

struct peer_group {
    uint64_t key;           /* a hash of what its jobs have in common; 0 if there has been none */
    uint64_t first_arrival; /* the number of the arrival that created it */
    uint32_t code;          /* numbers the groups of its kind, in order of appearance */
    uint32_t contention;    /* an index of the queue's `contentions`, or NO_INDEX */
    struct queue_totals queued, running;
    double arrival_sum, queued_cpu_s; /* over queued jobs: arrival times; CPUs times limits */
    double likely_cpus, likely_cpu_s; /* what the queued jobs will probably hold and use */
    double last_arrival, last_start, burst_began, peak_period_began;
    float peak_cpus[2], peak_gpus[2]; /* of this period of 30 days, and of the one before */
    float cpus_when_full;             /* in use when a job that had to wait last started */
    float start_rate;                 /* starts an hour, as of `last_start` */
    float burst_jobs;                 /* arrivals since `burst_began` */
    float last_priority, last_allocated_cpus, last_failed;
    /* `log_` is ln(1 + value). Those not called `last` are exponential moving averages. */
    float log_last_wait, log_recent_wait, log_usual_wait;
    float log_elapsed, log_last_energy, log_energy, log_watts, failure_rate;
    struct recent_values elapsed, energy, watts;
    double start_sum, last_end; /* over running jobs: their starts. And when one last ended */
    double usage_at;            /* as of which `usage` holds */
    float usage;                /* CPU-seconds, halving each day */
    float log_wait_per_job; /* the moving average of a wait over one more than the jobs that were
                               ahead */
};

enum { SIZE_CLASSES = 16, LENGTH_CLASSES = 8, PRIORITY_CLASSES = 2048 };
enum { RELEASE_STEP_S = 300, RELEASE_STEPS = 4096, RELEASE_BLOCK = 64 };

/* The CPUs that running jobs should free in each step of the coming two weeks, in a ring buffer. */
struct cpu_releases {
    int64_t first_step;
    float steps[RELEASE_STEPS];
    float blocks[RELEASE_STEPS / RELEASE_BLOCK]; /* sums of steps, for skipping ahead */
};

/* The competition for the CPUs of a cluster or a partition. */
struct cpu_contention {
    struct cpu_releases by_limit,
        likely; /* if jobs run to their limits; or as long as their peers */
    struct {
        double queued, arrival_sum, last_immediate_start;
    } classes[SIZE_CLASSES][LENGTH_CLASSES];
    /* What is queued, as Fenwick trees from the highest priority. */
    double cpus_by_priority[PRIORITY_CLASSES], work_by_priority[PRIORITY_CLASSES];
};

struct queue_state {
    ARRAY(struct peer_group) groups; /* the evictable slots, and then the permanent groups */
    ARRAY(struct cpu_contention) contentions;
    struct numbering permanent; /* a permanent group's index after those slots, by key */
    uint32_t next_codes[PEER_KINDS];
    uint64_t arrivals; /* so far */
};

/* One queued or running job. The caller keeps it, and passes it back with each later event. */
struct queue_entry {
    uint32_t groups[PEER_KINDS]; /* indices, or NO_INDEX */
    uint64_t number;             /* of its arrival */
    double time;                 /* of its arrival */
    struct queue_totals totals;  /* requested, and once it has started, allocated */
    double start;
    float jobs_ahead[PEER_KINDS]; /* in each group, when it arrived */
    double timelimit_s;
    double likely_cpus, likely_s; /* its allocation and run time, going by its peers */
    int size_class, length_class, priority_class;
    int64_t limit_step, likely_step; /* where it is in the cpu_releases */
};

void queue_init(struct queue_state *queue);
void queue_release(struct queue_state *queue);

/* Events must come in order of time. A job arrives, and then is cancelled or starts and ends.
 * `allocated` is null if the log cannot tell how long it ran. */
void queue_arrive(struct queue_state *queue, const struct queue_request *request,
                  struct queue_entry *entry);
void queue_cancel(struct queue_state *queue, const struct queue_entry *entry);
void queue_start(struct queue_state *queue, struct queue_entry *entry, double time, double wait_s,
                 const struct queue_totals *allocated);
void queue_end(struct queue_state *queue, const struct queue_entry *entry, double time,
               struct job_ending ending);

/* The request's group of this kind; an empty one, with key 0, if there has been no such job. For
 * GPUs and memory, the next larger group stands in for one that there has not been. */
const struct peer_group *queue_peers(const struct queue_state *queue,
                                     const struct queue_request *request, enum peer_kind kind);
/* In these two, `peers` has the request's group of each kind. */
struct queue_entry queue_entry_for(const struct queue_request *request,
                                   const struct peer_group *const *peers);
double priority_at_submission(const struct queue_request *request,
                              const struct peer_group *const *peers);

/* A group's decayed CPU-seconds. */
static inline double group_usage(const struct peer_group *group, double time)
{
    double kept = exp2(-(time - group->usage_at) / DAY_S);
    return group->usage * kept + group->running.cpus * (1 - kept) * DAY_S / M_LN2;
}

/* Whether a job that arrives at `time` follows the group's last within a minute. */
static inline bool continues_burst(const struct peer_group *group, double time)
{
    return time - group->last_arrival <= MINUTE_S;
}

#endif
