#include "cli/server/result.h"

#include "base/util/files.h"
#include "plots/gnuplot.h"
#include "report/charting.h"

/* Every member of a request is a string, so it is copied and compared as an array of them. */
enum { REQUEST_TEXTS = sizeof(struct request) / sizeof(const char *) };

union request_texts {
    struct request request;
    const char *texts[REQUEST_TEXTS];
};

struct table_result *result_new(struct snapshot *snapshot, const struct analysis *analysis,
                                const struct request *request)
{
    struct table_result *result = xmalloc(1, sizeof(*result));
    union request_texts copy = {*request};
    *result = (struct table_result){.snapshot = snapshot_ref(snapshot), .analysis = analysis};
    for (size_t i = 0; i < REQUEST_TEXTS; i++)
        if (copy.texts[i])
            copy.texts[i] = arena_text(&result->texts, copy.texts[i], strlen(copy.texts[i]));
    result->request = copy.request;
    pthread_mutex_init(&result->computing, NULL);
    pthread_mutex_init(&result->sorting, NULL);
    pthread_mutex_init(&result->drawing, NULL);
    return result;
}

void result_free(struct table_result *result)
{
    EACH (image, result->images)
        strbuf_release(&image->bytes);
    free(result->images.items);
    free(result->order);
    free(result->sort);
    free(result->drawable);
    charts_release(&result->charts);
    findings_release(&result->findings);
    table_release(&result->table);
    query_release(&result->query);
    arena_release(&result->texts);
    pthread_mutex_destroy(&result->computing);
    pthread_mutex_destroy(&result->sorting);
    pthread_mutex_destroy(&result->drawing);
    snapshot_unref(result->snapshot);
    free(result);
}

bool result_matches(const struct table_result *result, const struct analysis *analysis,
                    const struct request *request)
{
    union request_texts copy = {result->request}, other = {*request};
    for (size_t i = 0; i < REQUEST_TEXTS; i++)
        if (copy.texts[i] && other.texts[i] ? strcmp(copy.texts[i], other.texts[i]) != 0
                                            : copy.texts[i] != other.texts[i])
            return false;
    return result->analysis == analysis;
}

/* chart_table draws a bar or a point for each row, so the --by keys must tell the rows apart. */
static bool rows_have_distinct_keys(const struct table_result *result)
{
    const struct table *table = &result->table;
    const struct keys *by = &result->query.by;
    if (result->analysis->flags & ANALYSIS_PER_JOB || !table->key_count ||
        (result->analysis->by && table->key_count != by->count))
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

/* Bars grow from zero, so a column with a negative value cannot be drawn. */
static bool is_a_quantity(const struct table *table, size_t column)
{
    enum unit unit = table->columns.items[column].unit;
    if (unit == UNIT_TEXT || unit == UNIT_PLAIN || unit == UNIT_TIME || unit == UNIT_FLAG)
        return false;
    for (size_t row = 0; row < table_rows(table); row++)
        if (table_cell(table, row, column).number < 0)
            return false;
    return table_max(table, table->columns.items[column].name) > 0;
}

static int compute(struct table_result *result)
{
    const struct analysis *analysis = result->analysis;
    struct table *table = &result->table;
    if (query_init(&result->query, &result->snapshot->data, &result->request, &result->error))
        return -1;
    /* An analysis that does not list the fields that it reads is assumed to fit models. */
    snapshot_count_query(result->snapshot, &result->query.selection, !analysis->reads);
    if (analysis_run(analysis, &result->query, result->request.by, table, &result->error))
        return -1;
    if (analysis->findings && table_rows(table) && !result->request.by)
        analysis->findings(&result->query, table, &result->findings);
    result->charts.prefix = analysis->name;
    analysis_add_charts(analysis, &result->query, table, &result->charts);
    result->drawable = xcalloc(table->columns.count, sizeof(*result->drawable));
    if (rows_have_distinct_keys(result))
        for (size_t column = table->key_count; column < table->columns.count; column++)
            result->drawable[column] = is_a_quantity(table, column);
    return 0;
}

int result_compute(struct table_result *result, struct error *error)
{
    pthread_mutex_lock(&result->computing);
    if (!result->computed)
        result->status = compute(result);
    result->computed = true;
    pthread_mutex_unlock(&result->computing);
    if (result->status)
        *error = result->error;
    return result->status;
}

size_t result_bytes(const struct table_result *result)
{
    return result->table.cells.count * sizeof(union cell) + result->table.texts.total +
           (result->query.selection.count + table_rows(&result->table)) * sizeof(uint32_t);
}

/* Other threads are reading the table, so its rows stay where they are. */
uint32_t *result_page(struct table_result *result, const char *sort, size_t offset, size_t count)
{
    uint32_t *rows = xmalloc(count, sizeof(*rows));
    pthread_mutex_lock(&result->sorting);
    if (sort && (!result->sort || strcmp(result->sort, sort) != 0)) {
        free(result->order);
        free(result->sort);
        result->order = table_order(&result->table, sort + (*sort == '-'), *sort == '-');
        result->sort = xstrdup(sort);
    }
    for (size_t i = 0; i < count; i++)
        rows[i] = sort ? result->order[offset + i] : (uint32_t)(offset + i);
    pthread_mutex_unlock(&result->sorting);
    return rows;
}

const struct chart *result_metric_chart(const struct table_result *result, const char *column,
                                        struct charts *charts)
{
    /* Stacking a median or a count of distinct users would mislead, so only these are stacked. */
    static const char sums[] = "cpu_hours,gpu_hours,mem_gb_hours,node_hours,unused_gpu_hours,"
                               "reported_kwh,energy_kwh,wasted_kwh,avoidable_kwh";
    const struct column *metric = table_column(&result->table, column);
    struct table_chart how = {.title = metric->label,
                              .columns = metric->name,
                              .subject = metric->name,
                              .additive = result->analysis->by &&
                                          list_has(sums, ',', span_of(metric->name))};
    char *axis = xformat("%s%s", metric->label,
                         axis_unit(metric->unit, table_max(&result->table, column), &how.scale));
    how.axis = axis;
    charts->prefix = "metric";
    const struct chart *chart = chart_table(&result->query, &result->table, charts, how);
    free(axis);
    return chart;
}

/* In a private folder that is removed at once, since a chart's data has people's names in it. */
static int draw(const struct chart *chart, const char *format, struct strbuf *image,
                struct error *error)
{
    char *folder = folder_make_temporary(NULL, error);
    if (!folder)
        return -1;
    bool failed =
        chart_write(chart, folder, error) || chart_render(chart, folder, format, image, error);
    folder_remove(folder);
    free(folder);
    return failed ? -1 : 0;
}

int result_draw(struct table_result *result, const struct chart *chart, const char *format,
                struct strbuf *out, struct error *error)
{
    char *name = xformat("%s.%s", chart->name, format);
    size_t at = 0;
    int status = 0;
    pthread_mutex_lock(&result->drawing);
    while (at < result->images.count && strcmp(result->images.items[at].name, name) != 0)
        at++;
    if (at == result->images.count) {
        struct strbuf bytes = {0};
        status = draw(chart, format, &bytes, error);
        if (!status)
            PUSH(result->images,
                 (struct chart_image){arena_text(&result->texts, name, strlen(name)), bytes});
    }
    if (!status)
        strbuf_add(out, strbuf_text(&result->images.items[at].bytes),
                   result->images.items[at].bytes.length);
    pthread_mutex_unlock(&result->drawing);
    free(name);
    return status;
}
