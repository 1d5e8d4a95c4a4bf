#include "ingest/draft.h"

#include "ingest/arrays.h"

#include <stdio.h>

_Static_assert(SLOT_COUNT <= 64, "a set of slots is one word");

enum { MOST_ARRAY_TASKS = 10000000 };

static bool is_rough(const struct draft *draft, int slot)
{
    return draft->rough & FIELD_BIT(slot);
}

static void fill(struct draft *draft, int slot, double value)
{
    if (!draft_has(draft, slot))
        draft_set(draft, slot, value);
}

static void compose_id(struct draft *draft)
{
    bool task = draft_get(draft, SLOT_ARRAY_JOB) > 0 && draft_has(draft, SLOT_ARRAY_TASK);
    bool component = draft_get(draft, SLOT_HET_JOB) > 0 && draft_has(draft, SLOT_HET_OFFSET);
    int whole = task ? SLOT_ARRAY_JOB : SLOT_HET_JOB;
    if (!task && !component)
        return;
    snprintf(draft->id, sizeof(draft->id), "%.0f%c%.0f", draft->values[whole], task ? '_' : '+',
             draft->values[whole + 1]);
    draft_set_text(draft, FIELD_ID, span_of(draft->id));
}

static const char *complete_id(struct draft *draft)
{
    struct span rest = draft_text(draft, FIELD_ID);
    int64_t number;
    bool numbered = span_take_whole(&rest, &number) && number < INT64_C(1) << 53;
    if (numbered && !rest.length) {
        fill(draft, FIELD_RAW_ID, (double)number);
        /* Another dump may know it better, as 12_3 or 12+1. */
        compose_id(draft);
    } else if (!draft_has(draft, FIELD_ID)) {
        compose_id(draft);
    } else if (numbered && span_starts(rest, "_[")) {
        double tasks = array_row_count(draft_text(draft, FIELD_ID));
        if (tasks > MOST_ARRAY_TASKS)
            return "an array of over 10,000,000 tasks, which is the limit";
        draft_set(draft, FIELD_TASKS, tasks);
        /* The tasks still to be split off keep the array's own number. */
        if (draft_get(draft, FIELD_STATE) == STATE_PENDING)
            fill(draft, FIELD_RAW_ID, (double)number);
    }
    return NULL;
}

/* How unlikely a reading of submit, eligible, start and end is. */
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

/* Of the readings that keep the times in order and agree with Elapsed, takes the shortest life. */
static void choose_readings(struct draft *draft)
{
    static const enum field fields[] = {FIELD_SUBMIT, FIELD_ELIGIBLE, FIELD_START, FIELD_END};
    double ran_s = draft_get(draft, FIELD_ELAPSED) + or_else(draft_get(draft, FIELD_SUSPENDED), 0);
    double best[4] = {0}, least = INFINITY;
    for (unsigned choice = 0; choice < 16; choice++) {
        double times[4];
        for (int i = 0; i < 4; i++) {
            bool later = (choice >> i & 1) && (draft->twice & FIELD_BIT(fields[i]));
            times[i] = later ? draft->again[fields[i]] : draft_get(draft, fields[i]);
        }
        if (!choice || implausibility(times, ran_s) < least) {
            least = implausibility(times, ran_s);
            memcpy(best, times, sizeof(best));
        }
    }
    for (int i = 0; i < 4; i++)
        draft_set(draft, fields[i], best[i]);
    draft->rough |= draft->twice & draft->have;
}

static void complete_times(struct draft *draft)
{
    /* Exports spell "not yet" as the first second of 1970. */
    static const enum field later[] = {FIELD_ELIGIBLE, FIELD_START, FIELD_END};
    for (size_t i = 0; i < COUNT_OF(later); i++) {
        if (draft_get(draft, later[i]) < DAY_S && draft_get(draft, FIELD_SUBMIT) > 365 * DAY_S) {
            draft->have &= ~FIELD_BIT(later[i]);
            if (later[i] == FIELD_START && !(draft_get(draft, FIELD_ELAPSED) > 0))
                draft_set(draft, FIELD_RAN, 0);
        }
    }
    if (draft->twice)
        choose_readings(draft);
    fill(draft, FIELD_START, draft_get(draft, FIELD_SUBMIT) + draft_get(draft, SLOT_QUEUED));
    fill(draft, FIELD_SUBMIT, draft_get(draft, FIELD_START) - draft_get(draft, SLOT_QUEUED));
    fill(draft, FIELD_WAIT,
         draft_get(draft, SLOT_QUEUED) + (draft_has(draft, FIELD_START) ? MISSING : 0));
    fill(draft, FIELD_WAIT,
         ratio(draft_get(draft, SLOT_WAIT_CPU), draft_get(draft, FIELD_CPUS_REQ)));
}

static bool never_ran(const struct draft *draft)
{
    double state = draft_get(draft, FIELD_STATE), ran_s = draft_ran_s(draft);
    if (draft_has(draft, FIELD_RAN) && !(ran_s > 0))
        return draft->values[FIELD_RAN] == 0;
    return state == STATE_PENDING ||
           (state == STATE_CANCELLED && or_else(ran_s, draft_get(draft, FIELD_CPU_ALLOC)) == 0);
}

