#include "features/energy/energy.h"

#include "features/energy/excuses.h"
#include "features/energy/power.h"
#include "features/gpu/gpu.h"
#include "features/node_pool.h"

/* Rates are learnt from each half, of alternate tenths, to test on the other; and from both. */
enum { HALVES = 2, WHOLE = HALVES, STRETCHES = 10 };
/* An undescribed node may differ from its namesakes, so with this many readings it stands alone. */
enum { OWN_READINGS = 200 };

struct node_power {
    double idle_w, nominal_w;
    enum idle_basis basis;
};

struct energy_book {
    const struct machine *machine;
    struct job_energy *jobs;
    struct node_power *nodes;
    struct estimator_trial trials[ESTIMATOR_COUNT + 1];
};

/* A job on its nodes. */
struct stay {
    double share;
    double node_s;      /* its time on them, times their number */
    struct load around; /* the mean load of one of them, its own included */
    float claim_w;      /* the nominal watts that it holds of each */
    float cores, cards; /* that it keeps busy on each */
};

struct rates {
    struct power_sums sums[HALVES + 1];
    struct power_line lines[HALVES + 1];
};

struct workings {
    const struct dataset *data;
    const struct settings *settings;
    const struct machine *machine;
    struct energy_book *book;
    struct stay *stays;
    const struct gpu_uses *gpus;
    uint32_t *type_of_node;               /* an index into `rates` */
    struct rates *rates;                  /* of each node, then of each type */
    struct fraction (*cpu_w)[HALVES + 1]; /* by partition */
};

const char *energy_source_name(enum energy_source source)
{
    static const char *const names[] = {"",         "metered", "shared",
                                        "reported", "partial", "estimated"};
    return names[source];
}

static double cores_per_cpu(const struct workings *work, struct index_list nodes)
{
    return nodes.count ? node_cores_per_cpu(work->settings, &work->machine->nodes[nodes.items[0]])
                       : 1 / work->settings->threads_per_core;
}

static double cards_held(const struct workings *work, const struct job *job)
{
    const struct gpu_use *use = gpu_use_at(work->gpus, job_index(work->data, job));
    return or_else(job->gpus, 0) * (use && use->slice ? gpu_type_cards(use->type) : 1);
}

static double gpu_use(const struct workings *work, const struct job *job)
{
    const struct gpu_use *use = gpu_use_at(work->gpus, job_index(work->data, job));
    return use && !use->doubt ? use->util : MISSING;
}

static double cpu_use(const struct job *job)
{
    double use = job_cpu_time_is_whole(job) ? job_cpu_eff(job) : MISSING;
    return use > 1 ? 1 : use;
}

/* A job with no measure of its use is taken to be as busy as the others. On a node without GPUs,
 * claims of nominal watts divide it as CPUs do. */
static void describe_stays(struct workings *work)
{
    const struct dataset *data = work->data;
    struct fraction usual_cpu = {0}, usual_gpu = {0};
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        fraction_add(&usual_cpu, cpu_use(job) * job->cpu_alloc_s, job->cpu_alloc_s);
        if (job->gpus > 0)
            fraction_add(&usual_gpu, gpu_use(work, job) * job->elapsed_s, job->elapsed_s);
    }
    double cpu = or_else(fraction_value(usual_cpu), 1), gpu = or_else(fraction_value(usual_gpu), 1);
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        struct index_list nodes = machine_job_nodes(work->machine, i);
        struct stay *stay = &work->stays[i];
        *stay = (struct stay){.share = MISSING};
        if (!job_is_placed(job) || !nodes.count)
            continue;
        double cores = or_else(job->cpus, 1) * cores_per_cpu(work, nodes) / (double)nodes.count,
               cards = cards_held(work, job) / (double)nodes.count;
        stay->claim_w =
            greater(cores * work->settings->core_w + cards * work->settings->gpu_w, 1e-3);
        stay->cores = cores * or_else(cpu_use(job), cpu);
        stay->cards = cards > 0 ? cards * or_else(gpu_use(work, job), gpu) : 0;
        stay->node_s = (job->stop - job->start) * (double)nodes.count;
        stay->share = stay->node_s == 0;
    }
}

/* A job's part of a node is its claim times the integral of 1 / (all claims) over its stay, so one
 * running integral serves every job; and likewise for the load. */
static void share_node(const node_events *events, struct stay *stays)
{
    struct sweep {
        double claims, per_claim;
        struct load load, load_s;
        long present;
    } sweep = {0};
    for (size_t i = 0; i < events->count; i++) {
        struct node_event event = events->items[i];
        struct stay *stay = &stays[event.job];
        double weight = -event.sign / stay->node_s;
        if (sweep.present) {
            double passed_s = event.time - events->items[i - 1].time;
            sweep.per_claim += passed_s / sweep.claims;
            sweep.load_s.cores += passed_s * sweep.load.cores;
            sweep.load_s.cards += passed_s * sweep.load.cards;
        }
        stay->share += weight * stay->claim_w * sweep.per_claim;
        stay->around.cores += weight * sweep.load_s.cores;
        stay->around.cards += weight * sweep.load_s.cards;
        sweep.claims += (double)event.sign * stay->claim_w;
        sweep.load.cores += (double)event.sign * stay->cores;
        sweep.load.cards += (double)event.sign * stay->cards;
        sweep.present += event.sign;
        if (!sweep.present)
            sweep = (struct sweep){0};
    }
}

