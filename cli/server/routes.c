#include "cli/server/routes.h"

#include "base/text/template.h"
#include "cli/options.h"
#include "cli/server/about.h"
#include "report/prediction.h"

#include <errno.h>

enum { MOST_GNUPLOTS = 4, PAGE_ROWS = 100, MOST_PAGE_ROWS = 10000 };

#define SBATCH_OPTIONS "time,nodes,ntasks,cpus-per-task,mem,mem-per-cpu,gpus,gres,job-name"

/* One HTTP request and its response. */
struct exchange {
    struct dashboard *dashboard;
    const struct url *url;
    struct table_result *result; /* for the routes that end in a table's name */
    struct response *response;
};

void dashboard_init(struct dashboard *dashboard, struct dataset *data,
                    const struct request *command_line)
{
    dashboard->command_line = command_line;
    result_cache_init(&dashboard->cache, data);
    sem_init(&dashboard->gnuplot_slots, 0, MOST_GNUPLOTS);
}

void dashboard_release(struct dashboard *dashboard)
{
    result_cache_release(&dashboard->cache);
    sem_destroy(&dashboard->gnuplot_slots);
}

static void wait_for_gnuplot_slot(struct dashboard *dashboard)
{
    while (sem_wait(&dashboard->gnuplot_slots) && errno == EINTR)
        continue;
}

void dashboard_stop_drawing(struct dashboard *dashboard)
{
    for (int i = 0; i < MOST_GNUPLOTS; i++)
        wait_for_gnuplot_slot(dashboard);
}

/* A message may quote bytes from a URL or a file, which need not be UTF-8. */
static json_object *json_of_message(const char *message)
{
    struct strbuf clean = {0};
    text_clean(&clean, span_of(message));
    json_object *text = json_of_text(clean.length ? clean.data : NULL);
    strbuf_release(&clean);
    return text;
}

/* Frees `body`, and returns 0. */
static int set_json_body(struct response *response, json_object *body)
{
    strbuf_addf(&response->body, "%s\n", json_format(body));
    json_object_put(body);
    return 0;
}

void response_set_error(struct response *response, enum http_status status, const char *message)
{
    response_release(response);
    *response = (struct response){.status = status, .content_type = "application/json"};
    set_json_body(response, JSON_OBJECT({"error", json_of_message(message)}));
}

void response_release(struct response *response)
{
    if (response->file)
        fclose(response->file);
    strbuf_release(&response->body);
}

static int handle_about(struct exchange *exchange, struct error *error)
{
    (void)error;
    struct error reload_error;
    struct snapshot *snapshot = result_cache_snapshot(&exchange->dashboard->cache, &reload_error);
    json_object *body = about_json(&snapshot->data, exchange->dashboard->command_line);
    JSON_SET(body, {"load", json_of_number(snapshot->load_number)},
             {"trouble", json_of_message(reload_error.message)});
    snapshot_unref(snapshot);
    return set_json_body(exchange->response, body);
}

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

/* A new object with the table's name, columns and notes, and `count` of its rows: for scripts in
 * `rows`, and as people read them in `shown`. `indices` says which rows; null for the first. */
static json_object *table_json(const char *name, const struct table *table, const uint32_t *indices,
                               size_t count, const struct zone *zone)
{
    json_object *columns = json_object_new_array(), *rows = json_object_new_array(),
                *shown = json_object_new_array();
    struct strbuf cell = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        json_object_array_add(
            columns, JSON_OBJECT({"name", json_of_text(column->name)},
                                 {"label", json_of_text(column->label)},
                                 {"text", json_object_new_boolean(column->unit == UNIT_TEXT)},
                                 {"key", json_object_new_boolean(i < table->key_count)}));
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

static int handle_table(struct exchange *exchange, struct error *error)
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

static int handle_chart(struct exchange *exchange, struct error *error)
{
    const char *format = url_value(exchange->url, "format");
    format = format ? format : "svg";
    exchange->response->content_type = !strcmp(format, "svg")   ? "image/svg+xml"
                                       : !strcmp(format, "png") ? "image/png"
                                       : !strcmp(format, "pdf") ? "application/pdf"
                                                                : NULL;
    if (!exchange->response->content_type)
        return misuse(error, "format takes svg, png or pdf, not '%s'", format);
    struct charts made = {0};
    const char *metric = url_value(exchange->url, "metric");
    const struct chart *chart = metric ? metric_chart(exchange->result, metric, &made, error)
                                       : standard_chart(exchange, error);
    if (chart) {
        if (strcmp(format, "svg") != 0)
            snprintf(exchange->response->file_name, sizeof(exchange->response->file_name), "%s.%s",
                     chart->name, format);
        wait_for_gnuplot_slot(exchange->dashboard);
        if (result_draw(exchange->result, chart, format, &exchange->response->body, error))
            response_set_error(exchange->response, HTTP_SERVER_ERROR, error->message);
        sem_post(&exchange->dashboard->gnuplot_slots);
    }
    charts_release(&made);
    return chart ? 0 : -1;
}

/* A table of every job is too large to hold a second time, so it is sent from a temporary file. */
static int handle_export(struct exchange *exchange, struct error *error)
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
    if (name && format_parse(name, &format, error))
        return -1;
    response->content_type = kinds[format].content_type;
    snprintf(response->file_name, sizeof(response->file_name), "%s.%s",
             exchange->result->analysis->name, kinds[format].ending);
    response->file = tmpfile();
    if (response->file)
        table_write(&exchange->result->table, format, &exchange->result->query.data->context->zone,
                    response->file);
    if (!response->file || fflush(response->file) || ferror(response->file)) {
        error_set(error, false, "cannot write a temporary file: %s", strerror(errno));
        response_set_error(response, HTTP_SERVER_ERROR, error->message);
    }
    return 0;
}

