#include "model/replay/sim/relations.h"

#include "model/replay/sim/preemption.h"

/* Slurm sees that a dependency is met at its next pass, which comes within a minute or so. */
#define NOTICE_S 90.0

struct builder {
    const struct cluster *cluster;
    const struct job *jobs;
    struct index_list started;
    struct job_relations *result;
    uint32_t *first_attempt; /* by job */
    dependency_edges edges;
    struct id_index ids; /* of the started jobs */
};

static uint64_t id_key(const struct job *job, double id, double index)
{
    return key_mix(key_mix(job->cluster, id), index);
}

static void link_id(struct id_index *index, uint64_t key, uint32_t job)
{
    uint32_t at = numbering_add(&index->ids, key);
    if (at >= index->first_link.count)
        PUSH(index->first_link, NO_INDEX);
    PUSH(index->links, (struct id_link){job, index->first_link.items[at]});
    index->first_link.items[at] = (uint32_t)index->links.count - 1;
}

/* Its JobID as numbers: the array's id and its index, or its own id and missing. */
static uint64_t own_key(const struct job *job)
{
    double id = job_array_id(job);
    struct span text = span_of(job->id ? job->id : "");
    if (!known(id) && !span_number(text, &id))
        id = job->raw_id;
    return known(id) ? id_key(job, id, job_array_index(job)) : 0;
}

void id_index_add(struct id_index *index, const struct job *job, uint32_t number)
{
    link_id(index, own_key(job), number);
    if (known(job_array_index(job)))
        link_id(index, id_key(job, job_array_id(job), MISSING), number);
}

void id_index_find(const struct id_index *index, const struct job *job, index_array *found)
{
    for (struct span rest = span_of(job->dependency ? job->dependency : ""); rest.length;) {
        int64_t id, task;
        if (!span_eat(&rest, ':') || !span_take_whole(&rest, &id)) {
            rest = span_skip(rest, rest.length && *rest.at != ':');
            continue;
        }
        bool is_task = span_eat(&rest, '_') && span_take_whole(&rest, &task);
        uint32_t at =
            numbering_find(&index->ids, id_key(job, (double)id, is_task ? (double)task : MISSING));
        for (uint32_t link = at == NO_INDEX ? at : index->first_link.items[at]; link != NO_INDEX;
             link = index->links.items[link].next)
            PUSH(*found, index->links.items[link].job);
    }
}

void id_index_release(struct id_index *index)
{
    numbering_release(&index->ids);
    free(index->links.items);
    free(index->first_link.items);
}

/* An attempt continues the job's last one if the stated rules preempted that. */
static void join_attempts(struct builder *builder)
{
    struct job_relations *result = builder->result;
    struct preemption preemption;
    struct numbering keys = {0};
    index_array latest = {0};
    ARRAY(double) delays = {0};
    preemption_init(&preemption, builder->cluster);
    for (size_t i = 0; i < builder->started.count && preemption.enabled; i++) {
        uint32_t index = builder->started.items[i];
        const struct job *job = &builder->jobs[index];
        uint64_t key = own_key(job);
        uint32_t at = key ? numbering_add(&keys, key) : NO_INDEX;
        if (at == latest.count)
            PUSH(latest, index);
        if (at >= latest.count || latest.items[at] == index)
            continue;
        uint32_t before = latest.items[at];
        const struct job *earlier = &builder->jobs[before];
        latest.items[at] = index;
        if (!preemption_explains(&preemption, before) || fabs(job->submit - earlier->stop) > HOUR_S)
            continue;
        result->shared.next_attempt[before] = index;
        result->is_later_attempt[index] = true;
        builder->first_attempt[index] = builder->first_attempt[before];
        PUSH(delays, job->eligible - earlier->stop);
    }
    RESERVE(delays, 1);
    result->shared.requeue_delay_s =
        percentile(delays.items, sort_values(delays.items, delays.count), 0.5);
    preemption_release(&preemption);
    numbering_release(&keys);
    free(latest.items);
    free(delays.items);
}

/* Whether the job can have become eligible because `earlier` ended. */
static bool may_await(const struct builder *builder, const struct job *job, uint32_t earlier)
{
    const struct job *other = &builder->jobs[earlier];
    return builder->result->shared.next_attempt[earlier] == NO_INDEX &&
           other->start < job_ready(job) && other->stop > job->submit &&
           other->stop <= job_ready(job) + 1;
}

/* Makes the latest edges the job's dependency. */
static void add_dependency(struct builder *builder, uint32_t index)
{
    builder->result->dependency[index] = builder->result->shared.dependencies++;
    builder->result->ready[index] = builder->jobs[index].submit;
}

/* Of the jobs that its dependency names, this counts the ones that had ended
 * when this one became eligible, and only if the last of them explains that moment. */
static bool add_stated(struct builder *builder, uint32_t index)
{
    const struct job *job = &builder->jobs[index];
    size_t first = builder->edges.count;
    double last_end = -INFINITY;
    index_array named = {0};
    id_index_find(&builder->ids, job, &named);
    EACH (earlier, named) {
        if (!may_await(builder, job, *earlier))
            continue;
        PUSH(builder->edges, (struct dependency_edge){builder->first_attempt[*earlier],
                                                      builder->result->shared.dependencies});
        last_end = greater(last_end, builder->jobs[*earlier].stop);
    }
    free(named.items);
    bool explains = job_ready(job) - last_end <= NOTICE_S;
    if (explains)
        add_dependency(builder, index);
    else
        builder->edges.count = first;
    return explains;
}

/* The job of the same user that ended just before this one became eligible. `by_end` and `ends` are
 * the started jobs in order of their ends. */
