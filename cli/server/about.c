#include "cli/server/about.h"

#include "cli/server/call.h"
#include "report/analysis.h"

enum { MOST_VALUES = 5000 };

/* The names that a filter could take, in natural order. */
static void add_values(struct strbuf *out, const struct query *query, enum key key)
{
    const struct dataset *data = query->data;
    size_t limit = key == KEY_STATE ? STATE_COUNT : names_limit(&data->names);
    bool *seen = xcalloc(limit, sizeof(*seen));
    EACH_JOB (job, &query->selection)
        seen[(size_t)or_else(job_number(job, key_infos[key].field), 0)] = true;
    json_open(out, "values", '[');
    for (size_t id = 1, listed = 0; id < limit && listed < MOST_VALUES; id++) {
        const char *name = key == KEY_STATE ? state_name(id) : dataset_name(data, id);
        if (seen[id] && !strchr(name, ',')) {
            json_text(out, NULL, name);
            listed++;
        }
    }
    strbuf_addc(out, ']');
    free(seen);
}

static bool can_group_by(const struct dataset *data, enum key key)
{
    if (key_is_period(key))
        return known(data->first);
    return dataset_has(data, FIELD_BIT(key_infos[key].field)) ||
           (key == KEY_GROUP && dataset_settings(data)->groups.count);
}

static void add_keys(struct strbuf *out, const struct query *query)
{
    struct strbuf fixed = {0};
    json_open(out, "keys", '[');
    for (int key = 0; key < KEY_COUNT; key++) {
        if (!can_group_by(query->data, key))
            continue;
        json_open(out, NULL, '{');
        json_text(out, "name", key_infos[key].name);
        json_text(out, "label", key_infos[key].label);
        json_flag(out, "period", key_is_period(key));
        if (key < FILTER_COUNT)
            add_values(out, query, key);
        if (key < FILTER_COUNT && query->request.filters[key]) {
            strbuf_cut(&fixed, 0);
            dataset_alias_list(query->data, key_infos[key].field, query->request.filters[key],
                               &fixed);
            json_text(out, "only", strbuf_text(&fixed));
        }
        strbuf_addc(out, '}');
    }
    strbuf_addc(out, ']');
    strbuf_release(&fixed);
}

static void add_tables(struct strbuf *out, const struct dataset *data)
{
    json_open(out, "tables", '[');
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        for (size_t i = 0; i < analysis_count; i++) {
            const struct analysis *analysis = analyses[i];
            if (analysis->section != section)
                continue;
            json_open(out, NULL, '{');
            json_text(out, "name", analysis->name);
            json_text(out, "title", analysis->title);
            json_text(out, "about", analysis->about);
            json_text(out, "section", section_titles[section]);
            json_text(out, "by", analysis->by);
            json_text(out, "order", analysis->order);
            json_flag(out, "possible", dataset_has(data, analysis->needs));
            strbuf_addc(out, '}');
        }
    }
    strbuf_addc(out, ']');
}

static void *describe(const struct dataset *data, const void *scope)
{
    const struct zone *zone = &data->context->zone;
    struct strbuf out = {0};
    struct query query;
    struct error error;
    /* Only a newer store can fail here, and then every table says why. */
    bool timed = !query_init(&query, data, scope, &error) && known(query.selection.from);
    json_number(&out, "jobs", (double)query.selection.count);
    json_text(&out, "first", timed ? say_time(zone, query.selection.from).text : NULL);
    json_text(&out, "last", timed ? say_time(zone, query.selection.to - 1).text : NULL);
    json_text(&out, "zone", zone->name);
    json_flag(&out, "anonymous", data->anonymous);
    add_keys(&out, &query);
    add_tables(&out, data);
    query_release(&query);
    return strbuf_detach(&out);
}

void about_add(struct strbuf *out, const struct dataset *data, const struct request *scope)
{
    static const struct derivation derivation = {describe, free};
    strbuf_join(out, ", ", dataset_derived(data, &derivation, 0, scope));
}
