/* Who left GPUs, CPUs or memory unused again and again: those whom `qwatt letters` writes to. */
#include "report/analyses/gpu/gpu_query.h"
#include "report/letters/underuse_rule.h"

static void note_rule(const struct underuse_rule *rule, struct table *table)
{
    const struct topic_info *topic = &topics[rule->topic];
    table_note(
        table, "Listed for %s use: over %s of at least %s below %s, and over %s unused %s, %s.%s",
        topic->label, say_counted(rule->most_jobs, "job").text,
        say_seconds(dataset_settings(rule->query.data)->letter_minutes * MINUTE_S).text,
        say_share(rule->low_use).text, say_count(rule->most_hours).text, topic->unit,
        underuse_period(rule).text,
        rule->fell_back ? " No later job was measured, so this is the latest window that has data."
                        : "");
}

static void add_rows(const struct underuse_rule *rule, struct table *table)
{
    struct groups groups;
    groups_init(&groups, &rule->query.selection, &rule->query.by);
    EACH_GROUP (group, &groups) {
        struct underuse_sums sums = underuse_sum(rule, &group->selection);
        if (sums.jobs[USE_LOW] == 0)
            continue;
        group_row(&groups, group, table);
        table_term(table, topics[rule->topic].name, topics[rule->topic].label);
        TABLE_NUMBERS(table, sums.jobs[USE_LOW] + sums.jobs[USE_FINE], sums.jobs[USE_LOW],
                      fraction_value(sums.low), sums.upper_bound, sums.unused_hours);
        table_text(table, topics[rule->topic].unit);
        TABLE_NUMBERS(table, sums.listed);
    }
    groups_release(&groups);
    note_rule(rule, table);
}

static int fill(const struct query *query, enum topic first, enum topic last, struct table *table,
                struct error *error)
{
    bool measured = false;
    if (keys_have(&query->by, KEY_NODE))
        return misuse(error, "this table judges whole jobs, so it takes no --by node");
    for (size_t i = 0; i < query->by.count; i++)
        TABLE_COLUMNS(table, {key_infos[query->by.items[i]].name,
                              key_infos[query->by.items[i]].label, UNIT_TEXT});
    TABLE_COLUMNS(table, {"resource", "Resource", UNIT_TEXT}, {"jobs", "Jobs judged", UNIT_COUNT},
                  {"low_jobs", "Of low use", UNIT_COUNT}, {"low_use", "Their use", UNIT_SHARE},
                  {"upper_bound", "An upper bound", UNIT_FLAG},
                  {"unused_hours", "Unused", UNIT_NUMBER}, {"unit", "Unit", UNIT_TEXT},
                  {"listed", "Listed", UNIT_FLAG});
    table->key_count = query->by.count + 1;
    for (enum topic topic = first; topic <= last; topic++) {
        struct underuse_rule rule;
        underuse_init(&rule, query, topic);
        if (rule.measured)
            add_rows(&rule, table);
        measured |= rule.measured;
        underuse_release(&rule);
    }
    if (!measured)
        return fail(error, "no ended job that is long enough has a trusted reading of %s use",
                    first == TOPIC_GPU ? "GPU" : "CPU or memory");
    table_sort(table, "unused_hours", true);
    table_sort(table, "resource", false);
    table_sort(table, "listed", true);
    underuse_note_caveats(query->data, table);
    table_note(table, table_rows(table) ? LOW_USE_CAVEAT : "No job had low use.");
    return 0;
}

static int run_for_gpus(const struct query *query, struct table *table, struct error *error)
{
    return fill(query, TOPIC_GPU, TOPIC_GPU, table, error);
}

static int run_for_cpus_and_memory(const struct query *query, struct table *table,
                                   struct error *error)
{
    return fill(query, TOPIC_CPU, TOPIC_MEMORY, table, error);
}

