/* The routes that answer as predict, job, whatif and advise do. */
#include "cli/server/exchange.h"
#include "report/advise/question.h"
#include "report/job/story.h"
#include "report/prediction.h"
#include "report/whatif/whatif.h"

static json_object *whole_table_json(const struct exchange *exchange, const char *name,
                                     const struct table *table)
{
    return table_json(name, table, NULL, table_rows(table), &exchange->query.data->context->zone);
}

/* A question that takes real names would reveal whether a guessed one has jobs. */
static int refuse_names(const struct exchange *exchange, bool has_names, const char *what,
                        struct error *error)
{
    return has_names && exchange->query.data->anonymous
               ? misuse(error, "under --anonymous %s", what)
               : 0;
}

int handle_predict(struct exchange *exchange, struct error *error)
{
    const struct url *url = exchange->url;
    struct arena texts = {0};
    ARRAY(const char *) words = {0};
    struct table table = {0};
    EACH (parameter, url->parameters)
        if (*parameter->value && list_has(SBATCH_OPTIONS, ',', span_of(parameter->name)))
            PUSH(words, arena_format(&texts, "--%s=%s", parameter->name, parameter->value));
    /* A forecast's models are cached by `at` alone, so the key leaves out the jobs. */
    snapshot_count_query(exchange->snapshot,
                         &(struct selection){exchange->query.data, exchange->query.selection.jobs,
                                             0, exchange->query.at, 0},
                         true);
    int status = refuse_names(exchange,
                              url_value(url, "user") || url_value(url, "account") ||
                                  url_value(url, "job-name"),
                              "a forecast takes no user, account or job-name", error) ||
                 prediction_table(&exchange->query, words.items, words.count, &table, error);
    if (!status)
        set_json_body(exchange->response, whole_table_json(exchange, "predict", &table));
    table_release(&table);
    free((void *)words.items);
    arena_release(&texts);
    return status;
}

int handle_job(struct exchange *exchange, struct error *error)
{
    const char *id = url_value(exchange->url, "id");
    struct job_story story = {.headline = {0}};
    int status = id ? job_story_init(&story, &exchange->query, id, false, error)
                    : misuse(error, "id names the job, and must be given");
    if (!status)
        set_json_body(
            exchange->response,
            JSON_OBJECT(
                {"headline", json_of_text(strbuf_text(&story.headline))},
                {"facts", whole_table_json(exchange, "facts", &story.facts)},
                {"records", table_json("jobs", &story.records, NULL,
                                       table_rows(&story.facts) ? 0 : table_rows(&story.records),
                                       &exchange->query.data->context->zone)}));
    job_story_release(&story);
    return status;
}

/* `answer` has a sentence or two on each line. */
static void set_answer(struct exchange *exchange, const char *name, const struct strbuf *answer,
                       const struct table *table)
{
    json_object *body = whole_table_json(exchange, name, table);
    JSON_SET(body, {"answer", json_of_text(strbuf_text(answer))});
    set_json_body(exchange->response, body);
}

static bool names_people(const char *text)
{
    return strcasestr(text, "account.") || strcasestr(text, "user.");
}

int handle_whatif(struct exchange *exchange, struct error *error)
{
    const struct query *query = &exchange->query;
    const char *changes = url_value(exchange->url, "change");
    struct whatif whatif = {query, .experiment.observer = {work_report, &exchange->work}};
    struct keys keys;
    struct scenarios scenarios = {0};
    struct table table = {0};
    struct strbuf answer = {0};
    if (!changes)
        return misuse(error, "no change was given");
    int status =
        refuse_names(exchange, names_people(changes), "a change names no user or account", error) ||
        scenarios_add(&scenarios, changes, error) ||
        keys_parse(&keys, query->request.by ? query->request.by : "partition", error) ||
        experiment_init(&whatif.experiment, query->data, INFINITY,
                        (struct interval){query->capacity_from, query->capacity_to}, error) ||
        experiment_run(&whatif.experiment, &scenarios, whatif.experiment.baseline_runs, error);
    if (!status)
        whatif_table(&whatif, &keys, false, &table);
    if (!status && !table_rows(&table))
        status = fail(error, "no job that ran matches the window and the filters");
    if (!status) {
        whatif_summary(&whatif, &keys, &answer);
        whatif_side_effects(&whatif, &answer);
        whatif_notes(&whatif, true, &table);
        set_answer(exchange, "whatif", &answer, &table);
    }
    strbuf_release(&answer);
    table_release(&table);
    experiment_release(&whatif.experiment);
    scenarios_release(&scenarios);
    return status;
}

int handle_advise(struct exchange *exchange, struct error *error)
{
    const struct query *query = &exchange->query;
    const char *goal = url_value(exchange->url, "goal");
    struct advice_question question = ADVICE_QUESTION;
    question.experiment.observer = (struct observer){work_report, &exchange->work};
    int status =
        (goal && (refuse_names(exchange, names_people(goal), "a goal names no account", error) ||
                  goals_parse(&question.goals, goal, error))) ||
        advice_question_read_money(&question, dataset_settings(query->data),
                                   exchange->dashboard->prices, url_value(exchange->url, "budget"),
                                   error) ||
        advice_question_check(&question, query, error) ||
        advice_question_answer(&question, query, "qwatt whatif SOURCE...", error);
    if (!status)
        set_answer(exchange, "advise", &question.report.answer, &question.report.table);
    advice_question_release(&question);
    return status;
}
