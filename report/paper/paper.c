#include "report/paper/paper.h"

#include "base/text/template.h"
#include "base/util/files.h"

/* A float has to fit on one page. A table of more characters than a column has spans both. */
enum {
    MOST_ROWS = 40,
    MOST_FIGURES = 2,
    LONGEST_CELL = 44,
    COLUMN_CHARACTERS = 62,
    FLOATS_ON_A_PAGE = 6
};

static const struct template parts = {"report/paper/paper.tex", NULL};

struct paper {
    const struct report *report;
    const char *folder;
    struct strbuf main; /* paper.tex */
    size_t floats;
    struct arena texts;
};

bool paper_has_entry(const struct report_entry *entry)
{
    return !entry->failure && !entry->extra_grouping && table_rows(&entry->table) &&
           !(entry->analysis->flags & ANALYSIS_PER_JOB);
}

bool paper_has_chart(const struct report *report, size_t index)
{
    EACH (entry, report->entries) {
        size_t earlier = 0;
        if (index < entry->first_chart || index >= entry->first_chart + entry->chart_count)
            continue;
        for (size_t i = entry->first_chart; i < index; i++)
            earlier += !chart_is_empty(report->charts.all.items[i]);
        return paper_has_entry(entry) && entry->analysis->flags & ANALYSIS_RESEARCH &&
               earlier < MOST_FIGURES && !chart_is_empty(report->charts.all.items[index]);
    }
    return false;
}

static const char *escaped(struct paper *paper, const char *text)
{
    struct strbuf out = {0};
    escape_latex(&out, text);
    return strbuf_move(&out, &paper->texts).at;
}

static int save(struct paper *paper, const char *name, struct strbuf *text, struct error *error)
{
    int status =
        file_write(arena_format(&paper->texts, "%s/%s.tex", paper->folder, name), text, error);
    strbuf_release(text);
    return status;
}

static int save_float(struct paper *paper, const char *name, struct strbuf *text,
                      struct error *error)
{
    template_put(&paper->main, &parts, "input", VALUES("name", name));
    if (++paper->floats % FLOATS_ON_A_PAGE == 0)
        template_put(&paper->main, &parts, "page", NULL);
    return save(paper, name, text, error);
}

/* Appends the main columns of a row, or with SIZE_MAX their headings, and widens `widths` to them.
 */
static void add_row(const struct paper *paper, const struct table *table, size_t row,
                    size_t *widths, struct strbuf *out)
{
    struct strbuf whole = {0}, shown = {0};
    for (size_t column = 0, count = 0; column < table->columns.count; column++) {
        if (!table_column_is_main(table, column))
            continue;
        strbuf_cut(&whole, 0);
        strbuf_cut(&shown, 0);
        if (row == SIZE_MAX)
            strbuf_adds(&whole, table->columns.items[column].label);
        else
            table_say(table, row, column, &paper->report->query->data->context->zone, &whole);
        text_shorten(&shown, strbuf_text(&whole), LONGEST_CELL);
        strbuf_adds(out, count++ ? " & " : "");
        escape_latex(out, strbuf_text(&shown));
        widths[column] =
            (size_t)greater((double)widths[column], (double)text_width(strbuf_text(&shown)) + 2);
    }
    strbuf_adds(out, " \\\\\n");
    strbuf_release(&whole);
    strbuf_release(&shown);
}

