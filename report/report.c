#include "report/report.h"

#include "report/actions/actions.h"
#include "report/charting.h"
#include "report/paper/paper.h"

#include <pthread.h>
#include <stdatomic.h>

/* The entries of one analysis, which have their tables, but no names, charts or findings yet. */
struct analysis_tables {
    ARRAY(struct report_entry) entries;
    struct arena texts;
};

/* What the threads that make the tables share. */
struct table_work {
    const struct query *query;
    struct analysis_tables *tables; /* by place in the report */
    struct simulated_actions simulated;
    atomic_size_t done;
};

static void name_entry(struct report *report, struct report_entry *entry)
{
    const struct query *query = &entry->query;
    const struct analysis *analysis = entry->analysis;
    struct strbuf name = {0};
    strbuf_adds(&name, analysis->name);
    for (size_t i = 0; entry->extra_grouping && i < query->by.count; i++)
        strbuf_addf(&name, "-%s%s", i ? "" : "by-", key_infos[query->by.items[i]].name);
    if (entry->extra_grouping && !query->by.count)
        strbuf_adds(&name, "-total");
    entry->name = arena_format(&report->texts, "%s", name.data);
    entry->title = !entry->extra_grouping ? analysis->title
                                          : arena_format(&report->texts, "%s %s%s", analysis->title,
                                                         query->by.count ? "by " : "in all",
                                                         say_keys(&query->by).text);
    strbuf_release(&name);
}

const struct report_entry *report_entry_named(const struct report *report, const char *name)
{
    EACH (entry, report->entries)
        if (!strcmp(entry->name, name))
            return entry;
    return NULL;
}

/* `by` is null for the analysis's own grouping. Returns whether there is a table. */
static bool make_table(struct analysis_tables *made, const struct query *query,
                       const struct analysis *analysis, const char *by, bool csv_only)
{
    struct report_entry entry = {
        .analysis = analysis, .query = *query, .extra_grouping = by, .csv_only = csv_only};
    struct error error;
    if (analysis->flags & ANALYSIS_PER_JOB &&
        (double)query->selection.count > dataset_settings(query->data)->report_job_rows)
        entry.failure = arena_format(&made->texts, "too long for a report; use `qwatt show %s`",
                                     analysis->name);
    else if (analysis_run(analysis, &entry.query, by, &entry.table, &error))
        entry.failure = arena_format(&made->texts, "%s", error.message);
    PUSH(made->entries, entry);
    return !entry.failure;
}

/* Takes over the entry's table, and adds its charts and findings. */
static void add_entry(struct report *report, struct report_entry entry)
{
    const struct analysis *analysis = entry.analysis;
    name_entry(report, &entry);
    if (entry.extra_grouping && (entry.failure || report_entry_named(report, entry.name))) {
        table_release(&entry.table);
        return;
    }
    entry.first_chart = report->charts.all.count;
    report->charts.prefix = report->findings.evidence = entry.name;
    if (entry.failure)
        entry.failure = arena_format(&report->texts, "%s", entry.failure);
    if (!entry.failure && !entry.csv_only)
        analysis_add_charts(analysis, &entry.query, &entry.table, &report->charts);
    if (!entry.failure && table_rows(&entry.table) && analysis->findings && !entry.extra_grouping)
        analysis->findings(&entry.query, &entry.table, &report->findings);
    entry.chart_count = report->charts.all.count - entry.first_chart;
    PUSH(report->entries, entry);
}

/* If the window spans too few of the grouping's weeks or months to show a trend, returns the same
 * grouping by a shorter period; otherwise null. A period is always the first key of `also_by`. */
static const char *with_finer_period(const struct query *query, const char *by, struct arena *texts)
{
    enum { FEWEST_PERIODS = 3 };
    double days = (query->capacity_to - query->capacity_from) / DAY_S;
    size_t length = strcspn(by, ",");
    bool weekly = span_is((struct span){by, length}, "week"),
         monthly = span_is((struct span){by, length}, "month");
    if ((weekly || monthly) && days <= FEWEST_PERIODS * 7)
        return arena_format(texts, "day%s", by + length);
    if (monthly && days <= FEWEST_PERIODS * 30)
        return arena_format(texts, "week%s", by + length);
    return NULL;
}

