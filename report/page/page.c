#include "report/page/page.h"

#include "report/page/parts.h"

/* How many of a table's charts and rows are shown as it is unfolded. */
enum { OPEN_CHARTS = 2, OPEN_ROWS = 12 };

bool page_is_from_qwatt(const char *html)
{
    return strstr(html, "<meta name=\"generator\" content=\"qwatt ");
}

/* Only commands are marked, so that a backquote in a name from the log stays as it is. */
static const char *find_command(const char *text)
{
    for (; (text = strchr(text, '`')); text++)
        if (strchr(text + 1, '`') &&
            list_has("qwatt,sacct,sacctmgr,scontrol,sinfo,show,nvidia-smi", ',',
                     (struct span){text + 1, strcspn(text + 1, " `")}))
            return text;
    return NULL;
}

const char *markup(struct page *page, const char *text)
{
    struct strbuf out = {0};
    for (text = text ? text : ""; *text;) {
        const char *open = find_command(text), *close = open ? strchr(open + 1, '`') : NULL;
        template_put(&out, &page->template, "prose",
                     VALUES("text", arena_text(&page->texts, text,
                                               open ? (size_t)(open - text) : strlen(text))));
        if (!open)
            break;
        template_put(
            &out, &page->template, "code",
            VALUES("text", arena_text(&page->texts, open + 1, (size_t)(close - open - 1))));
        text = close + 1;
    }
    return strbuf_move(&out, &page->texts).at;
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
    struct excerpt all = whole_table(&entry->table);
    if (folded)
        PUT(page, "table_fold", "rows", say_counted((double)all.count, "row").text);
    put_top_rows(page, entry, all, (size_t)dataset_settings(page->data)->report_rows);
    if (folded)
        put(page, "fold_end");
    free(all.rows);
}

/* An entry's findings, charts, notes and rows. */
static void put_body(struct page *page, const struct report_entry *entry)
{
    const struct findings *findings = &page->report->findings;
    size_t rows = table_rows(&entry->table);
    EACH (finding, findings->all)
        if (!strcmp(finding->evidence, entry->name))
            PUT(page, "table_finding", "text", markup(page, finding->text));
    size_t charts = put_charts(page, entry);
    EACH (note, entry->table.notes)
        PUT(page, "note", "text", markup(page, *note));
    if (entry->analysis->flags & ANALYSIS_PER_JOB)
        PUT(page, "table_whole", "name", entry->name);
    else if (rows)
        put_table(page, entry, charts && rows > OPEN_ROWS);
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

static void put_entry(struct page *page, const struct report_entry *entry)
{
    const char *terms = entry->analysis->terms;
    PUT(page, "detail", "name", entry->name, "title", entry->title, "about",
        markup(page, entry->analysis->about), "remark",
        !table_rows(&entry->table) ? "no rows"
        : terms                    ? terms
                                   : "");
    put_body(page, entry);
    while ((entry = next_grouping(page->report, entry))) {
        PUT(page, "grouping", "name", entry->name, "title", entry->title);
        put_body(page, entry);
        put(page, "fold_end");
    }
    put(page, "detail_end");
}

static void put_sections(struct page *page)
{
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        size_t count = 0;
        EACH (entry, page->report->entries) {
            if (entry->analysis->section != section || entry->failure || entry->extra_grouping ||
                entry->analysis == &actions_analysis)
                continue;
            if (!count++)
                PUT(page, "section", "number", say_count(section + 1).text, "title",
                    section_titles[section]);
            put_entry(page, entry);
        }
        if (count)
            put(page, "section_end");
    }
}

static void put_head(struct page *page)
{
    const struct query *query = page->report->query;
    struct strbuf title = {0};
    struct groups clusters;
    groups_init(&clusters, &query->selection, &(struct keys){{KEY_CLUSTER}, 1});
    EACH_GROUP (group, &clusters)
        strbuf_join(&title, ", ", group->labels[0]);
    strbuf_adds(&title, title.length ? ": waits, use and energy" : "Waits, use and energy");
    PUT(page, "head", "title", title.data, "scope", page->report->scope, "version", QWATT_VERSION,
        "style", asset_text("report/page/page.css"));
    groups_release(&clusters);
    strbuf_release(&title);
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

static void put_page(struct page *page)
{
    const struct report *report = page->report;
    const char *other_format = provenance_foreign_format(&page->data->provenance);
    put_head(page);
    if (*page->overview.verdict)
        PUT(page, "verdict", "text", page->overview.verdict);
    put_figures(page, true);
    put_actions(page);
    if (other_format)
        PUT(page, "other_scheduler", "format", other_format);
    if (report->chart_note.length)
        PUT(page, "note", "text", markup(page, report->chart_note.data));
    put_chapters(page);
    put(page, "contents");
    put_sections(page);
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
                        .template = {"report/page/page.md", escape_markdown}};
    overview_init(&page.overview, report->query);

    rank_partitions(&page);
    put_page(&page);
    page.out = html;
    page.template = (struct template){"report/page/page.html", escape_html};
    embed_images(&page);
    put_page(&page);
    for (size_t i = 0; i < report->charts.all.count; i++)
        strbuf_release(&page.embedded[i]);
    free(page.embedded);
    overview_release(&page.overview);
    free(page.busiest);
    groups_release(&page.partitions);
    strbuf_release(&page.scratch);
    arena_release(&page.texts);
}
