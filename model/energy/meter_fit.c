#include "model/energy/meter_fit.h"

#include "cluster/idle.h"
#include "model/energy/meter_regression.h"

/* The terms of a node type. Power may follow what jobs hold, or what they keep busy. */
enum { AWAKE, HELD_CORES, BUSY_CORES, HELD_CARDS, BUSY_CARDS, TYPE_TERMS };

/* A first guess at idle watts: for the node, and for each core, card and GB. Only the ratios
 * between node types matter, as the guesses are scaled to the readings. */
static const double guess_node_w = 100, guess_core_w = 1.5, guess_card_w = 50, guess_gb_w = 0.1;
/* Prior deviations, as shares: of idle watts that are known already; of other idle watts; of the
 * nominal watts of a core or card; and of a meter's mean, for switches and fans behind it. */
static const double known_spread = 0.001, idle_spread = 0.3, load_spread = 1, other_spread = 0.01;
/* A job draws more or less than its like for hours, so readings are independent only this often. */
#define INDEPENDENT_S (6 * HOUR_S)
/* The power of an idle node wanders this much less than that of jobs does. */
#define IDLE_WANDER 0.1
/* A meter of many nodes sees fans and cooling too, so it moves its jobs by at most this factor. */
#define MOST_SHARED_FACTOR 1.25
#define READ_SHARE 0.95

struct meter_fitting {
    const struct cluster *cluster;
    const struct meters *meters;
    const struct node_use *uses;
    const struct gpu_uses *gpus;
    uint32_t *type_of_node;    /* or NO_INDEX */
    uint32_t *meter_of_node;   /* the one with the fewest nodes, or NO_INDEX */
    ARRAY(bool) idle_is_known; /* for each type */
    /* TYPE_TERMS for each type, and then one for what else is behind each meter of many nodes. */
    ARRAY(struct coefficient) coefficients;
    size_t type_count;
    struct observations *groups; /* one for each meter */
    double **factors;            /* for each meter and period: its jobs' energy over the fitted */
};

/* What a job adds to the terms of each of its nodes. */
static void job_terms(const struct meter_fitting *work, uint32_t index, double terms[TYPE_TERMS])
{
    const struct job *job = &work->cluster->data->jobs[index];
    double each = job_unpaused_share(job) / (double)cluster_job_nodes(work->cluster, index).count;
    terms[AWAKE] = or_else(work->uses[index].share, 1);
    terms[HELD_CORES] = or_else(job->cpus, 1) * job_cores_per_cpu(work->cluster, index) * each;
    terms[BUSY_CORES] = work->uses[index].cores;
    terms[HELD_CARDS] = job_cards(work->gpus, job, index) * each;
    terms[BUSY_CARDS] = work->uses[index].cards;
}

/* The share of a job's run that lies in a period, times its length: seconds, less suspensions. */
static double running_s(const struct job *job, const struct meter_period *period)
{
    return (job->stop - job->start) * job_part_within(job, period->from, period->to);
}

static void add_type(struct meter_fitting *work, const struct node *node, double idle_w)
{
    const struct settings *settings = dataset_settings(work->cluster->data);
    double guess_w = guess_node_w + guess_core_w * or_else(or_else(node->cores, node->cpus), 0) +
                     guess_card_w * node_cards(node) +
                     guess_gb_w * or_else(node->mem_bytes, 0) / BYTES_PER_GB;
    double core_w = greater(settings->core_w, 1), card_w = greater(settings->gpu_w, 1);
    const struct coefficient priors[TYPE_TERMS] = {
        [AWAKE] = {or_else(idle_w, guess_w), guess_w * (known(idle_w) ? known_spread : idle_spread),
                   0},
        [HELD_CORES] = {0, core_w * load_spread, 0},
        [BUSY_CORES] = {core_w, core_w * load_spread, 0},
        [HELD_CARDS] = {0, card_w * load_spread, 0},
        [BUSY_CARDS] = {card_w, card_w * load_spread, 0}};
    for (int term = 0; term < TYPE_TERMS; term++)
        PUSH(work->coefficients, priors[term]);
    PUSH(work->idle_is_known, known(idle_w));
    work->type_count++;
}

