/* The direction and size of the top drivers, and a small tree of rules for the wait. */
#include "model/thresholds.h"
#include "report/analyses/models/driver_words.h"
#include "report/analyses/models/target_analysis.h"
#include "report/partition_phrase.h"

enum { MAX_CHARTS = 12, MAX_FINDINGS = 3, LOG_AXIS_RATIO = 30 };

static void note_trust(struct table *table)
{
    table_note(table, "Only for partitions where the holdout method has skill on later jobs.");
}

static void add_effect(const struct dataset *data, enum target_kind target, name_id partition,
                       const struct feature_effect *effect, struct table *table)
{
    struct strbuf sentence = {0};
    for (size_t k = 0; k < effect->count; k++) {
        table_text(table, dataset_name(data, partition));
        table_driver(table, data, effect->feature);
        table_textf(table, "%s",
                    feature_say(effect->feature, effect->values[k], &data->context->zone).text);
        TABLE_NUMBERS(table, effect->values[k], exp(effect->effects[k]),
                      exp(effect->intervals[k].low), exp(effect->intervals[k].high));
    }
    say_effect(data, target, effect, &sentence);
    table_note(table, "In %s, %s.", PARTITION_PHRASE_OF(data, partition), sentence.data);
    strbuf_release(&sentence);
}

static void tabulate(const struct query *query, enum target_kind target, struct table *table)
{
    const struct rankings *rankings = holdout_rankings(&query->selection, target);
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"feature", "Feature", UNIT_TEXT},
                  {"at", "At", UNIT_TEXT}, {"value", "Value", UNIT_NUMBER},
                  {"factor", "Times the average job's", UNIT_NUMBER},
                  {"factor_low", "Low", UNIT_NUMBER}, {"factor_high", "High", UNIT_NUMBER});
    table->key_count = 3;
    EACH_RANKING (ranking, rankings)
        for (size_t i = 0; i < ranking->effect_count; i++)
            add_effect(query->data, target, ranking->partition, &ranking->effects[i], table);
    table_note(table,
               "Accumulated local effects: each step compares jobs that are otherwise alike. "
               "Factors are of geometric means%s. The %g%% interval is what the later jobs near "
               "each value allow, and is blank where those are few.",
               target == TARGET_WAIT ? " of the wait plus a second" : "", 100 * DRIVERS_CONFIDENCE);
    note_trust(table);
}

static void chart_effect(const struct dataset *data, enum target_kind target,
                         const struct ranking *ranking, const struct feature_effect *effect,
                         struct charts *charts)
{
    const char *partition = dataset_name(data, ranking->partition);
    struct strbuf words = {0};
    char *subject = xformat("%s-%s", *partition ? partition : "all", driver_name(effect->feature));
    say_label(feature_label(data, effect->feature), &words);
    struct chart *chart =
        charts_add(charts, CHART_LINES, subject, "In %s: how %s goes with %s",
                   PARTITION_PHRASE_OF(data, ranking->partition), target_words(target), words.data);
    strbuf_cut(&words, 0);
    say_effect(data, target, effect, &words);
    chart->caption =
        chart_text(chart, "In %s, %s.", PARTITION_PHRASE_OF(data, ranking->partition), words.data);
    chart->partition = partition;
    double scale, least = effect->values[0], most = effect->values[effect->count - 1];
    chart->x_label = chart_text(chart, "%s%s", feature_label(data, effect->feature),
                                axis_unit(effect->feature->unit, most, &scale));
    chart->y_label = "Times the average job's";
    chart->log_x = least > 0 && most > LOG_AXIS_RATIO * least;
    chart->log_y = chart->band = true;
    chart->mark = 1;
    chart_add_series(chart, "Effect", colour_of(data, KEY_PARTITION, partition, 0));
    chart_add_series(chart, "Low", 0);
    chart_add_series(chart, "High", 0);
    for (size_t k = 0; k < effect->count; k++)
        chart_add_row(chart, (struct chart_row){.x = effect->values[k] * scale},
                      (const double[]){exp(effect->effects[k]), exp(effect->intervals[k].low),
                                       exp(effect->intervals[k].high)});
    free(subject);
    strbuf_release(&words);
}

/* Every partition's first driver before any second. */
static void draw(const struct query *query, enum target_kind target, const struct table *table,
                 struct charts *charts)
{
    (void)table;
    const struct rankings *rankings = holdout_rankings(&query->selection, target);
    size_t drawn = 0, most = target == TARGET_WAIT ? MAX_CHARTS : MAX_CHARTS / 2;
    for (size_t rank = 0; rank < MAX_EFFECTS; rank++)
        EACH_RANKING (ranking, rankings)
            if (rank < ranking->effect_count && drawn++ < most)
                chart_effect(query->data, target, ranking, &ranking->effects[rank], charts);
}

