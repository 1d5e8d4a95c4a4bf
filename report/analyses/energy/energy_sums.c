#include "report/analyses/energy/energy_sums.h"

static struct energy_adder adder_for(const struct dataset *data)
{
    return (struct energy_adder){energy_of(data), tariff_of(data)};
}

int energy_adder_init(struct energy_adder *adder, const struct dataset *data, struct error *error)
{
    *adder = adder_for(data);
    return energy_check(data, error);
}

void energy_sums_add(struct energy_sums *sums, const struct energy_adder *adder,
                     const struct group *group, const struct job *job)
{
    const struct selection *window = &group->selection;
    const struct job_energy *energy = &adder->energies[job_index(window->data, job)];
    double part = job_ran(job) ? selection_part(window, job) * group_weight(group, job) : 0;
    bool booked = job_ran(job) && selection_holds(window, job_booked_end(job));
    if (part == 0 && !booked)
        return;
    double kwh = energy->joules * part / JOULES_PER_KWH,
           reported_kwh = job->energy_reported_j * part / JOULES_PER_KWH,
           cpu_s = or_else(job->cpu_alloc_s * part, 0);
    double kg = job_is_placed(job)
                    ? tariff_kg(adder->tariff, kwh, greater(job->start, window->from),
                                lesser(job->stop, window->to))
                    : kwh * adder->tariff->kg_per_kwh;
    double estimated_kwh = energy->source == ENERGY_ESTIMATED ? kwh : 0;
    sums->any = true;
    sums->jobs += booked;
    sums->metered_jobs += booked && energy_is_metered(energy);
    sums->set_aside_readings += energy->set_aside;
    sums->partial_readings += energy->source == ENERGY_PARTIAL;
    sums->estimated += estimated_kwh;
    sums->cpu_s += cpu_s;
    sums->metered_cpu_s += cpu_s * energy_is_metered(energy);
    sums->estimated_cpu_s += cpu_s * (energy->source == ENERGY_ESTIMATED);
    sums->set_aside_cpu_s += cpu_s * energy->set_aside;
    sums->chained += energy->outcome == OUTCOME_CHAINED ? or_else(kwh, 0) : 0;
    sums->excused += energy->outcome == OUTCOME_EXCUSED ? or_else(kwh, 0) : 0;
    total_add(&sums->reported, reported_kwh);
    total_add(&sums->corrected, kwh);
    total_add(&sums->kg, kg);
    if (energy_is_wasted(energy)) {
        sums->wasted_jobs += booked;
        sums->wasted_estimated += estimated_kwh;
        sums->wasted_by_state[job->state] += (float)or_else(kwh, 0);
        sums->idle_assumed += energy->idle_assumed ? or_else(kwh, 0) : 0;
        total_add(&sums->wasted, kwh);
        total_add(&sums->wasted_reported, reported_kwh);
        total_add(&sums->avoidable, kwh * energy->above_idle);
        total_add(&sums->wasted_kg, kg);
    } else if (job->state == STATE_COMPLETED && !energy_is_excused(energy)) {
        total_add(&sums->completed, kwh);
    }
}

struct energy_sums energy_sums_of(const struct energy_adder *adder, const struct group *group)
{
    struct energy_sums sums = {.jobs = 0};
    EACH_JOB (job, &group->selection)
        energy_sums_add(&sums, adder, group, job);
    return sums;
}

struct overview {
    struct energy_sums all;
    ARRAY(uint32_t) failures;
};

static void *compute_overview(const struct dataset *data, const void *selection)
{
    struct overview *overview = xcalloc(1, sizeof(*overview));
    struct group group = {.selection = *(const struct selection *)selection};
    struct energy_adder adder = adder_for(data);
    EACH_JOB (job, &group.selection) {
        energy_sums_add(&overview->all, &adder, &group, job);
        if (adder.energies[job_index(data, job)].outcome != OUTCOME_OTHER)
            PUSH(overview->failures, (uint32_t)job_index(data, job));
    }
    return overview;
}

static void free_overview(void *result)
{
    free(((struct overview *)result)->failures.items);
    free(result);
}

static const struct overview *overview_of(const struct query *query)
{
    static const struct derivation derivation = {compute_overview, free_overview};
    return dataset_derived(query->data, &derivation, selection_key(&query->selection),
                           &query->selection);
}

const struct energy_sums *energy_sums_in_all(const struct query *query)
{
    return &overview_of(query)->all;
}

double share_of_energy(const struct query *query, double kwh)
{
    return ratio(kwh, total_sum(energy_sums_in_all(query)->corrected));
}

struct query query_of_failures(const struct query *query)
{
    const struct overview *overview = overview_of(query);
    struct query failures = *query;
    failures.selection.jobs = overview->failures.items;
    failures.selection.count = overview->failures.count;
    return failures;
}

void cost_columns(const struct dataset *data, bool of_all, struct table *table)
{
    const struct tariff *tariff = tariff_of(data);
    struct strbuf assumed = {0};
    if (of_all && known(tariff->money_per_kwh))
        TABLE_COLUMNS(table, {"cost", "Cost", UNIT_MONEY});
    if (known(tariff->money_per_kwh))
        TABLE_COLUMNS(table, {"wasted_cost", "Cost of waste", UNIT_MONEY});
    if (of_all && known(tariff->kg_per_kwh))
        TABLE_COLUMNS(table, {"co2_kg", "kg CO2e", UNIT_NUMBER});
    if (known(tariff->kg_per_kwh))
        TABLE_COLUMNS(table, {"wasted_co2_kg", "kg CO2e of waste", UNIT_NUMBER});
    tariff_describe(data, &assumed);
    if (assumed.length)
        table_note(table, "%s", assumed.data);
    strbuf_release(&assumed);
}

void cost_cells(const struct tariff *tariff, const struct energy_sums *sums, bool of_all,
                struct table *table)
{
    if (of_all && known(tariff->money_per_kwh))
        TABLE_NUMBERS(table, total_sum(sums->corrected) * tariff->money_per_kwh);
    if (known(tariff->money_per_kwh))
        TABLE_NUMBERS(table, total_sum(sums->wasted) * tariff->money_per_kwh);
    if (of_all && known(tariff->kg_per_kwh))
        TABLE_NUMBERS(table, total_sum(sums->kg));
    if (known(tariff->kg_per_kwh))
        TABLE_NUMBERS(table, total_sum(sums->wasted_kg));
}

void note_energy_basis(const struct query *query, struct table *table)
{
    const struct energy_sums *all = energy_sums_in_all(query);
    if (!dataset_has(query->data, HAS(ENERGY)))
        table_note(
            table,
            "The log has no energy readings, so every figure is an estimate from nominal watts.");
    else if (!energy_can_be_divided(query->data))
        table_note(table, "Without NodeList, Start and End, shared nodes cannot be divided, so "
                          "totals may count a node more than once.");
    if (all->corrected.missing)
        table_note(table, "Left out of the energy: %s with no reading and no allocated CPU time.",
                   say_counted((double)all->corrected.missing, "job").text);
}
