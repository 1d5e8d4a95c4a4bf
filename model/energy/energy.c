#include "model/energy/energy.h"

#include "cluster/capacity.h"
#include "features/energy/excuses.h"
#include "features/gpu/gpu.h"
#include "model/energy/meter_fit.h"

/* The log is cut into tenths, and alternate tenths make two halves. Rates are fitted on each half,
 * to be validated on the other, and on the whole. */
enum { HALVES = 2, WHOLE = HALVES, STRETCHES = 10 };
/* An undescribed node may differ from those with like names. With this many readings, it gets a fit
 * of its own. */
enum { OWN_READINGS = 200 };

struct node_power {
    double idle_w, nominal_w;
    enum idle_basis basis;
    struct power_line line;
};

struct energy_model {
    bool guesses_idle_split;
    struct job_energy *jobs;
    struct node_power *nodes;
    struct estimator_error errors[ESTIMATOR_COUNT + 1];
};

struct rates {
    struct power_sums sums[HALVES + 1];
    struct power_line lines[HALVES + 1];
};

struct estimation {
    const struct dataset *data;
    const struct settings *settings;
    const struct cluster *cluster;
    struct energy_model *model;
    struct node_use *uses;
    const struct gpu_uses *gpus;
    uint32_t *type_of_node;               /* an index into `rates` */
    struct rates *rates;                  /* of each node, then of each type */
    struct fraction (*cpu_w)[HALVES + 1]; /* by partition */
    struct meter_fit metered;             /* all null if there is no usable meter outside Slurm */
};

static int half_of(const struct estimation *work, size_t job)
{
    return (int)(job * STRETCHES / work->data->count % HALVES);
}

static bool has_whole_reading(const struct job_energy *energy)
{
    return energy_is_metered(energy) && energy->source != ENERGY_PARTIAL &&
           energy->source != ENERGY_METER;
}

static void add_reading(struct estimation *work, size_t index)
{
    const struct job *job = &work->data->jobs[index];
    const struct node_use *use = &work->uses[index];
    struct index_list nodes = cluster_job_nodes(work->cluster, index);
    int half = half_of(work, index);
    double joules = work->model->jobs[index].joules;
    fraction_add(&work->cpu_w[job->partition][half], joules, job->cpu_alloc_s);
    fraction_add(&work->cpu_w[job->partition][WHOLE], joules, job->cpu_alloc_s);
    if (!nodes.count || !(use->node_s > 0))
        return;
    uint32_t type = work->type_of_node[nodes.items[0]];
    for (size_t k = 1; k < nodes.count; k++)
        if (work->type_of_node[nodes.items[k]] != type)
            return;
    double watts = job->energy_read_j / use->node_s, weight = use->node_s * use->share;
    power_sums_add(&work->rates[type].sums[half], use->load, watts, weight);
    if (nodes.count == 1 && !node_size_is_stated(&work->cluster->nodes.items[nodes.items[0]]))
        power_sums_add(&work->rates[nodes.items[0]].sums[half], use->load, watts, weight);
}

static void fit_rates(struct estimation *work)
{
    size_t nodes = work->cluster->nodes.count;
    struct numbering types = {0};
    for (size_t i = 0; i < nodes; i++)
        work->type_of_node[i] =
            (uint32_t)nodes + numbering_add(&types, node_type_key(&work->cluster->nodes.items[i]));
    work->rates = xcalloc(nodes + types.count, sizeof(*work->rates));
    for (size_t i = 0; i < work->data->count; i++)
        if (has_whole_reading(&work->model->jobs[i]))
            add_reading(work, i);
    for (struct rates *rates = work->rates; rates < work->rates + nodes + types.count; rates++) {
        for (int half = 0; half < HALVES; half++)
            power_sums_merge(&rates->sums[WHOLE], &rates->sums[half]);
        for (int half = 0; half <= WHOLE; half++)
            rates->lines[half] = power_line_fit(&rates->sums[half]);
    }
    numbering_release(&types);
}

static struct power_line line_of(const struct estimation *work, size_t node, int half)
{
    bool own = work->rates[node].sums[half].count >= OWN_READINGS;
    return work->rates[own ? node : work->type_of_node[node]].lines[half];
}

