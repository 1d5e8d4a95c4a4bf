#include "report/overview.h"

#include "report/analyses/energy/energy_sums.h"
#include "report/capacity.h"

enum {
    USERS,
    CPU_HOURS,
    GPU_HOURS,
    MEDIAN_WAIT,
    P90_WAIT,
    WITHIN_TARGET,
    CPUS_HELD,
    GPUS_HELD,
    CPU_USE,
    MEMORY_USE,
    ENERGY,
    WASTED,
    METERED,
    FIGURE_COUNT
};

/* A null remark says whether the energy is metered or estimated. */
static const struct key_figure figures[FIGURE_COUNT] = {
    [USERS] = {&usage_analysis, "users", "Users", .remark = ""},
    [CPU_HOURS] = {&usage_analysis, "cpu_hours", "CPU-hours", "allocated", .by_partition = true},
    [GPU_HOURS] = {&usage_analysis, "gpu_hours", "GPU-hours", "allocated", .by_partition = true},
    [MEDIAN_WAIT] = {&waits_analysis, "p50_s", "Median wait", "of jobs that started", true,
                     .leading = true},
    [P90_WAIT] = {&waits_analysis, "p90_s", "90% started within", "", true, .leading = true},
    [WITHIN_TARGET] = {&waits_analysis, "within_target_share", "Within the target",
                       .remark = "of jobs that started"},
    [CPUS_HELD] = {&demand_analysis, "own_cpu_share", "CPUs held", "of the capacity", true,
                   .leading = true},
    [GPUS_HELD] = {&demand_analysis, "own_gpu_share", "GPUs held", "of the capacity",
                   .leading = true},
    [CPU_USE] = {&efficiency_analysis, "cpu_eff", "CPU efficiency", "used, of what was held",
                 .by_partition = true},
    [MEMORY_USE] = {&efficiency_analysis, "mem_eff", "Memory efficiency",
                    .remark = "at each job's peak"},
    [ENERGY] = {&energy_analysis, "energy_kwh", "Energy of jobs", NULL, true, .leading = true},
    [WASTED] = {&energy_analysis, "wasted_share", "Energy wasted", NULL, true, .leading = true},
    [METERED] = {&energy_analysis, "metered_share", "Hours metered", "", .by_partition = true},
};

double figure_at(const struct table *table, size_t row, const char *column)
{
    bool inferred =
        table_has_column(table, "inferred") && table_number_at(table, row, "inferred") == 1;
    return inferred ? MISSING : table_number_at(table, row, column);
}

/* Medians and counts of users cannot be summed from partitions, so each table is run ungrouped. */
static void find_values(struct overview *overview, const struct query *whole,
                        struct key_figure *all)
{
    struct query query = *whole;
    struct table table = {0};
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        struct key_figure *figure = &all[i];
        *figure = figures[i];
        if (!i || figure->analysis != figures[i - 1].analysis) {
            table_release(&table);
            if (analysis_run(figure->analysis, &query, "none", &table, &(struct error){0}))
                table_release(&table);
        }
        figure->value = table_rows(&table) ? figure_at(&table, 0, figure->column) : MISSING;
        if (((i == GPU_HOURS || i == GPUS_HELD) && figure->value == 0) ||
            (figure->analysis == &demand_analysis && known(figure->value) &&
             capacity_is_doubtful(&query)))
            figure->value = MISSING;
        if (known(figure->value))
            figure->text = arena_format(
                &overview->texts, "%s",
                say_value(table_column(&table, figure->column)->unit, figure->value, NULL).text);
    }
    table_release(&table);
}

/* Returns what the energy rests on, in words. */
static const char *describe_energy(struct overview *overview, const struct query *query,
                                   struct key_figure *all)
{
    if (!known(all[ENERGY].value))
        return "";
    struct energy_figure energy = energy_sums_corrected(energy_sums_in_all(query));
    all[ENERGY].text =
        arena_format(&overview->texts, "%s", say_energy_amount(query->data, energy).text);
    if (energy_is_range(energy))
        return energy.nominal_kwh < energy.kwh ? "partly estimated from nominal watts"
                                               : "estimated from nominal watts";
    return all[METERED].value >= 1  ? "metered"
           : all[METERED].value > 0 ? "partly estimated"
                                    : "estimated";
}

