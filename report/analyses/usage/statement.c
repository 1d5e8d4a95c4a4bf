/* What each account used and what that cost, with its share of the energy of idle nodes. */
#include "features/billing.h"
#include "model/energy/idle_shares.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/analysis.h"
#include "report/capacity.h"

struct statement {
    const struct query *query;
    struct energy_adder adder;
    struct idle_shares shares;
    const struct billing *billing;
    bool lacks_billing;
};

static void *find_shares(const struct dataset *data, const void *window)
{
    struct idle_shares *shares = xmalloc(1, sizeof(*shares));
    idle_shares_init(shares, data, *(const struct interval *)window);
    return shares;
}

static void free_shares(void *shares)
{
    idle_shares_release(shares);
    free(shares);
}

/* The same whatever the filters, so each account's page uses the same ones. */
static const struct idle_shares *shares_of(const struct query *query)
{
    static const struct derivation derivation = {find_shares, free_shares};
    struct interval window = idle_window(query);
    return dataset_derived(query->data, &derivation, key_mix(key_mix(0, window.from), window.to),
                           &window);
}

static bool rests_on_nominal_watts(const struct statement *statement)
{
    bool nominal = uses_nominal_watts(statement->query);
    EACH (month, statement->shares.months)
        nominal |= month->idle.nominal_j > 0;
    return nominal;
}

static void add_columns(const struct statement *statement, struct table *table)
{
    bool nominal = rests_on_nominal_watts(statement);
    TABLE_COLUMNS(
        table, {"jobs", "Jobs", UNIT_COUNT}, {"cpu_hours", "CPU-hours", UNIT_NUMBER},
        {"gpu_hours", "GPU-hours", UNIT_NUMBER}, {"billing_hours", "Billing hours", UNIT_NUMBER},
        {"energy_kwh", "Energy of jobs", UNIT_KWH}, {"idle_kwh", "Share of idle", UNIT_KWH});
    ranged_column(nominal, (struct column){"total_kwh", "Total energy", UNIT_KWH}, table);
    TABLE_COLUMNS(table, {"estimated_kwh", "Of that, estimated", UNIT_KWH});
    nominal_column(nominal, table);
    ranged_column(nominal, (struct column){"cost", "Cost", UNIT_MONEY}, table);
    ranged_column(nominal, (struct column){"co2_kg", "kg CO2e", UNIT_NUMBER}, table);
}

static void add_row(struct statement *statement, const struct groups *groups,
                    const struct group *group, struct table *table)
{
    const struct selection *window = &group->selection;
    const struct query *query = statement->query;
    struct total billing = {0};
    struct idle_energy idle = {0};
    struct hours hours;
    double jobs = 0, ran = group_hours(group, &hours);
    EACH_JOB (job, window) {
        double held_s = job_ran(job) ? job_held_s(job) * selection_held_part(window, job) *
                                           group_weight(group, job)
                                     : 0;
        jobs += selection_holds(window, job_booked_end(job));
        if (held_s != 0)
            total_add(&billing,
                      statement->billing->of_job[job_index(query->data, job)] * held_s / HOUR_S);
        idle_shares_add(&statement->shares, job, (struct interval){window->from, window->to},
                        group_weight(group, job), &idle);
    }
    if (jobs + ran == 0 && !billing.count && query->by.count)
        return;
    struct energy_sums sums = energy_sums_of(&statement->adder, group);
    double idle_kwh = idle.joules / JOULES_PER_KWH, total = total_sum(sums.corrected) + idle_kwh;
    double nominal = sums.nominal.corrected + idle.nominal_j / JOULES_PER_KWH;
    double price = statement->adder.tariff->money_per_kwh;
    double kg = known(statement->adder.tariff->kg_per_kwh) ? total_sum(sums.kg) + idle.kg : MISSING;
    statement->lacks_billing |= billing.missing > 0;
    group_row(groups, group, table);
    TABLE_NUMBERS(table, jobs, hours.cpu, hours.gpu, billing.missing ? MISSING : billing.sum,
                  total_sum(sums.corrected), statement->shares.months.count ? idle_kwh : MISSING);
    ranged_cell(table, query, total, nominal);
    TABLE_NUMBERS(table, known(total) ? sums.estimated + idle_kwh : MISSING);
    nominal_cell(table, nominal);
    ranged_cell(table, query, total * price, nominal * price);
    ranged_cell(table, query, kg, kg * or_else(ratio(nominal, total), 0));
}

static void note_idle(const struct statement *statement, struct table *table)
{
    const struct idle_shares *shares = &statement->shares;
    const struct zone *zone = &shares->data->context->zone;
    struct interval window = idle_window(statement->query);
    if (!shares->months.count) {
        table_note(table, "The log does not tell when each node was idle, so the totals hold only "
                          "the energy of jobs.");
        return;
    }
    table_note(table,
               "The energy of idle nodes from %s to %s is an estimate. Each month's is shared "
               "among all of that month's jobs, in proportion to their own energy%s.",
               say_date(zone, window.from).text, say_date(zone, window.to - 1).text,
               shares->joined_months ? "; a month with no job goes with the month next to it" : "");
    if (shares->unknown_nodes > 0)
        table_note(table, "Left out: the idle energy of %s whose size is unknown.",
                   say_counted(shares->unknown_nodes, "node").text);
    if (shares->unshared_j > 0)
        table_note(table, "In no row: %s of idle energy, from a cluster that ran no job then.",
                   say_joules(shares->unshared_j).text);
    if (!cluster_of(shares->data)->has_events)
        table_note(table, "Without node events, time that a node was down counts as idle.");
}

static void add_notes(const struct statement *statement, struct table *table)
{
    const struct query *query = statement->query;
    struct strbuf tariff = {0};
    note_idle(statement, table);
    note_energy_basis(query, table);
    if (rests_on_nominal_watts(statement))
        note_nominal_watts(dataset_settings(query->data), table);
    tariff_describe(query->data, &tariff);
    if (tariff.length)
        table_note(table, "%s", tariff.data);
    if (!known(statement->adder.tariff->money_per_kwh))
        table_note(table,
                   "The cost is that of the energy. For it, set energy.price in the site file.");
    if (statement->lacks_billing)
        table_note(table, "Billing hours are missing where a job has no billing TRES; ask sacct "
                          "for AllocTRES, or add slurm.conf.");
    if (statement->billing->computed)
        table_note(table,
                   "Where the log has no billing TRES, it is worked out from TRESBillingWeights.");
    strbuf_release(&tariff);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct statement statement = {.query = query, .billing = billing_of(query->data)};
    struct groups groups;
    if (energy_adder_init(&statement.adder, query->data, error))
        return -1;
    statement.shares = *shares_of(query);
    groups_begin(&groups, query, table);
    add_columns(&statement, table);
    EACH_GROUP (group, &groups)
        add_row(&statement, &groups, group, table);
    groups_release(&groups);
    add_notes(&statement, table);
    return 0;
}

const struct analysis statement_analysis = {
    .name = "statement",
    .columns = "jobs,cpu_hours,gpu_hours,billing_hours,energy_kwh,idle_kwh,total_low_kwh,total_"
               "high_kwh,cost",
    .terms = "chargeback, showback, invoice, billing",
    .title = "Statement",
    .about = "Hours, Slurm's billing units, energy, cost and CO2. The energy of idle nodes is "
             "shared out, so that the rows add up to the whole cluster.",
    .section = SECTION_USAGE,
    .needs = HAS(STATE),
    .by = "account",
    .order = "total_kwh",
    .run = run,
};
