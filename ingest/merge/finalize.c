#include "ingest/merge/finalize.h"

#include "base/text/hostlist.h"
#include "base/text/say.h"
#include "ingest/merge/complete_period.h"
#include "ingest/reconcile/reconcile.h"
#include "ingest/slurm/values.h"

double record_last_time(const struct job *job)
{
    double start = or_else(job->start, job_ready(job) + or_else(job->wait_s, 0) * job_is_over(job));
    /* A pending job's eligible time may be in the future. */
    if (!job_ran(job) && (!job_is_over(job) || known(job->end)))
        start = job->submit;
    return greater(greater(job->submit, start), or_else(job->end, start + job_held_s(job)));
}

double records_last_time(const struct ingest *ingest)
{
    double last = -INFINITY;
#pragma omp parallel for num_threads(ingest->data->context->threads) reduction(max : last)
    for (size_t i = 0; i < ingest->jobs.count; i++)
        last = greater(last, record_last_time(&ingest->jobs.items[i]));
    return isfinite(last) ? last : MISSING;
}

/* A job's steps, added up. */
struct step_sums {
    double cpu_s, usage_cpu_s;
    double extern_j, batch_j, numbered_j;              /* energy, by kind of step */
    double peak_bytes, gpu_util, gpu_mem_bytes;        /* the greatest of any one step */
    double all_bytes, all_gpu_util, all_gpu_mem_bytes; /* the same, summed over the steps */
    bool tasks_uncounted;
};

static struct step_sums sum_steps(const struct job *job)
{
    struct step_sums sums = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, false};
    for (const struct step *step = job->steps;
         job->step_count && step < job->steps + job->step_count; step++) {
        const double *v = step->values;
        sums.cpu_s = add_known(sums.cpu_s, v[STEP_CPU_S]);
        sums.usage_cpu_s = add_known(sums.usage_cpu_s, v[STEP_USAGE_CPU_S]);
        sums.peak_bytes =
            greater(sums.peak_bytes,
                    or_else(v[STEP_MEM_BYTES], v[STEP_MAX_RSS] * or_else(v[STEP_TASKS], 1)));
        sums.gpu_util = greater(sums.gpu_util, v[STEP_GPU_UTIL]);
        sums.gpu_mem_bytes = greater(sums.gpu_mem_bytes, v[STEP_GPU_MEM_BYTES]);
        /* Only srun starts several tasks, and no more than there are CPUs. */
        double most_tasks = or_else(v[STEP_TASKS], step->id < 0 ? 1 : greater(job->cpus, 1));
        sums.all_bytes =
            add_known(sums.all_bytes, or_else(v[STEP_MEM_BYTES], v[STEP_MAX_RSS] * most_tasks));
        sums.tasks_uncounted |= !known(v[STEP_MEM_BYTES]) && !known(v[STEP_TASKS]) &&
                                v[STEP_MAX_RSS] > 0 && most_tasks > 1;
        sums.all_gpu_util = add_known(sums.all_gpu_util, v[STEP_GPU_UTIL]);
        sums.all_gpu_mem_bytes = add_known(sums.all_gpu_mem_bytes, v[STEP_GPU_MEM_BYTES]);
        if (step->id == STEP_EXTERN)
            sums.extern_j = v[STEP_ENERGY_J];
        else if (step->id < 0)
            sums.batch_j = greater(sums.batch_j, v[STEP_ENERGY_J]);
        else
            sums.numbered_j = add_known(sums.numbered_j, v[STEP_ENERGY_J]);
    }
    return sums;
}

