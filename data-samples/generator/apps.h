/*
 * Who runs what. An app is one user's job name, with a request and a behaviour of its own; a kind
 * is a family of like apps. The apps are the same for every seed, which only decides their runs.
 */
#ifndef GENERATOR_APPS_H
#define GENERATOR_APPS_H

#include "job.h"

enum { CHOICES = 4 };

/* When an app submits. */
enum rhythm {
    AT_RANDOM, /* mostly in working hours, whatever the queue looks like */
    CAMPAIGN,  /* some time after its last job ended, so it has one job at a time */
    STORY,     /* likewise, but following a script */
};

/* What one submission is. */
enum shape { SINGLE, ARRAY, HETEROGENEOUS, INTERACTIVE };

/* A planted run of failures, followed by one job that completes. */
struct story {
    int first_day;          /* of the log; the first job is submitted at 09:00 */
    int failure_count;      /* jobs that fail */
    enum job_state failure; /* how they do */
    int64_t pause_s;        /* typical time from an end to the next submission */
    int last_mem_gib;       /* the request that works */
    int last_limit_min;     /* likewise */
    int last_run_min;       /* and how long that job takes */
};

/* Each app of a kind takes one of the CHOICES, and a value within each range. */
struct kind {
    const char *names[CHOICES];  /* job names; no two kinds share one */
    enum partition_id partition; /* where its jobs go */
    enum rhythm rhythm;          /* when */
    enum shape shape;            /* and in what form */
    int app_count;               /* at most user_count */
    int first_user, user_count;  /* the range of their owners */
    double per_day;              /* AT_RANDOM: submissions, all apps together */
    int64_t pause_s;             /* CAMPAIGN: mean time from an end to the next submission */
    const struct story *story;   /* STORY: the script */
    int nodes[CHOICES];          /* 0 means 1 */
    int cpus[CHOICES];           /* on each node */
    int mem_gib[CHOICES];        /* on each node */
    int gpus[CHOICES];           /* on each node */
    enum gpu_id gpu[CHOICES];    /* the type asked for */
    int limit_min;               /* 0 leaves it to each app to overestimate */
    double run_min[2];           /* range of the typical run time */
    double cpu_use[2];           /* range of the share of CPUs kept busy */
    int gpu_percent[2];          /* range of GPU use */
    double failure_rate;         /* chance that a job fails of its own accord */
    bool always_measured;        /* every job has GPU telemetry */
};

struct app {
    const struct kind *kind; /* its family */
    const char *name;        /* JobName */
    int copy, user;          /* its owner */
    int node_count;          /* requested */
    struct resources each;   /* requested on each node */
    enum gpu_id gpu;         /* requested type */
    int limit_min;           /* requested time */
    double run_s;            /* typical run time */
    double cpu_use;          /* typical share of the CPUs kept busy */
    double mem_use;          /* typical share of the memory used */
    int gpu_percent;         /* typical GPU use */
    int gpu_mem_percent;     /* typical share of GPU memory */
    int srun_count;          /* numbered steps in its script */
    int submitted;           /* jobs so far */
    int spared;              /* jobs that must still start before another may fail */
};

/* The apps of all copies, to be given to free(). Stories are in the first copy only. */
struct app *apps_create(int copies, size_t *count);

#endif
