#include "report/letters/advice.h"

#include "base/util/numbering.h"
#include "features/right_size.h"
#include "report/thresholds.h"

/* What a job held of the topic's resource, and what it had asked for. */
struct size {
    double held, asked;
};

static struct size size_of(enum topic topic, const struct job *job)
{
    return topic == TOPIC_GPU   ? (struct size){job->gpus, job->gpus_req}
           : topic == TOPIC_CPU ? (struct size){job->cpus, job->cpus_req}
                                : (struct size){job->mem_bytes, job->mem_req_bytes};
}

static uint64_t series_key(enum topic topic, const struct job *job)
{
    return key_mix(key_mix(key_pair(job->user, job->name), size_of(topic, job).held), job->nodes);
}

/* Returns one of its jobs. */
static const struct job *most_wasteful_series(const struct underuse_rule *rule,
                                              const struct selection *jobs)
{
    struct numbering numbers = {0};
    double *unused = xcalloc(jobs->count, sizeof(*unused)), most = -1;
    const struct job *example = &jobs->data->jobs[jobs->jobs[0]];
    EACH_JOB (job, jobs) {
        struct job_use use = underuse_judge(rule, job);
        if (use.verdict != USE_LOW)
            continue;
        double sum = unused[numbering_add(&numbers, series_key(rule->topic, job))] +=
            (1 - use.share) * use.hours;
        example = sum > most ? job : example;
        most = greater(most, sum);
    }
    numbering_release(&numbers);
    free(unused);
    return example;
}

/* Counts and maxima over the runs of one series. */
struct series_stats {
    double low_jobs, given_more, gpu_untouched, interactive; /* among the runs of low use */
    double jobs, fit_one_card, fit_smaller;                  /* among all measured runs */
    double most_use, card_bytes;   /* the greatest share used, and a card's peak memory */
    const struct gpu_model *model; /* the largest of the smaller cards that the runs fit */
};

static void add_gpu_stats(const struct underuse_rule *rule, const struct job *job, bool low,
                          struct series_stats *series)
{
    const struct dataset *data = rule->query.data;
    const struct gpu_use *gpu = gpu_use_at(rule->uses, job_index(data, job));
    const struct gpu_model *model = gpu_smaller_model(data, rule->uses, job);
    series->gpu_untouched += low && gpu->util == 0 && !(gpu->mem_used_bytes > 0);
    series->fit_one_card += !(gpu->mem_used_bytes * dataset_settings(data)->size_headroom >
                              gpu->mem_total_bytes / job->gpus);
    series->fit_smaller += model != NULL;
    series->card_bytes = greater(series->card_bytes, gpu->card_peak_bytes);
    if (model && (!series->model || model->mem_bytes > series->model->mem_bytes))
        series->model = model;
}

static struct series_stats series_stats_of(const struct underuse_rule *rule,
                                           const struct selection *jobs, const struct job *example)
{
    enum topic topic = rule->topic;
    struct series_stats series = {.model = NULL};
    EACH_JOB (job, jobs) {
        struct job_use use = underuse_judge(rule, job);
        if (series_key(topic, job) != series_key(topic, example) || !known(use.share))
            continue;
        bool low = use.verdict == USE_LOW;
        struct size size = size_of(topic, job);
        series.jobs++;
        series.low_jobs += low;
        series.given_more +=
            low && size.held > size.asked * (topic == TOPIC_GPU ? 1 : THREADS_PER_CORE);
        series.interactive += low && job->interactive > 0;
        series.most_use = greater(series.most_use, use.share);
        if (topic == TOPIC_GPU)
            add_gpu_stats(rule, job, low, &series);
    }
    return series;
}

static const char *gpu_part(const struct series_stats *series, const struct job *example)
{
    if (series->gpu_untouched == series->low_jobs)
        return "change_no_gpu";
    if (example->gpus > 1 && series->most_use * example->gpus < 1 &&
        series->fit_one_card == series->jobs)
        return "change_fewer_gpus";
    if (series->interactive > series->low_jobs / 2)
        return "change_interactive_gpu";
    return example->gpus == 1 && series->fit_smaller == series->jobs ? "change_smaller_gpu"
                                                                     : "change_feed_gpu";
}

static struct letter_advice smaller_request(const struct underuse_rule *rule,
                                            const struct series_stats *series,
                                            const struct job *example, struct arena *arena)
{
    double peak = series->most_use * size_of(rule->topic, example).held;
    bool multi_node = example->nodes > 1;
    if (rule->topic == TOPIC_GPU)
        return (struct letter_advice){gpu_part(series, example), example,
                                      say_bytes(series->card_bytes),
                                      series->model ? series->model->type : ""};
    if (rule->topic == TOPIC_CPU) {
        double cpus = greater(ceil(peak - CPU_READING_SLACK), 1);
        return (struct letter_advice){multi_node ? "change_cpu_nodes" : "change_cpu", example,
                                      say_number(peak),
                                      arena_format(arena, "%s", say_counted(cpus, "CPU").text)};
    }
    peak /= or_else(example->nodes, 1);
    double gb = right_size_round(dataset_settings(rule->query.data), SIZE_MEM_PER_NODE, peak) /
                BYTES_PER_GB;
    return (struct letter_advice){multi_node ? "change_memory_nodes" : "change_memory", example,
                                  say_bytes(peak),
                                  gb == floor(gb) ? arena_format(arena, "%.0fG", gb)
                                                  : arena_format(arena, "%.0fM", gb * 1024)};
}

struct letter_advice advice_for(const struct underuse_rule *rule, const struct selection *jobs,
                                struct arena *arena)
{
    const struct job *example = most_wasteful_series(rule, jobs);
    struct series_stats series = series_stats_of(rule, jobs, example);
    struct letter_advice advice = smaller_request(rule, &series, example, arena);
    if (series.given_more > series.low_jobs / 2)
        advice.part = "change_whole_node";
    else if (rule->topic != TOPIC_GPU && series.most_use > HEAVY_RUN_USE)
        advice.part = "change_some_runs";
    return advice;
}
