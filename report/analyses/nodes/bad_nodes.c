/* Nodes that fail many users' jobs more than chance and their job mix explain. */
#include "model/stats/node_failures.h"
#include "report/analyses/energy/waste_table.h"

enum { MOST_NAMED = 5, MOST_DRAWN = 12 };

static bool ran_on_suspect(const struct cluster *cluster, const struct node_failures *records,
                           size_t job)
{
    struct index_list nodes = cluster_job_nodes(cluster, job);
    bool found = false;
    for (size_t i = 0; i < nodes.count && !found; i++)
        found = records[nodes.items[i]].suspect;
    return found;
}

/* Adds the cells that tell of a node's failed jobs: their commonest exit code, and their energy. */
static void add_failures(const struct failures *failures, const struct group *group,
                         const struct node_failures *records, uint32_t *counts, struct table *table)
{
    const struct dataset *data = group->selection.data;
    const struct cluster *cluster = cluster_of(data);
    bool suspect = records[group->node].suspect;
    struct energy_sums sums = {.jobs = 0};
    name_id commonest = 0;
    EACH_JOB (job, &group->selection) {
        if (!node_may_cause(job->state) ||
            (!suspect && ran_on_suspect(cluster, records, job_index(data, job))))
            continue;
        energy_sums_add(&sums, &failures->adder, group, job);
        counts[job->exit_code]++;
        commonest = counts[job->exit_code] > counts[commonest] ? job->exit_code : commonest;
    }
    EACH_JOB (job, &group->selection)
        counts[job->exit_code] = 0;
    table_text(table, dataset_name(data, commonest));
    figure_cells(table, failures->query, energy_sums_wasted(&sums));
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct dataset *data = query->data;
    struct failures failures;
    if (failures_begin(&failures, query, (struct keys){{KEY_NODE}, 1}, table, error))
        return -1;
    struct node_failures *records = node_failures_of(&query->selection);
    uint32_t *counts = xcalloc(names_limit(&data->names), sizeof(*counts));
    TABLE_COLUMNS(table, {"suspect", "Suspect", UNIT_FLAG}, {"jobs", "Jobs", UNIT_COUNT},
                  {"failed", "Failed", UNIT_COUNT}, {"failed_share", "Failed share", UNIT_SHARE},
                  {"expected_share", "Expected from its job mix", UNIT_SHARE},
                  {"users", "Users hit", UNIT_COUNT}, {"p_value", "Chance, at most", UNIT_NUMBER},
                  {"day", "On one day", UNIT_TEXT},
                  {"exit_code", "Commonest exit code", UNIT_TEXT});
    figure_columns(query, "wasted_kwh", table);
    EACH_GROUP (group, &failures.groups) {
        if (group->node == NO_INDEX || records[group->node].failed == 0)
            continue;
        const struct node_failures *record = &records[group->node];
        group_row(&failures.groups, group, table);
        TABLE_NUMBERS(table, record->suspect, record->jobs, record->failed,
                      record->failed / record->jobs, record->expected / record->jobs, record->users,
                      record->p_value);
        table_textf(table, "%s",
                    known(record->day) ? say_date(&data->context->zone, record->day).text : "");
        add_failures(&failures, group, records, counts, table);
    }
    free(counts);
    free(records);
    table_sort(table, "failed", true);
    table_sort(table, "p_value", false);
    if (!(table_sum(table, "suspect") > 0))
        table_note(
            table,
            "No node is suspect. The test cannot see a fault that hits fewer than three users.");
    else
        table_note(table, "A job that ran on a suspect counts for no other node.");
    table_note(table, "Failed means FAILED, NODE_FAIL or BOOT_FAIL. Each user's jobs are compared "
                      "with theirs on the partition's other nodes, and with the jobs that started "
                      "or ended there at the same time. A day's jobs count once, and the "
                      "chance allows for the number of nodes and days tested.");
    failures_end(&failures, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    (void)query;
    if (!(table_sum(table, "suspect") > 0))
        return;
    struct chart *chart =
        charts_add(charts, CHART_BARS, NULL, "Jobs that failed on each node, against its job mix");
    chart->percent = true;
    chart->x_label = "Share of the node's jobs";
    chart->caption = "Suspects first, and then the nodes with the most failures.";
    chart_add_series(chart, "Failed", COLOUR_RED);
    chart_add_series(chart, "Expected", COLOUR_GREY);
    for (size_t row = 0; row < table_rows(table) && row < MOST_DRAWN; row++)
        chart_add_row(
            chart,
            (struct chart_row){table_text_at(table, row, "node"),
                               table_number_at(table, row, "suspect") > 0 ? "suspect" : "", 0},
            (const double[]){table_number_at(table, row, "failed_share"),
                             table_number_at(table, row, "expected_share")});
}

/* The gain is the suspects' failures beyond those that their job mix explains. */
static void add_action(const struct query *query, const struct table *table, size_t suspects,
                       struct findings *findings)
{
    const char *day = table_text_at(table, 0, "day");
    struct strbuf names = {0};
    double excess = 0, failed = energy_sums_in_all(query)->running_wasted_jobs;
    for (size_t row = 0; row < suspects; row++) {
        excess +=
            table_number_at(table, row, "failed") -
            table_number_at(table, row, "expected_share") * table_number_at(table, row, "jobs");
        if (row <= MOST_NAMED)
            strbuf_join(&names, ", ",
                        row < MOST_NAMED ? table_text_at(table, row, "node") : "and more");
    }

    findings_act(findings,
                 (struct action){
                     GAIN_FAILURES, CERTAINTY_AT_MOST, lesser(ratio(excess, failed), 1),
                     lesser(excess, failed),
                     .energy = figure_of_rows(table, "wasted_kwh", 0, suspects),
                     .caveat = arena_format(
                         &findings->texts,
                         "The jobs of %s failed there far more often than the same users' jobs did "
                         "elsewhere%s%s. The log cannot tell whether it has been repaired since.",
                         say_counted(table_number_at(table, 0, "users"), "user").text,
                         *day ? ", on " : "", day)},
                 *day ? "Read the logs of node%s %s, and run a health check."
                      : "Drain node%s %s, and test the memory, disks and mounts.",
                 suspects > 1 ? "s" : "", names.data);
    strbuf_release(&names);
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double suspects = table_sum(table, "suspect");
    const char *day = table_text_at(table, 0, "day"), *code = table_text_at(table, 0, "exit_code");
    struct strbuf text = {0};
    if (!(suspects > 0))
        return;
    if (*day)
        strbuf_addf(&text, "Node %s failed the jobs of %s on %s, far more than other nodes did.",
                    table_text_at(table, 0, "node"),
                    say_counted(table_number_at(table, 0, "users"), "user").text, day);
    else
        strbuf_addf(&text,
                    "Node %s failed %s of its %s, where its job mix explains %s; %s were hit.",
                    table_text_at(table, 0, "node"),
                    say_share(table_number_at(table, 0, "failed_share")).text,
                    say_counted(table_number_at(table, 0, "jobs"), "job").text,
                    say_share(table_number_at(table, 0, "expected_share")).text,
                    say_counted(table_number_at(table, 0, "users"), "user").text);
    if (*code)
        strbuf_addf(&text, " The commonest exit code is %s.", code);
    for (size_t row = 0; (double)row < suspects; row++) {
        if (row && row <= MOST_NAMED)
            strbuf_addf(&text, "%s%s", row == 1 ? " Also suspect: " : ", ",
                        row < MOST_NAMED ? table_text_at(table, row, "node") : "and more");
    }
    /* It harms everyone who lands there, and is quick to mend. */
    findings_add(
        findings, 0.2 + suspects / (double)cluster_of(query->data)->nodes.count,
        "%s%s Failures there wasted %s.", text.data, suspects > 1 ? "." : "",
        say_energy_and_cost(query->data, figure_of_rows(table, "wasted_kwh", 0, (size_t)suspects))
            .text);
    findings_advise(findings, "%s",
                    *day ? "Read its logs for that day; a health check (HealthCheckProgram in "
                           "slurm.conf) can drain such a node at once."
                         : "Drain it, and test its memory, disks and mounts.");
    add_action(query, table, (size_t)suspects, findings);
    strbuf_release(&text);
}

const struct analysis bad_nodes_analysis = {
    .name = "bad-nodes",
    .columns = "suspect,jobs,failed_share,expected_share,users,exit_code",
    .title = "Nodes that fail jobs",
    .about =
        "A node is suspect when several users' jobs fail on it more often than the same users' "
        "jobs do elsewhere.",
    .section = SECTION_WASTE,
    .flags = ANALYSIS_ACTIONS,
    .needs = HAS(STATE) | HAS(USER) | HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED),
    .run = run,
    .chart = chart,
    .findings = findings,
};
