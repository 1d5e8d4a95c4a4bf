/* A job: one attempt to run, with its steps folded in. */
#ifndef BASE_DATA_JOB_H
#define BASE_DATA_JOB_H

#include "base/util/names.h"
#include "base/util/stats.h"

/* In rising order of how much each says about an ending, which settles a merge of two records. */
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
/* Also reads any case, short codes, "CANCELLED by 5" and cut names. Unknown when it is none. */
enum state state_parse(struct span text);

enum { STEP_BATCH = -1, STEP_EXTERN = -2, STEP_INTERACTIVE = -3 };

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

/* Times are instants; a missing number is NaN, a missing name 0 and a missing text null. Readers
 * and the store hold only what was observed. In a dataset each job is settled: the members marked
 * (+) are also filled in from others, and those in the last group are set. */
struct job {
    const char *id;      /* as sacct prints it: 12, 12_3, 12_[4-9], 12+1 */
    const char *comment; /* AdminComment, kept only when it holds Jobstats' telemetry */
    double raw_id;
    double position; /* among its file's rows; orders jobs that have no id */
    double submit, eligible;
    double start;     /* (+) missing for a job that never ran */
    double end;       /* (+) missing until it ends */
    double wait_s;    /* (+) missing for a job that never ran, and when negative */
    double elapsed_s; /* (+) running time, without suspension; so far, if it still runs */
    double suspended_s;
    double timelimit_s;
    double priority;
    double mem_bytes;         /* (+) allocated, else requested */
    double mem_req_bytes;     /* for the whole job */
    double mem_used_bytes;    /* (+) its peak */
    double cpu_alloc_s;       /* (+) allocated CPUs times elapsed: not what was used */
    double cpu_used_s;        /* (+) */
    double energy_reported_j; /* the job row's figure */
    float cpus, nodes, gpus;  /* (+) allocated, else requested */
    float cpus_req, nodes_req, gpus_req;
    float tasks;       /* (+) how many array tasks the record stands for; 1 for most */
    float ran;         /* 1, or 0 if it has not started or never did */
    float interactive; /* (+) 1 or 0 */
    name_id cluster, user, account, partition, qos, name, node_list, gpu_type;
    name_id exit_code; /* code:signal */
    name_id reason, flags, reservation, constraints;
    uint8_t state;

    /* For merging records of the same job; of no use in a dataset. */
    uint32_t step_count;
    struct step *steps; /* by rising id */
    uint64_t inexact;   /* a bit for each field that was rounded, cut or inferred */
    uint64_t inherited; /* two bits for each lasting field: how early a record it came from */
    uint32_t source;    /* which input it was read from */

    /* Set by folding. */
    bool cpus_allocated;  /* `cpus` is an allocation, not a request standing in for one */
    bool energy_partial;  /* the reading covers only some of its nodes or time */
    bool mem_may_be_more; /* a step's peak is of one task, and the log does not count its tasks */
    float gpu_peak_util;  /* gres/gpuutil of its busiest step: percent, summed over GPUs */
    float gpu_mem_used_bytes;
    /* The most that those two and `mem_used_bytes` can have been: if all its steps ran at once. */
    float gpu_util_ceiling, gpu_mem_ceiling_bytes, mem_ceiling_bytes;
    double energy_read_j; /* the best meter reading of its whole nodes, from its steps or its row */
    double stop; /* when it left its nodes, or the queue; the log's end if it had not; or missing */
};

/* The observed members. Those before FIELD_STATE last: a later record need not repeat them. */
enum field {
    FIELD_ID,
    FIELD_RAW_ID,
    FIELD_CLUSTER,
    FIELD_USER,
    FIELD_ACCOUNT,
    FIELD_PARTITION,
    FIELD_QOS,
    FIELD_NAME,
    FIELD_PRIORITY,
    FIELD_SUBMIT,
    FIELD_ELIGIBLE,
    FIELD_START,
    FIELD_TIMELIMIT,
    FIELD_CPUS_REQ,
    FIELD_NODES_REQ,
    FIELD_GPUS_REQ,
    FIELD_MEM_REQ,
    FIELD_CPUS,
    FIELD_NODES,
    FIELD_GPUS,
    FIELD_MEM,
    FIELD_GPU_TYPE,
    FIELD_NODE_LIST,
    FIELD_REASON,
    FIELD_FLAGS,
    FIELD_RESERVATION,
    FIELD_CONSTRAINTS,
    FIELD_COMMENT,
    FIELD_INTERACTIVE,
    FIELD_STATE,
    FIELD_RAN,
    FIELD_EXIT_CODE,
    FIELD_TASKS,
    FIELD_END,
    FIELD_WAIT,
    FIELD_ELAPSED,
    FIELD_SUSPENDED,
    FIELD_CPU_ALLOC,
    FIELD_CPU_USED,
    FIELD_MEM_USED,
    FIELD_ENERGY,
    FIELD_POSITION,
    FIELD_COUNT,
    FIELD_STEPS = FIELD_COUNT /* in a set of fields to read: the steps too */
};

