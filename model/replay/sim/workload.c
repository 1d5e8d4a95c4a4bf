#include "model/replay/sim/workload.h"

/* An array task's recorded priority includes its age, that is, its wait. So every task of an array
 * takes the priority of the first. */
static void set_priorities(struct workload *workload, const struct dataset *data)
{
    struct numbering arrays = {0};
    ARRAY(float) firsts = {0};
    EACH (job, workload->jobs) {
        const struct job *recorded = &data->jobs[job->recorded];
        double array = known(recorded->priority) ? job_array_id(recorded) : MISSING;
        job->priority = (float)or_else(recorded->priority, 0);
        if (!known(array))
            continue;
        uint32_t at =
            numbering_add(&arrays, key_mix(key_mix(recorded->cluster, array), recorded->submit));
        if (at >= firsts.count)
            PUSH(firsts, job->priority);
        job->priority = firsts.items[at];
    }
    free(firsts.items);
    numbering_release(&arrays);
}

static double count_active_users(const struct workload *workload, const struct cluster *cluster)
{
    uint32_t *last_week = xcalloc(request_set_of(cluster)->counters, sizeof(*last_week)), last = 0;
    double user_weeks = 0, weeks = 0;
    EACH (job, workload->jobs) {
        uint32_t week = cluster_week(cluster, job->ready) + 1;
        uint32_t user = workload->associations[job->association].overall[SCOPE_USER];
        user_weeks += last_week[user] != week;
        weeks += last != week;
        last = last_week[user] = week;
    }
    free(last_week);
    return ratio(user_weeks, weeks);
}

int workload_build(struct workload *workload, const struct cluster *cluster, double since,
                   struct error *error)
{
    const struct dataset *data = cluster->data;
    const struct request_set *set = request_set_of(cluster);
    index_array chosen = {0};
    *workload =
        (struct workload){.requests = {set->requests.items, set->requests.count, 0},
                          .associations = set->associations.items,
                          .period = {greater(data->complete_from, since), data->complete_to}};
    DUPLICATE(workload->requests);
    EACH (index, set->started) {
        const struct job *job = &data->jobs[*index];
        if (job->stop < since)
            continue;
        PUSH(chosen, *index);
        PUSH(workload->jobs, (struct sim_job){.ready = job_ready(job),
                                              .run_s = (float)job_run_s(job),
                                              .limit_s = (float)job_limit_s(cluster, *index),
                                              .request = set->request_of_job[*index],
                                              .association = set->association_of_job[*index],
                                              .recorded = *index});
    }
    workload->later_half = later_half_of(data, INDEX_LIST(chosen));
    workload->active_users = count_active_users(workload, cluster);
    set_priorities(workload, data);
    free(chosen.items);
    return workload->jobs.count
               ? 0
               : fail(error,
                      "no job in the log has a submit time, a start and a run time to replay");
}

void workload_copy(struct workload *copy, const struct workload *workload)
{
    *copy = *workload;
    DUPLICATE(copy->jobs);
    DUPLICATE(copy->requests);
}

void workload_release(struct workload *workload)
{
    free(workload->jobs.items);
    free(workload->requests.items);
}

void workload_sort(struct workload *workload)
{
    size_t count = workload->jobs.count;
    struct sim_job *unsorted = xmemdup(workload->jobs.items, count, sizeof(*unsorted));
    double *keys = xmalloc(count, sizeof(*keys));
    for (size_t i = 0; i < count; i++)
        keys[i] = unsorted[i].ready;
    uint32_t *order = order_by(keys, count);
    for (size_t i = 0; i < count; i++)
        workload->jobs.items[i] = unsorted[order[i]];
    free(order);
    free(keys);
    free(unsorted);
}
