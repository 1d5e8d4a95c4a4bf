/* The rows of the log. Each field is written with the delimiter that precedes it. */
#include "sacct.h"

#include "jobstats.h"
#include "node.h"
#include "text.h"

#include <math.h>

#define MIB INT64_C(1048576)

enum {
    MAX_STEPS = 4,
    FIRST_UID = 5001,
    SIGNAL_TERM = 15,
    SIGNAL_OOM = 125, /* what Slurm shows in place of a signal */
    SHELL_RSS_MIB = 4,
    EXTERN_RSS_MIB = 1,
    TOO_HIGH_W = 50000,
    GPU_PEAK_PERCENT = 4, /* gres/gpuutil is the highest sample, so it lies above the mean */
};

/* One row below a job's. It covers the first `node_count` of the job's nodes. */
struct step {
    const char *suffix;   /* of its id */
    const char *name;     /* JobName */
    enum job_state state; /* its own, which may differ from the job's */
    int64_t start, end;   /* `end` is the dump's time while it runs */
    int node_count;       /* 1, or all of the job's */
    int task_count;       /* on all of them together */
    const double *node_j; /* what each of those nodes drew meanwhile */
    bool is_extern;       /* the container that holds the allocation */
    bool does_work;       /* runs the program, and not only the shell that launches it */
    int64_t cpu_ms;       /* CPU time used */
    int64_t rss_mib;      /* peak memory, summed over its tasks */
};

static const char *const state_names[] = {
    [PENDING] = "PENDING",     [RUNNING] = "RUNNING",     [COMPLETED] = "COMPLETED",
    [FAILED] = "FAILED",       [TIMEOUT] = "TIMEOUT",     [OUT_OF_MEMORY] = "OUT_OF_MEMORY",
    [CANCELLED] = "CANCELLED", [NODE_FAIL] = "NODE_FAIL", [PREEMPTED] = "PREEMPTED",
    [REQUEUED] = "REQUEUED",
};

static const char *const qos_names[] = {
    [QOS_SCAVENGER] = "scavenger", [QOS_NORMAL] = "normal", [QOS_HIGH] = "high"};

void sacct_write_header(FILE *out)
{
    fputs("JobID|JobIDRaw|Cluster|User|Account|Partition|QOS|State|ExitCode|Submit|Eligible|Start|"
          "End|ElapsedRaw|Suspended|TimelimitRaw|Priority|Reason|Flags|Reservation|NNodes|NCPUS|"
          "NTasks|ReqCPUS|ReqMem|ReqTRES|AllocTRES|TotalCPU|MaxRSS|TRESUsageInTot|TRESUsageInMax|"
          "ConsumedEnergyRaw|NodeList|DerivedExitCode|AdminComment|JobName\n",
          out);
}

/* Steps report their use when they end; those on a failed node never do. */
static bool has_usage(const struct job *job, const struct step *step)
{
    return step->state != RUNNING && job->state != NODE_FAIL;
}

/* The state of the steps that were running when the job ended. */
static enum job_state last_step_state(const struct job *job)
{
    bool killed = job->state == TIMEOUT || job->state > CANCELLED || job->signal > 0;
    return killed ? CANCELLED : job->state;
}

static void add_work(const struct job *job, struct step *step)
{
    double cpus = (double)job->each.cpus * step->node_count;
    step->does_work = true;
    step->cpu_ms = (int64_t)(1000 * job->cpu_use * cpus * (double)(step->end - step->start));
    if (step->cpu_ms >= 1000 * MINUTE) /* whole seconds compress better */
        step->cpu_ms -= step->cpu_ms % 1000;
    step->rss_mib = (int64_t)job->rss_mib * step->node_count;
}

