/* The forecast of each later job's wait, beside what happened. */
#include "model/forecast/backtest.h"
#include "report/charting.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct dataset *data = query->data;
    const struct backtest *backtest =
        backtest_of(&query->selection, TARGET_WAIT, LEARNER_BOOSTING, BACKTEST_FULL);
    size_t without_forecast = 0;
    TABLE_COLUMNS(table, {"job_id", "Job", UNIT_TEXT}, {"cluster", "Cluster", UNIT_TEXT},
                  {"submit", "Submitted", UNIT_TIME}, {"partition", "Partition", UNIT_TEXT},
                  {"wait_s", "Wait", UNIT_SECONDS}, {"predicted_s", "Forecast", UNIT_SECONDS},
                  {"p90_s", "90% bound", UNIT_SECONDS});
    table->key_count = 1;
    for (size_t i = 0; i < backtest->count; i++) {
        const struct job *job = &data->jobs[backtest->jobs[i]];
        table_job_id(table, job);
        table_text(table, dataset_name(data, job->cluster));
        TABLE_NUMBERS(table, job->submit);
        table_text(table, dataset_name(data, job->partition));
        TABLE_NUMBERS(table, job->wait_s, backtest->predicted[i], backtest->bound[i]);
        without_forecast += !known(backtest->predicted[i]);
    }
    table_note(table, "The later half of the started jobs, each forecast by gradient boosting from "
                      "what was known when it joined the queue. The table wait-skill scores them.");
    if (without_forecast)
        table_note(table, "No forecast for %s: none had started before their fold.",
                   say_counted((double)without_forecast, "job").text);
    return 0;
}

const struct analysis wait_backtest_analysis = {
    .name = "wait-backtest",
    .columns = "submit,partition,wait_s,predicted_s,p90_s",
    .title = "Forecast and actual wait of each later job",
    .about = "The median and the 90% bound that would have been forecast as it joined the queue.",
    .section = SECTION_WAITS,
    .flags = ANALYSIS_PER_JOB,
    .needs = HAS(WAIT) | HAS(SUBMIT),
    .reads = EVERY_FIELD & ~HAS(STEPS),
    .run = run,
};
