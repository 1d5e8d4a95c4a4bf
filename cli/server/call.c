#include "cli/server/call.h"

#include "base/text/text.h"
#include "base/time/window.h"

static int refuse_parameter(const char *name, const char *own, bool selecting, struct error *error)
{
    struct suggestion suggestion = {.typed = span_of(name)};
    struct arena names = {0};
    const char *all =
        arena_format(&names, "%s%s", selecting ? "since,until,by,method,at," : "", own);
    for (struct span rest = span_of(all); rest.length;) {
        struct span known_name = span_take(&rest, ',');
        suggestion_consider(&suggestion, arena_text(&names, known_name.at, known_name.length));
    }
    for (int key = 0; selecting && key < FILTER_COUNT; key++)
        suggestion_consider(&suggestion, key_infos[key].name);
    suggestion_refuse(&suggestion, "parameter", error);
    arena_release(&names);
    return -1;
}

int call_check(const struct call *call, const char *own, bool selecting, struct error *error)
{
    struct request request;
    for (size_t i = 0; i < call->parameters.count; i++) {
        const char *name = call->parameters.items[i].name;
        if (!list_has(own, ',', span_of(name)) && !(selecting && request_slot(&request, name)))
            return refuse_parameter(name, own, selecting, error);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (!strcmp(name, call->parameters.items[earlier].name))
                return misuse(error, "the parameter '%s' is given twice", name);
    }
    return 0;
}

const char *call_value(const struct call *call, const char *name)
{
    for (size_t i = 0; i < call->parameters.count; i++)
        if (!strcmp(call->parameters.items[i].name, name) && *call->parameters.items[i].value)
            return call->parameters.items[i].value;
    return NULL;
}

int call_whole(const struct call *call, const char *name, size_t least, size_t most, size_t *value,
               struct error *error)
{
    const char *text = call_value(call, name);
    int64_t whole;
    if (!text)
        return 0;
    struct span rest = span_of(text);
    if (!span_take_whole(&rest, &whole) || rest.length || (uint64_t)whole < least ||
        (uint64_t)whole > most)
        return misuse(error, "%s takes a whole number from %zu to %zu, not '%s'", name, least, most,
                      text);
    *value = (size_t)whole;
    return 0;
}

static bool is_in_scope(const struct request *scope, const struct dataset *data, enum key key,
                        struct span item)
{
    if (key != KEY_STATE) {
        name_id id = names_find(&data->names, item);
        return id && query_admits(&(struct query){.data = data, .request = *scope}, key, id);
    }
    for (struct span rest = span_of(scope->filters[key]); rest.length;)
        if (state_parse(span_trim(span_take(&rest, ','))) == state_parse(item))
            return true;
    return false;
}

static int check_filter(const struct request *scope, const struct dataset *data, enum key key,
                        const char *list, struct error *error)
{
    const char *name = key_infos[key].name;
    for (struct span rest = span_of(list); rest.length;) {
        struct span item = span_trim(span_take(&rest, ','));
        /* A filter also takes real names, and its rows would then give their pseudonyms away. */
        if (data->anonymous && (key == KEY_USER || key == KEY_ACCOUNT) &&
            !(span_starts(item, name) && item.length > strlen(name) &&
              item.at[strlen(name)] == '-' && names_find(&data->names, item)))
            return misuse(error, "%s takes only the pseudonyms that the tables show", name);
        if (scope->filters[key] && !is_in_scope(scope, data, key, item))
            return misuse(error, "%s '%.*s' is outside the --%s that the server was started with",
                          name, SPAN_BRIEF(item), name);
    }
    return 0;
}

/* Jobs far outside the command line's window were never read, so a wider one would be wrong. */
static int check_window(const struct request *scope, const struct dataset *data,
                        const struct request *request, struct error *error)
{
    const struct zone *zone = &data->context->zone;
    struct window widest, asked;
    if (window_parse(&widest, scope->since, scope->until, zone, data->last, error) ||
        window_parse(&asked, request->since, request->until, zone, data->last, error))
        return -1;
    if (asked.from < widest.from)
        return misuse(error, "since is before the --since %s that the server was started with",
                      scope->since);
    if (asked.to > widest.to)
        return misuse(error, "until is after the --until %s that the server was started with",
                      scope->until);
    return 0;
}

