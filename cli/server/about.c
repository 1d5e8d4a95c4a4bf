#include "cli/server/about.h"

#include "cluster/change/change.h"
#include "report/analysis.h"

enum { MOST_VALUES = 5000 };

/* The names that a filter could take, in natural order. */
static json_object *filter_values(const struct query *query, enum key key)
{
    const struct dataset *data = query->data;
    size_t limit = key == KEY_STATE ? STATE_COUNT : names_limit(&data->names);
    bool *seen = xcalloc(limit, sizeof(*seen));
    json_object *values = json_object_new_array();
    EACH_JOB (job, &query->selection)
        seen[(size_t)or_else(job_number(job, key_infos[key].field), 0)] = true;
    for (size_t id = 1; id < limit && json_object_array_length(values) < MOST_VALUES; id++) {
        const char *name = key == KEY_STATE ? state_name(id) : dataset_name(data, id);
        if (seen[id] && !strchr(name, ','))
            json_object_array_add(values, json_of_text(name));
    }
    free(seen);
    return values;
}

static json_object *describe_key(const struct query *query, enum key key)
{
    json_object *object = JSON_OBJECT({"name", json_of_text(key_infos[key].name)},
                                      {"label", json_of_text(key_infos[key].label)},
                                      {"period", json_object_new_boolean(key_is_period(key))});
    if ((int)key >= FILTER_COUNT)
        return object;
    JSON_SET(object, {"values", filter_values(query, key)});
    if (query->request.filters[key]) {
        struct strbuf only = {0};
        dataset_alias_list(query->data, key_infos[key].field, query->request.filters[key], &only);
        JSON_SET(object, {"only", json_of_text(strbuf_text(&only))});
        strbuf_release(&only);
    }
    return object;
}

static json_object *describe_table(const struct dataset *data, const struct analysis *analysis)
{
    struct error lack;
    bool possible = !analysis_check(analysis, data, &lack);
    return JSON_OBJECT({"name", json_of_text(analysis->name)},
                       {"title", json_of_text(analysis->title)},
                       {"about", json_of_text(analysis->about)},
                       {"section", json_of_text(section_titles[analysis->section])},
                       {"by", json_of_text(analysis->by)}, {"order", json_of_text(analysis->order)},
                       {"possible", json_object_new_boolean(possible)},
                       {"lacks", json_of_text(possible ? NULL : lack.message)},
                       {"terms", json_of_text(analysis->terms)});
}

static void *describe_dataset(const struct dataset *data, const void *command_line)
{
    const struct zone *zone = &data->context->zone;
    json_object *keys = json_object_new_array(), *tables = json_object_new_array();
    struct query query;
    struct error error;
    /* This can fail only after a reload, and then every table gives the reason. */
    bool timed = !query_init(&query, data, command_line, &error) && known(query.selection.from);
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (can_group_by(data, key))
            json_object_array_add(keys, describe_key(&query, key));
    for (size_t i = 0; i < analysis_count; i++)
        json_object_array_add(tables, describe_table(data, analysis_in_order(i)));
    struct strbuf changes = {0};
    change_describe_keys(&changes);
    json_object *about = JSON_OBJECT(
        {"version", json_of_text(QWATT_VERSION)},
        {"jobs", json_of_number((double)query.selection.count)},
        {"first", json_of_text(timed ? say_time(zone, query.selection.from).text : NULL)},
        {"last", json_of_text(timed ? say_time(zone, query.selection.to - 1).text : NULL)},
        {"zone", json_of_text(zone->name)}, {"anonymous", json_object_new_boolean(data->anonymous)},
        {"keys", keys}, {"tables", tables}, {"change_keys", json_of_text(changes.data)});
    strbuf_release(&changes);
    char *text = xstrdup(json_format(about));
    json_object_put(about);
    query_release(&query);
    return text;
}

/* It takes several passes over all jobs, so it is cached: as text, since threads cannot share
 * json-c's objects. */
json_object *about_json(const struct dataset *data, const struct request *command_line)
{
    static const struct derivation derivation = {describe_dataset, free};
    return json_tokener_parse(dataset_derived(data, &derivation, 0, command_line));
}
