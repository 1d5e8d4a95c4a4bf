/* The figures that open a report. Each is a cell of a table further down, never worked out here. */
#include "report/doubts.h"
#include "report/page/parts.h"

enum { GLANCE_ROWS = 12 };

static const struct figure {
    const struct analysis *analysis;
    const char *column, *label;
    const char *remark; /* null for whether the energy is estimated */
    bool by_partition;  /* it is also a column of the table of partitions */
    bool if_any;        /* left out when it is 0 */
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
    /* Last, and among the totals only as that remark. */
    {&energy_analysis, "metered_share", "Hours metered", "", true, false},
};

enum { FIGURE_COUNT = COUNT_OF(figures) };

/* A share of a capacity that is inferred or in doubt needs its table's notes, so it is left to
 * that. */
static double figure_at(const struct table *table, size_t row, const char *column)
{
    bool inferred =
        table_has_column(table, "inferred") && table_number_at(table, row, "inferred") == 1;
    return inferred ? MISSING : table_number_at(table, row, column);
}

/* Medians and counts of users cannot be summed from partitions, so each table is run ungrouped. */
static void *compute_totals(const struct dataset *data, const void *argument)
{
    (void)data;
    double *totals = xmalloc(FIGURE_COUNT, sizeof(*totals));
    struct query query = *(const struct query *)argument;
    struct table table = {0};
    struct error error;
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        if (!i || figures[i].analysis != figures[i - 1].analysis) {
            table_release(&table);
            if (analysis_run(figures[i].analysis, &query, "none", &table, &error))
                table_release(&table);
        }
        totals[i] = table_rows(&table) ? figure_at(&table, 0, figures[i].column) : MISSING;
        if ((figures[i].if_any && totals[i] == 0) ||
            (figures[i].analysis == &demand_analysis && has_doubts(&query)))
            totals[i] = MISSING;
    }
    table_release(&table);
    return totals;
}

/* The figure's table under its own grouping, or null if the log does not allow it. */
static const struct table *table_of(const struct report *report, const struct figure *figure)
{
    for (size_t i = 0; i < report->exhibits.count; i++) {
        const struct exhibit *exhibit = &report->exhibits.items[i];
        if (exhibit->analysis == figure->analysis && !exhibit->regrouped && !exhibit->absent)
            return &exhibit->table;
    }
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
    put(page, "figures");
    PUT(page, "figure", "label", "Jobs", "value", say_count((double)query->selection.count).text,
        "name", "usage", "remark",
        query->request.since || query->request.until ? "queued or running in the window" : "");
    for (size_t i = 0; i + 1 < FIGURE_COUNT; i++) {
        const struct figure *figure = &figures[i];
        const struct table *table = table_of(page->report, figure);
        if (table && known(totals[i]))
            PUT(page, "figure", "label", figure->label, "value",
                say_value(unit_of(table, figure), totals[i], NULL).text, "name",
                figure->analysis->name, "remark", figure->remark ? figure->remark : source);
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

static void put_glance(struct page *page, const double *totals)
{
    const struct table *sources[FIGURE_COUNT];
    struct table glance = {0};
    uint32_t rows[GLANCE_ROWS], count = 0;
    TABLE_COLUMNS(&glance, {"partition", "Partition", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT});
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        bool wanted = figures[i].by_partition && known(totals[i]);
        sources[i] = wanted ? table_of(page->report, &figures[i]) : NULL;
        if (sources[i])
            TABLE_COLUMNS(&glance,
                          {figures[i].column, figures[i].label, unit_of(sources[i], &figures[i])});
    }
    for (; count < page->partition_count && count < GLANCE_ROWS; count++) {
        const struct group *group = nth_partition(page, count);
        rows[count] = count;
        table_text(&glance, group->labels[0]);
        TABLE_NUMBERS(&glance, (double)group->selection.count);
        for (size_t i = 0; i < FIGURE_COUNT; i++)
            if (sources[i])
                TABLE_NUMBERS(&glance,
                              partition_value(sources[i], group->labels[0], figures[i].column));
    }
    put_rows(page, (struct excerpt){&glance, rows, count, 0});
    if (count < page->partition_count)
        PUT(page, "glance_cut", "shown", say_count(count).text, "count",
            say_count((double)page->partition_count).text);
    table_release(&glance);
}

void put_summary(struct page *page)
{
    /* Kept, as each form of the page wants them. */
    static const struct derivation derivation = {compute_totals, free};
    const struct query *query = page->report->query;
    const double *totals =
        dataset_derived(page->data, &derivation, selection_key(&query->selection), query);
    put_totals(page, totals);
    if (has_partition_sections(page))
        put_glance(page, totals);
}
