#include "cluster/occupancy.h"

#include "cluster/rules/adopt.h"

/* A resource is full when no more than this share of it is free. */
#define FULL_FREE_SHARE 0.05
/* The size that a pool had at some time, unless it is stated, is its peak within this many weeks.
 * Hardware comes and goes, so the peak of the whole log would be too high for much of it. */
enum { WEEKS_AROUND = 2 };

static uint32_t note_user_peak(struct occupancy *occupancy, size_t job, double time)
{
    uint32_t user = occupancy_association(occupancy, job)->partition_counter;
    uint32_t week = cluster_week(occupancy->cluster, time);
    uint32_t at = numbering_add(&occupancy->peak_numbers, key_pair(user, week));
    if (at == occupancy->peaks.count)
        PUSH(occupancy->peaks,
             (struct weekly_peak){occupancy_request(occupancy, job)->partition, user, week, {{0}}});
    union resources *most = &occupancy->peaks.items[at].most;
    for (int r = 0; r < RESOURCE_COUNT; r++)
        most->of[r] = greater(most->of[r], occupancy->totals.by_user[user].of[r]);
    return at;
}

static void note_peaks(struct occupancy *occupancy, size_t job, double time)
{
    const uint32_t *pools = cluster_job_partition(occupancy->cluster, job)->pools;
    size_t week = (size_t)lesser(cluster_week(occupancy->cluster, time), occupancy->weeks - 1.0);
    note_user_peak(occupancy, job, time);
    for (int kind = 0; kind < POOL_KINDS; kind++) {
        if (pools[kind] == NO_INDEX)
            continue;
        double *peak = &occupancy->pool_peaks[pools[kind] * occupancy->weeks + week];
        *peak = greater(*peak, occupancy->in_pool[pools[kind]]);
    }
}

uint32_t occupancy_weekly_peak(struct occupancy *occupancy, size_t job)
{
    return note_user_peak(occupancy, job, occupancy->now);
}

bool occupancy_exceeds_peak(const struct occupancy *occupancy, size_t job, uint32_t peak,
                            enum resource resource)
{
    const struct weekly_peak *week = &occupancy->peaks.items[peak];
    return occupancy->totals.by_user[week->user].of[resource] +
               occupancy_request(occupancy, job)->amount.of[resource] >
           week->most.of[resource];
}

static struct limited_job limited(const struct occupancy *occupancy, size_t job)
{
    return (struct limited_job){
        occupancy->set->association_of_job[job], occupancy_request(occupancy, job),
        occupancy->totals.frees_with_time ? job_limit_s(occupancy->cluster, job) : 0};
}

static void count_toward_limits(struct occupancy *occupancy, const struct job_event *event)
{
    double start =
        occupancy->totals.frees_with_time ? occupancy->cluster->data->jobs[event->job].start : 0;
    running_totals_add(&occupancy->totals, limited(occupancy, event->job), start, event->sign);
}

/* Takes the rules of the present moment, and counts the running jobs toward their limits. */
static void use_rules_at(struct occupancy *occupancy, double time)
{
    const struct job *jobs = occupancy->cluster->data->jobs;
    running_totals_release(&occupancy->totals);
    free(occupancy->rules.items);
    occupancy->rules = rules_at(occupancy->cluster, time);
    occupancy->rules_until = rules_next_date(occupancy->cluster, time);
    running_totals_init(&occupancy->totals, occupancy->cluster, &occupancy->rules);
    for (size_t i = 0; i < occupancy->applied; i++)
        if (jobs[occupancy->events.items[i].job].stop > time)
            count_toward_limits(occupancy, &occupancy->events.items[i]);
}

enum basis occupancy_binding_limit(struct occupancy *occupancy, size_t job, struct binding *which)
{
    if (occupancy->now >= occupancy->rules_until)
        use_rules_at(occupancy, occupancy->now);
    return binding_limit(&occupancy->totals, limited(occupancy, job), occupancy->now, which);
}

