/* Whether a change that was really made helped. */
#include "model/stats/before_after.h"
#include "model/thresholds.h"
#include "report/charting.h"

static void add_rows(const struct before_after *study, const struct groups *groups,
                     const struct group *group, struct table *table)
{
    static const char *const measures[COMPARED_COUNT] = {"wait_mean_hours", "over_minute_share",
                                                         "gave_up_share", "cpu_hours_per_day",
                                                         "wasted_share"};
    static const char *const verdicts[] = {[SHIFT_UNKNOWN] = "too little data",
                                           [SHIFT_NONE] = "no clear change",
                                           [SHIFT_UP] = "rose",
                                           [SHIFT_DOWN] = "fell"};
    const struct zone *zone = &group->selection.data->context->zone;
    struct shift_estimate estimates[COMPARED_COUNT];
    double *shares = xmalloc(group->selection.count, sizeof(*shares));
    EACH_JOB (job, &group->selection)
        shares[job_at] = group_weight(group, job);
    before_after_estimate(study, &group->selection, shares, groups->all.count, estimates);
    for (int measure = 0; measure < COMPARED_COUNT; measure++) {
        struct shift_estimate it = estimates[measure];
        group_row(groups, group, table);
        table_text(table, measures[measure]);
        TABLE_NUMBERS(table, it.before, it.after, it.shift, it.shift - it.margin,
                      it.shift + it.margin);
        if (it.verdict == SHIFT_ON_OTHER_DAY)
            table_textf(table, "changed nearer %s",
                        say_date(zone, study->from + (it.best_day + 0.5) * DAY_S).text);
        else
            table_text(table, verdicts[it.verdict]);
    }
    free(shares);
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
    if (days < SHIFT_MIN_DAYS)
        return fail(
            error,
            "before-after needs %d days on each side of %s, and the window runs from %s to %s",
            SHIFT_MIN_DAYS, say_date(zone, query->at).text, say_date(zone, from).text,
            say_date(zone, to - 1).text);
    struct before_after study;
    struct groups groups;
    before_after_init(&study, query->data, query->at, (int)days);
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"measure", "Measure", UNIT_TEXT}, {"before", "Before", UNIT_NUMBER},
                  {"after", "After", UNIT_NUMBER}, {"change", "Adjusted change", UNIT_NUMBER},
                  {"low", "Low", UNIT_NUMBER}, {"high", "High", UNIT_NUMBER},
                  {"verdict", "Verdict", UNIT_TEXT});
    table->key_count++;
    EACH_GROUP (group, &groups)
        add_rows(&study, &groups, group, table);
    groups_release(&groups);
    before_after_release(&study);
    table_note(table,
               "Jobs submitted in the %d days on each side of %s. The change is at like job mix "
               "and load, except in CPU-hours. The intervals hold together with %g%% confidence.",
               study.days, say_time(zone, query->at).text, 100 * (1 - SHIFT_FALSE_ALARM));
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
