#include "ingest/row.h"

#include "ingest/slurm/arrays.h"

#include <stdio.h>

enum { MOST_ARRAY_TASKS = 10000000 };

static void set_if_missing(struct parsed_row *row, int field, double value)
{
    if (!row_has(row, field))
        row_set(row, field, value);
}

void row_set_exit(struct parsed_row *row, double code, double signal)
{
    if (!known(code) || !known(signal))
        return;
    snprintf(row->exit_code, sizeof(row->exit_code), "%.0f:%.0f", code, signal);
    row_set_text(row, FIELD_EXIT_CODE, span_of(row->exit_code));
}

/* Builds an id such as 12_3 or 12+1 from its parts, if the row has them. */
static void compose_id(struct parsed_row *row)
{
    bool task = row_get(row, EXTRA_ARRAY_JOB) > 0 && row_has(row, EXTRA_ARRAY_TASK);
    bool component = row_get(row, EXTRA_HET_JOB) > 0 && row_has(row, EXTRA_HET_OFFSET);
    int whole = task ? EXTRA_ARRAY_JOB : EXTRA_HET_JOB;
    if (!task && !component)
        return;
    snprintf(row->id, sizeof(row->id), "%.0f%c%.0f", row->values[whole], task ? '_' : '+',
             row->values[whole + 1]);
    row_set_text(row, FIELD_ID, span_of(row->id));
}

static const char *infer_id(struct parsed_row *row)
{
    struct span rest = row_text(row, FIELD_ID);
    int64_t number;
    bool numbered = span_take_whole(&rest, &number) && number < INT64_C(1) << 53;
    if (numbered && !rest.length) {
        set_if_missing(row, FIELD_RAW_ID, (double)number);
        /* A plain number may be the raw id of an array task or of a heterogeneous component. */
        compose_id(row);
    } else if (!row_has(row, FIELD_ID)) {
        compose_id(row);
    } else if (numbered && span_starts(rest, "_[")) {
        double tasks = array_tasks_of(row_text(row, FIELD_ID), MISSING).count;
        if (tasks > MOST_ARRAY_TASKS)
            return "an array of over 10,000,000 tasks, which is the limit";
        row_set(row, FIELD_TASKS, tasks);
        row_set(row, FIELD_ARRAY_THROTTLE, array_throttle_of(row_text(row, FIELD_ID)));
        /* Slurm keeps the pending tasks in one record, whose raw id is the array's. */
        if (row_get(row, FIELD_STATE) == STATE_PENDING)
            set_if_missing(row, FIELD_RAW_ID, (double)number);
    }
    return NULL;
}

/* A penalty for one choice of submit, eligible, start and end: huge if they are out of order, large
 * if they disagree with the run time, and otherwise growing with the wait and the life. */
static double implausibility(const double *times, double ran_s)
{
    double cost = 0, latest = -INFINITY;
    for (int i = 0; i < 4; i++) {
        cost += times[i] < latest ? 1e12 : 0;
        latest = greater(latest, times[i]);
    }
    return cost + or_else(fabs(times[3] - times[2] - ran_s), 0) * 1e3 +
           or_else(times[2] - times[0], 0) + or_else(times[3] - times[0], 0) +
           or_else(times[1] - times[0], 0) / 2;
}

/* Tries both instants for each time in a repeated hour, and keeps the most plausible choice. */
static void resolve_repeated_hour(struct parsed_row *row)
{
    static const enum field fields[] = {FIELD_SUBMIT, FIELD_ELIGIBLE, FIELD_START, FIELD_END};
    double ran_s = row_get(row, FIELD_ELAPSED) + or_else(row_get(row, FIELD_SUSPENDED), 0);
    double best[4] = {0}, least = INFINITY;
    for (unsigned choice = 0; choice < 16; choice++) {
        double times[4];
        for (int i = 0; i < 4; i++) {
            bool later = (choice >> i & 1) && (row->repeated_hour & FIELD_BIT(fields[i]));
            times[i] = later ? row->again[fields[i]] : row_get(row, fields[i]);
        }
        if (!choice || implausibility(times, ran_s) < least) {
            least = implausibility(times, ran_s);
            memcpy(best, times, sizeof(best));
        }
    }
    for (int i = 0; i < 4; i++)
        row_set(row, fields[i], best[i]);
    row->inexact[0] |= row->repeated_hour & row->have[0];
}

