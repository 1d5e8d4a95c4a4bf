/* A job, as the workload asks for it, the scheduler runs it and the log records it. */
#ifndef GENERATOR_JOB_H
#define GENERATOR_JOB_H

#include "cluster.h"

enum { MAX_JOB_NODES = 4 };

enum job_state {
    HELD, /* submitted but not eligible; sacct leaves such jobs out */
    PENDING,
    RUNNING,
    COMPLETED, /* this and all later states are final */
    FAILED,
    TIMEOUT,
    OUT_OF_MEMORY,
    CANCELLED,
    NODE_FAIL,
    PREEMPTED,
    REQUEUED,
};

/* In rising order of priority. Jobs in QOS_SCAVENGER can be preempted. */
enum qos { QOS_SCAVENGER, QOS_NORMAL, QOS_HIGH };

/* What the power meters leave in the log. */
enum meter {
    METER_GOOD,
    METER_STEPS_ONLY, /* the job's own row is blank */
    METER_MISSING,
    METER_TOO_HIGH,  /* 50 kW a node */
    METER_UNDERFLOW, /* an unsigned difference taken the wrong way round */
};

struct app;
struct node;

/* One attempt: a requeue makes a new one with the same numbers. */
struct job {
    /* Who and what. */
    struct app *app;   /* the user's program that this is a run of */
    const char *name;  /* JobName */
    int copy;          /* which copy of the cluster it belongs to */
    int user;          /* index within the copy */
    uint32_t raw_id;   /* JobIDRaw */
    uint32_t group_id; /* the number of its array or heterogeneous job, else 0 */
    int member;        /* its task or component within that group */
    bool in_array;     /* whether the group is an array */
    int noise;         /* the Priority column, which nothing else depends on */

    /* The request. */
    enum partition_id partition; /* where it queues */
    enum qos qos;                /* its rank in that queue */
    int node_count;              /* at most MAX_JOB_NODES */
    struct resources each;       /* on each node */
    enum gpu_id gpu;             /* the type asked for; NO_GPU takes any whole card */
    int limit_min;               /* time limit */
    int64_t patience_s;          /* cancelled if still queued after this long; 0 for never */

    /* How it behaves. */
    int64_t run_s;       /* how long it runs unless the cluster stops it */
    enum job_state fate; /* how it ends then */
    int exit_code;       /* of a FAILED job; 0 if it died of a signal */
    int signal;          /* that signal */
    double cpu_use;      /* share of its CPUs kept busy */
    int rss_mib;         /* peak memory on each node */
    int gpu_percent;     /* mean use of each GPU */
    int gpu_mem_percent; /* peak memory of each GPU */
    int srun_count;      /* numbered steps: 0, 1 or 2, one after the other */
    bool interactive;    /* has an interactive step instead of a batch step */
    bool has_gpu_tres;   /* its steps record gres/gpuutil and gres/gpumem */
    bool has_jobstats;   /* it gets a Jobstats comment */

    /* What happened. */
    enum job_state state;              /* now */
    const char *reason;                /* the last blocker other than Priority or Resources */
    bool backfilled;                   /* started ahead of a job that did not fit */
    int64_t submit, eligible;          /* epoch seconds */
    int64_t start, end;                /* 0 until known */
    int64_t second_step;               /* when its second numbered step began, else 0 */
    struct node *nodes[MAX_JOB_NODES]; /* in rising order, once started */

    /* Energy. While the job runs these hold minus the meters' values at its start. */
    double node_j[MAX_JOB_NODES];       /* each whole node, over the job's life */
    double first_step_j[MAX_JOB_NODES]; /* the same up to second_step */
    double true_j;                      /* its own share of those */
    enum meter meter;                   /* how much of that the log shows */

    /* Links. */
    struct job *partner;     /* the second component of a heterogeneous job */
    struct job *dependent;   /* becomes eligible when this job ends */
    struct job *next_queued; /* in its partition's queue */
    struct job *next_record; /* in the order of submission */
    int event_count;         /* events in the calendar that point here */
};

#endif