/* List a started job's steps. `second_j` is room for the second numbered step's readings. */
static int list_steps(const struct job *job, int64_t now, struct step *steps, double *second_j)
{
    const struct step whole = {.state = last_step_state(job),
                               .start = job->start,
                               .end = job->state == RUNNING ? now : job->end,
                               .node_count = job->node_count,
                               .task_count = job->node_count,
                               .node_j = job->node_j};
    struct step *step = steps;
    if (job->in_array || job->member == 0) {
        *step = whole;
        step->suffix = step->name = job->interactive ? "interactive" : "batch";
        step->node_count = step->task_count = 1;
        step->rss_mib = SHELL_RSS_MIB;
        if (job->srun_count == 0)
            add_work(job, step);
        step++;
    }

    *step = whole;
    step->suffix = step->name = "extern";
    step->is_extern = true;
    step->rss_mib = (int64_t)EXTERN_RSS_MIB * job->node_count;
    if (job->state != RUNNING && job->state != NODE_FAIL)
        step->state = COMPLETED;
    step++;

    int numbered = job->second_step > 0 ? 2 : job->srun_count > 0;
    for (int i = 0; i < numbered; i++, step++) {
        *step = whole;
        step->suffix = i == 0 ? "0" : "1";
        step->name = job->name;
        if (job->each.gpus == 0)
            step->task_count *= job->each.cpus;
        if (i == 1) {
            for (int slot = 0; slot < job->node_count; slot++)
                second_j[slot] = job->node_j[slot] - job->first_step_j[slot];
            step->start = job->second_step;
            step->node_j = second_j;
        } else if (numbered == 2) {
            step->state = COMPLETED;
            step->end = job->second_step;
            step->node_j = job->first_step_j;
        }
        add_work(job, step);
    }
    return (int)(step - steps);
}

/* The reading that Slurm stores for a step: the whole of each of its nodes. */
static uint64_t step_reading_j(const struct job *job, const struct step *step)
{
    double joules = 0;
    for (int slot = 0; slot < step->node_count; slot++) {
        joules += step->node_j[slot];
        if (job->meter == METER_TOO_HIGH)
            joules += (double)(TOO_HIGH_W * (step->end - step->start));
    }
    uint64_t reading = (uint64_t)(joules + 0.5);
    return job->meter == METER_UNDERFLOW ? 0 - reading : reading;
}

static void write_field(struct text *row, const char *value)
{
    text_char(row, '|');
    text_string(row, value);
}

static void write_job_id(struct text *row, const struct job *job)
{
    if (job->group_id == 0) {
        text_number(row, "", job->raw_id);
        return;
    }
    text_number(row, "", job->group_id);
    text_number(row, job->in_array ? "_" : "+", job->member);
}

/* [D-]HH:MM:SS */
static void write_duration(struct text *row, int64_t seconds)
{
    if (seconds >= DAY) {
        text_number(row, "", seconds / DAY);
        text_char(row, '-');
    }
    text_padded(row, (uint64_t)(seconds % DAY / HOUR), 2);
    text_char(row, ':');
    text_padded(row, (uint64_t)(seconds % HOUR / MINUTE), 2);
    text_char(row, ':');
    text_padded(row, (uint64_t)(seconds % MINUTE), 2);
}

/* TotalCPU is MM:SS.mmm below an hour, unless the milliseconds are zero. */
static void write_total_cpu(struct text *row, int64_t cpu_ms)
{
    text_char(row, '|');
    if (cpu_ms >= 1000 * HOUR || cpu_ms % 1000 == 0) {
        write_duration(row, cpu_ms / 1000);
        return;
    }
    text_padded(row, (uint64_t)(cpu_ms / 60000), 2);
    text_char(row, ':');
    text_padded(row, (uint64_t)(cpu_ms / 1000 % 60), 2);
    text_char(row, '.');
    text_padded(row, (uint64_t)(cpu_ms % 1000), 3);
}

static void write_time(struct text *row, int64_t at, const char *if_unset)
{
    if (at > 0)
        text_number(row, "|", at);
    else
        write_field(row, if_unset);
}

static void write_exit_code(struct text *row, const struct job *job, enum job_state state)
{
    if (state == OUT_OF_MEMORY) {
        text_number(row, "|0:", SIGNAL_OOM);
    } else if (state == FAILED) {
        text_number(row, "|", job->exit_code);
        text_number(row, ":", job->signal);
    } else {
        text_string(row, "|0:0");
    }
}

static void write_step_exit_code(struct text *row, const struct job *job, const struct step *step)
{
    if (step->state != CANCELLED)
        write_exit_code(row, job, step->state);
    else if (job->state == NODE_FAIL)
        text_char(row, '|');
    else
        text_number(row, "|0:", job->state == FAILED ? job->signal : SIGNAL_TERM);
}

