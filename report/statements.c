#include "report/statements.h"

#include "base/util/files.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/analysis.h"
#include "report/sheet/sheet.h"

#define PAGE_COLUMNS "jobs,cpu_hours,gpu_hours,billing_hours,energy_kwh,idle_kwh,cost,co2_kg"

int statement_keys_parse(struct statement_keys *keys, const char *by, struct error *error)
{
    struct keys given = {.count = 0};
    *keys = (struct statement_keys){KEY_ACCOUNT, KEY_MONTH};
    if (by && keys_parse(&given, by, error))
        return -1;
    for (size_t i = 0; i < given.count; i++) {
        enum key key = given.items[i];
        bool is_owner = key == KEY_ACCOUNT || key == KEY_GROUP || key == KEY_USER;
        if ((!is_owner && !key_is_period(key)) ||
            (i && is_owner != key_is_period(given.items[0])) || i > 1)
            return misuse(error,
                          "statements go --by account, group or user, and by one period such as "
                          "month, quarter or year; not '%s'",
                          by);
        *(is_owner ? &keys->owner : &keys->period) = key;
    }
    return 0;
}

static void put_figure(struct strbuf *html, const struct table *total, const char *name,
                       const char *low, const char *high, const char *unit)
{
    const struct column *column = table_column(total, name);
    struct strbuf value = {0};
    if (!known(table_number_at(total, 0, name)))
        return;
    if (table_has_column(total, low) &&
        table_number_at(total, 0, low) < table_number_at(total, 0, high))
        strbuf_addf(&value, "%s to %s",
                    say_value(column->unit, table_number_at(total, 0, low), NULL).text,
                    say_value(column->unit, table_number_at(total, 0, high), NULL).text);
    else
        strbuf_adds(&value, say_value(column->unit, table_number_at(total, 0, name), NULL).text);
    if (*unit)
        strbuf_addf(&value, " %s", unit);
    SHEET_PUT(html, "figure", "label", column->label, "value", strbuf_text(&value));
    strbuf_release(&value);
}

static void put_total(struct strbuf *html, const struct query *query, const struct table *total)
{
    double estimated =
        ratio(table_number_at(total, 0, "estimated_kwh"), table_number_at(total, 0, "total_kwh"));
    SHEET_PUT(html, "figures", NULL);
    put_figure(html, total, "cpu_hours", "", "", "");
    if (table_number_at(total, 0, "gpu_hours") > 0)
        put_figure(html, total, "gpu_hours", "", "", "");
    put_figure(html, total, "billing_hours", "", "", "");
    put_figure(html, total, "total_kwh", "total_low_kwh", "total_high_kwh", "");
    put_figure(html, total, "cost", "cost_low", "cost_high",
               dataset_settings(query->data)->currency);
    put_figure(html, total, "co2_kg", "co2_low_kg", "co2_high_kg", "");
    SHEET_PUT(html, "notes_end", NULL);
    if (estimated > 0) {
        char *sentence = xformat("%s of the energy is estimated, and so of its cost and CO2.",
                                 say_share(estimated).text);
        SHEET_PUT(html, "paragraph", "text", sentence);
        free(sentence);
    }
}

static int put_rows(struct strbuf *html, struct query *own, enum key key, struct error *error)
{
    struct table table = {0};
    int status = analysis_run(&statement_analysis, own, key_infos[key].name, &table, error);
    if (!status) {
        if (!key_is_period(key))
            table_sort(&table, "cpu_hours", true);
        SHEET_PUT(html, "heading", "text",
                  arena_format(&table.texts, "By %s", key_infos[key].name));
        sheet_table(html, &table, PAGE_COLUMNS, &own->data->context->zone);
    }
    table_release(&table);
    return status;
}

static int render(struct strbuf *html, const struct query *query, struct statement_keys keys,
                  const struct group *group, struct error *error)
{
    const struct dataset *data = query->data;
    const struct zone *zone = &data->context->zone;
    struct query own = *query;
    struct table total = {0};
    own.selection = group->selection;
    int status = analysis_run(&statement_analysis, &own, "none", &total, error);
    if (!status) {
        sheet_begin(html,
                    arena_format(&total.texts, "Statement for the %s %s",
                                 key_infos[keys.owner].name,
                                 *group->labels[0] ? group->labels[0] : "(none)"),
                    arena_format(&total.texts, "From %s to %s.",
                                 say_date(zone, greater(own.selection.from, data->first)).text,
                                 say_date(zone, lesser(own.selection.to, data->last) - 1).text));
        put_total(html, query, &total);
    }
    enum key detail = keys.owner == KEY_USER ? KEY_ACCOUNT : KEY_USER;
    status = status || (known(data->first) && put_rows(html, &own, keys.period, error)) ||
             (can_group_by(data, detail) && put_rows(html, &own, detail, error));
    SHEET_PUT(html, "heading", "text", "How to read it");
    SHEET_PUT(html, "notes", NULL);
    sheet_note(html, "Hours are those that were allocated, whether used or not. A job counts in "
                     "the period in which it ended, and its hours and energy where they fell.");
    EACH (note, total.notes)
        sheet_note(html, *note);
    SHEET_PUT(html, "notes_end", NULL);
    SHEET_PUT(html, "end", NULL);
    table_release(&total);
    return status;
}

static const char *page_path(struct arena *texts, const char *folder, const struct group *group)
{
    struct strbuf path = {0};
    strbuf_addf(&path, "%s/", folder);
    escape_file_name(&path, *group->labels[0] ? group->labels[0] : "(none)");
    strbuf_adds(&path, ".html");
    return strbuf_move(&path, texts).at;
}

int statements_write(const struct query *query, struct statement_keys keys, const char *folder,
                     size_t *count, struct error *error)
{
    struct groups groups;
    struct strbuf html = {0};
    if (require_fields(
            query->data,
            can_group_by(query->data, keys.owner) ? 0 : FIELD_BIT(key_infos[keys.owner].field),
            error))
        return -1;
    groups_init(&groups, &query->selection, &(struct keys){{keys.owner}, 1});
    int status = folder_make(folder, error);
    EACH_GROUP (group, &groups)
        status = status || sheet_check_path(page_path(&groups.texts, folder, group), error);
    EACH_GROUP (group, &groups) {
        strbuf_cut(&html, 0);
        status = status || render(&html, query, keys, group, error) ||
                 file_write(page_path(&groups.texts, folder, group), &html, error);
    }
    *count = groups.all.count;
    strbuf_release(&html);
    groups_release(&groups);
    return status ? -1 : 0;
}
