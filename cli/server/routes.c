#include "cli/server/routes.h"

#include "base/text/template.h"
#include "cli/server/about.h"
#include "report/prediction.h"

#include <errno.h>

enum { EASELS = 4, PAGE_ROWS = 100, MOST_PAGE_ROWS = 10000 };

#define SBATCH_OPTIONS "time,nodes,ntasks,cpus-per-task,mem,mem-per-cpu,gpus,gres,job-name"

/* One call on its way through a route. */
struct visit {
    struct dashboard *dashboard;
    const struct call *call;
    struct view *view; /* for the routes that end in a table's name */
    struct reply *reply;
};

void dashboard_init(struct dashboard *dashboard, struct dataset *data, const struct request *scope)
{
    dashboard->scope = scope;
    shelf_init(&dashboard->shelf, data);
    sem_init(&dashboard->easels, 0, EASELS);
}

void dashboard_release(struct dashboard *dashboard)
{
    shelf_release(&dashboard->shelf);
    sem_destroy(&dashboard->easels);
}

static void take_easel(struct dashboard *dashboard)
{
    while (sem_wait(&dashboard->easels) && errno == EINTR)
        continue;
}

void dashboard_stop_drawing(struct dashboard *dashboard)
{
    for (int i = 0; i < EASELS; i++)
        take_easel(dashboard);
}

static int answer_about(struct visit *visit, struct error *error)
{
    (void)error;
    struct strbuf *out = &visit->reply->body;
    struct edition *edition = shelf_edition(&visit->dashboard->shelf);
    struct error trouble = shelf_trouble(&visit->dashboard->shelf);
    struct strbuf clean = {0};
    text_clean(&clean, span_of(trouble.message));
    json_open(out, NULL, '{');
    json_text(out, "version", QWATT_VERSION);
    json_number(out, "load", edition->load);
    json_text(out, "trouble", clean.length ? clean.data : NULL);
    about_add(out, &edition->data, visit->dashboard->scope);
    strbuf_adds(out, "}\n");
    strbuf_release(&clean);
    edition_drop(edition);
    return 0;
}

static int find_column(const struct table *table, const char *name, const char *parameter,
                       struct error *error)
{
    if (!table_check_column(table, name, error))
        return (int)table_column_index(table, name);
    error_prefix(error, "%s", parameter);
    return -1;
}

static void add_charts(struct strbuf *out, const struct view *view)
{
    json_open(out, "charts", '[');
    for (size_t i = 0; i < view->charts.all.count; i++) {
        const struct chart *chart = view->charts.all.items[i];
        if (chart_is_empty(chart))
            continue;
        json_open(out, NULL, '{');
        json_text(out, "name", chart->name);
        json_text(out, "title", chart->title);
        json_text(out, "caption", chart->caption);
        strbuf_addc(out, '}');
    }
    strbuf_addc(out, ']');
    json_open(out, "metrics", '[');
    for (size_t column = 0; column < view->table.columns.count; column++)
        if (view->drawable[column])
            json_text(out, NULL, view->table.columns.items[column].name);
    strbuf_addc(out, ']');
}

/* The chart of the call's metric, or null with the reason. */
static const struct chart *metric_chart(const struct visit *visit, struct charts *charts,
                                        struct error *error)
{
    const char *metric = call_value(visit->call, "metric");
    int column = find_column(&visit->view->table, metric, "metric", error);
    if (column >= 0 && visit->view->drawable[column])
        return view_metric_chart(visit->view, (size_t)column, charts);
    if (column >= 0)
        error_set(error, true, "metric: the column '%s' cannot be drawn in this view", metric);
    return NULL;
}

/* A caption may say that only the greatest rows are drawn, so a page needs it with the picture. */
static void add_metric_caption(struct strbuf *out, const struct visit *visit)
{
    struct charts charts = {0};
    struct error ignored;
    const struct chart *chart =
        call_value(visit->call, "metric") ? metric_chart(visit, &charts, &ignored) : NULL;
    if (chart)
        json_text(out, "metric_caption", chart->caption);
    charts_release(&charts);
}

