/* Two sweeps over the recorded past. The first finds each week's and day's peaks. The second looks
 * at each user's oldest waiting job at regular ticks, and asks what held it back. */
#include "model/replay/infer.h"
#include "model/replay/ledger.h"

/* A user is well under their cap while the job would leave them below this part of their peak. */
#define WELL_UNDER 0.75
/* A pool may be full at this part of its size. */
#define NEARLY_FULL 0.9

/* One user in one queue in one week. */
struct tally {
    uint32_t queue, counter, week;
    float peak[RESOURCE_COUNT];
    float roomy;                 /* ticks at which they waited although there was room */
    float at_peak;               /* ticks at which the job would have passed their peak of CPUs */
    float bound[RESOURCE_COUNT]; /* roomy ticks at which it would have passed that peak */
};

/* One pool, or one queue, on one day. */
struct day {
    float peak, mean;
    float pressed;  /* ticks at which someone well under their cap waited for it */
    uint32_t tick;  /* the last of those, plus one */
    uint32_t shape; /* of what most of them waited for, by a running vote */
    int32_t votes;
};

struct load {
    double cpus, gpus, mem_bytes;
};

struct survey {
    struct plan *plan;
    const struct machine *machine; /* null on pools */
    struct ledger ledger;          /* for the limits that are stated */
    double *starts, *ends;
    uint32_t *by_start, *by_end, *next_of_user;
    size_t arrived, started, ended;
    bool judging; /* the second sweep */
    double tick_s;
    uint32_t tick;
    size_t day_count;
    struct day *days; /* for each pool, or for each queue */
    struct numbering tally_numbers;
    ARRAY(struct tally) tallies;
    double (*running)[RESOURCE_COUNT]; /* by counter */
    double *used;                      /* by pool, or by queue */
    struct load *loads;                /* by host */
    uint32_t *oldest;                  /* by counter, its first task that has not started */
    index_array waiting;               /* counters that have one */
};

static uint32_t user_of(const struct plan *plan, const struct task *task)
{
    return plan->owners.items[task->owner].in_queue[SCOPE_USER];
}

static struct day *day_of(const struct survey *survey, uint32_t unit, double time)
{
    double day = lesser(greater(time - survey->plan->origin, 0) / DAY_S, survey->day_count - 1.0);
    return &survey->days[unit * survey->day_count + (size_t)day];
}

/* The user's tally for the week, with their peak raised to what they run now. */
static struct tally *tally_of(struct survey *survey, const struct task *task, double time)
{
    const struct plan *plan = survey->plan;
    uint32_t user = user_of(plan, task), week = plan_week(plan, greater(time, plan->origin));
    uint32_t at = numbering_add(&survey->tally_numbers, key_pair(user, week));
    if (at == survey->tallies.count)
        PUSH(survey->tallies,
             (struct tally){.queue = plan->shapes.items[task->shape].queue, user, week});
    struct tally *tally = &survey->tallies.items[at];
    for (int r = 0; r < RESOURCE_COUNT; r++)
        tally->peak[r] = (float)greater(tally->peak[r], survey->running[user][r]);
    return tally;
}

static void note_peak(struct survey *survey, uint32_t unit, double time)
{
    struct day *day = day_of(survey, unit, time);
    day->peak = (float)greater(day->peak, survey->used[unit]);
}

