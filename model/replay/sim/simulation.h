/* The state of one run of the simulator, which evaluate.c, queue.c and schedule.c share.
 *
 * Two things keep it fast. Waiting jobs that differ only in age form a class: if the oldest cannot
 * start, neither can the rest, so a pass tries only that one. And partitions that share no hardware
 * have separate queues, each of which is scheduled only when something happens in it. */
#ifndef MODEL_REPLAY_SIM_SIMULATION_H
#define MODEL_REPLAY_SIM_SIMULATION_H

#include "base/util/heap.h"
#include "cluster/rules/limits.h"
#include "model/replay/sim/preemption.h"
#include "model/replay/sim/priority.h"
#include "model/replay/sim/selector.h"

/* Jobs are numbered as in the workload, with those that never ran after the others. */
struct job_state {
    double since;        /* when it became eligible; or, while it runs, when it started */
    float run_s, left_s; /* its run time, and how much of that is still to do */
    float limit_s;       /* of its present attempt */
    float speed;         /* at which it runs, as a multiple of the recorded */
    float rate;          /* at which it is charged toward fair share */
    uint32_t request;    /* that it runs with */
    uint32_t handle;     /* the selector's; NO_INDEX unless it runs */
    uint32_t next;       /* among those that wait for one dependency */
    uint16_t round;      /* rises each time that it starts or stops */
    bool was_preempted, was_suspended, is_done;
};

/* A job's place in the queue of one partition. It lapses once the job's round has moved on. */
struct ticket {
    uint32_t job, next;
    uint16_t round;
};

/* A list of tickets, oldest first. */
struct job_class {
    uint32_t first, last, count;
    uint32_t request;
    bool may_preempt, reserves; /* the second is false for a QOS with NoReserve */
    float level;                /* orders the queue before the priority does */
};

/* A waiting job, with what orders it in the queue. */
struct entry {
    double priority, submitted;
    float level;
    uint32_t class, ticket, job;
};

struct queue {
    ARRAY(struct entry)
    entries;            /* the oldest of each class, in the order in which they are tried */
    uint32_t partition; /* any one of its partitions */
    size_t partitions;  /* how many it has */
    size_t downtime;    /* the first of its cluster's that is not over */
    size_t preemptable; /* running jobs */
    double sorted_at;   /* the time for which the priorities hold */
    size_t passes;      /* since then */
    double backfill_at, wake_at;
    bool due;              /* something happened since its last pass */
    bool full_pass_wanted; /* the last pass of the main scheduler stopped at its depth */
};

struct throttle {
    double running;
    double opened_at; /* when a task last ended while the array was at its limit */
};

struct dependency {
    uint32_t unmet;       /* jobs that have yet to end */
    uint32_t first, last; /* that wait for it */
};

/* How many jobs of one user, association or partition a pass has tried. */
struct tally {
    uint64_t pass;
    double count;
};

struct simulation {
    const struct workload *workload;
    const struct cluster *cluster;
    struct cluster dated; /* its copy with the rules of the moment, if they change within the log */
    double rules_until;
    uint64_t seed;
    struct evaluation *result;
    double now;
    size_t running; /* jobs */
    size_t awaited; /* jobs that have yet to start; see struct sim_job */

    const struct selector *selector;
    void *resources; /* the selector's state */
    struct running_totals totals;
    struct priorities priorities;
    double priorities_at; /* their last update */
    struct preemption preemption;

    struct job_state *states;
    struct throttle *throttles;
    struct dependency *dependencies;
    signed char *can_run; /* by request: 1, -1, or 0 until it is known */
    event_heap ends;      /* each value is a job and its round */
    event_heap requeues;  /* each value is a job */
    event_heap cancels;   /* likewise */

    ARRAY(struct ticket) tickets;
    uint32_t spare_ticket;
    struct numbering class_numbers;
    ARRAY(struct job_class) classes;
    ARRAY(struct queue) queues;
    uint32_t *queue_of_partition;

    uint64_t pass;
    struct tally *by_user, *by_association, *by_partition;
    event_heap to_reserve; /* each value is a class and a ticket */
    index_array victims;
};

static inline const struct sim_job *job_of(const struct simulation *sim, uint32_t job)
{
    size_t started = sim->workload->jobs.count;
    return job < started ? &sim->workload->jobs.items[job]
                         : &sim->workload->unstarted.items[job - started];
}

static inline bool never_starts(const struct simulation *sim, uint32_t job)
{
    return job >= sim->workload->jobs.count;
}

static inline const struct partition *partition_of(const struct simulation *sim, uint32_t request)
{
    return &sim->cluster->partitions.items[sim->workload->requests.items[request].partition];
}

static inline struct queue *queue_of(const struct simulation *sim, uint32_t request)
{
    return &sim->queues
                .items[sim->queue_of_partition[sim->workload->requests.items[request].partition]];
}

static inline struct preempt_party party_of(const struct simulation *sim, uint32_t job,
                                            uint32_t request)
{
    return (struct preempt_party){partition_of(sim, request),
                                  sim->workload->associations[job_of(sim, job)->association].qos};
}

static inline struct limited_job limited_job_of(const struct simulation *sim, uint32_t job,
                                                uint32_t request, double limit_s)
{
    return (struct limited_job){job_of(sim, job)->association,
                                &sim->workload->requests.items[request], limit_s};
}

/* When the job last became eligible. A full array throttle makes its waiting tasks ineligible,
 * though they go on gaining age. */
static inline double eligible_since(const struct simulation *sim, uint32_t job)
{
    uint32_t throttle = job_of(sim, job)->throttle;
    return greater(sim->states[job].since,
                   throttle == NO_INDEX ? MISSING : sim->throttles[throttle].opened_at);
}

/* queue.c */
void queues_init(struct simulation *sim);
/* Gives the job a ticket in each partition that it can run in. False if there is none. */
bool enqueue(struct simulation *sim, uint32_t job);
/* Takes the first ticket off the class at `at`. The class then moves to its next job's place. */
void dequeue(struct simulation *sim, struct queue *queue, size_t at);
struct entry entry_of(struct simulation *sim, const struct queue *queue, uint32_t class,
                      uint32_t ticket);
/* Recalculates the priorities if that is due, or `anyway`. */
void sort_queue(struct simulation *sim, struct queue *queue, bool anyway);
/* Follows a change of the rules. */
void queues_read_rules(struct simulation *sim);

static inline bool ticket_has_lapsed(const struct simulation *sim, uint32_t ticket)
{
    return sim->tickets.items[ticket].round != sim->states[sim->tickets.items[ticket].job].round;
}

/* schedule.c: runs the main scheduler and, if it is due, backfill. */
void schedule(struct simulation *sim, struct queue *queue);

/* evaluate.c: starts the job on what the selector just found, preempting `sim->victims`. */
void start_job(struct simulation *sim, const struct attempt *attempt);

#endif
