/* Slot equivalents: how many slots a group keeps busy in a day, and in a division of a day. */
#include "report/capacity.h"
#include "report/charting.h"

/* Periods, and one group's slot-seconds in each. */
struct periods {
    ARRAY(double) edges;
    double *slot_s;
    ARRAY(uint32_t) used; /* those with any */
};

struct mean_and_sd {
    double count, mean, sd;
};

/* Each day is cut from its local midnight, so a period is as long as the clocks make it. */
static void periods_init(struct periods *periods, const struct selection *window, double length_s)
{
    const struct zone *zone = &window->data->context->zone;
    double from = greater(window->from, window->data->first);
    double to = lesser(window->to, window->data->last), day = period_start(zone, PERIOD_DAY, from);
    *periods = (struct periods){0};
    PUSH(periods->edges, day);
    while (day < to) {
        double midnight = floor(zone_local(zone, day) / DAY_S) * DAY_S;
        day = period_end(zone, PERIOD_DAY, day);
        for (int i = 1; i * length_s < DAY_S; i++) {
            double edge = zone_instant(zone, midnight + round(i * length_s), NULL);
            if (edge > periods->edges.items[periods->edges.count - 1] && edge < day)
                PUSH(periods->edges, edge);
        }
        PUSH(periods->edges, day);
    }
    periods->slot_s = xcalloc(periods->edges.count, sizeof(*periods->slot_s));
}

static void periods_release(struct periods *periods)
{
    free(periods->edges.items);
    free(periods->slot_s);
    free(periods->used.items);
}

/* Returns how many periods it touches. */
static double periods_add(struct periods *periods, struct interval run, double slots)
{
    const double *edges = periods->edges.items;
    size_t first = count_below(edges, periods->edges.count, nextafter(run.from, INFINITY)) - 1;
    size_t at = first;
    for (; at + 1 < periods->edges.count && edges[at] < run.to; at++) {
        if (periods->slot_s[at] == 0)
            PUSH(periods->used, (uint32_t)at);
        periods->slot_s[at] += slots * overlap(run.from, run.to, edges[at], edges[at + 1]);
    }
    return (double)(at - first);
}

/* The mean and standard deviation of the slots in the periods with any use, by Welford's method.
 * Resets the periods for the next group. */
static struct mean_and_sd periods_summarise(struct periods *periods)
{
    double count = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < periods->used.count; i++) {
        uint32_t at = periods->used.items[i];
        double value =
            periods->slot_s[at] / (periods->edges.items[at + 1] - periods->edges.items[at]);
        double step = value - mean;
        mean += step / ++count;
        squares += step * (value - mean);
        periods->slot_s[at] = 0;
    }
    periods->used.count = 0;
    return (struct mean_and_sd){count, mean, sqrt(ratio(squares, count - 1))};
}

static void add_group(const struct groups *groups, const struct group *group, struct periods *days,
                      struct periods *divisions, struct table *table)
{
    const struct selection *window = &group->selection;
    const struct settings *settings = dataset_settings(window->data);
    double job_days = 0;
    EACH_JOB (job, window) {
        double slots = greater(job->cpus, job->mem_bytes / BYTES_PER_GB / settings->slot_gb) *
                       group_weight(group, job);
        struct interval run = {greater(job->start, window->from), lesser(job->stop, window->to)};
        if (!job_is_placed(job) || job->interactive > 0 || !(slots > 0) || run.to <= run.from)
            continue;
        slots *= job_unpaused_share(job);
        for (const struct pause *pause = job->pauses; run.from < run.to; pause++) {
            bool paused = pause && known(pause->from);
            struct interval part = {run.from, paused ? lesser(pause->from, run.to) : run.to};
            if (part.from < part.to) {
                job_days += periods_add(days, part, slots);
                periods_add(divisions, part, slots);
            }
            if (!paused)
                break;
            run.from = greater(run.from, pause->to);
        }
    }
    struct mean_and_sd day = periods_summarise(days), division = periods_summarise(divisions);
    if (day.count == 0)
        return;
    /* A window that ends just after midnight, or has a change of the clocks, gains no day by it. */
    double all_days = fmax(day.count, ceil((window->to - window->from - HOUR_S - 1) / DAY_S));
    bool busy = day.count / all_days >= settings->slots_busy_share;
    bool bursty = division.mean >= day.mean * settings->slots_burst_ratio;
    struct mean_and_sd basis = bursty ? division : day;
    busy &= known(basis.sd);
    group_row(groups, group, table);
    TABLE_NUMBERS(table, day.count, day.mean, day.sd, division.mean, division.sd,
                  job_days / day.count, ceil((basis.mean + (busy ? basis.sd : 0)) * (1 - 1e-12)));
    table_textf(table, "%s mean%s", bursty ? "division" : "day", busy ? " + SD" : "");
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct settings *settings = dataset_settings(query->data);
    struct query narrowed = capacity_query(query, table);
    struct periods days, divisions;
    struct groups groups;
    periods_init(&days, &narrowed.selection, DAY_S);
    periods_init(&divisions, &narrowed.selection, settings->division_hours * HOUR_S);
    groups_begin(&groups, &narrowed, table);
    TABLE_COLUMNS(
        table, {"active_days", "Active days", UNIT_COUNT},
        {"set_day_mean", "Mean by day", UNIT_NUMBER}, {"set_day_sd", "SD by day", UNIT_NUMBER},
        {"set_div_mean", "Mean by division", UNIT_NUMBER},
        {"set_div_sd", "SD by division", UNIT_NUMBER}, {"jobs_per_day", "Jobs a day", UNIT_NUMBER},
        {"suggested_slots", "Suggested quota", UNIT_COUNT}, {"basis", "From", UNIT_TEXT});
    EACH_GROUP (group, &groups)
        add_group(&groups, group, &days, &divisions, table);
    table_note(table, "A slot is one CPU or %g GB, whichever gives more; a division is %s.",
               settings->slot_gb, say_seconds(settings->division_hours * HOUR_S).text);
    if (!dataset_has(query->data, HAS(MEM)))
        table_note(table, "The log has no memory, so only CPUs count; ask sacct for AllocTRES.");
    groups_release(&groups);
    periods_release(&days);
    periods_release(&divisions);
    return 0;
}

const struct analysis slots_analysis = {
    .name = "slots",
    .columns = "active_days,set_day_mean,set_div_mean,jobs_per_day,suggested_slots",
    .title = "Slot equivalents",
    .about = "The slots kept busy through a day, and through a division of a day, over those with "
             "any use; and a quota to match. Interactive jobs are left out.",
    .section = SECTION_USAGE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(START) | HAS(ELAPSED) | HAS(CPUS),
    .by = "group",
    .also_by = "group,user",
    .order = "set_day_mean",
    .run = run,
    .table_charts = TABLE_CHARTS({.title = "Slot equivalents",
                                  .axis = "Slots",
                                  .columns = "suggested_slots,set_day_mean,set_div_mean"}),
};
