/* The tables of drivers of the wait, energy, power and failure, with each ranking's skill. */
#include "model/thresholds.h"
#include "report/analyses/models/driver_words.h"
#include "report/analyses/models/target_analysis.h"
#include "report/partition_phrase.h"
#include "report/thresholds.h"

/* When it is shown only for comparison, the paper method gets MAX_PAPER_JOBS of a partition. */
enum { MAX_PAPER_JOBS = 20000, MAX_CHARTED = 10, MAX_NAMED = 5 };

static const char *const verdicts[] = {[RANKING_TRUSTED] = "has skill",
                                       [RANKING_NO_SKILL] = "no skill",
                                       [RANKING_NO_QUEUE] = "no queue"};

/* Which rankings an analysis shows. */
struct view {
    const struct query *query;
    enum target_kind target;
    bool paper;
    bool beside; /* it is the paper method, shown for comparison with the holdout method */
    bool repeat; /* of another table, as a "-paper" one is under --method paper */
    const struct rankings *rankings;
};

/* Whether the paper ranks drivers of this target. */
static bool in_paper(enum target_kind target)
{
    return target <= TARGET_FAILED_ENERGY;
}

static struct view view_of(const struct query *query, enum target_kind target, bool always_paper)
{
    bool asked = query->method == METHOD_PAPER;
    struct view view = {query,
                        target,
                        always_paper || (asked && in_paper(target)),
                        always_paper && !asked,
                        always_paper && asked,
                        NULL};
    view.rankings = view.paper ? paper_rankings(&query->selection, target,
                                                view.beside ? MAX_PAPER_JOBS : SIZE_MAX)
                               : holdout_rankings(&query->selection, target);
    return view;
}

static void note_verdicts(const struct view *view, struct table *table)
{
    const struct settings *settings = dataset_settings(view->query->data);
    struct strbuf names[COUNT_OF(verdicts)] = {{0}}, sampled = {0};
    EACH_RANKING (ranking, view->rankings) {
        strbuf_join(&names[ranking->verdict], ", ",
                    PARTITION_PHRASE_OF(view->query->data, ranking->partition));
        if (ranking->sampled < ranking->jobs)
            strbuf_addf(&sampled, "%s%s of %s", sampled.length ? ", " : "",
                        say_counted((double)ranking->sampled, "job").text,
                        PARTITION_PHRASE_OF(view->query->data, ranking->partition));
    }
    char or_log_error[64] = "";
    if (!view->paper && view->target != TARGET_FAILURE)
        snprintf(or_log_error, sizeof(or_log_error), " or a log error %g%% below a constant's",
                 100 * SKILL_MIN_GAIN);
    if (names[RANKING_NO_SKILL].length)
        table_note(table,
                   "No skill in %s, so the ranking means nothing. Skill takes an R² of %g%s on the "
                   "later %g%% of jobs, and a gain that holds over separate submissions, not in a "
                   "few arrays or bursts.",
                   names[RANKING_NO_SKILL].data, SKILL_MIN_R2, or_log_error,
                   100 * (1 - DRIVERS_TRAINING_SHARE));
    if (names[RANKING_NO_QUEUE].length)
        table_note(table,
                   "No queue to explain in %s: under %s waited over a minute. The table "
                   "wait-episodes lists any that did.",
                   names[RANKING_NO_QUEUE].data,
                   say_counted(settings->drivers_min_waits, "job").text);
    if (view->rankings->too_small)
        table_note(table, "Not ranked, for having under %s: %s.",
                   say_counted(settings->drivers_min_jobs, "usable job").text,
                   say_counted((double)view->rankings->too_small, "partition").text);
    if (sampled.length)
        table_note(table, "Worked out on a sample: %s.", sampled.data);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        strbuf_release(&names[i]);
    strbuf_release(&sampled);
}

static const struct driver *driver_named(const struct ranking *ranking, const char *name)
{
    for (size_t i = 0; i < ranking->count; i++)
        if (!strcmp(driver_name(ranking->drivers[i].feature), name))
            return &ranking->drivers[i];
    return NULL;
}

