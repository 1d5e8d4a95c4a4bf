/* Notes on nodes that came or went, and on gaps in the log. */
#include "report/capacity.h"
#include "report/thresholds.h"

/* The nodes that ran nothing for weeks at either end of the log, and the share of all nodes' time
 * in the period that this makes. */
struct silence {
    double nodes, share;
};

static struct silence find_silence(const struct query *query, bool described)
{
    const struct cluster *cluster = cluster_of(query->data);
    double from = greater(query->capacity_from, query->data->first),
           to = lesser(query->capacity_to, query->data->last), all_s = 0, nodes = 0;
    EACH (node, cluster->nodes) {
        struct interval active = node_active_period(cluster, node);
        double before = lesser(active.from, to), after = greater(active.to, from);
        double silent_s = greater(before - from, 0) - node_down_s(node, from, before) +
                          greater(to - after, 0) - node_down_s(node, after, to);
        all_s += node->described == described ? silent_s : 0;
        nodes += node->described == described && silent_s > 0;
    }
    return (struct silence){nodes, ratio(all_s, (double)cluster->nodes.count * (to - from))};
}

/* The longest stretch with no submission, if hundreds were to be expected in it; else empty. */
static struct interval find_gap(const struct query *query)
{
    const struct dataset *data = query->data;
    struct interval gap = {0, 0};
    double before = MISSING, submissions = 0, span_s = query->capacity_to - query->capacity_from;
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        if (!(job->submit >= query->capacity_from && job->submit < query->capacity_to))
            continue;
        if (job->submit - before > gap.to - gap.from)
            gap = (struct interval){before, job->submit};
        submissions += job->submit != before;
        before = job->submit;
    }
    double share = ratio(gap.to - gap.from, span_s);
    bool clear = gap.to - gap.from >= LOG_GAP_DAYS * DAY_S && share >= DOUBTFUL_CAPACITY_SHARE &&
                 submissions * share >= LOG_GAP_SUBMISSIONS * (1 - share);
    return clear ? gap : (struct interval){0, 0};
}

void note_capacity_doubts(const struct query *query, struct table *table)
{
    const struct zone *zone = &query->data->context->zone;
    struct silence described = find_silence(query, true), inferred = find_silence(query, false);
    struct interval gap = find_gap(query);
    if (described.share >= DOUBTFUL_CAPACITY_SHARE)
        table_note(
            table,
            "The machine may have changed: %s ran nothing for weeks at the start or the end "
            "of the period, which is %s of all nodes' time. That counts as idle. If they were "
            "not there then, choose a window in which they were.",
            say_counted(described.nodes, "node").text, say_share(described.share).text);
    if (inferred.nodes > 0)
        table_note(
            table,
            "It is inferred that %s came or left within the period, having run nothing for weeks "
            "at its start or its end. That time, %s of all nodes' time, is not counted as "
            "capacity.",
            say_counted(inferred.nodes, "node").text, say_share(inferred.share).text);
    if (gap.to > gap.from)
        table_note(table,
                   "No job was submitted from %s to %s. That time counts as idle, though it may be "
                   "a shutdown or a hole in the log.",
                   say_date(zone, gap.from).text, say_date(zone, gap.to).text);
}

bool capacity_is_doubtful(const struct query *query)
{
    struct interval gap = find_gap(query);
    return gap.to > gap.from || find_silence(query, true).share >= DOUBTFUL_CAPACITY_SHARE;
}
