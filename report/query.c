#include "report/query.h"

#include "base/text/text.h"

#include <stdio.h>

const struct key_info key_infos[KEY_COUNT] = {
    [KEY_PARTITION] = {"partition", "Partition", FIELD_PARTITION},
    [KEY_USER] = {"user", "User", FIELD_USER},
    [KEY_ACCOUNT] = {"account", "Account", FIELD_ACCOUNT},
    [KEY_QOS] = {"qos", "QOS", FIELD_QOS},
    [KEY_STATE] = {"state", "State", FIELD_STATE},
    [KEY_CLUSTER] = {"cluster", "Cluster", FIELD_CLUSTER},
    [KEY_GROUP] = {"group", "Group", FIELD_ACCOUNT},
    [KEY_GPU_TYPE] = {"gpu_type", "GPU type", FIELD_GPU_TYPE},
    [KEY_NAME] = {"name", "Job name", FIELD_NAME},
    [KEY_EXIT_CODE] = {"exit_code", "Exit code", FIELD_EXIT_CODE},
    [KEY_ARRAY] = {"array", "Array", FIELD_ID},
    [KEY_NODE] = {"node", "Node", FIELD_NODE_LIST},
    [KEY_INTERACTIVE] = {"interactive", "Interactive", FIELD_INTERACTIVE},
    [KEY_DAY] = {"day", "Day", FIELD_SUBMIT},
    [KEY_WEEK] = {"week", "Week of", FIELD_SUBMIT},
    [KEY_MONTH] = {"month", "Month", FIELD_SUBMIT},
    [KEY_QUARTER] = {"quarter", "Quarter", FIELD_SUBMIT},
    [KEY_YEAR] = {"year", "Year", FIELD_SUBMIT},
};

bool keys_have(const struct keys *keys, enum key key)
{
    for (size_t i = 0; i < keys->count; i++)
        if (keys->items[i] == key)
            return true;
    return false;
}

int keys_parse(struct keys *keys, const char *text, struct error *error)
{
    size_t periods = 0;
    *keys = (struct keys){.count = 0};
    if (!strcmp(text, "none"))
        return 0;
    struct span rest = span_of(text);
    do {
        struct suggestion suggestion = {.typed = span_trim(span_take(&rest, ','))};
        int key = 0;
        for (; key < KEY_COUNT && !span_is(suggestion.typed, key_infos[key].name); key++)
            suggestion_consider(&suggestion, key_infos[key].name);
        if (key == KEY_COUNT)
            return suggestion_refuse(&suggestion, "--by key", error);
        periods += key_is_period(key);
        if (keys->count == MOST_KEYS || keys_have(keys, key) || periods > 1)
            return misuse(error,
                          "--by takes up to %d different keys, and one period at most, not '%s'",
                          MOST_KEYS, text);
        keys->items[keys->count++] = key;
    } while (rest.length);
    return 0;
}

/* How many months of the fiscal year come before the one that holds an instant. */
static int months_into_year(const struct dataset *data, double instant)
{
    int month = civil_from(zone_local(&data->context->zone, instant)).month;
    return (month - (int)dataset_settings(data)->year_start_month + 12) % 12;
}

struct window key_period(const struct dataset *data, enum key key, double instant)
{
    const struct zone *zone = &data->context->zone;
    enum period unit = key == KEY_DAY ? PERIOD_DAY : key == KEY_WEEK ? PERIOD_WEEK : PERIOD_MONTH;
    int units = key == KEY_YEAR ? 12 : key == KEY_QUARTER ? 3 : 1;
    int before = months_into_year(data, instant) % units;
    struct window period = {period_start(zone, unit, instant), period_end(zone, unit, instant)};
    for (int i = 0; i < before; i++)
        period.from = period_start(zone, unit, period.from - 1);
    for (int i = before + 1; i < units; i++)
        period.to = period_end(zone, unit, period.to);
    return period;
}

struct words key_period_label(const struct dataset *data, enum key key, double instant)
{
    struct window period = key_period(data, key >= KEY_QUARTER ? KEY_YEAR : key, instant);
    struct words words = say_date(&data->context->zone, period.from);
    size_t length = strlen(key >= KEY_QUARTER ? "2025"
                           : key == KEY_MONTH ? "2025-03"
                                              : "2025-03-01");
    words.text[length] = '\0';
    if (key >= KEY_QUARTER && dataset_settings(data)->year_start_month >= 2)
        length += (size_t)snprintf(words.text + length, sizeof(words.text) - length, "/%.2s",
                                   say_date(&data->context->zone, period.to).text + strlen("20"));
    if (key == KEY_QUARTER)
        snprintf(words.text + length, sizeof(words.text) - length, "-Q%d",
                 months_into_year(data, instant) / 3 + 1);
    return words;
}

const char **request_slot(struct request *request, const char *name)
{
    const char *const names[] = {"since", "until", "by", "method", "at"};
    const char **const slots[] = {&request->since, &request->until, &request->by, &request->method,
                                  &request->at};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i]))
            return slots[i];
    for (int key = 0; key < FILTER_COUNT; key++)
        if (!strcmp(name, key_infos[key].name))
            return &request->filters[key];
    return NULL;
}

