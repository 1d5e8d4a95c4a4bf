#include "model/stats/before_after.h"

#include "model/energy/energy.h"

/* -1 for the day before the first, whose demand counts in its load, and -2 for any other. */
static int day_of(const struct before_after *study, double time)
{
    double day = floor((time - study->from) / DAY_S);
    return day >= -1 && day < 2 * study->days ? (int)day : -2;
}

void before_after_init(struct before_after *study, const struct dataset *data, double at, int days)
{
    *study = (struct before_after){.from = at - days * DAY_S, .days = days};
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        uint32_t cell = numbering_add(
            &study->partition_days, key_pair(job->partition, (uint32_t)day_of(study, job->submit)));
        if (cell == study->demand.count)
            PUSH(study->demand, 0);
        study->demand.items[cell] += or_else(job->cpu_alloc_s, 0) / HOUR_S;
    }
}

void before_after_release(struct before_after *study)
{
    numbering_release(&study->partition_days);
    free(study->demand.items);
}

/* The work that arrived that day and the day before. */
static double load_on(const struct before_after *study, name_id partition, int day)
{
    double hours = 0;
    for (int back = 0; back < 2; back++) {
        uint32_t at =
            numbering_find(&study->partition_days, key_pair(partition, (uint32_t)(day - back)));
        hours += at == NO_INDEX ? 0 : study->demand.items[at];
    }
    return log1p(hours);
}

/* Jobs of a partition are alike when their CPUs, memory and limit are within a factor of four. */
static uint64_t stratum_of(const struct job *job)
{
    uint64_t key = key_mix(key_mix(job->partition, job->gpus), floor(log2((double)job->cpus) / 2));
    return key_mix(key_mix(key, floor(log2(job->mem_bytes) / 2)),
                   floor(log2(job->timelimit_s) / 2));
}

static void observe_jobs(const struct before_after *study, const struct selection *selection,
                         struct shift_data *data)
{
    const struct job_energy *energies = energy_of(selection->data);
    EACH_JOB (job, selection) {
        int day = day_of(study, job->submit);
        if (day < 0)
            continue;
        uint64_t stratum = stratum_of(job);
        double load = load_on(study, job->partition, day);
        shift_data_add(&data[COMPARED_WAIT_HOURS], stratum, day, 1, job->wait_s / HOUR_S, load);
        shift_data_add(&data[COMPARED_LONG_WAITS], stratum, day, known(job->wait_s),
                       job->wait_s > MINUTE_S, load);
        shift_data_add(&data[COMPARED_GAVE_UP], stratum, day, job_ran(job) || job_is_over(job),
                       !job_ran(job), load);
        if (job_is_over(job) && job->state)
            shift_data_add(&data[COMPARED_WASTE], stratum, day,
                           energies[job_index(selection->data, job)].joules,
                           job_is_wasted(selection->data, job), load);
    }
}

/* Use is the demand that was served, so it is adjusted for the weekday alone, and not for load. */
static void observe_use(const struct before_after *study, const struct selection *selection,
                        const double *shares, struct shift_data *data)
{
    double *hours = xcalloc(2 * study->days, sizeof(*hours));
    EACH_JOB (job, selection) {
        if (!job_ran(job) || !known(job->cpu_alloc_s + job_booked_start(job)))
            continue;
        double first = greater(floor((job_booked_start(job) - study->from) / DAY_S), 0);
        double last = floor((greater(job->stop, job_booked_start(job)) - study->from) / DAY_S);
        for (int day = (int)first; day <= last && day < 2 * study->days; day++)
            hours[day] +=
                job->cpu_alloc_s / HOUR_S * shares[job_at] *
                job_part_within(job, study->from + day * DAY_S, study->from + (day + 1) * DAY_S);
    }
    for (int day = 0; day < 2 * study->days && dataset_has(selection->data, HAS(CPU_ALLOC)); day++)
        shift_data_add(data, (uint64_t)day % 7, day, 1, hours[day], 0);
    free(hours);
}

void before_after_estimate(const struct before_after *study, const struct selection *selection,
                           const double *shares, size_t groups, struct shift_estimate *estimates)
{
    struct shift_data data[COMPARED_COUNT];
    for (int measure = 0; measure < COMPARED_COUNT; measure++)
        data[measure] = (struct shift_data){.days = study->days};
    observe_jobs(study, selection, data);
    observe_use(study, selection, shares, &data[COMPARED_CPU_HOURS]);
    for (int measure = 0; measure < COMPARED_COUNT; measure++) {
        estimates[measure] = shift_estimate_of(&data[measure], groups * COMPARED_COUNT);
        shift_data_release(&data[measure]);
    }
}