static void finalize_usage(struct job *job)
{
    struct step_sums sums = sum_steps(job);
    /* A job's TotalCPU covers only the steps in sacct's window, so merged steps may say more. */
    double cpu_s = greater(job->cpu_used_s, round(sums.cpu_s * 1000) / 1000);
    if (!(cpu_s > 0))
        cpu_s = greater(cpu_s, sums.usage_cpu_s);
    /* TotalCPU is 0 with sacct -X, and for steps that still run or that died with their node. */
    bool unmeasured = !job->step_count || !job_is_over(job) || job->state == STATE_NODE_FAIL;
    job->cpu_used_s = cpu_s == 0 && unmeasured ? MISSING : cpu_s;
    job->mem_used_bytes = greater(job->mem_used_bytes, sums.peak_bytes);
    job->gpu_peak_util = (float)sums.gpu_util;
    job->gpu_mem_used_bytes = (float)sums.gpu_mem_bytes;
    job->mem_may_be_more = sums.tasks_uncounted;
    job->mem_ceiling_bytes = (float)greater(job->mem_used_bytes, sums.all_bytes);
    job->gpu_util_ceiling = (float)sums.all_gpu_util;
    job->gpu_mem_ceiling_bytes = (float)sums.all_gpu_mem_bytes;

    /* Steps meter the same nodes at the same time, so their energy cannot be added. extern covers
     * every node, and batch only the first. */
    job->energy_read_j = or_else(sums.extern_j, job->nodes > 1 ? MISSING : sums.batch_j);
    if (!known(job->energy_read_j)) {
        double from_steps = or_else(sums.numbered_j, sums.batch_j);
        job->energy_read_j = or_else(job->energy_reported_j, from_steps);
        job->energy_partial = known(from_steps);
    }
}

/* A store may hold memory that was read with Slurm's per-CPU flag in it, as if for each node. */
static void drop_memory_flag(struct job *job)
{
    if (job->mem_req_bytes >= 0x1p31 * BYTES_PER_MB) {
        double each =
            flagged_bytes_per_cpu(job->mem_req_bytes / or_else(job->nodes_req, job->nodes));
        job->mem_req_bytes = or_else(each * or_else(job->cpus_req, job->cpus), job->mem_req_bytes);
        if (known(each) && job->mem_bytes >= 0x1p31 * BYTES_PER_MB)
            job->mem_bytes = each * job->cpus;
    }
}

static void finalize_resources(struct job *job, const struct dataset *data)
{
    job->cpus_allocated = known(job->cpus);
    if (!known(job->nodes) && job->node_list)
        job->nodes = (float)hostlist_count(span_of(dataset_name(data, job->node_list)));
    job->nodes_allocated = known(job->nodes);
    job->cpus = (float)or_else(job->cpus, job->cpus_req);
    job->nodes = (float)or_else(job->nodes, job->nodes_req);
    job->gpus = (float)or_else(job->gpus, job->gpus_req);
    drop_memory_flag(job);
    job->mem_bytes = or_else(job->mem_bytes, job->mem_req_bytes);
    if (!known(job->tasks) && !(job->id && strchr(job->id, '[')))
        job->tasks = 1;
    double product = job->cpus * job->elapsed_s;
    job->cpu_alloc_s = job->cpus_allocated ? or_else(product, job->cpu_alloc_s)
                                           : or_else(job->cpu_alloc_s, product);
}

/* Returns whether the wait was negative. */
static bool finalize_times(struct job *job, double last, bool from_submit)
{
    if (!job_ran(job)) {
        job->stop = job_is_over(job) ? or_else(job->end, job_ready(job) + job->wait_s) : last;
        job->wait_s = MISSING;
        return false;
    }
    double suspended_s = or_else(job->suspended_s, 0);
    job->elapsed_s =
        or_else(job->elapsed_s, (job_is_over(job) ? job->end : last) - job->start - suspended_s);
    if (job->elapsed_s < 0)
        job->elapsed_s = 0;
    job->start =
        or_else(job->start, or_else(job->end - job_held_s(job), job->eligible + job->wait_s));
    job->stop = job->end >= job->start ? job->end : job->start + job_held_s(job);
    if (job_is_over(job))
        job->end = or_else(job->end, job->stop);
    job->wait_s = or_else(job->start - (from_submit ? job->submit : job_ready(job)), job->wait_s);
    if (job->submit_lost && (from_submit || !known(job->eligible)))
        job->wait_s = MISSING;
    return job->wait_s < 0;
}

/* A site that gathers no usage still prints TotalCPU, as zero. */
static void drop_unmeasured_cpu_time(struct dataset *data)
{
    if (!dataset_has(data, HAS(CPU_USED)))
        return;
    for (size_t i = 0; i < data->count; i++)
        if (data->jobs[i].cpu_used_s > 0)
            return;
    for (size_t i = 0; i < data->count; i++)
        data->jobs[i].cpu_used_s = MISSING;
    data->fields &= ~HAS(CPU_USED);
}

