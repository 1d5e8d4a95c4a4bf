/* The log itself: what was read, what was wrong with it, and what it lacks. */
#include "base/util/numbering.h"
#include "base/util/random.h"
#include "model/forecast/drivers.h"
#include "report/charting.h"
#include "report/thresholds.h"

/* A hash of every field of every job. It ignores their order, so a log and a store made from it
 * have the same. */
static uint32_t fingerprint(const struct dataset *data)
{
    uint64_t sum = 0, *hashes = xmalloc(names_limit(&data->names), sizeof(*hashes));
    for (name_id id = 0; id < names_limit(&data->names); id++)
        hashes[id] = span_hash(span_of(dataset_name(data, id)));
#pragma omp parallel for num_threads(data->context->threads) reduction(+ : sum)
    for (size_t i = 0; i < data->count; i++) {
        uint64_t hash = 0;
        for (enum field field = 0; field < FIELD_POSITION; field++) {
            const struct job *job = &data->jobs[i];
            if (job_fields[field].type == TYPE_TEXT)
                hash = scramble(hash ^ span_hash(span_of(job_text(job, field, &data->names))));
            else if (job_fields[field].type == TYPE_NAME)
                hash = scramble(hash ^ hashes[(name_id)or_else(job_number(job, field), 0)]);
            else
                hash = key_mix(hash, round(job_number(job, field)));
        }
        sum += hash;
    }
    free(hashes);
    return (uint32_t)(sum >> 32);
}

static int run_sources(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct dataset *data = query->data;
    const struct provenance *provenance = &data->provenance;
    TABLE_COLUMNS(table, {"source", "Source", UNIT_TEXT}, {"format", "Format", UNIT_TEXT},
                  {"bytes", "Size", UNIT_BYTES}, {"crc32", "CRC-32", UNIT_TEXT},
                  {"job_rows", "Job rows", UNIT_COUNT}, {"step_rows", "Step rows", UNIT_COUNT},
                  {"rejected_rows", "Rejected rows", UNIT_COUNT});
    table->key_count = 1;
    EACH (source, provenance->sources) {
        table_text(table, source->name);
        table_text(table, source->format);
        TABLE_NUMBERS(table, source->bytes ? (double)source->bytes : MISSING);
        table_textf(table, source->has_crc ? "%08x" : "%.0x", source->has_crc ? source->crc : 0);
        TABLE_NUMBERS(table, (double)source->job_rows, (double)source->step_rows,
                      (double)source->rejected_rows);
    }
    table_note(table,
               "These gave %s, after %s merged into others. Sizes and checksums are of the "
               "unpacked bytes. The jobs' own fingerprint is %08x, from a log or a store alike.",
               say_counted((double)data->count, "job").text,
               say_counted((double)provenance->repeats, "repeated row").text, fingerprint(data));
    if (known(data->first))
        table_note(table, "They run from %s to %s.",
                   say_time(&data->context->zone, data->first).text,
                   say_time(&data->context->zone, data->last - 1).text);
    EACH (note, provenance->notes)
        table_note(table, "%s", *note);
    return 0;
}

static void find_rejected(const struct query *query, const struct table *table,
                          struct findings *findings)
{
    (void)query;
    double rejected = table_sum(table, "rejected_rows"),
           share = rejected / (rejected + table_sum(table, "job_rows"));
    if (rejected > 0)
        findings_add(findings, REJECTED_ROWS_FACTOR * share,
                     "%s could not be read, and every figure here leaves them out.",
                     say_counted(rejected, "row").text);
}

const struct analysis sources_analysis = {
    .name = "sources",
    .columns = "format,job_rows,step_rows,rejected_rows",
    .title = "Sources",
    .about = "Each file that was read, and its rows.",
    .section = SECTION_LOG,
    .run = run_sources,
    .findings = find_rejected,
};

static int run_faults(const struct query *query, struct table *table, struct error *error)
{
    static const char *const outcomes[] = {"row rejected", "value lost", "notice"};
    (void)error;
    const struct provenance *provenance = &query->data->provenance;
    TABLE_COLUMNS(table, {"outcome", "Outcome", UNIT_TEXT}, {"rows", "Rows", UNIT_COUNT},
                  {"description", "Where and why", UNIT_TEXT});
    EACH (fault, provenance->faults) {
        char *description = provenance_describe(provenance, fault);
        table_text(table, outcomes[fault->severity]);
        TABLE_NUMBERS(table, (double)fault->count);
        table_textf(table, "%s", description);
        free(description);
    }
    return 0;
}