static void find_types(struct meter_fitting *work, const double *idle_w)
{
    const struct node *nodes = work->cluster->nodes.items;
    struct numbering types = {0};
    EACH (meter, work->meters->all)
        EACH (node, meter->nodes)
            if (meter->periods.count &&
                numbering_add(&types, node_type_key(&nodes[*node])) == work->type_count)
                add_type(work, &nodes[*node], idle_w[*node]);
    for (size_t i = 0; i < work->cluster->nodes.count; i++)
        work->type_of_node[i] = numbering_find(&types, node_type_key(&nodes[i]));
    numbering_release(&types);
}

/* A meter's rows, one for each period: the seconds of each term, and then the joules read. For a
 * meter of many nodes, the last term is the length of the period. */
struct meter_rows {
    const struct meter *meter;
    size_t width;
    double *values;
    size_t idle_column;
};

static double *row_of(const struct meter_rows *rows, const struct meter_period *period)
{
    return rows->values + (size_t)(period - rows->meter->periods.items) * rows->width;
}

static void add_gap(void *context, const struct node *node, struct interval gap)
{
    struct meter_rows *rows = context;
    EACH_METER_PERIOD (period, rows->meter, gap.from, gap.to)
        row_of(rows, period)[rows->idle_column] +=
            node_awake_s(node, meter_period_within(period, gap));
}

static size_t column_of(const struct observations *group, uint32_t type)
{
    size_t column = 0;
    while (column < group->terms.count && group->terms.items[column] != type * TYPE_TERMS)
        column++;
    return column;
}

static void find_terms(struct meter_fitting *work, const struct meter *meter,
                       struct observations *group)
{
    struct fraction power = {0};
    EACH (node, meter->nodes) {
        uint32_t type = work->type_of_node[*node];
        bool is_new = column_of(group, type) == group->terms.count;
        for (uint32_t term = 0; is_new && term < TYPE_TERMS; term++)
            PUSH(group->terms, type * TYPE_TERMS + term);
    }
    if (meter->nodes.count == 1)
        return;
    EACH (period, meter->periods)
        fraction_add(&power, period->joules, period->to - period->from);
    PUSH(group->terms, (uint32_t)work->coefficients.count);
    PUSH(work->coefficients, (struct coefficient){0, other_spread * fraction_value(power), 0});
}

/* A node is awake once, however many jobs it has. Their shares are means over their runs, and do
 * not add up to one at each moment. */
static void add_jobs(const struct meter_fitting *work, const struct node *node, size_t column,
                     struct meter_rows *rows)
{
    double busy_until = -INFINITY;
    EACH (index, node->jobs) {
        const struct job *job = &work->cluster->data->jobs[*index];
        double terms[TYPE_TERMS];
        job_terms(work, *index, terms);
        EACH_METER_PERIOD (period, rows->meter, job->start, job->stop) {
            double *row = row_of(rows, period) + column;
            row[AWAKE] +=
                overlap(greater(job->start, busy_until), job->stop, period->from, period->to);
            for (int term = AWAKE + 1; term < TYPE_TERMS; term++)
                row[term] += terms[term] * running_s(job, period);
        }
        busy_until = greater(busy_until, job->stop);
    }
}

/* Without `with_jobs`, the terms are only those of the idle nodes. Free the `values`. */
static struct meter_rows measure(const struct meter_fitting *work, const struct meter *meter,
                                 const struct observations *group, bool with_jobs)
{
    struct meter_rows rows = {.meter = meter, .width = group->terms.count + 1};
    struct interval span = {meter->periods.items->from,
                            meter->periods.items[meter->periods.count - 1].to};
    rows.values = xcalloc(meter->periods.count * rows.width, sizeof(double));
    EACH (period, meter->periods) {
        row_of(&rows, period)[rows.width - 1] = period->joules;
        if (meter->nodes.count > 1)
            row_of(&rows, period)[rows.width - 2] = period->to - period->from;
    }
    EACH (index, meter->nodes) {
        const struct node *node = &work->cluster->nodes.items[*index];
        size_t column = column_of(group, work->type_of_node[*index]);
        rows.idle_column = column + AWAKE;
        node_each_gap(work->cluster, node, span, add_gap, &rows);
        if (with_jobs)
            add_jobs(work, node, column, &rows);
    }
    return rows;
}

