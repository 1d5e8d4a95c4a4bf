#include "report/letters/outreach.h"

#include "features/energy/outcomes.h"

const struct topic_info topics[TOPIC_COUNT] = {
    [TOPIC_GPU] = {"gpu", "GPU", "GPU-hours", "had no GPU",
                   "a lost node, several steps, or a doubt that `qwatt show gpu` notes"},
    [TOPIC_CPU] = {"cpu", "CPU", "CPU-hours", "had a GPU, or only one core",
                   "Slurm may lose the CPU time of a job that it kills"},
    [TOPIC_MEMORY] = {"memory", "memory", "GB-hours",
                      "had a GPU, or no more memory than letters.gb_per_cpu",
                      "ended early, or had several steps or uncounted tasks"}};

/* A low use is doubted unless it is trusted, and low at its ceiling too. */
static struct reading bounded(const struct outreach *outreach, double use, double ceiling,
                              double hours, bool trusted)
{
    double low = outreach->low_use - 1e-9;
    bool doubted = use < low && (!trusted || ceiling >= low);
    return (struct reading){doubted ? VERDICT_DOUBTED : VERDICT_FINE, ceiling, hours,
                            ceiling > use};
}

/* A GPU job's cores and memory come with its cards, so only the cards are judged. A CPU time or a
 * peak of exactly nothing is what Slurm logs when it gathers nothing. */
static struct reading measure(const struct outreach *outreach, const struct job *job)
{
    const struct dataset *data = outreach->query.data;
    const struct gpu_use *gpu = gpu_use_at(outreach->uses, job_index(data, job));
    double hours = job->elapsed_s / HOUR_S, gb = job->mem_bytes / BYTES_PER_GB;
    if (outreach->topic == TOPIC_GPU && gpu) {
        struct reading reading =
            bounded(outreach, gpu->util, gpu->util_ceiling, job->gpus * job_held_s(job) / HOUR_S,
                    !gpu->doubt && job->state != STATE_NODE_FAIL);
        reading.bound = gpu->source == GPU_PEAKS;
        return reading;
    }
    /* Whoever asks for one CPU may be given both threads of a core. */
    if (outreach->topic == TOPIC_CPU && !gpu && job->cpus > (job->cpus_req == 1 ? 2 : 1)) {
        double use = job->cpu_used_s > 0 ? job_cpu_eff(job) : MISSING;
        return bounded(outreach, use, use, job->cpus * hours, job_cpu_time_is_whole(job));
    }
    if (outreach->topic == TOPIC_MEMORY && !gpu &&
        gb > dataset_settings(data)->letter_gb_per_cpu * job->cpus) {
        double use = job->state == STATE_OUT_OF_MEMORY ? 1
                     : job->mem_used_bytes > 0         ? job_mem_eff(job)
                                                       : MISSING;
        return bounded(outreach, use, greater(use, ratio(job->mem_ceiling_bytes, job->mem_bytes)),
                       gb * hours, job_reached_its_peak(job));
    }
    return (struct reading){VERDICT_BESIDE, MISSING, 0, false};
}

struct reading outreach_read(const struct outreach *outreach, const struct job *job)
{
    struct reading reading = measure(outreach, job);
    if (reading.verdict != VERDICT_FINE)
        return reading;
    if (!(job->elapsed_s >= dataset_settings(outreach->query.data)->letter_minutes * MINUTE_S))
        reading.verdict = VERDICT_SHORT;
    else if (!known(reading.use))
        reading.verdict = VERDICT_UNMEASURED;
    else if (exemptions_cover(&outreach->exemptions, job))
        reading.verdict = VERDICT_EXEMPT;
    else if (reading.use < outreach->low_use - 1e-9)
        reading.verdict = VERDICT_LOW;
    return reading;
}

static bool has_ended(const struct job *job)
{
    return job_ran(job) && job_is_over(job);
}

