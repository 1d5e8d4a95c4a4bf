/* qwatt whatif: the log replayed under other rules. */
#include "report/whatif/whatif.h"
#include "base/text/text.h"
#include "base/util/files.h"
#include "cli/console.h"
#include "cli/view.h"
#include "ingest/load.h"
#include "ingest/pseudonyms.h"
#include "plots/gnuplot.h"

/* People get the wide table in parts. */
static const struct view views[] = {
    {"Mean wait", "jobs,recorded_mean_s,replayed_mean_s,scenario_mean_s,change_share,change_low,"
                  "change_high,effect,expected_mean_s,replay_error,verdict"},
    {"Percentiles of the wait, and bounded slowdown",
     "recorded_p50_s,replayed_p50_s,scenario_p50_s,recorded_p90_s,replayed_p90_s,scenario_p90_s,"
     "recorded_slowdown,replayed_slowdown,scenario_slowdown"},
    {"Jobs", "gain_share,lose_share,cannot_run,recorded_gave_up,replayed_gave_up,scenario_gave_up"},
    {"Nodes and energy", "replayed_cpus,scenario_cpus,recorded_utilisation,replayed_utilisation,"
                         "scenario_utilisation,replayed_kwh,scenario_kwh"}};

static const struct view brief_view = {NULL,
                                       "recorded_mean_s:Recorded mean,replayed_mean_s:Today's "
                                       "rules,scenario_mean_s:Changed,change_share,change_low,"
                                       "change_high,effect,replay_error:Replay error"};
static const struct view cost_view = {"What the change in energy comes to",
                                      "change_kwh,change_cost,change_co2_kg"};

static const struct view lost_view = {
    "Work lost to preemption",
    "recorded_lost_cpu_hours,replayed_lost_cpu_hours,scenario_lost_cpu_hours"};
static const struct view sweep_view = {
    "Mean wait, and more, at each value",
    "scenario_cpus:CPUs,recorded_mean_s,replayed_mean_s,scenario_mean_s,change_share,"
    "change_low,change_high,effect,expected_p90_s:90th expected,scenario_utilisation:In use,"
    "scenario_kwh:Energy (est.),cannot_run,replay_error,verdict"};
static const struct view size_view = {
    "Mean wait by size of job",
    "jobs,recorded_mean_s,replayed_mean_s,scenario_mean_s,change_share,effect,cannot_run,verdict"};
static const struct view user_view = {
    "Who gains and who loses most",
    "jobs,recorded_mean_s,replayed_mean_s,scenario_mean_s,change_hours,cannot_run"};

/* `shown` says which rows; null is all. A single scenario needs no name. */
static void print_view(const struct run *run, const struct table *table, const struct view *view,
                       const bool *shown)
{
    bool alone = view != &sweep_view;
    for (size_t row = 1; row < table_rows(table); row++)
        alone &= table_cell(table, row, 0).text == table_cell(table, 0, 0).text;
    view_print(run, table, view, (size_t)alone, shown);
}

/* For each scenario, the few users at either end. */
static void print_users(const struct run *run, const struct whatif *whatif)
{
    enum { AT_EACH_END = 3 };
    struct table table = {0};
    whatif_table(whatif, &(struct keys){{KEY_USER}, 1}, false, &table);
    table_sort(&table, "change_hours", false);
    size_t rows = table_rows(&table);
    bool *shown = xcalloc(rows, sizeof(*shown));
    for (size_t i = 0; i < 2 * whatif->experiment.scenarios->all.count; i++) {
        for (size_t k = 0, taken = 0; k < rows && taken < AT_EACH_END; k++) {
            size_t row = i % 2 ? rows - 1 - k : k;
            double hours = table_number_at(&table, row, "change_hours");
            if (table_text_at(&table, row, "scenario") ==
                    whatif->experiment.scenarios->all.items[i / 2].name &&
                (i % 2 ? hours : -hours) > 0) {
                shown[row] = true;
                taken++;
            }
        }
    }
    print_view(run, &table, &user_view, shown);
    free(shown);
    table_release(&table);
}

