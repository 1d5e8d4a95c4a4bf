/* Metered energy against CPU time and against what jobs asked for. */
#include "base/util/random.h"
#include "model/forecast/drivers.h"
#include "model/thresholds.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/charting.h"

enum { MOST_RANKED = 20000, MOST_POINTS = 1500, MOST_COLOURS = 6 };
enum measure { CPU_TIME, CPUS, MEMORY, LIMIT, MEASURE_COUNT };

static double measure_of(const struct dataset *data, const struct job *job, enum measure measure)
{
    switch (measure) {
    case CPU_TIME:
        return (dataset_has(data, HAS(CPU_USED)) ? job->cpu_used_s : job->cpu_alloc_s) / HOUR_S;
    case CPUS:
        return or_else(job->cpus_req, job->cpus);
    case MEMORY:
        return or_else(job->mem_req_bytes, job->mem_bytes) / BYTES_PER_GB;
    default:
        return job->timelimit_s / HOUR_S;
    }
}

/* A seeded sample of the completed, fully metered jobs, for the caller to free. */
static struct selection sample_of(const struct selection *selection, size_t most,
                                  size_t *population)
{
    const struct dataset *data = selection->data;
    const struct job_energy *energies = energy_of(data);
    struct random random = random_stream(data->context->seed, 0);
    uint32_t *jobs = xmalloc(selection->count, sizeof(*jobs));
    struct selection sample = *selection;
    *population = sample.count = 0;
    EACH_JOB (job, selection) {
        const struct job_energy *energy = &energies[job_index(data, job)];
        if (job->state == STATE_COMPLETED && energy_is_metered(energy) &&
            energy->source != ENERGY_PARTIAL && selection_holds(selection, job_booked_end(job)))
            jobs[(*population)++] = (uint32_t)job_index(data, job);
    }
    for (size_t i = 0; i < *population; i++)
        if (random_below(&random, (uint32_t)(*population - i)) < most - sample.count)
            jobs[sample.count++] = jobs[i];
    sample.jobs = jobs;
    return sample;
}

static double rank_correlation(const struct selection *sample, enum measure measure,
                               struct confidence_interval *interval)
{
    const struct dataset *data = sample->data;
    const struct job_energy *energies = energy_of(data);
    job_indices jobs = {0};
    EACH_JOB (job, sample)
        if (known(measure_of(data, job, measure)))
            PUSH(jobs, (uint32_t)job_index(data, job));
    size_t count = jobs.count;
    double *x = xmalloc(2 * count, sizeof(*x)), *y = x + count;
    for (size_t i = 0; i < count; i++) {
        x[i] = measure_of(data, &data->jobs[jobs.items[i]], measure);
        y[i] = energies[jobs.items[i]].joules;
    }
    rank_values(x, count);
    rank_values(y, count);
    double result = count > 2 ? correlation(x, y, count) : MISSING;
    *interval = (struct confidence_interval){MISSING, MISSING};
    if (known(result))
        correlation_intervals(data, &jobs, x, 1, interval);
    free(x);
    free(jobs.items);
    return result;
}

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    bool used = dataset_has(query->data, HAS(CPU_USED));
    TABLE_COLUMNS(
        table, {"jobs", "Jobs", UNIT_COUNT},
        {"cpu_time", used ? "CPU time used" : "Allocated CPU time", UNIT_NUMBER},
        {"cpus", "CPUs requested", UNIT_NUMBER}, {"mem_req", "Memory requested", UNIT_NUMBER},
        {"timelimit", "Time limit", UNIT_NUMBER}, {"cpu_time_low", "CPU time, low", UNIT_NUMBER},
        {"cpu_time_high", "CPU time, high", UNIT_NUMBER}, {"cpus_low", "CPUs, low", UNIT_NUMBER},
        {"cpus_high", "CPUs, high", UNIT_NUMBER}, {"mem_req_low", "Memory, low", UNIT_NUMBER},
        {"mem_req_high", "Memory, high", UNIT_NUMBER},
        {"timelimit_low", "Time limit, low", UNIT_NUMBER},
        {"timelimit_high", "Time limit, high", UNIT_NUMBER});
    EACH_GROUP (group, groups) {
        size_t population;
        struct confidence_interval intervals[MEASURE_COUNT];
        struct selection sample = sample_of(&group->selection, MOST_RANKED, &population);
        if (population) {
            group_row(groups, group, table);
            TABLE_NUMBERS(table, (double)population);
        }
        for (enum measure measure = 0; population && measure < MEASURE_COUNT; measure++)
            TABLE_NUMBERS(table, rank_correlation(&sample, measure, &intervals[measure]));
        for (enum measure measure = 0; population && measure < MEASURE_COUNT; measure++)
            TABLE_NUMBERS(table, intervals[measure].low, intervals[measure].high);
        free((void *)sample.jobs);
    }
    table_note(table,
               "Spearman's rank correlation with the energy of completed jobs that have a reading; "
               "from a sample of %s where there are more. Each has a %g%% interval.",
               say_count(MOST_RANKED).text, 100 * DRIVERS_CONFIDENCE);
}

