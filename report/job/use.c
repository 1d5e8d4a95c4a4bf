/* What a job asked for and used, how it ended, and how like jobs did. */
#include "features/energy/exit_meaning.h"
#include "features/gpu/gpu.h"
#include "model/energy/energy.h"
#include "report/job/teller.h"

enum { MOST_ATTEMPTS_TOLD = 4 };

/* Over the last attempts of the tasks that ran. */
struct usage {
    struct fraction cpu, gpu;
    double peak_bytes, longest_s;
    bool ran, running, peak_may_be_more, gpu_peaks;
};

static struct usage sum_usage(const struct selection *jobs)
{
    struct usage usage = {.peak_bytes = MISSING, .longest_s = MISSING};
    EACH_JOB (job, jobs) {
        const struct gpu_use *gpu = gpu_use_at(gpu_uses_of(jobs->data), job_index(jobs->data, job));
        if (!job_ran(job))
            continue;
        fraction_add(&usage.cpu, known(job_cpu_eff(job)) ? job->cpu_used_s : MISSING,
                     job->cpus * job->elapsed_s);
        fraction_add(&usage.gpu, gpu ? gpu->util * job->elapsed_s : MISSING, job->elapsed_s);
        usage.peak_bytes = greater(usage.peak_bytes, job->mem_used_bytes);
        usage.longest_s = greater(usage.longest_s, job->elapsed_s + or_else(job->earlier_s, 0));
        usage.ran = true;
        usage.running |= !job_is_over(job);
        usage.peak_may_be_more |= job->mem_may_be_more;
        usage.gpu_peaks |= gpu && gpu->source == GPU_PEAKS;
    }
    return usage;
}

static const char *unmeasured(const struct usage *usage)
{
    return !usage->ran      ? ""
           : usage->running ? "; its use is known once it ends"
                            : "; its use was not measured";
}

static void tell_cpus(struct teller *teller, const struct job *job, const struct usage *usage)
{
    struct strbuf text = {0};
    if (!known(job->cpus))
        return;
    strbuf_adds(&text, say_counted(job->cpus, "CPU").text);
    if (job->nodes > 1)
        strbuf_addf(&text, " on %s", say_counted(job->nodes, "node").text);
    if (job->cpus_req < job->cpus)
        strbuf_addf(&text, ", though it asked for %s", say_count(job->cpus_req).text);
    if (usage->cpu.count)
        strbuf_addf(&text, "; it used %s of %s, an efficiency of %s",
                    say_seconds(usage->cpu.above).text, say_seconds(usage->cpu.below).text,
                    say_share(fraction_value(usage->cpu)).text);
    else
        strbuf_adds(&text, unmeasured(usage));
    tell_text(teller, "CPU", &text);
}

static void tell_memory(struct teller *teller, const struct job *job, const struct usage *usage)
{
    struct strbuf text = {0};
    if (!known(job->mem_bytes) && !known(usage->peak_bytes))
        return;
    strbuf_adds(&text,
                known(job->mem_bytes) ? say_bytes(job->mem_bytes).text : "its request is unknown");
    if (known(usage->peak_bytes))
        strbuf_addf(&text, "; its peak was %s%s%s", usage->peak_may_be_more ? "at least " : "",
                    say_bytes(usage->peak_bytes).text, usage->running ? " so far" : "");
    else
        strbuf_adds(&text, unmeasured(usage));
    if (known(ratio(usage->peak_bytes, job->mem_bytes)))
        strbuf_addf(&text, ", which is %s", say_share(usage->peak_bytes / job->mem_bytes).text);
    tell_text(teller, "Memory", &text);
}

static void tell_time(struct teller *teller, const struct job *job, const struct usage *usage)
{
    struct strbuf text = {0};
    if (isfinite(job->timelimit_s))
        strbuf_addf(&text, "a limit of %s", say_seconds(job->timelimit_s).text);
    if (known(usage->longest_s))
        strbuf_addf(&text, "%s%s ran for %s%s", text.length ? "; " : "",
                    teller->tasks > 1 ? "the longest" : "it", say_seconds(usage->longest_s).text,
                    usage->running ? " so far" : "");
    if (ratio(usage->longest_s, job->timelimit_s) > 0)
        strbuf_addf(&text, ", which is %s", say_share(usage->longest_s / job->timelimit_s).text);
    tell_text(teller, "Time", &text);
}

