/* Merging two records of one job. For each field the better value is kept, under a fixed order of
 * preference, so the order of merging does not matter. */
#include "ingest/merge/merge.h"
#include "ingest/slurm/arrays.h"

enum phase { PHASE_PENDING, PHASE_RUNNING, PHASE_OVER };

static enum phase phase_of(const struct job *job)
{
    /* In a log without clusters, a revoked copy must not hide the job that runs elsewhere. */
    if (job->state == STATE_REVOKED)
        return PHASE_PENDING;
    /* In a log without states, an unfinished job is one with no end. */
    bool unfinished =
        job->state ? !job_is_over(job) : !known(job->end) && (known(job->start) || !job_ran(job));
    return !unfinished ? PHASE_OVER : job_ran(job) ? PHASE_RUNNING : PHASE_PENDING;
}

/* Within a phase, grows with time: the run so far, or minus a pending array's tasks. */
static double progress_of(const struct job *job)
{
    if (phase_of(job) == PHASE_PENDING)
        return -or_else(array_tasks_of(span_of(job->id ? job->id : ""), MISSING).count, 1);
    return or_else(job->end - job->start, job_held_s(job));
}

/* Positive if `a` was recorded later in the job's life than `b`. */
static int compare_progress(const struct job *a, const struct job *b)
{
    if (phase_of(a) != phase_of(b))
        return (int)phase_of(a) - (int)phase_of(b);
    if (job_ran(a) != job_ran(b))
        return job_ran(a) - job_ran(b);
    return (progress_of(a) > progress_of(b)) - (progress_of(a) < progress_of(b));
}

/* 0 for a record's own value; 1, 2 or 3 for one inherited from an earlier record that was made when
 * the job had ended, was running or was pending. The lower wins. */
static unsigned staleness(const struct job *job, enum field field)
{
    return job->inherited[field / 32] >> 2 * (field % 32) & 3;
}

/* The tie-break. Any fixed choice would do, but the earlier start and the greater of other numbers
 * undo sacct -T's clipping, and 12_3 is a better id than its raw id. */
static bool value_is_better(const struct job *a, const struct job *b, enum field field,
                            const struct names *names)
{
    if (job_fields[field].type == TYPE_NAME || job_fields[field].type == TYPE_TEXT) {
        const char *first = job_text(a, field, names), *second = job_text(b, field, names);
        if (field == FIELD_ID && !strpbrk(first, "_+") != !strpbrk(second, "_+"))
            return strpbrk(first, "_+");
        /* sacct's text may show as 9 what its JSON shows as 137. */
        return (field == FIELD_EXIT_CODE ? strverscmp : strcmp)(first, second) > 0;
    }
    double more = job_number(a, field) - job_number(b, field);
    return field == FIELD_START || field == FIELD_POSITION ? more < 0 : more > 0;
}

/* Takes the other record's value unless the job's is less stale, or else more exact, or else
 * better. */
static void offer_field(struct job *job, const struct job *other, enum field field, unsigned stale,
                        const struct names *names)
{
    uint64_t bit = FIELD_BIT(field);
    if (job_has(job, field)) {
        unsigned ours = staleness(job, field) * 2 + !!(job->inexact & bit);
        unsigned theirs = stale * 2 + !!(other->inexact & bit);
        if (theirs != ours ? theirs > ours : !value_is_better(other, job, field, names))
            return;
    }
    job_copy_field(job, other, field);
    job->inexact = (job->inexact & ~bit) | (other->inexact & bit);
    job->inherited[field / 32] ^= (uint64_t)(staleness(job, field) ^ stale) << 2 * (field % 32);
}

void merge_pair(struct job *job, const struct job *other, const struct names *names,
                struct arena *arena)
{
    int lead = compare_progress(job, other);
    struct job behind = lead < 0 ? *job : *other;
    if (lead < 0)
        *job = *other;
    unsigned least_stale = lead ? 1 + PHASE_OVER - phase_of(&behind) : 0;
    for (int field = 0; field < FIELD_COUNT; field++) {
        unsigned stale = staleness(&behind, field);
        if ((!lead || job_fields[field].rule == MERGE_INHERIT) && job_has(&behind, field))
            offer_field(job, &behind, field, stale > least_stale ? stale : least_stale, names);
    }
    if (behind.step_count)
        merge_steps(job, behind.steps, behind.step_count, arena);
}

/* A step's readings only grow while it runs, so the greatest is the latest. */
static void merge_step(struct step *step, const struct step *other)
{
    for (int i = 0; i < STEP_VALUE_COUNT; i++) {
        uint32_t bit = 1u << i, ours = step->inexact & bit, theirs = other->inexact & bit;
        if (!known(other->values[i]))
            continue;
        if (!known(step->values[i]) ||
            (ours != theirs ? theirs < ours : other->values[i] > step->values[i])) {
            step->values[i] = other->values[i];
            step->inexact = (step->inexact & ~bit) | theirs;
        }
    }
}

static int by_id(const void *a, const void *b)
{
    int32_t first = ((const struct step *)a)->id, second = ((const struct step *)b)->id;
    return (first > second) - (first < second);
}

/* Merges into the job's own steps, without allocating. False if it lacks one of the ids. */
static bool merge_in_place(struct job *job, const struct step *steps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct step *own =
            job->step_count ? bsearch(&steps[i], job->steps, job->step_count, sizeof(*steps), by_id)
                            : NULL;
        if (!own)
            return false;
        merge_step(own, &steps[i]);
    }
    return true;
}

void merge_steps(struct job *job, const struct step *steps, size_t count, struct arena *arena)
{
    if (merge_in_place(job, steps, count))
        return;
    size_t total = job->step_count + count, kept = 0;
    struct step *all = arena_alloc(arena, total * sizeof(*all));
    if (job->step_count)
        memcpy(all, job->steps, job->step_count * sizeof(*all));
    memcpy(all + job->step_count, steps, count * sizeof(*all));
    /* Most jobs have just batch and extern, which sacct prints in falling order of our ids. */
    if (total > 1 && all[0].id > all[1].id) {
        struct step first = all[0];
        all[0] = all[1];
        all[1] = first;
    }
    if (total > 2)
        qsort(all, total, sizeof(*all), by_id);
    for (size_t i = 0; i < total; i++) {
        if (kept && all[kept - 1].id == all[i].id)
            merge_step(&all[kept - 1], &all[i]);
        else
            all[kept++] = all[i];
    }
    job->steps = all;
    job->step_count = (uint32_t)kept;
}
