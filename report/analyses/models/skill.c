/* How well each learner forecasts later jobs: their wait, energy, power and failure. */
#include "model/forecast/skill.h"
#include "model/thresholds.h"
#include "report/analyses/models/driver_words.h"
#include "report/analyses/models/target_analysis.h"

/* `rows` are of the backtests, and `partition` is theirs. */
static void add_rows(struct table *table, const struct backtest *const *backtests,
                     enum learner_kind chosen, const char *partition, const job_indices *rows)
{
    bool failure = backtests[LEARNER_MEDIAN]->target.kind == TARGET_FAILURE;
    double baseline = backtest_skill(backtests[LEARNER_MEDIAN], rows, MISSING).error;
    for (enum learner_kind learner = 0; learner < LEARNER_COUNT && rows->count; learner++) {
        if (!backtests[learner])
            continue;
        struct skill skill = backtest_skill(backtests[learner], rows, baseline);
        table_text(table, partition);
        if (failure && learner == LEARNER_MEDIAN)
            table_term(table, "base_rate", "Base rate");
        else
            table_term(table, learners[learner].name, learners[learner].label);
        TABLE_NUMBERS(table, (double)skill.jobs, skill.error);
        if (failure)
            TABLE_NUMBERS(table, skill.auc, skill.r2);
        else
            TABLE_NUMBERS(table, skill.median_error, skill.mean_error, skill.r2, skill.log_r2,
                          skill.coverage);
        TABLE_NUMBERS(table, skill.trusted, learner == chosen, skill.error_interval.low,
                      skill.error_interval.high);
    }
}

static void add_columns(struct table *table, enum target_kind target)
{
    static const struct {
        const char *median, *mean;
        enum unit unit;
    } errors[TARGET_COUNT] = {
        [TARGET_WAIT] = {"median_error_s", "mean_error_s", UNIT_SECONDS},
        [TARGET_ENERGY] = {"median_error_j", "mean_error_j", UNIT_JOULES},
        [TARGET_WATTS] = {"median_error_w", "mean_error_w", UNIT_NUMBER},
    };
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"model", "Model", UNIT_TEXT},
                  {"jobs", "Jobs", UNIT_COUNT});
    if (target == TARGET_FAILURE)
        TABLE_COLUMNS(table, {"brier", "Brier score", UNIT_NUMBER}, {"auc", "AUC", UNIT_NUMBER},
                      {"r2", "R²", UNIT_NUMBER});
    else
        TABLE_COLUMNS(table, {"log_error", "Log error", UNIT_NUMBER},
                      {errors[target].median, "Median error", errors[target].unit},
                      {errors[target].mean, "Mean error", errors[target].unit},
                      {"r2", "R²", UNIT_NUMBER}, {"log_r2", "R² of logs", UNIT_NUMBER},
                      {"coverage", "Within 90% bound", UNIT_SHARE});
    TABLE_COLUMNS(
        table, {"trusted", "Has skill", UNIT_FLAG}, {"chosen", "Chosen", UNIT_FLAG},
        {target == TARGET_FAILURE ? "brier_low" : "log_error_low", "Error, low", UNIT_NUMBER},
        {target == TARGET_FAILURE ? "brier_high" : "log_error_high", "Error, high", UNIT_NUMBER});
    table->key_count = 2;
}

static void add_notes(struct table *table, enum target_kind target, const struct backtest *backtest)
{
    table_note(table,
               "Each model learns from all partitions, knows only what was known at submission, "
               "and is scored on the later half of the jobs. The rows with no partition are of all "
               "together. The chosen one did best within the earlier half.");
    if (target == TARGET_FAILURE)
        table_note(table,
                   "Jobs that ended FAILED, TIMEOUT or OUT_OF_MEMORY, against those that "
                   "completed. A model has skill at an R² of %g.",
                   SKILL_MIN_R2);
    else
        table_note(table,
                   "A log error of 0.69 is a factor of 2. A model has skill when its log error is "
                   "%g%% below that of any constant.",
                   100 * SKILL_MIN_GAIN);
    table_note(table,
               "Its gain must also hold over separate submissions, not in a few arrays or bursts. "
               "The error has a %g%% interval, from resampled stretches of time.",
               100 * DRIVERS_CONFIDENCE);
    if (target == TARGET_ENERGY || target == TARGET_WATTS)
        table_note(table, "Only metered jobs count, by their corrected energy.");
    if (backtest->sample)
        table_note(table, "Scored on %s of %s, by models that learnt from a sample%s.",
                   say_count((double)backtest->count).text,
                   say_counted((double)backtest->tested, "later job").text,
                   target == TARGET_WAIT ? "; wait-backtest learns from more, and has every job"
                                         : "");
}

