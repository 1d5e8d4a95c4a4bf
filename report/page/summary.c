/* The key figures at the top of a report. Each is a cell of a table further down. */
#include "report/analyses/energy/energy_sums.h"
#include "report/capacity.h"
#include "report/page/parts.h"

enum { MOST_PARTITIONS = 12 };

static const struct figure {
    const struct analysis *analysis;
    const char *column, *label;
    const char *remark; /* null to say whether the energy is metered or estimated */
    bool by_partition;  /* it is also a column of the table of partitions */
    bool omit_zero;     /* left out when it is 0 */
} figures[] = {
    {&usage_analysis, "users", "Users", "", false, false},
    {&usage_analysis, "cpu_hours", "CPU-hours", "allocated", true, false},
    {&usage_analysis, "gpu_hours", "GPU-hours", "allocated", true, true},
    {&demand_analysis, "own_cpu_share", "CPUs held", "of the capacity", true, false},
    {&demand_analysis, "own_gpu_share", "GPUs held", "of the capacity", false, true},
    {&waits_analysis, "p50_s", "Median wait", "of jobs that started", true, false},
    {&waits_analysis, "p90_s", "90% started within", "", true, false},
    {&efficiency_analysis, "cpu_eff", "CPU efficiency", "used, of what was held", true, false},
    {&efficiency_analysis, "mem_eff", "Memory efficiency", "at each job's peak", false, false},
    {&energy_analysis, "energy_kwh", "Energy of jobs", NULL, true, false},
    {&energy_analysis, "wasted_share", "Energy wasted", NULL, true, false},
    /* Must be last. Among the totals it only decides the remark on energy. */
    {&energy_analysis, "metered_share", "Hours metered", "", true, false},
};

enum { FIGURE_COUNT = COUNT_OF(figures) };

/* A share of an inferred capacity would mislead without its table's notes, so it is left out. */
static double figure_at(const struct table *table, size_t row, const char *column)
{
    bool inferred =
        table_has_column(table, "inferred") && table_number_at(table, row, "inferred") == 1;
    return inferred ? MISSING : table_number_at(table, row, column);
}

/* Medians and counts of users cannot be summed from partitions, so each table is run ungrouped. */
double *summary_totals(const struct query *report_query)
{
    double *totals = xmalloc(FIGURE_COUNT, sizeof(*totals));
    struct query query = *report_query;
    struct table table = {0};
    struct error error;
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        if (!i || figures[i].analysis != figures[i - 1].analysis) {
            table_release(&table);
            if (analysis_run(figures[i].analysis, &query, "none", &table, &error))
                table_release(&table);
        }
        totals[i] = table_rows(&table) ? figure_at(&table, 0, figures[i].column) : MISSING;
        if ((figures[i].omit_zero && totals[i] == 0) ||
            (figures[i].analysis == &demand_analysis && capacity_is_doubtful(&query)))
            totals[i] = MISSING;
    }
    table_release(&table);
    return totals;
}

/* The figure's table under its own grouping, or null if the log does not allow it. */
static const struct table *table_of(const struct report *report, const struct figure *figure)
{
    EACH (entry, report->entries)
        if (entry->analysis == figure->analysis && !entry->extra_grouping && !entry->failure)
            return &entry->table;
    return NULL;
}

static enum unit unit_of(const struct table *table, const struct figure *figure)
{
    return table_column(table, figure->column)->unit;
}

static void put_totals(struct page *page, const double *totals)
{
    const struct query *query = page->report->query;
    double metered = totals[FIGURE_COUNT - 1];
    const char *source = metered >= 1 ? "metered" : metered > 0 ? "partly estimated" : "estimated";
    struct energy_figure energy = energy_sums_corrected(energy_sums_in_all(query));
    if (energy_is_range(energy))
        source = energy.nominal_kwh < energy.kwh ? "partly estimated from nominal watts"
                                                 : "estimated from nominal watts";
    put(page, "figures");
    PUT(page, "figure", "label", "Jobs", "value", say_count((double)query->selection.count).text,
        "name", "usage", "remark",
        query->request.since || query->request.until ? "queued or running in the window" : "");
    for (size_t i = 0; i + 1 < FIGURE_COUNT; i++) {
        const struct figure *figure = &figures[i];
        const struct table *table = table_of(page->report, figure);
        if (table && known(totals[i]))
            PUT(page, "figure", "label", figure->label, "value",
                unit_of(table, figure) == UNIT_KWH
                    ? say_energy_amount(query->data, energy).text
                    : say_value(unit_of(table, figure), totals[i], NULL).text,
                "name", figure->analysis->name, "remark", figure->remark ? figure->remark : source);
    }
    put(page, "figures_end");
}

static double partition_value(const struct table *table, const char *partition, const char *column)
{
    for (size_t row = 0; row < table_rows(table); row++)
        if (!strcmp(table_text_at(table, row, "partition"), partition))
            return figure_at(table, row, column);
    return MISSING;
}

/* Whether the figure is energy that its table gives as a range, whose two ends are then shown. */
static bool is_ranged(const struct table *table, const struct figure *figure)
{
    return table && unit_of(table, figure) == UNIT_KWH && table_has_column(table, "energy_low_kwh");
}

static void put_partition_summary(struct page *page, const double *totals)
{
    const struct table *sources[FIGURE_COUNT];
    struct table summary = {0};
    uint32_t rows[MOST_PARTITIONS], count = 0;
    TABLE_COLUMNS(&summary, {"partition", "Partition", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT});
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        bool wanted = figures[i].by_partition && known(totals[i]);
        sources[i] = wanted ? table_of(page->report, &figures[i]) : NULL;
        if (is_ranged(sources[i], &figures[i]))
            TABLE_COLUMNS(&summary, {"energy_low_kwh", "Energy of jobs, from", UNIT_KWH},
                          {"energy_high_kwh", "to", UNIT_KWH});
        else if (sources[i])
            TABLE_COLUMNS(&summary,
                          {figures[i].column, figures[i].label, unit_of(sources[i], &figures[i])});
    }
    for (; count < page->partition_count && count < MOST_PARTITIONS; count++) {
        const struct group *group = nth_partition(page, count);
        rows[count] = count;
        table_text(&summary, group->labels[0]);
        TABLE_NUMBERS(&summary, (double)group->selection.count);
        for (size_t i = 0; i < FIGURE_COUNT; i++)
            if (is_ranged(sources[i], &figures[i]))
                TABLE_NUMBERS(&summary,
                              partition_value(sources[i], group->labels[0], "energy_low_kwh"),
                              partition_value(sources[i], group->labels[0], "energy_high_kwh"));
            else if (sources[i])
                TABLE_NUMBERS(&summary,
                              partition_value(sources[i], group->labels[0], figures[i].column));
    }
    put_rows(page, (struct excerpt){&summary, rows, count, 0});
    if (count < page->partition_count)
        PUT(page, "summary_cut", "shown", say_count(count).text, "count",
            say_count((double)page->partition_count).text);
    table_release(&summary);
}

void put_summary(struct page *page)
{
    put_totals(page, page->totals);
    if (has_partition_sections(page))
        put_partition_summary(page, page->totals);
}