int call_request(const struct call *call, const struct request *scope, const struct dataset *data,
                 struct request *request, struct error *error)
{
    uint64_t fields;
    *request = *scope;
    for (size_t i = 0; i < call->parameters.count; i++) {
        const struct parameter *parameter = &call->parameters.items[i];
        const char **slot = request_slot(request, parameter->name);
        if (slot && *parameter->value)
            *slot = parameter->value;
    }
    if (request_check(request, &fields, error))
        return -1;
    for (int key = 0; key < FILTER_COUNT; key++)
        if (request->filters[key] != scope->filters[key] &&
            check_filter(scope, data, key, request->filters[key], error))
            return -1;
    return check_window(scope, data, request, error);
}

void reply_refuse(struct reply *reply, enum status status, const char *message)
{
    struct strbuf clean = {0};
    reply_release(reply);
    *reply = (struct reply){.status = status, .type = "application/json"};
    text_clean(&clean, span_of(message));
    json_open(&reply->body, NULL, '{');
    json_text(&reply->body, "error", strbuf_text(&clean));
    strbuf_adds(&reply->body, "}\n");
    strbuf_release(&clean);
}

void reply_release(struct reply *reply)
{
    if (reply->file)
        fclose(reply->file);
    strbuf_release(&reply->body);
}

static void json_name(struct strbuf *out, const char *name)
{
    if (out->length && !strchr("{[", out->data[out->length - 1]))
        strbuf_adds(out, ", ");
    if (name)
        strbuf_addf(out, "\"%s\": ", name);
}

void json_open(struct strbuf *out, const char *name, char bracket)
{
    json_name(out, name);
    strbuf_addc(out, bracket);
}

void json_text(struct strbuf *out, const char *name, const char *text)
{
    json_name(out, name);
    if (text)
        escape_json(out, text);
    else
        strbuf_adds(out, "null");
}

void json_number(struct strbuf *out, const char *name, double value)
{
    json_name(out, name);
    strbuf_add_number(out, value, 9);
}

void json_flag(struct strbuf *out, const char *name, bool value)
{
    json_name(out, name);
    strbuf_adds(out, value ? "true" : "false");
}

static void add_shown(struct strbuf *out, const struct table *table, const struct zone *zone)
{
    struct strbuf cell = {0};
    json_open(out, "shown", '[');
    for (size_t row = 0; row < table_rows(table); row++) {
        json_open(out, NULL, '[');
        for (size_t column = 0; column < table->columns.count; column++) {
            strbuf_cut(&cell, 0);
            table_say(table, row, column, zone, &cell);
            json_text(out, NULL, strbuf_text(&cell));
        }
        strbuf_addc(out, ']');
    }
    strbuf_addc(out, ']');
    strbuf_release(&cell);
}

static ssize_t write_to_strbuf(void *out, const char *bytes, size_t length)
{
    strbuf_add(out, bytes, length);
    return (ssize_t)length;
}

void json_end_with_table(struct strbuf *out, const struct table *table, const struct zone *zone)
{
    json_open(out, "columns", '[');
    for (size_t i = 0; i < table->columns.count; i++) {
        json_open(out, NULL, '{');
        json_text(out, "name", table->columns.items[i].name);
        json_text(out, "label", table->columns.items[i].label);
        json_flag(out, "text", table->columns.items[i].unit == UNIT_TEXT);
        json_flag(out, "key", i < table->key_count);
        strbuf_addc(out, '}');
    }
    strbuf_addc(out, ']');
    add_shown(out, table, zone);
    /* What `show` writes is an object; a comma for its opening brace joins it to this one. */
    size_t brace = out->length;
    FILE *stream = fopencookie(out, "w", (cookie_io_functions_t){.write = write_to_strbuf});
    if (!stream)
        abort(); /* out of memory */
    table_write(table, FORMAT_JSON, zone, stream);
    fclose(stream);
    out->data[brace] = ',';
}