static void book(struct survey *survey, uint32_t index, double time, int sign)
{
    const struct plan *plan = survey->plan;
    const struct task *task = &plan->tasks.items[index];
    const struct shape *shape = &plan->shapes.items[task->shape];
    if (!(task->run_s > 0))
        return;
    if (sign < 0 && !survey->judging)
        tally_of(survey, task, time - 1);
    for (int r = 0; r < RESOURCE_COUNT; r++)
        survey->running[user_of(plan, task)][r] += sign * shape_amount(shape, r);
    if (sign > 0 && !survey->judging)
        tally_of(survey, task, time);
    for (int k = 0; k < (survey->machine ? 1 : POOLS_PER_QUEUE); k++) {
        uint32_t unit = survey->machine ? shape->queue : plan->queues.items[shape->queue].pools[k];
        if (unit == NO_INDEX)
            continue;
        survey->used[unit] += sign * shape_draws(shape, k);
        if (sign > 0 && !survey->judging)
            note_peak(survey, unit, time);
    }
    if (survey->judging && survey->ledger.has_limits)
        ledger_book(&survey->ledger, task, time, sign);
    if (!survey->machine || !survey->judging)
        return;
    struct index_list nodes = machine_job_nodes(survey->machine, task->job);
    for (size_t i = 0; i < nodes.count; i++) {
        struct load *load = &survey->loads[nodes.items[i]];
        double part = sign / (double)nodes.count;
        *load = (struct load){load->cpus + part * shape->cpus, load->gpus + part * shape->gpus,
                              load->mem_bytes + part * shape->mem_bytes};
    }
}

static void advance(struct survey *survey, double now)
{
    const struct plan *plan = survey->plan;
    size_t count = plan->tasks.count;
    for (; survey->judging && survey->arrived < count &&
           plan->tasks.items[survey->arrived].ready <= now;
         survey->arrived++) {
        uint32_t user = user_of(plan, &plan->tasks.items[survey->arrived]);
        if (survey->oldest[user] == NO_INDEX) {
            survey->oldest[user] = (uint32_t)survey->arrived;
            PUSH(survey->waiting, user);
        }
    }
    for (;;) {
        double start =
            survey->started < count ? survey->starts[survey->by_start[survey->started]] : INFINITY;
        double end = survey->ended < count ? survey->ends[survey->by_end[survey->ended]] : INFINITY;
        if (lesser(start, end) > now)
            return;
        if (end <= start)
            book(survey, survey->by_end[survey->ended++], end, -1);
        else
            book(survey, survey->by_start[survey->started++], start, 1);
    }
}

static bool nodes_had_room(const struct survey *survey, const struct shape *shape, double now)
{
    const struct plan *plan = survey->plan;
    const struct queue *queue = &plan->queues.items[shape->queue];
    double cpus = 0, slack = 1e-3;
    if (!dataset_has(plan->data, HAS(NODE_LIST)))
        return !(shape->gpus > 0) &&
               survey->used[shape->queue] + shape->cpus <= NEARLY_FULL * queue_cpus(plan, queue);
    for (size_t i = 0; i < queue->hosts.count && cpus < shape->cpus; i++) {
        const struct load *load = &survey->loads[queue->hosts.items[i]];
        const struct host *whole = &plan->hosts.items[queue->hosts.items[i]];
        const struct node *node = &survey->machine->nodes[whole->node];
        if (load->cpus + 1 > whole->cpus + slack || (queue->exclusive && load->cpus > slack) ||
            whole->added || (node->inferred && !(now >= node->first_job && now < node->last_job)) ||
            node_down_s(node, now, now + 1) > 0)
            continue;
        struct host rest = *whole;
        rest.cpus = floor(rest.cpus - load->cpus + slack);
        rest.mem_bytes -= floor(load->mem_bytes);
        rest.gpus[0].count -= round(load->gpus);
        cpus += host_takes(plan, &rest, shape);
    }
    return cpus >= shape->cpus;
}

/* Whether the job fitted beside what ran: well within the pool, or within that day's peak. */
static bool pool_had_room(const struct survey *survey, const struct shape *shape, int kind,
                          double now)
{
    uint32_t pool = survey->plan->queues.items[shape->queue].pools[kind];
    return pool == NO_INDEX || !(shape_draws(shape, kind) > 0) ||
           survey->used[pool] + shape_draws(shape, kind) <=
               greater(NEARLY_FULL * survey->plan->pools.items[pool].size,
                       day_of(survey, pool, now)->peak);
}

static void press(struct survey *survey, uint32_t unit, const struct task *task, double now)
{
    struct day *day = day_of(survey, unit, now);
    day->pressed += day->tick != survey->tick;
    day->tick = survey->tick;
    day->shape = day->votes ? day->shape : task->shape;
    day->votes += day->shape == task->shape ? 1 : -1;
}

