#include "model/energy/idle_shares.h"

#include "cluster/idle.h"

/* Nodes of a log with one cluster need not name it. */
static name_id pool_of(const struct cluster *cluster, name_id name)
{
    return cluster->record.clusters.count > 1 ? name : 0;
}

static double job_joules(const struct idle_shares *shares, const struct job *job,
                         const struct idle_month *month, struct interval period)
{
    size_t index = job_index(shares->data, job);
    double from = greater(month->period.from, period.from),
           to = lesser(month->period.to, period.to);
    if (!job_is_placed(job) || job->start >= to || job->stop < from || from >= to ||
        pool_of(cluster_of(shares->data), job->cluster) != month->cluster)
        return 0;
    return or_else(shares->energies[index].joules * job_part_within(job, from, to), 0);
}

static struct idle_month measure_month(const struct idle_shares *shares, name_id pool,
                                       struct interval period)
{
    const struct dataset *data = shares->data;
    const struct cluster *cluster = cluster_of(data);
    struct idle_month month = {.cluster = pool, .period = period};
    EACH (node, cluster->nodes) {
        if (pool_of(cluster, node->cluster) != pool)
            continue;
        double joules =
            or_else(node_idle_w(data, node) * node_idle_awake_s(cluster, node, period), 0);
        month.idle.joules += joules;
        month.idle.nominal_j += node_idle_basis(data, node) == IDLE_NOMINAL ? joules : 0;
    }
    month.idle.kg =
        tariff_kg(tariff_of(data), month.idle.joules / JOULES_PER_KWH, period.from, period.to);
    for (size_t i = 0; i < data->count && !(data->jobs[i].submit >= period.to); i++)
        month.jobs_j += job_joules(shares, &data->jobs[i], &month, period);
    return month;
}

static void add_idle(struct idle_energy *sum, struct idle_energy more, double share)
{
    sum->joules += more.joules * share;
    sum->nominal_j += more.nominal_j * share;
    sum->kg += more.kg * share;
}

static void add_months(struct idle_shares *shares, name_id pool, struct interval window)
{
    const struct zone *zone = &shares->data->context->zone;
    size_t first = shares->months.count;
    for (double from = window.from; from < window.to;) {
        double to = lesser(period_end(zone, PERIOD_MONTH, from), window.to);
        struct idle_month month = measure_month(shares, pool, (struct interval){from, to});
        struct idle_month *last =
            shares->months.count > first ? &shares->months.items[shares->months.count - 1] : NULL;
        if (last && !(last->jobs_j > 0 && month.jobs_j > 0)) {
            add_idle(&last->idle, month.idle, 1);
            last->jobs_j += month.jobs_j;
            last->period.to = to;
            shares->joined_months = true;
        } else {
            PUSH(shares->months, month);
        }
        from = to;
    }
    if (shares->months.count > first && !(shares->months.items[first].jobs_j > 0))
        shares->unshared_j += shares->months.items[first].idle.joules;
}

void idle_shares_init(struct idle_shares *shares, const struct dataset *data,
                      struct interval window)
{
    const struct cluster *cluster = cluster_of(data);
    struct numbering pools = {0};
    *shares = (struct idle_shares){.data = data, .energies = energy_of(data)};
    if (!energy_can_be_divided(data))
        return;
    EACH (node, cluster->nodes) {
        uint32_t seen = pools.count;
        shares->unknown_nodes += !known(node_idle_w(data, node));
        if (numbering_add(&pools, pool_of(cluster, node->cluster)) == seen)
            add_months(shares, pool_of(cluster, node->cluster), window);
    }
    numbering_release(&pools);
}

void idle_shares_release(struct idle_shares *shares)
{
    free(shares->months.items);
}

void idle_shares_add(const struct idle_shares *shares, const struct job *job,
                     struct interval period, double weight, struct idle_energy *sum)
{
    EACH (month, shares->months) {
        double joules = job_joules(shares, job, month, period);
        if (joules > 0)
            add_idle(sum, month->idle, weight * joules / month->jobs_j);
    }
}