static int answer_table(struct visit *visit, struct error *error)
{
    struct view *view = visit->view;
    const struct selection *selection = &view->query.selection;
    const struct zone *zone = &view->query.data->context->zone;
    const char *sort = call_value(visit->call, "sort");
    struct paging paging = {.column = -1, .descending = sort && *sort == '-', .limit = PAGE_ROWS};
    if (sort)
        paging.column = find_column(&view->table, sort + paging.descending, "sort", error);
    if ((sort && paging.column < 0) ||
        call_whole(visit->call, "offset", 0, UINT32_MAX, &paging.offset, error) ||
        call_whole(visit->call, "limit", 0, MOST_PAGE_ROWS, &paging.limit, error))
        return -1;
    struct strbuf *out = &visit->reply->body;
    struct table page = {0};
    view_page(view, paging, &page);
    json_open(out, NULL, '{');
    json_text(out, "table", view->analysis->name);
    json_number(out, "load", view->edition->load);
    json_number(out, "jobs", (double)selection->count);
    json_text(out, "since", known(selection->from) ? say_time(zone, selection->from).text : NULL);
    json_text(out, "until", known(selection->to) ? say_time(zone, selection->to).text : NULL);
    json_number(out, "total", (double)table_rows(&view->table));
    json_number(out, "offset", (double)paging.offset);
    add_charts(out, view);
    add_metric_caption(out, visit);
    json_end_with_table(out, &page, zone);
    table_release(&page);
    return 0;
}

/* The one that the call names, or else the first that shows anything. */
static const struct chart *own_chart(const struct visit *visit, struct error *error)
{
    const char *name = call_value(visit->call, "chart");
    const struct charts *charts = &visit->view->charts;
    for (size_t i = 0; i < charts->all.count; i++)
        if (!chart_is_empty(charts->all.items[i]) &&
            (!name || !strcmp(name, charts->all.items[i]->name)))
            return charts->all.items[i];
    if (name)
        error_set(error, true, "chart: this view has none named '%s'", name);
    else
        error_set(error, false, "this view has no chart");
    return NULL;
}

static int answer_chart(struct visit *visit, struct error *error)
{
    const char *format = call_value(visit->call, "format");
    format = format ? format : "svg";
    visit->reply->type = !strcmp(format, "svg")   ? "image/svg+xml"
                         : !strcmp(format, "png") ? "image/png"
                         : !strcmp(format, "pdf") ? "application/pdf"
                                                  : NULL;
    if (!visit->reply->type)
        return misuse(error, "format takes svg, png or pdf, not '%s'", format);
    struct charts made = {0};
    const struct chart *chart = call_value(visit->call, "metric")
                                    ? metric_chart(visit, &made, error)
                                    : own_chart(visit, error);
    if (chart) {
        if (strcmp(format, "svg") != 0)
            snprintf(visit->reply->file_name, sizeof(visit->reply->file_name), "%s.%s", chart->name,
                     format);
        take_easel(visit->dashboard);
        if (view_draw(visit->view, chart, format, &visit->reply->body, error))
            reply_refuse(visit->reply, STATUS_FAILED, error->message);
        sem_post(&visit->dashboard->easels);
    }
    charts_release(&made);
    return chart ? 0 : -1;
}

/* A table of every job is too large to hold a second time, so it goes by a nameless file. */
static int answer_export(struct visit *visit, struct error *error)
{
    static const struct {
        const char *ending, *type;
    } kinds[] = {[FORMAT_TEXT] = {"txt", "text/plain; charset=utf-8"},
                 [FORMAT_CSV] = {"csv", "text/csv; charset=utf-8"},
                 [FORMAT_JSON] = {"json", "application/json"},
                 [FORMAT_MARKDOWN] = {"md", "text/markdown; charset=utf-8"},
                 [FORMAT_LATEX] = {"tex", "text/plain; charset=utf-8"}};
    const char *name = call_value(visit->call, "format");
    struct reply *reply = visit->reply;
    enum format format = FORMAT_CSV;
    if (name && format_parse(name, &format, error))
        return -1;
    reply->type = kinds[format].type;
    snprintf(reply->file_name, sizeof(reply->file_name), "%s.%s", visit->view->analysis->name,
             kinds[format].ending);
    reply->file = tmpfile();
    if (reply->file)
        table_write(&visit->view->table, format, &visit->view->query.data->context->zone,
                    reply->file);
    if (!reply->file || fflush(reply->file) || ferror(reply->file)) {
        error_set(error, false, "cannot write a temporary file: %s", strerror(errno));
        reply_refuse(reply, STATUS_FAILED, error->message);
    }
    return 0;
}

static int predict(const struct call *call, const struct query *query, struct strbuf *out,
                   struct error *error)
{
    struct arena texts = {0};
    ARRAY(const char *) words = {0};
    struct table table = {0};
    for (size_t i = 0; i < call->parameters.count; i++) {
        const struct parameter *parameter = &call->parameters.items[i];
        if (*parameter->value && list_has(SBATCH_OPTIONS, ',', span_of(parameter->name)))
            PUSH(words, arena_format(&texts, "--%s=%s", parameter->name, parameter->value));
    }
    int status = prediction_table(query, words.items, words.count, &table, error);
    if (!status) {
        json_open(out, NULL, '{');
        json_text(out, "table", "predict");
        json_end_with_table(out, &table, &query->data->context->zone);
    }
    table_release(&table);
    free(words.items);
    arena_release(&texts);
    return status;
}

