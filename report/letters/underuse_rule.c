#include "report/letters/underuse_rule.h"

#include "features/energy/outcomes.h"
#include "report/thresholds.h"

const struct topic_info topics[TOPIC_COUNT] = {
    [TOPIC_GPU] = {"gpu", "GPU", "GPU-hours", "had no GPU",
                   "a lost node, several steps, or a doubt that `qwatt show gpu` notes"},
    [TOPIC_CPU] = {"cpu", "CPU", "CPU-hours", "had a GPU, or only one core",
                   "Slurm may lose the CPU time of a job that it kills"},
    [TOPIC_MEMORY] = {"memory", "memory", "GB-hours",
                      "had a GPU, or no more memory than letters.gb_per_cpu",
                      "ended early, or had several steps or uncounted tasks"}};

/* A low share is unreliable unless the measurement is trusted, and `ceiling`, the most that the
 * share can have been, is low too. */
static struct job_use use_with_ceiling(const struct underuse_rule *rule, double share,
                                       double ceiling, double hours, bool trusted)
{
    double low = rule->low_use - 1e-9;
    bool unreliable = share < low && (!trusted || ceiling >= low);
    return (struct job_use){unreliable ? USE_UNRELIABLE : USE_FINE, ceiling, hours,
                            ceiling > share};
}

/* A GPU job's cores and memory come with its cards, so only the cards are judged. A CPU time or
 * peak memory of exactly zero means that Slurm gathered none. */
static struct job_use measure(const struct underuse_rule *rule, const struct job *job)
{
    const struct dataset *data = rule->query.data;
    const struct gpu_use *gpu = gpu_use_at(rule->uses, job_index(data, job));
    double hours = job->elapsed_s / HOUR_S, gb = job->mem_bytes / BYTES_PER_GB;
    if (rule->topic == TOPIC_GPU && gpu) {
        struct job_use use = use_with_ceiling(rule, gpu->util, gpu->util_ceiling,
                                              job->gpus * job_held_s(job) / HOUR_S,
                                              !gpu->caveat && job->state != STATE_NODE_FAIL);
        use.upper_bound = gpu->source == GPU_PEAKS;
        return use;
    }
    /* Whoever asks for one CPU may be given both threads of a core. */
    if (rule->topic == TOPIC_CPU && !gpu &&
        job->cpus > (job->cpus_req == 1 ? THREADS_PER_CORE : 1)) {
        double share = job->cpu_used_s > 0 ? job_cpu_eff(job) : MISSING;
        return use_with_ceiling(rule, share, share, job->cpus * hours, job_cpu_time_is_whole(job));
    }
    if (rule->topic == TOPIC_MEMORY && !gpu &&
        gb > dataset_settings(data)->letter_gb_per_cpu * job->cpus) {
        double share = job->state == STATE_OUT_OF_MEMORY ? 1
                       : job->mem_used_bytes > 0         ? job_mem_eff(job)
                                                         : MISSING;
        return use_with_ceiling(rule, share,
                                greater(share, ratio(job->mem_ceiling_bytes, job->mem_bytes)),
                                gb * hours, job_reached_its_peak(job));
    }
    return (struct job_use){USE_NOT_APPLICABLE, MISSING, 0, false};
}

struct job_use underuse_judge(const struct underuse_rule *rule, const struct job *job)
{
    struct job_use use = measure(rule, job);
    if (use.verdict != USE_FINE)
        return use;
    if (!(job->elapsed_s >= dataset_settings(rule->query.data)->letter_minutes * MINUTE_S))
        use.verdict = USE_TOO_SHORT;
    else if (!known(use.share))
        use.verdict = USE_UNMEASURED;
    else if (exemptions_cover(&rule->exemptions, job))
        use.verdict = USE_EXEMPT;
    else if (use.share < rule->low_use - 1e-9)
        use.verdict = USE_LOW;
    return use;
}

static bool has_ended(const struct job *job)
{
    return job_ran(job) && job_is_over(job);
}