static void observe(struct meter_fitting *work, const struct meter *meter,
                    struct observations *group)
{
    find_terms(work, meter, group);
    struct meter_rows rows = measure(work, meter, group, true);
    EACH (period, meter->periods) {
        double *row = row_of(&rows, period), length_s = period->to - period->from;
        for (size_t i = 0; i < rows.width; i++)
            row[i] /= length_s;
        observations_add(group, row, lesser(length_s / INDEPENDENT_S, 1));
    }
    free(rows.values);
}

/* Moves each type's prior to what the first fit says of all types together. */
static void pool_priors(struct meter_fitting *work)
{
    struct coefficient *all = work->coefficients.items;
    for (size_t term = 0; term < TYPE_TERMS; term++) {
        struct fraction pooled = {0};
        for (size_t at = term; at < work->type_count * TYPE_TERMS; at += TYPE_TERMS)
            if (term != AWAKE || !work->idle_is_known.items[at / TYPE_TERMS])
                fraction_add(&pooled, all[at].value, term == AWAKE ? all[at].prior : 1);
        for (size_t at = term; at < work->type_count * TYPE_TERMS; at += TYPE_TERMS)
            if (term != AWAKE)
                all[at].prior = fraction_value(pooled);
            else if (!work->idle_is_known.items[at / TYPE_TERMS])
                all[at].prior *= fraction_value(pooled);
    }
}

static double fitted_joules(const struct meter_fitting *work, const struct observations *group,
                            const double *row)
{
    double joules = 0;
    for (size_t i = 0; i < group->terms.count; i++)
        joules += row[i] * work->coefficients.items[group->terms.items[i]].value;
    return joules;
}

/* What the fit misses in a period goes to its jobs, as far as they and not the idle nodes are the
 * likely cause. For the caller to free. */
static double *find_factors(const struct meter_fitting *work, const struct meter *meter,
                            const struct observations *group)
{
    struct meter_rows all = measure(work, meter, group, true),
                      idle = measure(work, meter, group, false);
    double *factors = xmalloc(meter->periods.count, sizeof(*factors));
    EACH (period, meter->periods) {
        double fitted = fitted_joules(work, group, row_of(&all, period));
        double idle_j = fitted_joules(work, group, row_of(&idle, period)), jobs_j = fitted - idle_j;
        double factor = 1 + or_else(ratio(jobs_j * (period->joules - fitted),
                                          jobs_j * jobs_j + pow(IDLE_WANDER * idle_j, 2)),
                                    0);
        factors[period - meter->periods.items] =
            meter->nodes.count > 1
                ? lesser(greater(factor, 1 / MOST_SHARED_FACTOR), MOST_SHARED_FACTOR)
                : greater(factor, 0);
    }
    free(all.values);
    free(idle.values);
    return factors;
}

static void find_job_energy(const struct meter_fitting *work, uint32_t index, struct meter_fit *fit)
{
    const struct job *job = &work->cluster->data->jobs[index];
    struct index_list nodes = cluster_job_nodes(work->cluster, index);
    double terms[TYPE_TERMS], joules = 0, read_s = 0, run_s = job->stop - job->start;
    fit->joules[index] = MISSING;
    if (!nodes.count || !job_is_placed(job))
        return;
    job_terms(work, index, terms);
    EACH (node, nodes) {
        uint32_t type = work->type_of_node[*node], finest = work->meter_of_node[*node];
        double watts = 0;
        if (type == NO_INDEX)
            return;
        for (size_t term = 0; term < TYPE_TERMS; term++)
            watts += terms[term] * work->coefficients.items[(size_t)type * TYPE_TERMS + term].value;
        joules += watts * run_s;
        if (finest == NO_INDEX)
            continue;
        const struct meter *meter = &work->meters->all.items[finest];
        EACH_METER_PERIOD (period, meter, job->start, job->stop) {
            joules += watts * running_s(job, period) *
                      (work->factors[finest][period - meter->periods.items] - 1);
            read_s += meter->nodes.count == 1 ? running_s(job, period) : 0;
        }
    }
    fit->joules[index] = joules;
    fit->is_read[index] = read_s > 0 && read_s >= READ_SHARE * run_s * (double)nodes.count;
}

