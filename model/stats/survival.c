#include "model/stats/survival.h"

#include "base/util/stats.h"

enum { STEPS_PER_DOUBLING = 4, STEPS = 32 * STEPS_PER_DOUBLING };

static size_t survival_step(double wait_s)
{
    return (size_t)lesser(log2(1 + greater(wait_s, 0)) * STEPS_PER_DOUBLING, STEPS - 1);
}

double survival_at(const struct survival *survival, name_id partition, double wait_s)
{
    size_t curve = numbering_find(&survival->partitions, partition);
    return survival->curves[curve * STEPS + survival_step(wait_s)];
}

void survival_estimate(struct survival *survival, const struct dataset *data)
{
    enum { FEWEST_LEFT = 10 }; /* so that the last few jobs cannot take the curve to zero */
    for (size_t i = 0; i < data->count; i++)
        numbering_add(&survival->partitions, data->jobs[i].partition);
    size_t count = (size_t)survival->partitions.count * STEPS;
    double *left = xcalloc(count, sizeof(*left)), *gave_up = xcalloc(count, sizeof(*gave_up));
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        double wait_s = job_ran(job) ? job->wait_s : job->stop - job_ready(job);
        size_t at = (size_t)numbering_find(&survival->partitions, job->partition) * STEPS +
                    survival_step(wait_s);
        left[at] += wait_s >= 0;
        gave_up[at] += wait_s >= 0 && !job_ran(job) && job_is_over(job);
        survival->any |= gave_up[at] > 0;
    }
    survival->curves = xmalloc(count, sizeof(double));
    for (size_t first = 0; first < count; first += STEPS) {
        double waiting = 0, staying = 1;
        for (size_t at = first; at < first + STEPS; at++)
            waiting += left[at];
        for (size_t at = first; at < first + STEPS; waiting -= left[at++]) {
            staying *= 1 - gave_up[at] / greater(waiting, gave_up[at] + FEWEST_LEFT);
            survival->curves[at] = staying;
        }
    }
    free(gave_up);
    free(left);
}

void survival_release(struct survival *survival)
{
    free(survival->curves);
    numbering_release(&survival->partitions);
}