static void note_priority(const struct view *view, struct table *table)
{
    const struct dataset *data = view->query->data;
    bool identified = dataset_has(data, HAS(ID));
    struct strbuf affected = {0};
    EACH_RANKING (ranking, view->rankings) {
        const struct driver *priority = driver_named(ranking, "priority");
        if (priority && priority->importance >= PRIORITY_WARNING_MIN_IMPORTANCE &&
            ranking->verdict != RANKING_NO_QUEUE &&
            (!identified || (double)ranking->array_tasks / (double)ranking->jobs >=
                                PRIORITY_WARNING_MIN_ARRAY_SHARE))
            strbuf_join(&affected, ", ", PARTITION_PHRASE_OF(data, ranking->partition));
    }
    if (affected.length)
        table_note(table,
                   "In %s the ranking rests on priority, and %s. An array task's recorded priority "
                   "includes its age, so it may be the wait's effect and not its cause.",
                   affected.data,
                   identified ? "some jobs are array tasks" : "the log cannot tell array tasks");
    else if (!view->paper && identified && dataset_has(data, HAS(PRIORITY)))
        table_note(table,
                   "An array task's recorded priority includes its wait, so it takes that of "
                   "its user's last ordinary job here.");
    strbuf_release(&affected);
}

static const struct ranking *ranking_for(const struct rankings *rankings, name_id partition)
{
    EACH_RANKING (ranking, rankings)
        if (ranking->partition == partition && ranking->count)
            return ranking;
    return NULL;
}

/* Appends a clause for each partition where the holdout method says otherwise, and counts them. */
static size_t say_disagreements(const struct view *view, bool only_trusted, struct strbuf *out)
{
    const struct dataset *data = view->query->data;
    const struct rankings *holdouts = holdout_rankings(&view->query->selection, view->target);
    size_t count = 0;
    EACH_RANKING (paper, view->rankings) {
        const struct ranking *holdout = ranking_for(holdouts, paper->partition);
        if (!holdout || !paper->count || (only_trusted && paper->verdict != RANKING_TRUSTED))
            continue;
        const struct feature *first = paper->drivers[0].feature,
                             *other = holdout->drivers[0].feature;
        bool trusted = paper->verdict == RANKING_TRUSTED,
             holdout_trusted = holdout->verdict == RANKING_TRUSTED;
        if ((holdout_trusted ? !strcmp(driver_name(first), driver_name(other)) : !trusted) ||
            count++ >= MAX_NAMED)
            continue;
        strbuf_addf(out, "%sin %s it puts ", out->length ? "; " : "",
                    PARTITION_PHRASE_OF(data, paper->partition));
        say_label(feature_label(data, first), out);
        strbuf_addf(out, " first%s, and the holdout method ", trusted ? "" : " (with no skill)");
        say_label(holdout_trusted ? feature_label(data, other) : "has no skill", out);
    }
    if (count > MAX_NAMED)
        strbuf_addf(out, "; and so on in %zu more", count - MAX_NAMED);
    return count;
}

static void note_method(const struct view *view, struct table *table)
{
    enum target_kind target = view->target;
    struct strbuf differences = {0};
    if (view->paper)
        table_note(table,
                   "Paper method: an importance is a share of a random forest's fall in "
                   "squared error, not of variance explained. Near copies share theirs by "
                   "chance. The %g%% interval is of single trees on resampled stretches of time, "
                   "and errs on the wide side.",
                   100 * DRIVERS_CONFIDENCE);
    else
        table_note(table,
                   "Holdout method: an importance is a share of the rise in error on later jobs "
                   "when features are shuffled, with a %g%% interval. Those of a group are "
                   "shuffled together, and divide its share. It shows what goes together, not what "
                   "causes what.",
                   100 * DRIVERS_CONFIDENCE);
    if (!view->paper && target != TARGET_WAIT && target != TARGET_FAILURE)
        table_note(table, "Only metered jobs count, by their corrected energy.");
    if ((target == TARGET_COMPLETED_ENERGY || target == TARGET_FAILED_ENERGY) &&
        !dataset_has(view->query->data, HAS(CPU_USED)))
        table_note(table,
                   "Here cpu_time is allocated CPU time: the log does not say what was used.");
    if (target == TARGET_WAIT)
        note_priority(view, table);
    if (view->beside && say_disagreements(view, false, &differences))
        table_note(table, "The paper method disagrees with the holdout method: %s.",
                   differences.data);
    else if (view->beside && view->rankings->ranked.count)
        table_note(table, "Wherever either method has skill, both put the same driver first.");
    strbuf_release(&differences);
}

