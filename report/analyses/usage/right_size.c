/* The memory and time limit that would have served most jobs: for each user and job name, and as a
 * partition's defaults. */
#include "features/right_size.h"
#include "report/capacity.h"
#include "report/charting.h"
#include "report/thresholds.h"

/* Memory a CPU on a partition's described nodes. */
static double nodes_offer(const struct query *query, const struct group *group)
{
    if (!query->data->site.nodes.count || !keys_have(&query->by, KEY_PARTITION))
        return MISSING;
    struct capacity capacity;
    struct fraction offer = {0};
    capacity_of_group(&capacity, query, group);
    EACH (index, capacity.nodes) {
        const struct node *node = &cluster_of(query->data)->nodes.items[*index];
        if (node_size_is_stated(node) && node->basis[RESOURCE_MEM] == BASIS_STATED)
            fraction_add(&offer, node->mem_bytes, node->cpus);
    }
    capacity_release(&capacity);
    return fraction_value(offer);
}

static int fill(const struct query *query, enum request_kind memory, struct table *table,
                struct error *error)
{
    const struct settings *settings = dataset_settings(query->data);
    bool per_cpu = memory == SIZE_MEM_PER_CPU;
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(
        table, {"checked_jobs", "Later jobs", UNIT_COUNT},
        {"mem_req_bytes", per_cpu ? "Memory asked, a CPU" : "Memory asked, a node", UNIT_BYTES},
        {"mem_suggested_bytes", "Memory suggested", UNIT_BYTES},
        {"mem_served_share", "Would serve", UNIT_SHARE}, {"mem_holds", "Holds", UNIT_FLAG},
        {"saved_gb_hours", "GB-hours freed", UNIT_NUMBER},
        {"timelimit_s", "Time asked", UNIT_SECONDS},
        {"time_suggested_s", "Time suggested", UNIT_SECONDS},
        {"time_served_share", "Would serve", UNIT_SHARE}, {"time_holds", "Holds", UNIT_FLAG},
        {"saved_limit_cpu_hours", "CPU-hours less to plan for", UNIT_NUMBER});
    if (per_cpu) {
        TABLE_COLUMNS(table, {"node_mem_bytes", "The nodes have, a CPU", UNIT_BYTES});
        table_note(table, "Do not set DefMemPerCPU above what the nodes have for each CPU, or "
                          "memory runs out while cores stand free. Where the suggestion is above "
                          "that, jobs differ too much for one default.");
    }
    EACH_GROUP (group, &groups) {
        struct right_size mem = right_size_of(&group->selection, memory),
                          time = right_size_of(&group->selection, SIZE_TIME);
        if (mem.later_jobs == 0 && time.later_jobs == 0)
            continue;
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, greater(mem.later_jobs, time.later_jobs), mem.requested, mem.suggested,
                      mem.served_share, mem.holds, mem.saved, time.requested, time.suggested,
                      time.served_share, time.holds, time.saved);
        if (per_cpu)
            TABLE_NUMBERS(table, nodes_offer(query, group));
    }
    groups_release(&groups);
    table_note(
        table,
        "A suggestion would have served %s of the earlier two thirds of the jobs, with "
        "headroom of %s. It holds if it serves %s of the later third. There is none where "
        "over %s were killed for want of memory or time. Savings count only requests above it.",
        say_share(settings->size_share).text, say_share(settings->size_headroom - 1).text,
        say_share(settings->size_share - SERVED_SLACK).text,
        say_share(1 - settings->size_share).text);
    if (!dataset_has(query->data, HAS(MEM_USED)))
        table_note(
            table,
            "The log has no memory used; ask sacct for MaxRSS or TRESUsageInTot, with steps.");
    else
        table_note(table, "A job's memory is its greatest step's, spread evenly over its nodes. It "
                          "needs more if steps run side by side, or one node holds more.");
    if (!table_rows(table))
        return fail(error,
                    "no group has %s completed jobs to learn from and check on (right_size.jobs)",
                    say_count(settings->size_jobs).text);
    return 0;
}

