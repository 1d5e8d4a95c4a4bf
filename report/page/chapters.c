/* What follows the key figures: the actions, and a short chapter for each kind of reader. */
#include "report/page/parts.h"

enum { MOST_ACTIONS = 5, OPEN_FINDINGS = 5, EXHIBIT_ROWS = 6 };

enum reader { READER_PLANNER, READER_ADMIN, READER_RESEARCHER, READER_COUNT };

/* A table that a chapter shows: its first chart, or else its first rows. */
struct exhibit {
    const struct analysis *analysis;
    bool as_rows;
};

static const struct chapter {
    const char *name, *title, *about;
    struct exhibit exhibits[3];
} chapters[READER_COUNT] = {
    [READER_PLANNER] = {"planner",
                        "For the planner",
                        "Why jobs wait. `qwatt advise` finds the cheapest plan for a goal, and "
                        "`qwatt whatif` tests one of your own.",
                        {{&bottlenecks_analysis, true},
                         {&waits_analysis, false},
                         {&demand_analysis, false}}},
    [READER_ADMIN] = {"admin",
                      "For the admin",
                      "Where energy, CPUs and GPUs are wasted. `qwatt job` explains one job, and "
                      "`qwatt letters` drafts mail to users.",
                      {{&energy_analysis, false},
                       {&failure_families_analysis, true},
                       {&gpu_analysis, true}}},
    [READER_RESEARCHER] = {"researcher",
                           "For the researcher",
                           "What goes with waits and energy, and how well they can be forecast.",
                           {{&wait_drivers_analysis, false},
                            {&correlations_analysis, false},
                            {&wait_skill_analysis, false}}},
};

static enum reader reader_of(const struct analysis *analysis)
{
    return analysis->flags & ANALYSIS_RESEARCH ? READER_RESEARCHER
           : analysis->section == SECTION_WAITS || analysis->section == SECTION_NODES ||
                   analysis->section == SECTION_POLICY
               ? READER_PLANNER
               : READER_ADMIN;
}

bool is_exhibit(const struct report_entry *entry)
{
    for (enum reader reader = 0; reader < READER_COUNT; reader++)
        for (size_t i = 0; i < COUNT_OF(chapters[reader].exhibits); i++)
            if (chapters[reader].exhibits[i].analysis == entry->analysis)
                return !entry->extra_grouping;
    return false;
}

/* A finding on the log itself, such as rejected rows, bears on every figure. */
static bool is_on_the_log(const struct report *report, const struct finding *finding)
{
    return report_entry_named(report, finding->evidence)->analysis->section == SECTION_LOG;
}

void put_actions(struct page *page)
{
    const struct report *report = page->report;
    const struct table *table = &report_entry_named(report, actions_analysis.name)->table;
    EACH (finding, report->findings.all)
        if (is_on_the_log(report, finding))
            PUT(page, "warning", "text", markup(page, finding->text), "advice",
                markup(page, finding->advice), "evidence", finding->evidence);
    put(page, "actions");
    for (size_t row = 0; row < table_rows(table) && row < MOST_ACTIONS; row++)
        PUT(page, "action", "text", markup(page, table_text_at(table, row, "action")), "gain",
            table_text_at(table, row, "gain"), "caveat",
            markup(page, table_text_at(table, row, "caveat")), "evidence",
            table_text_at(table, row, "evidence"));
    put(page, "actions_end");
    EACH (note, table->notes)
        PUT(page, "remark", "text", markup(page, *note));
    if (table_rows(table) > MOST_ACTIONS)
        PUT(page, "more_actions", "count", say_count((double)table_rows(table)).text);
    put(page, "section_end");
}

static void put_findings(struct page *page, enum reader reader)
{
    const struct report *report = page->report;
    size_t count = 0;
    EACH (finding, report->findings.all) {
        if (is_on_the_log(report, finding) ||
            reader_of(report_entry_named(report, finding->evidence)->analysis) != reader)
            continue;
        if (!count || count == OPEN_FINDINGS)
            put(page, count ? "more_findings" : "findings");
        count++;
        PUT(page, finding->advice ? "advised_finding" : "finding", "text",
            markup(page, finding->text), "advice", markup(page, finding->advice), "evidence",
            finding->evidence);
    }
    put(page, !count                  ? "no_findings"
              : count > OPEN_FINDINGS ? "more_findings_end"
                                      : "findings_end");
}

static void put_exhibit(struct page *page, struct exhibit exhibit)
{
    const struct report_entry *entry = report_entry_named(page->report, exhibit.analysis->name);
    if (entry->failure || !table_rows(&entry->table))
        return;
    size_t chart = entry->first_chart, end = chart + entry->chart_count;
    while (chart < end && !chart_belongs(page, chart, NULL))
        chart++;
    if (!exhibit.as_rows && chart == end)
        return;
    PUT(page, "exhibit", "name", entry->name, "title", entry->title);
    if (exhibit.as_rows)
        put_first_rows(page, entry, EXHIBIT_ROWS);
    else
        put_chart(page, chart);
}

void put_chapters(struct page *page)
{
    for (enum reader reader = 0; reader < READER_COUNT; reader++) {
        const struct chapter *chapter = &chapters[reader];
        PUT(page, "chapter", "name", chapter->name, "title", chapter->title, "about",
            markup(page, chapter->about));
        if (reader == READER_PLANNER && has_partition_sections(page))
            put_partition_summary(page);
        if (reader == READER_ADMIN)
            put_figures(page, false);
        put_findings(page, reader);
        for (size_t i = 0; i < COUNT_OF(chapter->exhibits); i++)
            put_exhibit(page, chapter->exhibits[i]);
        if (reader == READER_RESEARCHER)
            PUT(page, "methods", "text", page->report->methods);
        put(page, "section_end");
    }
}