const struct job_event *occupancy_step(struct occupancy *occupancy, double time)
{
    const struct cluster *cluster = occupancy->cluster;
    const struct job_event *event = &occupancy->events.items[occupancy->applied];
    if (occupancy->applied == occupancy->events.count || event->time > time)
        return NULL;
    const struct job_request *request = occupancy_request(occupancy, event->job);
    const struct partition *partition = &cluster->partitions.items[request->partition];
    occupancy->applied++;
    count_toward_limits(occupancy, event);
    occupancy->jobs_in_cluster[partition->cluster] += event->sign;
    occupancy->in_partition[request->partition] += event->sign * request->amount.cpus;
    for (enum pool_kind kind = 0; kind < POOL_KINDS; kind++)
        if (partition->pools[kind] != NO_INDEX)
            occupancy->in_pool[partition->pools[kind]] +=
                event->sign * request_draws(request, kind);
    struct index_list nodes =
        occupancy->on_node ? cluster_job_nodes(cluster, event->job) : (struct index_list){0};
    EACH (node, nodes)
        resources_add(&occupancy->on_node[*node], &request->amount,
                      event->sign / (double)nodes.count);
    return event;
}

void occupancy_advance(struct occupancy *occupancy, double time)
{
    while (occupancy_step(occupancy, time))
        continue;
    occupancy->now = time;
}

void occupancy_rewind(struct occupancy *occupancy)
{
    occupancy_advance(occupancy, INFINITY);
    occupancy->applied = 0;
}

static int by_end(const void *first, const void *second)
{
    const struct outage *a = *(const struct outage *const *)first,
                        *b = *(const struct outage *const *)second;
    return (a->to > b->to) - (a->to < b->to);
}

void occupancy_init(struct occupancy *occupancy, const struct cluster *cluster)
{
    const struct dataset *data = cluster->data;
    size_t weeks = cluster_week(cluster, data->last) + 1;
    *occupancy =
        (struct occupancy){.cluster = cluster,
                           .set = request_set_of(cluster),
                           .in_partition = xcalloc(cluster->partitions.count, sizeof(double)),
                           .in_pool = xcalloc(cluster->pools.count, sizeof(double)),
                           .jobs_in_cluster = xcalloc(names_limit(&data->names), sizeof(double)),
                           .next_down = xcalloc(cluster->nodes.count, sizeof(size_t)),
                           .weeks = weeks,
                           .pool_peaks = xcalloc(cluster->pools.count * weeks, sizeof(double))};
    use_rules_at(occupancy, data->first);
    for (uint32_t i = 0; i < cluster->outages.count; i++) {
        const struct outage *outage = &cluster->outages.items[i];
        if (outage->reserved) {
            PUSH(occupancy->reservations, outage);
        } else if (outage->basis == BASIS_INFERRED) {
            heap_push(&occupancy->inferred_changes, (struct heap_event){outage->from, 1, i});
            heap_push(&occupancy->inferred_changes, (struct heap_event){outage->to, 0, i});
        }
    }
    occupancy->inferred_out = xcalloc(cluster->nodes.count + cluster->pools.count, sizeof(double));
    qsort((void *)RESERVE(occupancy->reservations, 1), occupancy->reservations.count,
          sizeof(void *), by_end);
    occupancy->reserved = xcalloc(cluster->nodes.count, sizeof(void *));
    job_events_of(data, INDEX_LIST(occupancy->set->started), &occupancy->events);
    EACH (event, occupancy->events) {
        if (event->sign < 0)
            note_peaks(occupancy, event->job, event->time - 1);
        occupancy_step(occupancy, INFINITY);
        if (event->sign > 0)
            note_peaks(occupancy, event->job, event->time);
    }
    occupancy_rewind(occupancy);
    if (cluster->on_nodes && dataset_has(data, HAS(NODE_LIST)))
        occupancy->on_node = xcalloc(cluster->nodes.count, sizeof(*occupancy->on_node));
}

void occupancy_release(struct occupancy *occupancy)
{
    running_totals_release(&occupancy->totals);
    numbering_release(&occupancy->peak_numbers);
    free(occupancy->rules.items);
    free((void *)occupancy->reservations.items);
    free((void *)occupancy->reserved);
    free(occupancy->inferred_changes.items);
    free(occupancy->inferred_out);
    free(occupancy->events.items);
    free(occupancy->on_node);
    free(occupancy->in_partition);
    free(occupancy->in_pool);
    free(occupancy->jobs_in_cluster);
    free(occupancy->next_down);
    free(occupancy->peaks.items);
    free(occupancy->pool_peaks);
}

