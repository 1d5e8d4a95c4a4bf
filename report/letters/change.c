#include "report/letters/change.h"

#include "base/util/numbering.h"
#include "features/right_size.h"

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

static uint64_t work_key(enum topic topic, const struct job *job)
{
    return key_mix(key_mix(key_pair(job->user, job->name), size_of(topic, job).held), job->nodes);
}

static const struct job *costliest_work(const struct outreach *outreach,
                                        const struct selection *jobs)
{
    struct numbering works = {0};
    double *unused = xcalloc(jobs->count, sizeof(*unused)), most = -1;
    const struct job *example = &jobs->data->jobs[jobs->jobs[0]];
    EACH_JOB (job, jobs) {
        struct reading reading = outreach_read(outreach, job);
        if (reading.verdict != VERDICT_LOW)
            continue;
        double sum = unused[numbering_add(&works, work_key(outreach->topic, job))] +=
            (1 - reading.use) * reading.hours;
        example = sum > most ? job : example;
        most = greater(most, sum);
    }
    numbering_release(&works);
    free(unused);
    return example;
}

/* What the runs of one work have in common. */
struct habits {
    double low_jobs, given_more, untouched, interactive; /* counts of those of low use */
    double jobs, fit_one_card, fit_smaller;              /* counts of all that have a reading */
    double most_use, card_bytes;                         /* the most of any */
    const struct gpu_model *model;                       /* the largest that any needs */
};

static void add_gpu_habits(const struct outreach *outreach, const struct job *job, bool low,
                           struct habits *habits)
{
    const struct dataset *data = outreach->query.data;
    const struct gpu_use *use = gpu_use_at(outreach->uses, job_index(data, job));
    const struct gpu_model *model = gpu_smaller_model(data, outreach->uses, job);
    habits->untouched += low && use->util == 0 && !(use->mem_used_bytes > 0);
    habits->fit_one_card += !(use->mem_used_bytes * dataset_settings(data)->size_headroom >
                              use->mem_total_bytes / job->gpus);
    habits->fit_smaller += model != NULL;
    habits->card_bytes = greater(habits->card_bytes, use->card_peak_bytes);
    if (model && (!habits->model || model->mem_bytes > habits->model->mem_bytes))
        habits->model = model;
}

static struct habits habits_of(const struct outreach *outreach, const struct selection *jobs,
                               const struct job *example)
{
    enum topic topic = outreach->topic;
    struct habits habits = {.model = NULL};
    EACH_JOB (job, jobs) {
        struct reading reading = outreach_read(outreach, job);
        if (work_key(topic, job) != work_key(topic, example) || !known(reading.use))
            continue;
        bool low = reading.verdict == VERDICT_LOW;
        struct size size = size_of(topic, job);
        habits.jobs++;
        habits.low_jobs += low;
        /* Two threads of a core, with their memory, are no sign of a whole node. */
        habits.given_more += low && size.held > size.asked * (topic == TOPIC_GPU ? 1 : 2);
        habits.interactive += low && job->interactive > 0;
        habits.most_use = greater(habits.most_use, reading.use);
        if (topic == TOPIC_GPU)
            add_gpu_habits(outreach, job, low, &habits);
    }
    return habits;
}

static const char *gpu_part(const struct habits *habits, const struct job *example)
{
    if (habits->untouched == habits->low_jobs)
        return "change_no_gpu";
    if (example->gpus > 1 && habits->most_use * example->gpus < 1 &&
        habits->fit_one_card == habits->jobs)
        return "change_fewer_gpus";
    if (habits->interactive > habits->low_jobs / 2)
        return "change_interactive_gpu";
    return example->gpus == 1 && habits->fit_smaller == habits->jobs ? "change_smaller_gpu"
                                                                     : "change_feed_gpu";
}

static struct change smaller_request(const struct outreach *outreach, const struct habits *habits,
                                     const struct job *example, struct arena *arena)
{
    double peak = habits->most_use * size_of(outreach->topic, example).held;
    bool spread = example->nodes > 1;
    if (outreach->topic == TOPIC_GPU)
        return (struct change){gpu_part(habits, example), example, say_bytes(habits->card_bytes),
                               habits->model ? habits->model->type : ""};
    if (outreach->topic == TOPIC_CPU) {
        /* One busy core reads a little over 1. */
        double cpus = greater(ceil(peak - 0.05), 1);
        return (struct change){spread ? "change_cpu_nodes" : "change_cpu", example,
                               say_number(peak),
                               arena_format(arena, "%s", say_counted(cpus, "CPU").text)};
    }
    peak /= or_else(example->nodes, 1);
    double gb = right_size_round(dataset_settings(outreach->query.data), SIZE_MEM_PER_NODE, peak) /
                BYTES_PER_GB;
    return (struct change){spread ? "change_memory_nodes" : "change_memory", example,
                           say_bytes(peak),
                           gb == floor(gb) ? arena_format(arena, "%.0fG", gb)
                                           : arena_format(arena, "%.0fM", gb * 1024)};
}

struct change change_for(const struct outreach *outreach, const struct selection *jobs,
                         struct arena *arena)
{
    const struct job *example = costliest_work(outreach, jobs);
    struct habits habits = habits_of(outreach, jobs, example);
    struct change change = smaller_request(outreach, &habits, example, arena);
    if (habits.given_more > habits.low_jobs / 2)
        change.part = "change_whole_node";
    else if (outreach->topic != TOPIC_GPU && habits.most_use > 0.5)
        change.part = "change_some_runs";
    return change;
}
