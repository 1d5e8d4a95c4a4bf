/* The queues, and their order. */
#include "model/replay/sim/simulation.h"

/* A job's level is its PriorityTier, which is below the first of these, plus so much for a
 * reservation, and for each level of its QOS. */
enum { RESERVATION_LEVEL = 1 << 16, QOS_LEVEL = 1 << 17 };

static uint32_t root_of(uint32_t *parents, uint32_t at)
{
    while (parents[at] != at)
        at = parents[at] = parents[parents[at]];
    return at;
}

/* Joins the partitions that share a node or a pool, by union-find. If the rules change within the
 * log, partitions may come to share nodes, so each cluster has one queue. */
void queues_init(struct simulation *sim)
{
    const struct cluster *cluster = sim->cluster;
    uint32_t count = (uint32_t)cluster->partitions.count;
    size_t all = count + cluster->nodes.count + cluster->pools.count;
    uint32_t *parents = xmalloc(all, sizeof(*parents));
    struct numbering roots = {0};
    for (uint32_t i = 0; i < all; i++)
        parents[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        const struct partition *partition = &cluster->partitions.items[i];
        struct index_list units = cluster->on_nodes
                                      ? INDEX_LIST(partition->nodes)
                                      : (struct index_list){&partition->pools[POOL_CLUSTER], 1};
        for (size_t k = 0; k < units.count; k++)
            parents[root_of(parents, count + units.items[k])] = root_of(parents, i);
    }
    sim->queue_of_partition = xmalloc(count, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t key =
            isfinite(sim->rules_until) ? cluster->partitions.items[i].cluster : root_of(parents, i);
        sim->queue_of_partition[i] = numbering_add(&roots, key);
        if (sim->queue_of_partition[i] == sim->queues.count)
            PUSH(sim->queues,
                 (struct queue){.partition = i, .sorted_at = sim->now, .wake_at = INFINITY});
        sim->queues.items[sim->queue_of_partition[i]].partitions++;
    }
    sim->spare_ticket = NO_INDEX;
    numbering_release(&roots);
    free(parents);
}

struct entry entry_of(struct simulation *sim, const struct queue *queue, uint32_t class,
                      uint32_t ticket)
{
    const struct job_class *own = &sim->classes.items[class];
    uint32_t index = sim->tickets.items[ticket].job;
    const struct sim_job *job = job_of(sim, index);
    const struct job_state *state = &sim->states[index];
    /* Slurm breaks ties by submission, which for a job that waits for a dependency is its `ready`.
     */
    bool is_slurm = sim->cluster->order_basis != BASIS_UNKNOWN && !state->was_preempted &&
                    state->left_s == state->run_s;
    double submitted = is_slurm ? job->ready : state->since;
    double accrued_from = sim->cluster->policy.accrue_always > 0 ? submitted : state->since;
    return (struct entry){
        priority_of(&sim->priorities, job, own->request, queue->sorted_at - accrued_from),
        submitted,
        own->level,
        class,
        ticket,
        index};
}

static inline bool comes_before(const struct entry *a, const struct entry *b)
{
    return a->level != b->level           ? a->level > b->level
           : a->priority != b->priority   ? a->priority > b->priority
           : a->submitted != b->submitted ? a->submitted < b->submitted
           : a->job != b->job             ? a->job < b->job
                                          : a->class < b->class;
}

static int compare_entries(const void *a, const void *b)
{
    return comes_before(b, a) - comes_before(a, b);
}

