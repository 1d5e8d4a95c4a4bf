#include "report/analyses/energy/energy_sums.h"

#include "features/energy/meters.h"

static struct energy_adder adder_for(const struct dataset *data)
{
    return (struct energy_adder){energy_of(data), tariff_of(data)};
}

int energy_adder_init(struct energy_adder *adder, const struct dataset *data, struct error *error)
{
    *adder = adder_for(data);
    return energy_check(data, error);
}

static void add_nominal(struct nominal_parts *parts, const struct job_energy *energy, double kwh,
                        double kg)
{
    parts->corrected += kwh;
    parts->kg += kg;
    parts->chained += energy->outcome == OUTCOME_CHAINED ? kwh : 0;
    parts->excused += energy->outcome == OUTCOME_EXCUSED ? kwh : 0;
    if (energy_is_wasted(energy)) {
        parts->wasted += kwh;
        parts->avoidable += kwh * energy->above_idle;
        parts->wasted_kg += kg;
    }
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
    sums->running_jobs++;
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
    if (energy_is_nominal(energy))
        add_nominal(&sums->nominal, energy, kwh, kg);
    if (energy_is_wasted(energy)) {
        sums->wasted_jobs += booked;
        sums->running_wasted_jobs++;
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

void count_columns(const struct query *query, const char *name, const char *label,
                   struct table *table)
{
    bool by_period = false;
    for (size_t i = 0; i < query->by.count; i++)
        by_period |= key_is_period(query->by.items[i]);
    TABLE_COLUMNS(table, {name, label, UNIT_COUNT});
    if (by_period)
        TABLE_COLUMNS(table, RUNNING_COLUMN);
}

void count_cells(struct table *table, double ended, double ran)
{
    if (table_has_column(table, "running_jobs"))
        TABLE_NUMBERS(table, ended);
    TABLE_NUMBERS(table, ran);
}

bool uses_nominal_watts(const struct query *query)
{
    return energy_sums_in_all(query)->nominal.corrected > 0;
}

void ranged_column(bool nominal, struct column column, struct table *table)
{
    table_columns(table, &column, 1);
    if (!nominal)
        return;
    const char *unit =
        column.unit == UNIT_MONEY ? strchr(column.name, '\0') : strrchr(column.name, '_');
    int stem = (int)(unit - column.name);
    TABLE_COLUMNS(table,
                  {arena_format(&table->texts, "%.*s_low%s", stem, column.name, unit),
                   arena_format(&table->texts, "%s, low", column.label), column.unit},
                  {arena_format(&table->texts, "%.*s_high%s", stem, column.name, unit),
                   arena_format(&table->texts, "%s, high", column.label), column.unit});
}

/* Asks the table, which is quicker for each row than asking the query. */
static bool has_ranges(const struct table *table)
{
    return table_has_column(table, "nominal_kwh");
}

void ranged_cell(struct table *table, const struct query *query, double amount, double nominal)
{
    struct energy_range range = nominal_range(dataset_settings(query->data), amount, nominal);
    TABLE_NUMBERS(table, amount);
    if (has_ranges(table))
        TABLE_NUMBERS(table, range.low, range.high);
}

void nominal_column(bool nominal, struct table *table)
{
    if (nominal)
        TABLE_COLUMNS(table, {"nominal_kwh", "From nominal watts", UNIT_KWH});
}

void nominal_cell(struct table *table, double kwh)
{
    if (has_ranges(table))
        TABLE_NUMBERS(table, kwh);
}

void figure_columns(const struct query *query, const char *name, struct table *table)
{
    ranged_column(uses_nominal_watts(query),
                  (struct column){name, strcmp(name, "wasted_kwh") ? "Energy" : "Wasted", UNIT_KWH},
                  table);
    TABLE_COLUMNS(table, {"estimated_kwh", "Of that, estimated", UNIT_KWH});
    nominal_column(uses_nominal_watts(query), table);
}

void figure_cells(struct table *table, const struct query *query, struct energy_figure figure)
{
    ranged_cell(table, query, figure.kwh, figure.nominal_kwh);
    TABLE_NUMBERS(table, figure.estimated_kwh);
    nominal_cell(table, figure.nominal_kwh);
}

struct energy_figure figure_of_rows(const struct table *table, const char *name, size_t from,
                                    size_t to)
{
    struct energy_figure sum = {MISSING, 0, 0};
    for (size_t row = from; row < to; row++) {
        sum.kwh = add_known(sum.kwh, table_number_at(table, row, name));
        sum.estimated_kwh =
            add_known(sum.estimated_kwh, table_number_at(table, row, "estimated_kwh"));
        if (has_ranges(table))
            sum.nominal_kwh =
                add_known(sum.nominal_kwh, table_number_at(table, row, "nominal_kwh"));
    }
    return sum;
}

void cost_columns(const struct query *query, bool of_all, struct table *table)
{
    const struct tariff *tariff = tariff_of(query->data);
    struct strbuf assumed = {0};
    if (of_all && known(tariff->money_per_kwh))
        ranged_column(uses_nominal_watts(query), (struct column){"cost", "Cost", UNIT_MONEY},
                      table);
    if (known(tariff->money_per_kwh))
        ranged_column(uses_nominal_watts(query),
                      (struct column){"wasted_cost", "Cost of waste", UNIT_MONEY}, table);
    if (of_all && known(tariff->kg_per_kwh))
        ranged_column(uses_nominal_watts(query), (struct column){"co2_kg", "kg CO2e", UNIT_NUMBER},
                      table);
    if (known(tariff->kg_per_kwh))
        ranged_column(uses_nominal_watts(query),
                      (struct column){"wasted_co2_kg", "kg CO2e of waste", UNIT_NUMBER}, table);
    tariff_describe(query->data, &assumed);
    if (assumed.length)
        table_note(table, "%s", assumed.data);
    strbuf_release(&assumed);
}

void cost_cells(const struct query *query, const struct energy_sums *sums, bool of_all,
                struct table *table)
{
    const struct tariff *tariff = tariff_of(query->data);
    double price = tariff->money_per_kwh;
    if (of_all && known(price))
        ranged_cell(table, query, total_sum(sums->corrected) * price,
                    sums->nominal.corrected * price);
    if (known(price))
        ranged_cell(table, query, total_sum(sums->wasted) * price, sums->nominal.wasted * price);
    if (of_all && known(tariff->kg_per_kwh))
        ranged_cell(table, query, total_sum(sums->kg), sums->nominal.kg);
    if (known(tariff->kg_per_kwh))
        ranged_cell(table, query, total_sum(sums->wasted_kg), sums->nominal.wasted_kg);
}

void note_nominal_watts(const struct settings *settings, struct table *table)
{
    table_note(
        table,
        "Nominal watts are %g for a core, %g for a GPU and %g for a GB. The true energy is taken "
        "to be %g to %g times a figure from them; for a single partition or job it can be further "
        "off.",
        settings->core_w, settings->gpu_w, settings->mem_gb_w, settings->nominal_low,
        settings->nominal_high);
}

const char *kwh_axis(const struct query *query)
{
    struct energy_figure all = energy_sums_corrected(energy_sums_in_all(query));
    return !energy_is_range(all)       ? "kWh, with estimates"
           : all.nominal_kwh < all.kwh ? "kWh, partly from nominal watts"
                                       : "kWh from nominal watts: a rough guide";
}

void note_energy_basis(const struct query *query, struct table *table)
{
    const struct energy_sums *all = energy_sums_in_all(query);
    EACH (meter, meters_of(query->data)->all)
        if (meter->problem)
            table_note(table, "The meter '%s' is left out: %s.", meter->name, meter->problem);
    if (meters_of(query->data)->usable)
        table_note(table, "A job with no reading from Slurm gets its part of what meters outside "
                          "Slurm read. That is an estimate unless each of its nodes has its own "
                          "meter; see `qwatt show meters`.");
    else if (!dataset_has(query->data, HAS(ENERGY)))
        table_note(
            table,
            "The log has no energy readings, so every figure is an estimate from nominal watts.");
    else if (!energy_can_be_divided(query->data))
        table_note(table, "Without NodeList, Start and End, shared nodes cannot be divided, so "
                          "totals may count a node more than once.");
    if (energy_guesses_idle_split(query->data))
        table_note(
            table,
            "A meter of several node types cannot tell which of them draws the idle power, so that "
            "is divided by their size. This can move a fifth or more of the energy of someone who "
            "uses only one type. To settle it, state each type's idle power under [idle_watts].");
    if (uses_nominal_watts(query))
        note_nominal_watts(dataset_settings(query->data), table);
    if (all->corrected.missing)
        table_note(table, "Left out of the energy: %s with no reading and no allocated CPU time.",
                   say_counted((double)all->corrected.missing, "job").text);
}
