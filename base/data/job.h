/* A job: one attempt to run (a requeued job is several), with the usage of its steps. */
#ifndef BASE_DATA_JOB_H
#define BASE_DATA_JOB_H

#include "base/util/names.h"
#include "base/util/stats.h"

/* When two equally advanced records of a job disagree, the state that comes later here wins. */
enum state {
    STATE_UNKNOWN,
    STATE_PENDING,
    STATE_RUNNING,
    STATE_SUSPENDED,
    STATE_RESIZING,
    STATE_REVOKED,
    STATE_REQUEUED,
    STATE_COMPLETED,
    STATE_CANCELLED,
    STATE_FAILED,
    STATE_PREEMPTED,
    STATE_DEADLINE,
    STATE_BOOT_FAIL,
    STATE_NODE_FAIL,
    STATE_TIMEOUT,
    STATE_OUT_OF_MEMORY,
    STATE_COUNT
};

/* Slurm's spelling; "" for unknown. */
const char *state_name(enum state state);
/* Also reads any case, short codes, "CANCELLED by 5" and truncated names such as OUT_OF_ME+. Any
 * other text gives STATE_UNKNOWN. */
enum state state_parse(struct span text);

enum { STEP_BATCH = -1, STEP_EXTERN = -2, STEP_INTERACTIVE = -3 };

/* Stores keep a step's values in this order, so add new ones at the end. */
enum step_value {
    STEP_TASKS,
    STEP_CPU_S,       /* TotalCPU */
    STEP_MAX_RSS,     /* bytes, of the largest task */
    STEP_MEM_BYTES,   /* TRESUsageInTot: the sum of the tasks' peaks */
    STEP_ENERGY_J,    /* of its whole nodes */
    STEP_USAGE_CPU_S, /* TRESUsageInTot's cpu */
    STEP_GPU_UTIL,    /* percent, summed over GPUs and tasks */
    STEP_GPU_MEM_BYTES,
    STEP_VALUE_COUNT
};

struct step {
    int32_t id;       /* its number, or STEP_BATCH and the like */
    uint32_t inexact; /* a bit for each value that was printed rounded */
    double values[STEP_VALUE_COUNT];
};

/* A time for which a job was suspended. */
struct pause {
    double from, to;
};

/* Its fields are listed and explained in fields.def. A missing number is NaN, a missing name 0 and
 * a missing text null. Readers and the store hold only what the log said. */
struct job {
#define FIELD(number, name, type, member, ...) type member;
#include "base/data/fields.def"

    /* The source and the line of its record, for faults. The line is 0 in a store. */
    uint32_t origin, line;

    /* For merging records of the same job; of no use in a dataset. */
    uint32_t source; /* which input it was read from, until it is merged */
    uint32_t step_count;
    uint64_t inexact;      /* the fields that were rounded, truncated or inferred */
    uint64_t inherited[2]; /* two bits a field: the phase of the record that gave it, or 0 */
    union {
        struct step *steps; /* by rising id */
        /* In a dataset instead: when it is estimated to have been suspended, in order, up to an
         * entry that is missing. Null if it never was, or if nothing shows when. */
        const struct pause *pauses;
    };

    /* Computed when the dataset is made, in ingest/merge/finalize.c. */
    bool cpus_allocated;    /* `cpus` is an allocation, not a request standing in for one */
    bool nodes_allocated;   /* likewise for `nodes` */
    bool energy_impossible; /* `energy_read_j` means more than energy.max_node_watts */
    bool energy_partial;    /* `energy_read_j` covers only some of its nodes or time */
    bool mem_may_be_more;   /* MaxRSS is of one task, and the log does not count a step's tasks */
    /* A date was wrong. The job must still hold its nodes, so its start stands in for `submit`, and
     * `stop` may be when others next had them. Its wait, or its run time, is missing. */
    bool submit_lost, end_lost;
    /* A job that changed size is one of these for each size, all in the state in which it ended.
     * Each part has its own hours, but only the first waits and only the last ends. */
    bool resized;        /* a later part follows, or would if the log went on */
    float earlier_s;     /* the run time of the parts before it; missing if there are none */
    float gpu_peak_util; /* gres/gpuutil of its busiest step: percent, summed over GPUs */
    float gpu_mem_used_bytes;
    /* Upper bounds on those two and on `mem_used_bytes`, reached if all its steps ran at once. */
    float gpu_util_ceiling, gpu_mem_ceiling_bytes, mem_ceiling_bytes;
    double energy_read_j; /* the best meter reading of its whole nodes, from its steps or its row */
    double stop; /* when it left its nodes, or the queue; the log's end if it had not; or missing */
};

#define EACH_PAUSE(pause, job) \
    for (const struct pause *pause = (job)->pauses; pause && known(pause->from); pause++)

enum field {
#define FIELD(number, name, ...) FIELD_##name = number,
#include "base/data/fields.def"
    FIELD_STEPS = 63, /* not a field: in a set of fields to read, it asks for the steps too */
    FIELD_COUNT = 0
#define FIELD(...) +1
#include "base/data/fields.def"
};

