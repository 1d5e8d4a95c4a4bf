#include "report/page/page.h"

#include "report/page/parts.h"

/* How much is unfolded at first: findings, a section's tables, and a table's charts and rows. */
enum { OPEN_FINDINGS = 8, OPEN_ENTRIES = 3, OPEN_CHARTS = 2, OPEN_ROWS = 12 };

bool page_is_from_qwatt(const char *html)
{
    return strstr(html, "<meta name=\"generator\" content=\"qwatt ");
}

static bool supports_a_main_finding(const struct findings *findings,
                                    const struct report_entry *entry)
{
    for (size_t i = 0; i < findings->all.count && i < OPEN_FINDINGS; i++)
        if (!strcmp(findings->all.items[i].evidence, entry->name))
            return true;
    return false;
}

/* However many tables there are, only the first few of each section are unfolded, and those behind
 * the main findings. Returns a flag for each entry, for the caller to free. */
static bool *choose_open(const struct report *report)
{
    bool *open = xcalloc(report->entries.count, sizeof(*open));
    size_t opened[SECTION_COUNT] = {0};
    for (size_t i = 0; i < report->entries.count; i++) {
        const struct report_entry *entry = &report->entries.items[i];
        const struct analysis *analysis = entry->analysis;
        if (entry->failure || entry->extra_grouping || !table_rows(&entry->table))
            continue;
        bool routine = analysis->section == SECTION_LOG && analysis != &faults_analysis;
        open[i] = supports_a_main_finding(&report->findings, entry) ||
                  (!routine && !(analysis->flags & (ANALYSIS_DETAIL | ANALYSIS_PER_JOB)) &&
                   opened[analysis->section] < OPEN_ENTRIES);
        opened[analysis->section] += open[i];
    }
    return open;
}

/* The advice, escaped, with what is in backquotes as code. It lasts until `scratch` is next used.
 */
static const char *advice_markup(struct page *page, const char *advice)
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

