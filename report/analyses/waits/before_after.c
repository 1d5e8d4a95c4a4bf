/* Whether a change that was really made helped. */
#include "model/stats/before_after.h"
#include "model/thresholds.h"
#include "report/charting.h"

static void add_group(struct before_after *study, const struct group *group)
{
    double *shares = xmalloc(group->selection.count, sizeof(*shares));
    EACH_JOB (job, &group->selection)
        shares[job_at] = group_weight(group, job);
    before_after_add_group(study, &group->selection, shares);
    free(shares);
}

static void add_rows(const struct before_after *study, const struct groups *groups,
                     const struct group *group, const struct period_comparison *comparisons,
                     struct table *table)
{
    static const char *const measures[COMPARED_COUNT] = {"wait_mean_hours", "over_minute_share",
                                                         "gave_up_share", "cpu_hours_per_day",
                                                         "wasted_share"};
    static const char *const verdicts[] = {[SHIFT_UNKNOWN] = "too little data",
                                           [SHIFT_NONE] = "no clear change",
                                           [SHIFT_UP] = "rose",
                                           [SHIFT_DOWN] = "fell"};
    const struct zone *zone = &group->selection.data->context->zone;
    for (int measure = 0; measure < COMPARED_COUNT; measure++) {
        struct shift_estimate it = comparisons[measure].estimate;
        group_row(groups, group, table);
        table_text(table, measures[measure]);
        TABLE_NUMBERS(table, it.before, it.after, it.shift, it.shift - it.margin,
                      it.shift + it.margin);
        if (it.verdict == SHIFT_ON_OTHER_DAY)
            table_textf(table, "changed nearer %s",
                        say_date(zone, study->from + (it.best_day + 0.5) * DAY_S).text);
        else
            table_text(table, verdicts[it.verdict]);
        TABLE_NUMBERS(table, comparisons[measure].placebo_share);
    }
}

static void note_placebos(const struct before_after *study, const struct zone *zone,
                          struct table *table)
{
    struct words dates = say_counted((double)study->placebos_tested, "placebo date");
    if (!study->placebos_tested)
        table_note(table, "The window has no room for placebo dates, so a change here may be only "
                          "the cluster's ordinary drift.");
    else if (study->widening > 1)
        table_note(table,
                   "The same test finds a change at %zu of %s in this log, most clearly at %s. So "
                   "the intervals "
                   "are made %.2f times as wide, which leaves a change at %zu of them.",
                   study->placebos_fired, dates.text,
                   say_date(zone, study->from + (study->strongest_placebo_day + 0.5) * DAY_S).text,
                   study->widening, study->placebos_still_firing);
    else
        table_note(table, "The same test finds a change at %zu of %s in this log.",
                   study->placebos_fired, dates.text);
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
    groups_begin(&groups, query, table);
    before_after_init(&study, query->data, from, to, query->at, (int)days, groups.all.count);
    EACH_GROUP (group, &groups)
        add_group(&study, group);
    before_after_judge(&study);
    TABLE_COLUMNS(table, {"measure", "Measure", UNIT_TEXT}, {"before", "Before", UNIT_NUMBER},
                  {"after", "After", UNIT_NUMBER}, {"change", "Adjusted change", UNIT_NUMBER},
                  {"low", "Low", UNIT_NUMBER}, {"high", "High", UNIT_NUMBER},
                  {"verdict", "Verdict", UNIT_TEXT},
                  {"placebo_share", "Fires at placebo dates", UNIT_SHARE});
    table->key_count++;
    const struct period_comparison *comparisons = study.comparisons.items;
    EACH_GROUP (group, &groups) {
        add_rows(&study, &groups, group, comparisons, table);
        comparisons += COMPARED_COUNT;
    }
    groups_release(&groups);
    table_note(table,
               "Jobs submitted in the %d days on each side of %s. The change is at like job mix "
               "and load, except in CPU-hours. The intervals hold together with %g%% confidence.",
               study.change.days, say_time(zone, query->at).text, 100 * (1 - SHIFT_FALSE_ALARM));
    note_placebos(&study, zone, table);
    before_after_release(&study);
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
