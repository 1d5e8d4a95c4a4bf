#include "report/analysis.h"

#include "base/text/text.h"

const char *const section_titles[SECTION_COUNT] = {
    [SECTION_WAITS] = "Why do jobs wait?",
    [SECTION_NODES] = "How well are the nodes used?",
    [SECTION_REQUESTS] = "Are requests apt?",
    [SECTION_ENERGY] = "Where does the energy go?",
    [SECTION_WASTE] = "What is wasted, and why?",
    [SECTION_GPUS] = "Are the GPUs used?",
    [SECTION_USAGE] = "Who used how much?",
    [SECTION_POLICY] = "What would another policy do?",
    [SECTION_LOG] = "The log itself",
};

const struct analysis *const analyses[] = {
#define ANALYSIS(name) &name##_analysis,
#include "report/catalogue/all.def"
};

const size_t analysis_count = COUNT_OF(analyses);

const struct analysis *analysis_in_order(size_t n)
{
    for (enum section section = 0; section < SECTION_COUNT; section++)
        for (size_t i = 0; i < analysis_count; i++)
            if (analyses[i]->section == section && !n--)
                return analyses[i];
    abort();
}

const struct analysis *analysis_find(const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = span_of(name)};
    for (size_t i = 0; i < analysis_count; i++) {
        if (!strcmp(name, analyses[i]->name))
            return analyses[i];
        suggestion_consider(&suggestion, analyses[i]->name);
    }
    suggestion_refuse(&suggestion, "table", error);
    return NULL;
}

bool can_group_by(const struct dataset *data, enum key key)
{
    if (key_is_period(key))
        return known(data->first);
    return dataset_has(data, FIELD_BIT(key_infos[key].field)) ||
           (key == KEY_GROUP && dataset_settings(data)->groups.count);
}

static uint64_t needs_of_keys(const struct query *query)
{
    uint64_t needs = 0;
    for (size_t i = 0; i < query->by.count; i++) {
        enum key key = query->by.items[i];
        /* A log with no partitions or GPU types is still one group. */
        if (key != KEY_PARTITION && key != KEY_GPU_TYPE && !can_group_by(query->data, key))
            needs |= FIELD_BIT(key_infos[key].field);
    }
    return needs;
}

int require_fields(const struct dataset *data, uint64_t fields, struct error *error)
{
    struct strbuf what = {0}, columns = {0};
    if (dataset_has(data, fields))
        return 0;
    for (int field = 0; field < FIELD_COUNT; field++) {
        const struct field_info *info = &job_fields[field];
        if (fields & ~data->fields & FIELD_BIT(field)) {
            strbuf_join(&what, " or ", info->label ? info->label : info->name);
            strbuf_join(&columns, ", ", info->unlock);
        }
    }
    if (!provenance_foreign_format(&data->provenance))
        strbuf_addf(&what, "; ask sacct for %s", strbuf_text(&columns));
    error_set(error, false, "the log has no %s", strbuf_text(&what));
    strbuf_release(&what);
    strbuf_release(&columns);
    return -1;
}

int require_cpu_or_memory_use(const struct dataset *data, struct error *error)
{
    if (data->fields & (HAS(CPU_USED) | HAS(MEM_USED)))
        return 0;
    return fail(error, "the log has no CPU time or memory used; ask sacct for TotalCPU and "
                       "MaxRSS, with steps");
}

static void note_selection(const struct query *query, struct table *table)
{
    const struct dataset *data = query->data;
    const struct zone *zone = &data->context->zone;
    if (!query->selection.count)
        table_note(table, "No job matches the window and the filters.");
    else if ((query->request.since && query->selection.from < data->complete_from - DAY_S) ||
             query->selection.to > data->last + DAY_S)
        table_note(table, "The window reaches beyond the log, which is complete from %s to %s.",
                   say_date(zone, data->complete_from).text, say_date(zone, data->last - 1).text);
}

static int run_or_fill(const struct analysis *analysis, const struct query *query,
                       struct table *table, struct error *error)
{
    struct groups groups;
    if (analysis->run)
        return analysis->run(query, table, error);
    groups_begin(&groups, query, table);
    analysis->fill(query, &groups, table);
    groups_release(&groups);
    return 0;
}

int analysis_check(const struct analysis *analysis, const struct dataset *data, struct error *error)
{
    if (require_fields(data, analysis->needs, error))
        return -1;
    return analysis->check ? analysis->check(data, error) : 0;
}

int analysis_run(const struct analysis *analysis, struct query *query, const char *by,
                 struct table *table, struct error *error)
{
    *table = (struct table){0};
    if (by && !analysis->by)
        return misuse(error, "the table '%s' takes no --by", analysis->name);
    by = by ? by : analysis->by;
    if (keys_parse(&query->by, by ? by : "none", error) ||
        require_fields(query->data, analysis->needs | needs_of_keys(query), error) ||
        analysis_check(analysis, query->data, error))
        return -1;
    struct query narrowed = *query;
    int status = (analysis->narrow && analysis->narrow(&narrowed, query, table, error)) ||
                 run_or_fill(analysis, &narrowed, table, error);
    if (analysis->narrow)
        query_release(&narrowed);
    table->main_columns = analysis->columns;
    if (!status)
        note_selection(query, table);
    return status ? -1 : 0;
}

const char *job_id_text(const struct job *job, struct arena *texts)
{
    return job->id ? job->id : known(job->raw_id) ? arena_format(texts, "%.0f", job->raw_id) : "";
}

void table_job_id(struct table *table, const struct job *job)
{
    table_text(table, job_id_text(job, &table->texts));
}