/* Returns its width in characters. The rows keep their order; of too many, the greatest stay. */
static size_t add_tabular(const struct paper *paper, const struct report_entry *entry,
                          struct strbuf *out)
{
    const struct table *table = &entry->table;
    size_t rows = table_rows(table), *widths = xcalloc(table->columns.count, sizeof(*widths)),
           width = 0;
    uint32_t *order =
        entry->analysis->order ? table_order(table, entry->analysis->order, true) : NULL;
    bool *shown = xcalloc(rows, sizeof(*shown));
    for (size_t i = 0; i < rows && i < MOST_ROWS; i++)
        shown[order ? order[i] : i] = true;
    strbuf_adds(out, "\\begin{tabular}{");
    for (size_t column = 0; column < table->columns.count; column++)
        if (table_column_is_main(table, column))
            strbuf_addc(out, table->columns.items[column].unit == UNIT_TEXT ? 'l' : 'r');
    strbuf_adds(out, "}\n\\toprule\n");
    add_row(paper, table, SIZE_MAX, widths, out);
    strbuf_adds(out, "\\midrule\n");
    for (size_t row = 0; row < rows; row++)
        if (shown[row])
            add_row(paper, table, row, widths, out);
    strbuf_adds(out, "\\bottomrule\n\\end{tabular}");
    for (size_t column = 0; column < table->columns.count; column++)
        width += widths[column];
    free(shown);
    free(order);
    free(widths);
    return width;
}

static int write_table(struct paper *paper, const struct report_entry *entry, struct error *error)
{
    enum { LONGEST_CAPTION = 900 };
    struct strbuf tabular = {0}, caption = {0}, text = {0};
    size_t width = add_tabular(paper, entry, &tabular), rows = table_rows(&entry->table);
    strbuf_addf(&caption, "%s. %s", entry->title, entry->analysis->about);
    if (rows > MOST_ROWS)
        strbuf_addf(&caption, " These are %d of its %s.", MOST_ROWS,
                    say_counted((double)rows, "row").text);
    EACH (note, entry->table.notes)
        if (!strchr(*note, '`') && caption.length + strlen(*note) < LONGEST_CAPTION)
            strbuf_join(&caption, " ", *note);
    template_put(&text, &parts, "table",
                 VALUES("float", width > COLUMN_CHARACTERS ? "table*" : "table", "caption",
                        escaped(paper, caption.data), "label",
                        arena_format(&paper->texts, "tab:%s", entry->name), "tabular",
                        tabular.data));
    strbuf_release(&tabular);
    strbuf_release(&caption);
    return save_float(paper, entry->name, &text, error);
}

static int write_figure(struct paper *paper, const struct chart *chart, struct error *error)
{
    struct strbuf text = {0};
    if (!file_exists(arena_format(&paper->texts, "%s/%s.pdf", paper->folder, chart->name)))
        return 0;
    template_put(&text, &parts, "figure",
                 VALUES("float", chart->kind == CHART_HEAT ? "figure*" : "figure", "file",
                        chart->name, "caption",
                        escaped(paper, arena_format(&paper->texts, "%s. %s", chart->title,
                                                    chart->caption ? chart->caption : "")),
                        "label", arena_format(&paper->texts, "fig:%s", chart->name)));
    return save_float(paper, arena_format(&paper->texts, "%s-figure", chart->name), &text, error);
}

int paper_write(const struct report *report, const char *folder, struct error *error)
{
    struct paper paper = {report, folder, .floats = 0};
    struct strbuf methods = {0};
    template_put(&paper.main, &parts, "head", NULL);
    strbuf_addf(&methods, "%s\n", escaped(&paper, report->methods));
    int status = save(&paper, "methods", &methods, error);
    for (int research = 1; research >= 0; research--) {
        EACH (entry, report->entries) {
            if (!paper_has_entry(entry) ||
                (bool)(entry->analysis->flags & ANALYSIS_RESEARCH) != research)
                continue;
            status = status || write_table(&paper, entry, error);
            for (size_t i = 0; i < entry->chart_count; i++)
                status =
                    status ||
                    write_figure(&paper, report->charts.all.items[entry->first_chart + i], error);
        }
    }
    template_put(&paper.main, &parts, "foot", NULL);
    status = status || save(&paper, "paper", &paper.main, error);
    strbuf_release(&paper.main);
    arena_release(&paper.texts);
    return status ? -1 : 0;
}
