/* Failures that are one piece of work: by user and name, or else by partition and request. */
#include "base/numbering.h"
#include "features/energy.h"
#include "report/charting.h"

struct family {
    const struct job *example;
    double failed, completed;
    struct total joules, reported_j;
};

static bool is_named(const struct job *job)
{
    return job->user && job->name;
}

static uint64_t family_of(const struct job *job)
{
    if (is_named(job))
        return key_pair(job->user, job->name);
    uint64_t key = key_mix(key_mix(key_pair(job->user, job->partition), job->cpus), job->nodes);
    return key_mix(key_mix(key_mix(key, job->mem_bytes), job->gpus), job->timelimit_s);
}

static void describe(const struct dataset *data, const struct job *job, struct table *table)
{
    struct strbuf text = {0};
    if (job->user)
        strbuf_addf(&text, "%s's ", dataset_name(data, job->user));
    if (is_named(job)) {
        strbuf_adds(&text, dataset_name(data, job->name));
    } else {
        strbuf_addf(&text, "%s%s%s", dataset_name(data, job->partition), job->partition ? ": " : "",
                    say_counted(job->cpus, "CPU").text);
        if (job->gpus > 0)
            strbuf_join(&text, ", ", say_counted(job->gpus, "GPU").text);
        if (known(job->mem_bytes))
            strbuf_join(&text, ", ", say_bytes(job->mem_bytes).text);
        if (known(job->timelimit_s))
            strbuf_join(&text, ", ", say_seconds(job->timelimit_s).text);
    }
    table_textf(table, "%s", text.data);
    strbuf_release(&text);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct job_energy *energies = energy_of(query->data);
    struct numbering numbers = {0};
    ARRAY(struct family) families = {0};
    double all = 0, all_reported = 0;
    EACH_JOB (job, &query->selection) {
        double part = job_ran(job) ? selection_part(&query->selection, job) : 0;
        uint32_t number = numbering_add(&numbers, family_of(job));
        if (number == families.count)
            PUSH(families, (struct family){.example = job});
        struct family *family = &families.items[number];
        family->completed += part > 0 && job->state == STATE_COMPLETED;
        if (part == 0 || !job_is_wasted(query->data, job))
            continue;
        family->failed++;
        total_add(&family->joules, energies[job_index(query->data, job)].joules * part);
        total_add(&family->reported_j, job->energy_reported_j * part);
        all += or_else(energies[job_index(query->data, job)].joules * part, 0);
        all_reported += or_else(job->energy_reported_j * part, 0);
    }
    TABLE_COLUMNS(table, {"family", "Family", UNIT_TEXT}, {"failed", "Failed", UNIT_COUNT},
                  {"completed", "Completed", UNIT_COUNT}, {"wasted_kwh", "Wasted", UNIT_KWH},
                  {"share_of_waste", "Share of waste", UNIT_SHARE},
                  {"share_of_reported_waste", "Share of reported waste", UNIT_SHARE});
    table->key_count = 1;
    for (size_t i = 0; i < families.count; i++) {
        const struct family *family = &families.items[i];
        if (family->failed == 0)
            continue;
        describe(query->data, family->example, table);
        TABLE_NUMBERS(table, family->failed, family->completed,
                      total_sum(family->joules) / JOULES_PER_KWH,
                      ratio(total_sum(family->joules), all),
                      ratio(total_sum(family->reported_j), all_reported));
    }
    table_sort(table, "wasted_kwh", true);
    free(families.items);
    numbering_release(&numbers);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = "Wasted energy by family of jobs",
                                     .axis = "kWh, with estimates",
                                     .columns = "wasted_kwh",
                                     .additive = true});
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    const struct job_energy *energies = energy_of(query->data);
    double share = table_number_at(table, 0, "share_of_waste"),
           own = table_number_at(table, 0, "wasted_kwh");
    double reported_share = table_number_at(table, 0, "share_of_reported_waste"),
           wasted = table_sum(table, "wasted_kwh"), all = 0;
    if (!(share > 0.2))
        return;
    EACH_JOB (job, &query->selection)
        all += or_else(energies[job_index(query->data, job)].joules, 0) *
               selection_part(&query->selection, job) / JOULES_PER_KWH;
    char *as_reported =
        xformat(" (%s of the waste that Slurm reports)", say_share(reported_share).text);
    findings_add(findings, own / all + 0.3,
                 "One family of jobs (%s) holds %s of the waste%s: it failed %s and completed %s. "
                 "If its work is good, waste is %s of all energy and not %s.",
                 table_text_at(table, 0, "family"), say_share(share).text,
                 known(reported_share) ? as_reported : "",
                 say_counted(table_number_at(table, 0, "failed"), "time").text,
                 say_counted(table_number_at(table, 0, "completed"), "time").text,
                 say_share((wasted - own) / all).text, say_share(wasted / all).text);
    findings_advise(
        findings,
        "Ask its owner whether these jobs really fail, or only end with a non-zero exit code.");
    free(as_reported);
}

const struct analysis failure_families_analysis = {
    .name = "failure-families",
    .title = "Families of failures",
    .about = "Failed jobs grouped by user and job name, or without those by partition and request.",
    .section = SECTION_WASTE,
    .needs = HAS(STATE),
    .run = run,
    .chart = chart,
    .findings = findings,
};
