/* From a dataset to a plan: what the log and the descriptions state, and nothing fitted. */
#include "model/replay/build.h"

#include "base/time/timestamp.h"

struct builder {
    struct plan *plan;
    const struct dataset *data;
    bool plain, on_nodes;
    struct numbering queues, shapes, owners, counters, arrays;
    ARRAY(float) array_priorities;
    ARRAY(double) default_limits; /* by queue */
};

static bool is_replayed(const struct job *job, double since)
{
    return job_is_placed(job) && known(job_ready(job)) && !(job->stop < since) &&
           job->stop - job->start < LAST_INSTANT;
}

/* Nodes are used when nearly every job's partition has some of known size. */
static bool nodes_are_known(const struct dataset *data, double since)
{
    if (!dataset_has(data, HAS(NODE_LIST)) && !data->site.nodes.count)
        return false;
    const struct machine *machine = machine_of(data);
    size_t with = 0, all = 0;
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        struct index_list nodes = machine_partition_nodes(machine, job->partition);
        all += is_replayed(job, since);
        with += is_replayed(job, since) && nodes.count;
    }
    size_t sized = 0;
    for (size_t i = 0; i < machine->count; i++)
        sized += machine->nodes[i].cpus >= 1;
    return sized * 2 > machine->count && (double)with >= 0.995 * (double)all;
}

static void add_hosts(struct plan *plan)
{
    const struct dataset *data = plan->data;
    const struct machine *machine = machine_of(data);
    bool memory_free = site_option(&data->site, "SelectTypeParameters") &&
                       !option_says(data, "SelectTypeParameters", "memory");
    for (uint32_t i = 0; i < machine->count; i++) {
        const struct node *node = &machine->nodes[i];
        const struct site_node *described = node->described;
        struct host host = {
            .name = node->name,
            .features = described && described->features ? described->features : "",
            .cluster = node->cluster,
            .node = i,
            .cpus = or_else(node->cpus, 0),
            .mem_bytes = node->mem_bytes > 0 && !memory_free ? node->mem_bytes : INFINITY,
            .weight = described ? or_else(described->weight, 1) : 1,
            .from = described ? plan->from : greater(plan->from, node->first_job),
            .to = described ? plan->to : lesser(plan->to, or_else(node->last_job, plan->from))};
        if (described && described->gpu_kinds[0].type) {
            memcpy(host.gpus, described->gpu_kinds, sizeof(host.gpus));
        } else if (node->gpus > 0) {
            name_id type = 0;
            for (size_t k = 0; k < node->jobs.count && !type; k++)
                type = data->jobs[node->jobs.items[k]].gpu_type;
            host.gpus[0] = (struct gpu_kind){dataset_name(data, type), node->gpus};
        }
        PUSH(plan->hosts, host);
        for (size_t k = 0; k < node->outages.count; k++) {
            struct interval down = node->outages.items[k];
            if (down.from < lesser(down.to, data->last))
                PUSH(plan->closures, (struct closure){.from = down.from,
                                                      .to = lesser(down.to, data->last),
                                                      .unit = i,
                                                      .share = 1});
        }
    }
}