static bool is_down(struct occupancy *occupancy, uint32_t index)
{
    const struct node *node = &occupancy->cluster->nodes.items[index];
    size_t *next = &occupancy->next_down[index];
    while (*next < node->down.count && node->down.items[*next].to <= occupancy->now)
        ++*next;
    return *next < node->down.count && node->down.items[*next].from <= occupancy->now;
}

/* The log does not say which of a node's GPUs a job had, so those in use may be of any type. */
static union resources free_on(const struct occupancy *occupancy, uint32_t index,
                               const union resources *offer, const struct partition_policy *policy)
{
    const double rounding = 1e-3; /* of sums of fractions */
    const union resources *used = &occupancy->on_node[index];
    double all_gpus = or_else(occupancy->cluster->nodes.items[index].gpus, 0);
    if (policy->exclusive > 0 && used->cpus > rounding)
        return (union resources){{0}};
    return (union resources){.cpus = offer->cpus - used->cpus / policy->jobs_per_cpu + rounding,
                             .gpus = greater(lesser(offer->gpus, all_gpus - round(used->gpus)), 0),
                             .mem_bytes = greater(offer->mem_bytes - floor(used->mem_bytes), 0)};
}

/* Marks the nodes with a reservation, not its own, that the job would run into. */
static void mark_reserved(struct occupancy *occupancy, size_t job)
{
    const struct outage **all = occupancy->reservations.items;
    size_t count = occupancy->reservations.count;
    if (!count)
        return;
    double end = occupancy->now + job_limit_s(occupancy->cluster, job);
    name_id own = occupancy_request(occupancy, job)->reservation;
    memset((void *)occupancy->reserved, 0, occupancy->cluster->nodes.count * sizeof(void *));
    while (occupancy->reservations_over < count &&
           all[occupancy->reservations_over]->to <= occupancy->now)
        occupancy->reservations_over++;
    for (size_t i = occupancy->reservations_over; i < count; i++)
        if (all[i]->from < end && !(own && own == all[i]->reservation) &&
            !occupancy->reserved[all[i]->unit])
            occupancy->reserved[all[i]->unit] = all[i];
}

static enum room room_on_nodes(struct occupancy *occupancy, const struct job_request *request,
                               bool with_inferred)
{
    const struct cluster *cluster = occupancy->cluster;
    const struct partition *partition = &cluster->partitions.items[request->partition];
    union resources found = {{0}}, found_if_up = {{0}}, spare = {{0}}, size = {{0}};
    bool fits_if_up = false;
    occupancy->blocking_reservation = NULL;
    EACH (index, partition->nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        if (!time_within(occupancy->now, node->present.from, node->present.to))
            continue;
        union resources offer = node_offer(cluster, node, request_gpu_type(cluster, request));
        union resources free = free_on(occupancy, *index, &offer, &partition->policy);
        free = partition_offer(partition, node, free, 0);
        const struct outage *reserved = occupancy->reserved[*index];
        bool up = !is_down(occupancy, *index) && !reserved &&
                  !(with_inferred && occupancy->inferred_out[*index] > 0);
        if (free.cpus >= 1 && node_suits(cluster, node, request)) {
            if (up && request_gather(request, &free, &found))
                return ROOM_FITS;
            fits_if_up |= request_gather(request, &free, &found_if_up);
            if (reserved && request_part(request, &request->amount, &free).cpus > 0)
                occupancy->blocking_reservation = reserved->name;
        }
        const double sizes[RESOURCE_NODES] = {node->cpus, node->gpus, offer.mem_bytes};
        bool taken = partition->policy.exclusive > 0 && free.cpus < 1;
        for (int r = 0; up && r < RESOURCE_NODES; r++) {
            if (!isfinite(sizes[r]))
                continue;
            size.of[r] += sizes[r];
            spare.of[r] += taken ? 0 : greater(sizes[r] - occupancy->on_node[*index].of[r], 0);
        }
    }
    for (int r = 0; r < RESOURCE_NODES && !fits_if_up; r++)
        if (request->amount.of[r] > 0 && size.of[r] > 0 &&
            spare.of[r] <= FULL_FREE_SHARE * size.of[r])
            return ROOM_FULL;
    return fits_if_up ? ROOM_DOWN : ROOM_NO_FIT;
}

