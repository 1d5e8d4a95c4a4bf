#include "report/page/page.h"

#include "base/template.h"

enum { OPEN_ROWS = 12, OPEN_FINDINGS = 10 };

struct page {
    struct strbuf *out;
    const struct report *report;
    const struct dataset *data;
    struct template template;
    bool self_contained;
    struct strbuf scratch;
};

#define PUT(page, part, ...) template_put((page)->out, &(page)->template, part, VALUES(__VA_ARGS__))

static void put(struct page *page, const char *part)
{
    template_put(page->out, &page->template, part, NULL);
}

bool page_is_ours(const char *html)
{
    return strstr(html, "<meta name=\"generator\" content=\"qwatt ");
}

static bool is_blank_column(const struct table *table, const uint32_t *rows, size_t count,
                            size_t column)
{
    bool is_text = table->columns.items[column].unit == UNIT_TEXT;
    for (size_t i = 0; i < count; i++)
        if (is_text ? *table_cell(table, rows[i], column).text
                    : known(table_cell(table, rows[i], column).number))
            return false;
    return true;
}

static void put_cell(struct page *page, const struct table *table, size_t row, size_t column)
{
    struct strbuf value = {0};
    bool is_text = table->columns.items[column].unit == UNIT_TEXT;
    if (!is_text && known(table_cell(table, row, column).number))
        strbuf_add_number(&value, table_cell(table, row, column).number, 6);
    strbuf_cut(&page->scratch, 0);
    table_say(table, row, column, &page->data->context->zone, &page->scratch);
    PUT(page, is_text ? "text_cell" : "number_cell", "text", strbuf_text(&page->scratch), "value",
        strbuf_text(&value));
    strbuf_release(&value);
}

/* Columns that are blank in all of these rows are left out. */
static void put_rows(struct page *page, const struct table *table, const uint32_t *rows,
                     size_t count)
{
    bool *blank = xmalloc(table->columns.count, sizeof(*blank));
    for (size_t column = 0; column < table->columns.count; column++)
        blank[column] = is_blank_column(table, rows, count, column);
    put(page, "table");
    for (int rule = 0; rule < 2; rule++) {
        for (size_t column = 0; column < table->columns.count; column++) {
            const struct column *about = &table->columns.items[column];
            if (!blank[column])
                PUT(page, rule ? "rule" : "heading", "label", about->label, "name", about->name,
                    "kind", about->unit == UNIT_TEXT ? "text" : "number", "align",
                    about->unit == UNIT_TEXT ? "-" : ":");
        }
        put(page, rule ? "rule_end" : "heading_end");
    }
    for (size_t i = 0; i < count; i++) {
        PUT(page, "row", "class",
            table_number_at(table, rows[i], "trusted") == 0 ? "untrusted" : "");
        for (size_t column = 0; column < table->columns.count; column++)
            if (!blank[column])
                put_cell(page, table, rows[i], column);
        put(page, "row_end");
    }
    put(page, "table_end");
    free(blank);
}

static void put_table(struct page *page, const struct exhibit *exhibit)
{
    const struct table *table = &exhibit->table;
    size_t rows = table_rows(table), most = (size_t)dataset_settings(page->data)->report_rows;
    const char *order_name = rows > most ? exhibit->analysis->order : NULL;
    double *keys = xcalloc(rows, sizeof(*keys));
    for (size_t row = 0; order_name && row < rows; row++)
        keys[row] = -table_number_at(table, row, order_name);
    uint32_t *order = order_by(keys, rows);
    bool folded = rows > OPEN_ROWS && exhibit->chart_count;
    PUT(page, "table_fold", "open", folded ? "" : "open", "rows",
        say_counted((double)rows, "row").text);
    put_rows(page, table, order, rows < most ? rows : most);
    PUT(page, rows > most ? "table_cut" : "table_whole", "name", exhibit->name, "shown",
        say_count((double)most).text, "rows", say_count((double)rows).text, "which",
        order_name ? "greatest" : "first");
    put(page, "table_fold_end");
    free(order);
    free(keys);
}

/* As an image, so that nothing in it can run. */
static void put_chart(struct page *page, size_t index)
{
    const struct chart *chart = page->report->charts.all.items[index];
    const struct strbuf *svg = &page->report->pictures[index];
    if (!svg->length)
        return;
    strbuf_cut(&page->scratch, 0);
    if (page->self_contained)
        text_base64(&page->scratch, (struct span){svg->data, svg->length});
    PUT(page, "chart", "name", chart->name, "title", chart->title, "caption", chart->caption,
        "base64", strbuf_text(&page->scratch));
}

