/* The log is sampled at regular ticks, at each of which every user's oldest waiting job is checked.
 * Waiting at their weekly peak beside free resources is evidence of a cap on that user. Waiting far
 * below it is evidence that the capacity which stood unused that day was out of service. */
#include "cluster/infer/infer.h"
#include "cluster/occupancy.h"

/* A user is well under any cap while the job would leave them below this share of their peak. */
#define WELL_UNDER 0.75
/* A pool may already be full, by fragmentation, at this share of its size. */
#define NEARLY_FULL 0.9
/* A cap must explain this share of the ticks at which its user waited beside free resources. */
#define EXPLAINED_SHARE 0.5
/* A cap on GPUs or jobs is preferred to one on CPUs only if it explains this many times as much. */
#define CLEARLY_MORE 1.1

/* Counts of ticks, for one user in one partition in one week. */
struct evidence {
    float at_cpu_peak;            /* the job would have taken them above their peak of CPUs */
    float had_room;               /* the job would have fitted */
    float capped[RESOURCE_COUNT]; /* it would have fitted, but taken them above that peak */
};

/* One pool on one day; or, where nodes are known, one partition. */
struct day {
    float peak, mean;   /* of what was in use */
    float short_ticks;  /* at which a user who was well under any cap waited for it */
    uint32_t last_tick; /* of those */
    uint32_t request;   /* that most of them waited for, by Boyer and Moore's majority vote */
    int32_t votes;
};

struct sampler {
    struct cluster *cluster;
    struct occupancy occupancy;
    struct index_list jobs; /* that started, in the order in which they became eligible */
    double first, tick_s;
    uint32_t tick, ticks;
    size_t day_count;
    struct day *days;                /* by pool or partition, then day */
    ARRAY(struct evidence) evidence; /* parallel to the occupancy's weekly peaks */
};

static struct day *day_of(const struct sampler *sampler, uint32_t unit, double time)
{
    double day = greater(time - sampler->cluster->week_origin, 0) / DAY_S;
    return &sampler
                ->days[unit * sampler->day_count + (size_t)lesser(day, sampler->day_count - 1.0)];
}

static void note_daily_peak(struct sampler *sampler, uint32_t pool, double time)
{
    struct day *day = day_of(sampler, pool, time);
    day->peak = (float)greater(day->peak, sampler->occupancy.in_pool[pool]);
}

static void measure_days(struct sampler *sampler)
{
    const struct cluster *cluster = sampler->cluster;
    for (uint32_t tick = 1; tick <= sampler->ticks + 1; tick++) {
        double now = tick > sampler->ticks ? INFINITY : sampler->first + tick * sampler->tick_s;
        for (const struct job_event *event; (event = occupancy_step(&sampler->occupancy, now));) {
            const uint32_t *pools = cluster_job_partition(cluster, event->job)->pools;
            for (int kind = 0; kind < POOL_KINDS && event->sign > 0; kind++)
                if (pools[kind] != NO_INDEX)
                    note_daily_peak(sampler, pools[kind], event->time);
        }
        for (uint32_t pool = 0; pool < cluster->pools.count && isfinite(now); pool++) {
            day_of(sampler, pool, now)->mean +=
                (float)(sampler->occupancy.in_pool[pool] * sampler->tick_s / DAY_S);
            if (fmod(now - cluster->week_origin, DAY_S) < sampler->tick_s)
                note_daily_peak(sampler, pool, now);
        }
    }
    occupancy_rewind(&sampler->occupancy);
}

/* Whether the request surely fitted a pool: well within its size, or within that day's peak. */
static bool pool_had_room(const struct sampler *sampler, const struct job_request *request,
                          enum pool_kind kind)
{
    const struct cluster *cluster = sampler->cluster;
    uint32_t pool = cluster->partitions.items[request->partition].pools[kind];
    return pool == NO_INDEX || !(request_draws(request, kind) > 0) ||
           sampler->occupancy.in_pool[pool] + request_draws(request, kind) <=
               greater(NEARLY_FULL * cluster->pools.items[pool].size,
                       day_of(sampler, pool, sampler->occupancy.now)->peak);
}

