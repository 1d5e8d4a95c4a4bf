/* Rankings of drivers, for the wait and for energy, each with its skill on later jobs. */
#include "model/forecast/drivers.h"
#include "report/charting.h"

static const char *const verdicts[] = {"has skill", "no skill", "no queue"};
static const char *const subjects[] = {"the wait", "completed jobs' energy", "failed jobs' energy"};

static void note_verdicts(const struct query *query, const struct rankings *rankings,
                          struct table *table)
{
    const struct settings *settings = dataset_settings(query->data);
    struct strbuf names[COUNT_OF(verdicts)] = {{0}};
    for (size_t i = 0; i < rankings->ranked.count; i++) {
        const struct ranking *ranking = &rankings->ranked.items[i];
        strbuf_join(&names[ranking->verdict], ", ",
                    ranking->partition ? dataset_name(query->data, ranking->partition) : "the log");
    }
    if (names[RANKING_NO_SKILL].length)
        table_note(table,
                   "No skill in %s: a model fitted to the earlier 70%% of jobs has an R² under 0.1 "
                   "on the later 30%%, so the ranking means nothing.",
                   names[RANKING_NO_SKILL].data);
    if (names[RANKING_NO_QUEUE].length)
        table_note(table,
                   "No queue to explain in %s: under %s waited over a minute. The table "
                   "wait-episodes lists them.",
                   names[RANKING_NO_QUEUE].data,
                   say_counted(settings->drivers_min_waits, "job").text);
    if (rankings->too_small)
        table_note(table, "Not ranked, for having under %s: %s.",
                   say_counted(settings->drivers_min_jobs, "usable job").text,
                   say_counted((double)rankings->too_small, "partition").text);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        strbuf_release(&names[i]);
}

static int tabulate(const struct query *query, enum target target, struct table *table)
{
    const struct rankings *rankings = paper_rankings(&query->selection, target);
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"feature", "Feature", UNIT_TEXT},
                  {"importance", "Importance", UNIT_SHARE}, {"low", "Low", UNIT_SHARE},
                  {"high", "High", UNIT_SHARE}, {"trusted", "Trusted", UNIT_FLAG},
                  {"verdict", "Verdict", UNIT_TEXT},
                  {"coefficient", "Ridge coefficient", UNIT_NUMBER},
                  {"near_copy", "Near copy of", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"r2", "R² on later jobs", UNIT_NUMBER}, {"log_error", "Log error", UNIT_NUMBER},
                  {"baseline_log_error", "Baseline's", UNIT_NUMBER});
    table->key_count = 2;
    for (size_t i = 0; i < rankings->ranked.count; i++) {
        const struct ranking *ranking = &rankings->ranked.items[i];
        for (const struct driver *driver = ranking->drivers;
             driver < ranking->drivers + ranking->count; driver++) {
            table_text(table, dataset_name(query->data, ranking->partition));
            table_text(table, driver->feature->name);
            TABLE_NUMBERS(table, driver->importance, driver->low, driver->high,
                          ranking->verdict == RANKING_TRUSTED);
            table_text(table, verdicts[ranking->verdict]);
            TABLE_NUMBERS(table, driver->coefficient);
            table_text(table, driver->near_copy ? driver->near_copy->name : "");
            TABLE_NUMBERS(table, (double)ranking->jobs, ranking->r2, ranking->log_error,
                          ranking->baseline_log_error);
        }
    }
    table_note(table, "Paper method: an importance is a share of a random forest's fall in squared "
                      "error, not of variance "
                      "explained. Near copies share theirs by chance.");
    if (target != TARGET_WAIT && !dataset_has(query->data, HAS(CPU_USED)))
        table_note(table,
                   "Here cpu_time is allocated CPU time: the log does not say what was used.");
    note_verdicts(query, rankings, table);
    return 0;
}

static void chart_ranking(const struct query *query, enum target target,
                          const struct ranking *ranking, struct charts *charts)
{
    const char *partition = dataset_name(query->data, ranking->partition);
    bool trusted = ranking->verdict == RANKING_TRUSTED;
    struct chart *chart =
        charts_add(charts, CHART_BARS, *partition ? partition : "all",
                   "What goes with %s%s%s (%s%sR² %.2f on later jobs)", subjects[target],
                   *partition ? " in " : "", partition, trusted ? "" : verdicts[ranking->verdict],
                   trusted ? "" : ": ", or_else(ranking->r2, 0));
    chart->partition = partition;
    chart->percent = true;
    chart->value_to = 1;
    chart->x_label = "Importance, by the paper method";
    chart_add_series(chart, "Importance",
                     trusted ? colour_of(query->data, KEY_PARTITION, partition, 0) : COLOUR_GREY);
    for (const struct driver *driver = ranking->drivers; driver < ranking->drivers + ranking->count;
         driver++)
        chart_add_row(chart,
                      (struct chart_row){feature_label(query->data, driver->feature),
                                         say_share(driver->importance).text, 0},
                      &driver->importance);
}

