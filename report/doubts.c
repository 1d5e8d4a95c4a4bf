#include "report/doubts.h"

#include "cluster/machine.h"

/* Less than this part of the capacity moves a share too little to mention. */
static const double least_share = 0.02;

/* Time before nodes' first jobs and after their last. */
struct absence {
    double nodes, share; /* of all nodes' time */
};

/* Only a long silence counts, and only of a node that was otherwise in regular use. */
static struct absence find_absence(const struct query *query)
{
    enum { FEWEST_JOBS = 20, LEAST_DAYS = 14 };
    const struct machine *machine = machine_of(query->data);
    double from = greater(query->capacity_from, query->data->first),
           to = lesser(query->capacity_to, query->data->last), absent_s = 0, nodes = 0;
    for (const struct node *node = machine->nodes; node < machine->nodes + machine->count; node++) {
        if (node->jobs.count < FEWEST_JOBS || !known(node->first_job))
            continue;
        double pace_s = (node->last_job - node->first_job) / (double)node->jobs.count;
        double least_s = greater(LEAST_DAYS * DAY_S, FEWEST_JOBS * pace_s), own_s = 0;
        const struct interval ends[] = {{from, lesser(node->first_job, to)},
                                        {greater(node->last_job, from), to}};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            double silent_s =
                ends[i].to - ends[i].from - node_down_s(node, ends[i].from, ends[i].to);
            own_s += silent_s >= least_s ? silent_s : 0;
        }
        absent_s += own_s;
        nodes += own_s > 0;
    }
    return (struct absence){nodes, ratio(absent_s, (double)machine->count * (to - from))};
}

/* The longest stretch with no submission, if hundreds were to be expected in it; else empty. */
static struct interval find_hole(const struct query *query)
{
    enum { LEAST_DAYS = 5, LEAST_EXPECTED = 200 };
    const struct dataset *data = query->data;
    struct interval hole = {0, 0};
    double before = MISSING, submissions = 0, span_s = query->capacity_to - query->capacity_from;
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        if (!(job->submit >= query->capacity_from && job->submit < query->capacity_to))
            continue;
        if (job->submit - before > hole.to - hole.from)
            hole = (struct interval){before, job->submit};
        submissions += job->submit != before;
        before = job->submit;
    }
    double share = ratio(hole.to - hole.from, span_s);
    bool glaring = hole.to - hole.from >= LEAST_DAYS * DAY_S && share >= least_share &&
                   submissions * share >= LEAST_EXPECTED * (1 - share);
    return glaring ? hole : (struct interval){0, 0};
}

void note_doubts(const struct query *query, struct table *table)
{
    const struct zone *zone = &query->data->context->zone;
    struct absence absence = find_absence(query);
    struct interval hole = find_hole(query);
    if (absence.share >= least_share)
        table_note(
            table,
            "The machine may have changed: %s ran nothing for weeks at the start or the end "
            "of the period, which is %s of all nodes' time. That counts as idle. If they were "
            "not there then, choose a window in which they were.",
            say_counted(absence.nodes, "node").text, say_share(absence.share).text);
    if (hole.to > hole.from)
        table_note(table,
                   "No job was submitted from %s to %s. That time counts as idle, though it may be "
                   "a shutdown or a hole in the log.",
                   say_date(zone, hole.from).text, say_date(zone, hole.to).text);
}

bool has_doubts(const struct query *query)
{
    struct table notes = {0};
    note_doubts(query, &notes);
    bool any = notes.notes.count;
    table_release(&notes);
    return any;
}
