/* The routes of a table: its rows, its charts, and a file of it. */
#include "cli/options.h"
#include "cli/server/exchange.h"
#include "plots/chart_json.h"

#include <errno.h>

enum { PAGE_ROWS = 100, MOST_PAGE_ROWS = 10000 };

static int check_column(const struct table *table, const char *name, const char *parameter,
                        struct error *error)
{
    if (!table_check_column(table, name, error))
        return 0;
    error_prefix(error, "%s", parameter);
    return -1;
}

/* The chart of the column that the parameter `metric` names, or null with the reason. */
static const struct chart *metric_chart(const struct table_result *result, const char *metric,
                                        struct charts *charts, struct error *error)
{
    if (check_column(&result->table, metric, "metric", error))
        return NULL;
    if (result->drawable[table_column_index(&result->table, metric)])
        return result_metric_chart(result, metric, charts);
    error_set(error, true, "metric: the column '%s' cannot be drawn in this view", metric);
    return NULL;
}

/* Adds the members `charts` and `metrics`, and `metric_caption` if `metric` can be drawn. */
static void add_charts(json_object *body, const struct table_result *result, const char *metric)
{
    json_object *charts = json_object_new_array(), *metrics = json_object_new_array();
    for (size_t i = 0; i < result->charts.all.count; i++) {
        const struct chart *chart = result->charts.all.items[i];
        if (!chart_is_empty(chart))
            json_object_array_add(charts, JSON_OBJECT({"name", json_of_text(chart->name)},
                                                      {"title", json_of_text(chart->title)},
                                                      {"caption", json_of_text(chart->caption)}));
    }
    for (size_t i = 0; i < result->table.columns.count; i++)
        if (result->drawable[i])
            json_object_array_add(metrics, json_of_text(result->table.columns.items[i].name));
    JSON_SET(body, {"charts", charts}, {"metrics", metrics});
    struct charts made = {0};
    struct error ignored;
    const struct chart *chart = metric ? metric_chart(result, metric, &made, &ignored) : NULL;
    if (chart)
        JSON_SET(body, {"metric_caption", json_of_text(chart->caption)});
    charts_release(&made);
}

json_object *table_json(const char *name, const struct table *table, const uint32_t *indices,
                        size_t count, const struct zone *zone)
{
    json_object *columns = json_object_new_array(), *rows = json_object_new_array(),
                *shown = json_object_new_array();
    struct strbuf cell = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        json_object_array_add(
            columns,
            JSON_OBJECT({"name", json_of_text(column->name)},
                        {"label", json_of_text(column->label)},
                        {"text", json_object_new_boolean(column->unit == UNIT_TEXT)},
                        {"key", json_object_new_boolean(i < table->key_count)},
                        {"main", json_object_new_boolean(table_column_is_main(table, i))}));
    }
    for (size_t i = 0; i < count; i++) {
        size_t row = indices ? indices[i] : i;
        json_object *cells = json_object_new_array();
        for (size_t column = 0; column < table->columns.count; column++) {
            strbuf_cut(&cell, 0);
            table_say(table, row, column, zone, &cell);
            json_object_array_add(cells, json_of_text(strbuf_text(&cell)));
        }
        json_object_array_add(shown, cells);
        json_object_array_add(rows, table_row_json(table, row, json_object_new_object()));
    }
    strbuf_release(&cell);
    return JSON_OBJECT({"table", json_of_text(name)}, {"columns", columns}, {"shown", shown},
                       {"rows", rows}, {"notes", table_notes_json(table)});
}

int handle_table(struct exchange *exchange, struct error *error)
{
    const struct url *url = exchange->url;
    struct table_result *result = exchange->result;
    const struct selection *selection = &result->query.selection;
    const struct zone *zone = &result->query.data->context->zone;
    const char *sort = url_value(url, "sort");
    long long offset = 0, limit = PAGE_ROWS, total = (long long)table_rows(&result->table);
    if ((sort && check_column(&result->table, sort + (*sort == '-'), "sort", error)) ||
        parse_whole_number("offset", url_value(url, "offset"), 0, UINT32_MAX, &offset, error) ||
        parse_whole_number("limit", url_value(url, "limit"), 0, MOST_PAGE_ROWS, &limit, error))
        return -1;
    size_t count = offset >= total ? 0 : offset + limit > total ? total - offset : limit;
    uint32_t *rows = result_page(result, sort, offset, count);
    json_object *body = table_json(result->analysis->name, &result->table, rows, count, zone);
    free(rows);
    JSON_SET(
        body, {"load", json_of_number(result->snapshot->load_number)},
        {"jobs", json_of_number((double)selection->count)},
        {"since",
         json_of_text(known(selection->from) ? say_time(zone, selection->from).text : NULL)},
        {"until", json_of_text(known(selection->to) ? say_time(zone, selection->to).text : NULL)},
        {"total", json_of_number((double)total)}, {"offset", json_of_number((double)offset)});
    json_object *findings = json_object_new_array();
    EACH (finding, result->findings.all)
        json_object_array_add(findings, JSON_OBJECT({"text", json_of_text(finding->text)},
                                                    {"advice", json_of_text(finding->advice)}));
    JSON_SET(body, {"findings", findings});
    add_charts(body, result, url_value(url, "metric"));
    return set_json_body(exchange->response, body);
}