static void share_nodes(struct workings *work)
{
    node_events events = {0};
    describe_stays(work);
    for (size_t i = 0; i < work->machine->count; i++) {
        node_events_of(work->data, &work->machine->nodes[i], &events);
        share_node(&events, work->stays);
    }
    free(events.items);
}

static struct job_energy from_reading(const struct settings *settings, const struct job *job,
                                      double share)
{
    struct job_energy energy = {.joules = MISSING, .share = (float)share};
    /* With no run time, the most it can have been is allocated CPU time over CPUs asked for. */
    double held_s = greater(or_else(job_held_s(job), job->cpu_alloc_s / job->cpus), 1);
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

static int half_of(const struct workings *work, size_t job)
{
    return (int)(job * STRETCHES / work->data->count % HALVES);
}

static bool teaches(const struct job_energy *energy)
{
    return energy_is_metered(energy) && energy->source != ENERGY_PARTIAL;
}

static void learn_from(struct workings *work, size_t index)
{
    const struct job *job = &work->data->jobs[index];
    const struct stay *stay = &work->stays[index];
    struct index_list nodes = machine_job_nodes(work->machine, index);
    int half = half_of(work, index);
    double joules = work->book->jobs[index].joules;
    fraction_add(&work->cpu_w[job->partition][half], joules, job->cpu_alloc_s);
    fraction_add(&work->cpu_w[job->partition][WHOLE], joules, job->cpu_alloc_s);
    if (!(stay->node_s > 0))
        return;
    uint32_t type = work->type_of_node[nodes.items[0]];
    for (size_t k = 1; k < nodes.count; k++)
        if (work->type_of_node[nodes.items[k]] != type)
            return;
    double watts = job->energy_read_j / stay->node_s, weight = stay->node_s * stay->share;
    power_sums_add(&work->rates[type].sums[half], stay->around, watts, weight);
    if (nodes.count == 1 && work->machine->nodes[nodes.items[0]].inferred)
        power_sums_add(&work->rates[nodes.items[0]].sums[half], stay->around, watts, weight);
}

static void learn_rates(struct workings *work)
{
    size_t nodes = work->machine->count;
    struct numbering types = {0};
    for (size_t i = 0; i < nodes; i++)
        work->type_of_node[i] =
            (uint32_t)nodes + numbering_add(&types, node_type_key(&work->machine->nodes[i]));
    work->rates = xcalloc(nodes + types.count, sizeof(*work->rates));
    for (size_t i = 0; i < work->data->count; i++)
        if (teaches(&work->book->jobs[i]))
            learn_from(work, i);
    for (struct rates *rates = work->rates; rates < work->rates + nodes + types.count; rates++) {
        for (int half = 0; half < HALVES; half++)
            power_sums_merge(&rates->sums[WHOLE], &rates->sums[half]);
        for (int half = 0; half <= WHOLE; half++)
            rates->lines[half] = power_line_fit(&rates->sums[half]);
    }
    numbering_release(&types);
}

static struct power_line line_of(const struct workings *work, size_t node, int half)
{
    bool own = work->rates[node].sums[half].count >= OWN_READINGS;
    return work->rates[own ? node : work->type_of_node[node]].lines[half];
}

static void find_idle_power(struct workings *work)
{
    double *given = node_numbers(work->data, &work->settings->node_idle_watts);
    for (size_t i = 0; i < work->machine->count; i++) {
        const struct power_sums *sums = &work->rates[work->type_of_node[i]].sums[WHOLE];
        struct power_line line = line_of(work, i, WHOLE);
        struct node_power *node = &work->book->nodes[i];
        line = line.shows_idle ? line : work->rates[work->type_of_node[i]].lines[WHOLE];
        /* A line that knows nothing of the CPUs or GPUs in use has their work in its base. */
        line.shows_idle &= dataset_has(work->data, HAS(CPUS));
        line.shows_idle &= line.card_w > 0 || !(work->machine->nodes[i].gpus > 0);
        given[i] = or_else(given[i], work->settings->idle_w);
        node->nominal_w = node_nominal_w(work->settings, &work->machine->nodes[i]);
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

/* Fills in each estimator's joules, and returns the best one that has any, else the last. */
static enum estimator estimate(const struct workings *work, size_t index, int half,
                               double joules[ESTIMATOR_COUNT])
{
    const struct job *job = &work->data->jobs[index];
    const struct stay *stay = &work->stays[index];
    const struct settings *settings = work->settings;
    struct index_list nodes = machine_job_nodes(work->machine, index);
    double watts = 0, other_w = cards_held(work, job) * settings->gpu_w +
                                or_else(job->mem_bytes, 0) / BYTES_PER_GB * settings->mem_gb_w;
    for (size_t k = 0; k < nodes.count; k++)
        watts += power_line_at(line_of(work, nodes.items[k], half), stay->around);
    joules[ESTIMATOR_NODE_TYPE] = watts * job_held_s(job) * stay->share;
    joules[ESTIMATOR_PARTITION] =
        fraction_value(work->cpu_w[job->partition][half]) * job->cpu_alloc_s;
    joules[ESTIMATOR_NOMINAL] = job->cpu_alloc_s * cores_per_cpu(work, nodes) * settings->core_w +
                                or_else(other_w * job_held_s(job), 0);
    return known(joules[ESTIMATOR_NODE_TYPE])   ? ESTIMATOR_NODE_TYPE
           : known(joules[ESTIMATOR_PARTITION]) ? ESTIMATOR_PARTITION
                                                : ESTIMATOR_NOMINAL;
}

static void try_estimators(struct workings *work, size_t index)
{
    double joules[ESTIMATOR_COUNT + 1], metered_j = work->book->jobs[index].joules;
    enum estimator best = estimate(work, index, 1 - half_of(work, index), joules);
    joules[ESTIMATOR_COUNT] = joules[best];
    for (int i = 0; i <= ESTIMATOR_COUNT; i++) {
        struct estimator_trial *trial = &work->book->trials[i];
        if (!known(joules[i]))
            continue;
        trial->jobs++;
        trial->metered_j += metered_j;
        trial->estimated_j += joules[i];
        trial->missed_j += fabs(joules[i] - metered_j);
    }
}

/* A figure for whole nodes holds the job's share of their idle power. One that was worked out from
 * CPUs holds only those CPUs' part of it. */
static void take_off_idle(const struct workings *work, size_t index, struct job_energy *energy)
{
    const struct job *job = &work->data->jobs[index];
    struct index_list nodes = machine_job_nodes(work->machine, index);
    bool of_nodes = energy->source != ENERGY_ESTIMATED || energy->estimator == ESTIMATOR_NODE_TYPE;
    double idle_w = nodes.count ? 0 : work->settings->idle_w * job->nodes, nominal_w = 0;
    for (size_t k = 0; k < nodes.count; k++) {
        const struct node_power *node = &work->book->nodes[nodes.items[k]];
        idle_w += node->idle_w;
        nominal_w += node->nominal_w;
        energy->idle_assumed |= node->basis > IDLE_FITTED;
    }
    double idle = of_nodes
                      ? ratio(idle_w * job_held_s(job) * or_else(energy->share, 1), energy->joules)
                      : ratio(idle_w, nominal_w);
    energy->idle_assumed |= !known(idle) && energy->joules > 0;
    energy->above_idle = (float)greater(1 - or_else(idle, work->settings->idle_share), 0);
}

static void complete_job(struct workings *work, size_t index)
{
    struct job_energy *energy = &work->book->jobs[index];
    double joules[ESTIMATOR_COUNT];
    if (teaches(energy)) {
        try_estimators(work, index);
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
    const struct machine *machine = machine_of(data);
    struct energy_book *book = xcalloc(1, sizeof(*book));
    struct workings work = {
        .data = data, .settings = dataset_settings(data), .machine = machine, .book = book};
    book->machine = machine;
    book->jobs = xmalloc(data->count, sizeof(*book->jobs));
    book->nodes = xmalloc(machine->count, sizeof(*book->nodes));
    work.stays = xmalloc(data->count, sizeof(*work.stays));
    work.gpus = gpu_uses_of(data);
    work.type_of_node = xmalloc(machine->count, sizeof(*work.type_of_node));
    work.cpu_w = xcalloc(names_limit(&data->names), sizeof(*work.cpu_w));
    share_nodes(&work);
    for (size_t i = 0; i < data->count; i++) {
        book->jobs[i] = from_reading(work.settings, &data->jobs[i], work.stays[i].share);
        book->jobs[i].outcome = outcomes->of_job[i];
    }
    learn_rates(&work);
    find_idle_power(&work);
    for (size_t i = 0; i < data->count; i++)
        complete_job(&work, i);
    free(work.stays);
    free(work.type_of_node);
    free(work.rates);
    free(work.cpu_w);
    return book;
}

static void free_energy(void *result)
{
    struct energy_book *book = result;
    free(book->jobs);
    free(book->nodes);
    free(book);
}

static const struct energy_book *book_of(const struct dataset *data)
{
    static const struct derivation derivation = {compute_energy, free_energy};
    return dataset_derived(data, &derivation, 0, NULL);
}

const struct job_energy *energy_of(const struct dataset *data)
{
    return book_of(data)->jobs;
}

const struct estimator_trial *estimator_trials(const struct dataset *data)
{
    return book_of(data)->trials;
}

double node_idle_w(const struct dataset *data, const struct node *node)
{
    const struct energy_book *book = book_of(data);
    return book->nodes[node - book->machine->nodes].idle_w;
}

enum idle_basis node_idle_basis(const struct dataset *data, const struct node *node)
{
    const struct energy_book *book = book_of(data);
    return book->nodes[node - book->machine->nodes].basis;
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
    if (excuses_check(dataset_settings(data), error))
        return -1;
    return map_check_numbers(&dataset_settings(data)->node_idle_watts, "idle_watts", error);
}