static void tell_gpus(struct teller *teller, const struct job *job, const struct usage *usage)
{
    const char *type = job_ran(job) ? job_gpu_type(teller->data, job)
                                    : dataset_name(teller->data, job->gpu_type_req);
    const struct gpu_use *gpu = gpu_use_at(gpu_uses_of(teller->data), job_index(teller->data, job));
    struct strbuf text = {0};
    if (!(job->gpus > 0))
        return;
    strbuf_addf(&text, "%s%s%s", say_counted(job->gpus, "GPU").text, *type ? " of type " : "",
                type);
    if (usage->gpu.count)
        strbuf_addf(&text, "; in use for %s%s of the time%s", usage->gpu_peaks ? "at most " : "",
                    say_share(fraction_value(usage->gpu)).text,
                    gpu && gpu->caveat ? ", by a reading that may be too low" : "");
    else
        strbuf_adds(&text, unmeasured(usage));
    if (teller->tasks == 1 && gpu && known(gpu->mem_used_bytes))
        strbuf_addf(&text, "; a peak of %s of GPU memory", say_bytes(gpu->mem_used_bytes).text);
    tell_text(teller, "GPU", &text);
}

static void tell_energy(struct teller *teller)
{
    const struct job_energy *energies = energy_of(teller->data);
    struct energy_figure figure = {MISSING, 0, 0};
    bool shared = false;
    EACH_JOB (job, &teller->records) {
        const struct job_energy *energy = &energies[job_index(teller->data, job)];
        double kwh = energy->joules / JOULES_PER_KWH;
        figure.kwh = add_known(figure.kwh, job_ran(job) ? kwh : MISSING);
        figure.estimated_kwh += energy->source == ENERGY_ESTIMATED ? or_else(kwh, 0) : 0;
        figure.nominal_kwh += energy_is_nominal(energy) ? or_else(kwh, 0) : 0;
        shared |= energy->source == ENERGY_SHARED;
    }
    if (known(figure.kwh))
        tell(teller, "Energy", "%s%s%s", say_energy_and_cost(teller->data, figure).text,
             teller->records.count > 1 ? " in all" : "",
             shared ? ", as its part of nodes that it shared" : "");
}

void tell_use(struct teller *teller)
{
    struct usage usage = sum_usage(&teller->latest);
    const struct job *example = teller->first;
    EACH_JOB (job, &teller->latest)
        example = job_ran(example) ? example : job;
    teller->section = teller->tasks > 1 ? "Asked for by each task, and used" : "Asked for and used";
    /* The components of a heterogeneous job differ, so no one request stands for them. */
    if (teller->tasks > 1 && !known(job_array_id(example))) {
        tell(teller, "", "Ask for each component by its own id, such as %s.",
             job_id_text(example, &teller->facts->texts));
    } else {
        tell_cpus(teller, example, &usage);
        tell_memory(teller, example, &usage);
        tell_time(teller, example, &usage);
        tell_gpus(teller, example, &usage);
    }
    tell_energy(teller);
}

static void say_ending(const struct teller *teller, const struct job *job, struct strbuf *out)
{
    static const char *const causes[STATE_COUNT] = {
        [STATE_TIMEOUT] = "it reached its time limit",
        [STATE_OUT_OF_MEMORY] = "it ran out of memory",
        [STATE_NODE_FAIL] = "a node failed, through no fault of the job's",
        [STATE_PREEMPTED] = "it gave way to a job of higher priority",
        [STATE_CANCELLED] = "its user or an administrator ended it",
        [STATE_REQUEUED] = "it was put back in the queue"};
    const char *code = dataset_name(teller->data, job->exit_code);
    strbuf_adds(out, job->resized ? "resized" : state_name(job->state));
    if (causes[job->state] && !job->resized) {
        strbuf_addf(out, ": %s", causes[job->state]);
    } else if (*code && job_ran(job) && !job->resized) {
        struct strbuf meaning = {0};
        exit_meaning(job->state, code, exit_codes_may_lack_128(teller->data), &meaning);
        strbuf_addf(out, ", with exit code %s%s%s", code, meaning.length ? ": " : "",
                    strbuf_text(&meaning));
        strbuf_release(&meaning);
    }
}

