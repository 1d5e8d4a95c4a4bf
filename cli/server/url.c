#include "cli/server/url.h"

#include "base/text/text.h"
#include "base/time/window.h"

static int refuse_parameter(const char *name, const char *allowed, bool takes_request,
                            struct error *error)
{
    struct suggestion suggestion = {.typed = span_of(name)};
    char *names = xformat("%s%s", takes_request ? "since,until,by,method,at," : "", allowed);
    for (char *rest = names; rest && *rest;)
        suggestion_consider(&suggestion, strsep(&rest, ","));
    for (int key = 0; takes_request && key < FILTER_COUNT; key++)
        suggestion_consider(&suggestion, key_infos[key].name);
    suggestion_refuse(&suggestion, "parameter", error);
    free(names);
    return -1;
}

int url_check(const struct url *url, const char *allowed, bool takes_request, struct error *error)
{
    struct request request;
    for (size_t i = 0; i < url->parameters.count; i++) {
        const char *name = url->parameters.items[i].name;
        if (!list_has(allowed, ',', span_of(name)) &&
            !(takes_request && request_slot(&request, name)))
            return refuse_parameter(name, allowed, takes_request, error);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (!strcmp(name, url->parameters.items[earlier].name))
                return misuse(error, "the parameter '%s' is given twice", name);
    }
    return 0;
}

const char *url_value(const struct url *url, const char *name)
{
    EACH (parameter, url->parameters)
        if (!strcmp(parameter->name, name) && *parameter->value)
            return parameter->value;
    return NULL;
}

static bool passes_command_line_filter(const struct request *command_line,
                                       const struct dataset *data, enum key key, struct span item)
{
    if (key != KEY_STATE) {
        name_id id = names_find(&data->names, item);
        return id && query_admits(&(struct query){.data = data, .request = *command_line}, key, id);
    }
    for (struct span rest = span_of(command_line->filters[key]); rest.length;)
        if (state_parse(span_trim(span_take(&rest, ','))) == state_parse(item))
            return true;
    return false;
}

static int check_filter(const struct request *command_line, const struct dataset *data,
                        enum key key, const char *list, struct error *error)
{
    const char *name = key_infos[key].name;
    for (struct span rest = span_of(list); rest.length;) {
        struct span item = span_trim(span_take(&rest, ','));
        /* Filters also accept real names, and the rows for one would reveal its pseudonym. */
        if (data->anonymous && (key == KEY_USER || key == KEY_ACCOUNT) &&
            !(span_starts(item, name) && item.length > strlen(name) &&
              item.at[strlen(name)] == '-' && names_find(&data->names, item)))
            return misuse(error, "%s takes only the pseudonyms that the tables show", name);
        if (command_line->filters[key] &&
            !passes_command_line_filter(command_line, data, key, item))
            return misuse(error, "%s '%.*s' is outside the --%s that the server was started with",
                          name, SPAN_BRIEF(item), name);
    }
    return 0;
}

/* Jobs far outside the command line's window were never read, so a wider one would be wrong. */
static int check_window(const struct request *command_line, const struct dataset *data,
                        const struct request *request, struct error *error)
{
    const struct zone *zone = &data->context->zone;
    struct window widest, asked;
    if (window_parse(&widest, command_line->since, command_line->until, zone, data->last, error) ||
        window_parse(&asked, request->since, request->until, zone, data->last, error))
        return -1;
    if (asked.from < widest.from)
        return misuse(error, "since is before the --since %s that the server was started with",
                      command_line->since);
    if (asked.to > widest.to)
        return misuse(error, "until is after the --until %s that the server was started with",
                      command_line->until);
    return 0;
}

int url_request(const struct url *url, const struct request *command_line,
                const struct dataset *data, struct request *request, struct error *error)
{
    uint64_t fields;
    *request = *command_line;
    EACH (parameter, url->parameters) {
        const char **slot = request_slot(request, parameter->name);
        if (slot && *parameter->value)
            *slot = parameter->value;
    }
    if (request_check(request, &fields, error))
        return -1;
    for (int key = 0; key < FILTER_COUNT; key++)
        if (request->filters[key] != command_line->filters[key] &&
            check_filter(command_line, data, key, request->filters[key], error))
            return -1;
    return check_window(command_line, data, request, error);
}