static void infer_times(struct parsed_row *row)
{
    /* Exports spell "not yet" as the first second of 1970. */
    static const enum field later[] = {FIELD_ELIGIBLE, FIELD_START, FIELD_END};
    for (size_t i = 0; i < COUNT_OF(later); i++) {
        if (row_get(row, later[i]) < DAY_S && row_get(row, FIELD_SUBMIT) > 365 * DAY_S) {
            row_unset(row, FIELD_BIT(later[i]));
            if (later[i] == FIELD_START && !(row_get(row, FIELD_ELAPSED) > 0))
                row_set(row, FIELD_RAN, 0);
        }
    }
    if (row->repeated_hour)
        resolve_repeated_hour(row);
    set_if_missing(row, FIELD_START,
                   row_get(row, FIELD_SUBMIT) + row_get(row, EXTRA_SUBMIT_TO_START));
    set_if_missing(row, FIELD_SUBMIT,
                   row_get(row, FIELD_START) - row_get(row, EXTRA_SUBMIT_TO_START));
    set_if_missing(row, FIELD_WAIT,
                   row_get(row, EXTRA_SUBMIT_TO_START) + (row_has(row, FIELD_START) ? MISSING : 0));
    set_if_missing(row, FIELD_WAIT,
                   ratio(row_get(row, EXTRA_WAIT_CPU), row_get(row, FIELD_CPUS_REQ)));
}

static bool never_ran(const struct parsed_row *row)
{
    double state = row_get(row, FIELD_STATE), ran_s = row_ran_s(row);
    if (state == STATE_REVOKED)
        return true;
    if (row_has(row, FIELD_RAN) && !(ran_s > 0))
        return row->values[FIELD_RAN] == 0;
    return state == STATE_PENDING ||
           (state == STATE_CANCELLED && or_else(ran_s, row_get(row, FIELD_CPU_ALLOC)) == 0);
}

/* For a job that never ran, sacct shows the request as the allocation, and as the start the time at
 * which it was cancelled. */
static void clear_run(struct parsed_row *row)
{
    if (row_get(row, FIELD_CPUS) > 0)
        set_if_missing(row, FIELD_CPUS_REQ, row_get(row, FIELD_CPUS));
    if (row_get(row, FIELD_NODES) > 0)
        set_if_missing(row, FIELD_NODES_REQ, row_get(row, FIELD_NODES));
    set_if_missing(row, FIELD_GPUS_REQ, row_get(row, FIELD_GPUS));
    set_if_missing(row, FIELD_MEM_REQ, row_get(row, FIELD_MEM));
    set_if_missing(row, FIELD_END, row_get(row, FIELD_START));
    /* Its ResvCPURAW can be a wait until 2106, which is Slurm's "never". */
    if (row_get(row, FIELD_WAIT) > 3650 * DAY_S)
        row_unset(row, HAS(WAIT));
    row_unset(row, HAS(START) | HAS(ELAPSED) | HAS(SUSPENDED) | HAS(CPUS) | HAS(NODES) | HAS(GPUS) |
                       HAS(MEM) | HAS(NODE_LIST) | HAS(CPU_ALLOC) | HAS(CPU_USED) | HAS(MEM_USED) |
                       HAS(ENERGY) | HAS(BILLING));
}

/* Turns a memory request for each CPU or node into one for the whole job. */
static void scale_request(struct parsed_row *row, int per_unit, enum field requested,
                          enum field given)
{
    double each = row_get(row, per_unit), units = row_get(row, given);
    if (!known(each))
        return;
    row_set_inexact(row, FIELD_MEM_REQ, each * or_else(row_get(row, requested), units),
                    row_is_inexact(row, per_unit));
    if (!row_has(row, FIELD_MEM))
        row_set_inexact(row, FIELD_MEM, each * units, true);
}