static bool *find_interactive_names(const struct dataset *data)
{
    bool *interactive = xcalloc(names_limit(&data->names), sizeof(*interactive));
#pragma omp parallel for num_threads(data->context->threads)
    for (size_t id = 1; id < names_limit(&data->names); id++)
        interactive[id] = patterns_match(dataset_settings(data)->interactive_names,
                                         dataset_name(data, (name_id)id));
    return interactive;
}

enum { ODD_RESIZED = 1, ODD_IMPOSSIBLE = 2, ODD_RUNAWAY = 4, ODD_SUSPENDED = 8 };

/* Which steps of reconciling a job may need. */
static unsigned oddities_of(const struct job *job, const struct settings *settings)
{
    return (job->state == STATE_RESIZING ? ODD_RESIZED : 0) |
           (job_exceeds_any_machine(job, settings) ? ODD_IMPOSSIBLE : 0) |
           (job_may_have_run_away(job) || job->end_lost ? ODD_RUNAWAY : 0) |
           (job_may_have_paused(job) ? ODD_SUSPENDED : 0);
}

static void reconcile(struct dataset *data, unsigned oddities)
{
    if (oddities & ODD_RESIZED)
        resizes_link(data);
    if (oddities & ODD_IMPOSSIBLE || data->site.nodes.count || site_option(&data->site, "MaxProcs"))
        possible_check(data);
    if (oddities & ODD_RUNAWAY)
        runaways_cut(data);
    if (oddities & ODD_SUSPENDED)
        suspensions_place(data);
}

/* Returns how many there were. */
static size_t drop_negative_waits(struct dataset *data)
{
    size_t negative = 0;
    for (struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        negative += job->wait_s < 0;
        job->wait_s = job->wait_s < 0 ? MISSING : job->wait_s;
    }
    return negative;
}

void finalize_dataset(struct ingest *ingest, double last)
{
    struct dataset *data = ingest->data;
    data->count = ingest->jobs.count;
    data->jobs = xrealloc(ingest->jobs.items, data->count, sizeof(struct job));
    ingest->jobs = (job_list){0};
    const struct settings *settings = dataset_settings(data);
    bool from_submit = !strcmp(settings->wait_from, "submit");
    name_id *renumbered = names_sort(&data->names);
    bool *interactive = find_interactive_names(data);
    double first = INFINITY, first_stop = INFINITY, last_submit = -INFINITY;
    struct window dense = ingest->dense_period;
    uint64_t fields = 0;
    unsigned oddities = 0;
    size_t negative = 0, uncounted = 0;
#pragma omp parallel for num_threads(data->context->threads) reduction(+ : negative, uncounted) \
    reduction(| : fields, oddities) reduction(min : first, first_stop) reduction(max : last_submit)
    for (size_t i = 0; i < data->count; i++) {
        struct job *job = &data->jobs[i];
        job_renumber(job, renumbered);
        negative += finalize_times(job, last, from_submit);
        finalize_resources(job, data);
        finalize_usage(job);
        uncounted += job->mem_may_be_more;
        job->interactive = job->interactive > 0 || interactive[job->name];
        job->pauses = NULL;
        oddities |= oddities_of(job, settings);
        fields |= job_known_fields(job) & ~(job->wait_s < 0 ? HAS(WAIT) : 0);
        fields |= known(job->energy_read_j) ? HAS(ENERGY) : 0;
        first = lesser(first, lesser(job->submit, lesser(job->start, job->end)));
        first_stop = lesser(first_stop, job->stop < dense.from ? MISSING : job->stop);
        last_submit = greater(last_submit, job->submit < dense.to ? job->submit : MISSING);
    }
    data->fields = fields;
    reconcile(data, oddities);
    negative = negative ? drop_negative_waits(data) : 0;
    drop_unmeasured_cpu_time(data);
    if (isfinite(first)) {
        data->first = first;
        data->last = floor(last) + 1;
        find_complete_period(data, first_stop, last_submit);
    }
    if (negative)
        provenance_note(&data->provenance,
                        "%s started before being submitted or eligible, and so have no wait.",
                        say_counted((double)negative, "job").text);
    if (uncounted)
        provenance_note(&data->provenance,
                        "Memory used may read too low for %s, as MaxRSS is of one task and the log "
                        "does not count them; ask sacct for NTasks or TRESUsageInTot.",
                        say_counted((double)uncounted, "job").text);
    free(interactive);
    free(renumbered);
}