static void add_holdout_cells(const struct view *view, const struct ranking *ranking,
                              const struct driver *driver, struct table *table)
{
    struct strbuf sentence = {0};
    for (size_t i = 0; i < ranking->effect_count; i++)
        if (ranking->effects[i].feature == driver->feature)
            say_effect(view->query->data, view->target, &ranking->effects[i], &sentence);
    table_driver(table, view->query->data, driver->leader);
    table_textf(table, "%s", strbuf_text(&sentence));
    strbuf_release(&sentence);
}

static void tabulate(const struct query *query, struct view view, struct table *table)
{
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"feature", "Feature", UNIT_TEXT},
                  {"importance", "Importance", UNIT_SHARE}, {"low", "Low", UNIT_SHARE},
                  {"high", "High", UNIT_SHARE}, {"trusted", "Trusted", UNIT_FLAG},
                  {"verdict", "Verdict", UNIT_TEXT},
                  {"coefficient", "Ridge coefficient", UNIT_NUMBER},
                  {"near_copy", "Near copy of", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"r2", "R² on later jobs", UNIT_NUMBER}, {"log_error", "Log error", UNIT_NUMBER},
                  {"baseline_log_error", "Baseline's", UNIT_NUMBER});
    if (!view.paper)
        TABLE_COLUMNS(table, {"group", "Group", UNIT_TEXT}, {"effect", "Effect", UNIT_TEXT});
    table->key_count = 2;
    EACH_RANKING (ranking, view.rankings) {
        for (const struct driver *driver = ranking->drivers;
             driver < ranking->drivers + ranking->count; driver++) {
            table_text(table, dataset_name(query->data, ranking->partition));
            table_driver(table, query->data, driver->feature);
            TABLE_NUMBERS(table, driver->importance, driver->low, driver->high,
                          ranking->verdict == RANKING_TRUSTED);
            table_text(table, verdicts[ranking->verdict]);
            TABLE_NUMBERS(table, driver->coefficient);
            table_driver(table, query->data, driver->near_copy);
            TABLE_NUMBERS(table, (double)ranking->jobs, ranking->r2, ranking->log_error,
                          ranking->baseline_log_error);
            if (!view.paper)
                add_holdout_cells(&view, ranking, driver, table);
        }
    }
    note_method(&view, table);
    note_verdicts(&view, table);
}

static void chart_ranking(const struct view *view, const struct ranking *ranking,
                          struct charts *charts)
{
    const struct dataset *data = view->query->data;
    const char *partition = dataset_name(data, ranking->partition);
    bool trusted = ranking->verdict == RANKING_TRUSTED;
    struct chart *chart =
        charts_add(charts, CHART_INTERVALS, *partition ? partition : "all",
                   "What goes with %s in %s (%sR² %s on later jobs)", target_words(view->target),
                   PARTITION_PHRASE_OF(data, ranking->partition),
                   trusted ? "" : "no skill: ", say_number(ranking->r2).text);
    chart->partition = partition;
    chart->percent = true;
    chart->value_to = 1;
    chart->x_label = view->paper
                         ? "Importance, by the paper method"
                         : chart_text(chart, "Importance on later jobs, with its %g%% interval",
                                      100 * DRIVERS_CONFIDENCE);
    chart_add_series(chart, "Importance",
                     trusted ? colour_of(data, KEY_PARTITION, partition, 0) : COLOUR_GREY);
    chart_add_series(chart, "Low", 0);
    chart_add_series(chart, "High", 0);
    for (size_t i = 0; i < ranking->count && (view->paper || i < MAX_CHARTED); i++) {
        const struct driver *driver = &ranking->drivers[i];
        chart_add_row(chart,
                      (struct chart_row){feature_label(data, driver->feature),
                                         say_share(driver->importance).text, 0},
                      (const double[]){driver->importance, driver->low, driver->high});
    }
}