static void infer_resources(struct parsed_row *row)
{
    scale_request(row, EXTRA_MEM_PER_CPU, FIELD_CPUS_REQ, FIELD_CPUS);
    scale_request(row, EXTRA_MEM_PER_NODE, FIELD_NODES_REQ, FIELD_NODES);
    if (row_has(row, EXTRA_GPUS_PER_NODE)) {
        double nodes = or_else(row_get(row, FIELD_NODES_REQ), row_get(row, FIELD_NODES));
        row_set(row, FIELD_GPUS_REQ,
                greater(row_get(row, FIELD_GPUS_REQ),
                        row->values[EXTRA_GPUS_PER_NODE] * or_else(nodes, 1)));
    }
    if (row_has(row, FIELD_GPU_TYPE_REQ) && !row_has(row, FIELD_GPU_TYPE))
        row_set_text(row, FIELD_GPU_TYPE, row_text(row, FIELD_GPU_TYPE_REQ));
    /* AllocTRES lists GPUs only where the site accounts for them. */
    if (row_get(row, FIELD_GPUS) == 0 && row_get(row, FIELD_GPUS_REQ) > 0)
        row_unset(row, HAS(GPUS));
    double peak = row_get(row, FIELD_MEM_USED) * or_else(row_get(row, EXTRA_NTASKS), 1);
    row_set(row, FIELD_MEM_USED, or_else(row_get(row, EXTRA_USAGE_MEM), peak));
}

const char *row_infer(struct parsed_row *row)
{
    const char *refusal = infer_id(row);
    if (refusal)
        return refusal;
    infer_times(row);
    bool ran = !never_ran(row);
    row_set(row, FIELD_RAN, ran);
    if (!ran)
        clear_run(row);
    infer_resources(row);
    double state = row_get(row, FIELD_STATE);
    if (state >= STATE_PENDING && state <= STATE_SUSPENDED) {
        /* sacct -T, and some exports, give an unfinished job the end of the window. */
        if (ran)
            set_if_missing(row, FIELD_ELAPSED, row_get(row, FIELD_END) - row_get(row, FIELD_START));
        row_unset(row, HAS(END));
    }
    if (!(row_get(row, FIELD_ELAPSED) >= 0) &&
        (row_has(row, FIELD_ELAPSED) || row_get(row, FIELD_END) < row_get(row, FIELD_START)))
        return "it ends before it starts";
    double first = lesser(row_get(row, FIELD_SUBMIT), row_get(row, FIELD_START));
    double last = or_else(row_get(row, FIELD_START),
                          or_else(first, 0) + or_else(row_get(row, FIELD_WAIT), 0)) +
                  or_else(row_get(row, FIELD_ELAPSED), 0) +
                  or_else(row_get(row, FIELD_SUSPENDED), 0);
    if (first < 0 || last >= LAST_INSTANT)
        return "its times fall outside the years 1970 to 2099, which are the limit";
    return NULL;
}

struct step row_as_step(const struct parsed_row *row, int32_t id)
{
    static const int fields[STEP_VALUE_COUNT] = {
        [STEP_TASKS] = EXTRA_NTASKS,      [STEP_CPU_S] = FIELD_CPU_USED,
        [STEP_MAX_RSS] = FIELD_MEM_USED,  [STEP_MEM_BYTES] = EXTRA_USAGE_MEM,
        [STEP_ENERGY_J] = FIELD_ENERGY,   [STEP_USAGE_CPU_S] = EXTRA_USAGE_CPU,
        [STEP_GPU_UTIL] = EXTRA_GPU_UTIL, [STEP_GPU_MEM_BYTES] = EXTRA_GPU_MEM};
    struct step step = {.id = id};
#pragma GCC unroll 16
    for (int i = 0; i < STEP_VALUE_COUNT; i++) {
        step.values[i] = row_get(row, fields[i]);
        step.inexact |= (uint32_t)row_is_inexact(row, fields[i]) << i;
    }
    return step;
}