static int answer_predict(struct visit *visit, struct error *error)
{
    const struct call *call = visit->call;
    struct edition *edition = shelf_edition(&visit->dashboard->shelf);
    struct request request;
    struct query query = {.data = NULL};
    int status = 0;
    /* A forecast wants real names, and would show whether a guessed one has jobs. */
    if (edition->data.anonymous &&
        (call_value(call, "user") || call_value(call, "account") || call_value(call, "job-name")))
        status = misuse(error, "under --anonymous a forecast takes no user, account or job-name");
    status = status ||
             call_request(call, visit->dashboard->scope, &edition->data, &request, error) ||
             query_init(&query, &edition->data, &request, error);
    if (!status) {
        /* Its models are kept for each moment, whatever the filters. */
        edition_use(edition, &(struct selection){query.data, query.selection.jobs, 0, query.at, 0},
                    true);
        status = predict(call, &query, &visit->reply->body, error);
    }
    query_release(&query);
    edition_drop(edition);
    return status ? -1 : 0;
}

static const struct route {
    const char *path;       /* if it ends in a slash, a table's name follows */
    const char *parameters; /* besides a request's */
    bool selecting;         /* it takes a request */
    int (*answer)(struct visit *visit, struct error *error);
} routes[] = {
    {"api/about", "", false, answer_about},
    {"api/table/", "sort,offset,limit,metric", true, answer_table},
    {"api/chart/", "chart,metric,format", true, answer_chart},
    {"api/export/", "format", true, answer_export},
    {"api/predict", SBATCH_OPTIONS ",partition,account,qos,user,cluster,at", false, answer_predict},
};

/* Built into the program: nothing is ever read from a path that a caller gives. */
static const struct {
    const char *path, *asset, *type;
} files[] = {
    {"", "cli/server/dashboard.html", "text/html; charset=utf-8"},
    {"page.css", "report/page/page.css", "text/css; charset=utf-8"},
    {"dashboard.css", "cli/server/dashboard.css", "text/css; charset=utf-8"},
    {"dashboard.js", "cli/server/dashboard.js", "text/javascript; charset=utf-8"},
};

static int take_view(struct visit *visit, const struct analysis *analysis, struct error *error)
{
    struct dashboard *dashboard = visit->dashboard;
    struct edition *edition = shelf_edition(&dashboard->shelf);
    struct request request;
    int status = call_request(visit->call, dashboard->scope, &edition->data, &request, error);
    edition_drop(edition);
    if (status)
        return -1;
    /* The default grouping is one view, whether it is spelled out or not. */
    if (request.by && analysis->by && !strcmp(request.by, analysis->by))
        request.by = NULL;
    visit->view = shelf_take(&dashboard->shelf, analysis, &request, error);
    return visit->view ? 0 : -1;
}

static void follow(const struct route *route, const char *table, struct visit *visit)
{
    struct error error = {.misuse = false};
    const struct analysis *analysis = table ? analysis_find(table, &error) : NULL;
    if (table && !analysis)
        reply_refuse(visit->reply, STATUS_NOT_FOUND, error.message);
    else if (call_check(visit->call, route->parameters, route->selecting, &error) ||
             (analysis && take_view(visit, analysis, &error)) || route->answer(visit, &error))
        reply_refuse(visit->reply, error.misuse ? STATUS_BAD_REQUEST : STATUS_LOG_LACKS,
                     error.message);
    if (visit->view)
        shelf_put_back(&visit->dashboard->shelf, visit->view);
}

void dashboard_answer(struct dashboard *dashboard, const struct call *call, struct reply *reply)
{
    *reply = (struct reply){.status = STATUS_OK, .type = "application/json"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!strcmp(call->path, files[i].path)) {
            reply->type = files[i].type;
            strbuf_adds(&reply->body, asset_text(files[i].asset));
            return;
        }
    }
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        size_t length = strlen(routes[i].path);
        bool of_table = routes[i].path[length - 1] == '/';
        if (!strncmp(call->path, routes[i].path, length + !of_table)) {
            follow(&routes[i], of_table ? call->path + length : NULL,
                   &(struct visit){dashboard, call, NULL, reply});
            return;
        }
    }
    reply_refuse(reply, STATUS_NOT_FOUND, "there is no such route");
}