static uint32_t queue_of(struct builder *builder, const struct job *job)
{
    struct plan *plan = builder->plan;
    const struct dataset *data = builder->data;
    uint32_t index = numbering_add(&builder->queues, key_pair(job->cluster, job->partition));
    if (index < plan->queues.count)
        return index;
    struct queue queue = {.cluster = job->cluster,
                          .partition = job->partition,
                          .origin = index,
                          .pools = {NO_INDEX, NO_INDEX, NO_INDEX},
                          .tier = !builder->plain,
                          .factor = 1,
                          .max_time_s = INFINITY,
                          .growth = 1,
                          .limits = limits_none()};
    double default_s = MISSING;
    for (size_t i = 0; i < data->site.partitions.count && !builder->plain; i++) {
        const struct site_partition *stated = &data->site.partitions.items[i];
        if (strcmp(stated->name, dataset_name(data, job->partition)) != 0 ||
            (*stated->cluster && job->cluster &&
             strcmp(stated->cluster, dataset_name(data, job->cluster)) != 0))
            continue;
        queue.tier = or_else(stated->priority_tier, 1);
        queue.factor = or_else(stated->priority_job_factor, 1);
        queue.exclusive = stated->exclusive;
        default_s = or_else(stated->default_time_s, stated->max_time_s);
    }
    queue.exclusive |= !builder->plain && option_says(data, "SelectType", "linear");
    if (builder->on_nodes) {
        struct index_list nodes = machine_partition_nodes(machine_of(data), job->partition);
        for (size_t i = 0; i < nodes.count; i++) {
            name_id cluster = plan->hosts.items[nodes.items[i]].cluster;
            if (!cluster || !job->cluster || cluster == job->cluster)
                PUSH(queue.hosts, nodes.items[i]);
        }
    }
    PUSH(plan->queues, queue);
    PUSH(builder->default_limits, default_s);
    return index;
}

/* The job did run, so where an even split fits no nodes, our picture of it is too strict. */
static void loosen(const struct plan *plan, struct shape *shape)
{
    if (!shape_can_run(plan, shape))
        shape->constraints = 0;
    if (!shape_can_run(plan, shape))
        shape->gpu_type = 0;
    if (!shape_can_run(plan, shape) && shape->nodes > 1)
        shape->spread = true;
    if (!shape_can_run(plan, shape))
        shape->mem_bytes = 0;
    if (!shape_can_run(plan, shape))
        shape->spread = true;
    if (!shape_can_run(plan, shape))
        shape->gpus = 0;
}

static uint32_t shape_of(struct builder *builder, const struct job *job, uint32_t queue)
{
    struct shape shape = {.queue = queue, .cpus = (float)greater(ceilf(job->cpus), 1), .nodes = 1};
    if (!builder->plain) {
        shape.gpus = (float)greater(ceilf(job->gpus), 0);
        shape.reservation = job->reservation;
    }
    if (builder->on_nodes) {
        shape.spread = !known(job->nodes) || (job->nodes > job->nodes_req && !(job->gpus > 0));
        shape.nodes = shape.spread ? 1 : (float)lesser(greater(job->nodes, 1), shape.cpus);
        shape.mem_bytes = greater(job->mem_bytes, 0);
        shape.gpu_type = shape.gpus > 0 ? job->gpu_type : 0;
        shape.constraints = job->constraints;
    }
    uint64_t key = key_mix(key_mix(key_pair(queue, shape.reservation), shape.cpus), shape.gpus);
    if (builder->on_nodes) {
        key = key_mix(key_mix(key, shape.spread ? 0 : shape.nodes), shape.mem_bytes);
        key = key_mix(key_mix(key, shape.gpu_type), shape.constraints);
    }
    uint32_t index = numbering_add(&builder->shapes, key);
    if (index == builder->plan->shapes.count) {
        if (builder->on_nodes)
            loosen(builder->plan, &shape);
        PUSH(builder->plan->shapes, shape);
    }
    return index;
}

/* In a log without users, an array stands for one, and the other jobs for one more. */
static uint32_t owner_of(struct builder *builder, const struct job *job, uint32_t queue)
{
    double user = job->user ? job->user : -or_else(job_array_id(job), 0);
    uint64_t key = key_mix(key_mix(key_pair(job->account, job->qos), user), queue);
    uint32_t index = numbering_add(&builder->owners, key);
    if (index < builder->plan->owners.count)
        return index;
    struct owner owner = {.qos = job->qos, .nameless = user == 0};
    for (uint32_t scope = 0; scope < SCOPE_COUNT; scope++) {
        key = key_mix(key_pair(scope, job->cluster), scope == SCOPE_USER ? user : job->account);
        owner.overall[scope] = numbering_add(&builder->counters, key);
        owner.in_queue[scope] = numbering_add(&builder->counters, key_mix(key, queue));
    }
    PUSH(builder->plan->owners, owner);
    return index;
}

