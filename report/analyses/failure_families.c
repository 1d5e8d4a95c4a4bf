/* Failures that are one piece of work: by user and name, or else by partition and request. */
#include "features/excuses.h"
#include "report/charting.h"
#include "report/energy_sums.h"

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

static void add_row(const struct dataset *data, const struct family *family,
                    const struct energy_sums *all, struct table *table)
{
    const struct energy_sums *sums = &family->sums;
    struct strbuf excuse = {0};
    describe(data, family->example, table);
    TABLE_NUMBERS(table, sums->wasted_jobs, family->completed, total_sum(sums->wasted),
                  ratio(total_sum(sums->wasted), total_sum(all->wasted)),
                  ratio(total_sum(sums->wasted_reported), total_sum(all->wasted_reported)),
                  energy_sums_apart(sums));
    excuse_suggest(data, family->example, &excuse);
    table_textf(table, "%s", strbuf_text(&excuse));
    strbuf_release(&excuse);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct energy_adder adder;
    struct numbering numbers = {0};
    ARRAY(struct family) families = {0};
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    const struct energy_sums *all = energy_sums_in_all(query);
    struct group failures = {.selection = query_of_failures(query).selection};
    EACH_JOB (job, &failures.selection) {
        uint32_t number = numbering_add(&numbers, job_family(job));
        if (number >= families.count)
            PUSH(families, (struct family){.example = job});
        energy_sums_add(&families.items[number].sums, &adder, &failures, job);
    }
    EACH_JOB (job, &query->selection) {
        uint32_t number =
            job->state == STATE_COMPLETED ? numbering_find(&numbers, job_family(job)) : NO_INDEX;
        if (number < families.count && job_ran(job) && selection_part(&query->selection, job) > 0)
            families.items[number].completed++;
    }
    TABLE_COLUMNS(table, {"family", "Family", UNIT_TEXT}, {"failed", "Failed", UNIT_COUNT},
                  {"completed", "Completed", UNIT_COUNT}, {"wasted_kwh", "Wasted", UNIT_KWH},
                  {"share_of_waste", "Share of waste", UNIT_SHARE},
                  {"share_of_reported_waste", "Share of reported waste", UNIT_SHARE}, APART_COLUMN,
                  {"conditions", "To excuse it", UNIT_TEXT});
    table->key_count = 1;
    for (size_t i = 0; i < families.count; i++)
        if (families.items[i].sums.jobs > 0)
            add_row(query->data, &families.items[i], all, table);
    table_sort(table, "wasted_kwh", true);
    note_waste(query, table);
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

static void find_family(const struct query *query, const struct table *table, size_t row,
                        struct findings *findings)
{
    double own = table_number_at(table, row, "wasted_kwh"), wasted = table_sum(table, "wasted_kwh");
    double reported_share = table_number_at(table, row, "share_of_reported_waste");
    double failed = table_number_at(table, row, "failed"),
           completed = table_number_at(table, row, "completed");
    char *as_reported =
        xformat(" (%s of the waste that Slurm reports)", say_share(reported_share).text);
    findings_add(findings, share_of_energy(query, own),
                 "One family of jobs (%s) holds %s of the waste%s: it failed %s, completed %s, and "
                 "wasted %s. If its work is good, waste is %s of all energy and not %s.",
                 table_text_at(table, row, "family"), say_share(own / wasted).text,
                 known(reported_share) ? as_reported : "", say_counted(failed, "time").text,
                 say_counted(completed, "time").text, say_energy(query->data, own).text,
                 say_share(share_of_energy(query, wasted - own)).text,
                 say_share(share_of_energy(query, wasted)).text);
    findings_advise(findings,
                    "%s If its work is good, excuse it in the site file, under [excused].",
                    completed < failed / 10 ? "Ask its owner whether these jobs really fail, or "
                                              "only end with a non-zero exit code."
                                            : "Ask its owner why these jobs fail.");
    free(as_reported);
}

/* Estimates and readings may point at different families, and then both are named. */
static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    long reported = table_top_row(table, "share_of_reported_waste");
    const struct energy_sums *all = energy_sums_in_all(query);
    bool undivided = !energy_can_be_divided(query->data);
    bool by_reports = reported >= 0 && undivided &&
                      table_number_at(table, reported, "share_of_reported_waste") > 0.2;
    if (!(share_of_energy(query, total_sum(all->wasted)) >= ENERGY_THAT_MATTERS))
        return;
    if (table_number_at(table, 0, "share_of_waste") > 0.2 || (by_reports && !reported))
        find_family(query, table, 0, findings);
    if (by_reports && reported)
        find_family(query, table, reported, findings);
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