/* Without node lists, only a partition with many CPUs to spare surely had room. */
static bool nodes_had_room(struct sampler *sampler, uint32_t job)
{
    const struct job_request *request = occupancy_request(&sampler->occupancy, job);
    const struct partition *partition = &sampler->cluster->partitions.items[request->partition];
    if (sampler->occupancy.on_node)
        return occupancy_room(&sampler->occupancy, job) == ROOM_FITS;
    return !(request->amount.gpus > 0) &&
           sampler->occupancy.in_partition[request->partition] + request->amount.cpus <=
               NEARLY_FULL * partition_cpus(sampler->cluster, partition);
}

static void note_shortage(struct sampler *sampler, uint32_t unit, uint32_t job)
{
    struct day *day = day_of(sampler, unit, sampler->occupancy.now);
    uint32_t request = sampler->occupancy.set->request_of_job[job];
    day->short_ticks += day->last_tick != sampler->tick;
    day->last_tick = sampler->tick;
    day->request = day->votes ? day->request : request;
    day->votes += day->request == request ? 1 : -1;
}

static void check_waiting_job(struct sampler *sampler, uint32_t job)
{
    const struct cluster *cluster = sampler->cluster;
    struct occupancy *occupancy = &sampler->occupancy;
    const struct job_request *request = occupancy_request(occupancy, job);
    const struct association *association = occupancy_association(occupancy, job);
    const struct partition *partition = &cluster->partitions.items[request->partition];
    const union resources *running = &occupancy->totals.by_user[association->partition_counter];
    if (partition_is_closed(cluster, partition, occupancy->now) ||
        occupancy_binding_limit(occupancy, job, NULL) == BASIS_STATED)
        return;
    uint32_t peak = occupancy_weekly_peak(occupancy, job);
    bool fits[POOL_KINDS], may_be_capped = !association->unknown_user && running->jobs > 0;
    for (enum pool_kind kind = 0; kind < POOL_KINDS; kind++)
        fits[kind] = pool_had_room(sampler, request, kind);
    if (!may_be_capped || running->cpus + request->amount.cpus <=
                              WELL_UNDER * occupancy->peaks.items[peak].most.cpus) {
        if (cluster->on_nodes)
            note_shortage(sampler, request->partition, job);
        else if (fits[POOL_GPUS] && (fits[POOL_PARTITION] || fits[POOL_CLUSTER]))
            note_shortage(sampler,
                          partition->pools[fits[POOL_PARTITION] ? POOL_CLUSTER : POOL_PARTITION],
                          job);
    }
    while (sampler->evidence.count <= peak)
        PUSH(sampler->evidence, (struct evidence){0});
    struct evidence *evidence = &sampler->evidence.items[peak];
    evidence->at_cpu_peak +=
        may_be_capped && occupancy_exceeds_peak(occupancy, job, peak, RESOURCE_CPUS);
    if (!may_be_capped ||
        !(cluster->on_nodes ? nodes_had_room(sampler, job)
                            : fits[POOL_CLUSTER] && fits[POOL_PARTITION] && fits[POOL_GPUS]))
        return;
    evidence->had_room++;
    for (enum resource r = 0; r < RESOURCE_COUNT; r++)
        evidence->capped[r] += occupancy_exceeds_peak(occupancy, job, peak, r);
}

static uint32_t user_at(const struct sampler *sampler, size_t position)
{
    return occupancy_association(&sampler->occupancy, sampler->jobs.items[position])
        ->partition_counter;
}

/* Jobs are known here by their positions in `sampler->jobs`. If very many users wait at once, they
 * are checked in turn. */