static int run_for_work(const struct query *query, struct table *table, struct error *error)
{
    return fill(query, SIZE_MEM_PER_NODE, table, error);
}

static int run_for_defaults(const struct query *query, struct table *table, struct error *error)
{
    return fill(query, SIZE_MEM_PER_CPU, table, error);
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    struct chart *memory = chart_table(
        query, table, charts,
        (struct table_chart){.title = "Memory asked for and suggested",
                             .axis = "GB a CPU (asked: the median)",
                             .subject = "memory",
                             .columns = "mem_req_bytes,mem_suggested_bytes,node_mem_bytes",
                             .scale = 1 / BYTES_PER_GB});
    struct chart *time =
        chart_table(query, table, charts,
                    (struct table_chart){.title = "Time limit asked for and suggested",
                                         .axis = "Hours (asked: the median)",
                                         .subject = "time",
                                         .columns = "timelimit_s,time_suggested_s",
                                         .scale = 1 / HOUR_S});
    memory->caption = time->caption =
        "A default must serve nearly every job, so it may well be above the median request.";
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double saved = 0, kinds = 0, most = 0, all = 0;
    size_t top = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        bool less = table_number_at(table, row, "mem_suggested_bytes") <
                    table_number_at(table, row, "mem_req_bytes");
        double own = less && table_number_at(table, row, "mem_holds") == 1
                         ? table_number_at(table, row, "saved_gb_hours")
                         : 0;
        if (!(own > 0))
            continue;
        saved += own;
        kinds++;
        top = own > most ? row : top;
        most = greater(most, own);
    }
    for (size_t i = 0; saved > 0 && i < query->data->count; i++) {
        const struct job *job = &query->data->jobs[i];
        if (job_ran(job))
            all += or_else(job->mem_bytes / BYTES_PER_GB * job_held_s(job) / HOUR_S, 0) *
                   selection_held_part(&query->selection, job);
    }
    if (!(ratio(saved, all) >= LEAST_MEMORY_SAVING_SHARE))
        return;
    findings_add(findings, saved / all,
                 "Memory requests learnt from earlier runs would have freed %s GB-hours (%s of "
                 "all) on the later runs of %s of job.",
                 say_number(saved).text, say_share(saved / all).text,
                 say_counted(kinds, "kind").text);
    findings_advise(findings,
                    "Tell the owners. The largest is %s's %s: it asks for %s a node, and %s would "
                    "have served %s of its later runs.",
                    table_text_at(table, top, "user"), table_text_at(table, top, "name"),
                    say_bytes(table_number_at(table, top, "mem_req_bytes")).text,
                    say_bytes(table_number_at(table, top, "mem_suggested_bytes")).text,
                    say_share(table_number_at(table, top, "mem_served_share")).text);
}

const struct analysis right_size_analysis = {
    .name = "right-size",
    .columns = "mem_req_bytes,mem_suggested_bytes,saved_gb_hours,timelimit_s,time_suggested_s",
    .title = "Right-sized requests",
    .about = "For each user and job name, a --mem and a --time learnt from earlier runs and "
             "checked on later ones.",
    .section = SECTION_REQUESTS,
    .needs = HAS(STATE) | HAS(ELAPSED),
    .by = "user,name",
    .order = "saved_gb_hours",
    .run = run_for_work,
    .findings = findings,
};

const struct analysis right_size_defaults_analysis = {
    .name = "right-size-defaults",
    .columns =
        "mem_req_bytes,mem_suggested_bytes,mem_holds,timelimit_s,time_suggested_s,time_holds",
    .title = "Defaults that would serve most jobs",
    .about = "For each partition, a DefMemPerCPU and a DefaultTime learnt from earlier jobs and "
             "checked on later ones.",
    .section = SECTION_REQUESTS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(STATE) | HAS(ELAPSED),
    .by = "partition",
    .order = "checked_jobs",
    .run = run_for_defaults,
    .chart = chart,
};
