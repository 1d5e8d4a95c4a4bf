/* The paragraph on methods. It speaks only of tables that the report has. */
#include "model/forecast/drivers.h"
#include "model/forecast/submissions.h"
#include "model/thresholds.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/paper/paper.h"

static bool has_rows(const struct report *report, const struct analysis *analysis)
{
    return paper_has_entry(report_entry_named(report, analysis->name));
}

static void add_data(const struct report *report, struct strbuf *out)
{
    const struct query *query = report->query;
    const struct dataset *data = query->data;
    double rejected = 0;
    EACH (source, data->provenance.sources)
        rejected += (double)source->rejected_rows;
    strbuf_addf(out, "We analysed %s with qwatt %s, with seed %llu.", report->scope, QWATT_VERSION,
                (unsigned long long)data->context->seed);
    if (rejected > 0)
        strbuf_addf(out, " We left out %s that could not be read.",
                    say_counted(rejected, "row").text);
    if (has_rows(report, &waits_analysis))
        strbuf_addf(out, " A job's wait runs from %s to its start.",
                    !strcmp(dataset_settings(data)->wait_from, "submit") ||
                            !dataset_has(data, HAS(ELIGIBLE))
                        ? "its submission"
                        : "when it became eligible");
}

static void add_energy(const struct report *report, struct strbuf *out)
{
    if (!has_rows(report, &energy_analysis))
        return;
    const struct energy_sums *all = energy_sums_in_all(report->query);
    if (!(all->metered_cpu_s > 0) && energy_has_readings(report->query->data) &&
        !dataset_has(report->query->data, HAS(ENERGY)))
        strbuf_adds(out, " The jobs' energy is estimated, from watts that were fitted for each "
                         "node type to meters outside the scheduler.");
    else if (!(all->metered_cpu_s > 0))
        strbuf_adds(out, " None of these jobs was metered, so their energy is an estimate.");
    else
        strbuf_addf(out, " Energy readings cover %s of the allocated CPU-hours%s. %s",
                    say_share(all->metered_cpu_s / all->cpu_s).text,
                    all->estimated > 0 ? ", and the energy of the other jobs is estimated" : "",
                    energy_can_be_divided(report->query->data)
                        ? "The reading of a shared node is divided among its jobs."
                        : "The readings of shared nodes could not be divided.");
}

static void add_models(const struct report *report, struct strbuf *out)
{
    const struct settings *settings = dataset_settings(report->query->data);
    bool drivers =
        has_rows(report, &wait_drivers_analysis) || has_rows(report, &energy_drivers_analysis);
    bool skill = has_rows(report, &wait_skill_analysis) || has_rows(report, &energy_skill_analysis);
    if (drivers && report->query->method == METHOD_HOLDOUT)
        strbuf_addf(
            out,
            " In each partition with at least %s, gradient-boosted trees were trained on the "
            "earlier %g%% of the jobs. A feature's importance is its share of the rise in error on "
            "the later jobs when it is shuffled, and its effect is the accumulated local effect.",
            say_counted(settings->drivers_min_jobs, "usable job").text,
            100 * DRIVERS_TRAINING_SHARE);
    if (drivers)
        strbuf_addf(out,
                    " Importances by the paper method are the impurity importances of a random "
                    "forest of %s, of depth %g and with at least %s in a leaf.",
                    say_counted(settings->forest_trees, "tree").text, settings->forest_depth,
                    say_counted(settings->forest_leaf_jobs, "job").text);
    if (skill)
        strbuf_adds(out, " Forecasts use only what was known at submission, and are scored on the "
                         "later half of the jobs.");
    if ((drivers || skill) &&
        (double)report->query->selection.count > settings->forecast_sample_jobs)
        strbuf_addf(out, " Models were fitted to a sample of about %s.",
                    say_counted(settings->forecast_sample_jobs, "job").text);
    if (drivers || skill || has_rows(report, &correlations_analysis))
        strbuf_addf(out,
                    " Intervals of importances, effects, errors and correlations are %g%% "
                    "block-bootstrap intervals over up to %d stretches of time, which keep each "
                    "array or burst of jobs whole.",
                    100 * DRIVERS_CONFIDENCE, MAX_TIME_BLOCKS);
}

void paper_methods(const struct report *report, struct strbuf *out)
{
    add_data(report, out);
    add_energy(report, out);
    add_models(report, out);
    strbuf_addf(out, " The command was: %s", report->command);
}
