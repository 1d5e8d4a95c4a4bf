/* Wasted energy by exit code and signal, with what each usually means. */
#include "report/analyses/energy/waste_table.h"

/* Linux's numbers, whatever the machine that reads the log. */
static const char *signal_meaning(double number)
{
    static const char *const meanings[] = {[1] = "SIGHUP: hung up",
                                           [2] = "SIGINT: interrupted",
                                           [4] = "SIGILL: built for another CPU",
                                           [6] = "SIGABRT: aborted",
                                           [7] = "SIGBUS: bad memory or mapped file",
                                           [8] = "SIGFPE: arithmetic error",
                                           [9] = "SIGKILL: killed",
                                           [11] = "SIGSEGV: segmentation fault",
                                           [13] = "SIGPIPE: broken pipe",
                                           [15] = "SIGTERM: told to stop",
                                           [24] = "SIGXCPU: CPU time limit",
                                           [25] = "SIGXFSZ: file size limit"};
    size_t count = COUNT_OF(meanings);
    return number > 0 && number < (double)count ? meanings[(size_t)number] : NULL;
}

static const char *meaning_of(enum state state, double code, double signal)
{
    /* A shell reports a child's signal as 128 plus its number. */
    const char *signalled = signal_meaning(signal > 0 ? signal : code - 128);
    /* Some versions of Slurm write a code of 1 for a job that they ended. */
    if (signal == 0 && state != STATE_FAILED && (code == 0 || code == 1))
        return state == STATE_COMPLETED ? "" : "ended by Slurm";
    return signalled       ? signalled
           : signal == 125 ? "out of memory"
           : signal == 53  ? "could not be launched"
           : signal > 0    ? ""
           : code == 124   ? "stopped by timeout(1)"
           : code == 126   ? "command cannot be run"
           : code == 127   ? "command not found"
           : code > 0      ? "the program's own error"
                           : "";
}

static double number_in(struct span text)
{
    double number;
    return span_number(text, &number) ? number : MISSING;
}

/* Up to Slurm 25.05, sacct's text shows a code of 128 or more with 128 taken off. Its JSON, jobcomp
 * and other schedulers do not. Among tables, such a code shows that the release is a later one. */
static bool codes_may_lack_128(const struct dataset *data)
{
    size_t tables = 0;
    EACH (format, data->provenance.job_formats)
        tables += format_is_sacct_text(*format) || !strcmp(*format, "CSV");
    if (tables != 1 || data->provenance.job_formats.count != 1)
        return tables;
    for (size_t i = 0; i < data->count; i++)
        if (strtol(dataset_name(data, data->jobs[i].exit_code), NULL, 10) >= 128)
            return false;
    return true;
}

/* For a code that may also stand for itself plus 128. */
static void add_both_meanings(struct table *table, const char *meaning, double code)
{
    const char *signalled = signal_meaning(code);
    table_textf(table, "%s; or code %.0f%s%s%s", meaning, code + 128, signalled ? " (" : "",
                signalled ? signalled : "", signalled ? ")" : "");
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct failures failures;
    if (failures_begin(&failures, query, (struct keys){{KEY_STATE, KEY_EXIT_CODE}, 2}, table,
                       error))
        return -1;
    TABLE_COLUMNS(table, {"code", "Code", UNIT_PLAIN}, {"signal", "Signal", UNIT_PLAIN},
                  {"meaning", "Usual meaning", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT});
    waste_columns(query, table);
    bool may_lack_128 = codes_may_lack_128(query->data);
    EACH_GROUP (group, &failures.groups) {
        struct energy_sums sums = energy_sums_of(&failures.adder, group);
        struct span rest = span_of(group->labels[1]);
        double code = number_in(span_take(&rest, ':')), signal = number_in(rest);
        if (!sums.any)
            continue;
        group_row(&failures.groups, group, table);
        TABLE_NUMBERS(table, code, signal);
        enum state state = state_parse(span_of(group->labels[0]));
        const char *meaning = meaning_of(state, code, signal);
        if (may_lack_128 && signal == 0 && code < 128 && code >= (state == STATE_FAILED ? 1 : 2))
            add_both_meanings(table, meaning, code);
        else
            table_text(table, meaning);
        TABLE_NUMBERS(table, sums.running_wasted_jobs);
        waste_cells(&failures, &sums, table);
    }
    table_sort(table, "wasted_kwh", true);
    if (may_lack_128)
        table_note(table,
                   "Up to Slurm 25.05, sacct takes 128 off an exit code of 128 or more. So 9 "
                   "may be 137, with which a shell reports a program killed by SIGKILL.");
    failures_end(&failures, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_waste(query, table, charts, "Wasted energy by state and exit code");
}

const struct analysis exit_codes_analysis = {
    .name = "exit-codes",
    .title = "Exit codes and signals",
    .about =
        "How failed jobs ended: the code that the script returned, or the signal that ended it.",
    .section = SECTION_WASTE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(STATE) | HAS(EXIT_CODE),
    .run = run,
    .chart = chart,
};
