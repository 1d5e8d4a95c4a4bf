/* A wait is cut into equal slices, and each is judged by the state of the machine at its middle. */
#include "features/queue/wait_causes.h"

#include "cluster/occupancy.h"

enum { MOST_SLICES = 48, SLICE_BUDGET = 1000000, CACHED_ROOMS = 1 << 12, MOST_HEADS = 8 };

/* A resource of which less than this is free is full. */
static const double full_below = 0.05;

struct wait_causes {
    uint32_t *first_slice; /* of each job, and one more */
    uint8_t *causes;       /* of each slice */
};

/* How a job would have fared at some moment, limits aside. */
enum room { ROOM_FITS, ROOM_FULL, ROOM_NO_FIT, ROOM_DOWN, ROOM_UNKNOWN };

/* A partition's longest-waiting jobs that were seen not to fit, and that will start. */
struct heads {
    uint32_t jobs[MOST_HEADS];
    size_t count;
};

struct judge {
    struct occupancy occupancy;
    uint8_t *reasons;        /* by name: the cause that a Reason names */
    size_t *next_outage;     /* by node: the first that has not ended */
    struct numbering queues; /* of cluster and partition */
    ARRAY(struct heads) heads;
    struct {
        uint64_t key;
        enum room room;
    } rooms[CACHED_ROOMS]; /* a queue holds many jobs of one shape */
};

static enum wait_cause cause_named(const char *reason)
{
    if (patterns_match("ReqNodeNotAvail*,Reservation*,Resv*,PartitionDown,PartitionInactive,"
                       "NodeDown,Nodes required*",
                       reason))
        return CAUSE_OUTAGE;
    /* An array's own throttle ends before its task is eligible. */
    return patterns_match("QOS*,Assoc*,Max*,Licenses,Partition*Limit", reason) ? CAUSE_LIMIT
                                                                               : CAUSE_UNKNOWN;
}

static bool is_down(struct judge *judge, uint32_t index)
{
    const struct node *node = &judge->occupancy.machine->nodes[index];
    size_t *next = &judge->next_outage[index];
    while (*next < node->outages.count && node->outages.items[*next].to <= judge->occupancy.now)
        ++*next;
    return *next < node->outages.count && node->outages.items[*next].from <= judge->occupancy.now;
}

/* A job that was given one type while another stood free has most likely asked for it. */
static bool has_gpu_type(const struct node *node, const char *type)
{
    if (!*type || strchr(type, '+') || !node->described || !node->described->gpu_kinds[0].type)
        return true;
    for (int i = 0; i < GPU_KINDS_PER_NODE && node->described->gpu_kinds[i].type; i++)
        if (!*node->described->gpu_kinds[i].type ||
            !strcmp(node->described->gpu_kinds[i].type, type))
            return true;
    return false;
}

static bool is_full(struct amounts need, struct amounts spare, struct amounts capacity)
{
    for (int i = 0; i < RESOURCE_JOBS; i++)
        if (need.of[i] > 0 && spare.of[i] <= full_below * capacity.of[i] && capacity.of[i] > 0)
            return true;
    return false;
}

static enum room room_on_nodes(struct judge *judge, const struct job *job, struct index_list nodes)
{
    const struct occupancy *occupancy = &judge->occupancy;
    struct amounts need = job_amounts(job), spare = {{0}}, capacity = {{0}};
    double wanted = greater(job->nodes, 1), fitting = 0, down = 0;
    for (size_t i = 0; i < nodes.count; i++) {
        const struct node *node = &occupancy->machine->nodes[nodes.items[i]];
        const double size[] = {node->cpus, node->gpus, node->mem_bytes};
        bool fits = need.of[RESOURCE_GPUS] == 0 ||
                    has_gpu_type(node, dataset_name(occupancy->data, job->gpu_type));
        fits &= !job->constraints || !node->described ||
                features_satisfy(node->described->features,
                                 dataset_name(occupancy->data, job->constraints));
        bool in_service = !is_down(judge, nodes.items[i]);
        for (int k = 0; k < RESOURCE_JOBS; k++) {
            double left = size[k] - occupancy->on_node[nodes.items[i]].of[k];
            fits &= need.of[k] == 0 || !(left + 0.5 < floor(need.of[k] / wanted));
            spare.of[k] += in_service ? greater(left, 0) : 0;
            capacity.of[k] += in_service ? or_else(size[k], 0) : 0;
        }
        *(in_service ? &fitting : &down) += fits;
        if (fitting >= wanted)
            return ROOM_FITS;
    }
    return fitting + down >= wanted         ? ROOM_DOWN
           : is_full(need, spare, capacity) ? ROOM_FULL
                                            : ROOM_NO_FIT;
}