/* Where an entry belongs among those from `low` on. */
static size_t place_of(const struct queue *queue, size_t low, const struct entry *entry)
{
    for (size_t high = queue->entries.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (comes_before(&queue->entries.items[middle], entry))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Priorities are recalculated each PriorityCalcPeriod. With very many classes or associations it is
 * less often, so that the cost stays in proportion to the passes. */
void sort_queue(struct simulation *sim, struct queue *queue, bool anyway)
{
    enum { ENTRIES_PER_PASS = 16, ASSOCIATIONS_PER_PASS = 256 };
    const struct policy *policy = &sim->cluster->policy;
    struct entry *entries = queue->entries.items;
    if (!anyway && (queue->entries.count < 2 || !priorities_change(policy) ||
                    sim->now < queue->sorted_at + policy->priority_period_s ||
                    ++queue->passes * ENTRIES_PER_PASS < queue->entries.count ||
                    queue->passes * ASSOCIATIONS_PER_PASS < sim->priorities.share.tree.nodes.count))
        return;
    if (sim->now >= sim->priorities_at + policy->priority_period_s || anyway)
        priorities_update(&sim->priorities, sim->priorities_at = sim->now);
    queue->sorted_at = sim->now;
    queue->passes = 0;
    bool sorted = true;
    for (size_t i = 0; i < queue->entries.count; i++) {
        entries[i] = entry_of(sim, queue, entries[i].class, entries[i].ticket);
        sorted &= !i || comes_before(&entries[i - 1], &entries[i]);
    }
    if (!sorted)
        qsort(entries, queue->entries.count, sizeof(*entries), compare_entries);
}

static void describe_class(struct simulation *sim, struct job_class *class, uint32_t job)
{
    struct preempt_party party = party_of(sim, job, class->request);
    class->may_preempt = is_preemptor(&sim->preemption, party);
    class->reserves =
        !rule_has(qos_rules(sim->cluster, &sim->cluster->rules, party.qos), "Flags", "NoReserve");
    class->level =
        (float)(lesser(party.partition->policy.tier, RESERVATION_LEVEL - 1) +
                (sim->workload->requests.items[class->request].reservation ? RESERVATION_LEVEL
                                                                           : 0) +
                preemption_level(&sim->preemption, party.qos) * QOS_LEVEL);
}

void queues_read_rules(struct simulation *sim)
{
    EACH (class, sim->classes)
        if (class->count)
            describe_class(sim, class, sim->tickets.items[class->first].job);
        else
            class->level = NAN;
    EACH (queue, sim->queues) {
        sort_queue(sim, queue, true);
        queue->due = true;
    }
}

static uint32_t class_of(struct simulation *sim, uint32_t index, uint32_t request)
{
    const struct cluster *cluster = sim->cluster;
    const struct sim_job *job = job_of(sim, index);
    bool user_matters = cluster->caps.count || cluster->rules.count || sim->totals.has_limits ||
                        cluster->policy.fairshare > 0;
    uint64_t key = key_mix(key_pair(request, user_matters ? job->association : 0), job->limit_s);
    if (cluster->policy.recorded > 0 || job->nice != 0 || job->throttle != NO_INDEX ||
        never_starts(sim, index))
        key =
            key_mix(key_mix(key_mix(key, cluster->policy.recorded > 0 ? job->priority : job->nice),
                            job->throttle),
                    never_starts(sim, index));
    uint32_t number = numbering_add(&sim->class_numbers, key);
    if (number == sim->classes.count)
        PUSH(sim->classes, (struct job_class){.request = request, .level = NAN});
    if (!known(sim->classes.items[number].level))
        describe_class(sim, &sim->classes.items[number], index);
    return number;
}

static void add_ticket(struct simulation *sim, uint32_t job, uint32_t request)
{
    uint32_t number = class_of(sim, job, request), ticket = sim->spare_ticket;
    struct job_class *class = &sim->classes.items[number];
    struct queue *queue = queue_of(sim, request);
    if (ticket == NO_INDEX) {
        ticket = (uint32_t)sim->tickets.count;
        PUSH(sim->tickets, (struct ticket){.next = NO_INDEX});
    }
    sim->spare_ticket = sim->tickets.items[ticket].next;
    sim->tickets.items[ticket] = (struct ticket){job, NO_INDEX, sim->states[job].round};
    if (class->count++) {
        class->last = sim->tickets.items[class->last].next = ticket;
        return;
    }
    class->first = class->last = ticket;
    struct entry entry = entry_of(sim, queue, number, ticket);
    size_t at = place_of(queue, 0, &entry);
    RESERVE(queue->entries, queue->entries.count + 1);
    struct entry *place = queue->entries.items + at;
    memmove(place + 1, place, (queue->entries.count++ - at) * sizeof(*place));
    *place = entry;
    queue->due = true;
}

bool enqueue(struct simulation *sim, uint32_t index)
{
    const struct workload *workload = sim->workload;
    const struct sim_job *job = job_of(sim, index);
    bool any = false;
    /* A job that was waiting when the simulation began has its age. */
    bool waited =
        workload->initial && sim->now == workload->initial->time && !sim->states[index].round;
    sim->states[index].since = waited ? job->ready : sim->now;
    for (uint32_t request = job->request; request != NO_INDEX;
         request = workload->alternatives.items[request]) {
        struct limited_job limited = limited_job_of(sim, index, request, job->limit_s);
        if (!sim->can_run[request])
            sim->can_run[request] = cluster_can_run(sim->cluster, limited.request) ? 1 : -1;
        if (sim->can_run[request] < 0 || limits_bar(&sim->totals, limited) ||
            (sim->cluster->policy.refuse > 0 &&
             job->run_s > limits_max_time_s(&sim->totals, limited)))
            continue;
        add_ticket(sim, index, request);
        any = true;
    }
    return any;
}

void dequeue(struct simulation *sim, struct queue *queue, size_t at)
{
    struct entry *place = queue->entries.items + at;
    struct job_class *class = &sim->classes.items[place->class];
    class->first = sim->tickets.items[place->ticket].next;
    sim->tickets.items[place->ticket].next = sim->spare_ticket;
    sim->spare_ticket = place->ticket;
    if (!--class->count) {
        memmove(place, place + 1, (--queue->entries.count - at) * sizeof(*place));
        return;
    }
    struct entry entry = entry_of(sim, queue, place->class, class->first);
    size_t passed = place_of(queue, at + 1, &entry) - at - 1;
    memmove(place, place + 1, passed * sizeof(*place));
    place[passed] = entry;
}