const struct analysis faults_analysis = {
    .name = "faults",
    .title = "Faults in the input",
    .about = "Rows and values that could not be read, by cause.",
    .section = SECTION_LOG,
    .run = run_faults,
};

static int run_fields(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    double counts[FIELD_COUNT] = {0};
    EACH_JOB (job, &query->selection)
        for (int field = 0; field < FIELD_COUNT; field++)
            counts[field] += job_fields[field].label && job_has(job, field);
    TABLE_COLUMNS(table, {"field", "Field", UNIT_TEXT},
                  {"coverage", "Jobs that have it", UNIT_SHARE},
                  {"sacct", "From sacct's", UNIT_TEXT}, {"unlocks", "Would unlock", UNIT_TEXT});
    table->key_count = 1;
    for (int field = 0; field < FIELD_COUNT; field++) {
        struct strbuf unlocks = {0};
        if (!job_fields[field].label)
            continue;
        for (size_t i = 0; i < analysis_count; i++)
            if (analyses[i]->needs & ~query->data->fields & FIELD_BIT(field))
                strbuf_join(&unlocks, ", ", analyses[i]->name);
        table_text(table, job_fields[field].label);
        TABLE_NUMBERS(table, ratio(counts[field], (double)query->selection.count));
        table_text(table, job_fields[field].unlock);
        table_textf(table, "%s", strbuf_text(&unlocks));
        strbuf_release(&unlocks);
    }
    return 0;
}

const struct analysis fields_analysis = {
    .name = "fields",
    .title = "What the log has",
    .about = "How many jobs have each field, and which sacct column would unlock the tables that "
             "are missing.",
    .section = SECTION_LOG,
    .run = run_fields,
};

static void fill_job_flow(const struct query *query, const struct groups *groups,
                          struct table *table)
{
    enum { ALL, NEVER_RAN, NO_WAIT, WAIT, ENERGY, FAILED_ENERGY, KINDS };
    TABLE_COLUMNS(table, {"jobs", "Jobs read", UNIT_COUNT}, {"never_ran", "Never ran", UNIT_COUNT},
                  {"no_wait", "No wait in the window", UNIT_COUNT},
                  {"with_wait", "With a wait", UNIT_COUNT},
                  {"wait_modelled", "Wait modelled", UNIT_COUNT},
                  {"completed_metered", "Completed, with a reading", UNIT_COUNT},
                  {"energy_modelled", "Energy modelled", UNIT_COUNT},
                  {"failed_metered", "Failed, with a reading", UNIT_COUNT},
                  {"failed_energy_modelled", "Failed energy modelled", UNIT_COUNT});
    EACH_GROUP (group, groups) {
        double n[KINDS] = {0}, least = dataset_settings(query->data)->drivers_min_jobs;
        EACH_JOB (job, &group->selection) {
            if (job_is_later_part(job))
                continue;
            n[ALL]++;
            n[!job_ran(job)                                     ? NEVER_RAN
              : paper_uses(&group->selection, TARGET_WAIT, job) ? WAIT
                                                                : NO_WAIT]++;
            n[ENERGY] += paper_uses(&group->selection, TARGET_COMPLETED_ENERGY, job);
            n[FAILED_ENERGY] += paper_uses(&group->selection, TARGET_FAILED_ENERGY, job);
        }
        group_row(groups, group, table);
        TABLE_NUMBERS(table, n[ALL], n[NEVER_RAN], n[NO_WAIT]);
        for (int kind = WAIT; kind < KINDS; kind++)
            TABLE_NUMBERS(table, n[kind],
                          query->by.count == 1 && query->by.items[0] == KEY_PARTITION
                              ? n[kind] * (n[kind] >= least)
                              : MISSING);
    }
}

const struct analysis job_flow_analysis = {
    .name = "job-flow",
    .columns = "jobs,never_ran,with_wait,wait_modelled,completed_metered,energy_modelled",
    .title = "From jobs read to jobs modelled",
    .about = "Every job alive in the window, and whether the paper method's models could use it.",
    .section = SECTION_LOG,
    .by = "partition",
    .order = "jobs",
    .fill = fill_job_flow,
};