static int predict(const struct url *url, const struct query *query, struct response *response,
                   struct error *error)
{
    struct arena texts = {0};
    ARRAY(const char *) words = {0};
    struct table table = {0};
    EACH (parameter, url->parameters)
        if (*parameter->value && list_has(SBATCH_OPTIONS, ',', span_of(parameter->name)))
            PUSH(words, arena_format(&texts, "--%s=%s", parameter->name, parameter->value));
    int status = prediction_table(query, words.items, words.count, &table, error);
    if (!status)
        set_json_body(response, table_json("predict", &table, NULL, table_rows(&table),
                                           &query->data->context->zone));
    table_release(&table);
    free(words.items);
    arena_release(&texts);
    return status;
}

static int handle_predict(struct exchange *exchange, struct error *error)
{
    const struct url *url = exchange->url;
    struct snapshot *snapshot = result_cache_snapshot(&exchange->dashboard->cache, NULL);
    struct request request;
    struct query query = {.data = NULL};
    int status = 0;
    /* A forecast takes real names, and so would reveal whether a guessed one has jobs. */
    if (snapshot->data.anonymous &&
        (url_value(url, "user") || url_value(url, "account") || url_value(url, "job-name")))
        status = misuse(error, "under --anonymous a forecast takes no user, account or job-name");
    status =
        status ||
        url_request(url, exchange->dashboard->command_line, &snapshot->data, &request, error) ||
        query_init(&query, &snapshot->data, &request, error);
    if (!status) {
        /* A forecast's models are cached by `at` alone, so the key leaves out the jobs. */
        snapshot_count_query(
            snapshot, &(struct selection){query.data, query.selection.jobs, 0, query.at, 0}, true);
        status = predict(url, &query, exchange->response, error);
    }
    query_release(&query);
    snapshot_unref(snapshot);
    return status ? -1 : 0;
}

static const struct route {
    const char *path;       /* if it ends in a slash, a table's name follows */
    const char *parameters; /* its own, as a comma list */
    bool takes_request;     /* it also takes since, until, by and the filters */
    int (*handle)(struct exchange *exchange, struct error *error);
} routes[] = {
    {"api/about", "", false, handle_about},
    {"api/table/", "sort,offset,limit,metric", true, handle_table},
    {"api/chart/", "chart,metric,format", true, handle_chart},
    {"api/export/", "format", true, handle_export},
    {"api/predict", SBATCH_OPTIONS ",partition,account,qos,user,cluster,at", false, handle_predict},
};

/* Built into the program: nothing is ever read from a path that a caller gives. */
static const struct {
    const char *path, *asset, *content_type;
} files[] = {
    {"", "cli/server/dashboard.html", "text/html; charset=utf-8"},
    {"page.css", "report/page/page.css", "text/css; charset=utf-8"},
    {"dashboard.css", "cli/server/dashboard.css", "text/css; charset=utf-8"},
    {"dashboard.js", "cli/server/dashboard.js", "text/javascript; charset=utf-8"},
};

static int check_out_result(struct exchange *exchange, const struct analysis *analysis,
                            struct error *error)
{
    struct dashboard *dashboard = exchange->dashboard;
    struct snapshot *snapshot = result_cache_snapshot(&dashboard->cache, NULL);
    struct request request;
    int status =
        url_request(exchange->url, dashboard->command_line, &snapshot->data, &request, error);
    snapshot_unref(snapshot);
    if (status)
        return -1;
    /* Spelling out the default grouping must not make a second entry in the cache. */
    if (request.by && analysis->by && !strcmp(request.by, analysis->by))
        request.by = NULL;
    exchange->result = result_cache_check_out(&dashboard->cache, analysis, &request, error);
    return exchange->result ? 0 : -1;
}

static void run_route(const struct route *route, const char *table, struct exchange *exchange)
{
    struct error error = {.misuse = false};
    const struct analysis *analysis = table ? analysis_find(table, &error) : NULL;
    if (table && !analysis)
        response_set_error(exchange->response, HTTP_NOT_FOUND, error.message);
    else if (url_check(exchange->url, route->parameters, route->takes_request, &error) ||
             (analysis && check_out_result(exchange, analysis, &error)) ||
             route->handle(exchange, &error))
        response_set_error(exchange->response, error.misuse ? HTTP_BAD_REQUEST : HTTP_UNPROCESSABLE,
                           error.message);
    if (exchange->result)
        result_cache_check_in(&exchange->dashboard->cache, exchange->result);
}

void dashboard_respond(struct dashboard *dashboard, const struct url *url,
                       struct response *response)
{
    *response = (struct response){.status = HTTP_OK, .content_type = "application/json"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!strcmp(url->path, files[i].path)) {
            response->content_type = files[i].content_type;
            strbuf_adds(&response->body, asset_text(files[i].asset));
            return;
        }
    }
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        size_t length = strlen(routes[i].path);
        bool of_table = routes[i].path[length - 1] == '/';
        if (!strncmp(url->path, routes[i].path, length + !of_table)) {
            run_route(&routes[i], of_table ? url->path + length : NULL,
                      &(struct exchange){dashboard, url, NULL, response});
            return;
        }
    }
    response_set_error(response, HTTP_NOT_FOUND, "there is no such route");
}
