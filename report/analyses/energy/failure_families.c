/* Failed jobs in families: by user and job name, or without those by partition and request. */
#include "features/energy/excuses.h"
#include "report/analyses/energy/waste_table.h"

struct family {
    const struct job *example;
    double completed;
    struct energy_sums sums; /* of its failures */
};

static void describe(const struct dataset *data, const struct job *job, struct table *table)
{
    struct strbuf text = {0};
    if (job->user)
        strbuf_addf(&text, "%s's ", dataset_name(data, job->user));
    if (job_is_named(job)) {
        strbuf_adds(&text, dataset_name(data, job->name));
    } else {
        strbuf_addf(&text, "%s%s%s", dataset_name(data, job->partition), job->partition ? ": " : "",
                    known(job->cpus) ? say_counted(job->cpus, "CPU").text : "jobs");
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

static void add_row(const struct failures *failures, const struct family *family,
                    struct table *table)
{
    const struct dataset *data = failures->query->data;
    const struct energy_sums *sums = &family->sums, *all = energy_sums_in_all(failures->query);
    struct strbuf excuse = {0};
    describe(data, family->example, table);
    TABLE_NUMBERS(table, sums->running_wasted_jobs, family->completed);
    waste_cells(failures, sums, table);
    TABLE_NUMBERS(table, ratio(total_sum(sums->wasted_reported), total_sum(all->wasted_reported)));
    table_cause(table, main_cause(sums));
    excuse_suggest(data, family->example, &excuse);
    table_textf(table, "%s", strbuf_text(&excuse));
    strbuf_release(&excuse);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct failures failures;
    struct numbering numbers = {0};
    ARRAY(struct family) families = {0};
    if (failures_begin(&failures, query, (struct keys){.count = 0}, table, error))
        return -1;
    const struct group *all = failures.groups.all.items;
    EACH_JOB (job, &all->selection) {
        uint32_t number = numbering_add(&numbers, job_family(job));
        if (number >= families.count)
            PUSH(families, (struct family){.example = job});
        energy_sums_add(&families.items[number].sums, &failures.adder, all, job);
    }
    EACH_JOB (job, &query->selection) {
        uint32_t number =
            job->state == STATE_COMPLETED ? numbering_find(&numbers, job_family(job)) : NO_INDEX;
        if (number < families.count)
            families.items[number].completed += selection_saw_run(&query->selection, job);
    }
    TABLE_COLUMNS(table, {"family", "Family", UNIT_TEXT}, {"failed", "Failed", UNIT_COUNT},
                  {"completed", "Completed", UNIT_COUNT});
    waste_columns(query, table);
    TABLE_COLUMNS(table, {"share_of_reported_waste", "Share of reported waste", UNIT_SHARE},
                  {"cause", "Main cause", UNIT_TEXT}, {"conditions", "To excuse it", UNIT_TEXT});
    table->key_count = 1;
    EACH (family, families)
        if (family->sums.any)
            add_row(&failures, family, table);
    table_sort(table, "wasted_kwh", true);
    failures_end(&failures, table);
    free(families.items);
    numbering_release(&numbers);
    return 0;
}

static const char *family_advice(const struct query *query, const struct table *table, size_t row)
{
    struct waste_cause cause = cause_of(row_cause(table, row));
    double failed = table_number_at(table, row, "failed");
    /* Under --state, its completed jobs may only be hidden. */
    bool always = failed >= FAILURES_PER_SUCCESS &&
                  table_number_at(table, row, "completed") < failed / FAILURES_PER_SUCCESS &&
                  !query->request.filters[KEY_STATE];
    if (cause.advice)
        return cause.advice;
    return always && row_cause(table, row) == STATE_FAILED
               ? "Ask its owner whether these jobs really fail, or only end with a non-zero exit "
                 "code."
               : "Ask its owner why these jobs end so.";
}

static void find_family(const struct query *query, const struct table *table, size_t row,
                        struct findings *findings)
{
    double own = table_number_at(table, row, "wasted_kwh"), wasted = table_sum(table, "wasted_kwh");
    double reported_share = table_number_at(table, row, "share_of_reported_waste");
    const char *as_reported = arena_format(
        &findings->texts, " (%s of the waste that Slurm reports)", say_share(reported_share).text);
    findings_add(findings, share_of_energy(query, own),
                 "One family of jobs (%s) holds %s of the waste%s: %s, chiefly in jobs that %s. Of "
                 "its jobs, %s failed and %s completed. Without it, waste is %s of all energy and "
                 "not %s.",
                 table_text_at(table, row, "family"), say_share(own / wasted).text,
                 known(reported_share) ? as_reported : "", say_row_waste(query, table, row).text,
                 cause_of(row_cause(table, row)).what,
                 say_count(table_number_at(table, row, "failed")).text,
                 say_count(table_number_at(table, row, "completed")).text,
                 say_share(share_of_energy(query, wasted - own)).text,
                 say_share(share_of_energy(query, wasted)).text);
    findings_advise(findings,
                    "%s If its work is good, excuse it in the site file, under [excused].",
                    family_advice(query, table, row));
}

/* Estimates and readings may point at different families, and then both are named. */
static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    long reported = table_top_row(table, "share_of_reported_waste");
    const struct energy_sums *all = energy_sums_in_all(query);
    bool undivided = !energy_can_be_divided(query->data);
    bool by_reports =
        reported >= 0 && undivided &&
        table_number_at(table, reported, "share_of_reported_waste") > DOMINANT_FAMILY_SHARE;
    if (!(share_of_energy(query, total_sum(all->wasted)) >= LEAST_ENERGY_SHARE))
        return;
    findings_act(findings,
                 (struct action){
                     GAIN_ENERGY, CERTAINTY_AT_MOST,
                     share_of_energy(query, table_number_at(table, 0, "wasted_kwh")),
                     .energy = figure_of_rows(table, "wasted_kwh", 0, 1),
                     .caveat = "That is all that the failed runs used. They may still have given "
                               "results, and their nodes would have drawn some power anyway."},
                 "Look into the %s of %s, which mostly %s. %s",
                 say_counted(table_number_at(table, 0, "failed"), "failed run").text,
                 table_text_at(table, 0, "family"), cause_of(row_cause(table, 0)).what,
                 family_advice(query, table, 0));
    if (table_number_at(table, 0, "share_of_waste") > DOMINANT_FAMILY_SHARE ||
        (by_reports && !reported))
        find_family(query, table, 0, findings);
    if (by_reports && reported)
        find_family(query, table, reported, findings);
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_waste(query, table, charts, "Wasted energy by family of jobs");
}

const struct analysis failure_families_analysis = {
    .name = "failure-families",
    .columns = "failed,completed,wasted_kwh,wasted_low_kwh,wasted_high_kwh,share_of_waste,cause",
    .title = "Families of failures",
    .about = "Failed jobs grouped by user and job name, or without those by partition and request.",
    .section = SECTION_WASTE,
    .flags = ANALYSIS_ACTIONS,
    .needs = HAS(STATE),
    .run = run,
    .chart = chart,
    .findings = findings,
};
