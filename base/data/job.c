#include "base/data/job.h"

#include <strings.h>

#define TYPE_OF(member) \
    _Generic(((struct job *)0)->member, double : TYPE_DOUBLE, float : TYPE_FLOAT, \
             uint8_t : TYPE_STATE, name_id : TYPE_NAME, const char * : TYPE_TEXT)
#define FIELD(field, member, label, unlock) \
    [FIELD_##field] = {#member, label, unlock, TYPE_OF(member), offsetof(struct job, member)}

_Static_assert(FIELD_STATE <= 32, "job.borrowed has two bits for each lasting field");

const struct field_info job_fields[FIELD_COUNT] = {
    FIELD(ID, id, "job ids", "JobID"),
    FIELD(RAW_ID, raw_id, NULL, "JobIDRaw"),
    FIELD(CLUSTER, cluster, "cluster names", "Cluster"),
    FIELD(USER, user, "users", "User"),
    FIELD(ACCOUNT, account, "accounts", "Account"),
    FIELD(PARTITION, partition, "partitions", "Partition"),
    FIELD(QOS, qos, "QOS", "QOS"),
    FIELD(NAME, name, "job names", "JobName"),
    FIELD(PRIORITY, priority, "priorities", "Priority"),
    FIELD(SUBMIT, submit, "submit times", "Submit"),
    FIELD(ELIGIBLE, eligible, "eligible times", "Eligible"),
    FIELD(START, start, "start times", "Start"),
    FIELD(TIMELIMIT, timelimit_s, "time limits", "TimelimitRaw"),
    FIELD(CPUS_REQ, cpus_req, "requested CPUs", "ReqCPUS"),
    FIELD(NODES_REQ, nodes_req, NULL, "ReqTRES"),
    FIELD(GPUS_REQ, gpus_req, NULL, "ReqTRES"),
    FIELD(MEM_REQ, mem_req_bytes, "requested memory", "ReqMem"),
    FIELD(CPUS, cpus, "CPU counts", "NCPUS"),
    FIELD(NODES, nodes, "node counts", "NNodes"),
    FIELD(GPUS, gpus, "GPU counts", "AllocTRES"),
    FIELD(MEM, mem_bytes, "memory sizes", "AllocTRES or ReqMem"),
    FIELD(GPU_TYPE, gpu_type, "GPU types", "AllocTRES"),
    FIELD(NODE_LIST, node_list, "node lists", "NodeList"),
    FIELD(REASON, reason, "reasons for waiting", "Reason"),
    FIELD(FLAGS, flags, NULL, "Flags"),
    FIELD(RESERVATION, reservation, NULL, "Reservation"),
    FIELD(CONSTRAINTS, constraints, NULL, "Constraints"),
    FIELD(COMMENT, comment, NULL, "AdminComment"),
    FIELD(INTERACTIVE, interactive, NULL, "JobName"),
    FIELD(STATE, state, "job states", "State"),
    FIELD(RAN, ran, NULL, "Start"),
    FIELD(EXIT_CODE, exit_code, "exit codes", "ExitCode"),
    FIELD(TASKS, tasks, NULL, "JobID"),
    FIELD(END, end, "end times", "End"),
    FIELD(WAIT, wait_s, "waits", "Submit, Eligible and Start"),
    FIELD(ELAPSED, elapsed_s, "run times", "ElapsedRaw"),
    FIELD(SUSPENDED, suspended_s, NULL, "Suspended"),
    FIELD(CPU_ALLOC, cpu_alloc_s, "allocated CPU time", "NCPUS and ElapsedRaw"),
    FIELD(CPU_USED, cpu_used_s, "CPU time used", "TotalCPU (without -X)"),
    FIELD(MEM_USED, mem_used_bytes, "memory used", "MaxRSS and TRESUsageInTot (without -X)"),
    FIELD(ENERGY, energy_reported_j, "energy readings", "ConsumedEnergyRaw"),
    FIELD(POSITION, position, NULL, "JobID"),
};

static const struct {
    const char *name;
    const char *others; /* short codes and other spellings, in capitals */
} states[STATE_COUNT] = {
    [STATE_UNKNOWN] = {"", ""},
    [STATE_PENDING] = {"PENDING", "PD,REQUEUE_HOLD,RH,RESV_DEL_HOLD,RD"},
    [STATE_RUNNING] = {"RUNNING", "R,COMPLETING,CG,CONFIGURING,CF,STAGE_OUT,SIGNALING"},
    [STATE_SUSPENDED] = {"SUSPENDED", "S,STOPPED,ST"},
    [STATE_RESIZING] = {"RESIZING", "RS"},
    [STATE_REVOKED] = {"REVOKED", "RV"},
    [STATE_REQUEUED] = {"REQUEUED", "RQ,REQUEUE_FED,SPECIAL_EXIT,SE"},
    [STATE_COMPLETED] = {"COMPLETED", "CD"},
    [STATE_CANCELLED] = {"CANCELLED", "CA,CANCELED"},
    [STATE_FAILED] = {"FAILED", "F,LAUNCH_FAILED"},
    [STATE_PREEMPTED] = {"PREEMPTED", "PR"},
    [STATE_DEADLINE] = {"DEADLINE", "DL"},
    [STATE_BOOT_FAIL] = {"BOOT_FAIL", "BF"},
    [STATE_NODE_FAIL] = {"NODE_FAIL", "NF"},
    [STATE_TIMEOUT] = {"TIMEOUT", "TO"},
    [STATE_OUT_OF_MEMORY] = {"OUT_OF_MEMORY", "OOM"},
};

const char *state_name(enum state state)
{
    return states[state].name;
}

enum state state_parse(struct span text)
{
    if (span_is(text, "COMPLETED"))
        return STATE_COMPLETED;
    char capitals[24];
    size_t length = 0;
    for (; length < text.length && length < sizeof(capitals); length++) {
        char c = text.at[length];
        if (c == '+' ||
            (c == ' ' && length + 3 <= text.length && !strncasecmp(text.at + length, " by", 3)))
            break;
        capitals[length] = (char)(c == ' ' ? '_' : is_letter(c) ? c & ~32 : c);
    }
    struct span word = {capitals, length};
    bool cut = length >= 4 && length < text.length && text.at[length] == '+';
    for (int state = STATE_COUNT - 1; state > STATE_UNKNOWN; state--)
        if (cut ? !strncmp(states[state].name, capitals, length)
                : span_is(word, states[state].name))
            return state;
    for (int state = STATE_PENDING; state < STATE_COUNT; state++)
        if (list_has(states[state].others, ',', word))
            return state;
    return STATE_UNKNOWN;
}

const struct job job_blank = {.raw_id = NAN,
                              .position = NAN,
                              .submit = NAN,
                              .eligible = NAN,
                              .start = NAN,
                              .end = NAN,
                              .wait_s = NAN,
                              .elapsed_s = NAN,
                              .suspended_s = NAN,
                              .timelimit_s = NAN,
                              .priority = NAN,
                              .mem_bytes = NAN,
                              .mem_req_bytes = NAN,
                              .mem_used_bytes = NAN,
                              .cpu_alloc_s = NAN,
                              .cpu_used_s = NAN,
                              .energy_reported_j = NAN,
                              .cpus = NAN,
                              .nodes = NAN,
                              .gpus = NAN,
                              .cpus_req = NAN,
                              .nodes_req = NAN,
                              .gpus_req = NAN,
                              .tasks = NAN,
                              .ran = NAN,
                              .interactive = NAN,
                              .gpu_peak_util = NAN,
                              .gpu_mem_used_bytes = NAN,
                              .gpu_util_ceiling = NAN,
                              .gpu_mem_ceiling_bytes = NAN,
                              .mem_ceiling_bytes = NAN,
                              .energy_read_j = NAN,
                              .stop = NAN};

double job_number(const struct job *job, enum field field)
{
    const void *at = (const char *)job + job_fields[field].offset;
    switch (job_fields[field].type) {
    case TYPE_DOUBLE:
        return *(const double *)at;
    case TYPE_FLOAT:
        return *(const float *)at;
    case TYPE_STATE:
        return job->state ? job->state : MISSING;
    case TYPE_NAME:
        return *(const name_id *)at ? *(const name_id *)at : MISSING;
    default:
        return MISSING;
    }
}

void job_set_number(struct job *job, enum field field, double value)
{
    void *at = (char *)job + job_fields[field].offset;
    switch (job_fields[field].type) {
    case TYPE_DOUBLE:
        *(double *)at = value;
        break;
    case TYPE_FLOAT:
        *(float *)at = (float)value;
        break;
    case TYPE_STATE:
        job->state = (uint8_t)or_else(value, STATE_UNKNOWN);
        break;
    case TYPE_NAME:
        *(name_id *)at = (name_id)or_else(value, 0);
        break;
    default:
        break;
    }
}

static const char *own_text(const struct job *job, enum field field)
{
    return field == FIELD_ID ? job->id : job->comment;
}

bool job_has(const struct job *job, enum field field)
{
    return job_fields[field].type == TYPE_TEXT ? own_text(job, field) != NULL
                                               : known(job_number(job, field));
}

const char *job_text(const struct job *job, enum field field, const struct names *names)
{
    if (job_fields[field].type == TYPE_TEXT)
        return own_text(job, field) ? own_text(job, field) : "";
    if (field == FIELD_STATE)
        return state_name(job->state);
    return names_text(names, (name_id)or_else(job_number(job, field), 0));
}

void job_copy_field(struct job *to, const struct job *from, enum field field)
{
    if (job_fields[field].type == TYPE_TEXT)
        *(field == FIELD_ID ? &to->id : &to->comment) = own_text(from, field);
    else
        job_set_number(to, field, job_number(from, field));
}

name_id *job_name_member(struct job *job, enum field field)
{
    return (name_id *)(void *)((char *)job + job_fields[field].offset);
}

void job_renumber(struct job *job, const name_id *renumbered)
{
    name_id *names[] = {&job->cluster,    &job->user,   &job->account,   &job->partition,
                        &job->qos,        &job->name,   &job->node_list, &job->gpu_type,
                        &job->exit_code,  &job->reason, &job->flags,     &job->reservation,
                        &job->constraints};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        *names[i] = renumbered[*names[i]];
}

/* Reads the 12 of 12_3, and leaves the 3 in `rest`. */
static double take_array_id(const struct job *job, struct span *rest)
{
    int64_t id;
    *rest = span_of(job->id ? job->id : "");
    return span_take_whole(rest, &id) && span_eat(rest, '_') ? (double)id : MISSING;
}

double job_array_id(const struct job *job)
{
    struct span rest;
    return take_array_id(job, &rest);
}

double job_array_index(const struct job *job)
{
    struct span rest;
    int64_t index;
    bool task = known(take_array_id(job, &rest)) && span_take_whole(&rest, &index) && !rest.length;
    return task ? (double)index : MISSING;
}

double job_part_within(const struct job *job, double from, double to)
{
    if (!(job->stop > job->start))
        return time_within(job_booked_start(job), from, to);
    if (!(job->start < from) && !(job->stop > to))
        return 1;
    return overlap(job->start, job->stop, from, to) / (job->stop - job->start);
}

static double once_over(const struct job *job, double used, double given)
{
    return job_ran(job) && job_is_over(job) ? ratio(used, given) : MISSING;
}

double job_cpu_eff(const struct job *job)
{
    return once_over(job, job->cpu_used_s, job->cpus * job->elapsed_s);
}

double job_mem_eff(const struct job *job)
{
    return once_over(job, job->mem_used_bytes, job->mem_bytes);
}

double job_time_eff(const struct job *job)
{
    return once_over(job, job->elapsed_s, job->timelimit_s);
}

double job_expansion(const struct job *job)
{
    return once_over(job, job->end - job->submit, job->elapsed_s);
}
