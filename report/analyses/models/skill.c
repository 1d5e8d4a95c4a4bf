/* How well each learner forecasts later jobs: their wait, energy, power and failure. */
#include "model/forecast/backtest.h"
#include "report/charting.h"

enum { FEWEST_JUDGED = 30 };

static const struct subject {
    const char *name;
    const char *median_column, *mean_column;
    enum unit unit;
} subjects[TARGET_COUNT] = {
    [TARGET_WAIT] = {"the wait", "median_error_s", "mean_error_s", UNIT_SECONDS},
    [TARGET_ENERGY] = {"a job's energy", "median_error_j", "mean_error_j", UNIT_JOULES},
    [TARGET_WATTS] = {"a job's watts a node", "median_error_w", "mean_error_w", UNIT_NUMBER},
    [TARGET_FAILURE] = {"failure", NULL, NULL, UNIT_SHARE},
};

/* The two slowest learners are compared on the wait and the energy alone. */
static bool is_tried(enum target target, enum learner_kind learner)
{
    return target == TARGET_WAIT || target == TARGET_ENERGY ||
           (learner != LEARNER_SVR && learner != LEARNER_FOREST);
}

/* The places of a backtest's jobs that stand for all partitions together. */
static job_indices pooled_places(const struct backtest *backtest)
{
    job_indices places = {0};
    for (uint32_t i = 0; i < backtest->count; i++)
        if (!backtest->panel || panel_is_even(backtest->panel, backtest->jobs[i]))
            PUSH(places, i);
    return places;
}

/* LEARNER_COUNT if the earlier half is too short to tell. */
static enum learner_kind choose_learner(const struct selection *selection, const struct aim *aim)
{
    double errors[LEARNER_COUNT];
    enum learner_kind best = LEARNER_COUNT;
    panel_of(selection);
#pragma omp parallel for num_threads(aim->data->context->threads) schedule(dynamic)
    for (int learner = LEARNER_COUNT - 1; learner >= 0; learner--) {
        errors[learner] = MISSING;
        if (!is_tried(aim->target, learner))
            continue;
        const struct backtest *trial = backtest_of(selection, aim->target, learner, BACKTEST_TRIAL);
        job_indices places = pooled_places(trial);
        struct skill skill = backtest_skill(trial, aim, places.items, places.count);
        errors[learner] = skill_error(&skill, aim->target);
        free(places.items);
    }
    for (int learner = 0; learner < LEARNER_COUNT; learner++)
        if (known(errors[learner]) && (best == LEARNER_COUNT || errors[learner] < errors[best]))
            best = learner;
    return best;
}

struct contest {
    struct aim aim;
    const struct backtest *backtests[LEARNER_COUNT];
    enum learner_kind chosen;
};

static void add_rows(struct table *table, const struct contest *contest, const char *partition,
                     const job_indices *places)
{
    enum target target = contest->aim.target;
    double baseline = MISSING;
    for (enum learner_kind learner = 0; learner < LEARNER_COUNT && places->count; learner++) {
        if (!contest->backtests[learner])
            continue;
        struct skill skill = backtest_skill(contest->backtests[learner], &contest->aim,
                                            places->items, places->count);
        double error = skill_error(&skill, target);
        baseline = learner == LEARNER_MEDIAN ? error : baseline;
        table_text(table, partition);
        if (target == TARGET_FAILURE && learner == LEARNER_MEDIAN)
            table_term(table, "base_rate", "Base rate");
        else
            table_term(table, learners[learner].name, learners[learner].label);
        if (target == TARGET_FAILURE)
            TABLE_NUMBERS(table, (double)skill.jobs, skill.brier, skill.auc, skill.r2);
        else
            TABLE_NUMBERS(table, (double)skill.jobs, skill.log_error, skill.median_error,
                          skill.mean_error, skill.r2, skill.log_r2, skill.coverage);
        /* It must also beat the best constant, which knowing the partition or a drift cannot. */
        bool skilled = target == TARGET_FAILURE
                           ? skill.r2 >= 0.1
                           : error < 0.95 * lesser(baseline, skill.hindsight_error);
        TABLE_NUMBERS(table, skilled && skill.jobs >= FEWEST_JUDGED, learner == contest->chosen);
    }
}

static void add_columns(struct table *table, enum target target)
{
    const struct subject *subject = &subjects[target];
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"model", "Model", UNIT_TEXT},
                  {"jobs", "Jobs", UNIT_COUNT});
    if (target == TARGET_FAILURE)
        TABLE_COLUMNS(table, {"brier", "Brier score", UNIT_NUMBER}, {"auc", "AUC", UNIT_NUMBER},
                      {"r2", "R²", UNIT_NUMBER});
    else
        TABLE_COLUMNS(table, {"log_error", "Log error", UNIT_NUMBER},
                      {subject->median_column, "Median error", subject->unit},
                      {subject->mean_column, "Mean error", subject->unit},
                      {"r2", "R²", UNIT_NUMBER}, {"log_r2", "R² of logs", UNIT_NUMBER},
                      {"coverage", "Within 90% bound", UNIT_SHARE});
    TABLE_COLUMNS(table, {"trusted", "Has skill", UNIT_FLAG}, {"chosen", "Chosen", UNIT_FLAG});
    table->key_count = 2;
}

