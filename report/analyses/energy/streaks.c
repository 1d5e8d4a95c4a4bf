/* Failures in a row: resubmit loops, and timeouts that look like checkpoint chains. */
#include "report/analyses/energy/waste_table.h"

/* For each streak, the energy of its jobs that the query selects. For the caller to free. */
static struct energy_sums *add_up(const struct query *query, const struct energy_adder *adder)
{
    const struct outcomes *outcomes = outcomes_of(query->data);
    struct energy_sums *sums = xcalloc(outcomes->streaks.count, sizeof(*sums));
    struct group failures = {.selection = query_of_failures(query).selection};
    EACH_JOB (job, &failures.selection) {
        uint32_t streak = outcomes->streak_of_job[job_index(query->data, job)];
        if (streak != NO_INDEX)
            energy_sums_add(&sums[streak], adder, &failures, job);
    }
    return sums;
}

static void add_change(const struct job *last, const struct job *finisher, struct table *table)
{
    struct strbuf change = {0};
    if (finisher->mem_bytes != last->mem_bytes && known(finisher->mem_bytes + last->mem_bytes))
        strbuf_addf(&change, ", memory %s to %s", say_bytes(last->mem_bytes).text,
                    say_bytes(finisher->mem_bytes).text);
    if (finisher->timelimit_s != last->timelimit_s &&
        known(finisher->timelimit_s + last->timelimit_s))
        strbuf_addf(&change, ", limit %s to %s", say_seconds(last->timelimit_s).text,
                    say_seconds(finisher->timelimit_s).text);
    if (finisher->cpus != last->cpus && known(finisher->cpus + last->cpus))
        strbuf_addf(&change, ", CPUs %s to %s", say_count(last->cpus).text,
                    say_count(finisher->cpus).text);
    table_textf(table, "%s",
                change.length            ? change.data + 2
                : finisher == &job_blank ? "no completed run followed"
                                         : "the same request");
    strbuf_release(&change);
}

static void add_row(const struct query *query, const struct streak *streak,
                    const struct energy_sums *sums, struct table *table)
{
    const struct dataset *data = query->data;
    const struct job *last = &data->jobs[streak->last];
    const struct job *finisher =
        streak->finisher == NO_INDEX ? &job_blank : &data->jobs[streak->finisher];
    table_text(table, dataset_name(data, last->user));
    table_text(table, dataset_name(data, last->name));
    table_text(table, dataset_name(data, last->partition));
    TABLE_NUMBERS(table, data->jobs[streak->first].submit, last->end, streak->attempts,
                  sums->running_jobs);
    figure_cells(table, query, energy_sums_corrected(sums));
    if (streak->is_chain) {
        TABLE_NUMBERS(table, last->timelimit_s);
    } else {
        table_cause(table, last->state);
        add_change(last, finisher, table);
        TABLE_NUMBERS(table, finisher->mem_bytes, finisher->timelimit_s);
    }
    table_job_id(table, finisher);
}

static int list_streaks(const struct query *query, bool chains, struct table *table,
                        struct error *error)
{
    const struct outcomes *outcomes = outcomes_of(query->data);
    const char *energy = chains ? "energy_kwh" : "wasted_kwh";
    struct energy_adder adder;
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    TABLE_COLUMNS(table, {"user", "User", UNIT_TEXT}, {"name", "Job name", UNIT_TEXT},
                  {"partition", "Partition", UNIT_TEXT}, {"from", "From", UNIT_TIME},
                  {"to", "To", UNIT_TIME}, {"attempts", "In a row", UNIT_COUNT},
                  {"jobs", "Jobs", UNIT_COUNT});
    figure_columns(query, energy, table);
    if (chains)
        TABLE_COLUMNS(table, {"timelimit_s", "Limit", UNIT_SECONDS});
    else
        TABLE_COLUMNS(table, {"cause", "Last cause", UNIT_TEXT},
                      {"change", "What worked", UNIT_TEXT},
                      {"worked_mem_bytes", "Memory then", UNIT_BYTES},
                      {"worked_timelimit_s", "Limit then", UNIT_SECONDS});
    TABLE_COLUMNS(table, {"completed_job_id", "Completed as", UNIT_TEXT});
    table->key_count = 2;
    struct energy_sums *sums = add_up(query, &adder);
    for (size_t i = 0; i < outcomes->streaks.count; i++)
        if (outcomes->streaks.items[i].is_chain == chains && sums[i].any)
            add_row(query, &outcomes->streaks.items[i], &sums[i], table);
    free(sums);
    table_sort(table, energy, true);
    if (table_rows(table))
        note_waste(query, table);
    return 0;
}

static int run_loops(const struct query *query, struct table *table, struct error *error)
{
    return list_streaks(query, false, table, error);
}

static int run_chains(const struct query *query, struct table *table, struct error *error)
{
    return list_streaks(query, true, table, error);
}

static void loop_findings(const struct query *query, const struct table *table,
                          struct findings *findings)
{
    double kwh = table_sum(table, "wasted_kwh"), share = share_of_energy(query, kwh);
    if (!(share >= LEAST_ENERGY_SHARE))
        return;
    findings_add(
        findings, share,
        "Jobs that were resubmitted and failed again wasted %s, in %s. The greatest is %s's "
        "%s, which failed %s in a row and wasted %s.",
        say_energy_and_cost(query->data, figure_of_rows(table, "wasted_kwh", 0, table_rows(table)))
            .text,
        say_counted((double)table_rows(table), "loop").text, table_text_at(table, 0, "user"),
        table_text_at(table, 0, "name"),
        say_counted(table_number_at(table, 0, "attempts"), "time").text,
        say_energy_amount(query->data, figure_of_rows(table, "wasted_kwh", 0, 1)).text);
    findings_advise(findings, "Offer help at the second failure. Where a changed request "
                              "finally worked, the table shows it.");
}

const struct analysis resubmit_loops_analysis = {
    .name = "resubmit-loops",
    .columns = "user,name,attempts,wasted_kwh,wasted_low_kwh,wasted_high_kwh,cause,change",
    .title = "Resubmit loops",
    .about =
        "One user's job failing again and again, and the request with which it completed. Jobs "
        "that were submitted before the last had failed count as one attempt.",
    .section = SECTION_WASTE,
    .needs = HAS(STATE) | HAS(USER) | HAS(NAME) | HAS(SUBMIT) | HAS(END),
    .run = run_loops,
    .findings = loop_findings,
};

const struct analysis checkpoint_chains_analysis = {
    .name = "checkpoint-chains",
    .columns = "user,name,attempts,energy_kwh,energy_low_kwh,energy_high_kwh,timelimit_s",
    .title = "Checkpoint chains",
    .about = "Timeouts that look deliberate: each job follows the last at once, with no longer a "
             "limit. They are not counted as waste, unless waste.chains says so.",
    .section = SECTION_WASTE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(STATE) | HAS(USER) | HAS(NAME) | HAS(SUBMIT) | HAS(END),
    .run = run_chains,
};
