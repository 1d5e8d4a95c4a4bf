#include "report/report.h"

#include "report/charting.h"

static void name_exhibit(struct report *report, struct exhibit *exhibit, const struct query *query)
{
    const struct analysis *analysis = exhibit->analysis;
    struct strbuf name = {0};
    strbuf_adds(&name, analysis->name);
    for (size_t i = 0; exhibit->regrouped && i < query->by.count; i++)
        strbuf_addf(&name, "-%s%s", i ? "" : "by-", key_infos[query->by.items[i]].name);
    if (exhibit->regrouped && !query->by.count)
        strbuf_adds(&name, "-total");
    exhibit->name = arena_format(&report->texts, "%s", name.data);
    exhibit->title = !exhibit->regrouped ? analysis->title
                                         : arena_format(&report->texts, "%s %s%s", analysis->title,
                                                        query->by.count ? "by " : "in all",
                                                        say_keys(&query->by).text);
    strbuf_release(&name);
}

static bool has_exhibit(const struct report *report, const char *name)
{
    for (size_t i = 0; i < report->exhibits.count; i++)
        if (!strcmp(report->exhibits.items[i].name, name))
            return true;
    return false;
}

/* `by` is null for the analysis's own grouping. Returns whether there is a table. */
static bool add_exhibit(struct report *report, const struct analysis *analysis, const char *by,
                        bool filed)
{
    struct query query = *report->query;
    struct exhibit exhibit = {.analysis = analysis,
                              .regrouped = by,
                              .filed = filed,
                              .first_chart = report->charts.all.count};
    struct error error;
    if (analysis->flags & ANALYSIS_PER_JOB &&
        (double)query.selection.count > dataset_settings(query.data)->report_job_rows)
        exhibit.absent = arena_format(&report->texts, "too long for a report; use `qwatt show %s`",
                                      analysis->name);
    else if (analysis_run(analysis, &query, by, &exhibit.table, &error))
        exhibit.absent = arena_format(&report->texts, "%s", error.message);
    name_exhibit(report, &exhibit, &query);
    if (by && (exhibit.absent || has_exhibit(report, exhibit.name))) {
        table_release(&exhibit.table);
        return false;
    }
    report->charts.prefix = report->findings.evidence = exhibit.name;
    if (!exhibit.absent && table_rows(&exhibit.table) && analysis->chart && !filed)
        analysis->chart(&query, &exhibit.table, &report->charts);
    if (!exhibit.absent && table_rows(&exhibit.table) && analysis->findings && !by)
        analysis->findings(&query, &exhibit.table, &report->findings);
    exhibit.chart_count = report->charts.all.count - exhibit.first_chart;
    PUSH(report->exhibits, exhibit);
    return !exhibit.absent;
}

/* Three weeks or months make a poor trend. For so short a window, returns the grouping with a
 * period that makes more, and otherwise null. A grouping that has a period starts with it. */
static const char *with_finer_period(struct report *report, const char *by)
{
    enum { FEWEST_PERIODS = 3 };
    double days = (report->query->capacity_to - report->query->capacity_from) / DAY_S;
    size_t length = strcspn(by, ",");
    bool weekly = span_is((struct span){by, length}, "week"),
         monthly = span_is((struct span){by, length}, "month");
    if ((weekly || monthly) && days <= FEWEST_PERIODS * 7)
        return arena_format(&report->texts, "day%s", by + length);
    if (monthly && days <= FEWEST_PERIODS * 30)
        return arena_format(&report->texts, "week%s", by + length);
    return NULL;
}

static void add_analysis(struct report *report, const struct analysis *analysis)
{
    const char *asked = report->query->request.by;
    if (!add_exhibit(report, analysis, NULL, false) || !analysis->by)
        return;
    if (asked && strcmp(asked, analysis->by) != 0)
        add_exhibit(report, analysis, asked, false);
    for (struct span rest = span_of(analysis->also_by ? analysis->also_by : ""); rest.length;) {
        struct span piece = span_take(&rest, ';');
        const char *by = arena_text(&report->texts, piece.at, piece.length);
        const char *finer = with_finer_period(report, by);
        add_exhibit(report, analysis, by, finer);
        if (finer)
            add_exhibit(report, analysis, finer, false);
    }
}

void report_init(struct report *report, const struct query *query, const char *command)
{
    *report = (struct report){.query = query, .command = command};
    for (size_t i = 0; i < analysis_count; i++) {
        const struct analysis *analysis = analysis_in_order(i);
        if (analysis->flags & ANALYSIS_SHOW_ONLY ||
            (analysis->flags & ANALYSIS_NEEDS_MOMENT && !known(query->at)))
            continue;
        context_progress(query->data->context, analysis->name, (double)i / (double)analysis_count);
        add_analysis(report, analysis);
    }
    findings_rank(&report->findings);
    report->pictures = xcalloc(report->charts.all.count, sizeof(*report->pictures));
}

void report_release(struct report *report)
{
    for (size_t i = 0; i < report->exhibits.count; i++)
        table_release(&report->exhibits.items[i].table);
    for (size_t i = 0; i < report->charts.all.count; i++)
        strbuf_release(&report->pictures[i]);
    free(report->pictures);
    free(report->exhibits.items);
    charts_release(&report->charts);
    findings_release(&report->findings);
    strbuf_release(&report->chart_note);
    arena_release(&report->texts);
}