static bool add_inferred(struct builder *builder, uint32_t index, const uint32_t *by_end,
                         const double *ends)
{
    enum { MOST_TRIED = 200 };
    const struct request_set *set = request_set_of(builder->cluster);
    const struct job *job = &builder->jobs[index];
    const struct association *own = &set->associations.items[set->association_of_job[index]];
    size_t after = count_below(ends, builder->started.count, job_ready(job) + 1.5);
    for (size_t at = after; at-- && after - at <= MOST_TRIED && !own->unknown_user &&
                            job_ready(job) - ends[at] <= NOTICE_S;) {
        uint32_t earlier = builder->started.items[by_end[at]];
        if (set->associations.items[set->association_of_job[earlier]].counter != own->counter ||
            !may_await(builder, job, earlier) ||
            builder->jobs[builder->first_attempt[earlier]].submit > job->submit)
            continue;
        PUSH(builder->edges, (struct dependency_edge){builder->first_attempt[earlier],
                                                      builder->result->shared.dependencies});
        add_dependency(builder, index);
        return true;
    }
    return false;
}

/* Tasks of one array share its first task's throttle, and any dependency that it was submitted
 * with. */
static bool follow_array(struct builder *builder, uint32_t index, struct numbering *arrays,
                         index_array *firsts)
{
    struct job_relations *result = builder->result;
    const struct job *job = &builder->jobs[index];
    if (!(job->array_throttle > 0 || job->dependency) || !known(job_array_id(job)))
        return false;
    uint32_t at = numbering_add(arrays, id_key(job, job_array_id(job), job->submit));
    if (at >= firsts->count) {
        PUSH(*firsts, index);
        if (job->array_throttle > 0) {
            result->throttle[index] = (uint32_t)result->shared.throttles.count;
            PUSH(result->shared.throttles, job->array_throttle);
        }
        return false;
    }
    uint32_t first = firsts->items[at];
    if (!(job->array_throttle > 0) && job_ready(job) - job_ready(&builder->jobs[first]) > NOTICE_S)
        return false;
    result->throttle[index] = result->throttle[first];
    result->dependency[index] = result->dependency[first];
    result->ready[index] = result->ready[first];
    return true;
}

static void find_dependencies(struct builder *builder)
{
    struct job_relations *result = builder->result;
    size_t count = builder->started.count;
    bool any_stated = dataset_has(builder->cluster->data, HAS(DEPENDENCY));
    double *ends = xmalloc(count, sizeof(*ends));
    for (size_t i = 0; i < count; i++) {
        uint32_t index = builder->started.items[i];
        const struct job *job = &builder->jobs[index];
        ends[i] = job->stop;
        if (any_stated)
            id_index_add(&builder->ids, job, index);
    }
    uint32_t *by_end = order_by(ends, count);
    sort_values(ends, count);
    struct numbering arrays = {0};
    index_array firsts = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t index = builder->started.items[i];
        const struct job *job = &builder->jobs[index];
        if (result->is_later_attempt[index] || follow_array(builder, index, &arrays, &firsts) ||
            !(job_ready(job) > job->submit))
            continue;
        if (job->dependency && add_stated(builder, index))
            result->shared.stated++;
        else if (job_ready(job) - job->submit > NOTICE_S &&
                 add_inferred(builder, index, by_end, ends))
            result->shared.inferred++;
    }
    numbering_release(&arrays);
    free(firsts.items);
    free(by_end);
    free(ends);
}

void relations_index_edges(struct relations *shared, const dependency_edges *edges, size_t jobs)
{
    uint32_t *first = shared->first_awaited = xcalloc(jobs + 2, sizeof(*first));
    shared->awaited = xmalloc(edges->count, sizeof(*shared->awaited));
    EACH (edge, *edges)
        first[edge->job + 2]++;
    for (size_t i = 2; i < jobs + 2; i++)
        first[i] += first[i - 1];
    EACH (edge, *edges)
        shared->awaited[first[edge->job + 1]++] = edge->dependency;
}

uint32_t *no_indices(size_t count)
{
    return memset(xmalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static void *build(const struct dataset *data, const void *cluster)
{
    struct job_relations *result = xmalloc(1, sizeof(*result));
    *result = (struct job_relations){{no_indices(data->count), .requeue_delay_s = MISSING},
                                     xcalloc(data->count, sizeof(bool)),
                                     xmalloc(data->count, sizeof(double)),
                                     no_indices(data->count),
                                     no_indices(data->count)};
    struct builder builder = {cluster, data->jobs, INDEX_LIST(request_set_of(cluster)->started),
                              result, .first_attempt = xmalloc(data->count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < data->count; i++) {
        builder.first_attempt[i] = i;
        result->ready[i] = job_ready(&data->jobs[i]);
    }
    if (!builder.cluster->textbook)
        join_attempts(&builder);
    if (!builder.cluster->textbook && dataset_has(data, HAS(ELIGIBLE) | HAS(SUBMIT)))
        find_dependencies(&builder);
    relations_index_edges(&result->shared, &builder.edges, data->count);
    id_index_release(&builder.ids);
    free(builder.first_attempt);
    free(builder.edges.items);

    return result;
}

static void release(void *item)
{
    struct job_relations *result = item;
    free(result->shared.next_attempt);
    free(result->shared.first_awaited);
    free(result->shared.awaited);
    free(result->shared.throttles.items);
    free(result->is_later_attempt);
    free(result->ready);
    free(result->dependency);
    free(result->throttle);
    free(result);
}

const struct job_relations *relations_of(const struct cluster *cluster)
{
    static const struct derivation derivation = {build, release};
    const struct dataset *data = cluster->data;
    return dataset_derived(data, &derivation, cluster->textbook,
                           cluster->textbook ? cluster_textbook(data) : cluster_of(data));
}