/* The window is the same for all users, so somebody who stopped long ago gets no letter. */
static void choose_window(struct underuse_rule *rule)
{
    const struct dataset *data = rule->query.data;
    struct selection *window = &rule->query.selection;
    double length_s = dataset_settings(data)->letter_days * DAY_S, latest = MISSING;
    window->to = lesser(window->to, greater(data->last, window->from));
    double from = rule->query.request.since ? window->from : window->to - length_s;
    for (size_t i = data->count; i-- && !rule->measured;) {
        const struct job *job = &data->jobs[i];
        if (!has_ended(job) || job_booked_end(job) >= window->to ||
            underuse_judge(rule, job).verdict < USE_EXEMPT)
            continue;
        rule->measured = !(job_booked_end(job) < from);
        latest = greater(latest, job_booked_end(job));
    }
    if (!rule->measured && known(latest) && !rule->query.request.since) {
        rule->measured = rule->fell_back = true;
        window->to = latest + 1;
        from = window->to - length_s;
    }
    window->from = greater(from, window->from);
}

void underuse_init(struct underuse_rule *rule, const struct query *query, enum topic topic)
{
    const struct settings *settings = dataset_settings(query->data);
    const double low_uses[] = {settings->letter_gpu_use, settings->letter_cpu_use,
                               settings->letter_mem_use},
                 hours[] = {settings->letter_gpu_hours, settings->letter_cpu_hours,
                            settings->letter_gb_hours};
    *rule = (struct underuse_rule){.topic = topic,
                                   .query = *query,
                                   .low_use = low_uses[topic],
                                   .most_jobs = settings->letter_jobs,
                                   .most_hours = hours[topic],
                                   .uses = gpu_uses_of(query->data)};
    exemptions_init(&rule->exemptions, query->data);
    choose_window(rule);
    struct selection *recent = &rule->query.selection;
    KEEP_JOBS(recent, job, has_ended(job) && selection_holds(recent, job_booked_end(job)));
}

void underuse_release(struct underuse_rule *rule)
{
    query_release(&rule->query);
    exemptions_release(&rule->exemptions);
}

struct words underuse_period(const struct underuse_rule *rule)
{
    const struct selection *window = &rule->query.selection;
    const struct zone *zone = &window->data->context->zone;
    struct words words = {"in the log"};
    if (known(window->from))
        snprintf(words.text, sizeof(words.text), "from %s to %s", say_date(zone, window->from).text,
                 say_date(zone, window->to - 1).text);
    return words;
}

void underuse_note_caveats(const struct dataset *data, struct table *table)
{
    if (!dataset_has(data, HAS(GPUS)))
        table_note(table, "The log does not say which jobs had a GPU, so one that kept a GPU busy "
                          "may look idle. Ask sacct for AllocTRES.");
    if (exemptions_cannot_match(data))
        table_note(table, "Under --anonymous, wildcards in letters.exempt_* match no user, account "
                          "or job name, so those jobs are not exempt.");
}

struct underuse_sums underuse_sum(const struct underuse_rule *rule, const struct selection *jobs)
{
    struct underuse_sums sums = {.listed = false};
    EACH_JOB (job, jobs) {
        if (!selection_holds(jobs, job_booked_end(job)))
            continue;
        struct job_use use = underuse_judge(rule, job);
        sums.jobs[use.verdict]++;
        if (use.verdict != USE_LOW)
            continue;
        fraction_add(&sums.low, use.share * use.hours, use.hours);
        sums.upper_bound |= use.upper_bound;
    }
    sums.unused_hours = sums.low.below - sums.low.above;
    sums.listed = sums.jobs[USE_LOW] > rule->most_jobs && sums.unused_hours > rule->most_hours;
    return sums;
}

int topics_chosen(const struct settings *settings, enum topic chosen[TOPIC_COUNT],
                  struct error *error)
{
    int count = 0;
    unsigned seen = 0;
    for (struct span rest = span_of(settings->letter_topics); rest.length;) {
        struct span word = span_trim(span_take(&rest, ','));
        enum topic topic = 0;
        while (topic < TOPIC_COUNT && !span_is_nocase(word, topics[topic].name))
            topic++;
        if (topic == TOPIC_COUNT)
            return misuse(error, "letters.topics takes gpu, cpu and memory, not '%.*s'",
                          SPAN_BRIEF(word));
        if (!(seen >> topic & 1))
            chosen[count++] = topic;
        seen |= 1u << topic;
    }
    return count ? count : misuse(error, "letters.topics is empty; it takes gpu, cpu and memory");
}