/* The paper's features in its own order; otherwise those that count in some trusted ranking. */
static struct feature_set heat_map_features(const struct view *view)
{
    if (view->paper)
        return paper_features(view->query->data, view->target);
    struct feature_set set = {.count = 0};
    for (size_t rank = 0; rank < MAX_CHARTED; rank++) {
        EACH_RANKING (ranking, view->rankings) {
            const struct driver *driver = &ranking->drivers[rank];
            if (rank < ranking->count && ranking->verdict == RANKING_TRUSTED &&
                driver->importance >= HEAT_MAP_MIN_IMPORTANCE && set.count < MAX_CHARTED &&
                feature_column(&set, driver->feature->id) < 0)
                set.items[set.count++] = driver->feature;
        }
    }
    return set;
}

static bool is_trusted(const struct ranking *ranking)
{
    return ranking->verdict == RANKING_TRUSTED && ranking->count;
}

static size_t count_trusted(const struct rankings *rankings)
{
    size_t count = 0;
    EACH_RANKING (ranking, rankings)
        count += is_trusted(ranking);
    return count;
}

static void draw(const struct query *query, struct view view, const struct table *table,
                 struct charts *charts)
{
    (void)table;
    if (view.repeat)
        return;
    const struct dataset *data = query->data;
    struct feature_set set = heat_map_features(&view);
    /* A map of one partition would only repeat its bars. */
    bool mapped = set.count && count_trusted(view.rankings) > 1;
    struct chart *heat = charts_add(charts, CHART_HEAT, NULL,
                                    "What goes with %s: importance, where the model has skill",
                                    target_words(view.target));
    heat->percent = true;
    heat->value_to = 1;
    for (size_t k = 0; k < set.count; k++)
        chart_add_series(heat, feature_label(data, set.items[k]), 0);
    EACH_RANKING (ranking, view.rankings) {
        double values[MAX_DRIVERS];
        for (size_t k = 0; k < set.count; k++) {
            const struct driver *driver = driver_named(ranking, driver_name(set.items[k]));
            values[k] = driver ? driver->importance : MISSING;
        }
        if (mapped && is_trusted(ranking) && heat->rows.count < MOST_BARS)
            chart_add_row(heat, (struct chart_row){.label = dataset_name(data, ranking->partition)},
                          values);
        if (in_paper(view.target) ? ranking->verdict != RANKING_NO_QUEUE
                                  : !mapped && is_trusted(ranking))
            chart_ranking(&view, ranking, charts);
    }
}

/* Appends "requested GPUs (81% in gpu, perhaps 48% in long); time limit (60% in short)". */
static void say_top_drivers(const struct view *view, struct strbuf *out)
{
    const struct dataset *data = view->query->data;
    const struct ranking *named[MAX_NAMED];
    size_t count = 0, trusted = count_trusted(view->rankings);
    EACH_RANKING (ranking, view->rankings)
        if (is_trusted(ranking) && count < MAX_NAMED)
            named[count++] = ranking;
    for (size_t first = 0; first < count; first++) {
        if (!named[first])
            continue;
        const struct feature *feature = named[first]->drivers[0].feature;
        strbuf_adds(out, first ? "; " : "");
        say_label(feature_label(data, feature), out);
        for (size_t i = first; i < count; i++) {
            if (!named[i] || named[i]->drivers[0].feature != feature)
                continue;
            strbuf_addf(out, "%s%s%s in %s", i == first ? " (" : ", ",
                        named[i]->drivers[0].low == 0 ? "perhaps " : "",
                        say_share(named[i]->drivers[0].importance).text,
                        PARTITION_PHRASE_OF(data, named[i]->partition));
            named[i] = NULL;
        }
        strbuf_addc(out, ')');
    }
    if (trusted > count)
        strbuf_addf(out, "; and %s", say_counted((double)(trusted - count), "more partition").text);
}

static void find(const struct query *query, struct view view, const struct table *table,
                 struct findings *findings)
{
    (void)query, (void)table;
    struct strbuf named = {0};
    size_t trusted = count_trusted(view.rankings);
    if (view.beside && say_disagreements(&view, true, &named))
        findings_add(findings, 0.02,
                     "On %s, the paper method disagrees with the holdout method: %s.",
                     target_words(view.target), named.data);
    if (view.beside || view.repeat) {
        strbuf_release(&named);
        return;
    }
    say_top_drivers(&view, &named);
    double weight = view.target == TARGET_WAIT ? 0.3 : in_paper(view.target) ? 0.03 : 0.02;
    if (trusted)
        findings_add(findings, weight,
                     "What goes most with %s, where a model holds on later jobs (%zu of %s): %s.",
                     target_words(view.target), trusted,
                     say_counted((double)view.rankings->ranked.count, "partition").text,
                     named.data);
    else
        findings_add(findings, lesser(weight, 0.05),
                     "The %s method finds no driver of %s: in none of %s does its model hold on "
                     "later jobs.",
                     view.paper ? "paper" : "holdout", target_words(view.target),
                     say_counted((double)view.rankings->ranked.count, "ranked partition").text);
    strbuf_release(&named);
}