static void print_for_people(const struct run *run, const struct whatif *whatif,
                             const struct table *table)
{
    console_clear();
    if (whatif->experiment.scenarios->swept_key) {
        bool *shown = xmalloc(table_rows(table), sizeof(*shown));
        for (size_t row = 0; row < table_rows(table); row++)
            shown[row] = sweep_has_row(whatif, table, row);
        print_view(run, table, &sweep_view, shown);
        free(shown);
        return;
    }
    if (!invocation_value(run->invocation, "details")) {
        print_view(run, table, &brief_view, NULL);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(views); i++)
        print_view(run, table, &views[i], NULL);
    bool *loses = xmalloc(table_rows(table), sizeof(*loses));
    for (size_t row = 0; row < table_rows(table); row++)
        loses[row] = table_number_at(table, row, "replayed_lost_cpu_hours") +
                         table_number_at(table, row, "scenario_lost_cpu_hours") >
                     0;
    print_view(run, table, &lost_view, loses);
    free(loses);
    if (known(table_max(table, "change_cost")) || known(table_max(table, "change_co2_kg")))
        print_view(run, table, &cost_view, NULL);
    if (run->request.by || invocation_value(run->invocation, "sizes"))
        return;
    struct table by_size = {0};
    whatif_table(whatif, &(struct keys){.count = 0}, true, &by_size);
    print_view(run, &by_size, &size_view, NULL);
    table_release(&by_size);
    if (dataset_has(&run->data, HAS(USER)))
        print_users(run, whatif);
}

static int write_folder(const char *folder, const char *formats, const struct whatif *whatif,
                        const struct table *table, struct error *error)
{
    char *path = xformat("%s/whatif.csv", folder);
    struct charts charts = {.prefix = "whatif"};
    int status = folder_make(folder, error) || table_save(table, path, error);
    if (whatif->experiment.scenarios->swept_key)
        sweep_chart(whatif, table, &charts);
    else
        whatif_chart(table, &charts);
    for (struct span rest = span_of(formats); !status && rest.length;) {
        char *format = xformat("%.3s", span_trim(span_take(&rest, ',')).at);
        if (!chart_is_empty(charts.all.items[0]))
            status = gnuplot_check(error) || chart_write(charts.all.items[0], folder, error) ||
                     chart_draw(charts.all.items[0], folder, format, error);
        free(format);
    }
    charts_release(&charts);
    free(path);
    return status;
}

static int read_scenarios(const struct invocation *invocation, struct scenarios *scenarios,
                          struct error *error)
{
    EACH (given, invocation->options)
        if (!strcmp(given->option->name, "scenario") &&
            scenarios_read(scenarios, given->value, error))
            return -1;
    if (invocation_value(invocation, "proposed"))
        scenarios_name_proposal(scenarios, invocation_value(invocation, "proposed"));
    EACH (given, invocation->options)
        if (!strcmp(given->option->name, "change") &&
            scenarios_add_change(scenarios, given->value, error))
            return -1;
    EACH (given, invocation->options)
        if (!strcmp(given->option->name, "sweep") &&
            scenarios_sweep(scenarios, given->value, error))
            return -1;
    return 0;
}

static int read_proposal(const struct run *run, struct site *proposal, struct error *error)
{
    ARRAY(const char *) paths = {0};
    EACH (given, run->invocation->options)
        if (!strcmp(given->option->name, "proposed"))
            PUSH(paths, given->value);
    int status =
        paths.count ? load_site(proposal, &run->context, paths.items, paths.count, error) : 0;
    free((void *)paths.items);
    return status;
}

static int check_request(const struct run *run, const struct scenarios *scenarios,
                         const char *formats, struct keys *keys, struct error *error)
{
    const struct invocation *invocation = run->invocation;
    if (!scenarios->all.count)
        return misuse(
            error,
            "no change was given: use --change KEY=VALUE, --proposed PATH, --scenario FILE or "
            "--sweep; `qwatt whatif --keys` lists the keys");
    if (!scenarios->swept_key && invocation_value(invocation, "target"))
        return misuse(error, "--target goes with --sweep");
    if (chart_formats_check(formats, error) ||
        keys_parse(keys, run->request.by ? run->request.by : "partition", error))
        return -1;
    if (scenarios->swept_key &&
        (keys->count > keys_have(keys, KEY_PARTITION) || invocation_value(invocation, "sizes")))
        return misuse(error, "a sweep is by partition or none; use filters to narrow it");
    return 0;
}

/* What the proposal changes comes first for people, and is a note for scripts. */
static void tell_differences(const struct run *run, const struct whatif *whatif,
                             struct table *table)
{
    enum { MOST_LINES = 40 };
    struct span rest =
        span_of(strbuf_text(&experiment_scenario(&whatif->experiment, 0)->differences));
    bool printed = run->format == FORMAT_TEXT || run->format == FORMAT_MARKDOWN;
    size_t count = 0;
    console_clear();
    for (; rest.length; count++) {
        struct span line = span_take(&rest, '\n');
        struct strbuf text = {0};
        char *whole = xformat("%.*s", (int)line.length, line.at);
        escape_terminal(&text, whole);
        if (!printed)
            table_note(table, "Proposed: %s.", whole);
        else if (count < MOST_LINES)
            printf("%s- %s\n", count ? "" : "The proposal differs from today's configuration:\n\n",
                   text.data);
        strbuf_release(&text);
        free(whole);
    }
    if (printed && count > MOST_LINES)
        printf("- and %zu more, which --format csv lists among its notes\n", count - MOST_LINES);
    if (printed && count)
        putchar('\n');
}