static void judge(struct survey *survey, const struct task *task, double now)
{
    const struct plan *plan = survey->plan;
    const struct shape *shape = &plan->shapes.items[task->shape];
    const struct queue *queue = &plan->queues.items[shape->queue];
    const double *running = survey->running[user_of(plan, task)];
    if (queue_is_closed(plan, queue, now) || !ledger_allows(&survey->ledger, task, now))
        return;
    struct tally *tally = tally_of(survey, task, now);
    bool nameless = plan->owners.items[task->owner].nameless;
    bool fits[POOLS_PER_QUEUE] = {true, true, true};
    for (int k = 0; !survey->machine && k < POOLS_PER_QUEUE; k++)
        fits[k] = pool_had_room(survey, shape, k, now);
    bool under = nameless || !(running[RESOURCE_JOBS] > 0) ||
                 running[RESOURCE_CPUS] + shape->cpus <= WELL_UNDER * tally->peak[RESOURCE_CPUS];
    if (under && survey->machine)
        press(survey, shape->queue, task, now);
    else if (under && fits[POOL_GPUS] && fits[POOL_OWN])
        press(survey, queue->pools[POOL_CLUSTER], task, now);
    if (under && !survey->machine && queue->pools[POOL_OWN] != NO_INDEX && fits[POOL_GPUS] &&
        fits[POOL_CLUSTER] && !fits[POOL_OWN])
        press(survey, queue->pools[POOL_OWN], task, now);
    if (nameless || !(running[RESOURCE_JOBS] > 0))
        return;
    tally->at_peak += running[RESOURCE_CPUS] + shape->cpus > tally->peak[RESOURCE_CPUS];
    if (!(fits[0] && fits[1] && fits[2]) ||
        (survey->machine && !nodes_had_room(survey, shape, now)))
        return;
    tally->roomy++;
    for (int r = 0; r < RESOURCE_COUNT; r++)
        tally->bound[r] += running[r] + shape_amount(shape, r) > tally->peak[r];
}

static void look(struct survey *survey, double now)
{
    const struct plan *plan = survey->plan;
    size_t kept = 0;
    for (size_t i = 0; i < survey->waiting.count; i++) {
        uint32_t user = survey->waiting.items[i], *oldest = &survey->oldest[user];
        while (*oldest < survey->arrived && survey->starts[*oldest] <= now)
            *oldest = survey->next_of_user[*oldest];
        if (*oldest >= survey->arrived) {
            *oldest = NO_INDEX;
            continue;
        }
        survey->waiting.items[kept++] = user;
        /* Any scheduler takes a moment to start a job. */
        if (now - plan->tasks.items[*oldest].ready >= lesser(survey->tick_s * 4, MINUTE_S))
            judge(survey, &plan->tasks.items[*oldest], now);
    }
    survey->waiting.count = kept;
}

static void sweep(struct survey *survey, size_t units)
{
    const struct plan *plan = survey->plan;
    survey->started = survey->ended = 0;
    double first = plan->tasks.items[0].ready, last = plan->data->last;
    for (survey->tick = 1; first + survey->tick * survey->tick_s < last; survey->tick++) {
        double now = first + survey->tick * survey->tick_s;
        advance(survey, now);
        for (uint32_t unit = 0; !survey->judging && unit < plan->pools.count; unit++)
            day_of(survey, unit, now)->mean += (float)(survey->used[unit] * survey->tick_s / DAY_S);
        if (survey->judging)
            look(survey, now);
        else if (fmod(now - plan->origin, DAY_S) < survey->tick_s)
            for (uint32_t unit = 0; unit < units; unit++)
                note_peak(survey, unit, now);
    }
    advance(survey, 2 * LAST_INSTANT);
}

/* The resource whose peak explains most of a user's needless waiting, or -1. */
static int capped_by(const struct survey *survey, const struct tally *tally)
{
    static const int by_likelihood[] = {RESOURCE_CPUS, RESOURCE_GPUS, RESOURCE_JOBS};
    int best = RESOURCE_CPUS;
    for (size_t i = 1; i < COUNT_OF(by_likelihood); i++)
        best = tally->bound[by_likelihood[i]] > 1.1 * tally->bound[best] ? by_likelihood[i] : best;
    double least = greater(4, lesser(HOUR_S / survey->tick_s, 0.02 * survey->tick));
    bool stated = survey->plan->queues.items[tally->queue].caps_lifted >> best & 1;
    return !stated && tally->bound[best] >= greater(least, 0.5 * tally->roomy) ? best : -1;
}

