#include "cli/server/view.h"

#include "base/util/files.h"
#include "plots/gnuplot.h"
#include "report/charting.h"

/* A request is nothing but texts, so it is copied and compared as an array of them. */
enum { REQUEST_TEXTS = sizeof(struct request) / sizeof(const char *) };

union request_texts {
    struct request request;
    const char *texts[REQUEST_TEXTS];
};

struct view *view_new(struct edition *edition, const struct analysis *analysis,
                      const struct request *request)
{
    struct view *view = xmalloc(1, sizeof(*view));
    union request_texts own = {*request};
    *view = (struct view){.edition = edition_hold(edition), .analysis = analysis};
    for (size_t i = 0; i < REQUEST_TEXTS; i++)
        if (own.texts[i])
            own.texts[i] = arena_text(&view->texts, own.texts[i], strlen(own.texts[i]));
    view->request = own.request;
    pthread_mutex_init(&view->computing, NULL);
    pthread_mutex_init(&view->sorting, NULL);
    pthread_mutex_init(&view->drawing, NULL);
    return view;
}

void view_free(struct view *view)
{
    for (size_t i = 0; i < view->pictures.count; i++)
        strbuf_release(&view->pictures.items[i].bytes);
    free(view->pictures.items);
    free(view->order);
    free(view->drawable);
    charts_release(&view->charts);
    table_release(&view->table);
    query_release(&view->query);
    arena_release(&view->texts);
    pthread_mutex_destroy(&view->computing);
    pthread_mutex_destroy(&view->sorting);
    pthread_mutex_destroy(&view->drawing);
    edition_drop(view->edition);
    free(view);
}

bool view_is(const struct view *view, const struct analysis *analysis,
             const struct request *request)
{
    union request_texts own = {view->request}, other = {*request};
    for (size_t i = 0; i < REQUEST_TEXTS; i++)
        if (own.texts[i] && other.texts[i] ? strcmp(own.texts[i], other.texts[i]) != 0
                                           : own.texts[i] != other.texts[i])
            return false;
    return view->analysis == analysis;
}

/* chart_table takes each row for one bar, or one point of a series, known by the query's keys. */
static bool has_a_row_for_each_label(const struct view *view)
{
    const struct table *table = &view->table;
    const struct keys *by = &view->query.by;
    if (view->analysis->flags & ANALYSIS_PER_JOB || !table->key_count ||
        (view->analysis->by && table->key_count != by->count))
        return false;
    for (size_t i = 0; i < by->count; i++)
        if (strcmp(table->columns.items[i].name, key_infos[by->items[i]].name) != 0)
            return false;
    struct names labels = {0};
    struct strbuf label = {0};
    for (size_t row = 0; row < table_rows(table); row++) {
        strbuf_cut(&label, 0);
        table_row_label(table, row, &label);
        names_add(&labels, span_of(strbuf_text(&label)));
    }
    bool distinct = labels.texts.count == table_rows(table);
    names_release(&labels);
    strbuf_release(&label);
    return distinct;
}

static double column_top(const struct table *table, size_t column)
{
    const char *name = table->columns.items[column].name;
    long row = table_top_row(table, name);
    return row < 0 ? MISSING : table_number_at(table, (size_t)row, name);
}

/* Bars grow from zero, so a column with a negative value is left to the table. */
static bool is_a_quantity(const struct table *table, size_t column)
{
    enum unit unit = table->columns.items[column].unit;
    if (unit == UNIT_TEXT || unit == UNIT_PLAIN || unit == UNIT_TIME || unit == UNIT_FLAG)
        return false;
    for (size_t row = 0; row < table_rows(table); row++)
        if (table_cell(table, row, column).number < 0)
            return false;
    return column_top(table, column) > 0;
}

static int compute(struct view *view)
{
    const struct analysis *analysis = view->analysis;
    struct table *table = &view->table;
    if (query_init(&view->query, &view->edition->data, &view->request, &view->error))
        return -1;
    /* Only plain sweeps trouble to say which fields they read. */
    edition_use(view->edition, &view->query.selection, !analysis->reads);
    if (analysis_run(analysis, &view->query, view->request.by, table, &view->error))
        return -1;
    view->charts.prefix = analysis->name;
    if (analysis->chart && table_rows(table))
        analysis->chart(&view->query, table, &view->charts);
    view->drawable = xcalloc(table->columns.count, sizeof(*view->drawable));
    if (has_a_row_for_each_label(view))
        for (size_t column = table->key_count; column < table->columns.count; column++)
            view->drawable[column] = is_a_quantity(table, column);
    return 0;
}

int view_compute(struct view *view, struct error *error)
{
    pthread_mutex_lock(&view->computing);
    if (!view->computed)
        view->status = compute(view);
    view->computed = true;
    pthread_mutex_unlock(&view->computing);
    if (view->status)
        *error = view->error;
    return view->status;
}

size_t view_bytes(const struct view *view)
{
    return view->table.cells.count * sizeof(union cell) + view->table.texts.total +
           (view->query.selection.count + table_rows(&view->table)) * sizeof(uint32_t);
}