static void fit_meters(struct meter_fitting *work, struct meter_fit *fit)
{
    const struct meter *meters = work->meters->all.items;
    size_t count = work->meters->all.count;
    for (size_t i = 0; i < count; i++)
        if (meters[i].periods.count)
            observe(work, &meters[i], &work->groups[i]);
    regression_solve(work->groups, count, work->coefficients.items, work->coefficients.count);
    pool_priors(work);
    regression_solve(work->groups, count, work->coefficients.items, work->coefficients.count);
    for (size_t i = count; i--;) {
        if (!meters[i].periods.count)
            continue;
        work->factors[i] = find_factors(work, &meters[i], &work->groups[i]);
        EACH (node, meters[i].nodes)
            work->meter_of_node[*node] = (uint32_t)i;
    }
    for (uint32_t i = 0; i < work->cluster->data->count; i++)
        find_job_energy(work, i, fit);
}

static bool guesses_idle_split(const struct meter_fitting *work)
{
    size_t unknown = 0;
    for (uint32_t type = 0; type < work->type_count; type++) {
        bool is_known = work->idle_is_known.items[type];
        for (size_t i = 0; i < work->meters->all.count; i++) {
            const index_array *terms = &work->groups[i].terms;
            is_known |= terms->count / TYPE_TERMS == 1 && terms->items[0] == type * TYPE_TERMS;
        }
        unknown += !is_known;
    }
    return unknown > 1;
}

static struct power_line line_of_type(const struct meter_fitting *work, uint32_t type)
{
    if (type == NO_INDEX)
        return (struct power_line){MISSING, MISSING, MISSING, false};
    const struct coefficient *terms = work->coefficients.items + (size_t)type * TYPE_TERMS;
    return (struct power_line){terms[AWAKE].value,
                               terms[HELD_CORES].value + terms[BUSY_CORES].value,
                               terms[HELD_CARDS].value + terms[BUSY_CARDS].value, true};
}

void meter_fit_init(struct meter_fit *fit, const struct dataset *data, const struct node_use *uses,
                    const double *idle_w)
{
    struct meter_fitting work = {.cluster = cluster_of(data),
                                 .meters = meters_of(data),
                                 .uses = uses,
                                 .gpus = gpu_uses_of(data)};
    size_t nodes = work.cluster->nodes.count, meters = work.meters->all.count;
    *fit = (struct meter_fit){xmalloc(nodes, sizeof(*fit->lines)),
                              xmalloc(data->count, sizeof(*fit->joules)),
                              xcalloc(data->count, sizeof(*fit->is_read)), false};
    work.type_of_node = xmalloc(nodes, sizeof(*work.type_of_node));
    work.meter_of_node = xmalloc(nodes, sizeof(*work.meter_of_node));
    work.groups = xcalloc(meters, sizeof(*work.groups));
    work.factors = xcalloc(meters, sizeof(*work.factors));
    for (size_t i = 0; i < nodes; i++)
        work.meter_of_node[i] = NO_INDEX;
    find_types(&work, idle_w);
    fit_meters(&work, fit);
    fit->guesses_idle_split = guesses_idle_split(&work);
    for (size_t i = 0; i < nodes; i++)
        fit->lines[i] = line_of_type(&work, work.type_of_node[i]);
    for (size_t i = 0; i < meters; i++) {
        observations_release(&work.groups[i]);
        free(work.factors[i]);
    }
    free(work.type_of_node);
    free(work.meter_of_node);
    free(work.groups);
    free(work.factors);
    free(work.coefficients.items);
    free(work.idle_is_known.items);
}

void meter_fit_release(struct meter_fit *fit)
{
    free(fit->lines);
    free(fit->joules);
    free(fit->is_read);
}