static void make_tables(struct analysis_tables *made, const struct query *query,
                        const struct analysis *analysis)
{
    const char *asked = query->request.by;
    if (analysis->flags & ANALYSIS_SHOW_ONLY ||
        (analysis->flags & ANALYSIS_NEEDS_MOMENT && !known(query->at)) ||
        !make_table(made, query, analysis, NULL, false) || !analysis->by)
        return;
    if (asked && strcmp(asked, analysis->by) != 0)
        make_table(made, query, analysis, asked, false);
    for (struct span rest = span_of(analysis->also_by ? analysis->also_by : ""); rest.length;) {
        struct span piece = span_take(&rest, ';');
        const char *by = arena_text(&made->texts, piece.at, piece.length);
        const char *finer = with_finer_period(query, by, &made->texts);
        make_table(made, query, analysis, by, finer);
        if (finer)
            make_table(made, query, analysis, finer, false);
    }
}

static void make_tables_of_kind(struct table_work *work, bool research)
{
    for (size_t i = 0; i < analysis_count; i++) {
        const struct analysis *analysis = analysis_in_order(i);
        if (!(analysis->flags & ANALYSIS_RESEARCH) == research)
            continue;
        context_progress(work->query->data->context, analysis->name,
                         (double)work->done++ / (double)analysis_count);
        make_tables(&work->tables[i], work->query, analysis);
    }
}

static void *make_descriptive_tables(void *argument)
{
    struct table_work *work = argument;
    make_tables_of_kind(work, false);
    work->simulated = simulate_actions(work->query);
    return NULL;
}

/* Sweeps and the replay mostly keep one CPU busy, so they run beside the fitting of models. */
static void make_all_tables(struct table_work *work)
{
    pthread_t thread;
    bool beside = work->query->data->context->threads > 1 &&
                  !pthread_create(&thread, NULL, make_descriptive_tables, work);
    make_tables_of_kind(work, true);
    if (beside)
        pthread_join(thread, NULL);
    else
        make_descriptive_tables(work);
}

static const char *say_scope(struct report *report)
{
    const struct query *query = report->query;
    const struct zone *zone = &query->data->context->zone;
    struct strbuf scope = {0};
    strbuf_adds(&scope, say_counted((double)query->selection.count, "job").text);
    if (known(query->selection.from))
        strbuf_addf(&scope, " from %s to %s (%s)", say_date(zone, query->selection.from).text,
                    say_date(zone, query->selection.to - 1).text, zone->name);
    for (int key = 0; key < FILTER_COUNT; key++) {
        if (!query->request.filters[key])
            continue;
        strbuf_addf(&scope, "; only %s ", key_infos[key].name);
        dataset_alias_list(query->data, key_infos[key].field, query->request.filters[key], &scope);
    }
    return strbuf_move(&scope, &report->texts).at;
}

void report_init(struct report *report, const struct query *query, const char *command)
{
    *report = (struct report){.query = query, .command = command};
    struct table_work work = {.query = query,
                              .tables = xcalloc(analysis_count, sizeof(*work.tables))};
    make_all_tables(&work);
    for (size_t i = 0; i < analysis_count; i++) {
        EACH (entry, work.tables[i].entries)
            add_entry(report, *entry);
        free(work.tables[i].entries.items);
        arena_release(&work.tables[i].texts);
    }
    free(work.tables);
    findings_rank(&report->findings);
    struct report_entry actions = {&actions_analysis, actions_analysis.name, actions_analysis.title,
                                   .query = *query, .first_chart = report->charts.all.count};
    actions_table(query, &report->findings, &work.simulated, &actions.table);
    findings_release(&work.simulated.findings);
    PUSH(report->entries, actions);
    struct strbuf methods = {0};
    report->scope = say_scope(report);
    paper_methods(report, &methods);
    report->methods = strbuf_move(&methods, &report->texts).at;
    report->svgs = xcalloc(report->charts.all.count, sizeof(*report->svgs));
}

void report_release(struct report *report)
{
    EACH (entry, report->entries)
        table_release(&entry->table);
    for (size_t i = 0; i < report->charts.all.count; i++)
        strbuf_release(&report->svgs[i]);
    free(report->svgs);
    free(report->entries.items);
    charts_release(&report->charts);
    findings_release(&report->findings);
    strbuf_release(&report->chart_note);
    arena_release(&report->texts);
}
