/* Waiting hours by the nodes, limit or reservation that the jobs waited for. */
#include "features/queue/wait_causes.h"
#include "report/charting.h"
#include "report/partition_phrase.h"
#include "report/thresholds.h"

static const struct {
    const char *name, *label, *advice;
    const char *action; /* before the subject; or null */
} kinds[BOTTLENECK_KINDS] = {
    [BOTTLENECK_NODES] = {"nodes", "Nodes",
                          "More of these would help, and other nodes would not. `qwatt advise` "
                          "says how many.",
                          "Consider more of"},
    [BOTTLENECK_LIMIT] = {"limit", "Limit",
                          "More nodes would not shorten these waits; a higher limit would. `qwatt "
                          "advise` tests one.",
                          "Consider raising"},
    [BOTTLENECK_WIDE_JOB] = {"wide_job", "Wide job",
                             "More nodes would help, or a lower priority for large jobs. `qwatt "
                             "advise` compares them.",
                             NULL},
    [BOTTLENECK_TIME_LIMIT] = {"time_limit", "Time limit",
                               "Time limits nearer to the run times would let backfill start "
                               "them. `qwatt advise` says how much that gains.",
                               NULL},
    [BOTTLENECK_RESERVATION] = {"reservation", "Reservation",
                                "Look at when the partition is closed or reserved before adding "
                                "nodes to it.",
                                "Reconsider"},
    [BOTTLENECK_OUTAGE] = {"outage", "Outage",
                           "Look at why these nodes were out of service before adding more.", NULL},
    [BOTTLENECK_UNKNOWN] = {"unknown", "Unknown",
                            "By the log these jobs would have fitted, so more nodes may not help. "
                            "Look for limits, dependencies, reservations and other jobs that it "
                            "does not record.",
                            NULL},
};

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct dataset *data = query->data;
    const struct bottlenecks *set = wait_causes_bottlenecks(wait_causes_of(data));
    const struct cluster *cluster = set->cluster;
    size_t count = set->all.count;
    double *seconds = waiting_by_bottleneck(&query->selection);
    double *partition_s = xcalloc(cluster->partitions.count, sizeof(double));
    double *keys = xmalloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++) {
        partition_s[set->all.items[i].partition] += seconds[i];
        keys[i] = -seconds[i];
    }
    uint32_t *order = order_by(keys, count);
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"kind", "Kind", UNIT_TEXT},
                  {"subject", "Waiting for", UNIT_TEXT});
    table->key_count = table->columns.count;
    TABLE_COLUMNS(table, {"waiting_hours", "Hours", UNIT_NUMBER}, {"share", "Share", UNIT_SHARE},
                  {"inferred", "Inferred", UNIT_FLAG}, {"detail", "Why", UNIT_TEXT});
    bool several = cluster->record.clusters.count > 1;
    if (several)
        TABLE_COLUMNS(table, {"cluster", "Cluster", UNIT_TEXT});
    for (size_t i = 0; i < count && seconds[order[i]] > 0; i++) {
        const struct bottleneck *bottleneck = &set->all.items[order[i]];
        const struct partition *partition = &cluster->partitions.items[bottleneck->partition];
        table_text(table, dataset_name(data, partition->name));
        table_term(table, kinds[bottleneck->kind].name, kinds[bottleneck->kind].label);
        table_text(table, bottleneck->subject);
        TABLE_NUMBERS(table, seconds[order[i]] / HOUR_S,
                      seconds[order[i]] / partition_s[bottleneck->partition], bottleneck->inferred);
        table_text(table, bottleneck->detail);
        if (several)
            table_text(table, dataset_name(data, partition->cluster));
    }
    table_note(table, "A share is of the partition's waiting. Time on hold or for a dependency is "
                      "left out. An inferred bottleneck is one that no source states, and that the "
                      "waits themselves suggest.");
    free(order);
    free(keys);
    free(partition_s);
    free(seconds);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    (void)query;
    struct chart *bars = charts_add(charts, CHART_BARS, NULL, "What jobs waited for");
    bars->x_label = "Waiting hours";
    chart_add_series(bars, "Waiting hours", COLOUR_BLUE);
    for (size_t row = 0; row < table_rows(table) && row < MOST_BARS / 2; row++) {
        const char *partition = table_text_at(table, row, "partition");
        chart_add_row(
            bars,
            (struct chart_row){chart_text(bars, "%s%s%s", partition, *partition ? ": " : "",
                                          table_text_at(table, row, "subject")),
                               table_number_at(table, row, "inferred") > 0 ? "inferred" : NULL, 0},
            (const double[]){table_number_at(table, row, "waiting_hours")});
    }
}

/* One for each partition in which much waiting was done: its greatest bottleneck. */
static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    (void)query;
    double everything = table_sum(table, "waiting_hours");
    struct numbering seen = {0};
    for (size_t row = 0; row < table_rows(table); row++) {
        const char *partition = table_text_at(table, row, "partition"),
                   *detail = table_text_at(table, row, "detail");
        double hours = table_number_at(table, row, "waiting_hours"),
               share = table_number_at(table, row, "share"), all = hours / share;
        uint32_t unseen = seen.count;
        if (numbering_add(&seen, span_hash(span_of(partition))) != unseen ||
            all < FINDING_WAITING_SHARE * everything || all < FINDING_WAITING_HOURS)
            continue;
        findings_add(findings, hours / everything,
                     "%s of the %s hours that jobs queued in %s went to waiting for %s%s.%s%s",
                     say_share(share).text, say_number(all).text, PARTITION_PHRASE(partition),
                     table_text_at(table, row, "subject"),
                     table_number_at(table, row, "inferred") > 0 ? " (inferred)" : "",
                     *detail ? " " : "", detail);
        size_t kind = 0;
        while (strcmp(kinds[kind].name, table_text_at(table, row, "kind")) != 0)
            kind++;
        findings_advise(findings, "%s", kinds[kind].advice);
        struct action action = {GAIN_WAITING, CERTAINTY_UNTESTED, hours / everything, hours,
                                .caveat =
                                    "That is all the waiting that went to it. The gain could not "
                                    "be simulated, as no replay of these jobs can be trusted; "
                                    "slurm.conf and sacctmgr's dumps would improve the replay."};
        if (kinds[kind].action)
            findings_act(findings, action, "%s %s%s, for jobs in %s.", kinds[kind].action,
                         table_text_at(table, row, "subject"),
                         table_number_at(table, row, "inferred") > 0 ? " (inferred)" : "",
                         PARTITION_PHRASE(partition));
        else if (kind == BOTTLENECK_UNKNOWN)
            findings_act(findings, action,
                         "Find out what holds jobs back in %s before adding nodes: by the log, "
                         "they would have fitted.",
                         PARTITION_PHRASE(partition));
    }
    numbering_release(&seen);
}

const struct analysis bottlenecks_analysis = {
    .name = "bottlenecks",
    .columns = "waiting_hours,share,inferred,detail",
    .title = "What jobs waited for",
    .about = "The nodes, limits and reservations that each partition's jobs waited for, by name.",
    .section = SECTION_WAITS,
    .flags = ANALYSIS_ACTIONS,
    .needs = HAS(SUBMIT) | HAS(START) | HAS(ELAPSED) | HAS(CPUS),
    .reads = EVERY_FIELD & ~HAS(STEPS),
    .order = "waiting_hours",
    .run = run,
    .chart = chart,
    .findings = findings,
};