#define DRIVERS_OF(id, target, always_paper, ...) \
    TARGET_ANALYSIS(id, view_of(query, target, always_paper), .order = "importance", __VA_ARGS__)

DRIVERS_OF(wait_drivers, TARGET_WAIT, false, .name = "wait-drivers",
           .columns = "feature,importance,low,high,trusted",
           .terms = "feature importance, permutation importance", .title = "Drivers of the wait",
           .about = "Which features go with a job's wait, in each partition, and whether that "
                    "holds on later jobs.",
           .section = SECTION_WAITS, .flags = ANALYSIS_RESEARCH, .needs = HAS(WAIT),
           .reads = EVERY_FIELD & ~HAS(STEPS));

DRIVERS_OF(wait_drivers_paper, TARGET_WAIT, true, .name = "wait-drivers-paper",
           .columns = "feature,importance,low,high,trusted",
           .terms = "feature importance, random forest",
           .title = "Drivers of the wait, by the paper method",
           .about = "A random forest's own ranking of the request, priority, load and calendar, "
                    "for comparison with published studies.",
           .section = SECTION_WAITS, .flags = ANALYSIS_RESEARCH | ANALYSIS_DETAIL,
           .needs = HAS(WAIT), .reads = EVERY_FIELD & ~HAS(STEPS));

DRIVERS_OF(energy_drivers, TARGET_COMPLETED_ENERGY, false, .name = "energy-drivers",
           .columns = "feature,importance,low,high,trusted", .terms = "feature importance",
           .title = "Drivers of completed jobs' energy",
           .about = "Which features go with the energy of a completed job.",
           .section = SECTION_ENERGY, .flags = ANALYSIS_RESEARCH,
           .needs = HAS(ENERGY) | HAS(STATE));

DRIVERS_OF(energy_drivers_paper, TARGET_COMPLETED_ENERGY, true, .name = "energy-drivers-paper",
           .columns = "feature,importance,low,high,trusted",
           .terms = "feature importance, random forest",
           .title = "Drivers of completed jobs' energy, by the paper method",
           .about = "A random forest's own ranking, on the energy that Slurm reports.",
           .section = SECTION_ENERGY, .flags = ANALYSIS_RESEARCH | ANALYSIS_DETAIL,
           .needs = HAS(ENERGY) | HAS(STATE));

DRIVERS_OF(failed_energy_drivers, TARGET_FAILED_ENERGY, false, .name = "failed-energy-drivers",
           .columns = "feature,importance,low,high,trusted", .terms = "feature importance",
           .title = "Drivers of failed jobs' energy",
           .about = "The same for jobs whose energy was wasted.", .section = SECTION_ENERGY,
           .flags = ANALYSIS_RESEARCH, .needs = HAS(ENERGY) | HAS(STATE));

DRIVERS_OF(power_drivers, TARGET_WATTS, false, .name = "power-drivers",
           .columns = "feature,importance,low,high,trusted", .title = "Drivers of a job's power",
           .about = "Which of the things known at submission go with a job's own watts for each of "
                    "its nodes.",
           .section = SECTION_ENERGY, .flags = ANALYSIS_RESEARCH | ANALYSIS_DETAIL,
           .needs = HAS(ENERGY) | HAS(ELAPSED) | HAS(NODES));

DRIVERS_OF(failure_drivers, TARGET_FAILURE, false, .name = "failure-drivers",
           .columns = "feature,importance,low,high,trusted", .title = "What foretells failure",
           .about = "Which of the things known at submission go with ending FAILED, TIMEOUT or "
                    "OUT_OF_MEMORY.",
           .section = SECTION_WASTE, .flags = ANALYSIS_RESEARCH | ANALYSIS_DETAIL,
           .needs = HAS(STATE));
