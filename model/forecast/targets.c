#include "model/forecast/targets.h"

#include "base/util/random.h"

struct aim aim_at(const struct dataset *data, enum target target)
{
    bool metered = target != TARGET_WAIT && target != TARGET_FAILURE;
    return (struct aim){data, target,
                        metered && dataset_has(data, HAS(ENERGY)) ? energy_of(data) : NULL};
}

double aim_value(const struct aim *aim, uint32_t index)
{
    const struct job *job = &aim->data->jobs[index];
    if (aim->target == TARGET_WAIT)
        return job->wait_s;
    const struct job_energy *energy = aim->energies ? &aim->energies[index] : NULL;
    struct ending ending = job_ending(job, energy);
    switch (aim->target) {
    case TARGET_COMPLETED_ENERGY:
        return job->state == STATE_COMPLETED ? ending.joules : MISSING;
    case TARGET_FAILED_ENERGY:
        return energy && energy_is_wasted(energy) ? ending.joules : MISSING;
    case TARGET_ENERGY:
        return ending.joules;
    case TARGET_WATTS:
        return ending.watts;
    default:
        return ending.failed;
    }
}

double aim_known(const struct aim *aim, uint32_t index)
{
    const struct job *job = &aim->data->jobs[index];
    return aim->target == TARGET_WAIT ? job_wait_known(job) : job_ending_known(job);
}

bool aim_counts(const struct aim *aim, const struct selection *window, uint32_t index)
{
    const struct job *job = &aim->data->jobs[index];
    return known(aim_value(aim, index)) &&
           selection_holds(window, aim->target == TARGET_WAIT ? job_booked_start(job)
                                                              : job_booked_end(job));
}

double *aim_values(const struct aim *aim, const uint32_t *jobs, size_t count)
{
    double *y = xmalloc(count, sizeof(*y));
    for (size_t i = 0; i < count; i++)
        y[i] = target_scale(aim->target, aim_value(aim, jobs[i]));
    return y;
}

struct feature_set aim_features(const struct aim *aim)
{
    struct feature_set all = features_foreseen(aim->data, aim->target != TARGET_WAIT), set;
    if (aim->target == TARGET_WAIT)
        return all;
    /* How a job ends has little to do with the queue that it waited in. */
    set.count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->sight < SIGHT_PRIORITY || all.items[i]->sight >= SIGHT_LIKELY_RUN)
            set.items[set.count++] = all.items[i];
    return set;
}

static int column_of(const struct feature_set *set, int sight)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i]->sight == sight)
            return (int)i;
    return -1;
}

struct lesson aim_lesson(const struct aim *aim, const struct feature_set *set,
                         const struct matrix *x, const double *y)
{
    /* The user's last value, or in a log with no users, that of the nearest circle. */
    static const int lasts[TARGET_COUNT][2] = {
        [TARGET_WAIT] = {SIGHT_USER_LAST_WAIT, SIGHT_CLUSTER_LAST_WAIT},
        [TARGET_ENERGY] = {SIGHT_USER_LAST_ENERGY, SIGHT_TWIN_LAST_ENERGY},
        [TARGET_WATTS] = {SIGHT_USER_WATTS, SIGHT_TWIN_WATTS},
        [TARGET_FAILURE] = {SIGHT_USER_LAST_FAILED, SIGHT_TWIN_LAST_FAILED},
    };
    int last = column_of(set, lasts[aim->target][!dataset_has(aim->data, HAS(USER))]);
    return (struct lesson){x,   y,    aim->target == TARGET_FAILURE,
                           0.5, last, aim->data->context->seed};
}

bool job_follows(const struct dataset *data, const struct job *job, const struct job *before)
{
    return job->user == before->user && job->partition == before->partition &&
           job_arrival(data, job) - job_arrival(data, before) <= MINUTE_S;
}

job_indices training_sample(const struct aim *aim, const job_indices *usable, double cut,
                            size_t most)
{
    enum { REACH = 10 };
    const struct dataset *data = aim->data;
    const struct arrivals *arrivals = arrivals_of(data);
    size_t end = 0, place = 0;
    for (size_t step = (size_t)1 << 31; step; step /= 2)
        if (end + step <= usable->count &&
            job_arrival(data, &data->jobs[usable->items[end + step - 1]]) < cut)
            end += step;
    size_t from = end > REACH * most ? end - REACH * most : 0;
    job_indices sample = {0};
    ARRAY(double) draws = {0};
    /* Past `burst` jobs a burst thins out; a job `half` places back is half as likely to stay. */
    const double burst = 30, half = 0.5 * (double)most;
    for (size_t i = from; i < end; i++) {
        const uint32_t *job = &usable->items[i];
        place =
            i > from && job_follows(data, &data->jobs[*job], &data->jobs[job[-1]]) ? place + 1 : 0;
        struct random random = random_stream(data->context->seed, arrivals->place[*job]);
        double draw = random_unit(&random) * sqrt(greater((double)place / burst, 1));
        if (draw >= 1 || !(aim_known(aim, *job) < cut))
            continue;
        PUSH(sample, *job);
        PUSH(draws, draw);
    }
    if (sample.count > most) {
        for (size_t i = 0; i < sample.count; i++)
            draws.items[i] *= half + (double)(sample.count - i);
        uint32_t *order = order_by(draws.items, draws.count);
        double limit = draws.items[order[most]];
        sample.count = 0;
        for (size_t i = 0; i < draws.count; i++)
            if (draws.items[i] < limit)
                sample.items[sample.count++] = sample.items[i];
        free(order);
    }
    free(draws.items);
    return sample;
}

void indices_thin(job_indices *jobs, size_t most)
{
    if (jobs->count <= most)
        return;
    for (size_t i = 0; i < most; i++)
        jobs->items[i] = jobs->items[i * jobs->count / most];
    jobs->count = most;
}

void shared_rows_add(struct shared_rows *shared, const job_indices *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (numbering_add(&shared->rows, jobs->items[i]) == shared->jobs.count)
            PUSH(shared->jobs, jobs->items[i]);
}

struct matrix shared_rows_of(const struct shared_rows *shared, const uint32_t *jobs, size_t count)
{
    uint32_t *rows = xmalloc(count, sizeof(*rows));
    for (size_t i = 0; i < count; i++)
        rows[i] = numbering_find(&shared->rows, jobs[i]);
    struct matrix x = matrix_rows(&shared->x, rows, count);
    free(rows);
    return x;
}

void shared_rows_release(struct shared_rows *shared)
{
    numbering_release(&shared->rows);
    free(shared->jobs.items);
    free(shared->x.values);
}
