#include "report/page/page.h"

#include "report/page/parts.h"

/* How much is unfolded: findings, each section's exhibits, and each exhibit's charts. */
enum { OPEN_FINDINGS = 8, OPEN_EXHIBITS = 3, OPEN_CHARTS = 2, OPEN_ROWS = 12 };

bool page_is_ours(const char *html)
{
    return strstr(html, "<meta name=\"generator\" content=\"qwatt ");
}

static bool is_main_evidence(const struct findings *findings, const struct exhibit *exhibit)
{
    for (size_t i = 0; i < findings->all.count && i < OPEN_FINDINGS; i++)
        if (!strcmp(findings->all.items[i].evidence, exhibit->name))
            return true;
    return false;
}

/* However many tables there are, only the first few of each section are unfolded, and those behind
 * the main findings. Returns a flag for each exhibit, for the caller to free. */
static bool *choose_open(const struct report *report)
{
    bool *open = xcalloc(report->exhibits.count, sizeof(*open));
    size_t opened[SECTION_COUNT] = {0};
    for (size_t i = 0; i < report->exhibits.count; i++) {
        const struct exhibit *exhibit = &report->exhibits.items[i];
        const struct analysis *analysis = exhibit->analysis;
        if (exhibit->absent || exhibit->regrouped || !table_rows(&exhibit->table))
            continue;
        bool routine = analysis->section == SECTION_LOG && analysis != &faults_analysis;
        open[i] = is_main_evidence(&report->findings, exhibit) ||
                  (!routine && !(analysis->flags & (ANALYSIS_DETAIL | ANALYSIS_PER_JOB)) &&
                   opened[analysis->section] < OPEN_EXHIBITS);
        opened[analysis->section] += open[i];
    }
    return open;
}

/* The advice, escaped, with what is in backquotes as code. It lasts until `scratch` is next used.
 */
static const char *mark_code(struct page *page, const char *advice)
{
    struct span rest = span_of(advice ? advice : "");
    strbuf_cut(&page->scratch, 0);
    for (bool code = false; rest.length; code = !code) {
        struct span piece = span_take(&rest, '`');
        char *text = xformat("%.*s", (int)piece.length, piece.at);
        template_put(&page->scratch, &page->template, code ? "code" : "prose",
                     VALUES("text", text));
        free(text);
    }
    return strbuf_text(&page->scratch);
}

/* Returns how many it put. */
static size_t put_charts(struct page *page, const struct exhibit *exhibit)
{
    size_t count = 0;
    bool in_partitions = false;
    for (size_t i = exhibit->first_chart; i < exhibit->first_chart + exhibit->chart_count; i++) {
        if (!chart_belongs(page, i, NULL)) {
            in_partitions |= page->report->pictures[i].length > 0;
            continue;
        }
        if (count++ == OPEN_CHARTS)
            put(page, "more_charts");
        put_chart(page, i);
    }
    if (count > OPEN_CHARTS)
        put(page, "fold_end");
    if (in_partitions)
        put(page, "see_partitions");
    return count;
}

static void put_table(struct page *page, const struct exhibit *exhibit, bool folded)
{
    struct excerpt all = {.table = &exhibit->table, .count = table_rows(&exhibit->table)};
    all.rows = xmalloc(all.count, sizeof(*all.rows));
    for (uint32_t row = 0; row < all.count; row++)
        all.rows[row] = row;
    if (folded)
        PUT(page, "table_fold", "rows", say_counted((double)all.count, "row").text);
    put_cut_rows(page, exhibit, all, (size_t)dataset_settings(page->data)->report_rows);
    if (folded)
        put(page, "fold_end");
    free(all.rows);
}