static void find_idle_power(struct estimation *work)
{
    double *given = node_numbers(work->cluster, &work->settings->node_idle_watts);
    for (size_t i = 0; i < work->cluster->nodes.count; i++) {
        const struct power_sums *sums = &work->rates[work->type_of_node[i]].sums[WHOLE];
        struct power_line line = line_of(work, i, WHOLE);
        struct node_power *node = &work->model->nodes[i];
        line = line.shows_idle ? line : work->rates[work->type_of_node[i]].lines[WHOLE];
        /* A line that knows nothing of the CPUs or GPUs in use has their work in its base. */
        line.shows_idle &= dataset_has(work->data, HAS(CPUS));
        line.shows_idle &= line.card_w > 0 || !(work->cluster->nodes.items[i].gpus > 0);
        given[i] = or_else(given[i], work->settings->idle_w);
        node->line = line;
        node->nominal_w = node_nominal_w(work->settings, &work->cluster->nodes.items[i]);
        node->basis = known(given[i])      ? IDLE_GIVEN
                      : line.shows_idle    ? IDLE_FITTED
                      : known(line.base_w) ? IDLE_SHARE_OF_READINGS
                                           : IDLE_NOMINAL;
        node->idle_w =
            node->basis == IDLE_GIVEN ? given[i]
            : node->basis == IDLE_FITTED
                ? line.base_w
                : work->settings->idle_share * or_else(power_sums_mean_w(sums), node->nominal_w);
    }
    free(given);
}

static void fit_outside_meters(struct estimation *work)
{
    struct node_power *nodes = work->model->nodes;
    double *idle_w = xmalloc(work->cluster->nodes.count, sizeof(*idle_w));
    for (size_t i = 0; i < work->cluster->nodes.count; i++)
        idle_w[i] = nodes[i].basis <= IDLE_FITTED ? nodes[i].idle_w : MISSING;
    meter_fit_init(&work->metered, work->data, work->uses, idle_w);
    work->model->guesses_idle_split = work->metered.guesses_idle_split;
    for (size_t i = 0; i < work->cluster->nodes.count; i++) {
        struct power_line line = work->metered.lines[i];
        if (!known(line.base_w))
            continue;
        nodes[i].line = nodes[i].line.shows_idle ? nodes[i].line : line;
        if (nodes[i].basis > IDLE_METERS) {
            nodes[i].basis = IDLE_METERS;
            nodes[i].idle_w = line.base_w;
        }
    }
    free(idle_w);
}

/* Fills in each estimator's joules, and returns the best one that has any, else the last. */
static enum estimator estimate(const struct estimation *work, size_t index, int half,
                               double joules[ESTIMATOR_COUNT])
{
    const struct job *job = &work->data->jobs[index];
    const struct node_use *use = &work->uses[index];
    const struct settings *settings = work->settings;
    struct index_list nodes = cluster_job_nodes(work->cluster, index);
    double watts = 0, other_w = job_cards(work->gpus, job, index) * settings->gpu_w +
                                or_else(job->mem_bytes, 0) / BYTES_PER_GB * settings->mem_gb_w;
    EACH (node, nodes)
        watts += power_line_at(line_of(work, *node, half), use->load);
    joules[ESTIMATOR_NODE_TYPE] = watts * job_held_s(job) * use->share;
    joules[ESTIMATOR_METERS] = work->metered.joules ? work->metered.joules[index] : MISSING;
    joules[ESTIMATOR_PARTITION] =
        fraction_value(work->cpu_w[job->partition][half]) * job->cpu_alloc_s;
    joules[ESTIMATOR_NOMINAL] =
        job->cpu_alloc_s * job_cores_per_cpu(work->cluster, index) * settings->core_w +
        or_else(other_w * job->elapsed_s, 0);
    enum estimator best = 0;
    while (best < ESTIMATOR_NOMINAL && !known(joules[best]))
        best++;
    return best;
}

static void validate_estimators(struct estimation *work, size_t index)
{
    double joules[ESTIMATOR_COUNT + 1], metered_j = work->model->jobs[index].joules;
    enum estimator best = estimate(work, index, 1 - half_of(work, index), joules);
    joules[ESTIMATOR_COUNT] = joules[best];
    for (int i = 0; i <= ESTIMATOR_COUNT; i++) {
        struct estimator_error *sums = &work->model->errors[i];
        if (!known(joules[i]))
            continue;
        sums->jobs++;
        sums->metered_j += metered_j;
        sums->estimated_j += joules[i];
        sums->missed_j += fabs(joules[i] - metered_j);
    }
}

/* A figure for whole nodes holds the job's share of their idle power. One that was worked out from
 * CPUs holds only those CPUs' part of it. */