/* Without node lists, a partition's and a cluster's sizes are the most they held in these weeks. */
static enum room room_in_pool(const struct occupancy *occupancy, size_t index)
{
    enum { WEEKS_AROUND = 2 };
    double need = occupancy->data->jobs[index].cpus;
    enum room room = known(need) ? ROOM_FITS : ROOM_UNKNOWN;
    for (enum ledger ledger = LEDGER_CLUSTER; ledger <= LEDGER_PARTITION && room != ROOM_FULL;
         ledger++) {
        double size = occupancy_peak(occupancy, index, ledger, WEEKS_AROUND).of[RESOURCE_CPUS];
        double spare = size - occupancy_held(occupancy, index, ledger).of[RESOURCE_CPUS];
        if (size == 0)
            return ROOM_UNKNOWN;
        if (need > spare)
            room = spare <= full_below * size ? ROOM_FULL : ROOM_NO_FIT;
    }
    return room;
}

static enum room room_for(struct judge *judge, size_t index)
{
    const struct occupancy *occupancy = &judge->occupancy;
    const struct job *job = &occupancy->data->jobs[index];
    struct index_list nodes = machine_partition_nodes(occupancy->machine, job->partition);
    uint64_t key = key_mix(key_pair(job->partition, job->gpu_type),
                           (double)(occupancy->started + occupancy->stopped));
    key = key_mix(key_mix(key_mix(key, floor(occupancy->now / MINUTE_S)), job->cpus), job->nodes);
    key = key_mix(key_mix(key_mix(key, job->gpus), job->mem_bytes), job->cluster);
    key = key_mix(key, job->constraints);
    size_t slot = key % CACHED_ROOMS;
    if (judge->rooms[slot].key != key) {
        judge->rooms[slot].key = key;
        judge->rooms[slot].room =
            nodes.count ? room_on_nodes(judge, job, nodes) : room_in_pool(occupancy, index);
    }
    return judge->rooms[slot].room;
}

/* Without those that have started. */
static struct heads *heads_for(struct judge *judge, const struct job *job)
{
    uint32_t queue = numbering_add(&judge->queues, key_pair(job->cluster, job->partition));
    if (queue == judge->heads.count)
        PUSH(judge->heads, (struct heads){.count = 0});
    struct heads *heads = &judge->heads.items[queue];
    for (size_t i = heads->count; i--;)
        if (judge->occupancy.data->jobs[heads->jobs[i]].start <= judge->occupancy.now)
            heads->jobs[i] = heads->jobs[--heads->count];
    return heads;
}

static void note_head(struct judge *judge, size_t index)
{
    const struct job *jobs = judge->occupancy.data->jobs;
    struct heads *heads = heads_for(judge, &jobs[index]);
    size_t newest = 0;
    for (size_t i = 0; i < heads->count; i++) {
        if (heads->jobs[i] == index)
            return;
        newest =
            job_ready(&jobs[heads->jobs[i]]) > job_ready(&jobs[heads->jobs[newest]]) ? i : newest;
    }
    if (heads->count < MOST_HEADS)
        heads->jobs[heads->count++] = (uint32_t)index;
    else if (job_ready(&jobs[index]) < job_ready(&jobs[heads->jobs[newest]]))
        heads->jobs[newest] = (uint32_t)index;
}

/* Whether the free room was being kept for an earlier job. That one still did not fit, started no
 * later than this one, and needed the room before this one's time limit would have run out. Later
 * jobs do not count: a job that waits for a dependency would always find one. */
static bool is_kept_out(struct judge *judge, size_t index)
{
    const struct job *jobs = judge->occupancy.data->jobs, *job = &jobs[index];
    const struct heads *heads = heads_for(judge, job);
    double until = judge->occupancy.now + or_else(job->timelimit_s, INFINITY);
    for (size_t i = 0; i < heads->count; i++) {
        const struct job *head = &jobs[heads->jobs[i]];
        if (job_ready(head) > job_ready(job) || head->start > job_dequeued(job) ||
            head->start >= until)
            continue;
        enum room room = room_for(judge, heads->jobs[i]);
        if (room == ROOM_FULL || room == ROOM_NO_FIT)
            return true;
    }
    return false;
}

/* Whether starting the job would have taken its user past the most that they held all week. */
static bool at_own_ceiling(const struct occupancy *occupancy, size_t index)
{
    const struct job *job = &occupancy->data->jobs[index];
    struct amounts need = job_amounts(job), held = occupancy_held(occupancy, index, LEDGER_USER);
    struct amounts peak = occupancy_peak(occupancy, index, LEDGER_USER, 0);
    bool over = false;
    for (int i = 0; i < RESOURCE_COUNT; i++)
        over |= i != RESOURCE_MEM && held.of[i] > 0 && need.of[i] <= peak.of[i] &&
                held.of[i] + need.of[i] > peak.of[i];
    return over && job->user;
}

