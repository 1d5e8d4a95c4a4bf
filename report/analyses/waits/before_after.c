/* Whether a change that was really made helped. */
#include "features/energy/energy.h"
#include "model/stats/step_change.h"
#include "report/charting.h"

#include <gsl/gsl_cdf.h>

enum measure { MEAN_WAIT, LONG_WAITS, GAVE_UP, USE, WASTE, MEASURE_COUNT };
enum { FEWEST_DAYS = 7, SAME_DAY_WITHIN = 3 };

static const char *const measures[MEASURE_COUNT] = {
    "wait_mean_hours", "over_minute_share", "gave_up_share", "cpu_hours_per_day", "wasted_share"};

struct study {
    const struct dataset *data;
    double from;             /* the start of day 0 */
    int days;                /* on each side */
    struct numbering places; /* of partition and day */
    ARRAY(double) demand;    /* CPU-hours submitted there and then, by all jobs */
};

static int day_of(const struct study *study, double time)
{
    double day = floor((time - study->from) / DAY_S);
    return day >= -1 && day < 2 * study->days ? (int)day : -2;
}

static void add_up_demand(struct study *study)
{
    for (size_t i = 0; i < study->data->count; i++) {
        const struct job *job = &study->data->jobs[i];
        uint32_t at = numbering_add(&study->places,
                                    key_pair(job->partition, (uint32_t)day_of(study, job->submit)));
        if (at == study->demand.count)
            PUSH(study->demand, 0);
        study->demand.items[at] += or_else(job->cpu_alloc_s, 0) / HOUR_S;
    }
}

/* The work that arrived that day and the day before. */
static double load_on(const struct study *study, name_id partition, int day)
{
    double hours = 0;
    for (int back = 0; back < 2; back++) {
        uint32_t at = numbering_find(&study->places, key_pair(partition, (uint32_t)(day - back)));
        hours += at == NO_INDEX ? 0 : study->demand.items[at];
    }
    return log1p(hours);
}

/* Jobs of a partition are alike when their CPUs, memory and limit are within a factor of four. */
static uint64_t stratum_of(const struct job *job)
{
    uint64_t key = key_mix(key_mix(job->partition, job->gpus), floor(log2((double)job->cpus) / 2));
    return key_mix(key_mix(key, floor(log2(job->mem_bytes) / 2)),
                   floor(log2(job->timelimit_s) / 2));
}

static void observe_jobs(const struct study *study, const struct group *group,
                         struct step_data *data)
{
    const struct job_energy *energies = energy_of(study->data);
    EACH_JOB (job, &group->selection) {
        int day = day_of(study, job->submit);
        if (day < 0)
            continue;
        uint64_t stratum = stratum_of(job);
        double load = load_on(study, job->partition, day);
        step_data_add(&data[MEAN_WAIT], stratum, day, 1, job->wait_s / HOUR_S, load);
        step_data_add(&data[LONG_WAITS], stratum, day, known(job->wait_s), job->wait_s > MINUTE_S,
                      load);
        step_data_add(&data[GAVE_UP], stratum, day, job_ran(job) || job_is_over(job), !job_ran(job),
                      load);
        if (job_is_over(job) && job->state)
            step_data_add(&data[WASTE], stratum, day, energies[job_index(study->data, job)].joules,
                          job_is_wasted(study->data, job), load);
    }
}

/* Use is the demand that was served, so adjusting it for demand would leave nothing. */
static void observe_use(const struct study *study, const struct group *group,
                        struct step_data *data)
{
    double *hours = xcalloc(2 * study->days, sizeof(*hours));
    EACH_JOB (job, &group->selection) {
        if (!job_ran(job) || !known(job->cpu_alloc_s + job_booked_start(job)))
            continue;
        double first = greater(floor((job_booked_start(job) - study->from) / DAY_S), 0);
        double last = floor((greater(job->stop, job_booked_start(job)) - study->from) / DAY_S);
        for (int day = (int)first; day <= last && day < 2 * study->days; day++)
            hours[day] +=
                job->cpu_alloc_s / HOUR_S * group_weight(group, job) *
                job_part_within(job, study->from + day * DAY_S, study->from + (day + 1) * DAY_S);
    }
    for (int day = 0; day < 2 * study->days && dataset_has(study->data, HAS(CPU_ALLOC)); day++)
        step_data_add(data, (uint64_t)day % 7, day, 1, hours[day], 0);
    free(hours);
}

