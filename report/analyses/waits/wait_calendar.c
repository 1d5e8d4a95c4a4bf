/* Waits by the hour and weekday at which jobs were submitted. */
#include "report/charting.h"

enum { HOURS = 24, DAYS = 7, FEWEST_DRAWN = 5 };

static const char *const weekdays[DAYS] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                           "Friday", "Saturday", "Sunday"};

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    TABLE_COLUMNS(table, {"weekday", "Weekday", UNIT_TEXT}, {"hour", "Hour", UNIT_PLAIN},
                  {"jobs", "Jobs", UNIT_COUNT}, {"mean_s", "Mean wait", UNIT_SECONDS},
                  {"p50_s", "Median wait", UNIT_SECONDS});
    EACH_GROUP (group, groups) {
        ARRAY(double) waits[DAYS * HOURS] = {{0}};
        EACH_JOB (job, &group->selection) {
            if (!known(job->wait_s + job->submit) ||
                !selection_holds(&group->selection, job_booked_start(job)))
                continue;
            struct civil when = civil_from(zone_local(&query->data->context->zone, job->submit));
            PUSH(waits[when.weekday * HOURS + when.hour], job->wait_s);
        }
        for (int cell = 0; cell < DAYS * HOURS; cell++) {
            size_t count = waits[cell].count;
            struct total sum = {0};
            for (size_t i = 0; i < count; i++)
                total_add(&sum, waits[cell].items[i]);
            if (sort_values(waits[cell].items, count)) {
                group_row(groups, group, table);
                table_ordinal(table, weekdays[cell / HOURS], (size_t)(cell / HOURS));
                TABLE_NUMBERS(table, cell % HOURS, (double)count, total_mean(sum),
                              percentile(waits[cell].items, count, 0.5));
            }
            free(waits[cell].items);
        }
    }
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    struct fraction means[DAYS][HOURS] = {{{0}}};
    double longest_s = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        double jobs = table_number_at(table, row, "jobs");
        for (int day = 0; day < DAYS; day++)
            if (!strcmp(table_text_at(table, row, "weekday"), weekdays[day]))
                fraction_add(&means[day][(int)table_number_at(table, row, "hour")],
                             jobs * table_number_at(table, row, "mean_s"), jobs);
        longest_s =
            greater(longest_s, jobs >= FEWEST_DRAWN ? table_number_at(table, row, "mean_s") : 0);
    }
    bool in_hours = longest_s > HOURS_AXIS_S;
    struct chart *heat =
        charts_add(charts, CHART_HEAT, NULL, "Mean wait in %s, by time of submission",
                   in_hours ? "hours" : "minutes");
    heat->x_label = chart_text(heat, "Hour of the day (%s)", query->data->context->zone.name);
    heat->caption =
        "Hours with under five jobs are blank. One large array can colour a cell by itself.";
    for (int hour = 0; hour < HOURS; hour++)
        chart_add_series(heat, say_count(hour).text, 0);
    for (int day = 0; day < DAYS; day++) {
        double values[HOURS];
        for (int hour = 0; hour < HOURS; hour++)
            values[hour] = means[day][hour].below >= FEWEST_DRAWN
                               ? fraction_value(means[day][hour]) / (in_hours ? HOUR_S : MINUTE_S)
                               : MISSING;
        chart_add_row(heat, (struct chart_row){.label = weekdays[day]}, values);
    }
}

const struct analysis wait_calendar_analysis = {
    .name = "wait-calendar",
    .terms = "heat map, heatmap",
    .title = "Waits by hour and weekday",
    .about = "By when the job was submitted.",
    .section = SECTION_WAITS,
    .needs = HAS(WAIT) | HAS(SUBMIT),
    .reads = HAS(WAIT),
    .by = "none",
    .order = "mean_s",
    .fill = fill,
    .chart = chart,
};
