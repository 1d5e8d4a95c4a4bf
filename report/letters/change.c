#include "report/letters/change.h"

#include "base/numbering.h"
#include "features/right_size.h"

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
        double sum = unused[numbering_add(&works, key_pair(job->user, job->name))] +=
            (1 - reading.use) * reading.hours;
        example = sum > most ? job : example;
        most = greater(most, sum);
    }
    numbering_release(&works);
    free(unused);
    return example;
}

/* What the jobs of low use with one user and name have in common. */
struct habits {
    double jobs, at_zero, several_gpus, interactive, fitting; /* counts */
    double busy_cpus, node_bytes, card_bytes;                 /* the most of any */
    const struct gpu_model *model;                            /* the largest that any needs */
};

static struct habits habits_of(const struct outreach *outreach, const struct selection *jobs,
                               const struct job *example)
{
    struct habits habits = {.model = NULL};
    EACH_JOB (job, jobs) {
        if (job->user != example->user || job->name != example->name ||
            outreach_read(outreach, job).verdict != VERDICT_LOW)
            continue;
        const struct gpu_use *use = gpu_use_at(outreach->uses, job_index(jobs->data, job));
        const struct gpu_model *model = gpu_smaller_model(jobs->data, outreach->uses, job);
        habits.jobs++;
        habits.interactive += job->interactive > 0;
        habits.busy_cpus = greater(habits.busy_cpus, ratio(job->cpu_used_s, job->elapsed_s));
        habits.node_bytes =
            greater(habits.node_bytes, job->mem_used_bytes / or_else(job->nodes, 1));
        if (!use)
            continue;
        habits.at_zero += use->util == 0;
        habits.several_gpus += job->gpus > 1 && use->util * job->gpus < 1;
        habits.card_bytes = greater(habits.card_bytes, use->card_peak_bytes);
        habits.fitting += model && job->gpus == 1;
        if (model && (!habits.model || model->mem_bytes > habits.model->mem_bytes))
            habits.model = model;
    }
    return habits;
}

static const char *gpu_part(const struct habits *habits)
{
    if (habits->at_zero == habits->jobs)
        return "change_no_gpu";
    if (habits->several_gpus == habits->jobs)
        return "change_fewer_gpus";
    if (habits->interactive > habits->jobs / 2)
        return "change_interactive_gpu";
    return habits->fitting == habits->jobs ? "change_smaller_gpu" : "change_feed_gpu";
}

struct change change_for(const struct outreach *outreach, const struct selection *jobs,
                         struct arena *arena)
{
    const struct settings *settings = dataset_settings(jobs->data);
    const struct job *example = costliest_work(outreach, jobs);
    struct habits habits = habits_of(outreach, jobs, example);
    if (outreach->topic == TOPIC_GPU)
        return (struct change){gpu_part(&habits), example, say_bytes(habits.card_bytes),
                               habits.model ? habits.model->type : ""};
    if (outreach->topic == TOPIC_CPU) {
        /* One busy core reads a little over 1. */
        double cpus = greater(ceil(habits.busy_cpus - 0.05), 1);
        return (struct change){"change_cpu", example, say_number(habits.busy_cpus),
                               arena_format(arena, "%s", say_counted(cpus, "CPU").text)};
    }
    double gb = right_size_round(settings, SIZE_MEM_PER_NODE, habits.node_bytes) / BYTES_PER_GB;
    return (struct change){"change_memory", example, say_bytes(habits.node_bytes),
                           gb == floor(gb) ? arena_format(arena, "%.0fG", gb)
                                           : arena_format(arena, "%.0fM", gb * 1024)};
}
