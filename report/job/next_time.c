/* The #SBATCH lines for a job's next run, and how much sooner they would have started this one. */
#include "cluster/cluster.h"
#include "features/energy/outcomes.h"
#include "features/gpu/gpu.h"
#include "features/right_size.h"
#include "report/job/teller.h"
#include "report/thresholds.h"

/* The most CPUs that the job, or any like it, kept busy on average; missing if the job does not
 * tell. */
static double busy_cpus(const struct teller *teller)
{
    double own = MISSING, like = MISSING;
    EACH_JOB (job, &teller->latest)
        if (job->state == STATE_COMPLETED && job->elapsed_s >= NEXT_CPUS_MIN_RUN_S)
            own = greater(own, job_cpu_eff(job) * job->cpus);
    EACH_JOB (job, &teller->like)
        like = greater(like, job_cpu_time_is_whole(job) ? job_cpu_eff(job) * job->cpus : MISSING);
    return known(own) ? greater(own, like) : MISSING;
}

/* `asked` is for each node, where it is memory. Missing if the request should stay. */
static double worth_changing(double suggested, double asked)
{
    return suggested > asked || suggested <= NEXT_REQUEST_MAX_SHARE * asked ? suggested : MISSING;
}

static struct other_request next_request(const struct teller *teller)
{
    const struct job *job = teller->first;
    const struct partition *partition =
        cluster_job_partition(cluster_of(teller->data), job_index(teller->data, job));
    double cpus = greater(ceil(busy_cpus(teller) - CPU_READING_SLACK), 1),
           limit_s = right_size_next(&teller->latest, &teller->like, SIZE_TIME);
    bool fewer_cpus = known(busy_cpus(teller)) && !(job->nodes > 1) && !(job->gpus > 0) &&
                      cpus <= HEAVY_RUN_USE * or_else(job->cpus_req, job->cpus);
    struct other_request next = {
        worth_changing(known(limit_s) ? lesser(limit_s, greater(partition->stated->max_time_s,
                                                                known(partition->stated->max_time_s)
                                                                    ? job->timelimit_s
                                                                    : INFINITY))
                                      : MISSING,
                       job->timelimit_s),
        worth_changing(right_size_next(&teller->latest, &teller->like, SIZE_MEM_PER_NODE),
                       job->mem_bytes / job->nodes),
        fewer_cpus ? cpus : MISSING};
    /* Memory that was asked for by the CPU would shrink with the CPUs. */
    if (fewer_cpus)
        next.mem_bytes_per_node = or_else(next.mem_bytes_per_node, job->mem_bytes);
    return next;
}

static void tell_lines(struct teller *teller)
{
    struct other_request next = teller->next;
    double minutes = ceil(next.timelimit_s / MINUTE_S),
           mb = ceil(next.mem_bytes_per_node / BYTES_PER_GB * 1024);
    if (minutes >= 24 * 60)
        tell(teller, "", "#SBATCH --time=%.0f-%02.0f:%02.0f:00", floor(minutes / 1440),
             floor(fmod(minutes, 1440) / 60), fmod(minutes, 60));
    else if (known(minutes))
        tell(teller, "", "#SBATCH --time=%02.0f:%02.0f:00", floor(minutes / 60), fmod(minutes, 60));
    if (known(mb))
        tell(teller, "", "#SBATCH --mem=%.0f%c", fmod(mb, 1024) > 0 ? mb : mb / 1024,
             fmod(mb, 1024) > 0 ? 'M' : 'G');
    if (known(next.cpus)) {
        tell(teller, "", "#SBATCH --ntasks=1 --cpus-per-task=%.0f", next.cpus);
        tell(teller, "",
             "The CPUs are what it kept busy on average. If it works in bursts, or runs several "
             "tasks, compare the run time.");
    }
}

static void tell_gain(struct teller *teller)
{
    struct total wait = {0};
    EACH_JOB (job, &teller->latest)
        total_add(&wait, job->wait_s);
    if (!(total_mean(wait) > MINUTE_S))
        return;
    struct other_waits waits = waits_with_request(&teller->latest, teller->next);
    if (!waits.reproduced) {
        tell(teller, "",
             "Whether it would have started sooner is unknown, as the simulated scheduler does not "
             "reproduce its wait.");
        return;
    }
    teller->sooner_s =
        round(waits.recorded_s * (1 - or_else(ratio(waits.changed_s, waits.simulated_s), 1)));
    if (fabs(teller->sooner_s) <= greater(MINUTE_S, NEXT_START_MIN_SHARE * waits.recorded_s))
        tell(teller, "",
             "By a simulation of that day's queue, it would have started at about the same time.");
    else
        tell(teller, "",
             "By a simulation of that day's queue, %s would have started about %s %s, after a wait "
             "of %s.",
             teller->tasks > 1 ? "the average task" : "it",
             say_seconds(fabs(teller->sooner_s)).text, teller->sooner_s > 0 ? "sooner" : "later",
             say_seconds(waits.recorded_s - teller->sooner_s).text);
}

static bool left_gpus_unused(const struct teller *teller)
{
    size_t unused = 0;
    EACH_JOB (job, &teller->latest) {
        const struct gpu_use *gpu =
            gpu_use_at(gpu_uses_of(teller->data), job_index(teller->data, job));
        unused += gpu && job->state == STATE_COMPLETED && gpu->util == 0 &&
                  !(gpu->mem_used_bytes > 0) && !gpu->caveat;
    }
    return unused == teller->latest.count;
}

void tell_next_time(struct teller *teller)
{
    bool ended = false, completed = false, timed_out = false, out_of_memory = false;
    EACH_JOB (job, &teller->latest) {
        ended |= job_ran(job) && job_is_over(job);
        completed |= job->state == STATE_COMPLETED;
        timed_out |= job->state == STATE_TIMEOUT;
        out_of_memory |= job->state == STATE_OUT_OF_MEMORY;
    }
    if (!ended || (teller->tasks > 1 && !known(job_array_id(teller->first))))
        return;
    teller->section = "Next time";
    struct other_request next = teller->next = next_request(teller);
    tell_lines(teller);
    if (timed_out && !known(next.timelimit_s) && known(teller->first->timelimit_s))
        tell(teller, "",
             "Its partition allows no longer a time limit. Save checkpoints, or choose another "
             "partition.");
    else if ((timed_out && known(next.timelimit_s)) ||
             (out_of_memory && known(next.mem_bytes_per_node)))
        tell(teller, "",
             "It was stopped before it showed how much %s it needs, so the higher figure is only "
             "the next to try.",
             timed_out ? "time" : "memory");
    else if (known(next.timelimit_s) || known(next.mem_bytes_per_node) || known(next.cpus))
        tell_gain(teller);
    else
        tell(teller, "",
             completed ? "Nothing that was measured suggests another request."
                       : "It did not complete, so it does not show what a whole run needs.");
    if (left_gpus_unused(teller))
        tell(teller, "",
             "It did not use a GPU at all. Leave out --gres and --gpus, or find out why the "
             "program did not see one.");
}
