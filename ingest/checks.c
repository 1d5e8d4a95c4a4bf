#include "ingest/checks.h"

#include "base/util/numbering.h"
#include "ingest/slurm/values.h"

#define TRUNCATED \
    "as with sacct -T, which clips times to its window: waits and efficiencies are then wrong"

enum { SAMPLE_LINES = 2000, SAMPLE_JOBS = 20000, FEWEST_CLIPPED = 5 };

void check_row(struct batch *batch, bool running_with_end)
{
    const struct parsed_row *row = &batch->row;
    double unexplained_s = row_get(row, FIELD_END) - row_get(row, FIELD_START) -
                           row_get(row, FIELD_ELAPSED) - or_else(row_get(row, FIELD_SUSPENDED), 0);
    if (row->repeated_hour)
        batch_fault(batch, FAULT_NOTICE, NO_EXAMPLE,
                    "a time falls in the hour that the clocks repeated, and was read as the "
                    "shortest life that fits; SLURM_TIME_FORMAT=%%s avoids this");
    if (fabs(unexplained_s) == HOUR_S)
        batch_fault(batch, FAULT_NOTICE, NO_EXAMPLE,
                    "End - Start is an hour off Elapsed, so the log's clocks probably changed when "
                    "those of the zone it was read in did not; name its zone with --log-tz");
    if (running_with_end)
        batch_fault(batch, FAULT_NOTICE, NO_EXAMPLE, "a running job has an End, " TRUNCATED);
}

/* Spreadsheets save with semicolons where the decimal mark is a comma. */
void check_thousands_points(const struct input *input)
{
    struct span rest = input->head;
    for (size_t number = 1; number <= SAMPLE_LINES && rest.length; number++) {
        struct span line = span_take_line(&rest);
        /* The first cell is as a rule the id, and 12.100 a step. */
        for (span_take(&line, ';'); line.length;) {
            struct span cell = span_take(&line, ';');
            if (!may_have_thousands_point(cell))
                continue;
            ingest_fault(input->ingest, input->source, number, FAULT_NOTICE, cell,
                         "a point is read as a decimal mark; if it marks thousands, save the file "
                         "without such marks");
            return;
        }
    }
}

/* Without --units, Slurm picks a unit that gives at least 1, and so never prints 0.49G. */
static bool has_forced_unit(struct span text)
{
    while (text.length) {
        struct span value = span_take(&text, ',');
        if (span_find(value, '='))
            span_take(&value, '=');
        if (value.length >= 5 && span_starts(value, "0.") && value.at[4] &&
            strchr("KMGTP", value.at[4]))
            return true;
    }
    return false;
}

void check_sacct_units(struct input *input, const struct table_layout *layout)
{
    struct cell_list cells;
    struct arena scratch = {0};
    struct span rest = input->head, example = {0};
    bool scaled[MOST_COLUMNS];
    for (size_t at = 0; at < layout->count; at++)
        scaled[at] = layout->columns[at] &&
                     list_has("ReqMem,ReqNodes,AllocNodes,ReqTRES,AllocTRES,MaxRSS,ConsumedEnergy",
                              ',', column_name(layout->columns[at]));
    for (int line = 0; line < SAMPLE_LINES && rest.length && !example.at; line++) {
        split_line(&layout->dialect, span_take_line(&rest), &cells, &scratch);
        for (size_t at = 0; cells.count == layout->count && at < layout->count; at++)
            if (scaled[at] && has_forced_unit(span_trim(cells.items[at])))
                example = span_trim(cells.items[at]);
    }
    if (example.at)
        ingest_fault(input->ingest, input->source, 0, FAULT_NOTICE, example,
                     "made with sacct --units, which rounds memory and energy and turns small "
                     "values into 0, read here as missing; --noconvert keeps them");
    arena_release(&scratch);
}

/* Whether jobs submitted at several times all start at the log's first moment, a whole minute. */
static bool starts_are_clipped(const struct job *jobs, size_t count)
{
    double first = MISSING, submit = MISSING;
    size_t clipped = 0;
    for (size_t i = 0; i < count; i++)
        first = lesser(first, jobs[i].start);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].start == first && jobs[i].submit < first && jobs[i].submit != submit) {
            submit = jobs[i].submit;
            clipped++;
        }
    }
    return clipped >= FEWEST_CLIPPED && fmod(first, MINUTE_S) == 0;
}

