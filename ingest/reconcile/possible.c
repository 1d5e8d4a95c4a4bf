/* The one check that a job's values are physically possible: on the nodes that a source states, and
 * otherwise on any machine. It catches the quirks of logs that no reader knows about yet. */
#include "base/text/hostlist.h"
#include "ingest/reconcile/hosts.h"
#include "ingest/reconcile/reconcile.h"

/* Somewhat more than the largest machines that have been built. */
#define MOST_NODES 1e6
#define MOST_CPUS 1e8
#define MOST_NODE_CPUS 8192.0
#define MOST_NODE_GPUS 256.0
#define MOST_NODE_BYTES (65536 * BYTES_PER_GB)
/* No machine stays in service so long. As a time limit, it stands for none. */
#define LONGEST_S (3650 * DAY_S)
/* A job can use the other thread of each of its cores, and its steps can outlast it briefly. */
#define MOST_CPU_EFF 2.1
#define STEP_OVERHANG_S MINUTE_S
/* Stated sizes leave out what is kept for the system, and sizes are printed rounded. */
#define SIZE_TOLERANCE 1.25
/* If this many jobs exceed one node, or this share of all jobs theirs, the description is doubted
 * instead: it may be out of date, or count cores for threads. That explains up to this factor. */
enum { DOUBTING_JOBS = 3, MOST_DOUBTED_FACTOR = 8 };
#define DOUBTING_SHARE 0.05

#define SIZE(member) offsetof(struct host_size, member)

/* Requests come first, since they stand in for an allocation that is lost. */
static const struct amount {
    enum field field, request;
    const char *name;
    size_t stated;       /* in struct host_size */
    double most_on_node; /* of any machine */
} amounts[] = {
    {FIELD_CPUS_REQ, FIELD_CPUS_REQ, "count of CPUs", SIZE(cpus), MOST_NODE_CPUS},
    {FIELD_GPUS_REQ, FIELD_GPUS_REQ, "count of GPUs", SIZE(gpus), MOST_NODE_GPUS},
    {FIELD_MEM_REQ, FIELD_MEM_REQ, "memory", SIZE(mem_bytes), MOST_NODE_BYTES},
    {FIELD_CPUS, FIELD_CPUS_REQ, "count of CPUs", SIZE(cpus), MOST_NODE_CPUS},
    {FIELD_GPUS, FIELD_GPUS_REQ, "count of GPUs", SIZE(gpus), MOST_NODE_GPUS},
    {FIELD_MEM, FIELD_MEM_REQ, "memory", SIZE(mem_bytes), MOST_NODE_BYTES},
    {FIELD_MEM_USED, FIELD_MEM_USED, "peak of memory used", SIZE(mem_bytes), MOST_NODE_BYTES},
};

enum { AMOUNT_COUNT = COUNT_OF(amounts) };

static bool is_request(const struct amount *amount)
{
    return amount->field == amount->request && amount->field != FIELD_MEM_USED;
}

/* As job_number, but fast enough to ask of every job. */
static inline double amount_of(const struct job *job, int amount)
{
    const double values[AMOUNT_COUNT] = {job->cpus_req,      job->gpus_req, job->mem_req_bytes,
                                         job->cpus,          job->gpus,     job->mem_bytes,
                                         job->mem_used_bytes};
    return values[amount];
}

/* A job that only asked for nodes may get more, but no more than it has CPUs. */
static double most_nodes(const struct job *job)
{
    if (job->nodes_allocated && job->nodes > 0)
        return job->nodes;
    return job->cpus >= 1 ? lesser(greater(job->nodes, job->cpus), MOST_NODES) : MOST_NODES;
}

static inline bool exceeds_any_machine(const struct job *job, int amount, double nodes)
{
    double most = nodes * amounts[amount].most_on_node;
    return amount_of(job, amount) >
           (amounts[amount].stated == SIZE(cpus) ? lesser(most, MOST_CPUS) : most);
}

/* A table's count of CPUs may be for each node, so a few more nodes than that prove nothing. */
static bool has_too_many_nodes(const struct job *job)
{
    return job->nodes > MOST_NODES ||
           (job->nodes_allocated && job->cpus_allocated &&
            job->nodes > MOST_DOUBTED_FACTOR * job->cpus && job->cpus >= 1);
}

static bool lasts_too_long(const struct job *job)
{
    return job->elapsed_s > LONGEST_S || job->suspended_s > LONGEST_S ||
           job->cpu_alloc_s > LONGEST_S * greater(job->cpus, MOST_NODE_CPUS);
}

/* A job for which the log has only a request may have had all the CPUs of its nodes. */
static double usable_cpus(const struct job *job, double node_cpus)
{
    return job->cpus_allocated ? job->cpus : node_cpus;
}

static bool uses_too_much_cpu(const struct job *job, double cpus)
{
    double held_s = cpus * (job->elapsed_s + STEP_OVERHANG_S);
    return job->cpu_used_s >
           MOST_CPU_EFF * or_else(held_s, job->cpu_alloc_s + cpus * STEP_OVERHANG_S);
}

