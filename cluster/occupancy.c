#include "cluster/occupancy.h"

struct amounts job_amounts(const struct job *job)
{
    return (struct amounts){
        {or_else(job->cpus, 0), or_else(job->gpus, 0), or_else(job->mem_bytes, 0), 1}};
}

static uint32_t week_of(double time)
{
    /* Weeks start on Monday, three days before 1970 did. */
    return (uint32_t)((time / DAY_S + 3) / 7);
}

static void add_amounts(struct amounts *sum, struct amounts more, double factor)
{
    for (int i = 0; i < RESOURCE_COUNT; i++)
        sum->of[i] += more.of[i] * factor;
}

static void note_peak(struct occupancy *occupancy, uint32_t tally, double time)
{
    uint32_t at = numbering_add(&occupancy->weeks, key_pair(tally, week_of(time)));
    if (at == occupancy->peaks.count)
        PUSH(occupancy->peaks, (struct amounts){{0}});
    for (int i = 0; i < RESOURCE_COUNT; i++)
        occupancy->peaks.items[at].of[i] =
            greater(occupancy->peaks.items[at].of[i], occupancy->tallies.items[tally].of[i]);
}

/* The first pass finds the peaks, and has no nodes to keep. */
static void apply(struct occupancy *occupancy, uint32_t index, int sign)
{
    const struct job *job = &occupancy->data->jobs[index];
    struct amounts amounts = job_amounts(job);
    for (int ledger = 0; ledger < LEDGER_COUNT; ledger++) {
        uint32_t at = occupancy->tallies_of_job[index][ledger];
        if (!occupancy->on_node && sign < 0 && week_of(job->stop) != week_of(job->start))
            note_peak(occupancy, at, job->stop);
        add_amounts(&occupancy->tallies.items[at], amounts, sign);
        if (!occupancy->on_node && sign > 0)
            note_peak(occupancy, at, job->start);
    }
    struct index_list nodes = machine_job_nodes(occupancy->machine, index);
    for (size_t i = 0; occupancy->on_node && i < nodes.count; i++)
        add_amounts(&occupancy->on_node[nodes.items[i]], amounts, sign / (double)nodes.count);
}

void occupancy_advance(struct occupancy *occupancy, double time)
{
    const struct job *jobs = occupancy->data->jobs;
    while (occupancy->stopped < occupancy->placed) {
        double stop = jobs[occupancy->by_stop[occupancy->stopped]].stop;
        double start = occupancy->started < occupancy->placed
                           ? jobs[occupancy->by_start[occupancy->started]].start
                           : INFINITY;
        if (lesser(start, stop) > time)
            break;
        if (stop <= start)
            apply(occupancy, occupancy->by_stop[occupancy->stopped++], -1);
        else
            apply(occupancy, occupancy->by_start[occupancy->started++], 1);
    }
    occupancy->now = time;
}

static uint32_t *order_placed(struct occupancy *occupancy, bool by_stop)
{
    const struct dataset *data = occupancy->data;
    double *times = xmalloc(data->count, sizeof(*times));
    occupancy->placed = 0;
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        bool lasted = job_ran(job) && job->stop > job->start;
        times[i] = !lasted ? MISSING : by_stop ? job->stop : job->start;
        occupancy->placed += lasted;
    }
    uint32_t *order = order_by(times, data->count);
    free(times);
    return order;
}

static void rewind_tallies(struct occupancy *occupancy)
{
    for (size_t i = 0; i < occupancy->tallies.count; i++)
        occupancy->tallies.items[i] = (struct amounts){{0}};
    occupancy->started = occupancy->stopped = 0;
}

void occupancy_init(struct occupancy *occupancy, const struct dataset *data)
{
    *occupancy = (struct occupancy){.data = data, .machine = machine_of(data)};
    occupancy->tallies_of_job = xmalloc(data->count, sizeof(*occupancy->tallies_of_job));
    for (size_t i = 0; i < data->count; i++) {
        const name_id names[LEDGER_COUNT] = {data->jobs[i].cluster, data->jobs[i].partition,
                                             data->jobs[i].user};
        uint32_t within = NO_INDEX;
        for (int ledger = 0; ledger < LEDGER_COUNT; ledger++)
            within = occupancy->tallies_of_job[i][ledger] =
                numbering_add(&occupancy->accounts, key_pair(within, names[ledger]));
    }
    RESERVE(occupancy->tallies, occupancy->accounts.count);
    occupancy->tallies.count = occupancy->accounts.count;
    occupancy->by_start = order_placed(occupancy, false);
    occupancy->by_stop = order_placed(occupancy, true);
    rewind_tallies(occupancy);
    occupancy_advance(occupancy, LAST_INSTANT);
    rewind_tallies(occupancy);
    occupancy->on_node = xcalloc(occupancy->machine->count, sizeof(*occupancy->on_node));
}

void occupancy_release(struct occupancy *occupancy)
{
    free(occupancy->on_node);
    numbering_release(&occupancy->accounts);
    numbering_release(&occupancy->weeks);
    free(occupancy->tallies.items);
    free(occupancy->peaks.items);
    free(occupancy->tallies_of_job);
    free(occupancy->by_start);
    free(occupancy->by_stop);
}

struct amounts occupancy_held(const struct occupancy *occupancy, size_t job, enum ledger ledger)
{
    return occupancy->tallies.items[occupancy->tallies_of_job[job][ledger]];
}

struct amounts occupancy_peak(const struct occupancy *occupancy, size_t job, enum ledger ledger,
                              int weeks_around)
{
    struct amounts peak = occupancy_held(occupancy, job, ledger);
    for (int away = -weeks_around; away <= weeks_around; away++) {
        uint32_t at =
            numbering_find(&occupancy->weeks, key_pair(occupancy->tallies_of_job[job][ledger],
                                                       week_of(occupancy->now) + away));
        for (int i = 0; at != NO_INDEX && i < RESOURCE_COUNT; i++)
            peak.of[i] = greater(peak.of[i], occupancy->peaks.items[at].of[i]);
    }
    return peak;
}