static void sample_waiting_jobs(struct sampler *sampler)
{
    enum { MOST_USERS = 400 };
    const struct job *all = sampler->cluster->data->jobs;
    const uint32_t *jobs = sampler->jobs.items;
    size_t count = sampler->jobs.count, users = sampler->occupancy.set->counters, arrived = 0,
           turn = 0;
    uint32_t *next_of_user = xmalloc(count, sizeof(uint32_t)),
             *oldest = xmalloc(users, sizeof(uint32_t));
    index_array waiting = {0}; /* the users who have an oldest job */
    memset(oldest, 0xff, users * sizeof(*oldest));
    for (size_t i = count; i--;) {
        next_of_user[i] = oldest[user_at(sampler, i)];
        oldest[user_at(sampler, i)] = (uint32_t)i;
    }
    memset(oldest, 0xff, users * sizeof(*oldest));
    for (sampler->tick = 1; sampler->tick <= sampler->ticks; sampler->tick++) {
        double now = sampler->first + sampler->tick * sampler->tick_s;
        occupancy_advance(&sampler->occupancy, now);
        for (; arrived < count && job_ready(&all[jobs[arrived]]) <= now; arrived++) {
            if (oldest[user_at(sampler, arrived)] == NO_INDEX) {
                oldest[user_at(sampler, arrived)] = (uint32_t)arrived;
                PUSH(waiting, user_at(sampler, arrived));
            }
        }
        turn = waiting.count <= MOST_USERS ? 0 : turn;
        for (size_t left = waiting.count < MOST_USERS ? waiting.count : MOST_USERS; left--;) {
            uint32_t *user = &waiting.items[turn %= waiting.count], at = oldest[*user];
            while (at < arrived && all[jobs[at]].start <= now)
                at = next_of_user[at];
            oldest[*user] = at < arrived ? at : NO_INDEX;
            if (at >= arrived) {
                memmove(user, user + 1, (--waiting.count - turn) * sizeof(*user));
                continue;
            }
            turn++;
            /* Any scheduler takes a moment to start a job. */
            if (now - job_ready(&all[jobs[at]]) >= lesser(sampler->tick_s * 4, MINUTE_S))
                check_waiting_job(sampler, jobs[at]);
        }
    }
    free(waiting.items);
    free(oldest);
    free(next_of_user);
}

/* The cap that a user's week shows. It is soft unless the evidence covers an hour, or in a short
 * log a fiftieth of the ticks. */
static struct cap cap_shown(const struct sampler *sampler, const struct weekly_peak *peak,
                            const struct evidence *evidence)
{
    static const enum resource less_likely[] = {RESOURCE_GPUS, RESOURCE_JOBS};
    enum resource best = RESOURCE_CPUS;
    for (size_t i = 0; i < COUNT_OF(less_likely); i++)
        if (evidence->capped[less_likely[i]] > CLEARLY_MORE * evidence->capped[best])
            best = less_likely[i];
    double least = greater(4, lesser(HOUR_S / sampler->tick_s, 0.02 * (sampler->ticks + 1)));
    bool soft =
        sampler->cluster->partitions.items[peak->partition].limits_replaced[SCOPE_USER] >> best &
            1 ||
        evidence->capped[best] < greater(least, EXPLAINED_SHARE * evidence->had_room);
    best = soft ? RESOURCE_CPUS : best;
    return (struct cap){peak->partition, peak->user, peak->week, best, peak->most.of[best], soft};
}

/* If nobody in the partition went above a capped user that week, the cap holds for every user. */
static void add_caps(struct sampler *sampler)
{
    const struct occupancy *occupancy = &sampler->occupancy;
    struct numbering numbers = {0};
    struct partition_week {
        union resources most; /* of any user */
        bool capped;          /* for every user */
        enum resource resource;
    } *weeks = xcalloc(occupancy->peaks.count, sizeof(*weeks));
    EACH (peak, occupancy->peaks) {
        struct partition_week *week =
            &weeks[numbering_add(&numbers, key_pair(peak->partition, peak->week))];
        for (int r = 0; r < RESOURCE_COUNT; r++)
            week->most.of[r] = greater(week->most.of[r], peak->most.of[r]);
    }
    for (size_t i = 0; i < sampler->evidence.count; i++) {
        struct cap cap =
            cap_shown(sampler, &occupancy->peaks.items[i], &sampler->evidence.items[i]);
        struct partition_week *week =
            &weeks[numbering_find(&numbers, key_pair(cap.partition, cap.week))];
        bool highest = !cap.soft && cap.most >= week->most.of[cap.resource];
        if (cap.soft ? sampler->evidence.items[i].at_cpu_peak < 1
                     : highest && week->capped && week->resource == cap.resource)
            continue;
        if (highest && !week->capped) {
            week->capped = true;
            week->resource = cap.resource;
            cap.user = NO_INDEX;
        }
        PUSH(sampler->cluster->caps, cap);
    }
    numbering_release(&numbers);
    free(weeks);
}

/* Whether, for half of the day, someone waited who was well under any cap. */
static bool was_short(const struct sampler *sampler, const struct day *day, double from)
{
    return day->short_ticks * sampler->tick_s >= DAY_S / 2 &&
           from >= sampler->cluster->data->complete_from;
}