static void put_exhibit(struct page *page, const struct exhibit *exhibit)
{
    const struct analysis *analysis = exhibit->analysis;
    bool folded = exhibit->regrouped || analysis->flags & ANALYSIS_DETAIL, in_partitions = false;
    PUT(page, folded ? "detail" : "exhibit", "name", exhibit->name, "title", exhibit->title,
        "about", exhibit->regrouped ? "" : analysis->about);
    for (size_t i = exhibit->first_chart; i < exhibit->first_chart + exhibit->chart_count; i++) {
        const char *partition = page->report->charts.all.items[i]->partition;
        if (partition && *partition)
            in_partitions |= page->report->pictures[i].length > 0;
        else
            put_chart(page, i);
    }
    if (in_partitions)
        put(page, "see_partitions");
    for (size_t i = 0; i < exhibit->table.notes.count; i++)
        PUT(page, "note", "text", exhibit->table.notes.items[i]);
    if (analysis->flags & ANALYSIS_PER_JOB)
        PUT(page, "table_whole", "name", exhibit->name);
    else if (table_rows(&exhibit->table))
        put_table(page, exhibit);
    else
        PUT(page, "note", "text", "There are none.");
    put(page, folded ? "detail_end" : "exhibit_end");
}

static void put_section(struct page *page, enum section section)
{
    PUT(page, "section", "number", say_count(section + 1).text, "title", section_titles[section]);
    for (int absent = 0; absent < 2; absent++) {
        for (size_t i = 0; i < page->report->exhibits.count; i++) {
            const struct exhibit *exhibit = &page->report->exhibits.items[i];
            if (exhibit->analysis->section != section || !exhibit->absent != !absent)
                continue;
            if (absent)
                PUT(page, "absent", "title", exhibit->title, "why", exhibit->absent);
            else
                put_exhibit(page, exhibit);
        }
    }
    put(page, "section_end");
}

static bool has_section(const struct report *report, enum section section)
{
    for (size_t i = 0; i < report->exhibits.count; i++)
        if (report->exhibits.items[i].analysis->section == section)
            return true;
    return false;
}

/* Its row of each table that has one for each partition, and the charts that are its own. */
static void put_partition(struct page *page, const char *name, size_t jobs)
{
    const struct report *report = page->report;
    PUT(page, "partition", "title", name, "jobs", say_counted((double)jobs, "job").text);
    for (size_t i = 0; i < report->exhibits.count; i++) {
        const struct exhibit *exhibit = &report->exhibits.items[i];
        ARRAY(uint32_t) rows = {0};
        if (exhibit->absent || exhibit->table.key_count != 1 ||
            table_find(&exhibit->table, "partition") != 0 || exhibit->analysis->flags)
            continue;
        for (uint32_t row = 0; row < table_rows(&exhibit->table); row++)
            if (!strcmp(table_cell(&exhibit->table, row, 0).text, name))
                PUSH(rows, row);
        if (rows.count == 1 && exhibit->analysis->section != SECTION_LOG) {
            PUT(page, "partition_table", "title", exhibit->title);
            put_rows(page, &exhibit->table, rows.items, rows.count);
        }
        free(rows.items);
    }
    for (size_t i = 0; i < report->charts.all.count; i++)
        if (report->charts.all.items[i]->partition &&
            !strcmp(report->charts.all.items[i]->partition, name))
            put_chart(page, i);
    put(page, "detail_end");
}

static void put_partitions(struct page *page)
{
    struct groups groups;
    groups_init(&groups, &page->report->query->selection, &(struct keys){{KEY_PARTITION}, 1});
    put(page, "partitions");
    EACH_GROUP (group, &groups)
        if (group->partition)
            put_partition(page, group->labels[0], group->selection.count);
    put(page, "section_end");
    groups_release(&groups);
}

static void put_findings(struct page *page)
{
    const struct findings *findings = &page->report->findings;
    put(page, "findings");
    for (size_t i = 0; i < findings->all.count; i++) {
        const struct finding *finding = &findings->all.items[i];
        if (i == OPEN_FINDINGS)
            PUT(page, "more_findings", "count", say_count((double)(findings->all.count - i)).text,
                "next", say_count((double)i + 1).text);
        PUT(page, finding->advice ? "advised_finding" : "finding", "text", finding->text, "advice",
            finding->advice, "evidence", finding->evidence);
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

void page_render(struct strbuf *out, const struct report *report, enum page_form form)
{
    static const struct template templates[] = {
        [PAGE_HTML] = {"report/page/page.html", escape_html},
        [PAGE_MARKDOWN] = {"report/page/page.md", escape_markdown}};
    struct page page = {out, report, report->query->data, templates[form], form == PAGE_HTML, {0}};
    bool partitioned = dataset_has(page.data, HAS(PARTITION));
    put_head(&page);
    put_findings(&page);
    if (report->chart_note.length)
        PUT(&page, "note", "text", report->chart_note.data);
    put(&page, "contents");
    for (enum section section = 0; section < SECTION_COUNT; section++)
        if (has_section(report, section))
            PUT(&page, "contents_entry", "number", say_count(section + 1).text, "title",
                section_titles[section]);
    if (partitioned)
        PUT(&page, "contents_entry", "number", "partitions", "title", "Partition by partition");
    put(&page, "contents_end");
    for (enum section section = 0; section < SECTION_COUNT; section++)
        if (has_section(report, section))
            put_section(&page, section);
    if (partitioned)
        put_partitions(&page);
    strbuf_cut(&page.scratch, 0);
    strbuf_addf(&page.scratch, "%llu", (unsigned long long)page.data->context->seed);
    PUT(&page, "foot", "command", report->command, "version", QWATT_VERSION, "seed",
        page.scratch.data, "script", asset_text("report/page/page.js"));
    strbuf_release(&page.scratch);
}
