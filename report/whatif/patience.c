#include "report/whatif/patience.h"

#include "base/util/stats.h"

enum { STEPS_PER_DOUBLING = 4, PATIENCE_STEPS = 32 * STEPS_PER_DOUBLING };

static size_t patience_step(double wait_s)
{
    return (size_t)lesser(log2(1 + greater(wait_s, 0)) * STEPS_PER_DOUBLING, PATIENCE_STEPS - 1);
}

double patience_at(const struct patience *patience, name_id partition, double wait_s)
{
    size_t curve = numbering_find(&patience->partitions, partition);
    return patience->staying[curve * PATIENCE_STEPS + patience_step(wait_s)];
}

/* A job that started, or still waits, shows only that its patience lasted so long. */
void patience_measure(struct patience *patience, const struct dataset *data)
{
    enum { FEWEST_LEFT = 10 };
    for (size_t i = 0; i < data->count; i++)
        numbering_add(&patience->partitions, data->jobs[i].partition);
    size_t count = (size_t)patience->partitions.count * PATIENCE_STEPS;
    double *left = xcalloc(count, sizeof(*left)), *gave_up = xcalloc(count, sizeof(*gave_up));
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        double wait_s = job_ran(job) ? job->wait_s : job->stop - job_ready(job);
        size_t at = (size_t)numbering_find(&patience->partitions, job->partition) * PATIENCE_STEPS +
                    patience_step(wait_s);
        left[at] += wait_s >= 0;
        gave_up[at] += wait_s >= 0 && !job_ran(job) && job_is_over(job);
        patience->any |= gave_up[at] > 0;
    }
    patience->staying = xmalloc(count, sizeof(double));
    for (size_t first = 0; first < count; first += PATIENCE_STEPS) {
        double waiting = 0, staying = 1;
        for (size_t at = first; at < first + PATIENCE_STEPS; at++)
            waiting += left[at];
        for (size_t at = first; at < first + PATIENCE_STEPS; waiting -= left[at++]) {
            staying *= 1 - gave_up[at] / greater(waiting, gave_up[at] + FEWEST_LEFT);
            patience->staying[at] = staying;
        }
    }
    free(gave_up);
    free(left);
}

void patience_release(struct patience *patience)
{
    free(patience->staying);
    numbering_release(&patience->partitions);
}