/* What it found, then the charts, how to read them, and the numbers. */
static void put_body(struct page *page, const struct exhibit *exhibit, bool open)
{
    const struct findings *findings = &page->report->findings;
    size_t rows = table_rows(&exhibit->table);
    for (size_t i = 0; i < findings->all.count; i++)
        if (!strcmp(findings->all.items[i].evidence, exhibit->name))
            PUT(page, "upshot", "text", findings->all.items[i].text);
    size_t charts = put_charts(page, exhibit);
    for (size_t i = 0; i < exhibit->table.notes.count; i++)
        PUT(page, "note", "text", exhibit->table.notes.items[i]);
    if (exhibit->analysis->flags & ANALYSIS_PER_JOB)
        PUT(page, "table_whole", "name", exhibit->name);
    else if (rows)
        put_table(page, exhibit, charts ? open || rows > OPEN_ROWS : open && rows > OPEN_ROWS);
    else
        put(page, "no_rows");
}

/* The same table's next grouping on the page, or null. */
static const struct exhibit *next_grouping(const struct report *report,
                                           const struct exhibit *exhibit)
{
    while (++exhibit < report->exhibits.items + report->exhibits.count && exhibit->regrouped)
        if (!exhibit->filed)
            return exhibit;
    return NULL;
}

static void put_exhibit(struct page *page, const struct exhibit *exhibit, bool open)
{
    PUT(page, open ? "exhibit" : "detail", "name", exhibit->name, "title", exhibit->title, "about",
        exhibit->analysis->about, "remark", table_rows(&exhibit->table) ? "" : "no rows");
    put_body(page, exhibit, open);
    while ((exhibit = next_grouping(page->report, exhibit))) {
        PUT(page, "grouping", "name", exhibit->name, "title", exhibit->title);
        put_body(page, exhibit, false);
        put(page, "fold_end");
    }
    put(page, open ? "exhibit_end" : "detail_end");
}

static void put_contents_entry(struct page *page, const struct exhibit *exhibit, bool open)
{
    (void)open;
    PUT(page, "contents_table", "name", exhibit->name, "title", exhibit->title);
    /* Another grouping's title is the table's, and then "by" its keys. */
    size_t common = strlen(exhibit->title);
    while ((exhibit = next_grouping(page->report, exhibit)))
        PUT(page, "contents_grouping", "name", exhibit->name, "title",
            exhibit->title + strnlen(exhibit->title, common + 1));
    put(page, "contents_table_end");
}

/* The contents and the body are the same walk: each section's open exhibits, then its folded ones.
 */
struct walk {
    const char *opening, *closing; /* a section's parts */
    void (*visit)(struct page *page, const struct exhibit *exhibit, bool open);
};

static void walk_sections(struct page *page, const bool *open, struct walk walk)
{
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        size_t visited = 0;
        for (int folded = 0; folded < 2; folded++) {
            for (size_t i = 0; i < page->report->exhibits.count; i++) {
                const struct exhibit *exhibit = &page->report->exhibits.items[i];
                if (exhibit->analysis->section != section || exhibit->absent ||
                    exhibit->regrouped || open[i] == folded)
                    continue;
                if (!visited++)
                    PUT(page, walk.opening, "number", say_count(section + 1).text, "title",
                        section_titles[section]);
                walk.visit(page, exhibit, open[i]);
            }
        }
        if (visited)
            put(page, walk.closing);
    }
}

static void put_contents(struct page *page, const bool *open)
{
    size_t absent = count_absent(page->report);
    put(page, "contents");
    walk_sections(page, open,
                  (struct walk){"contents_section", "contents_section_end", put_contents_entry});
    if (has_partition_sections(page))
        PUT(page, "contents_partitions", "count", say_count((double)page->partition_count).text);
    if (absent)
        PUT(page, "contents_absences", "count", say_counted((double)absent, "table").text);
    put(page, "contents_end");
}

static void put_findings(struct page *page)
{
    const struct findings *findings = &page->report->findings;
    if (!findings->all.count)
        return;
    put(page, "findings");
    for (size_t i = 0; i < findings->all.count; i++) {
        const struct finding *finding = &findings->all.items[i];
        if (i == OPEN_FINDINGS)
            PUT(page, "more_findings", "count", say_count((double)(findings->all.count - i)).text,
                "next", say_count((double)i + 1).text);
        PUT(page, finding->advice ? "advised_finding" : "finding", "text", finding->text, "advice",
            mark_code(page, finding->advice), "evidence", finding->evidence);
    }
    put(page, findings->all.count > OPEN_FINDINGS ? "more_findings_end" : "findings_end");
}