/* One queue in one week. */
struct week {
    float peak[RESOURCE_COUNT]; /* of any user */
    bool capped;                /* for all users */
    enum resource resource;     /* and on what */
};

/* Where nobody went above a capped user that week, the cap is taken to hold for all. */
static void add_caps(struct survey *survey)
{
    struct plan *plan = survey->plan;
    struct numbering numbers = {0};
    struct week *weeks = xcalloc(survey->tallies.count, sizeof(*weeks));
    for (size_t i = 0; i < survey->tallies.count; i++) {
        const struct tally *tally = &survey->tallies.items[i];
        struct week *week = &weeks[numbering_add(&numbers, key_pair(tally->queue, tally->week))];
        for (int r = 0; r < RESOURCE_COUNT; r++)
            week->peak[r] = (float)greater(week->peak[r], tally->peak[r]);
    }
    for (size_t i = 0; i < survey->tallies.count; i++) {
        const struct tally *tally = &survey->tallies.items[i];
        struct week *week = &weeks[numbering_find(&numbers, key_pair(tally->queue, tally->week))];
        int r = capped_by(survey, tally);
        struct cap cap = {tally->queue, tally->counter, tally->week, r < 0 ? RESOURCE_CPUS : r,
                          .soft = r < 0};
        cap.most = tally->peak[cap.resource];
        bool at_top = !cap.soft && cap.most >= week->peak[r];
        if (cap.soft ? tally->at_peak < 1
                     : at_top && week->capped && week->resource == cap.resource)
            continue;
        if (at_top && !week->capped) {
            week->capped = true;
            week->resource = cap.resource;
            cap.counter = NO_INDEX;
        }
        PUSH(plan->caps, cap);
    }
    numbering_release(&numbers);
    free(weeks);
}

static bool is_pressed(const struct survey *survey, const struct day *day, double from)
{
    return day->pressed * survey->tick_s >= DAY_S / 2 && from >= survey->plan->from;
}

/* A day that ran full proves the pool usable, so that a fitted share cannot starve it. */
static double lower_pools(struct survey *survey)
{
    struct plan *plan = survey->plan;
    double lost_s = 0;
    for (uint32_t pool = 0; pool < plan->pools.count; pool++) {
        for (size_t d = 0; d < survey->day_count; d++) {
            double from = plan->origin + (double)d * DAY_S, size = plan->pools.items[pool].size;
            const struct day *day = day_of(survey, pool, from);
            double peak = is_pressed(survey, day, from) ? lesser(day->peak, size) : size;
            double proven = (day->mean + day->peak) / 2.0;
            if (peak >= size && proven < NEARLY_FULL * size)
                continue;
            PUSH(plan->closures,
                 (struct closure){from, from + DAY_S, pool, .share = (float)(1 - peak / size),
                                  .proven = (float)(proven / size)});
            lost_s += plan->pools.items[pool].kind == POOL_CLUSTER ? (size - peak) * DAY_S : 0;
        }
    }
    return lost_s;
}

/* A node is out for a day on which it ran nothing although jobs that fit it waited. */
static double close_host(struct survey *survey, uint32_t index, const index_array *queues)
{
    struct plan *plan = survey->plan;
    const struct host *host = &plan->hosts.items[index];
    const struct node *node = &survey->machine->nodes[host->node];
    double lost_s = 0, busy_to = -INFINITY;
    size_t next = 0, first_closure = plan->closures.count;
    for (size_t d = 0; d < survey->day_count; d++) {
        double from = plan->origin + (double)d * DAY_S, to = from + DAY_S;
        for (; next < node->jobs.count && plan->data->jobs[node->jobs.items[next]].start < to;
             next++)
            busy_to = greater(busy_to, plan->data->jobs[node->jobs.items[next]].stop);
        bool out = false;
        for (size_t i = 0; i < queues->count && busy_to <= from && !out; i++) {
            const struct day *day = day_of(survey, queues->items[i], from);
            out = is_pressed(survey, day, from) &&
                  host_takes(plan, host, &plan->shapes.items[day->shape]) > 0;
        }
        if (!out)
            continue;
        lost_s += host->cpus * (DAY_S - node_down_s(node, from, to));
        if (plan->closures.count > first_closure &&
            plan->closures.items[plan->closures.count - 1].to == from)
            plan->closures.items[plan->closures.count - 1].to = to;
        else
            PUSH(plan->closures, (struct closure){from, to, index, .share = 1});
    }
    return lost_s;
}

