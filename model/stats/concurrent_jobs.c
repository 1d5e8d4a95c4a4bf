#include "model/stats/concurrent_jobs.h"

#include "base/util/stats.h"
#include "model/thresholds.h"

struct event_sums {
    double successes;     /* jobs */
    double users, failed; /* each job as its share of its burst */
};

/* Orders events by partition, and then by second. */
static double position_of(const struct job_outcome *event)
{
    return ldexp(event->partition, 36) + floor(event->time);
}

static uint64_t burst_of(const struct job_outcome *event)
{
    return key_mix(key_pair(event->partition, event->user),
                   floor(event->time / (2 * SUSPECT_SAME_TIME_S)));
}

/* The bursts are those of `cluster`. */
static void add_up(struct timeline *timeline, const struct timeline *cluster,
                   const struct job_outcome *events, size_t count)
{
    timeline->count = count;
    timeline->positions = xmalloc(count, sizeof(*timeline->positions));
    timeline->sums = xcalloc(count + 1, sizeof(*timeline->sums));
    for (size_t i = 0; i < count; i++)
        timeline->positions[i] = position_of(&events[i]);
    uint32_t *order = order_by(timeline->positions, count);
    for (size_t i = 0; i < count; i++) {
        const struct job_outcome *event = &events[order[i]];
        struct event_sums before = timeline->sums[i];
        double share = 1 / cluster->burst_sizes[numbering_find(&cluster->bursts, burst_of(event))];
        timeline->positions[i] = position_of(event);
        timeline->sums[i + 1] =
            (struct event_sums){before.successes + !event->failed, before.users + share,
                                before.failed + share * event->failed};
    }
    free(order);
}

void timeline_init(struct timeline *timeline, const struct job_outcome *events, size_t count)
{
    *timeline = (struct timeline){.burst_sizes = xcalloc(count, sizeof(double))};
    for (size_t i = 0; i < count; i++)
        timeline->burst_sizes[numbering_add(&timeline->bursts, burst_of(&events[i]))]++;
    add_up(timeline, timeline, events, count);
}

void timeline_release(struct timeline *timeline)
{
    free(timeline->positions);
    free(timeline->sums);
    free(timeline->burst_sizes);
    numbering_release(&timeline->bursts);
    *timeline = (struct timeline){.count = 0};
}

static struct event_sums difference(struct event_sums a, struct event_sums b)
{
    return (struct event_sums){a.successes - b.successes, a.users - b.users, a.failed - b.failed};
}

static struct event_sums sums_within(const struct timeline *timeline, double from, double to)
{
    return difference(timeline->sums[count_below(timeline->positions, timeline->count, to)],
                      timeline->sums[count_below(timeline->positions, timeline->count, from)]);
}

/* Of the events on other nodes in [from, to). */
static struct event_sums elsewhere(const struct timeline *cluster, const struct timeline *node,
                                   double from, double to)
{
    return difference(sums_within(cluster, from, to), sums_within(node, from, to));
}

void concurrent_jobs_of(const struct timeline *cluster, const struct job_outcome *events,
                        size_t count, struct concurrent_jobs *out)
{
    struct timeline node = {.count = 0};
    struct numbering periods = {0},
                     seen = {0}; /* a period lasts until the next success elsewhere */
    uint32_t *period_of = xmalloc(count, sizeof(*period_of));
    double *users_hit = xcalloc(count, sizeof(*users_hit));
    add_up(&node, cluster, events, count);
    for (size_t i = 0; i < count; i++) {
        double earlier = elsewhere(cluster, &node, -INFINITY, position_of(&events[i])).successes;
        uint32_t so_far = seen.count;
        period_of[i] = numbering_add(&periods, key_pair(events[i].partition, (uint32_t)earlier));
        users_hit[period_of[i]] +=
            events[i].failed &&
            numbering_add(&seen, key_pair(period_of[i], events[i].user)) == so_far;
    }
    for (size_t i = 0; i < count; i++) {
        double at = position_of(&events[i]);
        struct event_sums near =
            elsewhere(cluster, &node, at - SUSPECT_SAME_TIME_S, at + SUSPECT_SAME_TIME_S + 1);
        /* A success in the job's own second shows that the cluster was working. */
        double shared = SUSPECT_UNCOMPARED_USERS + elsewhere(cluster, &node, at, at + 1).successes;
        out[i] = (struct concurrent_jobs){near.users, near.failed,
                                          lesser(ratio(shared, users_hit[period_of[i]]), 1)};
    }
    timeline_release(&node);
    numbering_release(&periods);
    numbering_release(&seen);
    free(period_of);
    free(users_hit);
}