static enum room room_in_total(double wanted, double used, double size)
{
    return !(size > 0)                             ? ROOM_UNKNOWN
           : used + wanted <= size                 ? ROOM_FITS
           : size - used <= FULL_FREE_SHARE * size ? ROOM_FULL
                                                   : ROOM_NO_FIT;
}

static double pool_size_now(const struct occupancy *occupancy, uint32_t index)
{
    const struct pool *pool = &occupancy->cluster->pools.items[index];
    if (pool->basis != BASIS_INFERRED)
        return pool->basis == BASIS_UNKNOWN ? MISSING : pool->size;
    size_t now = cluster_week(occupancy->cluster, occupancy->now);
    double size = occupancy->in_pool[index];
    for (size_t week = now > WEEKS_AROUND ? now - WEEKS_AROUND : 0;
         week <= now + WEEKS_AROUND && week < occupancy->weeks; week++)
        size = greater(size, occupancy->pool_peaks[index * occupancy->weeks + week]);
    return size;
}

enum room occupancy_room(struct occupancy *occupancy, size_t job)
{
    const struct job_request *request = occupancy_request(occupancy, job);
    const struct cluster *cluster = occupancy->cluster;
    const struct partition *partition = &cluster->partitions.items[request->partition];
    if (cluster->on_nodes ? !partition->nodes.count : partition->pools[POOL_CLUSTER] == NO_INDEX)
        return ROOM_UNKNOWN;
    if (occupancy->on_node) {
        mark_reserved(occupancy, job);
        return room_on_nodes(occupancy, request, false);
    }
    if (cluster->on_nodes)
        return room_in_total(request->amount.cpus, occupancy->in_partition[request->partition],
                             partition_cpus(cluster, partition));
    enum room room = ROOM_FITS;
    for (enum pool_kind kind = 0; kind < POOL_KINDS; kind++) {
        uint32_t pool = partition->pools[kind];
        if (pool == NO_INDEX || !(request_draws(request, kind) > 0))
            continue;
        enum room here = room_in_total(request_draws(request, kind), occupancy->in_pool[pool],
                                       pool_size_now(occupancy, pool));
        if (here != ROOM_FITS)
            occupancy->blocking_pool = kind;
        if (here == ROOM_FULL || here == ROOM_UNKNOWN)
            return here;
        room = here == ROOM_FITS ? room : here;
    }
    return room;
}

bool occupancy_in_inferred_outage(struct occupancy *occupancy, size_t job)
{
    const struct cluster *cluster = occupancy->cluster;
    const struct job_request *request = occupancy_request(occupancy, job);
    while (heap_is_due(&occupancy->inferred_changes, occupancy->now)) {
        struct heap_event change = heap_pop(&occupancy->inferred_changes);
        const struct outage *outage = &cluster->outages.items[change.value];
        occupancy->inferred_out[outage->unit] = change.order ? outage->share : 0;
    }
    if (occupancy->on_node) {
        mark_reserved(occupancy, job);
        return room_on_nodes(occupancy, request, true) != ROOM_FITS;
    }
    for (enum pool_kind kind = 0; kind < POOL_KINDS && !cluster->on_nodes; kind++) {
        uint32_t pool = cluster->partitions.items[request->partition].pools[kind];
        if (pool != NO_INDEX && request_draws(request, kind) > 0 &&
            occupancy->in_pool[pool] + request_draws(request, kind) >
                round(cluster->pools.items[pool].size * (1 - occupancy->inferred_out[pool])))
            return true;
    }
    return false;
}

bool occupancy_in_downtime(struct occupancy *occupancy, size_t job)
{
    const struct cluster *cluster = occupancy->cluster;
    const struct downtime *all = cluster->downtimes.items;
    name_id own = cluster_job_partition(cluster, job)->cluster;
    double now = occupancy->now;
    while (occupancy->downtimes_over < cluster->downtimes.count &&
           all[occupancy->downtimes_over].to <= now)
        occupancy->downtimes_over++;
    for (size_t i = occupancy->downtimes_over; i < cluster->downtimes.count; i++)
        if (all[i].cluster == own && now < all[i].to)
            return now >= all[i].from ||
                   (now >= all[i].drain_from && now + job_limit_s(cluster, job) > all[i].deadline);
    return false;
}