/* ReqTRES or AllocTRES, for `node_count` of the job's nodes. An energy of 0 is left out. */
static void write_tres(struct text *row, const struct job *job, int64_t node_count, enum gpu_id gpu,
                       bool billed, uint64_t energy_j)
{
    text_char(row, '|');
    if (billed)
        text_number(row, "billing=", job->each.cpus * node_count);
    text_number(row, billed ? ",cpu=" : "cpu=", job->each.cpus * node_count);
    if (energy_j > 0) {
        text_string(row, ",energy=");
        text_padded(row, energy_j, 1);
    }
    if (gpu != NO_GPU) {
        text_string(row, ",gres/gpu:");
        text_string(row, gpu_types[gpu].name);
        text_number(row, "=", job->each.gpus * node_count);
    }
    if (job->each.gpus > 0)
        text_number(row, ",gres/gpu=", job->each.gpus * node_count);
    text_number(row, ",mem=", job->each.mem_mib * node_count);
    text_number(row, "M,node=", node_count);
}

/* The first `count` of the job's nodes, as c01 or c[01-02,05]. */
static void write_node_list(struct text *row, const struct job *job, int count)
{
    text_char(row, '|');
    text_char(row, job->nodes[0]->type->prefix);
    if (count > 1)
        text_char(row, '[');
    for (int i = 0; i < count; i++) {
        int number = job->nodes[i]->number;
        bool follows = i > 0 && job->nodes[i - 1]->number == number - 1;
        if (follows && i + 1 < count && job->nodes[i + 1]->number == number + 1)
            continue;
        if (i > 0)
            text_char(row, follows ? '-' : ',');
        text_padded(row, (uint64_t)number, 2);
    }
    if (count > 1)
        text_char(row, ']');
}

/* TRESUsageInTot, or with `highest` TRESUsageInMax. A step's tasks are all alike. */
static void write_usage(struct text *row, const struct job *job, const struct step *step,
                        bool highest)
{
    int tasks = highest ? step->task_count : 1;
    text_string(row, "|cpu=");
    write_duration(row, step->cpu_ms / 1000 / tasks);
    if (job->has_gpu_tres && step->does_work) {
        int64_t card_mib = gpu_types[job->nodes[0]->type->gpu].mem_mib;
        int64_t peak = job->gpu_percent + GPU_PEAK_PERCENT;
        text_number(row,
                    ",gres/gpumem=", card_mib * job->gpu_mem_percent / 100 * MIB * job->each.gpus);
        text_number(row, ",gres/gpuutil=", (peak < 100 ? peak : 100) * job->each.gpus);
    }
    text_number(row, ",mem=", step->rss_mib * MIB / tasks);
}

static void write_step(struct text *row, const struct job *job, const struct step *step)
{
    int64_t cpus = (int64_t)job->each.cpus * step->node_count;
    write_job_id(row, job);
    text_char(row, '.');
    text_string(row, step->suffix);
    text_number(row, "|", job->raw_id);
    text_char(row, '.');
    text_string(row, step->suffix);
    text_string(row, "|" CLUSTER_NAME "||");
    text_string(row, cluster_account(job->user));
    text_string(row, "|||");
    text_string(row, state_names[step->state]);
    write_step_exit_code(row, job, step);
    for (int i = 0; i < 3; i++) /* Submit, Eligible and Start */
        text_number(row, "|", step->start);
    write_time(row, step->state == RUNNING ? 0 : step->end, "Unknown");
    text_number(row, "|", step->end - step->start);
    text_number(row, "|00:00:00||||||", step->node_count);
    text_number(row, "|", cpus);
    text_number(row, "|", step->task_count);
    text_number(row, "|", cpus);
    text_string(row, "||");
    write_tres(row, job, step->node_count, job->nodes[0]->type->gpu, step->is_extern, 0);
    if (has_usage(job, step)) {
        write_total_cpu(row, step->cpu_ms);
        text_number(row, "|", step->rss_mib * MIB / step->task_count);
        write_usage(row, job, step, false);
        write_usage(row, job, step, true);
        text_char(row, '|');
        if (job->meter != METER_MISSING)
            text_padded(row, step_reading_j(job, step), 1);
    } else {
        text_string(row, "|00:00:00||||0");
    }
    write_node_list(row, job, step->node_count);
    text_string(row, "|||");
    text_string(row, step->name);
    text_char(row, '\n');
}

