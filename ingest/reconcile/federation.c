/* In a federation, a job is submitted to several clusters with one id. The first to start it keeps
 * it, and the others record their copies as REVOKED. */
#include "base/util/numbering.h"
#include "ingest/reconcile/reconcile.h"

/* The top six bits of a federated job's id are the number of its first cluster. */
#define LEAST_FEDERATED_ID 0x1p26
/* The copies of a job are submitted within this of each other. */
#define MOST_COPY_DELAY_S MINUTE_S

static bool is_federated(const struct job *job)
{
    return job->raw_id >= LEAST_FEDERATED_ID && job->cluster && job->state != STATE_REVOKED;
}

/* A job that ran says more than one that was cancelled, and that more than one still pending. */
static int progress_of(const struct job *job)
{
    return job_ran(job) ? 2 : job_is_over(job);
}

/* Marks as REVOKED the copies that were still pending, or were cancelled with the job. */
static void revoke_copies(job_list *jobs)
{
    struct numbering ids = {0};
    ARRAY(struct job *) kept = {0}; /* by id */
    EACH (job, *jobs) {
        if (!is_federated(job))
            continue;
        uint32_t at = numbering_add(&ids, key_mix(job->user, job->raw_id));
        if (at >= kept.count)
            PUSH(kept, job);
        struct job *other = kept.items[at];
        bool ahead = progress_of(job) > progress_of(other);
        struct job *copy = ahead ? other : job;
        if (other->cluster != job->cluster && job->submit - other->submit <= MOST_COPY_DELAY_S &&
            !job_ran(copy))
            copy->state = STATE_REVOKED;
        if (job->state != STATE_REVOKED)
            kept.items[at] = job;
    }
    numbering_release(&ids);
    free(kept.items);
}

void federation_drop_copies(struct ingest *ingest)
{
    job_list *jobs = &ingest->jobs;
    size_t candidates = 0, kept = 0;
#pragma omp parallel for num_threads(ingest->data->context->threads) reduction(+ : candidates)
    for (size_t i = 0; i < jobs->count; i++)
        candidates += jobs->items[i].state == STATE_REVOKED ||
                      (is_federated(&jobs->items[i]) && !job_ran(&jobs->items[i]));
    if (!candidates)
        return;
    revoke_copies(jobs);
    EACH (job, *jobs) {
        if (job->state != STATE_REVOKED) {
            jobs->items[kept++] = *job;
            continue;
        }
        names_add(&ingest->data->sibling_clusters,
                  span_of(dataset_name(ingest->data, job->cluster)));
        job_fault(ingest->data, job, FAULT_NOTICE,
                  "a federated job that another cluster took is counted only there");
    }
    jobs->count = kept;
}
