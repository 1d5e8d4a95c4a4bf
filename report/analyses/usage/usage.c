/* Resource-hours and counts of jobs. */
#include "base/util/numbering.h"
#include "features/hours.h"
#include "report/charting.h"

struct usage {
    double jobs, running, queueing;
    struct numbering users;
    struct total cpu, gpu, mem, node;
};

static void add_job(const struct group *group, const struct job *job, struct usage *usage)
{
    const struct selection *window = &group->selection;
    bool booked = selection_holds(window, job_booked_end(job));
    bool running = job_ran(job) && selection_held_part(window, job) > 0;
    usage->jobs += booked;
    usage->running += running && job_counts_as_running(window, job);
    usage->queueing += job_queued_s(job, window->from, window->to) > 0;
    if (job->user && (booked || running))
        numbering_add(&usage->users, job->user);
    if (!running)
        return;
    struct hours hours = job_hours(window, job);
    double weight = group_weight(group, job);
    total_add(&usage->cpu, hours.cpu * weight);
    total_add(&usage->gpu, hours.gpu * weight);
    total_add(&usage->mem, hours.mem_gb * weight);
    total_add(&usage->node, hours.node * weight);
}

/* Missing, not 0, if the log lacks the fields that these hours need. */
static double hours_of(const struct dataset *data, struct total total, uint64_t needs,
                       const char *what, struct table *table)
{
    if (!dataset_has(data, needs))
        return MISSING;
    if (total.missing && total.count)
        table_note(table, "Some jobs do not say their %s, and are left out of those hours.", what);
    return total_sum(total);
}

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    const struct dataset *data = query->data;
    TABLE_COLUMNS(
        table, {"jobs", "Jobs", UNIT_COUNT}, {"running_jobs", "Running", UNIT_COUNT},
        {"queueing_jobs", "Queueing", UNIT_COUNT}, {"users", "Users", UNIT_COUNT},
        {"cpu_hours", "Allocated CPU-hours", UNIT_NUMBER}, {"gpu_hours", "GPU-hours", UNIT_NUMBER},
        {"mem_gb_hours", "GB-hours", UNIT_NUMBER}, {"node_hours", "Node-hours", UNIT_NUMBER});
    EACH_GROUP (group, groups) {
        struct usage usage = {.jobs = 0};
        EACH_JOB (job, &group->selection)
            add_job(group, job, &usage);
        if (usage.jobs + usage.running + usage.queueing > 0 || !query->by.count) {
            group_row(groups, group, table);
            TABLE_NUMBERS(table, usage.jobs, usage.running,
                          dataset_has(data, HAS(WAIT)) ? usage.queueing : MISSING,
                          dataset_has(data, HAS(USER)) ? usage.users.count : MISSING,
                          hours_of(data, usage.cpu, HAS(CPU_ALLOC), "CPUs", table),
                          hours_of(data, usage.gpu, HAS(GPUS) | HAS(ELAPSED), "GPUs", table),
                          hours_of(data, usage.mem, HAS(MEM) | HAS(ELAPSED), "memory", table),
                          hours_of(data, usage.node, HAS(NODES) | HAS(ELAPSED), "nodes", table));
        }
        numbering_release(&usage.users);
    }
    if (!dataset_has(data, HAS(START)))
        table_note(table,
                   "The log has no start times, so a job's hours are booked to its submission.");
    if (!data->site.nodes.count && known(table_sum(table, "node_hours")))
        table_note(table, "Node-hours count a shared node once for each job on it: add slurm.conf "
                          "to divide them by CPUs.");
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    static const struct table_chart kinds[TRES_COUNT] = {
        {"Allocated CPU time", "Allocated CPU-hours", "cpu_hours", "cpu", .additive = true},
        {"Allocated GPU time", "GPU-hours", "gpu_hours", "gpu", .additive = true},
        {"Allocated memory", "GB-hours", "mem_gb_hours", "memory", .additive = true},
        {"Allocated node time", "Node-hours", "node_hours", "nodes", .additive = true}};
    /* A report's extra groupings get only the charts of CPUs and GPUs. */
    bool all = query->request.by || (query->by.count == 1 && keys_have(&query->by, KEY_PARTITION));
    for (int kind = 0; kind < (all ? TRES_COUNT : RESOURCE_MEM); kind++)
        chart_table(query, table, charts, kinds[kind]);
}

const struct analysis usage_analysis = {
    .name = "usage",
    .columns = "jobs,users,cpu_hours,gpu_hours,mem_gb_hours,node_hours",
    .terms = "sreport, core-hours",
    .title = "Usage",
    .about = "Hours allocated within the window. A job counts when it ends, and as running or "
             "queueing whenever it was.",
    .section = SECTION_USAGE,
    .reads = HAS(USER) | HOURS_FIELDS,
    .by = "partition",
    .also_by = "account;user;week,partition",
    .order = "cpu_hours",
    .fill = fill,
    .chart = chart,
};