struct task_ending {
    const struct job *example;
    double tasks;
};

/* The tasks that did not complete, by how they ended. */
static void tell_failed_tasks(struct teller *teller)
{
    struct numbering endings = {0};
    ARRAY(struct task_ending) all = {0};
    EACH_JOB (job, &teller->latest) {
        if (!job_is_over(job) || job->state <= STATE_COMPLETED)
            continue;
        uint32_t at = numbering_add(&endings, key_pair(job->state, job->exit_code));
        if (at >= all.count)
            PUSH(all, (struct task_ending){job, 0});
        all.items[at].tasks += or_else(job->tasks, 1);
    }
    for (size_t i = 0; i < all.count && i < MOST_ATTEMPTS_TOLD; i++) {
        struct strbuf text = {0};
        say_ending(teller, all.items[i].example, &text);
        strbuf_addf(&text, " (such as %s)",
                    job_id_text(all.items[i].example, &teller->facts->texts));
        tell_text(teller, say_counted(all.items[i].tasks, "task").text, &text);
    }
    numbering_release(&endings);
    free(all.items);
}

static void tell_attempts(struct teller *teller)
{
    size_t others = teller->records.count - teller->latest.count, told = 0;
    if (others && (teller->tasks > 1 || others > MOST_ATTEMPTS_TOLD))
        tell(teller, "Attempts", "%s came before; --format csv lists all.",
             say_counted((double)others, "other attempt").text);
    EACH_JOB (job, &teller->records) {
        struct strbuf text = {0};
        if (teller->tasks > 1 || job == teller->last || ++told + MOST_ATTEMPTS_TOLD <= others)
            continue;
        if (job_ran(job))
            strbuf_addf(&text, "from %s for %s%s%s; ", say_time(teller->zone, job->start).text,
                        say_seconds(job->elapsed_s).text, job->node_list ? " on " : "",
                        dataset_name(teller->data, job->node_list));
        say_ending(teller, job, &text);
        tell_text(teller, arena_format(&teller->facts->texts, "Attempt %zu", told), &text);
    }
}

static void tell_like_jobs(struct teller *teller)
{
    const struct selection *like = &teller->like;
    double *values = xmalloc(3 * like->count, sizeof(double)), completed = 0, first = MISSING;
    double *runs_s = values + like->count, *peaks = runs_s + like->count;
    struct strbuf text = {0};
    size_t at = 0;
    EACH_JOB (job, like) {
        values[at] = job->wait_s;
        runs_s[at] = job->elapsed_s;
        peaks[at++] = job->mem_used_bytes;
        completed += job->state == STATE_COMPLETED;
        first = lesser(first, job->submit);
    }
    const char *alike =
        job_is_named(teller->first) ? "of this user, name and size" : "with this request";
    if (!at) {
        strbuf_addf(&text, "No other job %s has ended since %s.", alike,
                    say_date(teller->zone, teller->data->complete_from).text);
    } else {
        strbuf_addf(&text, "%s %s since %s", say_counted((double)at, "other job").text, alike,
                    say_date(teller->zone, first).text);
        if (dataset_has(teller->data, HAS(STATE)))
            strbuf_addf(&text, ", of which %s completed", say_share(completed / (double)at).text);
        strbuf_addf(&text, ". The median wait was %s, and run time %s",
                    say_seconds(percentile_of(values, at, 0.5)).text,
                    say_seconds(percentile_of(runs_s, at, 0.5)).text);
        if (known(percentile_of(peaks, at, 1)))
            strbuf_addf(&text, "; the highest peak of memory was %s",
                        say_bytes(percentile_of(peaks, at, 1)).text);
        strbuf_addc(&text, '.');
    }
    tell_text(teller, "Like jobs", &text);
    free(values);
}

void tell_ending(struct teller *teller)
{
    struct strbuf text = {0};
    teller->section = "Outcome";
    if (teller->tasks > 1)
        tell_failed_tasks(teller);
    else if (job_is_over(teller->last) && teller->last->state != STATE_COMPLETED)
        say_ending(teller, teller->last, &text);
    tell_text(teller, "Ended as", &text);
    tell_attempts(teller);
    tell_like_jobs(teller);
}