/* Others are reading the table, so it is a copy of one column that gets sorted. */
static void sort_rows(struct view *view, size_t column, bool descending)
{
    size_t rows = table_rows(&view->table);
    struct table pairs = {0};
    TABLE_COLUMNS(&pairs, {"key", "", view->table.columns.items[column].unit},
                  {"row", "", UNIT_PLAIN});
    for (size_t row = 0; row < rows; row++) {
        PUSH(pairs.cells, table_cell(&view->table, row, column));
        TABLE_NUMBERS(&pairs, (double)row);
    }
    table_sort(&pairs, "key", descending);
    view->order = xrealloc(view->order, rows, sizeof(*view->order));
    for (size_t row = 0; row < rows; row++)
        view->order[row] = (uint32_t)table_cell(&pairs, row, 1).number;
    view->order_column = column;
    view->order_descending = descending;
    table_release(&pairs);
}

void view_page(struct view *view, struct paging paging, struct table *page)
{
    const struct table *table = &view->table;
    bool sorted = paging.column >= 0;
    table_columns(page, table->columns.items, table->columns.count);
    page->key_count = table->key_count;
    for (size_t i = 0; i < table->notes.count; i++)
        PUSH(page->notes, table->notes.items[i]);
    for (size_t i = 0; i < table->terms.count; i++)
        PUSH(page->terms, table->terms.items[i]);
    pthread_mutex_lock(&view->sorting);
    if (sorted && (!view->order || view->order_column != (size_t)paging.column ||
                   view->order_descending != paging.descending))
        sort_rows(view, (size_t)paging.column, paging.descending);
    for (size_t at = paging.offset; at < table_rows(table) && at - paging.offset < paging.limit;
         at++)
        for (size_t column = 0; column < table->columns.count; column++)
            PUSH(page->cells, table_cell(table, sorted ? view->order[at] : at, column));
    pthread_mutex_unlock(&view->sorting);
}

/* The unit of a column's axis, if its label does not have one, and how many of it make a value. */
static const char *axis_unit(enum unit unit, double top, double *scale)
{
    *scale = 1;
    switch (unit) {
    case UNIT_SECONDS:
        *scale = 1 / (top >= 3 * HOUR_S ? HOUR_S : MINUTE_S);
        return top >= 3 * HOUR_S ? " (hours)" : " (minutes)";
    case UNIT_BYTES:
        *scale = 1 / BYTES_PER_GB;
        return " (GB)";
    case UNIT_JOULES:
        *scale = 1 / JOULES_PER_KWH;
        return " (kWh)";
    case UNIT_KWH:
        return " (kWh)";
    default:
        return "";
    }
}

const struct chart *view_metric_chart(const struct view *view, size_t column, struct charts *charts)
{
    /* Stacking a median or a count of distinct users would mislead, so only these are stacked. */
    static const char sums[] = "cpu_hours,gpu_hours,mem_gb_hours,node_hours,unused_gpu_hours,"
                               "reported_kwh,energy_kwh,wasted_kwh,avoidable_kwh";
    const struct column *about = &view->table.columns.items[column];
    struct table_chart how = {.title = about->label,
                              .columns = about->name,
                              .subject = about->name,
                              .additive =
                                  view->analysis->by && list_has(sums, ',', span_of(about->name))};
    char *axis = xformat("%s%s", about->label,
                         axis_unit(about->unit, column_top(&view->table, column), &how.scale));
    how.axis = axis;
    charts->prefix = "metric";
    const struct chart *chart = chart_table(&view->query, &view->table, charts, how);
    free(axis);
    return chart;
}

/* The folder is private, and gone again at once: a chart's data has people's names in it. */
static int draw(const struct chart *chart, const char *format, struct strbuf *out,
                struct error *error)
{
    char *folder = folder_make_temporary(NULL, error);
    if (!folder)
        return -1;
    char *path = xformat("%s/%s.%s", folder, chart->name, format);
    bool failed = chart_write(chart, folder, error) || chart_draw(chart, folder, format, error) ||
                  file_read(path, out, error);
    folder_remove(folder);
    free(path);
    free(folder);
    return failed ? -1 : 0;
}

int view_draw(struct view *view, const struct chart *chart, const char *format, struct strbuf *out,
              struct error *error)
{
    char *name = xformat("%s.%s", chart->name, format);
    size_t at = 0;
    int status = 0;
    pthread_mutex_lock(&view->drawing);
    while (at < view->pictures.count && strcmp(view->pictures.items[at].name, name) != 0)
        at++;
    if (at == view->pictures.count) {
        struct strbuf bytes = {0};
        status = draw(chart, format, &bytes, error);
        if (status)
            strbuf_release(&bytes);
        else
            PUSH(view->pictures,
                 (struct picture){arena_text(&view->texts, name, strlen(name)), bytes});
    }
    if (!status)
        strbuf_add(out, strbuf_text(&view->pictures.items[at].bytes),
                   view->pictures.items[at].bytes.length);
    pthread_mutex_unlock(&view->drawing);
    free(name);
    return status;
}
