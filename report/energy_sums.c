#include "report/energy_sums.h"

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
    if (part == 0)
        return;
    double kwh = energy->joules * part / JOULES_PER_KWH,
           reported_kwh = job->energy_reported_j * part / JOULES_PER_KWH,
           cpu_s = or_else(job->cpu_alloc_s * part, 0);
    double kg = job_is_placed(job)
                    ? tariff_kg(adder->tariff, kwh, greater(job->start, window->from),
                                lesser(job->stop, window->to))
                    : kwh * adder->tariff->kg_per_kwh;
    sums->jobs++;
    sums->metered_jobs += energy_is_metered(energy);
    sums->set_aside_jobs += energy->set_aside;
    sums->apart_jobs += energy_is_apart(energy);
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
        sums->wasted_jobs++;
        sums->idle_assumed += energy->idle_assumed ? or_else(kwh, 0) : 0;
        total_add(&sums->wasted, kwh);
        total_add(&sums->wasted_reported, reported_kwh);
        total_add(&sums->avoidable, kwh * energy->above_idle);
        total_add(&sums->wasted_kg, kg);
    } else if (job->state == STATE_COMPLETED && !energy_is_apart(energy)) {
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
    struct energy_sums all, wasted;
    ARRAY(uint32_t) failures;
};

static void *survey(const struct dataset *data, const void *selection)
{
    struct overview *overview = xcalloc(1, sizeof(*overview));
    struct group group = {.selection = *(const struct selection *)selection};
    struct energy_adder adder = adder_for(data);
    EACH_JOB (job, &group.selection) {
        const struct job_energy *energy = &adder.energies[job_index(data, job)];
        energy_sums_add(&overview->all, &adder, &group, job);
        if (energy_is_wasted(energy))
            energy_sums_add(&overview->wasted, &adder, &group, job);
        if (energy->outcome != OUTCOME_OTHER)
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
    static const struct derivation derivation = {survey, free_overview};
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

void note_waste(const struct query *query, struct table *table)
{
    const struct overview *overview = overview_of(query);
    const struct energy_sums *all = &overview->all, *wasted = &overview->wasted;
    if (!dataset_has(query->data, HAS(ENERGY)))
        table_note(
            table,
            "The log has no energy readings, so every figure is an estimate from nominal watts.");
    else if (wasted->estimated_cpu_s > 0)
        table_note(table, "The waste of %s of failed jobs' allocated CPU-hours is estimated.",
                   say_share(wasted->estimated_cpu_s / wasted->cpu_s).text);
    if (all->corrected.missing)
        table_note(table, "Left out of the energy: %s with no reading and no allocated CPU time.",
                   say_counted((double)all->corrected.missing, "job").text);
    if (all->chained > 0)
        table_note(table, "Not counted as waste: %s of timeouts that look like checkpoint chains.",
                   say_kwh(all->chained).text);
    if (all->excused > 0)
        table_note(table, "Not counted as waste: %s of failures that the site file excuses.",
                   say_kwh(all->excused).text);
}

size_t note_concentration(struct table *table, const char *column, const char *what)
{
    size_t rows = table_rows(table), few = 0;
    double *values = xmalloc(rows, sizeof(*values)), all = table_sum(table, column), sum = 0;
    for (size_t row = 0; row < rows; row++)
        values[row] = table_number_at(table, row, column);
    size_t count = sort_values(values, rows);
    while (few < count && sum < 0.8 * all)
        sum += values[count - ++few];
    if (few && rows > 2)
        table_note(table, "Of %s with failures, %s make%s %s of the waste.",
                   say_counted((double)rows, what).text, say_count((double)few).text,
                   few == 1 ? "s" : "", say_share(sum / all).text);
    free(values);
    return few;
}
