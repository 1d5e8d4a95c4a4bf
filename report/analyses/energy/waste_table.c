#include "report/analyses/energy/waste_table.h"

int failures_begin(struct failures *failures, const struct query *query, struct keys by,
                   struct table *table, struct error *error)
{
    if (energy_adder_init(&failures->adder, query->data, error))
        return -1;
    struct query failed = query_of_failures(query);
    failed.by = by;
    failures->query = query;
    failures->wasted_kwh = total_sum(energy_sums_in_all(query)->wasted);
    groups_begin(&failures->groups, &failed, table);
    return 0;
}

void failures_end(struct failures *failures, struct table *table)
{
    groups_release(&failures->groups);
    note_waste(failures->query, table);
}

void waste_columns(const struct query *query, struct table *table)
{
    figure_columns(query, "wasted_kwh", table);
    TABLE_COLUMNS(table, {"share_of_waste", "Share of waste", UNIT_SHARE}, APART_COLUMN);
}

void waste_cells(const struct failures *failures, const struct energy_sums *sums,
                 struct table *table)
{
    struct energy_figure wasted = energy_sums_wasted(sums);
    figure_cells(table, failures->query, wasted);
    TABLE_NUMBERS(table, ratio(wasted.kwh, failures->wasted_kwh),
                  energy_sums_part(sums, energy_sums_apart(sums)));
}

void note_reported_waste(struct table *table)
{
    bool more = false;
    for (size_t row = 0; row < table_rows(table); row++)
        more |= table_number_at(table, row, "reported_wasted_kwh") >
                table_number_at(table, row, "wasted_kwh") * (1 + 1e-9);
    if (!more)
        table->columns.items[table_column_index(table, "reported_wasted_kwh")].label =
            "Reported waste, at least";
    if (table_sum(table, "reported_wasted_kwh") > 0)
        table_note(table, "Reported waste lacks the killed jobs whose rows are blank, and on a "
                          "shared node includes the other jobs' power.");
}

static bool excuses_have_wildcards(const struct settings *settings)
{
    bool found = false;
    for (size_t i = 0; i < settings->excused.count && !found; i++)
        found = strpbrk(settings->excused.items[i].value, "*?");
    return found;
}

void note_waste(const struct query *query, struct table *table)
{
    const struct dataset *data = query->data;
    const struct energy_sums *all = energy_sums_in_all(query);
    note_energy_basis(query, table);
    if (all->running_wasted_jobs > all->wasted_jobs)
        table_note(table,
                   "%s ran in the window and failed after it. Only the energy within the window is "
                   "counted.",
                   say_counted(all->running_wasted_jobs - all->wasted_jobs, "job").text);
    if (energy_has_readings(data) && all->wasted_estimated > 0)
        table_note(table, "%s of all the waste is estimated, for jobs with no reading.",
                   say_share(all->wasted_estimated / all->wasted.sum).text);
    if (all->chained > 0)
        table_note(
            table, "Not counted as waste: %s of timeouts that look like checkpoint chains.",
            say_energy(data, (struct energy_figure){all->chained, 0, all->nominal.chained}).text);
    if (all->wasted_by_state[STATE_TIMEOUT] > 0 &&
        !dataset_has(data, HAS(USER) | HAS(NAME) | HAS(SUBMIT) | HAS(END)))
        table_note(table, "Without User, JobName, Submit and End, timeouts in deliberate "
                          "checkpoint chains cannot be told from the rest, and count as waste.");
    if (all->excused > 0)
        table_note(
            table, "Not counted as waste: %s of failures that the site file excuses.",
            say_energy(data, (struct energy_figure){all->excused, 0, all->nominal.excused}).text);
    if (data->anonymous && excuses_have_wildcards(dataset_settings(data)))
        table_note(table, "Under --anonymous, wildcards in [excused] match no user, account or job "
                          "name, so those jobs count as waste.");
}

struct energy_words say_row_waste(const struct query *query, const struct table *table, size_t row)
{
    return say_energy_and_cost(query->data, figure_of_rows(table, "wasted_kwh", row, row + 1));
}

void chart_waste(const struct query *query, const struct table *table, struct charts *charts,
                 const char *title)
{
    chart_table(
        query, table, charts,
        (struct table_chart){
            .title = title, .axis = kwh_axis(query), .columns = "wasted_kwh", .additive = true});
}

struct waste_cause cause_of(enum state state)
{
    static const struct waste_cause causes[STATE_COUNT] = {
        [STATE_FAILED] = {"Failed", "ended with an error", NULL, true},
        [STATE_CANCELLED] = {"Cancelled", "were cancelled", NULL, true},
        [STATE_DEADLINE] = {"Deadline", "missed their deadline", NULL, true},
        [STATE_TIMEOUT] = {"Timeout", "ran out of time",
                           "Have such jobs save their work before the limit (sbatch --signal), or "
                           "allow a short overrun (OverTimeLimit in slurm.conf).",
                           true},
        [STATE_OUT_OF_MEMORY] = {"Out of memory", "ran out of memory",
                                 "Have a small run's peak memory measured before the large ones.",
                                 true},
        [STATE_PREEMPTED] = {"Preempted", "were preempted",
                             "Give preempted jobs time to save their work (GraceTime), or preempt "
                             "the youngest first (PreemptParameters=youngest_first).",
                             false},
        [STATE_REQUEUED] = {"Requeued", "were requeued",
                            "Find out what requeues these jobs. If they carry on from a "
                            "checkpoint, take REQUEUED out of waste.states.",
                            false},
        [STATE_NODE_FAIL] = {"Node lost", "lost a node",
                             "Check the nodes that failed, and run a health check "
                             "(HealthCheckProgram in slurm.conf).",
                             false},
        [STATE_BOOT_FAIL] = {"No boot", "got a node that did not boot",
                             "Check the nodes that did not boot, and ResumeTimeout in slurm.conf.",
                             false}};
    return causes[state].label
               ? causes[state]
               : (struct waste_cause){state_name(state), "count as waste", NULL, false};
}

enum state main_cause(const struct energy_sums *sums)
{
    enum state cause = STATE_UNKNOWN;
    for (enum state state = 0; state < STATE_COUNT; state++)
        cause = sums->wasted_by_state[state] > sums->wasted_by_state[cause] ? state : cause;
    return cause;
}
