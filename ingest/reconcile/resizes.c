/* When a running job changes size, Slurm ends its record as RESIZING and opens another. The new one
 * is submitted at the change, and starts either then or when the first did. Each record stays a
 * part of the job, with its own size; but the job waits only in its first part and ends only in its
 * last. */
#include "base/util/numbering.h"
#include "ingest/reconcile/reconcile.h"

/* The next part begins within this many seconds of the end of the last. */
enum { MOST_DELAY_S = 2 };

typedef ARRAY(struct job *) part_list;

static uint64_t change_key(const struct job *job, double time)
{
    uint64_t key = job->id ? span_hash(span_of(job->id)) : key_mix(0, job->raw_id);
    key = key_mix(key, job->cluster);
    return key_mix(job_is_identified(job) ? key : key ^ key_pair(job->user, job->name), time);
}

/* When its part of the run began, if it is not a first part. jobcomp keeps the first submit time.
 */
static double part_begins(const struct job *job)
{
    return greater(job->submit, job->start);
}

static void continue_part(struct job *job, const struct job *earlier)
{
    double begins = lesser(part_begins(job), job->stop);
    if (job->start < begins) {
        job->start = begins;
        /* Its Elapsed and Suspended then count the earlier parts too. */
        double run_s = job->elapsed_s - or_else(earlier->earlier_s, 0) - earlier->elapsed_s;
        job->elapsed_s = lesser(greater(run_s, 0), job->stop - begins);
        job->suspended_s = lesser(job->suspended_s, job->stop - begins - job->elapsed_s) +
                           (known(job->suspended_s) ? 0 : MISSING);
        job->cpu_alloc_s = job->cpus * job->elapsed_s;
    }
    job->earlier_s = (float)(or_else(earlier->earlier_s, 0) + or_else(earlier->elapsed_s, 0));
    job->eligible = job->start + (known(job->eligible) ? 0 : MISSING);
    job->wait_s = MISSING;
}

static double part_cpu_s(const struct job *part)
{
    return part->cpu_alloc_s;
}

static double part_node_s(const struct job *part)
{
    return or_else(part->nodes, 1) * job_held_s(part);
}

/* Divides the parts' sum of a member among them by `weight`. */
static void divide(part_list parts, size_t member, double (*weight)(const struct job *))
{
    double sum = MISSING, weights = 0;
    EACH (part, parts) {
        sum = add_known(sum, *(double *)((char *)*part + member));
        weights += weight(*part);
    }
    EACH (part, parts)
        if (weights > 0)
            *(double *)((char *)*part + member) = sum * weight(*part) / weights;
}

/* A step's use is recorded once, under one of the parts, though the step may span them all. */
static void share_use(part_list parts)
{
    const struct job *last = parts.items[parts.count - 1], *metered = NULL;
    size_t readings = 0;
    EACH (part, parts) {
        metered = known((*part)->energy_read_j) ? *part : metered;
        readings += known((*part)->energy_read_j);
    }
    if (!job_is_over(last) || last->resized)
        return;
    divide(parts, offsetof(struct job, cpu_used_s), part_cpu_s);
    if (readings == 1)
        divide(parts, offsetof(struct job, energy_read_j), part_node_s);
    EACH (part, parts) {
        (*part)->energy_partial |= readings == 1 && metered->energy_partial;
        (*part)->state = last->state;
        (*part)->exit_code = last->exit_code;
    }
}

void resizes_link(struct dataset *data)
{
    struct numbering changes = {0};
    ARRAY(uint32_t) ended_by = {0}; /* for each change: the part that it ended */
    uint32_t *next = xmalloc(data->count, sizeof(*next));
    bool *is_later = xcalloc(data->count, sizeof(*is_later));
    for (uint32_t i = 0; i < data->count; i++) {
        struct job *job = &data->jobs[i];
        next[i] = NO_INDEX;
        job->resized = job->state == STATE_RESIZING;
        if (job->resized && job_is_placed(job) &&
            numbering_add(&changes, change_key(job, job->stop)) == ended_by.count)
            PUSH(ended_by, i);
    }
    for (uint32_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        for (int delay = 0; delay <= MOST_DELAY_S && job_is_placed(job) && !is_later[i]; delay++) {
            uint32_t at = numbering_find(&changes, change_key(job, part_begins(job) - delay));
            is_later[i] = at < ended_by.count && ended_by.items[at] != i &&
                          next[ended_by.items[at]] == NO_INDEX;
            if (is_later[i])
                next[ended_by.items[at]] = i;
        }
    }
    part_list parts = {0};
    for (uint32_t first = 0; first < data->count; first++) {
        if (!data->jobs[first].resized || is_later[first])
            continue;
        parts.count = 0;
        for (uint32_t i = first; i != NO_INDEX; i = next[i]) {
            if (parts.count)
                continue_part(&data->jobs[i], parts.items[parts.count - 1]);
            PUSH(parts, &data->jobs[i]);
        }
        share_use(parts);
        job_fault(data, &data->jobs[first], FAULT_NOTICE,
                  "a job changed size: its records count as one job, each with its own hours");
    }
    numbering_release(&changes);
    free(parts.items);
    free(ended_by.items);
    free(is_later);
    free(next);
}
