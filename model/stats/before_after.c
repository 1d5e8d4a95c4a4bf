#include "model/stats/before_after.h"

#include "model/energy/energy.h"
#include "model/thresholds.h"

/* -1 for the day before the first, whose demand counts in its load, and -2 for any other. */
static int day_of(const struct before_after *study, double time)
{
    double day = floor((time - study->from) / DAY_S);
    return day >= -1 && day < study->length ? (int)day : -2;
}

/* Whole weeks from the change, so on the same weekday. Near the change and the log's ends a placebo
 * has fewer days, down to half as many. */
static void choose_placebos(struct before_after *study)
{
    const struct shift_window change = study->change;
    int step = 7 * (1 + study->length / (7 * MAX_PLACEBOS));
    for (int day = change.day % step; day < study->length; day += step) {
        double days =
            lesser(lesser(change.days, abs(day - change.day)), lesser(day, study->length - day));
        if (days >= SHIFT_MIN_DAYS && 2 * days >= change.days)
            study->placebos[study->placebo_count++] = (struct shift_window){day, (int)days};
    }
}

void before_after_init(struct before_after *study, const struct dataset *data, double from,
                       double to, double at, int days, size_t groups)
{
    int before = (int)floor((at - from) / DAY_S), after = (int)floor((to - at) / DAY_S);
    *study = (struct before_after){.from = at - before * DAY_S,
                                   .length = before + after,
                                   .groups = groups,
                                   .change = {before, days}};
    choose_placebos(study);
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
    free(study->comparisons.items);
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
    double *hours = xcalloc(study->length, sizeof(*hours));
    EACH_JOB (job, selection) {
        if (!job_ran(job) || !known(job->cpu_alloc_s + job_booked_start(job)))
            continue;
        double first = greater(floor((job_booked_start(job) - study->from) / DAY_S), 0);
        double last = floor((greater(job->stop, job_booked_start(job)) - study->from) / DAY_S);
        for (int day = (int)first; day <= last && day < study->length; day++)
            hours[day] +=
                job->cpu_alloc_s / HOUR_S * shares[job_at] *
                job_part_within(job, study->from + day * DAY_S, study->from + (day + 1) * DAY_S);
    }
    for (int day = 0; day < study->length && dataset_has(selection->data, HAS(CPU_ALLOC)); day++)
        shift_data_add(data, (uint64_t)day % 7, day, 1, hours[day], 0);
    free(hours);
}

void before_after_add_group(struct before_after *study, const struct selection *selection,
                            const double *shares)
{
    struct shift_data data[COMPARED_COUNT] = {0};
    size_t tests = study->groups * COMPARED_COUNT;
    observe_jobs(study, selection, data);
    observe_use(study, selection, shares, &data[COMPARED_CPU_HOURS]);
    for (int measure = 0; measure < COMPARED_COUNT; measure++) {
        struct period_comparison it = {.estimate =
                                           shift_estimate_of(&data[measure], study->change, tests)};
        struct total fired = {0};
#pragma omp parallel for num_threads(selection->data->context->threads) schedule(dynamic)
        for (size_t i = 0; i < study->placebo_count; i++)
            it.placebo_sizes[i] = shift_size_of(&data[measure], study->placebos[i], tests);
        for (size_t i = 0; i < study->placebo_count; i++)
            total_add(&fired, known(it.placebo_sizes[i]) ? it.placebo_sizes[i] > 1 : MISSING);
        it.placebo_share = total_mean(fired);
        PUSH(study->comparisons, it);
        shift_data_release(&data[measure]);
    }
}

/* A permutation test of the greatest shift in the table (Westfall and Young, 1993): the change must
 * rank in the top SHIFT_FALSE_ALARM among all the dates, or first if they are too few for that. */
void before_after_judge(struct before_after *study)
{
    double greatest[MAX_PLACEBOS], most = 0;
    for (size_t i = 0; i < study->placebo_count; i++) {
        greatest[i] = MISSING;
        EACH (it, study->comparisons)
            greatest[i] = greater(greatest[i], it->placebo_sizes[i]);
        if (greatest[i] > most)
            study->strongest_placebo_day = study->placebos[i].day;
        most = greater(most, greatest[i]);
    }
    size_t count = study->placebos_tested = sort_values(greatest, study->placebo_count);
    size_t rank = (size_t)greater(floor(SHIFT_FALSE_ALARM * (double)(count + 1)), 1);
    study->widening = count ? greater(greatest[count - rank], 1) : 1;
    for (size_t i = 0; i < count; i++) {
        study->placebos_fired += greatest[i] > 1;
        study->placebos_still_firing += greatest[i] > study->widening;
    }
    EACH (it, study->comparisons)
        shift_estimate_widen(&it->estimate, study->widening);
}