static void add_notes(struct table *table, enum target target, const struct backtest *backtest)
{
    table_note(table,
               "Each model learns from all partitions, knows only what was known at submission, "
               "and is scored on the later half of the jobs. The rows with no partition are of all "
               "together. The chosen one did best within the earlier half.");
    table_note(table, target == TARGET_FAILURE
                          ? "Jobs that ended FAILED, TIMEOUT or OUT_OF_MEMORY, against those that "
                            "completed. A model has skill at an R² of 0.1."
                          : "A log error of 0.69 is a factor of 2. A model has skill when its log "
                            "error is 5%% below that of any constant.");
    if (target == TARGET_ENERGY || target == TARGET_WATTS)
        table_note(table, "Only metered jobs count, by their corrected energy.");
    if (backtest->panel)
        table_note(table, "Scored on %s of %s, by models that learnt from a sample%s.",
                   say_count((double)backtest->count).text,
                   say_counted((double)backtest->tested, "later job").text,
                   target == TARGET_WAIT ? "; wait-backtest learns from more, and has every job"
                                         : "");
}

static int tabulate(const struct query *query, enum target target, struct table *table)
{
    const struct dataset *data = query->data;
    struct contest contest = {.aim = aim_at(data, target)};
    const struct backtest *first =
        backtest_of(&query->selection, target, LEARNER_MEDIAN, BACKTEST_SAMPLE);
    for (enum learner_kind learner = 0; learner < LEARNER_COUNT; learner++)
        if (is_tried(target, learner))
            contest.backtests[learner] =
                backtest_of(&query->selection, target, learner, BACKTEST_SAMPLE);
    contest.chosen = choose_learner(&query->selection, &contest.aim);
    add_columns(table, target);
    job_indices places = pooled_places(first);
    add_rows(table, &contest, "", &places);
    double *partitions = xmalloc(first->count, sizeof(*partitions));
    for (size_t i = 0; i < first->count; i++)
        partitions[i] = data->jobs[first->jobs[i]].partition;
    uint32_t *order = order_by(partitions, first->count);
    for (size_t from = 0, to = 0; from < first->count; from = to) {
        while (to < first->count && partitions[order[to]] == partitions[order[from]])
            to++;
        if (partitions[order[from]] > 0)
            add_rows(table, &contest, dataset_name(data, (name_id)partitions[order[from]]),
                     &(job_indices){order + from, to - from, 0});
    }
    add_notes(table, target, first);
    free(order);
    free(partitions);
    free(places.items);
    return 0;
}

static void chart_skill(enum target target, const struct table *table, struct charts *charts)
{
    bool chance = target == TARGET_FAILURE;
    struct chart *chart = charts_add(charts, CHART_BARS, NULL,
                                     "Forecasts of %s: error on later jobs", subjects[target].name);
    chart->x_label = chance ? "Brier score (less is better)" : "Log error (0.69 is a factor of 2)";
    chart_add_series(chart, "Error", COLOUR_BLUE);
    for (size_t row = 0; row < table_rows(table) && !*table_text_at(table, row, "partition");
         row++) {
        double error = table_number_at(table, row, chance ? "brier" : "log_error");
        const char *note = chart_text(chart, "%s%s", say_number(error).text,
                                      table_number_at(table, row, "chosen") > 0 ? ", chosen" : "");
        struct strbuf label = {0};
        table_say(table, row, table_column_index(table, "model"), NULL, &label);
        chart_add_row(chart, (struct chart_row){label.data, note, 0}, &error);
        strbuf_release(&label);
    }
}

static void find_skill(enum target target, const struct table *table, struct findings *findings)
{
    const char *name = subjects[target].name;
    size_t row = 0;
    while (row < table_rows(table) && !(table_number_at(table, row, "chosen") > 0))
        row++;
    if (row == table_rows(table) || table_number_at(table, row, "jobs") < FEWEST_JUDGED)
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

#define SKILL_OF(id, target, ...)                                                            \
    static int run_##id(const struct query *query, struct table *table, struct error *error) \
    {                                                                                        \
        (void)error;                                                                         \
        return tabulate(query, target, table);                                               \
    }                                                                                        \
    static void chart_##id(const struct query *query, const struct table *table,             \
                           struct charts *charts)                                            \
    {                                                                                        \
        (void)query;                                                                         \
        chart_skill(target, table, charts);                                                  \
    }                                                                                        \
    static void find_##id(const struct query *query, const struct table *table,              \
                          struct findings *findings)                                         \
    {                                                                                        \
        (void)query;                                                                         \
        find_skill(target, table, findings);                                                 \
    }                                                                                        \
    const struct analysis id##_skill_analysis = {.name = #id "-skill",                       \
                                                 .run = run_##id,                            \
                                                 .chart = chart_##id,                        \
                                                 .findings = find_##id,                      \
                                                 __VA_ARGS__}

SKILL_OF(wait, TARGET_WAIT, .title = "How well the wait can be forecast",
         .about = "Two baselines and four learners, on jobs that they never saw.",
         .section = SECTION_WAITS, .needs = HAS(WAIT) | HAS(SUBMIT));

SKILL_OF(
    energy, TARGET_ENERGY, .title = "How well a job's energy can be forecast",
    .about = "From its request and from how earlier jobs of the same user, name and size ended.",
    .section = SECTION_ENERGY, .needs = HAS(ENERGY) | HAS(SUBMIT));

SKILL_OF(power, TARGET_WATTS, .title = "How well a job's power can be forecast",
         .about = "Joules are mostly time; this is the rest: its own watts for each of its nodes.",
         .section = SECTION_ENERGY, .flags = ANALYSIS_DETAIL,
         .needs = HAS(ENERGY) | HAS(SUBMIT) | HAS(ELAPSED) | HAS(NODES));

SKILL_OF(failure, TARGET_FAILURE, .title = "How well failure can be foreseen",
         .about = "The chance of failure as forecast at submission, against what happened.",
         .section = SECTION_WASTE, .flags = ANALYSIS_DETAIL, .needs = HAS(STATE) | HAS(SUBMIT));
