#include "ingest/rewind.h"

#include "ingest/merge/finalize.h"
#include "ingest/merge/site_tables.h"

#define ENDING_FIELDS                                                                             \
    (HAS(END) | HAS(EXIT_CODE) | HAS(ELAPSED) | HAS(SUSPENDED) | HAS(CPU_ALLOC) | HAS(CPU_USED) | \
     HAS(MEM_USED) | HAS(ENERGY) | HAS(COMMENT))
#define START_FIELDS (HAS(START) | HAS(WAIT) | HAS(NODE_LIST) | HAS(REASON) | HAS(FLAGS))

static void forget(struct job *job, uint64_t fields)
{
    for (int field = 0; field < FIELD_COUNT; field++)
        if (fields & FIELD_BIT(field))
            job_copy_field(job, &job_blank, field);
}

static double start_of(const struct job *job)
{
    return or_else(job->start, or_else(job->end - job_held_s(job), job_ready(job) + job->wait_s));
}

/* Where the log has no request, the allocation has to stand in for it. */
static void make_pending(struct job *job, double moment)
{
    forget(job, START_FIELDS | (known(job->cpus_req) ? HAS(CPUS) : 0) |
                    (known(job->nodes_req) ? HAS(NODES) : 0) |
                    (known(job->gpus_req) ? HAS(GPUS) | HAS(GPU_TYPE) : 0) |
                    (known(job->mem_req_bytes) ? HAS(MEM) : 0) |
                    (job->eligible > moment ? HAS(ELIGIBLE) : 0) |
                    /* A task's priority is recorded as it starts. */
                    (known(job_array_id(job)) ? HAS(PRIORITY) : 0));
    job->partition = job->partitions_req ? job->partitions_req : job->partition;
    job->state = STATE_PENDING;
    job->ran = 0;
}

static void rewind_job(struct job *job, double moment)
{
    if (!(record_last_time(job) > moment) && (job_is_over(job) || !job_ran(job)))
        return;
    double start = start_of(job);
    forget(job, ENDING_FIELDS);
    job->step_count = 0;
    if (job_ran(job) && start <= moment) {
        job->state = STATE_RUNNING;
        job->start = start;
    } else {
        make_pending(job, moment);
    }
}

static void rewind_site(struct site *site, double moment)
{
    size_t kept = 0;
    EACH (outage, site->outages) {
        outage->to = outage->to > moment ? MISSING : outage->to;
        if (!(outage->from > moment) || !*outage->node)
            site->outages.items[kept++] = *outage;
    }
    site->outages.count = kept;
    kept = 0;
    EACH (rule, site->rules)
        if (!(rule->seen > moment) || strcmp(rule->kind, "usage") != 0)
            site->rules.items[kept++] = *rule;
    site->rules.count = kept;
    kept = 0;
    EACH (letter, site->letters)
        if (letter->sent <= moment)
            site->letters.items[kept++] = *letter;
    site->letters.count = kept;
    site_keep_samples(site, MISSING, nextafter(moment, INFINITY));
}

void rewind_to(struct ingest *ingest, double moment)
{
    size_t kept = 0;
    EACH (job, ingest->jobs) {
        if (or_else(job->submit, start_of(job)) > moment)
            continue;
        rewind_job(job, moment);
        ingest->jobs.items[kept++] = *job;
    }
    ingest->jobs.count = kept;
    rewind_site(&ingest->data->site, moment);
}