/* What all the cluster's jobs that ended in the window held. */
static double cluster_hours(const struct underuse_rule *rule)
{
    const struct dataset *data = rule->query.data;
    double hours = 0;
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        const double amounts[TOPIC_COUNT] = {job->gpus, job->cpus, job->mem_bytes / BYTES_PER_GB};
        if (job_ran(job) && selection_holds(&rule->query.selection, job_booked_end(job)))
            hours += or_else(amounts[rule->topic] * job_held_s(job) / HOUR_S, 0);
    }
    return hours;
}

static void add_finding(const struct query *query, const struct table *table, enum topic topic,
                        struct findings *findings)
{
    enum { MOST_NAMED = 3 };
    struct strbuf who = {0};
    struct underuse_rule rule;
    double users = 0, jobs = 0, hours = 0, bound = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        if (table_number_at(table, row, "listed") != 1 || !*table_text_at(table, row, "user") ||
            strcmp(table_text_at(table, row, "resource"), topics[topic].name) != 0)
            continue;
        if (++users <= MOST_NAMED)
            strbuf_join(&who, ", ", table_text_at(table, row, "user"));
        jobs += table_number_at(table, row, "low_jobs");
        hours += table_number_at(table, row, "unused_hours");
        bound += table_number_at(table, row, "upper_bound");
    }
    if (users == 0)
        return;
    if (users > MOST_NAMED)
        strbuf_addf(&who, " and %s", say_counted(users - MOST_NAMED, "other").text);
    underuse_init(&rule, query, topic);
    double share = hours / cluster_hours(&rule);
    findings_add(findings, share,
                 "%s left %s%s %s unused (%s of the cluster's) in %s below %s %s use, %s.",
                 strbuf_text(&who), bound > 0 ? "at least " : "", say_number(hours).text,
                 topics[topic].unit, say_share(share).text, say_counted(jobs, "job").text,
                 say_share(rule.low_use).text, topics[topic].label, underuse_period(&rule).text);
    findings_advise(findings, "Ask what these jobs need; `qwatt letters` drafts the mail, with one "
                              "change to try. " LOW_USE_CAVEAT);
    findings_act(
        findings,
        (struct action){topic == TOPIC_GPU   ? GAIN_GPU_HOURS
                        : topic == TOPIC_CPU ? GAIN_CPU_HOURS
                                             : GAIN_MEMORY_HOURS,
                        CERTAINTY_AT_MOST, share, hours,
                        .caveat = arena_format(
                            &findings->texts, "That is what %s left unused %s. " LOW_USE_CAVEAT,
                            say_counted(jobs, "job").text, underuse_period(&rule).text)},
        "Write to %s about low %s use; `qwatt letters` drafts the mail.", strbuf_text(&who),
        topics[topic].label);
    underuse_release(&rule);
    strbuf_release(&who);
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        add_finding(query, table, topic, findings);
}

const struct analysis gpu_underuse_analysis = {
    .name = "gpu-underuse",
    .columns = "jobs,low_jobs,low_use,upper_bound,unused_hours,listed",
    .title = "Who leaves GPUs idle",
    .about = "Recent jobs of low GPU use. Someone is listed only when it happens again and again.",
    .section = SECTION_GPUS,
    .flags = ANALYSIS_ACTIONS,
    .by = "user",
    .check = gpu_check_log,
    .run = run_for_gpus,
    .findings = findings,
};

const struct analysis underuse_analysis = {
    .name = "underuse",
    .columns = "resource,low_jobs,low_use,unused_hours,unit,listed",
    .title = "Who leaves CPUs or memory idle",
    .about = "Recent jobs without a GPU that used little of their CPUs or memory. Someone is "
             "listed only when it happens again and again.",
    .section = SECTION_REQUESTS,
    .flags = ANALYSIS_ACTIONS | ANALYSIS_DETAIL,
    .needs = HAS(ELAPSED),
    .by = "user",
    .check = require_cpu_or_memory_use,
    .run = run_for_cpus_and_memory,
    .findings = findings,
};