static bool cpu_time_is_zero(const struct job *jobs, size_t count)
{
    bool zero = false;
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].cpu_used_s > 0)
            return false;
        zero |= jobs[i].cpu_used_s == 0 && jobs[i].elapsed_s > 0;
    }
    return zero;
}

void check_sacct_options(struct input *input)
{
    struct ingest *ingest = input->ingest;
    size_t count = ingest->jobs.count - input->first_job;
    if (!count)
        return;
    const struct job *jobs = ingest->jobs.items + input->first_job;
    count = count < SAMPLE_JOBS ? count : SAMPLE_JOBS;
    if (!input_source(input)->step_rows && cpu_time_is_zero(jobs, count))
        input_notice(input,
                     "it has no steps and no CPU time, as with sacct -X: CPU, memory and GPU use "
                     "are lost, and so is the energy of many killed jobs");
    if (starts_are_clipped(jobs, count))
        input_notice(input, "many jobs start at its very first moment, " TRUNCATED);
}

enum symptom {
    PARTITION_IS_WAIT,
    ELAPSED_IS_OFF,
    LIMIT_IS_SMALL,
    LIMIT_IS_LARGE,
    MEMORY_IS_SMALL,
    MEMORY_IS_LARGE
};

/* 1 if the job shows the symptom, 0 if it does not, and missing if it cannot tell. */
static double shows(enum symptom symptom, const struct job *job, const struct dataset *data)
{
    double number, wait_s = job->start - job->submit, between_s = job->end - job->start;
    double ran_s = or_else(between_s, job->elapsed_s), factor = job_held_s(job) / between_s;
    double bytes_per_cpu = job->mem_req_bytes / or_else(job->cpus_req, or_else(job->cpus, 1));
    bool long_with_limit = ran_s > 10 * MINUTE_S && known(job->timelimit_s);
    switch (symptom) {
    case PARTITION_IS_WAIT:
        if (!(wait_s > 0) || !job->partition)
            return MISSING;
        return span_number(span_of(dataset_name(data, job->partition)), &number) &&
               fabs(number - wait_s) <= 1;
    case ELAPSED_IS_OFF:
        return between_s > MINUTE_S && factor > 0 ? factor < 1.0 / 30 || factor > 30 : MISSING;
    case LIMIT_IS_SMALL:
        return long_with_limit ? ran_s > 2 * job->timelimit_s : MISSING;
    case LIMIT_IS_LARGE:
        /* If seconds were read as minutes, no run gets much past a sixtieth of its limit. */
        return long_with_limit ? ran_s * 50 < job->timelimit_s : MISSING;
    case MEMORY_IS_SMALL:
        return known(job->mem_req_bytes) ? bytes_per_cpu < BYTES_PER_GB / 16 : MISSING;
    default:
        return known(job->mem_req_bytes) ? bytes_per_cpu > 512 * BYTES_PER_GB : MISSING;
    }
}

static const struct misreading {
    enum field field;
    bool dropped; /* the field is then made missing */
    enum symptom symptom;
    size_t fewest_jobs; /* that can tell */
    double least_share; /* of those, that show the symptom */
    const char *notice;
} misreadings[] = {
    {FIELD_PARTITION, true, PARTITION_IS_WAIT, 3, 0.9,
     "its queue column holds the wait, and is not read as the partition"},
    {FIELD_ELAPSED, true, ELAPSED_IS_OFF, 2, 0.25,
     "many of its run times are not in seconds, so End - Start is used"},
    {FIELD_TIMELIMIT, false, LIMIT_IS_SMALL, 3, 0.5,
     "most long jobs ran far over their limit; if it is in minutes, add --map TimelimitRaw=COLUMN"},
    {FIELD_TIMELIMIT, false, LIMIT_IS_LARGE, 10, 0.99,
     "no job came near its limit, read as minutes; if it is in seconds, add --map "
     "timelimit_s=COLUMN"},
    {FIELD_MEM_REQ, false, MEMORY_IS_SMALL, 3, 0.8,
     "most jobs ask for under 64 MB a CPU; if memory is in GB, add --map mem_req_gb=COLUMN"},
    {FIELD_MEM_REQ, false, MEMORY_IS_LARGE, 3, 0.8,
     "most jobs ask for over 512 GB a CPU; if memory is in bytes, add --map mem_req_bytes=COLUMN"},
};