static void take_off_idle(const struct estimation *work, size_t index, struct job_energy *energy)
{
    const struct job *job = &work->data->jobs[index];
    struct index_list nodes = cluster_job_nodes(work->cluster, index);
    bool of_nodes = energy->source != ENERGY_ESTIMATED || energy->estimator <= ESTIMATOR_METERS;
    double idle_w = nodes.count ? 0 : work->settings->idle_w * job->nodes, nominal_w = 0;
    for (size_t k = 0; k < nodes.count; k++) {
        const struct node_power *node = &work->model->nodes[nodes.items[k]];
        idle_w += node->idle_w;
        nominal_w += node->nominal_w;
        energy->idle_assumed |= node->basis > IDLE_METERS;
    }
    double idle = of_nodes
                      ? ratio(idle_w * job_held_s(job) * or_else(energy->share, 1), energy->joules)
                      : ratio(idle_w, nominal_w);
    energy->idle_assumed |= !known(idle) && energy->joules > 0;
    energy->above_idle = (float)greater(1 - or_else(idle, work->settings->idle_share), 0);
}

static void complete_job(struct estimation *work, size_t index)
{
    struct job_energy *energy = &work->model->jobs[index];
    double joules[ESTIMATOR_COUNT];
    if (has_whole_reading(energy)) {
        validate_estimators(work, index);
    } else if (!energy->source && work->metered.is_read && work->metered.is_read[index]) {
        energy->joules = work->metered.joules[index];
        energy->source = ENERGY_METER;
    } else if (!energy->source && job_ran(&work->data->jobs[index])) {
        energy->estimator = estimate(work, index, WHOLE, joules);
        energy->joules = joules[energy->estimator];
        energy->source = known(energy->joules) ? ENERGY_ESTIMATED : ENERGY_NONE;
    }
    take_off_idle(work, index, energy);
}

static void *compute_energy(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct outcomes *outcomes = outcomes_of(data);
    const struct cluster *cluster = cluster_of(data);
    struct energy_model *model = xcalloc(1, sizeof(*model));
    struct estimation work = {
        .data = data, .settings = dataset_settings(data), .cluster = cluster, .model = model};

    model->nodes = xmalloc(cluster->nodes.count, sizeof(*model->nodes));
    work.uses = node_uses_of(data);
    model->jobs = energy_readings(data, work.uses);
    work.gpus = gpu_uses_of(data);
    work.type_of_node = xmalloc(cluster->nodes.count, sizeof(*work.type_of_node));
    work.cpu_w = xcalloc(names_limit(&data->names), sizeof(*work.cpu_w));
    for (size_t i = 0; i < data->count; i++)
        model->jobs[i].outcome = outcomes->of_job[i];
    fit_rates(&work);
    find_idle_power(&work);
    if (meters_of(data)->usable)
        fit_outside_meters(&work);
    for (size_t i = 0; i < data->count; i++)
        complete_job(&work, i);
    meter_fit_release(&work.metered);
    free(work.uses);
    free(work.type_of_node);
    free(work.rates);
    free(work.cpu_w);
    return model;
}

static void free_energy(void *result)
{
    struct energy_model *model = result;
    free(model->jobs);
    free(model->nodes);
    free(model);
}

static const struct energy_model *model_of(const struct dataset *data)
{
    static const struct derivation derivation = {compute_energy, free_energy};
    return dataset_derived(data, &derivation, 0, NULL);
}

const struct job_energy *energy_of(const struct dataset *data)
{
    return model_of(data)->jobs;
}

const struct estimator_error *estimator_errors(const struct dataset *data)
{
    return model_of(data)->errors;
}

double node_idle_w(const struct dataset *data, const struct node *node)
{
    return model_of(data)->nodes[node->original].idle_w;
}

enum idle_basis node_idle_basis(const struct dataset *data, const struct node *node)
{
    return model_of(data)->nodes[node->original].basis;
}

struct power_line node_power_line(const struct dataset *data, const struct node *node)
{
    return model_of(data)->nodes[node->original].line;
}

bool energy_guesses_idle_split(const struct dataset *data)
{
    return model_of(data)->guesses_idle_split;
}

bool energy_has_readings(const struct dataset *data)
{
    return dataset_has(data, HAS(ENERGY)) || meters_of(data)->usable;
}

bool job_is_wasted(const struct dataset *data, const struct job *job)
{
    return outcomes_of(data)->of_job[job_index(data, job)] == OUTCOME_WASTED;
}

int energy_check(const struct dataset *data, struct error *error)
{
    const struct tariff *tariff = tariff_of(data);
    if (tariff->failed) {
        *error = tariff->error;
        return -1;
    }
    if (excuses_check(dataset_settings(data), error) || meters_check(data, error))
        return -1;
    return map_check_numbers(&dataset_settings(data)->node_idle_watts, "idle_watts", error);
}