static enum wait_cause judge_slice(struct judge *judge, size_t index)
{
    /* Shorter waits beside free nodes are the scheduler's own cycle. */
    const double lasting_s = 10 * MINUTE_S;
    const struct occupancy *occupancy = &judge->occupancy;
    const struct job *job = &occupancy->data->jobs[index];
    enum wait_cause named = judge->reasons[job->reason];
    enum room room = room_for(judge, index);
    bool lasting = job_dequeued(job) - job_ready(job) >= lasting_s;
    if (named == CAUSE_LIMIT && at_own_ceiling(occupancy, index))
        return CAUSE_LIMIT;
    if (room == ROOM_DOWN)
        return CAUSE_OUTAGE;
    if (room == ROOM_FULL || room == ROOM_NO_FIT) {
        if (job_ran(job))
            note_head(judge, index);
        return room == ROOM_FULL ? CAUSE_FULL : CAUSE_NO_FIT;
    }
    if (named != CAUSE_UNKNOWN || room == ROOM_UNKNOWN)
        return named;
    if (lasting && occupancy_held(occupancy, index, LEDGER_CLUSTER).of[RESOURCE_JOBS] == 0)
        return CAUSE_OUTAGE;
    /* Where the log has reasons, Slurm would have named a limit. */
    if (lasting && !dataset_has(occupancy->data, HAS(REASON)) && at_own_ceiling(occupancy, index))
        return CAUSE_LIMIT;
    return is_kept_out(judge, index) ? CAUSE_NO_FIT : CAUSE_UNKNOWN;
}

/* Slices of ten minutes, or longer where that would make too many. */
static size_t cut_slices(const struct dataset *data, uint32_t *first_slice)
{
    double all_s = 0;
    uint32_t count = 0;
    for (size_t i = 0; i < data->count; i++)
        all_s += greater(job_dequeued(&data->jobs[i]) - job_ready(&data->jobs[i]), 0);
    double slice_s = greater(all_s / SLICE_BUDGET, 10 * MINUTE_S);
    for (size_t i = 0; i < data->count; i++) {
        double queued_s = greater(job_dequeued(&data->jobs[i]) - job_ready(&data->jobs[i]), 0);
        first_slice[i] = count;
        count += (uint32_t)lesser(ceil(queued_s / slice_s), MOST_SLICES);
    }
    return first_slice[data->count] = count;
}

static void *find_causes(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct wait_causes *result = xmalloc(1, sizeof(*result));
    struct judge *judge = xcalloc(1, sizeof(*judge));
    uint32_t *first = result->first_slice = xmalloc(data->count + 1, sizeof(uint32_t));
    size_t count = cut_slices(data, first);
    double *middles = xcalloc(count, sizeof(*middles));
    uint32_t *owners = xcalloc(count, sizeof(*owners));
    judge->reasons = xcalloc(names_limit(&data->names), 1);
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        if (!judge->reasons[job->reason])
            judge->reasons[job->reason] = (uint8_t)cause_named(dataset_name(data, job->reason));
        for (uint32_t slice = first[i]; slice < first[i + 1]; slice++) {
            middles[slice] = job_ready(job) + (job_dequeued(job) - job_ready(job)) *
                                                  (slice - first[i] + 0.5) /
                                                  (first[i + 1] - first[i]);
            owners[slice] = (uint32_t)i;
        }
    }
    uint32_t *order = order_by(middles, count);
    result->causes = xmalloc(count, 1);
    occupancy_init(&judge->occupancy, data);
    judge->next_outage = xcalloc(judge->occupancy.machine->count, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        occupancy_advance(&judge->occupancy, middles[order[i]]);
        result->causes[order[i]] = (uint8_t)judge_slice(judge, owners[order[i]]);
    }
    occupancy_release(&judge->occupancy);
    numbering_release(&judge->queues);
    free(judge->heads.items);
    free(judge->next_outage);
    free(judge->reasons);
    free(judge);
    free(order);
    free(owners);
    free(middles);
    return result;
}

static void free_causes(void *result)
{
    struct wait_causes *causes = result;
    free(causes->first_slice);
    free(causes->causes);
    free(causes);
}

const struct wait_causes *wait_causes_of(const struct dataset *data)
{
    static const struct derivation derivation = {find_causes, free_causes};
    return dataset_derived(data, &derivation, 0, NULL);
}

void wait_causes_add(const struct wait_causes *causes, const struct dataset *data,
                     const struct job *job, double from, double to, double seconds[CAUSE_COUNT])
{
    const uint32_t *first = &causes->first_slice[job_index(data, job)];
    double ready = job_ready(job), slice_s = ratio(job_dequeued(job) - ready, first[1] - first[0]);
    if (!known(job_dequeued(job)) || !known(ready))
        return;
    /* One that left the queue with no eligible time, in a log that has them, was held throughout.
     */
    bool never_eligible =
        !job_ran(job) && !known(job->eligible) && dataset_has(data, HAS(ELIGIBLE));
    if (known(job->submit))
        seconds[CAUSE_HELD] += overlap(
            job->submit, never_eligible ? job->stop : lesser(ready, job_dequeued(job)), from, to);
    for (uint32_t i = 0; !never_eligible && i < first[1] - first[0]; i++)
        seconds[causes->causes[first[0] + i]] +=
            overlap(ready + i * slice_s, ready + (i + 1) * slice_s, from, to);
}