/* The window is the cluster's, not one user's: somebody who stopped long ago gets no letter. */
static void choose_window(struct outreach *outreach)
{
    const struct dataset *data = outreach->query.data;
    struct selection *window = &outreach->query.selection;
    double length_s = dataset_settings(data)->letter_days * DAY_S, latest = MISSING;
    window->to = lesser(window->to, greater(data->last, window->from));
    double from = outreach->query.request.since ? window->from : window->to - length_s;
    for (size_t i = data->count; i-- && !outreach->measured;) {
        const struct job *job = &data->jobs[i];
        if (!has_ended(job) || job_booked_end(job) >= window->to ||
            outreach_read(outreach, job).verdict < VERDICT_EXEMPT)
            continue;
        outreach->measured = !(job_booked_end(job) < from);
        latest = greater(latest, job_booked_end(job));
    }
    if (!outreach->measured && known(latest) && !outreach->query.request.since) {
        outreach->measured = outreach->fell_back = true;
        window->to = latest + 1;
        from = window->to - length_s;
    }
    window->from = greater(from, window->from);
}

void outreach_init(struct outreach *outreach, const struct query *query, enum topic topic)
{
    const struct settings *settings = dataset_settings(query->data);
    const double low_uses[] = {settings->letter_gpu_use, settings->letter_cpu_use,
                               settings->letter_mem_use},
                 hours[] = {settings->letter_gpu_hours, settings->letter_cpu_hours,
                            settings->letter_gb_hours};
    *outreach = (struct outreach){.topic = topic,
                                  .query = *query,
                                  .low_use = low_uses[topic],
                                  .most_jobs = settings->letter_jobs,
                                  .most_hours = hours[topic],
                                  .uses = gpu_uses_of(query->data)};
    exemptions_init(&outreach->exemptions, query->data);
    choose_window(outreach);
    struct selection *recent = &outreach->query.selection;
    ARRAY(uint32_t) jobs = {0};
    EACH_JOB (job, &query->selection)
        if (has_ended(job) && selection_holds(recent, job_booked_end(job)))
            PUSH(jobs, (uint32_t)job_index(query->data, job));
    recent->jobs = jobs.items;
    recent->count = jobs.count;
}

void outreach_release(struct outreach *outreach)
{
    query_release(&outreach->query);
    exemptions_release(&outreach->exemptions);
}

struct words outreach_period(const struct outreach *outreach)
{
    const struct selection *window = &outreach->query.selection;
    const struct zone *zone = &window->data->context->zone;
    struct words words = {"in the log"};
    if (known(window->from))
        snprintf(words.text, sizeof(words.text), "from %s to %s", say_date(zone, window->from).text,
                 say_date(zone, window->to - 1).text);
    return words;
}

void outreach_note_caveats(const struct dataset *data, struct table *table)
{
    if (!dataset_has(data, HAS(GPUS)))
        table_note(table, "The log does not say which jobs had a GPU, so one that kept a GPU busy "
                          "may look idle. Ask sacct for AllocTRES.");
    if (exemptions_are_blind(data))
        table_note(table, "Under --anonymous, wildcards in letters.exempt_* match no user, account "
                          "or job name, so those jobs are not exempt.");
}

struct record outreach_record(const struct outreach *outreach, const struct selection *jobs)
{
    struct record record = {.listed = false};
    EACH_JOB (job, jobs) {
        if (!selection_holds(jobs, job_booked_end(job)))
            continue;
        struct reading reading = outreach_read(outreach, job);
        record.jobs[reading.verdict]++;
        if (reading.verdict != VERDICT_LOW)
            continue;
        fraction_add(&record.low, reading.use * reading.hours, reading.hours);
        record.bound |= reading.bound;
    }
    record.unused_hours = record.low.below - record.low.above;
    record.listed = record.jobs[VERDICT_LOW] > outreach->most_jobs &&
                    record.unused_hours > outreach->most_hours;
    return record;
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