static void chart_rankings(const struct query *query, enum target target, struct charts *charts)
{
    const struct rankings *rankings = paper_rankings(&query->selection, target);
    struct feature_set set = features_select(
        query->data, target == TARGET_WAIT ? PAPER_WAIT_FEATURES : PAPER_ENERGY_FEATURES,
        KNOWN_AT_END);
    struct chart *heat =
        charts_add(charts, CHART_HEAT, NULL,
                   "What goes with %s: importance, where the model has skill", subjects[target]);
    heat->percent = true;
    heat->value_to = 1;
    for (size_t k = 0; k < set.count; k++)
        chart_add_series(heat, feature_label(query->data, set.items[k]), 0);
    for (size_t i = 0; i < rankings->ranked.count; i++) {
        const struct ranking *ranking = &rankings->ranked.items[i];
        double values[MOST_FEATURES] = {0};
        for (size_t k = 0; k < set.count * ranking->count; k++)
            if (ranking->drivers[k / set.count].feature == set.items[k % set.count])
                values[k % set.count] = ranking->drivers[k / set.count].importance;
        if (ranking->verdict == RANKING_TRUSTED && heat->rows.count < MOST_BARS)
            chart_add_row(
                heat, (struct chart_row){.label = dataset_name(query->data, ranking->partition)},
                values);
        chart_ranking(query, target, ranking, charts);
    }
}

static void find_drivers(const struct query *query, enum target target, struct findings *findings)
{
    enum { MOST_NAMED = 5 };
    const struct rankings *rankings = paper_rankings(&query->selection, target);
    struct strbuf named = {0};
    size_t trusted = 0;
    for (size_t i = 0; i < rankings->ranked.count; i++) {
        const struct ranking *ranking = &rankings->ranked.items[i];
        if (ranking->verdict != RANKING_TRUSTED || !ranking->count || trusted++ >= MOST_NAMED)
            continue;
        strbuf_addf(&named, "%s%s%s%s (%s)", named.length ? "; " : "",
                    feature_label(query->data, ranking->drivers[0].feature),
                    ranking->partition ? " in " : "", dataset_name(query->data, ranking->partition),
                    say_share(ranking->drivers[0].importance).text);
    }
    if (trusted)
        findings_add(findings, target == TARGET_WAIT ? 0.3 : 0.05,
                     "What goes most with %s, where a model holds on later jobs (%zu of %s): %s.",
                     subjects[target], trusted,
                     say_counted((double)rankings->ranked.count, "partition").text, named.data);
    else
        findings_add(findings, 0.05,
                     "The paper method finds no driver of %s: in none of %s does its model hold on "
                     "later jobs.",
                     subjects[target],
                     say_counted((double)rankings->ranked.count, "ranked partition").text);
    strbuf_release(&named);
}

#define DRIVERS_OF(name, target)                                                               \
    static int run_##name(const struct query *query, struct table *table, struct error *error) \
    {                                                                                          \
        (void)error;                                                                           \
        return tabulate(query, target, table);                                                 \
    }                                                                                          \
    static void chart_##name(const struct query *query, const struct table *table,             \
                             struct charts *charts)                                            \
    {                                                                                          \
        (void)table;                                                                           \
        chart_rankings(query, target, charts);                                                 \
    }                                                                                          \
    static void find_##name(const struct query *query, const struct table *table,              \
                            struct findings *findings)                                         \
    {                                                                                          \
        (void)table;                                                                           \
        find_drivers(query, target, findings);                                                 \
    }

DRIVERS_OF(wait, TARGET_WAIT)
DRIVERS_OF(completed, TARGET_COMPLETED_ENERGY)
DRIVERS_OF(failed, TARGET_FAILED_ENERGY)

const struct analysis wait_drivers_analysis = {
    .name = "wait-drivers",
    .title = "Drivers of the wait",
    .about = "Which features go with a job's wait, in each partition, and whether that holds on "
             "later jobs.",
    .section = SECTION_WAITS,
    .needs = HAS(WAIT),
    .reads = EVERY_FIELD & ~HAS(STEPS),
    .order = "importance",
    .run = run_wait,
    .chart = chart_wait,
    .findings = find_wait,
};

const struct analysis energy_drivers_analysis = {
    .name = "energy-drivers",
    .title = "Drivers of completed jobs' energy",
    .about = "Which features go with the energy that Slurm reports for a completed job.",
    .section = SECTION_ENERGY,
    .needs = HAS(ENERGY) | HAS(STATE),
    .order = "importance",
    .run = run_completed,
    .chart = chart_completed,
    .findings = find_completed,
};

const struct analysis failed_energy_drivers_analysis = {
    .name = "failed-energy-drivers",
    .title = "Drivers of failed jobs' energy",
    .about = "The same for jobs whose energy was wasted.",
    .section = SECTION_ENERGY,
    .needs = HAS(ENERGY) | HAS(STATE),
    .order = "importance",
    .run = run_failed,
    .chart = chart_failed,
    .findings = find_failed,
};