/* From JobID to ExitCode. */
static void write_identity(struct text *row, const struct job *job)
{
    int user = job->copy * USER_COUNT + job->user;
    write_job_id(row, job);
    text_number(row, "|", job->raw_id);
    text_string(row, "|" CLUSTER_NAME "|u");
    text_padded(row, (uint64_t)user + 1, 3);
    write_field(row, cluster_account(job->user));
    write_field(row, partitions[job->partition].name);
    write_field(row, qos_names[job->qos]);
    write_field(row, state_names[job->state]);
    if (job->state == CANCELLED)
        text_number(row, " by ", FIRST_UID + user);
    write_exit_code(row, job, job->state);
}

/* From Submit to ReqTRES. */
static void write_request(struct text *row, const struct job *job, int64_t now)
{
    int64_t cpus = (int64_t)job->each.cpus * job->node_count;
    int64_t until = job->state == RUNNING ? now : job->end;
    text_number(row, "|", job->submit);
    text_number(row, "|", job->eligible);
    write_time(row, job->start, job->state == PENDING ? "Unknown" : "None");
    write_time(row, job->end, "Unknown");
    text_number(row, "|", job->start > 0 ? until - job->start : 0);
    text_number(row, "|00:00:00|", job->limit_min);
    text_number(row, "|", job->noise);
    write_field(row, job->reason);
    if (job->start == 0)
        text_char(row, '|');
    else
        text_string(row,
                    job->backfilled ? "|SchedBackfill,StartReceived" : "|SchedMain,StartReceived");
    text_number(row, "||", job->node_count);
    text_number(row, "|", job->start > 0 ? cpus : 0);
    text_number(row, "||", cpus);
    text_number(row, "|", (int64_t)job->each.mem_mib * job->node_count);
    text_char(row, 'M');
    write_tres(row, job, job->node_count, job->gpu, true, 0);
}

/* From AllocTRES to AdminComment, for a job that started. */
static void write_outcome(struct text *row, const struct job *job, const struct step *steps,
                          int step_count)
{
    bool on_job_row = job->meter != METER_MISSING && job->meter != METER_STEPS_ONLY;
    uint64_t energy_j = 0;
    int64_t cpu_ms = 0;
    for (const struct step *step = steps; step < steps + step_count; step++) {
        if (!has_usage(job, step))
            continue;
        cpu_ms += step->cpu_ms;
        if (step->is_extern && on_job_row)
            energy_j = step_reading_j(job, step);
    }
    write_tres(row, job, job->node_count, job->nodes[0]->type->gpu, true, energy_j);
    write_total_cpu(row, cpu_ms);
    text_string(row, "||||");
    if (energy_j > 0 || job->state == NODE_FAIL)
        text_padded(row, energy_j, 1);
    write_node_list(row, job, job->node_count);
    write_exit_code(row, job, job->srun_count > 0 ? job->state : COMPLETED);
    text_char(row, '|');
    if (job->has_jobstats && job->state != RUNNING && job->state != NODE_FAIL)
        jobstats_write(row, job);
}

void sacct_write_job(FILE *out, const struct job *job, int64_t now)
{
    struct step steps[MAX_STEPS];
    double second_j[MAX_JOB_NODES];
    int step_count = job->start > 0 ? list_steps(job, now, steps, second_j) : 0;

    struct text rows;
    rows.length = 0;
    write_identity(&rows, job);
    write_request(&rows, job, now);
    if (job->start > 0)
        write_outcome(&rows, job, steps, step_count);
    else
        text_string(&rows, "||00:00:00||||0|None assigned|0:0|");
    write_field(&rows, job->name);
    text_char(&rows, '\n');
    for (int i = 0; i < step_count; i++)
        write_step(&rows, job, &steps[i]);
    fwrite(rows.bytes, 1, rows.length, out);
}

void sacct_write_truth_header(FILE *out)
{
    fputs("job_id,submit,true_j\n", out);
}

void sacct_write_truth(FILE *out, const struct job *job)
{
    struct text line;
    line.length = 0;
    write_job_id(&line, job);
    text_number(&line, ",", job->submit);
    text_number(&line, ",", llround(job->true_j));
    text_char(&line, '\n');
    fwrite(line.bytes, 1, line.length, out);
}