static void put_head(struct page *page)
{
    const struct query *query = page->report->query;
    const struct zone *zone = &page->data->context->zone;
    struct strbuf title = {0}, scope = {0};
    struct groups clusters;
    groups_init(&clusters, &query->selection, &(struct keys){{KEY_CLUSTER}, 1});
    EACH_GROUP (group, &clusters)
        strbuf_join(&title, ", ", group->labels[0]);
    strbuf_adds(&title, title.length ? ": waits, use and energy" : "Waits, use and energy");
    strbuf_adds(&scope, say_counted((double)query->selection.count, "job").text);
    if (known(query->selection.from))
        strbuf_addf(&scope, " from %s to %s (%s)", say_date(zone, query->selection.from).text,
                    say_date(zone, query->selection.to - 1).text, zone->name);
    for (int key = 0; key < FILTER_COUNT; key++) {
        if (!query->request.filters[key])
            continue;
        strbuf_addf(&scope, "; only %s ", key_infos[key].name);
        dataset_alias_list(page->data, key_infos[key].field, query->request.filters[key], &scope);
    }
    PUT(page, "head", "title", title.data, "scope", scope.data, "version", QWATT_VERSION, "style",
        asset_text("report/page/page.css"));
    groups_release(&clusters);
    strbuf_release(&title);
    strbuf_release(&scope);
}

static double cpu_seconds(const struct selection *selection)
{
    double sum = 0;
    EACH_JOB (job, selection)
        sum += or_else(job->cpu_alloc_s, 0);
    return sum;
}

/* By share of jobs plus share of CPU time, as a few jobs may hold most of a machine. */
static void rank_partitions(struct page *page)
{
    const struct selection *all = &page->report->query->selection;
    groups_init(&page->partitions, all, &(struct keys){{KEY_PARTITION}, 1});
    size_t count = page->partitions.all.count;
    double *idleness = xcalloc(count, sizeof(*idleness)), all_s = cpu_seconds(all);
    for (size_t i = 0; i < count; i++) {
        const struct group *group = &page->partitions.all.items[i];
        double shares = ratio((double)group->selection.count, (double)all->count) +
                        or_else(ratio(cpu_seconds(&group->selection), all_s), 0);
        idleness[i] = group->partition ? -shares : MISSING;
        page->partition_count += group->partition != 0;
    }
    page->busiest = order_by(idleness, count);
    free(idleness);
}

static void page_release(struct page *page)
{
    for (size_t i = 0; page->embedded && i < page->report->charts.all.count; i++)
        strbuf_release(&page->embedded[i]);
    free(page->embedded);
    free(page->busiest);
    groups_release(&page->partitions);
    strbuf_release(&page->scratch);
}

void page_render(struct strbuf *out, const struct report *report, enum page_form form)
{
    static const struct template templates[] = {
        [PAGE_HTML] = {"report/page/page.html", escape_html},
        [PAGE_MARKDOWN] = {"report/page/page.md", escape_markdown}};
    struct page page = {
        .out = out, .report = report, .data = report->query->data, .template = templates[form]};
    bool *open = choose_open(report);
    rank_partitions(&page);
    if (form == PAGE_HTML)
        embed_pictures(&page, open);
    put_head(&page);
    put_summary(&page);
    put_findings(&page);
    if (provenance_foreign_format(&page.data->provenance))
        PUT(&page, "foreign", "format", provenance_foreign_format(&page.data->provenance));
    if (report->chart_note.length)
        PUT(&page, "note", "text", report->chart_note.data);
    put_contents(&page, open);
    walk_sections(&page, open, (struct walk){"section", "section_end", put_exhibit});
    if (has_partition_sections(&page))
        put_partitions(&page);
    if (count_absent(report))
        put_absent(&page);
    strbuf_cut(&page.scratch, 0);
    strbuf_addf(&page.scratch, "%llu", (unsigned long long)page.data->context->seed);
    PUT(&page, "foot", "command", report->command, "version", QWATT_VERSION, "seed",
        page.scratch.data, "script", asset_text("report/page/page.js"));
    page_release(&page);
    free(open);
}