/* Of the wait only, in the partitions with the most long waits. */
static void find(const struct query *query, enum target_kind target, const struct table *table,
                 struct findings *findings)
{
    (void)table;
    if (target != TARGET_WAIT || query->method == METHOD_PAPER)
        return;
    const struct rankings *rankings = holdout_rankings(&query->selection, target);
    double *keys = xmalloc(rankings->ranked.count, sizeof(*keys));
    struct strbuf sentences = {0};
    for (size_t i = 0; i < rankings->ranked.count; i++)
        keys[i] = rankings->ranked.items[i].effect_count
                      ? -(double)rankings->ranked.items[i].long_waits
                      : MISSING;
    uint32_t *order = order_by(keys, rankings->ranked.count);
    for (size_t i = 0; i < rankings->ranked.count && i < MAX_FINDINGS && known(keys[order[i]]);
         i++) {
        const struct ranking *ranking = &rankings->ranked.items[order[i]];
        strbuf_addf(&sentences, "%sIn %s, ", i ? " " : "",
                    PARTITION_PHRASE_OF(query->data, ranking->partition));
        say_effect(query->data, TARGET_WAIT, &ranking->effects[0], &sentences);
        strbuf_addc(&sentences, '.');
    }
    if (sentences.length)
        findings_add(findings, 0.1, "%s", sentences.data);
    strbuf_release(&sentences);
    free(order);
    free(keys);
}

static int run_tree(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct rankings *rankings = holdout_rankings(&query->selection, TARGET_WAIT);
    struct strbuf words = {0};
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"rule", "Jobs with", UNIT_TEXT},
                  {"jobs", "Earlier jobs", UNIT_COUNT}, {"p50_s", "Median wait", UNIT_SECONDS},
                  {"p90_s", "90% within", UNIT_SECONDS}, {"later_jobs", "Later jobs", UNIT_COUNT},
                  {"later_p50_s", "Their median", UNIT_SECONDS});
    table->key_count = 2;
    EACH_RANKING (ranking, rankings) {
        for (const struct wait_rule *rule = ranking->rules;
             rule < ranking->rules + ranking->rule_count; rule++) {
            strbuf_cut(&words, 0);
            say_rule(query->data, rule, &words);
            table_text(table, dataset_name(query->data, ranking->partition));
            table_textf(table, "%s", words.data);
            TABLE_NUMBERS(table, (double)rule->jobs, rule->median, rule->p90,
                          (double)rule->later_jobs, rule->later_median);
        }
        if (ranking->rule_count && ranking->sampled < ranking->jobs)
            table_note(table, "In large partitions, the counts are of a sample.");
    }
    table_note(table,
               "The leaves of a tree three questions deep, grown on the earlier %g%% of jobs. "
               "The later jobs show whether each rule held.",
               100 * DRIVERS_TRAINING_SHARE);
    note_trust(table);
    strbuf_release(&words);
    return 0;
}

TARGET_ANALYSIS(wait_effects, TARGET_WAIT, .name = "wait-effects",
                .columns = "factor,factor_low,factor_high",
                .terms = "partial dependence, accumulated local effects",
                .title = "How much each driver moves the wait",
                .about = "The direction and size of each partition's top drivers.",
                .section = SECTION_WAITS, .flags = ANALYSIS_RESEARCH, .needs = HAS(WAIT),
                .reads = EVERY_FIELD & ~HAS(STEPS));

TARGET_ANALYSIS(energy_effects, TARGET_COMPLETED_ENERGY, .name = "energy-effects",
                .columns = "factor,factor_low,factor_high",
                .title = "How much each driver moves the energy",
                .about = "The direction and size of the top drivers of completed jobs' energy.",
                .section = SECTION_ENERGY, .flags = ANALYSIS_RESEARCH | ANALYSIS_DETAIL,
                .needs = HAS(ENERGY) | HAS(STATE));

const struct analysis wait_tree_analysis = {
    .name = "wait-tree",
    .columns = "jobs,p50_s,p90_s,later_p50_s",
    .terms = "decision tree",
    .title = "Rules of thumb for the wait",
    .about = "Up to three questions that sort each partition's jobs by how long they wait.",
    .section = SECTION_WAITS,
    .flags = ANALYSIS_RESEARCH,
    .needs = HAS(WAIT),
    .reads = EVERY_FIELD & ~HAS(STEPS),
    .run = run_tree,
};