static bool draws_too_much(const struct job *job, const struct settings *settings)
{
    /* With no run time, the most it can have been is allocated CPU time over CPUs asked for. */
    double held_s = greater(or_else(job_held_s(job), job->cpu_alloc_s / job->cpus), 1);
    return job->energy_read_j / held_s / or_else(job->nodes, 1) > settings->max_node_w &&
           (known(job->elapsed_s) || known(job->cpu_alloc_s));
}

bool job_exceeds_any_machine(const struct job *job, const struct settings *settings)
{
    double nodes = most_nodes(job);
    bool exceeds = has_too_many_nodes(job) || lasts_too_long(job) || job->wait_s > LONGEST_S ||
                   job->timelimit_s > LONGEST_S ||
                   uses_too_much_cpu(job, usable_cpus(job, nodes * MOST_NODE_CPUS)) ||
                   draws_too_much(job, settings);
#pragma GCC unroll 8
    for (int amount = 0; amount < AMOUNT_COUNT; amount++)
        exceeds |= exceeds_any_machine(job, amount, nodes);
    return exceeds;
}

/* An amount that is more than the stated size. */
struct excess {
    uint32_t job;
    uint32_t place; /* the number of its first node and its amount */
    int amount;
    bool explicable; /* by a wrong description */
};

struct check {
    struct dataset *data;
    struct hosts hosts;
    double all_cpus;        /* an SWF header's MaxProcs, or missing */
    double unconfined_cpus; /* from unconfined_node_cpus */
    ARRAY(struct excess) excesses;
    struct numbering places;
    ARRAY(size_t) excesses_at; /* by place */
    size_t compared[AMOUNT_COUNT], exceeded[AMOUNT_COUNT];
};

static void report(struct dataset *data, const struct job *job, enum severity severity,
                   const struct amount *amount, const char *verdict)
{
    char *cause = xformat("its %s%s is more than %s", is_request(amount) ? "requested " : "",
                          amount->name, verdict);
    job_fault(data, job, severity, cause);
    free(cause);
}

/* Makes the amount missing, or replaces an allocation by the request. */
static void lose(struct dataset *data, struct job *job, int which, const char *verdict)
{
    const struct amount *amount = &amounts[which];
    double value = amount_of(job, which);
    report(data, job, FAULT_VALUE, amount, verdict);
    for (int other = 0; other < AMOUNT_COUNT; other++)
        if (amounts[other].request == amount->request && amount_of(job, other) >= value)
            job_set_number(job, amounts[other].field, MISSING);
    if (amount->request == FIELD_CPUS_REQ && !known(job->cpus)) {
        job->cpus = job->cpus_req;
        job->cpus_allocated = false;
        job->cpu_alloc_s = job->cpus * job->elapsed_s;
    }
    job->gpus = (float)or_else(job->gpus, job->gpus_req);
    job->mem_bytes = or_else(job->mem_bytes, job->mem_req_bytes);
    if (amount->field == FIELD_MEM_USED)
        job->mem_ceiling_bytes = MISSING;
}

static void check_any_machine(struct dataset *data, struct job *job)
{
    if (job->timelimit_s > LONGEST_S)
        job->timelimit_s = MISSING;
    if (job->wait_s > LONGEST_S) {
        job_fault(data, job, FAULT_VALUE, "its wait is over ten years");
        job->wait_s = MISSING;
    }
    if (lasts_too_long(job)) {
        job_fault(data, job, FAULT_VALUE, "its run time is over ten years");
        job->elapsed_s = job->suspended_s = job->cpu_alloc_s = job->stop = MISSING;
    }
    if (has_too_many_nodes(job)) {
        job_fault(data, job, FAULT_VALUE, "it has more nodes than CPUs, or than any machine");
        job->nodes_allocated = job->node_list;
        job->nodes_req = job->nodes_req < job->nodes ? job->nodes_req : NAN;
        job->nodes = job->node_list
                         ? (float)hostlist_count(span_of(dataset_name(data, job->node_list)))
                         : job->nodes_req;
    }
    for (int amount = 0; amount < AMOUNT_COUNT; amount++)
        if (exceeds_any_machine(job, amount, most_nodes(job)))
            lose(data, job, amount, "any machine has on so many nodes");
}

static double size_at(const struct host_size *size, size_t offset)
{
    return *(const double *)((const char *)size + offset);
}

/* Without a node list, it may have had the largest nodes of its partition. */
static double stated_most(const struct job *job, const struct host_list *list, size_t offset)
{
    double total = size_at(&list->total, offset);
    return job->node_list || !known(total)
               ? total
               : lesser(total, most_nodes(job) * size_at(&list->largest, offset));
}

static struct host_list hosts_for(struct check *check, const struct job *job)
{
    return (job->node_list ? hosts_of_job : hosts_of_partition)(&check->hosts, job);
}