static double close_hosts(struct survey *survey)
{
    const struct plan *plan = survey->plan;
    index_array *queues = xcalloc(plan->hosts.count, sizeof(*queues));
    double lost_s = 0;
    for (uint32_t q = 0; q < plan->queues.count; q++)
        for (size_t i = 0; i < plan->queues.items[q].hosts.count; i++)
            PUSH(queues[plan->queues.items[q].hosts.items[i]], q);
    for (uint32_t i = 0; i < plan->hosts.count; i++) {
        if (dataset_has(plan->data, HAS(NODE_LIST)) && !plan->hosts.items[i].added)
            lost_s += close_host(survey, i, &queues[i]);
        free(queues[i].items);
    }
    free(queues);
    return lost_s;
}

double infer_limits(struct plan *plan)
{
    enum { FEWEST_TICKS = 5000, MOST_TICKS = 500000 };
    size_t count = plan->tasks.count;
    size_t units = plan->hosts.count ? plan->queues.count : plan->pools.count;
    double span_s = plan->data->last - plan->tasks.items[0].ready;
    struct survey survey = {
        .plan = plan,
        .machine = plan->hosts.count ? machine_of(plan->data) : NULL,
        .starts = xmalloc(count, sizeof(double)),
        .ends = xmalloc(count, sizeof(double)),
        .next_of_user = xmalloc(count, sizeof(uint32_t)),
        .tick_s =
            greater(lesser(span_s / FEWEST_TICKS, 15 * MINUTE_S), greater(span_s / MOST_TICKS, 1)),
        .day_count = (size_t)(greater(plan->data->last - plan->origin, 0) / DAY_S) + 1,
        .running = xcalloc(plan->counters, sizeof(*survey.running)),
        .used = xcalloc(units, sizeof(double)),
        .loads = xcalloc(plan->hosts.count, sizeof(struct load)),
        .oldest = xmalloc(plan->counters, sizeof(uint32_t))};
    survey.days = xcalloc(units * survey.day_count, sizeof(struct day));
    memset(survey.oldest, 0xff, plan->counters * sizeof(uint32_t));
    for (size_t i = count; i--;) {
        const struct task *task = &plan->tasks.items[i];
        survey.starts[i] = plan->data->jobs[task->job].start;
        survey.ends[i] = survey.starts[i] + task->run_s;
        survey.next_of_user[i] = survey.oldest[user_of(plan, task)];
        survey.oldest[user_of(plan, task)] = (uint32_t)i;
    }
    memset(survey.oldest, 0xff, plan->counters * sizeof(uint32_t));
    survey.by_start = order_by(survey.starts, count);
    survey.by_end = order_by(survey.ends, count);
    ledger_init(&survey.ledger, plan);
    sweep(&survey, units);
    survey.judging = true;
    sweep(&survey, units);
    add_caps(&survey);
    double lost_s = survey.machine ? close_hosts(&survey) : lower_pools(&survey);
    ledger_release(&survey.ledger);
    free(survey.starts);
    free(survey.ends);
    free(survey.by_start);
    free(survey.by_end);
    free(survey.next_of_user);
    free(survey.days);
    numbering_release(&survey.tally_numbers);
    free(survey.tallies.items);
    free(survey.running);
    free(survey.used);
    free(survey.loads);
    free(survey.oldest);
    free(survey.waiting.items);
    return lost_s;
}