/* A task's recorded priority includes its age, that is, its wait. So all take the first's. */
static float priority_of(struct builder *builder, const struct job *job)
{
    float own = (float)or_else(job->priority, 0);
    double array = known(job->priority) ? job_array_id(job) : MISSING;
    if (!known(array))
        return own;
    uint32_t at =
        numbering_add(&builder->arrays, key_mix(key_mix(job->cluster, array), job->submit));
    if (at == builder->array_priorities.count)
        PUSH(builder->array_priorities, own);
    return builder->array_priorities.items[at];
}

static void add_task(struct builder *builder, const struct job *job)
{
    uint32_t queue = queue_of(builder, job);
    double run_s = or_else(job_held_s(job), job->stop - job->start);
    double limit_s = or_else(job->timelimit_s, builder->default_limits.items[queue]);
    struct task task = {.ready = job_ready(job),
                        .run_s = (float)run_s,
                        .limit_s = (float)greater(lesser(or_else(limit_s, 0), 365 * DAY_S), run_s),
                        .priority = priority_of(builder, job),
                        .shape = shape_of(builder, job, queue),
                        .owner = owner_of(builder, job, queue),
                        .job = (uint32_t)job_index(builder->data, job)};
    PUSH(builder->plan->tasks, task);
}

static size_t find_half(const struct plan *plan)
{
    size_t lasting = 0, half = 0;
    for (size_t i = 0; i < plan->tasks.count; i++)
        lasting += plan->tasks.items[i].run_s > 0;
    for (size_t seen = 0; seen < lasting / 2; half++)
        seen += plan->tasks.items[half].run_s > 0;
    return half;
}

static void count_active_users(struct plan *plan)
{
    uint32_t *seen = xcalloc(plan->counters, sizeof(*seen)), last = 0;
    double pairs = 0, weeks = 0;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const struct task *task = &plan->tasks.items[i];
        uint32_t week = plan_week(plan, task->ready) + 1;
        uint32_t user = plan->owners.items[task->owner].overall[SCOPE_USER];
        pairs += seen[user] != week;
        weeks += last != week;
        last = seen[user] = week;
    }
    plan->active_users = pairs / weeks;
    free(seen);
}

int plan_build(struct plan *plan, const struct dataset *data, double since, bool plain,
               struct error *error)
{
    *plan = (struct plan){.data = data,
                          .limits = limits_none(),
                          .from = greater(data->complete_from, since),
                          .to = data->complete_to,
                          .node_cpus = MISSING};
    if (!dataset_has(data, HAS(ELAPSED) | HAS(START) | HAS(CPUS)))
        return fail(error, "a replay needs each job's run time, start and CPUs, which the log "
                           "lacks; ask sacct for Submit, Start, ElapsedRaw and NCPUS");
    struct builder builder = {plan, data, plain,
                              .on_nodes = !plain && nodes_are_known(data, since)};
    plan_read_policy(plan, plain);
    if (builder.on_nodes)
        add_hosts(plan);
    for (size_t i = 0; i < data->count; i++)
        if (is_replayed(&data->jobs[i], since))
            add_task(&builder, &data->jobs[i]);
    plan->counters = builder.counters.count;
    numbering_release(&builder.queues);
    numbering_release(&builder.shapes);
    numbering_release(&builder.owners);
    numbering_release(&builder.counters);
    numbering_release(&builder.arrays);
    free(builder.array_priorities.items);
    free(builder.default_limits.items);
    if (!plan->tasks.count)
        return fail(error, "no job in the log has a submit time, a start and a run time to replay");
    plan_sort(plan);
    plan->half = find_half(plan);
    plan->origin = period_start(&data->context->zone, PERIOD_WEEK, plan->tasks.items[0].ready);
    if (!builder.on_nodes)
        plan_add_pools(plan, plain);
    if (!plain)
        plan_set_pace(plan);
    count_active_users(plan);
    return 0;
}