static void tabulate(const struct query *query, enum target_kind target, struct table *table)
{
    const struct dataset *data = query->data;
    const struct backtest *backtests[LEARNER_COUNT] = {0};
    for (enum learner_kind learner = 0; learner < LEARNER_COUNT; learner++)
        if (learner_is_compared(learner, target))
            backtests[learner] = backtest_of(&query->selection, target, learner, BACKTEST_SAMPLE);
    const struct backtest *first = backtests[LEARNER_MEDIAN];
    enum learner_kind chosen = best_learner(&query->selection, target);
    job_indices pooled = backtest_pooled_rows(first);
    add_columns(table, target);
    add_rows(table, backtests, chosen, "", &pooled);
    double *partitions = xmalloc(first->count, sizeof(*partitions));
    for (size_t i = 0; i < first->count; i++)
        partitions[i] = data->jobs[first->jobs[i]].partition;
    uint32_t *order = order_by(partitions, first->count);
    for (size_t from = 0, to = 0; from < first->count; from = to) {
        while (to < first->count && partitions[order[to]] == partitions[order[from]])
            to++;
        if (partitions[order[from]] > 0)
            add_rows(table, backtests, chosen, dataset_name(data, (name_id)partitions[order[from]]),
                     &(job_indices){order + from, to - from, 0});
    }
    add_notes(table, target, first);
    free(order);
    free(partitions);
    free(pooled.items);
}

static void draw(const struct query *query, enum target_kind target, const struct table *table,
                 struct charts *charts)
{
    (void)query;
    bool failure = target == TARGET_FAILURE;
    struct chart *chart = charts_add(charts, CHART_INTERVALS, NULL,
                                     "Forecasts of %s: error on later jobs", target_words(target));
    chart->x_label = failure ? "Brier score (less is better)" : "Log error (0.69 is a factor of 2)";
    chart_add_series(chart, "Error", COLOUR_BLUE);
    chart_add_series(chart, "Low", 0);
    chart_add_series(chart, "High", 0);
    for (size_t row = 0; row < table_rows(table) && !*table_text_at(table, row, "partition");
         row++) {
        double error = table_number_at(table, row, failure ? "brier" : "log_error");
        const char *note = chart_text(chart, "%s%s", say_number(error).text,
                                      table_number_at(table, row, "chosen") > 0 ? ", chosen" : "");
        struct strbuf label = {0};
        table_say(table, row, table_column_index(table, "model"), NULL, &label);
        chart_add_row(chart, (struct chart_row){label.data, note, 0},
                      (const double[]){
                          error,
                          table_number_at(table, row, failure ? "brier_low" : "log_error_low"),
                          table_number_at(table, row, failure ? "brier_high" : "log_error_high")});
        strbuf_release(&label);
    }
}

static void find(const struct query *query, enum target_kind target, const struct table *table,
                 struct findings *findings)
{
    (void)query;
    const char *name = target_words(target);
    size_t row = 0;
    while (row < table_rows(table) && !(table_number_at(table, row, "chosen") > 0))
        row++;
    if (row == table_rows(table) || table_number_at(table, row, "jobs") < SKILL_MIN_JOBS)
        return;
    if (!(table_number_at(table, row, "trusted") > 0))
        findings_add(findings, 0.01, "No model chosen on earlier jobs forecasts %s on later ones.",
                     name);
    else if (target == TARGET_FAILURE)
        findings_add(findings, 0.03,
                     "Failure can be foreseen at submission: of a later job that failed and one "
                     "that completed, the model picks the right one %s of the time.",
                     say_share(table_number_at(table, row, "auc")).text);
    else
        findings_add(
            findings, target == TARGET_WAIT ? 0.04 : 0.02,
            "At submission, a forecast of %s is off by a factor of %.1f on average, against "
            "%.1f for the median of earlier jobs; its 90%% bound held for %s of later jobs.",
            name, exp(table_number_at(table, row, "log_error")),
            exp(table_number_at(table, 0, "log_error")),
            say_share(table_number_at(table, row, "coverage")).text);
}

TARGET_ANALYSIS(wait_skill, TARGET_WAIT, .name = "wait-skill",
                .columns = "jobs,log_error,log_error_low,log_error_high,coverage,trusted,chosen",
                .terms = "prediction accuracy, cross-validation",
                .title = "How well the wait can be forecast",
                .about = "Two baselines and four learners, on jobs that they never saw.",
                .section = SECTION_WAITS, .flags = ANALYSIS_RESEARCH,
                .needs = HAS(WAIT) | HAS(SUBMIT));

TARGET_ANALYSIS(
    energy_skill, TARGET_ENERGY, .name = "energy-skill",
    .columns = "jobs,log_error,log_error_low,log_error_high,coverage,trusted,chosen",
    .title = "How well a job's energy can be forecast",
    .about = "From its request and from how earlier jobs of the same user, name and size ended.",
    .section = SECTION_ENERGY, .flags = ANALYSIS_RESEARCH, .needs = HAS(ENERGY) | HAS(SUBMIT));

TARGET_ANALYSIS(
    power_skill, TARGET_WATTS, .name = "power-skill",
    .columns = "jobs,log_error,log_error_low,log_error_high,coverage,trusted,chosen",
    .title = "How well a job's power can be forecast",
    .about = "Joules are mostly time; this is the rest: its own watts for each of its nodes.",
    .section = SECTION_ENERGY, .flags = ANALYSIS_RESEARCH | ANALYSIS_DETAIL,
    .needs = HAS(ENERGY) | HAS(SUBMIT) | HAS(ELAPSED) | HAS(NODES));

TARGET_ANALYSIS(failure_skill, TARGET_FAILURE, .name = "failure-skill",
                .columns = "jobs,brier,brier_low,brier_high,auc,trusted,chosen",
                .title = "How well failure can be foreseen",
                .about = "The chance of failure as forecast at submission, against what happened.",
                .section = SECTION_WASTE, .flags = ANALYSIS_RESEARCH | ANALYSIS_DETAIL,
                .needs = HAS(STATE) | HAS(SUBMIT));
