#include "ingest/merge/complete_period.h"

/* sacct returns every job that was pending or running in its window, so a log starts with a few
 * long jobs that were submitted earlier. A log chosen by submit time ends with a few long jobs.
 * Either stretch is left out if jobs come there at under a tenth of the usual rate. */
static void trim_sparse_ends(struct dataset *data, double first_stop, double last_submit)
{
    enum { TIMES_SPARSER = 10 };
    double span = data->last - data->first, count = (double)data->count;
    size_t before = 0, after = 0;
#pragma omp parallel for num_threads(data->context->threads) reduction(+ : before, after)
    for (size_t i = 0; i < data->count; i++) {
        before += data->jobs[i].submit < first_stop;
        after += data->jobs[i].stop > last_submit;
    }
    double rate = (count - before) / (last_submit - first_stop);
    double head = first_stop - data->first, tail = data->last - last_submit;
    if (head > span / 1000 && before / head * TIMES_SPARSER < rate)
        data->complete_from = first_stop;
    if (tail > span / 100 && after / tail * TIMES_SPARSER < rate)
        data->complete_to = last_submit + 1;
}

/* The time within which the jobs running at a typical moment give back nine tenths of their CPUs.
 * Missing if the log has unfinished jobs, since then it does not leave those out. */
static double time_to_finish(const struct dataset *data)
{
    enum { BINS_PER_DOUBLING = 4, BINS = 32 * BINS_PER_DOUBLING };
    double cpus[BINS] = {0}, cpu_s[BINS] = {0}, all_s = 0;
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        if (!job_is_over(job))
            return MISSING;
        if (!job_is_placed(job) || !(job->stop - job->start >= 1) || !known(job->cpus))
            continue;
        double held_s = job->stop - job->start;
        int bin = (int)lesser(BINS_PER_DOUBLING * log2f((float)held_s), BINS - 1);
        cpus[bin] += job->cpus;
        cpu_s[bin] += job->cpus * held_s;
        all_s += job->cpus * held_s;
    }
    double longer_cpus = 0, longer_s = 0, enough_s = MISSING;
    for (int bin = BINS - 1; bin >= 0 && all_s > 0; bin--) {
        double edge_s = exp2((double)bin / BINS_PER_DOUBLING);
        longer_cpus += cpus[bin];
        longer_s += cpu_s[bin];
        if (longer_s - longer_cpus * edge_s > all_s / 10)
            break;
        enough_s = edge_s;
    }
    return round(enough_s);
}

/* Whether clearly fewer CPUs were in use from `cut` on than before it. */
static bool use_falls(const struct dataset *data, double cut)
{
    double before_s = 0, after_s = 0;
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        if (!job_is_placed(job) || !known(job->cpus))
            continue;
        before_s += job->cpus * overlap(job->start, job->stop, data->complete_from, cut);
        after_s += job->cpus * overlap(job->start, job->stop, cut, data->last);
    }
    return after_s / (data->last - cut) < 0.85 * before_s / (cut - data->complete_from);
}

/* Most schedulers log a job when it ends. Whatever was still running at the log's end is then
 * missing, and the machine seems to drain although submissions go on. */
static void trim_unfinished(struct dataset *data, double last_submit)
{
    double needed_s = time_to_finish(data), most_s = floor((data->last - data->complete_from) / 3);
    double cut = data->last - lesser(needed_s, most_s);
    if (!known(needed_s) || last_submit <= cut || cut >= data->complete_to || !use_falls(data, cut))
        return;
    data->complete_to = cut;
    if (needed_s > most_s)
        provenance_note(
            &data->provenance,
            "The log has only jobs that had ended, and is short beside their run times. "
            "Those still running at its end are missing, so the machine was fuller than it seems.");
}

void find_complete_period(struct dataset *data, double first_stop, double last_submit)
{
    enum { FEWEST_JOBS = 100 };
    data->complete_from = data->first;
    data->complete_to = data->last;
    if (data->count < FEWEST_JOBS || !(first_stop < last_submit))
        return;
    trim_sparse_ends(data, first_stop, last_submit);
    trim_unfinished(data, last_submit);
}