static int tell(struct run *run, const struct whatif *whatif, const struct keys *keys,
                struct table *table, struct error *error)
{
    struct strbuf answer = {0};
    if (!known(whatif->target.wait_s) || !sweep_answer(whatif, table, &answer))
        whatif_summary(whatif, keys, &answer);
    bool brief = !run_wants_table(run) && !invocation_value(run->invocation, "details");
    if (brief && !whatif->experiment.scenarios->swept_key)
        whatif_side_effects(whatif, &answer);
    run_tell(run, strbuf_text(&answer), table);
    strbuf_release(&answer);
    tell_differences(run, whatif, table);
    whatif_notes(whatif, brief, table);
    if (run_wants_table(run))
        return run_print(run, table, error);
    print_for_people(run, whatif, table);
    if (brief)
        table_note(table, "For percentiles, energy, users and the method, give --details.");
    run_print_notes(run, table);
    return 0;
}

static int list_keys(void)
{
    struct strbuf text = {0};
    change_describe_keys(&text);
    fputs(strbuf_text(&text), stdout);
    strbuf_release(&text);
    return 0;
}

static int run_whatif(const struct invocation *invocation, struct error *error)
{
    if (invocation_value(invocation, "keys"))
        return list_keys();
    const char *folder = invocation_value(invocation, "output"),
               *formats = invocation_value(invocation, "charts");
    struct run run;
    struct site proposal = {0};
    struct scenarios scenarios = {.proposal =
                                      invocation_value(invocation, "proposed") ? &proposal : NULL};
    struct whatif whatif = {.query = &run.query};
    struct table table = {0};
    struct keys keys = {0};
    formats = formats ? formats : "svg";
    int status = run_init(&run, invocation, 0, error) ||
                 read_scenarios(invocation, &scenarios, error) ||
                 check_request(&run, &scenarios, formats, &keys, error) ||
                 wait_target_parse(&whatif.target, "--target",
                                   invocation_value(invocation, "target"), error) ||
                 read_proposal(&run, &proposal, error) || run_load_one_cluster(&run, error);
    if (!status)
        pseudonyms_apply_to_rules(&run.data, &proposal);
    status =
        status ||
        experiment_init(&whatif.experiment, &run.data, INFINITY,
                        (struct interval){run.query.capacity_from, run.query.capacity_to}, error) ||
        experiment_run(&whatif.experiment, &scenarios, whatif.experiment.baseline_runs, error);
    if (!status)
        whatif_table(&whatif, &keys, invocation_value(invocation, "sizes"), &table);
    if (!status && !table_rows(&table))
        status = fail(error, "no job that ran matches the window and the filters");
    status = status || (scenarios.swept_key && sweep_check(&whatif, &table, error)) ||
             (folder && write_folder(folder, formats, &whatif, &table, error));
    status = status || tell(&run, &whatif, &keys, &table, error);
    table_release(&table);
    experiment_release(&whatif.experiment);
    scenarios_release(&scenarios);
    site_release(&proposal);
    run_release(&run);
    return status;
}

const struct command whatif_command = {
    .name = "whatif",
    .usage =
        "SOURCE... --change KEY=VALUE | --proposed PATH | --scenario FILE | --sweep KEY=VALUES",
    .summary = "Replay the log under other rules: more nodes, a limit, a cap, power saving",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING | OPTIONS_GROUPING | OPTIONS_FORMAT,
    .options =
        (const struct option[]){
            {"change", 0, "KEY=VALUE", "one change; several make one scenario", 0},
            {"proposed", 0, "PATH", "an edited slurm.conf or sacctmgr dump, or a folder of them",
             0},
            {"scenario", 0, "FILE", "an INI file with a section for each scenario", 0},
            {"sweep", 0, "KEY=VALUES",
             "a scenario for each of A,B,C or FROM..TO[:STEP]; several make a grid", 0},
            {"target", 0, "p90=TIME", "find the value of the sweep that just meets it", 0},
            {"sizes", 0, NULL, "divide each row by the size of the jobs", 0},
            {"details", 0, NULL,
             "also print percentiles, energy, sizes of job and users, and every note", 0},
            {"keys", 0, NULL, "list the keys that can be changed", 0},
            {"output", 'o', "DIR", "also write whatif.csv and a chart there", 0},
            {"charts", 0, "LIST", "the chart's formats: svg (default), png, pdf", 0},
            {0}},
    .run = run_whatif,
};