static void add_verdict(const struct query *query, const struct key_figure *all, struct strbuf *out)
{
    const struct settings *settings = dataset_settings(query->data);
    double within = all[WITHIN_TARGET].value;
    if (known(within))
        strbuf_addf(out, "%s %s of jobs started within %s%s, and one in ten waited over %s. ",
                    within >= SHORT_WAITS_SHARE  ? "Waits are short:"
                    : within >= FAIR_WAITS_SHARE ? "Some jobs wait long:"
                                                 : "Many jobs wait long: only",
                    all[WITHIN_TARGET].text,
                    settings->wait_targets.count ? "their partition's target" : "the target of ",
                    settings->wait_targets.count
                        ? ""
                        : say_seconds(settings->wait_target_minutes * MINUTE_S).text,
                    all[P90_WAIT].text);
    if (known(all[CPUS_HELD].value)) {
        strbuf_addf(out, "On average, %s held %s of the CPUs",
                    query->filtered ? "the selected jobs" : "jobs", all[CPUS_HELD].text);
        if (known(all[GPUS_HELD].value))
            strbuf_addf(out, " and %s of the GPUs", all[GPUS_HELD].text);
        strbuf_adds(out, ". ");
    }
    if (known(all[ENERGY].value + all[WASTED].value))
        strbuf_addf(out, "Jobs used %s (%s), and %s of that went to jobs that failed. ",
                    all[ENERGY].text, all[ENERGY].remark, all[WASTED].text);
    strbuf_cut(out, out->length - (out->length > 0));
}

void overview_init(struct overview *overview, const struct query *query)
{
    struct key_figure all[FIGURE_COUNT];
    struct strbuf verdict = {0};
    *overview = (struct overview){.verdict = ""};
    find_values(overview, query, all);
    const char *basis = describe_energy(overview, query, all);
    PUSH(overview->figures,
         (struct key_figure){
             &usage_analysis, "jobs", "Jobs",
             query->request.since || query->request.until ? "queued or running in the window" : "",
             .value = (double)query->selection.count,
             .text = arena_format(&overview->texts, "%s",
                                  say_count((double)query->selection.count).text)});
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        all[i].remark = all[i].remark ? all[i].remark : basis;
        if (known(all[i].value))
            PUSH(overview->figures, all[i]);
    }
    add_verdict(query, all, &verdict);
    overview->verdict = strbuf_move(&verdict, &overview->texts).at;
}

void overview_release(struct overview *overview)
{
    free(overview->figures.items);
    arena_release(&overview->texts);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    struct overview overview;
    overview_init(&overview, query);
    TABLE_COLUMNS(table, {"figure", "Figure", UNIT_TEXT}, {"text", "Value", UNIT_TEXT},
                  {"remark", "Remark", UNIT_TEXT}, {"value", "As a number", UNIT_NUMBER},
                  {"table", "From the table", UNIT_TEXT}, {"leading", "Leading", UNIT_FLAG});
    table->key_count = 1;
    EACH (figure, overview.figures) {
        table_term(table, figure->column, figure->label);
        table_textf(table, "%s", figure->text);
        table_text(table, figure->remark);
        TABLE_NUMBERS(table, figure->value);
        table_text(table, figure->analysis->name);
        TABLE_NUMBERS(table, figure->leading);
    }
    if (*overview.verdict)
        table_note(table, "%s", overview.verdict);
    overview_release(&overview);
    return 0;
}

const struct analysis overview_analysis = {
    .name = "overview",
    .columns = "text,remark",
    .title = "How the cluster is doing",
    .about = "The key figures over all the selected jobs.",
    .section = SECTION_USAGE,
    .flags = ANALYSIS_SHOW_ONLY,
    .reads = EVERY_FIELD,
    .run = run,
};