/* A set of fields is a uint64_t, such as HAS(USER) | HAS(START). */
#define FIELD_BIT(field) (UINT64_C(1) << (field))
#define HAS(name) FIELD_BIT(FIELD_##name)
#define JOB_FIELDS (FIELD_BIT(FIELD_COUNT) - 1)
#define EVERY_FIELD (JOB_FIELDS | HAS(STEPS))

enum merge_rule { MERGE_INHERIT, MERGE_LATEST };
enum field_type { TYPE_DOUBLE, TYPE_FLOAT, TYPE_STATE, TYPE_NAME, TYPE_TEXT };

/* A row of fields.def. */
struct field_info {
    const char *name;   /* its column in the store */
    const char *label;  /* for people; null if it is not worth reporting on */
    const char *unlock; /* the columns of sacct that give it */
    enum merge_rule rule;
    enum field_type type;
    size_t offset, size; /* of its member */
};

extern const struct field_info job_fields[FIELD_COUNT];

/* Every field missing. */
extern const struct job job_blank;

bool job_has(const struct job *job, enum field field);
/* The set of all the fields that it has. */
uint64_t job_known_fields(const struct job *job);
/* A field that is not TYPE_TEXT, as a number: names by their id, missing as NaN. */
double job_number(const struct job *job, enum field field);
/* Sets a field that is a number or the state. */
void job_set_number(struct job *job, enum field field, double value);
/* A name, state or text field's text; "" when missing. */
const char *job_text(const struct job *job, enum field field, const struct names *names);
void job_copy_field(struct job *to, const struct job *from, enum field field);
/* Replaces each name by its new id from names_sort. */
void job_renumber(struct job *job, const name_id *renumbered);
/* The array that it is a task of, or missing. */
double job_array_id(const struct job *job);
/* Its index in that array; missing too for a record of many tasks. */
double job_array_index(const struct job *job);

/* The member that holds a field. */
static inline void *job_member(struct job *job, enum field field)
{
    return (char *)job + job_fields[field].offset;
}

static inline bool job_ran(const struct job *job)
{
    return job->ran > 0;
}

/* Whether it has a usable id. One that fixed-width output truncated does not count. */
static inline bool job_is_identified(const struct job *job)
{
    return known(job->raw_id) || (job->id && !(job->inexact & HAS(ID)));
}

static inline bool job_is_over(const struct job *job)
{
    return job->state == STATE_UNKNOWN || job->state > STATE_SUSPENDED;
}

static inline bool job_is_later_part(const struct job *job)
{
    return known(job->earlier_s);
}

/* When the scheduler could first have started it. */
static inline double job_ready(const struct job *job)
{
    return or_else(job->eligible, job->submit);
}

/* The time that decides in which window or period its wait is counted. */
static inline double job_booked_start(const struct job *job)
{
    return or_else(job->start, or_else(job->submit, job->end));
}

/* The time that decides in which window or period the job and its efficiencies are counted. It is
 * in none for a part of a resized job other than the last. */
static inline double job_booked_end(const struct job *job)
{
    if (job->resized)
        return INFINITY;
    return known(job->end) || !job_is_over(job) ? or_else(job->stop, job->submit)
                                                : or_else(job->submit, job->start);
}

/* When it left the queue, by starting or otherwise; the log's end if it had not; or missing. */
static inline double job_dequeued(const struct job *job)
{
    if (job_is_later_part(job))
        return job->submit;
    return job_ran(job) ? or_else(job->start, job->submit + job->wait_s) : job->stop;
}

/* The earliest and latest of its times; missing if it has none. */
static inline double job_first_seen(const struct job *job)
{
    return fmin(job->submit, job_booked_start(job));
}

static inline double job_last_seen(const struct job *job)
{
    return fmax(fmax(job->stop, job_booked_start(job)), job_dequeued(job));
}

/* Whether it is known when it ran: from `start` to `stop`. */
static inline bool job_is_placed(const struct job *job)
{
    return job_ran(job) && job->stop >= job->start;
}

/* Seconds for which it held memory and GPUs, which suspension does not give back. */
static inline double job_held_s(const struct job *job)
{
    return job->elapsed_s + or_else(job->suspended_s, 0);
}

/* A suspension that cannot be placed in time is spread evenly: this is the share that is left. */
static inline double job_unpaused_share(const struct job *job)
{
    return job->suspended_s > 0 && !job->pauses ? or_else(job->elapsed_s / job_held_s(job), 1) : 1;
}

/* The part, 0 to 1, of its run that falls in [from, to): of its CPU-hours, node-hours and energy.
 */
double job_part_within(const struct job *job, double from, double to);
/* The same with its suspensions: of its hours of memory and GPUs. */
double job_held_part_within(const struct job *job, double from, double to);

/* Efficiencies, 0 to 1 as a rule. Each is missing while the job still runs. */
double job_cpu_eff(const struct job *job);
double job_mem_eff(const struct job *job);
double job_time_eff(const struct job *job);
/* (end - submit) / elapsed. */
double job_expansion(const struct job *job);

/* Whether `time` is in [from, to). True if it is missing, so that a job with no times is in every
 * window. A missing bound sets no limit. */
static inline bool time_within(double time, double from, double to)
{
    return !(time < from) && !(time >= to);
}

#endif