/* On such a day, a pool shrinks to the day's peak. A day that ran nearly full is noted as well. */
static void add_pool_outages(struct sampler *sampler)
{
    struct cluster *cluster = sampler->cluster;
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++) {
        for (size_t d = 0; d < sampler->day_count; d++) {
            double from = cluster->week_origin + (double)d * DAY_S,
                   size = cluster->pools.items[pool].size;
            const struct day *day = day_of(sampler, pool, from);
            double left = was_short(sampler, day, from) ? lesser(day->peak, size) : size;
            double in_use = (day->mean + day->peak) / 2.0;
            if (left < size || in_use >= NEARLY_FULL * size)
                PUSH(cluster->outages,
                     (struct outage){from, from + DAY_S, pool, BASIS_INFERRED,
                                     .share = (float)(1 - left / size), (float)(in_use / size)});
        }
    }
}

/* On such a day, a node is out if it ran nothing although it could have served the waiting jobs. */
static void add_node_outages(struct sampler *sampler, uint32_t index, const index_array *partitions)
{
    struct cluster *cluster = sampler->cluster;
    const struct node *node = &cluster->nodes.items[index];
    const struct job *jobs = cluster->data->jobs;
    double busy_to = -INFINITY;
    size_t next = 0, first_own = cluster->outages.count;
    for (size_t d = 0; d < sampler->day_count; d++) {
        double from = cluster->week_origin + (double)d * DAY_S, to = from + DAY_S;
        for (; next < node->jobs.count && jobs[node->jobs.items[next]].start < to; next++)
            busy_to = greater(busy_to, jobs[node->jobs.items[next]].stop);
        if (busy_to > from || to <= node->present.from || from >= node->present.to)
            continue;
        bool out = false;
        EACH (partition, *partitions) {
            const struct day *day = day_of(sampler, *partition, from);
            out = out || (was_short(sampler, day, from) &&
                          node_can_serve(cluster, node,
                                         &sampler->occupancy.set->requests.items[day->request]));
        }
        size_t count = cluster->outages.count;
        if (out && count > first_own && cluster->outages.items[count - 1].to == from)
            cluster->outages.items[count - 1].to = to;
        else if (out)
            PUSH(cluster->outages, (struct outage){from, to, index, BASIS_INFERRED, .share = 1});
    }
}

static void add_outages(struct sampler *sampler)
{
    const struct cluster *cluster = sampler->cluster;
    add_pool_outages(sampler);
    /* With the events and the limits stated, an idle node has no hidden cause to stand in for. */
    if (!sampler->occupancy.on_node ||
        (cluster->has_events && cluster->limits_basis == BASIS_STATED))
        return;
    index_array *partitions = xcalloc(cluster->nodes.count, sizeof(*partitions));
    EACH (partition, cluster->partitions)
        EACH (node, partition->nodes)
            PUSH(partitions[*node], partition->original);
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        add_node_outages(sampler, i, &partitions[i]);
        free(partitions[i].items);
    }
    free(partitions);
}

void infer_caps_and_outages(struct cluster *cluster)
{
    enum { FEWEST_TICKS = 5000, MOST_TICKS = 500000, USUAL_TICK_MINUTES = 15 };
    const struct dataset *data = cluster->data;
    struct sampler sampler = {cluster, .jobs = INDEX_LIST(request_set_of(cluster)->started)};
    sampler.first = job_ready(&data->jobs[sampler.jobs.items[0]]);
    double span_s = greater(data->last - sampler.first, 1);
    sampler.tick_s = greater(lesser(span_s / FEWEST_TICKS, USUAL_TICK_MINUTES * MINUTE_S),
                             greater(span_s / MOST_TICKS, 1));
    while (sampler.first + (sampler.ticks + 1) * sampler.tick_s < data->last)
        sampler.ticks++;
    sampler.day_count = (size_t)(greater(data->last - cluster->week_origin, 0) / DAY_S) + 1;
    sampler.days = xcalloc((cluster->on_nodes ? cluster->partitions.count : cluster->pools.count) *
                               sampler.day_count,
                           sizeof(struct day));
    occupancy_init(&sampler.occupancy, cluster);
    if (!cluster->on_nodes)
        measure_days(&sampler);
    sample_waiting_jobs(&sampler);
    add_caps(&sampler);
    infer_lasting_caps(cluster, &sampler.occupancy);
    add_outages(&sampler);
    occupancy_release(&sampler.occupancy);
    free(sampler.evidence.items);
    free(sampler.days);
}
