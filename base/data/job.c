#include "base/data/job.h"

#include <strings.h>

#define FIELD(number, ...) | FIELD_BIT(number)
_Static_assert(FIELD_COUNT <= FIELD_STEPS && JOB_FIELDS == (0
#include "base/data/fields.def"
                                                            ),
               "number the fields from 0 to at most 62, with no gap or repeat");

#define TYPE_OF(type) \
    _Generic((type)0, double : TYPE_DOUBLE, float : TYPE_FLOAT, uint8_t : TYPE_STATE, \
             name_id : TYPE_NAME, const char * : TYPE_TEXT)

const struct field_info job_fields[FIELD_COUNT] = {
#define FIELD(number, name, type, member, rule, label, sacct, ...)         \
    [number] = {#member,      label,         sacct,                        \
                MERGE_##rule, TYPE_OF(type), offsetof(struct job, member), \
                sizeof(type)},
#include "base/data/fields.def"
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
    bool truncated = length >= 4 && length < text.length && text.at[length] == '+';
    for (int state = STATE_COUNT - 1; state > STATE_UNKNOWN; state--)
        if (truncated ? !strncmp(states[state].name, capitals, length)
                      : span_is(word, states[state].name))
            return state;
    for (int state = STATE_PENDING; state < STATE_COUNT; state++)
        if (list_has(states[state].others, ',', word))
            return state;
    return STATE_UNKNOWN;
}

const struct job job_blank = {
#define FIELD(number, name, type, member, ...) \
    .member = _Generic((type)0, double : NAN, float : NAN, default : (type)0),
#include "base/data/fields.def"
    .earlier_s = NAN,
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
    if (job_fields[field].type == TYPE_DOUBLE)
        *(double *)job_member(job, field) = value;
    else if (job_fields[field].type == TYPE_FLOAT)
        *(float *)job_member(job, field) = (float)value;
    else
        job->state = (uint8_t)or_else(value, STATE_UNKNOWN);
}

static const char *own_text(const struct job *job, enum field field)
{
    return *(const char *const *)((const char *)job + job_fields[field].offset);
}

bool job_has(const struct job *job, enum field field)
{
    return job_fields[field].type == TYPE_TEXT ? own_text(job, field) != NULL
                                               : known(job_number(job, field));
}

static inline bool is_set(const void *text)
{
    return text != NULL;
}

static inline bool is_nonzero(uint32_t id)
{
    return id != 0;
}

#define IS_KNOWN(value) \
    _Generic((value), double : known, float : known, const char * : is_set, default : is_nonzero)(value)

uint64_t job_known_fields(const struct job *job)
{
    uint64_t fields = 0;
#define FIELD(number, name, type, member, ...) fields |= (uint64_t)IS_KNOWN(job->member) << number;
#include "base/data/fields.def"
    return fields;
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
    const struct field_info *info = &job_fields[field];
    memcpy(job_member(to, field), (const char *)from + info->offset, info->size);
}

void job_renumber(struct job *job, const name_id *renumbered)
{
#pragma GCC unroll 64
    for (int field = 0; field < FIELD_COUNT; field++) {
        name_id *name = job_member(job, field);
        if (job_fields[field].type == TYPE_NAME)
            *name = renumbered[*name];
    }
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

double job_held_part_within(const struct job *job, double from, double to)
{
    if (!(job->stop > job->start))
        return time_within(job_booked_start(job), from, to);
    if (!(job->start < from) && !(job->stop > to))
        return 1;
    return overlap(job->start, job->stop, from, to) / (job->stop - job->start);
}

double job_part_within(const struct job *job, double from, double to)
{
    if (!job->pauses || (!(job->start < from) && !(job->stop > to)))
        return job_held_part_within(job, from, to);
    double within_s = overlap(job->start, job->stop, or_else(from, 0), or_else(to, INFINITY));
    double all_s = job->stop - job->start;
    EACH_PAUSE (pause, job) {
        within_s -= overlap(pause->from, pause->to, or_else(from, 0), or_else(to, INFINITY));
        all_s -= pause->to - pause->from;
    }
    return greater(within_s, 0) / all_s;
}

static double ratio_if_ended(const struct job *job, double used, double given)
{
    return job_ran(job) && job_is_over(job) ? ratio(used, given) : MISSING;
}

double job_cpu_eff(const struct job *job)
{
    return ratio_if_ended(job, job->cpu_used_s, job->cpus * job->elapsed_s);
}

double job_mem_eff(const struct job *job)
{
    return ratio_if_ended(job, job->mem_used_bytes, job->mem_bytes);
}

double job_time_eff(const struct job *job)
{
    return ratio_if_ended(job, job->resized ? MISSING : job->elapsed_s + or_else(job->earlier_s, 0),
                          job->timelimit_s);
}

double job_expansion(const struct job *job)
{
    bool whole = !job->submit_lost && !job->resized && !job_is_later_part(job);
    return ratio_if_ended(job, whole ? job->end - job->submit : MISSING, job->elapsed_s);
}