/* The partitions with the most points get a colour each; returns every partition's series. */
static uint32_t *add_series(const struct selection *sample, struct chart *chart)
{
    const struct dataset *data = sample->data;
    size_t limit = names_limit(&data->names);
    double *sort_keys = xcalloc(limit, sizeof(*sort_keys));
    uint32_t *series = xmalloc(limit, sizeof(*series));
    EACH_JOB (job, sample)
        sort_keys[job->partition]--;
    uint32_t *order = order_by(sort_keys, limit);
    for (uint32_t i = 0; i < limit && sort_keys[order[i]] < 0; i++) {
        const char *name = dataset_name(data, order[i]);
        series[order[i]] = i < MOST_COLOURS ? i : MOST_COLOURS;
        if (i < MOST_COLOURS)
            chart_add_series(chart, *name ? name : "all", colour_of(data, KEY_PARTITION, name, i));
        else if (i == MOST_COLOURS)
            chart_add_series(chart, "other", COLOUR_GREY);
    }
    free(order);
    free(sort_keys);
    return series;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    (void)table;
    static const char *const subjects[] = {"cpu-time", "cpus", "memory", "limit"};
    const struct dataset *data = query->data;
    const struct job_energy *energies = energy_of(data);
    const char *const labels[] = {dataset_has(data, HAS(CPU_USED)) ? "CPU time used"
                                                                   : "allocated CPU time",
                                  "CPUs requested", "memory requested", "time limit"};
    static const char *const axes[] = {"CPU-hours", "CPUs", "GB", "Hours"};
    size_t population;
    struct selection sample = sample_of(&query->selection, MOST_POINTS, &population);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        struct chart *chart = charts_add(charts, CHART_POINTS, subjects[measure],
                                         "A job's energy against its %s", labels[measure]);
        uint32_t *series = add_series(&sample, chart);
        chart->x_label = axes[measure];
        chart->y_label = "kWh";
        chart->log_x = chart->log_y = true;
        chart->caption =
            chart_text(chart, "%s of the %s with a reading.", say_count((double)sample.count).text,
                       say_counted((double)population, "completed job").text);
        EACH_JOB (job, &sample) {
            double values[MOST_COLOURS + 1], x = measure_of(data, job, measure);
            for (uint32_t i = 0; i <= MOST_COLOURS; i++)
                values[i] = i == series[job->partition]
                                ? energies[job_index(data, job)].joules / JOULES_PER_KWH
                                : MISSING;
            if (x > 0)
                chart_add_row(chart, (struct chart_row){.x = x}, values);
        }
        free(series);
    }
    free((void *)sample.jobs);
}

const struct analysis energy_scaling_analysis = {
    .name = "energy-scaling",
    .columns = "jobs,cpu_time,cpu_time_low,cpu_time_high,cpus,mem_req,timelimit",
    .terms = "scatter plot",
    .title = "Energy against CPU time and requests",
    .about = "How closely a job's energy follows its CPU time and its request.",
    .section = SECTION_ENERGY,
    .flags = ANALYSIS_RESEARCH | ANALYSIS_DETAIL,
    .needs = HAS(STATE) | HAS(ENERGY),
    .by = "partition",
    .order = "jobs",
    .fill = fill,
    .chart = chart,
};
