/* Waiting hours by their cause. */
#include "features/queue/wait_causes.h"
#include "cluster/cluster.h"
#include "report/charting.h"
#include "report/partition_phrase.h"
#include "report/thresholds.h"

static const struct {
    const char *name, *label;
    colour shade;
    const char *phrase, *advice;
} causes[CAUSE_COUNT] = {
    [CAUSE_HELD] = {"held", "Held", COLOUR_SKY, "holds and dependencies", NULL},
    [CAUSE_LIMIT] = {"limit", "User or QOS limit", COLOUR_ORANGE,
                     "a limit on a user, account or QOS",
                     "More nodes would not shorten these waits; a higher limit would. Test one "
                     "with `qwatt whatif`."},
    [CAUSE_OUTAGE] =
        {"reservation_or_outage", "Reservation or outage", COLOUR_PINK, "reservations and outages",
         "Look at when the partition is closed or reserved before adding nodes to it."},
    [CAUSE_FULL] = {"partition_full", "Partition full", COLOUR_RED, "a full partition",
                    "More nodes would help here. Size them with `qwatt whatif`."},
    [CAUSE_NO_FIT] =
        {"did_not_fit", "Free, but did not fit", COLOUR_BLUE,
         "free room that was not of the size or kind asked for, or not free for long enough",
         "Smaller or shorter requests would help, or more nodes of the kind that these jobs need."},
    [CAUSE_UNKNOWN] =
        {"unknown", "Unknown", COLOUR_GREY, "no cause that the log shows",
         "By the log these jobs would have fitted, so more nodes may not help. Look for limits, "
         "dependencies, reservations and other jobs that it does not record."},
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
                  {"waiting_hours", "Waiting hours", UNIT_NUMBER}, {"share", "Share", UNIT_SHARE});
    EACH_GROUP (group, &groups) {
        double seconds[CAUSE_COUNT] = {0}, all_s = 0;
        EACH_JOB (job, &group->selection)
            wait_causes_add(judged, data, job, group->selection.from, group->selection.to, seconds);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            all_s += seconds[cause];
        for (int cause = 0; cause < CAUSE_COUNT && all_s > 0; cause++) {
            bool can_tell = cause != CAUSE_HELD || dataset_has(data, HAS(ELIGIBLE));
            group_row(&groups, group, table);
            table_term(table, causes[cause].name, causes[cause].label);
            TABLE_NUMBERS(table, can_tell ? seconds[cause] / HOUR_S : MISSING,
                          can_tell ? seconds[cause] / all_s : MISSING);
        }
    }
    groups_release(&groups);
    table_note(table, "Unknown means that the job would have fitted: later jobs came first in "
                      "priority, or it was held back by something the log does not show.");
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

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    (void)query;
    double everything = table_sum(table, "waiting_hours"), hours[CAUSE_COUNT];
    for (size_t row = 0; row < table_rows(table); row += CAUSE_COUNT) {
        double all = hours_of(table, row, hours);
        const char *partition = table_text_at(table, row, "partition");
        int main_cause = 0;
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            main_cause = hours[cause] > hours[main_cause] ? cause : main_cause;
        if (all < FINDING_WAITING_SHARE * everything || all < FINDING_WAITING_HOURS ||
            !causes[main_cause].advice)
            continue;
        findings_add(findings, hours[main_cause] / everything,
                     "%s of the %s hours that jobs queued in %s went to %s.",
                     say_share(hours[main_cause] / all).text, say_number(all).text,
                     PARTITION_PHRASE(partition), causes[main_cause].phrase);
        findings_advise(findings, "%s", causes[main_cause].advice);
    }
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
    .findings = findings,
};