/* A bit for each state that the filter lets through. */
static int parse_states(const char *list, uint32_t *states, struct error *error)
{
    *states = list ? 0 : UINT32_MAX;
    for (struct span rest = span_of(list ? list : ""); rest.length;) {
        struct suggestion suggestion = {.typed = span_trim(span_take(&rest, ','))};
        *states |= 1u << state_parse(suggestion.typed);
        if (state_parse(suggestion.typed))
            continue;
        for (int state = STATE_PENDING; state < STATE_COUNT; state++)
            suggestion_consider(&suggestion, state_name(state));
        return suggestion_refuse(&suggestion, "--state", error);
    }
    return 0;
}

int request_check(const struct request *request, uint64_t *fields, struct error *error)
{
    struct keys keys = {.count = 0};
    uint32_t states;
    double moment;
    if ((request->by && keys_parse(&keys, request->by, error)) ||
        parse_states(request->filters[KEY_STATE], &states, error) ||
        moment_parse("--since", request->since, &zone_utc, 0, &moment, error) ||
        moment_parse("--until", request->until, &zone_utc, 0, &moment, error) ||
        moment_parse("--at", request->at, &zone_utc, 0, &moment, error))
        return -1;
    if (request->method && !list_has("holdout,paper", ',', span_of(request->method)))
        return misuse(error, "--method takes holdout or paper, not '%s'", request->method);
    *fields = HAS(CLUSTER) | HAS(PARTITION);
    for (int key = 0; key < KEY_COUNT; key++)
        if (keys_have(&keys, key) || (key < FILTER_COUNT && request->filters[key]))
            *fields |= FIELD_BIT(key_infos[key].field) | (key == KEY_GROUP ? HAS(USER) : 0) |
                       (key == KEY_INTERACTIVE ? HAS(NAME) : 0) |
                       (key == KEY_GPU_TYPE ? HAS(GPUS) | HAS(GPUS_REQ) | HAS(NODE_LIST) : 0);
    return 0;
}

bool query_admits(const struct query *query, enum key key, name_id name)
{
    const char *list = query->request.filters[key];
    if (!list || dataset_name_listed(query->data, key_infos[key].field, name, list))
        return true;
    /* A pending job lists every partition that it may run in. */
    for (struct span rest = span_of(dataset_name(query->data, name));
         key == KEY_PARTITION && rest.length;)
        if (list_has(list, ',', span_take(&rest, ',')))
            return true;
    return false;
}

/* Whether any of its life, from submission until it left, is in the window. */
static bool is_alive_within(const struct job *job, double from, double to)
{
    return job_first_seen(job) < to && job_last_seen(job) >= from;
}

static void select_jobs(struct query *query, uint32_t states, bool windowed)
{
    const struct dataset *data = query->data;
    uint32_t *jobs = xmalloc(data->count, sizeof(*jobs));
    signed char *verdicts = xcalloc(FILTER_COUNT, names_limit(&data->names));
    size_t count = 0;
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        bool admitted = !query->filtered || states >> job->state & 1;
        for (int key = 0; key < FILTER_COUNT && query->filtered && admitted; key++) {
            if (key == KEY_STATE || !query->request.filters[key])
                continue;
            name_id name = (name_id)or_else(job_number(job, key_infos[key].field), 0);
            signed char *verdict = &verdicts[(size_t)name * FILTER_COUNT + key];
            if (!*verdict)
                *verdict = query_admits(query, key, name) ? 1 : -1;
            admitted = *verdict > 0;
        }
        jobs[count] = (uint32_t)i;
        count += admitted &&
                 (!windowed || is_alive_within(job, query->selection.from, query->selection.to));
    }
    query->selection.jobs = jobs;
    query->selection.count = count;
    free(verdicts);
}

int query_init(struct query *query, const struct dataset *data, const struct request *request,
               struct error *error)
{
    const struct zone *zone = &data->context->zone;
    struct window window;
    uint64_t fields;
    uint32_t states;
    *query = (struct query){.data = data, .request = *request, .selection = {.data = data}};
    if (request_check(request, &fields, error) ||
        parse_states(request->filters[KEY_STATE], &states, error) ||
        window_parse(&window, request->since, request->until, zone, data->last, error) ||
        moment_parse("--at", request->at, zone, data->last, &query->at, error))
        return -1;
    bool windowed = known(window.from) || known(window.to);
    if (windowed && !known(data->first))
        return fail(
            error,
            "the log has no times, so it has no window; add Submit, Start and End to sacct -o");
    for (int key = 0; key < FILTER_COUNT; key++) {
        const struct field_info *field = &job_fields[key_infos[key].field];
        if (request->filters[key] && !dataset_has(data, FIELD_BIT(key_infos[key].field)))
            return fail(error, "--%s needs %s, which the log lacks; add %s to sacct -o",
                        key_infos[key].name, field->label, field->unlock);
        query->filtered |= request->filters[key] != NULL;
    }
    query->method =
        request->method && !strcmp(request->method, "paper") ? METHOD_PAPER : METHOD_HOLDOUT;
    query->selection.from = or_else(window.from, fmin(data->first, window.to));
    query->selection.to = or_else(window.to, fmax(data->last, window.from));
    query->capacity_from = or_else(window.from, fmin(data->complete_from, window.to));
    query->capacity_to = or_else(window.to, fmax(data->complete_to, window.from));
    select_jobs(query, states, windowed);
    return 0;
}

void query_release(struct query *query)
{
    free((void *)query->selection.jobs);
}