/* What such a row shows as allocated is its request, and its start is when it gave up. */
static void forget_run(struct draft *draft)
{
    if (draft_get(draft, FIELD_CPUS) > 0)
        fill(draft, FIELD_CPUS_REQ, draft_get(draft, FIELD_CPUS));
    if (draft_get(draft, FIELD_NODES) > 0)
        fill(draft, FIELD_NODES_REQ, draft_get(draft, FIELD_NODES));
    fill(draft, FIELD_GPUS_REQ, draft_get(draft, FIELD_GPUS));
    fill(draft, FIELD_MEM_REQ, draft_get(draft, FIELD_MEM));
    fill(draft, FIELD_END, draft_get(draft, FIELD_START));
    /* Its ResvCPURAW counts up to Slurm's "never", in 2106. */
    if (draft_get(draft, FIELD_WAIT) > 3650 * DAY_S)
        draft->have &= ~HAS(WAIT);
    draft->have &=
        ~(HAS(START) | HAS(ELAPSED) | HAS(SUSPENDED) | HAS(CPUS) | HAS(NODES) | HAS(GPUS) |
          HAS(MEM) | HAS(NODE_LIST) | HAS(CPU_ALLOC) | HAS(CPU_USED) | HAS(MEM_USED) | HAS(ENERGY));
}

static void scale_request(struct draft *draft, int per_unit, enum field requested, enum field given)
{
    double each = draft_get(draft, per_unit), units = draft_get(draft, given);
    if (!known(each))
        return;
    draft_set_rough(draft, FIELD_MEM_REQ, each * or_else(draft_get(draft, requested), units),
                    is_rough(draft, per_unit));
    if (!draft_has(draft, FIELD_MEM))
        draft_set_rough(draft, FIELD_MEM, each * units, true);
}

static void complete_resources(struct draft *draft)
{
    scale_request(draft, SLOT_MEM_PER_CPU, FIELD_CPUS_REQ, FIELD_CPUS);
    scale_request(draft, SLOT_MEM_PER_NODE, FIELD_NODES_REQ, FIELD_NODES);
    if (draft_has(draft, SLOT_GPUS_PER_NODE)) {
        double nodes = or_else(draft_get(draft, FIELD_NODES_REQ), draft_get(draft, FIELD_NODES));
        draft_set(draft, FIELD_GPUS_REQ,
                  greater(draft_get(draft, FIELD_GPUS_REQ),
                          draft->values[SLOT_GPUS_PER_NODE] * or_else(nodes, 1)));
    }
    /* AllocTRES lists GPUs only where the site accounts for them. */
    if (draft_get(draft, FIELD_GPUS) == 0 && draft_get(draft, FIELD_GPUS_REQ) > 0)
        draft->have &= ~HAS(GPUS);
    double peak = draft_get(draft, FIELD_MEM_USED) * or_else(draft_get(draft, SLOT_NTASKS), 1);
    draft_set(draft, FIELD_MEM_USED, or_else(draft_get(draft, SLOT_USAGE_MEM), peak));
}

const char *draft_complete(struct draft *draft)
{
    const char *refusal = complete_id(draft);
    if (refusal)
        return refusal;
    complete_times(draft);
    bool ran = !never_ran(draft);
    draft_set(draft, FIELD_RAN, ran);
    if (!ran)
        forget_run(draft);
    complete_resources(draft);
    double state = draft_get(draft, FIELD_STATE);
    if (state >= STATE_PENDING && state <= STATE_SUSPENDED) {
        /* sacct -T, and some exports, give a live job the end of the window. */
        if (ran)
            fill(draft, FIELD_ELAPSED, draft_get(draft, FIELD_END) - draft_get(draft, FIELD_START));
        draft->have &= ~HAS(END);
    }
    if (!(draft_get(draft, FIELD_ELAPSED) >= 0) &&
        (draft_has(draft, FIELD_ELAPSED) ||
         draft_get(draft, FIELD_END) < draft_get(draft, FIELD_START)))
        return "it ends before it starts";
    double first = lesser(draft_get(draft, FIELD_SUBMIT), draft_get(draft, FIELD_START));
    double last = or_else(draft_get(draft, FIELD_START),
                          or_else(first, 0) + or_else(draft_get(draft, FIELD_WAIT), 0)) +
                  or_else(draft_get(draft, FIELD_ELAPSED), 0) +
                  or_else(draft_get(draft, FIELD_SUSPENDED), 0);
    if (first < 0 || last >= LAST_INSTANT)
        return "its times fall outside the years 1970 to 2099, which are the limit";
    return NULL;
}

struct step draft_step(const struct draft *draft, int32_t id)
{
    static const int slots[STEP_VALUE_COUNT] = {
        [STEP_TASKS] = SLOT_NTASKS,      [STEP_CPU_S] = FIELD_CPU_USED,
        [STEP_MAX_RSS] = FIELD_MEM_USED, [STEP_MEM_BYTES] = SLOT_USAGE_MEM,
        [STEP_ENERGY_J] = FIELD_ENERGY,  [STEP_USAGE_CPU_S] = SLOT_USAGE_CPU,
        [STEP_GPU_UTIL] = SLOT_GPU_UTIL, [STEP_GPU_MEM_BYTES] = SLOT_GPU_MEM};
    struct step step = {.id = id};
    for (int i = 0; i < STEP_VALUE_COUNT; i++) {
        step.values[i] = draft_get(draft, slots[i]);
        step.rough |= (uint32_t)is_rough(draft, slots[i]) << i;
    }
    return step;
}