void check_ambiguous_columns(struct input *input, uint64_t ambiguous)
{
    job_list *jobs = &input->ingest->jobs;
    size_t first = input->first_job, stride = 1 + (jobs->count - first) / SAMPLE_JOBS;
    for (const struct misreading *it = misreadings; it < misreadings + COUNT_OF(misreadings);
         it++) {
        size_t telling = 0, agreeing = 0;
        for (size_t i = first; ambiguous & FIELD_BIT(it->field) && i < jobs->count; i += stride) {
            double evidence = shows(it->symptom, &jobs->items[i], input->ingest->data);
            telling += known(evidence);
            agreeing += evidence > 0;
        }
        if (telling < it->fewest_jobs || (double)agreeing < it->least_share * (double)telling)
            continue;
        input_notice(input, it->notice);
        for (size_t i = first; it->dropped && i < jobs->count; i++)
            job_copy_field(&jobs->items[i], &job_blank, it->field);
    }
}

static bool runs_differ(const struct job *a, const struct job *b)
{
    return job_is_over(a) && job_is_over(b) &&
           (fabs(a->start - b->start) > 0 || fabs(a->end - b->end) > 0 ||
            fabs(a->elapsed_s - b->elapsed_s) > 0);
}

void check_shared_ids(struct input *input)
{
    job_list *jobs = &input->ingest->jobs;
    size_t first = input->first_job, count = jobs->count - first;
    /* Only sacct prints steps, and its ids are unique. */
    bool has_steps = input_source(input)->step_rows;
    struct numbering keys = {0};
    uint32_t *key_of = xmalloc(count, sizeof(*key_of)),
             *first_with = xmalloc(count, sizeof(*key_of));
    bool *shared = xcalloc(count, sizeof(*shared));
    for (uint32_t i = 0; i < count; i++) {
        const struct job *job = &jobs->items[first + i];
        uint64_t id = span_hash(span_of(job->id ? job->id : "")) + job->cluster;
        uint32_t fresh = keys.count;
        key_of[i] = numbering_add(&keys, key_mix(key_mix(id, job->raw_id), job->submit));
        if (key_of[i] == fresh)
            first_with[fresh] = i;
        else if (known(job->submit) && !has_steps)
            shared[key_of[i]] |= runs_differ(job, &jobs->items[first + first_with[key_of[i]]]);
    }
    for (uint32_t i = 0; i < count; i++) {
        struct job *job = &jobs->items[first + i];
        if (!shared[key_of[i]] || !job_is_identified(job))
            continue;
        job->inexact |= HAS(ID);
        job->raw_id = MISSING;
        job->position = (double)i + 1;
        ingest_fault(input->ingest, input->source, 0, FAULT_NOTICE, span_of(job->id ? job->id : ""),
                     "rows with one id and submit time ran at different times, as an array's tasks "
                     "do, and each was kept as a job");
    }
    numbering_release(&keys);
    free(key_of);
    free(first_with);
    free(shared);
}

void check_time_zones(struct ingest *ingest)
{
    const double zone_step_s = 15 * MINUTE_S, widest_s = 26 * HOUR_S;
    struct numbering keys = {0};
    ARRAY(const struct job *) latest = {0};
    /* A long log is sampled by id, so that both copies of a sampled job are seen. */
    uint64_t every = 1 + ingest->jobs.count / SAMPLE_JOBS;
    EACH (job, ingest->jobs) {
        if (!(job->raw_id >= 0 && job->raw_id < 1e18) || (uint64_t)job->raw_id % every ||
            !known(job->start - job->submit))
            continue;
        uint64_t key = key_mix(key_mix(0, job->raw_id), fmod(job->submit, zone_step_s));
        uint32_t at = numbering_add(&keys, key_mix(key, job->start - job->submit));
        if (at == latest.count)
            PUSH(latest, job);
        const struct job *earlier = latest.items[at];
        double apart_s = job->submit - earlier->submit;
        latest.items[at] = job;
        if (apart_s > 0 && apart_s <= widest_s && earlier->state == job->state &&
            (earlier->cluster == job->cluster || !earlier->cluster || !job->cluster) &&
            earlier->end + apart_s == job->end) {
            provenance_note(&ingest->data->provenance,
                            "Job %.0f is there twice, %s apart, so jobs may be counted double: a "
                            "source was probably read in the wrong zone. Name it with --log-tz.",
                            job->raw_id, say_seconds(apart_s).text);
            break;
        }
    }
    numbering_release(&keys);
    free(latest.items);
}
