#include "features/energy.h"

#include "features/machine.h"

const char *energy_source_name(enum energy_source source)
{
    static const char *const names[] = {"",         "metered", "shared",
                                        "reported", "partial", "estimated"};
    return names[source];
}

static void *list_wasted(const struct dataset *data, const void *unused)
{
    (void)unused;
    bool *wasted = xcalloc(STATE_COUNT, sizeof(*wasted));
    for (struct span rest = span_of(dataset_settings(data)->wasted_states); rest.length;)
        wasted[state_parse(span_trim(span_take(&rest, ',')))] = true;
    return wasted;
}

bool job_is_wasted(const struct dataset *data, const struct job *job)
{
    static const struct derivation derivation = {list_wasted, free};
    return job_ran(job) && ((const bool *)dataset_derived(data, &derivation, 0, NULL))[job->state];
}

/* On a node without GPUs, nominal watts divide it as CPUs do. */
static double claim_of(const struct settings *settings, const struct job *job)
{
    return fmax(or_else(job->cpus, 1) * settings->core_w + or_else(job->gpus, 0) * settings->gpu_w,
                1e-6);
}

/* A job's part of a node is its claim times the integral of 1 / (all claims) over its stay, so one
 * running integral serves every job. */
static void share_node(const struct dataset *data, const struct machine *machine,
                       const node_events *events, double *shares)
{
    double claims = 0, integral = 0, now = 0;
    long present = 0;
    for (size_t i = 0; i < events->count; i++) {
        struct node_event event = events->items[i];
        const struct job *job = &data->jobs[event.job];
        double claim = per_node(machine, event.job, claim_of(dataset_settings(data), job));
        integral = present ? integral + (event.time - now) / claims : 0;
        now = event.time;
        shares[event.job] -=
            event.sign * per_node(machine, event.job, claim * integral) / (job->stop - job->start);
        present += event.sign;
        claims = present ? claims + event.sign * claim : 0;
    }
}

static double *share_nodes(const struct dataset *data, const struct machine *machine)
{
    double *shares = xmalloc(data->count, sizeof(*shares));
    node_events events = {0};
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        bool placed = job_is_placed(job) && machine_job_nodes(machine, i).count;
        shares[i] = placed ? job->stop == job->start : MISSING;
    }
    for (size_t i = 0; i < machine->count; i++) {
        node_events_of(data, &machine->nodes[i], &events);
        share_node(data, machine, &events, shares);
    }
    free(events.items);
    return shares;
}

static struct job_energy from_reading(const struct settings *settings, const struct job *job,
                                      double share)
{
    struct job_energy energy = {MISSING, (float)share, ENERGY_NONE, false};
    /* Without a run time, allocated CPU time over the CPUs asked for is the most it can have been.
     */
    double held_s = fmax(or_else(job_held_s(job), job->cpu_alloc_s / job->cpus), 1);
    if (!known(job->energy_read_j))
        return energy;
    energy.set_aside =
        job->energy_read_j / held_s / or_else(job->nodes, 1) > settings->max_node_w &&
        (known(job->elapsed_s) || known(job->cpu_alloc_s));
    if (energy.set_aside)
        return energy;
    bool alone = share > 1 - 1e-6;
    energy.joules = job->energy_read_j * (alone ? 1 : or_else(share, 1));
    energy.source = job->energy_partial ? ENERGY_PARTIAL
                    : !known(share)     ? ENERGY_REPORTED
                    : alone             ? ENERGY_METERED
                                        : ENERGY_SHARED;
    return energy;
}

/* Nodes are of a type when their names differ only in digits, and any description agrees. */
static uint64_t type_of(const struct node *node)
{
    uint64_t key = node->cluster;
    for (const char *c = node->name; *c; c++)
        key = is_digit(*c) ? key : key_mix(key, *c);
    return node->inferred ? key_mix(key, node->gpus > 0)
                          : key_mix(key_mix(key, node->cpus), node->gpus);
}

static void estimate_rest(const struct dataset *data, const struct machine *machine,
                          struct job_energy *energies)
{
    const struct settings *settings = dataset_settings(data);
    struct numbering types = {0};
    uint32_t *type_of_node = xmalloc(machine->count, sizeof(*type_of_node));
    for (size_t i = 0; i < machine->count; i++)
        type_of_node[i] = numbering_add(&types, type_of(&machine->nodes[i]));
    struct fraction *node_w = xcalloc(types.count, sizeof(*node_w));
    struct fraction *cpu_w = xcalloc(names_limit(&data->names), sizeof(*cpu_w));
    for (int estimating = 0; estimating < 2; estimating++) {
        for (size_t i = 0; i < data->count; i++) {
            const struct job *job = &data->jobs[i];
            struct job_energy *energy = &energies[i];
            struct index_list nodes = machine_job_nodes(machine, i);
            struct fraction *type =
                nodes.count ? &node_w[type_of_node[nodes.items[0]]] : &(struct fraction){0};
            double node_s = job_held_s(job) * (double)nodes.count * energy->share;
            if (!estimating && energy->source != ENERGY_PARTIAL) {
                fraction_add(type, energy->joules, node_s);
                fraction_add(&cpu_w[job->partition], energy->joules, job->cpu_alloc_s);
            } else if (estimating && job_ran(job) && !energy->source) {
                double other_w = or_else(job->gpus, 0) * settings->gpu_w +
                                 or_else(job->mem_bytes, 0) / BYTES_PER_GB * settings->mem_gb_w;
                double nominal =
                    job->cpu_alloc_s * settings->core_w + or_else(other_w * job_held_s(job), 0);
                energy->joules = or_else(
                    fraction_value(*type) * node_s,
                    or_else(fraction_value(cpu_w[job->partition]) * job->cpu_alloc_s, nominal));
                energy->source = known(energy->joules) ? ENERGY_ESTIMATED : ENERGY_NONE;
            }
        }
    }
    free(cpu_w);
    free(node_w);
    free(type_of_node);
    numbering_release(&types);
}

static void *compute_energy(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct machine *machine = machine_of(data);
    struct job_energy *energies = xmalloc(data->count, sizeof(*energies));
    double *shares = share_nodes(data, machine);
    for (size_t i = 0; i < data->count; i++)
        energies[i] = from_reading(dataset_settings(data), &data->jobs[i], shares[i]);
    estimate_rest(data, machine, energies);
    free(shares);
    return energies;
}

const struct job_energy *energy_of(const struct dataset *data)
{
    static const struct derivation derivation = {compute_energy, free};
    return dataset_derived(data, &derivation, 0, NULL);
}