static void add_row(const struct study *study, enum measure measure, struct step_estimate estimate,
                    double tests, struct table *table)
{
    /* All of the table's intervals hold at once with 95% confidence. */
    double reach = estimate.blocks > 2
                       ? estimate.error * gsl_cdf_tdist_Qinv(0.025 / tests, estimate.blocks - 2)
                       : MISSING;
    bool changed = fabs(estimate.step) > reach;
    table_text(table, measures[measure]);
    TABLE_NUMBERS(table, estimate.before, estimate.after, estimate.step, estimate.step - reach,
                  estimate.step + reach);
    if (changed && abs(estimate.best_day - study->days) > SAME_DAY_WITHIN)
        table_textf(
            table, "changed nearer %s",
            say_date(&study->data->context->zone, study->from + (estimate.best_day + 0.5) * DAY_S)
                .text);
    else
        table_text(table, !known(reach)       ? "too little data"
                          : !changed          ? "no clear change"
                          : estimate.step > 0 ? "rose"
                                              : "fell");
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct zone *zone = &query->data->context->zone;
    double from = greater(query->capacity_from, query->data->first),
           to = lesser(query->capacity_to, query->data->last);
    double days = floor(lesser(lesser(query->at - from, to - query->at) / DAY_S,
                               dataset_settings(query->data)->before_after_days));
    if (!known(query->at))
        return misuse(error, "before-after needs --at DATE, the day of the change");
    for (size_t i = 0; i < query->by.count; i++)
        if (key_is_period(query->by.items[i]))
            return misuse(error, "before-after cannot be grouped by a period");
    if (days < FEWEST_DAYS)
        return fail(
            error,
            "before-after needs %d days on each side of %s, and the window runs from %s to %s",
            FEWEST_DAYS, say_date(zone, query->at).text, say_date(zone, from).text,
            say_date(zone, to - 1).text);
    struct study study = {.data = query->data, .from = query->at - days * DAY_S, .days = (int)days};
    struct groups groups;
    add_up_demand(&study);
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"measure", "Measure", UNIT_TEXT}, {"before", "Before", UNIT_NUMBER},
                  {"after", "After", UNIT_NUMBER}, {"change", "Adjusted change", UNIT_NUMBER},
                  {"low", "Low", UNIT_NUMBER}, {"high", "High", UNIT_NUMBER},
                  {"verdict", "Verdict", UNIT_TEXT});
    table->key_count++;
    EACH_GROUP (group, &groups) {
        struct step_data data[MEASURE_COUNT];
        for (int measure = 0; measure < MEASURE_COUNT; measure++)
            data[measure] = (struct step_data){.days = study.days};
        observe_jobs(&study, group, data);
        observe_use(&study, group, &data[USE]);
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            group_row(&groups, group, table);
            add_row(&study, measure, step_estimate(&data[measure]),
                    (double)groups.all.count * MEASURE_COUNT, table);
            step_data_release(&data[measure]);
        }
    }
    groups_release(&groups);
    numbering_release(&study.places);
    free(study.demand.items);
    table_note(table,
               "Jobs submitted in the %d days on each side of %s. The change is at like job mix "
               "and load, except in CPU-hours. "
               "The intervals hold together with 95%% confidence.",
               study.days, say_time(zone, query->at).text);
    table_note(
        table,
        "Anything else that changed on that day is counted too. Wasted energy includes estimates.");
    return 0;
}

const struct analysis before_after_analysis = {
    .name = "before-after",
    .title = "Before and after a change",
    .about = "Waits, jobs that gave up, use and waste on both sides of --at, adjusted for job mix "
             "and load.",
    .section = SECTION_POLICY,
    .flags = ANALYSIS_NEEDS_MOMENT,
    .needs = HAS(SUBMIT),
    .by = "partition",
    .run = run,
};