/* Returns how many charts it wrote. */
static size_t put_charts(struct page *page, const struct report_entry *entry)
{
    size_t count = 0;
    bool in_partitions = false;
    for (size_t i = entry->first_chart; i < entry->first_chart + entry->chart_count; i++) {
        if (!chart_belongs(page, i, NULL)) {
            in_partitions |= page->report->svgs[i].length > 0;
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

static void put_table(struct page *page, const struct report_entry *entry, bool folded)
{
    struct excerpt all = {.table = &entry->table, .count = table_rows(&entry->table)};
    all.rows = xmalloc(all.count, sizeof(*all.rows));
    for (uint32_t row = 0; row < all.count; row++)
        all.rows[row] = row;
    if (folded)
        PUT(page, "table_fold", "rows", say_counted((double)all.count, "row").text);
    put_top_rows(page, entry, all, (size_t)dataset_settings(page->data)->report_rows);
    if (folded)
        put(page, "fold_end");
    free(all.rows);
}

/* An entry's findings, charts, notes and rows. */
static void put_body(struct page *page, const struct report_entry *entry, bool open)
{
    const struct findings *findings = &page->report->findings;
    size_t rows = table_rows(&entry->table);
    EACH (finding, findings->all)
        if (!strcmp(finding->evidence, entry->name))
            PUT(page, "table_finding", "text", finding->text);
    size_t charts = put_charts(page, entry);
    EACH (note, entry->table.notes)
        PUT(page, "note", "text", *note);
    if (entry->analysis->flags & ANALYSIS_PER_JOB)
        PUT(page, "table_whole", "name", entry->name);
    else if (rows)
        put_table(page, entry, charts ? open || rows > OPEN_ROWS : open && rows > OPEN_ROWS);
    else
        put(page, "no_rows");
}

/* The same table's next grouping on the page, or null. */
static const struct report_entry *next_grouping(const struct report *report,
                                                const struct report_entry *entry)
{
    while (++entry < report->entries.items + report->entries.count && entry->extra_grouping)
        if (!entry->csv_only)
            return entry;
    return NULL;
}

static void put_entry(struct page *page, const struct report_entry *entry, bool open)
{
    PUT(page, open ? "open_entry" : "detail", "name", entry->name, "title", entry->title, "about",
        entry->analysis->about, "remark", table_rows(&entry->table) ? "" : "no rows");
    put_body(page, entry, open);
    while ((entry = next_grouping(page->report, entry))) {
        PUT(page, "grouping", "name", entry->name, "title", entry->title);
        put_body(page, entry, false);
        put(page, "fold_end");
    }
    put(page, open ? "open_entry_end" : "detail_end");
}

static void put_contents_entry(struct page *page, const struct report_entry *entry, bool open)
{
    (void)open;
    PUT(page, "contents_table", "name", entry->name, "title", entry->title);
    /* Another grouping's title is the table's, and then "by" its keys. */
    size_t common = strlen(entry->title);
    while ((entry = next_grouping(page->report, entry)))
        PUT(page, "contents_grouping", "name", entry->name, "title",
            entry->title + strnlen(entry->title, common + 1));
    put(page, "contents_table_end");
}

/* The contents and the body visit entries in one order: by section, the unfolded ones first. */
struct walk {
    const char *opening, *closing; /* the template's parts around a section */
    void (*visit)(struct page *page, const struct report_entry *entry, bool open);
};

static void walk_sections(struct page *page, const bool *open, struct walk walk)
{
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        size_t visited = 0;
        for (int folded = 0; folded < 2; folded++) {
            for (size_t i = 0; i < page->report->entries.count; i++) {
                const struct report_entry *entry = &page->report->entries.items[i];
                if (entry->analysis->section != section || entry->failure ||
                    entry->extra_grouping || open[i] == folded)
                    continue;
                if (!visited++)
                    PUT(page, walk.opening, "number", say_count(section + 1).text, "title",
                        section_titles[section]);
                walk.visit(page, entry, open[i]);
            }
        }
        if (visited)
            put(page, walk.closing);
    }
}

static void put_contents(struct page *page, const bool *open)
{
    size_t missing = count_missing_tables(page->report);
    put(page, "contents");
    walk_sections(page, open,
                  (struct walk){"contents_section", "contents_section_end", put_contents_entry});
    if (has_partition_sections(page))
        PUT(page, "contents_partitions", "count", say_count((double)page->partition_count).text);
    if (missing)
        PUT(page, "contents_missing", "count", say_counted((double)missing, "table").text);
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
            advice_markup(page, finding->advice), "evidence", finding->evidence);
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

/* Ranks by share of jobs plus share of CPU time, since a few jobs may hold most of a cluster. */
static void rank_partitions(struct page *page)
{
    const struct selection *all = &page->report->query->selection;
    groups_init(&page->partitions, all, &(struct keys){{KEY_PARTITION}, 1});
    size_t count = page->partitions.all.count;
    double *sort_keys = xcalloc(count, sizeof(*sort_keys)), all_s = cpu_seconds(all);
    for (size_t i = 0; i < count; i++) {
        const struct group *group = &page->partitions.all.items[i];
        double shares = ratio((double)group->selection.count, (double)all->count) +
                        or_else(ratio(cpu_seconds(&group->selection), all_s), 0);
        sort_keys[i] = group->partition ? -shares : MISSING;
        page->partition_count += group->partition != 0;
    }
    page->busiest = order_by(sort_keys, count);
    free(sort_keys);
}

static void put_page(struct page *page, const bool *open)
{
    const struct report *report = page->report;
    const char *other_format = provenance_foreign_format(&page->data->provenance);
    put_head(page);
    put_summary(page);
    put_findings(page);
    if (other_format)
        PUT(page, "other_scheduler", "format", other_format);
    if (report->chart_note.length)
        PUT(page, "note", "text", report->chart_note.data);
    put_contents(page, open);
    walk_sections(page, open, (struct walk){"section", "section_end", put_entry});
    if (has_partition_sections(page))
        put_partitions(page);
    if (count_missing_tables(report))
        put_missing_tables(page);
    PUT(page, "foot", "command", report->command, "version", QWATT_VERSION, "seed",
        say_value(UNIT_PLAIN, (double)page->data->context->seed, NULL).text, "script",
        asset_text("report/page/page.js"));
}

void page_render(const struct report *report, struct strbuf *markdown, struct strbuf *html)
{
    struct page page = {.out = markdown,
                        .report = report,
                        .data = report->query->data,
                        .template = {"report/page/page.md", escape_markdown},
                        .totals = summary_totals(report->query)};
    bool *open = choose_open(report);
    rank_partitions(&page);
    put_page(&page, open);
    page.out = html;
    page.template = (struct template){"report/page/page.html", escape_html};
    embed_images(&page, open);
    put_page(&page, open);
    for (size_t i = 0; i < report->charts.all.count; i++)
        strbuf_release(&page.embedded[i]);
    free(page.embedded);
    free(page.totals);
    free(page.busiest);
    groups_release(&page.partitions);
    strbuf_release(&page.scratch);
    free(open);
}
