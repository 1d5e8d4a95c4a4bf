/* From a URL to its handler. */
#include "base/text/template.h"
#include "cli/server/about.h"
#include "cli/server/exchange.h"

#include <errno.h>

enum { MOST_GNUPLOTS = 4 };

void dashboard_init(struct dashboard *dashboard, struct dataset *data,
                    const struct request *command_line)
{
    dashboard->command_line = command_line;
    result_cache_init(&dashboard->cache, data);
    work_queue_init(&dashboard->work);
    sem_init(&dashboard->gnuplot_slots, 0, MOST_GNUPLOTS);
}

void dashboard_release(struct dashboard *dashboard)
{
    result_cache_release(&dashboard->cache);
    work_queue_release(&dashboard->work);
    sem_destroy(&dashboard->gnuplot_slots);
}

void dashboard_wait_to_draw(struct dashboard *dashboard)
{
    while (sem_wait(&dashboard->gnuplot_slots) && errno == EINTR)
        continue;
}

void dashboard_stop_drawing(struct dashboard *dashboard)
{
    for (int i = 0; i < MOST_GNUPLOTS; i++)
        dashboard_wait_to_draw(dashboard);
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

int set_json_body(struct response *response, json_object *body)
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

static int handle_progress(struct exchange *exchange, struct error *error)
{
    const char *id = url_value(exchange->url, "task");
    struct work work = {.done = MISSING};
    if (!id)
        return misuse(error, "task names the request, and must be given");
    work_find(&exchange->dashboard->work, id, &work);
    return set_json_body(exchange->response, JSON_OBJECT({"task", json_of_text(work.task)},
                                                         {"done", json_of_number(work.done)}));
}

/* What is worked out before a route's handler is called. */
enum preparation { PREPARE_NOTHING, PREPARE_TABLE, PREPARE_QUICK_QUERY, PREPARE_SLOW_QUERY };

static const struct route {
    const char *path;       /* if it ends in a slash, a table's name follows */
    const char *parameters; /* its own, as a comma list */
    bool takes_request;     /* it also takes since, until, by and the filters */
    enum preparation preparation;
    int (*handle)(struct exchange *exchange, struct error *error);
} routes[] = {
    {"api/about", "", false, PREPARE_NOTHING, handle_about},
    {"api/progress", "task", false, PREPARE_NOTHING, handle_progress},
    {"api/table/", "sort,offset,limit,metric", true, PREPARE_TABLE, handle_table},
    {"api/chart/", "chart,metric,format,sort", true, PREPARE_TABLE, handle_chart},
    {"api/export/", "format,sort", true, PREPARE_TABLE, handle_export},
    {"api/predict", SBATCH_OPTIONS ",partition,account,qos,user,cluster,at", false,
     PREPARE_SLOW_QUERY, handle_predict},
    {"api/job", "id", true, PREPARE_QUICK_QUERY, handle_job},
    {"api/whatif", "change,task", true, PREPARE_SLOW_QUERY, handle_whatif},
    {"api/advise", "goal,budget,task", true, PREPARE_SLOW_QUERY, handle_advise},
};

/* Built into the program: nothing is ever read from a path that a caller gives. */
static const struct {
    const char *path, *asset, *content_type;
} files[] = {
    {"", "cli/server/dashboard.html", "text/html; charset=utf-8"},
    {"page.css", "report/page/page.css", "text/css; charset=utf-8"},
    {"dashboard.css", "cli/server/dashboard.css", "text/css; charset=utf-8"},
    {"dashboard.js", "cli/server/dashboard.js", "text/javascript; charset=utf-8"},
    {"common.js", "cli/server/common.js", "text/javascript; charset=utf-8"},
    {"charts.js", "cli/server/charts.js", "text/javascript; charset=utf-8"},
    {"tables.js", "cli/server/tables.js", "text/javascript; charset=utf-8"},
    {"browse.js", "cli/server/browse.js", "text/javascript; charset=utf-8"},
    {"pages.js", "cli/server/pages.js", "text/javascript; charset=utf-8"},

};

static int begin_work(struct exchange *exchange, enum lane lane, struct error *error)
{
    if (work_begin(&exchange->work, lane))
        return 0;
    exchange->response->status = HTTP_BUSY;
    return fail(error, "the server is busy with too many requests; try again in a moment");
}

static int prepare_table(struct exchange *exchange, const struct analysis *analysis,
                         struct request request, struct error *error)
{
    /* Spelling out the default grouping must not make a second entry in the cache. */
    if (request.by && analysis->by && !strcmp(request.by, analysis->by))
        request.by = NULL;
    request.sort = analysis->flags & ANALYSIS_CUT_SHORT ? url_value(exchange->url, "sort") : NULL;
    exchange->result = result_cache_check_out(&exchange->dashboard->cache, analysis, &request);
    bool slow = analysis->section == SECTION_POLICY ||
                analysis->flags & (ANALYSIS_RESEARCH | ANALYSIS_OF_PRESENT) ||
                analysis == &wait_backtest_analysis;
    int status = (!exchange->result->computed &&
                  begin_work(exchange, slow ? LANE_SLOW : LANE_QUICK, error)) ||
                 result_compute(exchange->result, error);
    work_end(&exchange->work);
    return status;
}

static int prepare(struct exchange *exchange, enum preparation preparation,
                   const struct analysis *analysis, struct error *error)
{
    struct request request;
    if (preparation == PREPARE_NOTHING)
        return 0;
    exchange->snapshot = result_cache_snapshot(&exchange->dashboard->cache, NULL);
    if (url_request(exchange->url, exchange->dashboard->command_line, &exchange->snapshot->data,
                    &request, error))
        return -1;
    return analysis
               ? prepare_table(exchange, analysis, request, error)
               : begin_work(exchange, preparation == PREPARE_SLOW_QUERY ? LANE_SLOW : LANE_QUICK,
                            error) ||
                     query_init(&exchange->query, &exchange->snapshot->data, &request, error);
}

static void run_route(const struct route *route, const char *table, struct exchange *exchange)
{
    struct error error = {.misuse = false};
    struct response *response = exchange->response;
    const struct analysis *analysis = table ? analysis_find(table, &error) : NULL;
    if (table && !analysis)
        response_set_error(response, HTTP_NOT_FOUND, error.message);
    else if (url_check(exchange->url, route->parameters, route->takes_request, &error) ||
             prepare(exchange, route->preparation, analysis, &error) ||
             route->handle(exchange, &error))
        response_set_error(response,
                           response->status == HTTP_BUSY ? HTTP_BUSY
                           : error.misuse                ? HTTP_BAD_REQUEST
                                                         : HTTP_UNPROCESSABLE,
                           error.message);
    work_end(&exchange->work);
    query_release(&exchange->query);
    if (exchange->snapshot)
        snapshot_unref(exchange->snapshot);
    if (exchange->result)
        result_cache_check_in(&exchange->dashboard->cache, exchange->result);
}

void dashboard_respond(struct dashboard *dashboard, const struct url *url, int socket,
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
                      &(struct exchange){dashboard, url, response,
                                         .work = {&dashboard->work, socket,
                                                  .id = routes[i].preparation == PREPARE_SLOW_QUERY
                                                            ? url_value(url, "task")
                                                            : NULL}});
            return;
        }
    }
    response_set_error(response, HTTP_NOT_FOUND, "there is no such route");
}

void dashboard_prepare(struct dashboard *dashboard)
{
    enum { LARGE_LOG_JOBS = 200000 };
    static const char *const paths[] = {
        "api/about",        "api/table/overview",    "api/table/actions", "api/table/bottlenecks",
        "api/table/energy", "api/table/idle-energy", "api/table/queue"};
    struct snapshot *snapshot = result_cache_snapshot(&dashboard->cache, NULL);
    for (size_t i = 0; i < COUNT_OF(paths) && snapshot->data.count >= LARGE_LOG_JOBS; i++) {
        struct response response;
        dashboard_respond(dashboard, &(struct url){.path = paths[i]}, -1, &response);
        response_release(&response);
    }
    snapshot_unref(snapshot);
}
