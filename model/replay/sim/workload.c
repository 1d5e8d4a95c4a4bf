#include "model/replay/sim/workload.h"

#include "model/replay/sim/builder.h"
#include "model/replay/sim/preemption.h"
#include "model/replay/sim/relations.h"

/* An array task's recorded priority includes its age, that is, its wait. So every task of an array
 * takes the priority of the first. */
static void set_priorities(struct sim_job *jobs, size_t count, const struct dataset *data)
{
    struct numbering arrays = {0};
    ARRAY(float) firsts = {0};
    for (struct sim_job *job = jobs; job < jobs + count; job++) {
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

double workload_active_users(const struct workload *workload, const struct cluster *cluster)
{
    uint32_t *last_week = xcalloc(request_set_of(cluster)->counters, sizeof(*last_week)), last = 0;
    double user_weeks = 0, weeks = 0;
    EACH (job, workload->jobs) {
        uint32_t week = cluster_week(cluster, job->ready) + 1;
        uint32_t user = workload->associations[job->association].counter;
        user_weeks += last_week[user] != week;
        weeks += last != week;
        last = last_week[user] = week;
    }
    free(last_week);
    return ratio(user_weeks, weeks);
}

uint32_t workload_add_request(struct workload *workload, struct job_request request)
{
    PUSH(workload->requests, request);
    PUSH(workload->alternatives, NO_INDEX);
    return (uint32_t)workload->requests.count - 1;
}

/* A replay drops the partitions in which nothing ran. A forecast keeps those with stated nodes. */
static bool is_simulated(const struct cluster *cluster, uint32_t index)
{
    return index < cluster->used_partitions ||
           (index < cluster->partitions.count && cluster->on_nodes &&
            *cluster->partitions.items[index].stated->nodes);
}

/* The job's request. If it named several partitions, that leads to one for each of the others. */
static uint32_t request_of(struct workload_builder *builder, uint32_t index, uint32_t own)
{
    const struct cluster *cluster = builder->cluster;
    const struct job *job = &cluster->data->jobs[index];
    struct workload *workload = builder->workload;
    uint32_t first = NO_INDEX, last = NO_INDEX;
    name_id list = strchr(dataset_name(cluster->data, job->partition), ',') ? job->partition
                                                                            : job->partitions_req;
    struct job_request request = workload->requests.items[own];
    if (!list || cluster->textbook)
        return is_simulated(cluster, request.partition) ? own : NO_INDEX;
    uint32_t at = numbering_add(&builder->lists, key_pair(own, list));
    if (at < builder->list_requests.count)
        return builder->list_requests.items[at];
    /* The partition that it ran in comes first, and its waits are that partition's. */
    const struct partition *recorded = &cluster->partitions.items[request.partition];
    if (is_simulated(cluster, request.partition))
        first = last = workload_add_request(workload, request);
    for (request.partition = 0; request.partition < cluster->partitions.count;
         request.partition++) {
        const struct partition *other = &cluster->partitions.items[request.partition];
        if (other == recorded || !is_simulated(cluster, request.partition) ||
            other->cluster != recorded->cluster || job->timelimit_s > other->stated->max_time_s ||
            !list_has(dataset_name(cluster->data, list), ',',
                      span_of(dataset_name(cluster->data, other->name))))
            continue;
        uint32_t added = workload_add_request(workload, request);
        *(last == NO_INDEX ? &first : &workload->alternatives.items[last]) = added;
        last = added;
    }
    PUSH(builder->list_requests, first);
    return first;
}

struct sim_job builder_job(struct workload_builder *builder, uint32_t index, uint32_t request,
                           double ready, double run_s)
{
    return (struct sim_job){.ready = ready,
                            .run_s = (float)run_s,
                            .limit_s = (float)job_limit_s(builder->cluster, index),
                            .nice =
                                (float)(builder->cluster->textbook
                                            ? 0
                                            : or_else(builder->cluster->data->jobs[index].nice, 0)),
                            .request = request_of(builder, index, request),
                            .association = builder->set->association_of_job[index],
                            .dependency = NO_INDEX,
                            .throttle = NO_INDEX,
                            .recorded = index,
                            .is_task = known(job_array_id(&builder->cluster->data->jobs[index]))};
}

/* A job that was preempted for good would have run for longer: for the share of its limit that its
 * association's other jobs ran on average, and at least for as long as any attempt did. */
static void set_run_times(struct workload *workload, const struct cluster *cluster)
{
    const struct job *all = cluster->data->jobs;
    struct preemption preemption;
    struct fraction *shares = xcalloc(request_set_of(cluster)->associations.count, sizeof(*shares));
    preemption_init(&preemption, cluster);
    for (int pass = 0; pass < 2 && preemption.enabled; pass++) {
        EACH (job, workload->jobs) {
            uint32_t last = job->recorded;
            double longest_s = 0;
            EACH_ATTEMPT (attempt, workload, job)
                longest_s = greater(longest_s, job_run_s(&all[last = attempt]));
            bool finished = !preemption_explains(&preemption, last);
            if (finished && !pass) {
                job->run_s = (float)job_run_s(&all[last]);
                fraction_add(&shares[job->association], job->run_s, job->limit_s);
            } else if (!finished && pass) {
                job->run_s = (float)round(greater(
                    longest_s, lesser(fraction_value(shares[job->association]), 1) * job->limit_s));
            }
            job->limit_s = (float)greater(job->limit_s, job->run_s);
        }
    }
    preemption_release(&preemption);
    free(shares);
}

static double by_ready(const struct dataset *data, const struct sim_job *job)
{
    (void)data;
    return job->ready;
}

static double by_task(const struct dataset *data, const struct sim_job *job)
{
    return job_array_index(&data->jobs[job->recorded]);
}

static void sort_jobs(struct sim_job *jobs, size_t count, const struct dataset *data,
                      double (*key_of)(const struct dataset *, const struct sim_job *))
{
    struct sim_job *unsorted = xmemdup(jobs, count, sizeof(*unsorted));
    double *keys = xmalloc(count, sizeof(*keys));
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(data, &unsorted[i]);
    uint32_t *order = order_by(keys, count);
    for (size_t i = 0; i < count; i++)
        jobs[i] = unsorted[order[i]];
    free(order);
    free(keys);
    free(unsorted);
}

/* Slurm tries an array's tasks by index. The last keeps the array's id, so a log may list it first.
 */
static void order_tasks(struct workload *workload, const struct dataset *data)
{
    struct sim_job *end = workload->jobs.items + workload->jobs.count;
    for (struct sim_job *first = workload->jobs.items, *next; first < end; first = next) {
        double array = first->is_task ? job_array_id(&data->jobs[first->recorded]) : MISSING;
        for (next = first + 1; next < end && next->ready == first->ready &&
                               job_array_id(&data->jobs[next->recorded]) == array;)
            next++;
        if (next - first > 1)
            sort_jobs(first, (size_t)(next - first), data, by_task);
    }
}

/* Only a log with eligible times tells a job that queued from one that was held until it was
 * cancelled. */
static void add_unstarted(struct workload_builder *builder, double since)
{
    const struct dataset *data = builder->cluster->data;
    struct workload *workload = builder->workload;
    for (uint32_t i = 0; i < data->count && !builder->cluster->textbook; i++) {
        const struct job *job = &data->jobs[i];
        if (job_ran(job) || !(job->stop > job->eligible) || job->stop < since ||
            (!job_is_over(job) && workload->initial) ||
            patterns_match("Depend*,JobHeld*,BeginTime", dataset_name(data, job->reason)))
            continue;
        struct sim_job unstarted = builder_job(builder, i, builder->set->request_of_job[i],
                                               job->eligible, job->stop - job->eligible);
        if (unstarted.request != NO_INDEX && unstarted.limit_s > 0)
            PUSH(workload->unstarted, unstarted);
    }
    sort_jobs(workload->unstarted.items, workload->unstarted.count, data, by_ready);
    set_priorities(workload->unstarted.items, workload->unstarted.count, data);
}

void builder_init(struct workload_builder *builder, struct workload *workload,
                  const struct cluster *cluster, const struct relations *relations)
{
    *builder = (struct workload_builder){workload, cluster, .set = request_set_of(cluster)};
    *workload =
        (struct workload){.associations = builder->set->associations.items, .relations = relations};
    EACH (request, builder->set->requests)
        workload_add_request(workload, *request);
}

void builder_finish(struct workload_builder *builder, double since)
{
    struct workload *workload = builder->workload;
    set_priorities(workload->jobs.items, workload->jobs.count, builder->cluster->data);
    workload_sort(workload);
    if (!builder->cluster->textbook)
        order_tasks(workload, builder->cluster->data);
    add_unstarted(builder, since);
    free(builder->list_requests.items);
    numbering_release(&builder->lists);
}

int workload_build(struct workload *workload, const struct cluster *cluster, double since,
                   struct error *error)
{
    const struct dataset *data = cluster->data;
    const struct job_relations *relations = relations_of(cluster);
    struct workload_builder builder;
    builder_init(&builder, workload, cluster, &relations->shared);
    workload->period = (struct interval){greater(data->complete_from, since), data->complete_to};
    EACH (index, builder.set->started) {
        if (data->jobs[*index].stop < since || relations->is_later_attempt[*index])
            continue;
        struct sim_job job = builder_job(&builder, *index, builder.set->request_of_job[*index],
                                         relations->ready[*index], job_run_s(&data->jobs[*index]));
        job.dependency = relations->dependency[*index];
        job.throttle = relations->throttle[*index];
        PUSH(workload->jobs, job);
    }
    set_run_times(workload, cluster);
    builder_finish(&builder, since);
    index_array chosen = {0};
    EACH (job, workload->jobs)
        PUSH(chosen, job->recorded);
    workload->later_half = later_half_of(data, INDEX_LIST(chosen));
    workload->active_users = workload_active_users(workload, cluster);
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
    DUPLICATE(copy->unstarted);
    DUPLICATE(copy->requests);
    DUPLICATE(copy->alternatives);
}

void workload_release(struct workload *workload)
{
    free(workload->jobs.items);
    free(workload->unstarted.items);
    free(workload->requests.items);
    free(workload->alternatives.items);
}

void workload_sort(struct workload *workload)
{
    sort_jobs(workload->jobs.items, workload->jobs.count, NULL, by_ready);
}
