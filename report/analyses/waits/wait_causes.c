/* Waiting hours by their cause. */
#include "features/queue/wait_causes.h"
#include "cluster/cluster.h"
#include "report/charting.h"

static const struct {
    const char *name, *label;
    colour shade;
} causes[CAUSE_COUNT] = {
    [CAUSE_HELD] = {"held", "Held", COLOUR_SKY},
    [CAUSE_LIMIT] = {"limit", "User or QOS limit", COLOUR_ORANGE},
    [CAUSE_OUTAGE] = {"reservation_or_outage", "Reservation or outage", COLOUR_PINK},
    [CAUSE_FULL] = {"partition_full", "Partition full", COLOUR_RED},
    [CAUSE_NO_FIT] = {"did_not_fit", "Free, but did not fit", COLOUR_BLUE},
    [CAUSE_UNKNOWN] = {"unknown", "Unknown", COLOUR_GREY},
};

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct dataset *data = query->data;
    const struct wait_causes *judged = wait_causes_of(data);
    const struct cluster *cluster = cluster_of(data);
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"cause", "Cause", UNIT_TEXT},
                  {"waiting_hours", "Waiting hours", UNIT_NUMBER}, {"share", "Share", UNIT_SHARE},
                  {"inferred_hours", "Of which inferred", UNIT_NUMBER});
    EACH_GROUP (group, &groups) {
        struct waiting waiting = {0};
        double *seconds = waiting.cause_s, all_s = 0;
        EACH_JOB (job, &group->selection)
            wait_causes_add(judged, job, group->selection.from, group->selection.to, &waiting);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            all_s += seconds[cause];
        for (int cause = 0; cause < CAUSE_COUNT && all_s > 0; cause++) {
            bool can_tell = cause != CAUSE_HELD || dataset_has(data, HAS(ELIGIBLE));
            group_row(&groups, group, table);
            table_term(table, causes[cause].name, causes[cause].label);
            TABLE_NUMBERS(table, can_tell ? seconds[cause] / HOUR_S : MISSING,
                          can_tell ? seconds[cause] / all_s : MISSING,
                          can_tell ? waiting.inferred_s[cause] / HOUR_S : MISSING);
        }
    }
    groups_release(&groups);
    table_note(table, "Unknown means that the job would have fitted: later jobs came first in "
                      "priority, or it was held back by something the log does not show.");
    if (table_sum(table, "inferred_hours") > 0)
        table_note(table, "Inferred hours rest on a cap, closed hours or an outage that no source "
                          "states, and that the waits themselves suggest.");
    if (!dataset_has(data, HAS(ELIGIBLE)))
        table_note(table,
                   "Without sacct's Eligible, holds and dependencies are among the other causes.");
    if (!dataset_has(data, HAS(REASON)))
        table_note(table,
                   dataset_has(data, HAS(USER))
                       ? "Without sacct's Reason, a limit is inferred: the job would have "
                         "fitted, but its user was at a cap that `qwatt show replay-model` lists."
                       : "Without sacct's Reason or User, waits for a limit cannot be told, "
                         "and are among the other causes.");
    if (*cluster->rule_error.message)
        table_note(table, "A rule is left out: %s.", cluster->rule_error.message);
    if (cluster->on_nodes && !dataset_has(data, HAS(NODE_LIST)))
        table_note(table,
                   "Without sacct's NodeList, only each partition's total of CPUs is checked.");
    if (cluster_size_is_inferred(cluster))
        table_note(table, "Capacity is inferred from the most that jobs held at once, which can "
                          "make a partition look fuller than it was.");
    return 0;
}

/* Each group has CAUSE_COUNT rows, in order. */
static double hours_of(const struct table *table, size_t first_row, double hours[CAUSE_COUNT])
{
    double all = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        all += hours[cause] =
            or_else(table_number_at(table, first_row + cause, "waiting_hours"), 0);
    return all;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    struct chart *bars = charts_add(charts, CHART_BARS, NULL, "Why jobs waited%s%s",
                                    query->by.count ? ", by " : "", say_keys(&query->by).text);
    size_t count = table_rows(table) / CAUSE_COUNT;
    double hours[CAUSE_COUNT], *fewness = xmalloc(count, sizeof(*fewness));
    bars->stacked = bars->percent = true;
    bars->x_label = "Share of waiting hours, with their total";
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        chart_add_series(bars, causes[cause].label, causes[cause].shade);
    for (size_t i = 0; i < count; i++)
        fewness[i] = -hours_of(table, i * CAUSE_COUNT, hours);
    uint32_t *order = order_by(fewness, count);
    for (size_t i = 0; i < count && i < MOST_BARS; i++) {
        struct strbuf label = {0};
        double all = hours_of(table, order[i] * CAUSE_COUNT, hours);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            hours[cause] /= all;
        table_row_label(table, order[i] * CAUSE_COUNT, &label);
        chart_add_row(
            bars, (struct chart_row){label.data, chart_text(bars, "%s h", say_number(all).text), 0},
            hours);
        strbuf_release(&label);
    }
    free(order);
    free(fewness);
}

const struct analysis wait_causes_analysis = {
    .name = "wait-causes",
    .title = "Why jobs waited",
    .about = "Every hour in the queue, of jobs that gave up too, judged by the rebuilt state of "
             "the machine and by Slurm's Reason. "
             "Only waits for a full partition, or for a fit, are a case for more nodes.",
    .section = SECTION_WAITS,
    .needs = HAS(SUBMIT) | HAS(START) | HAS(ELAPSED) | HAS(CPUS),
    .reads = EVERY_FIELD & ~HAS(STEPS),
    .by = "partition",
    .order = "waiting_hours",
    .run = run,
    .chart = chart,
};
