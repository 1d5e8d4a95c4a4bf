#include "report/letters/outreach.h"

const struct topic_info topics[TOPIC_COUNT] = {
    [TOPIC_GPU] = {"gpu", "GPU", "GPU-hours", "had no GPU"},
    [TOPIC_CPU] = {"cpu", "CPU", "CPU-hours", "had a GPU, or only one CPU"},
    [TOPIC_MEMORY] = {"memory", "memory", "GB-hours",
                      "had a GPU, ran out of memory, or had no more than letters.gb_per_cpu"}};

enum { EXEMPTING_FIELDS = 5 };

static bool is_exempt(const struct outreach *outreach, const struct job *job)
{
    const struct dataset *data = outreach->query.data;
    const struct settings *settings = dataset_settings(data);
    const struct {
        enum field field;
        name_id name;
        const char *list;
    } rules[EXEMPTING_FIELDS] = {{FIELD_USER, job->user, settings->exempt_users},
                                 {FIELD_ACCOUNT, job->account, settings->exempt_accounts},
                                 {FIELD_PARTITION, job->partition, settings->exempt_partitions},
                                 {FIELD_QOS, job->qos, settings->exempt_qos},
                                 {FIELD_NAME, job->name, settings->exempt_names}};
    for (size_t i = 0; i < EXEMPTING_FIELDS; i++) {
        if (!*rules[i].list)
            continue;
        signed char *answer = &outreach->exemptions[(size_t)rules[i].name * EXEMPTING_FIELDS + i];
        if (!*answer)
            *answer =
                dataset_name_listed(data, rules[i].field, rules[i].name, rules[i].list) ? 1 : -1;
        if (*answer > 0)
            return true;
    }
    return false;
}

/* A GPU job's cores and memory come with its cards, so only the cards are judged. */
static struct reading measure(const struct outreach *outreach, const struct job *job)
{
    const struct dataset *data = outreach->query.data;
    const struct gpu_use *gpu = gpu_use_at(outreach->uses, job_index(data, job));
    double hours = job->elapsed_s / HOUR_S, gb = job->mem_bytes / BYTES_PER_GB;
    if (outreach->topic == TOPIC_GPU && gpu)
        return (struct reading){gpu->doubt ? VERDICT_DOUBTED : VERDICT_FINE, gpu->util,
                                job->gpus * job_held_s(job) / HOUR_S, gpu->source == GPU_PEAKS};
    /* Exactly nothing is what Slurm logs when it gathers nothing. */
    if (outreach->topic == TOPIC_CPU && !gpu && job->cpus > 1)
        return (struct reading){VERDICT_FINE, job->cpu_used_s > 0 ? job_cpu_eff(job) : MISSING,
                                job->cpus * hours, false};
    if (outreach->topic == TOPIC_MEMORY && !gpu && job->state != STATE_OUT_OF_MEMORY &&
        gb > dataset_settings(data)->letter_gb_per_cpu * job->cpus)
        return (struct reading){VERDICT_FINE, job->mem_used_bytes > 0 ? job_mem_eff(job) : MISSING,
                                gb * hours, false};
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
    else if (is_exempt(outreach, job))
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
                                  .uses = gpu_uses_of(query->data),
                                  .exemptions =
                                      xcalloc(names_limit(&query->data->names), EXEMPTING_FIELDS)};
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
    free(outreach->exemptions);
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