/* A set of fields: HAS(USER) | HAS(START). */
#define FIELD_BIT(field) (UINT64_C(1) << (field))
#define HAS(name) FIELD_BIT(FIELD_##name)
#define EVERY_FIELD (FIELD_BIT(FIELD_STEPS + 1) - 1)

enum field_type { TYPE_DOUBLE, TYPE_FLOAT, TYPE_STATE, TYPE_NAME, TYPE_TEXT };

struct field_info {
    const char *name;   /* its column in the store */
    const char *label;  /* for people; null if it is not worth reporting on */
    const char *unlock; /* what to ask sacct for */
    enum field_type type;
    size_t offset; /* in struct job */
};

extern const struct field_info job_fields[FIELD_COUNT];

/* Every field missing. */
extern const struct job job_blank;

bool job_has(const struct job *job, enum field field);
/* A field that is not TYPE_TEXT, as a number: names by their id, missing as NaN. */
double job_number(const struct job *job, enum field field);
void job_set_number(struct job *job, enum field field, double value);
/* A name, state or text field's text; "" when missing. */
const char *job_text(const struct job *job, enum field field, const struct names *names);
void job_copy_field(struct job *to, const struct job *from, enum field field);
name_id *job_name_member(struct job *job, enum field field);
/* Applies the result of names_sort. */
void job_renumber(struct job *job, const name_id *renumbered);
/* The array that it is a task of, or missing. */
double job_array_id(const struct job *job);
/* Its index in that array; missing too for a record of many tasks. */
double job_array_index(const struct job *job);

static inline bool job_ran(const struct job *job)
{
    return job->ran > 0;
}

/* Whether an id tells it from others; one that fixed-width output cut short does not. */
static inline bool job_is_identified(const struct job *job)
{
    return known(job->raw_id) || (job->id && !(job->inexact & HAS(ID)));
}

static inline bool job_is_over(const struct job *job)
{
    return job->state == STATE_UNKNOWN || job->state > STATE_SUSPENDED;
}

/* When the scheduler could first have started it. */
static inline double job_ready(const struct job *job)
{
    return or_else(job->eligible, job->submit);
}

/* The moment to which its wait is booked. */
static inline double job_booked_start(const struct job *job)
{
    return or_else(job->start, or_else(job->submit, job->end));
}

/* The moment to which the job itself and its efficiencies are booked. */
static inline double job_booked_end(const struct job *job)
{
    return known(job->end) || !job_is_over(job) ? or_else(job->stop, job->submit)
                                                : or_else(job->submit, job->start);
}

/* When it left the queue, by starting or otherwise; the log's end if it had not; or missing. */
static inline double job_dequeued(const struct job *job)
{
    return job_ran(job) ? or_else(job->start, job->submit + job->wait_s) : job->stop;
}

/* The first and last moments of its life that the log tells of; missing if it has no times. */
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

/* Seconds for which it held memory, GPUs and nodes, which suspension does not give back. */
static inline double job_held_s(const struct job *job)
{
    return job->elapsed_s + or_else(job->suspended_s, 0);
}

/* The part, 0 to 1, of its hours and energy that falls in [from, to). */
double job_part_within(const struct job *job, double from, double to);

/* Efficiencies, 0 to 1 as a rule. Each is missing while the job still runs. */
double job_cpu_eff(const struct job *job);
double job_mem_eff(const struct job *job);
double job_time_eff(const struct job *job);
/* (end - submit) / elapsed. */
double job_expansion(const struct job *job);

/* Half open, and true of a missing time: a job with no times belongs to every whole. */
static inline bool time_within(double time, double from, double to)
{
    return !(time < from) && !(time >= to);
}

#endif