/* Of the analysis's own charts, the one that the URL names, or else the first that is not empty. */
static const struct chart *standard_chart(const struct exchange *exchange, struct error *error)
{
    const char *name = url_value(exchange->url, "chart");
    const struct charts *charts = &exchange->result->charts;
    EACH (chart, charts->all)
        if (!chart_is_empty(*chart) && (!name || !strcmp(name, (*chart)->name)))
            return *chart;
    if (name)
        error_set(error, true, "chart: this view has none named '%s'", name);
    else
        error_set(error, false, "this view has no chart");
    return NULL;
}

int handle_chart(struct exchange *exchange, struct error *error)
{
    const char *format = url_value(exchange->url, "format");
    format = format ? format : "svg";
    exchange->response->content_type = !strcmp(format, "svg")    ? "image/svg+xml"
                                       : !strcmp(format, "png")  ? "image/png"
                                       : !strcmp(format, "pdf")  ? "application/pdf"
                                       : !strcmp(format, "json") ? "application/json"
                                                                 : NULL;
    if (!exchange->response->content_type)
        return misuse(error, "format takes svg, png, pdf or json, not '%s'", format);
    struct charts made = {0};
    const char *metric = url_value(exchange->url, "metric");
    const struct chart *chart = metric ? metric_chart(exchange->result, metric, &made, error)
                                       : standard_chart(exchange, error);
    if (chart && !strcmp(format, "json")) {
        set_json_body(exchange->response, chart_json(chart));
    } else if (chart) {
        if (strcmp(format, "svg") != 0)
            snprintf(exchange->response->file_name, sizeof(exchange->response->file_name), "%s.%s",
                     chart->name, format);
        dashboard_wait_to_draw(exchange->dashboard);
        if (result_draw(exchange->result, chart, format, &exchange->response->body, error))
            response_set_error(exchange->response, HTTP_SERVER_ERROR, error->message);
        sem_post(&exchange->dashboard->gnuplot_slots);
    }
    charts_release(&made);
    return chart ? 0 : -1;
}

/* The text of a table of every job is too large to hold, so it is sent from a temporary file. */
int handle_export(struct exchange *exchange, struct error *error)
{
    static const struct {
        const char *ending, *content_type;
    } kinds[] = {[FORMAT_TEXT] = {"txt", "text/plain; charset=utf-8"},
                 [FORMAT_CSV] = {"csv", "text/csv; charset=utf-8"},
                 [FORMAT_JSON] = {"json", "application/json"},
                 [FORMAT_MARKDOWN] = {"md", "text/markdown; charset=utf-8"},
                 [FORMAT_LATEX] = {"tex", "text/plain; charset=utf-8"}};
    const char *name = url_value(exchange->url, "format");
    struct response *response = exchange->response;
    enum format format = FORMAT_CSV;
    const char *sort = url_value(exchange->url, "sort");
    struct table table = exchange->result->table;
    if ((name && format_parse(name, &format, error)) ||
        (sort && check_column(&table, sort + (*sort == '-'), "sort", error)))
        return -1;
    /* Other threads are reading the result, so a copy of its cells is sorted. */
    if (sort && table.cells.count) {
        table.cells.items = memcpy(xmalloc(table.cells.count, sizeof(union cell)),
                                   table.cells.items, table.cells.count * sizeof(union cell));
        table_sort(&table, sort + (*sort == '-'), *sort == '-');
    }
    response->content_type = kinds[format].content_type;
    snprintf(response->file_name, sizeof(response->file_name), "%s.%s",
             exchange->result->analysis->name, kinds[format].ending);
    response->file = tmpfile();
    if (response->file)
        table_write(&table, format, &exchange->result->query.data->context->zone, response->file);
    if (table.cells.items != exchange->result->table.cells.items)
        free(table.cells.items);
    if (!response->file || fflush(response->file) || ferror(response->file)) {
        error_set(error, false, "cannot write a temporary file: %s", strerror(errno));
        response_set_error(response, HTTP_SERVER_ERROR, error->message);
    }
    return 0;
}