/* A request may be more than the job had if it never ran, or has shrunk since. */
static void find_excesses(struct check *check, const struct job *job)
{
    if (!job_ran(job))
        return;
    struct host_list list = hosts_for(check, job);
    for (int which = 0; which < AMOUNT_COUNT; which++) {
        const struct amount *amount = &amounts[which];
        double most = stated_most(job, &list, amount->stated);
        bool of_pool = !known(most) && amount->stated == SIZE(cpus);
        double factor = amount_of(job, which) / (of_pool ? check->all_cpus : most);
        if (!known(factor) || (job_is_later_part(job) && amount->field == amount->request))
            continue;
        check->compared[which]++;
        if (factor <= SIZE_TOLERANCE)
            continue;
        uint32_t place = numbering_add(&check->places, key_pair(list.items[0], which));
        if (place == check->excesses_at.count)
            PUSH(check->excesses_at, 0);
        check->excesses_at.items[place] += job->node_list != 0;
        check->exceeded[which]++;
        /* MaxProcs may count nodes. */
        PUSH(check->excesses, (struct excess){(uint32_t)job_index(check->data, job), place, which,
                                              of_pool || factor <= MOST_DOUBTED_FACTOR});
    }
}

static void judge_excesses(struct check *check)
{
    EACH (excess, check->excesses) {
        struct job *job = &check->data->jobs[excess->job];
        const struct amount *amount = &amounts[excess->amount];
        size_t exceeded = check->exceeded[excess->amount];
        bool doubted =
            check->excesses_at.items[excess->place] >= DOUBTING_JOBS ||
            (exceeded >= DOUBTING_JOBS &&
             (double)exceeded >= DOUBTING_SHARE * (double)check->compared[excess->amount]);
        /* An allocation is lost with a request that is no larger. */
        if (!known(amount_of(job, excess->amount)))
            continue;
        if (!doubted || !excess->explicable)
            lose(check->data, job, excess->amount, "its nodes are stated to have");
        else if (!is_request(amount))
            report(check->data, job, FAULT_NOTICE, amount,
                   "its nodes are stated to have; so many jobs do this that the description is "
                   "probably wrong, and their values are kept");
    }
}

/* Other schedulers do not as a rule confine a job to its slots, so it can use all the CPUs of its
 * nodes. For their logs, this is the most that any job had on each node; otherwise it is missing.
 */
static double unconfined_node_cpus(const struct dataset *data)
{
    double most = MISSING;
    EACH (format, data->provenance.job_formats)
        if (!list_has("Grid Engine,LSF,PBS", ',', span_of(*format)))
            return MISSING;
    for (size_t i = 0; i < data->count; i++)
        most = greater(most, ratio(data->jobs[i].cpus, data->jobs[i].nodes));
    return most;
}

static bool cpu_time_is_possible(struct check *check, const struct job *job)
{
    if (!known(job->cpu_used_s) || (job->cpus_allocated && !uses_too_much_cpu(job, job->cpus)))
        return true;
    struct host_list list = hosts_for(check, job);
    double stated = stated_most(job, &list, SIZE(cpus));
    if (known(check->unconfined_cpus))
        return !uses_too_much_cpu(job, or_else(stated, most_nodes(job) * check->unconfined_cpus));
    return !uses_too_much_cpu(job,
                              usable_cpus(job, or_else(stated, most_nodes(job) * MOST_NODE_CPUS)));
}

static void check_use(struct check *check, struct job *job)
{
    if (!cpu_time_is_possible(check, job)) {
        job_fault(check->data, job, FAULT_VALUE,
                  "its CPU time used is over twice what its CPUs could give in its run time");
        job->cpu_used_s = MISSING;
    }
    job->energy_impossible = draws_too_much(job, dataset_settings(check->data));
    if (job->energy_impossible)
        job_fault(check->data, job, FAULT_NOTICE,
                  "its energy reading means more than energy.max_node_watts for each node, so it "
                  "counts only as reported, and an estimate is used");
}

void possible_check(struct dataset *data)
{
    struct check check = {.data = data, .all_cpus = MISSING};
    const char *all_cpus = site_option(&data->site, "MaxProcs");
    if (all_cpus && (!span_number(span_of(all_cpus), &check.all_cpus) || !(check.all_cpus > 0)))
        check.all_cpus = MISSING;
    hosts_init(&check.hosts, data);
    for (struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        if (job_exceeds_any_machine(job, dataset_settings(data)))
            check_any_machine(data, job);
        if (data->site.nodes.count || known(check.all_cpus))
            find_excesses(&check, job);
    }
    judge_excesses(&check);
    check.unconfined_cpus = unconfined_node_cpus(data);
    for (size_t i = 0; i < data->count; i++)
        check_use(&check, &data->jobs[i]);
    hosts_release(&check.hosts);
    numbering_release(&check.places);
    free(check.excesses.items);
    free(check.excesses_at.items);
}
