/* qwatt advise: what to buy or change, what it costs, and how sure that is. */
#include "base/text/text.h"
#include "base/util/files.h"
#include "cli/console.h"
#include "cli/view.h"
#include "plots/gnuplot.h"
#include "report/advise/question.h"

static int read_growth(const struct invocation *invocation, struct advice_question *question,
                       struct error *error)
{
    const char *text = invocation_value(invocation, "growth");
    struct span rest = span_trim(span_of(text));
    question->of_growth = true;
    if (!span_is_nocase(rest, "trend")) {
        span_eat(&rest, '+');
        if (!span_take_number(&rest, '.', &question->growth) || !span_is(span_trim(rest), "%") ||
            !(question->growth > 0 && question->growth <= 1000))
            return misuse(
                error,
                "--growth takes a rise for each year, such as 20%%, or the word trend; not '%s'",
                text);
        question->growth /= 100;
    }
    if (!question->goals.stated.count || goals_have_energy(&question->goals))
        return misuse(error, "--growth needs a goal for the waits, such as --goal p90=2h");
    if (isfinite(question->budget) || invocation_value(invocation, "output") ||
        question->kinds != EVERY_REMEDY)
        return misuse(error, "--growth looks only for nodes to buy, and does not go with --budget, "
                             "--only, --without or --output");
    return 0;
}

/* Reads all that can be read without the log. */
static int read_question(const struct run *run, struct advice_question *question,
                         struct error *error)
{
    const struct invocation *invocation = run->invocation;
    const char *prices = invocation_value(invocation, "prices"),
               *budget = invocation_value(invocation, "budget"),
               *growth = invocation_value(invocation, "growth"), *by = run->request.by;
    unsigned wanted = 0, unwanted = 0;
    EACH (given, invocation->options) {
        bool only = !strcmp(given->option->name, "only");
        unsigned kinds;
        if (!strcmp(given->option->name, "goal") &&
            goals_parse(&question->goals, given->value, error))
            return -1;
        if (!only && strcmp(given->option->name, "without") != 0)
            continue;
        if (remedy_kinds_parse(given->value, &kinds, error))
            return -1;
        *(only ? &wanted : &unwanted) |= kinds;
    }
    question->kinds = (wanted ? wanted : EVERY_REMEDY) & ~unwanted;
    if (!question->kinds)
        return misuse(error, "--only and --without leave no kind of change to try");
    if (wanted & (1u << REMEDY_POWER | 1u << REMEDY_RETIRE) && !goals_have_energy(&question->goals))
        return misuse(error,
                      "power and retire are tried only for a goal such as --goal energy=-10%%");
    if (advice_question_read_money(question, &run->context.settings, prices, budget, error) ||
        keys_parse(&question->by,
                   by       ? by
                   : growth ? "partition"
                            : "none",
                   error))
        return -1;
    if (question->by.count >
        (size_t)(keys_have(&question->by, KEY_PARTITION) || keys_have(&question->by, KEY_ACCOUNT)))
        return misuse(error, "a goal can hold for each partition or for each account: --by takes "
                             "one of those, or none");
    if (question->by.count && !question->goals.stated.count && !growth)
        return misuse(error, "--by goes with --goal, which then holds for each %s", by);
    return growth ? read_growth(invocation, question, error) : 0;
}

/* Indents each line, and breaks it between words unless it is to be copied. */
static void print_lines(const struct run *run, const char *lines, bool is_code)
{
    for (struct span rest = span_of(lines); rest.length;) {
        struct span line = span_take(&rest, '\n');
        struct strbuf shown = {0};
        char *whole = xformat("%.*s", (int)line.length, line.at);
        escape_terminal(&shown, whole);
        if (is_code)
            printf("       %s\n", strbuf_text(&shown));
        else
            run_print_text(run, whole, 3);
        strbuf_release(&shown);
        free(whole);
    }
}

static void print_code(const struct run *run, const char *heading, const char *lines)
{
    const char *gap = run->format == FORMAT_MARKDOWN ? "\n" : "";
    if (!*lines)
        return;
    printf("%s   %s\n%s", gap, heading, gap);
    print_lines(run, lines, true);
}

static void print_story(const struct run *run, struct advice_report *report,
                        const struct plan_story *story)
{
    static const char *const roles[] = {[ROLE_BEST] = "",
                                        [ROLE_WITHOUT_USERS] = " It needs no user to act.",
                                        [ROLE_ONLY_NODES] = " It changes no rule.",
                                        [ROLE_ONLY_FREE] = " It is the best that is free.",
                                        [ROLE_RUNNER_UP] = "",
                                        [ROLE_TOGETHER] = " It combines several of these changes.",
                                        [ROLE_MINOR] = ""};
    run_print_text(run,
                   arena_format(&report->texts, "%td. %c%s.", story - report->stories.items + 1,
                                story->words[0] - 'a' + 'A', story->words + 1),
                   0);
    print_lines(run,
                arena_format(&report->texts, "It costs %s.%s %s\n%s%s%s", story->cost,
                             roles[story->advised->role], story->gain, story->losers,
                             *story->assumes ? "\nThis assumes the following. " : "",
                             story->assumes),
                false);
    print_code(run, "In slurm.conf:", strbuf_text(&story->lines.slurm_conf));
    print_code(run, "To run:", strbuf_text(&story->lines.commands));
    print_code(run, "To repeat the estimate:", story->command);
    putchar('\n');
}

static int tell(struct run *run, const struct advice_question *question,
                struct advice_report *report, struct error *error)
{
    struct table *table = &report->table;
    __typeof__(table->notes) notes = table->notes;
    /* The answer comes before the other notes. */
    table->notes = (__typeof__(notes)){0};
    run_tell(run, strbuf_text(&report->answer), table);
    EACH (note, notes)
        PUSH(table->notes, *note);
    free((void *)notes.items);
    if (run_wants_table(run))
        return run_print(run, table, error);
    if (question->of_growth) {
        view_print(run, table,
                   &(struct view){NULL, "expected_s,yearly_growth_share,headroom_share,missed_in,"
                                        "missed_from,missed_to,cost"},
                   0, NULL);
    } else if (report->stories.count && report->stories.items->advised->plan.kinds) {
        const char *columns = arena_format(
            &report->texts,
            "rank,cost%s,expected_mean_s,expected_p90_s,change_share,change_low,change_high,effect%"
            "s",
            question->prices.all.count
                ? ""
                : arena_format(&report->texts, ":Cost (%s)", table_text_at(table, 0, "cost_unit")),
            question->goals.stated.count ? ",meets_goal" : "");
        view_print(run, table, &(struct view){NULL, columns}, table->key_count, NULL);
        EACH (story, report->stories)
            if (run->format != FORMAT_LATEX)
                print_story(run, report, story);
    }
    run_print_notes(run, table);
    return 0;
}

static int run_advise(const struct invocation *invocation, struct error *error)
{
    const char *folder = invocation_value(invocation, "output");
    struct run run;
    struct advice_question question = ADVICE_QUESTION;
    int status =
        run_init(&run, invocation, 0, error) || read_question(&run, &question, error) ||
        (folder && gnuplot_check(error)) || run_load_one_cluster(&run, error) ||
        advice_question_check(&question, &run.query, error) ||
        (folder && folder_make(folder, error)) ||
        advice_question_answer(&question, &run.query, run_command(&run, "whatif"), error) ||
        (folder && advice_write_folder(&question.report, folder, error)) ||
        tell(&run, &question, &question.report, error);
    advice_question_release(&question);
    run_release(&run);
    return status;
}

const struct command advise_command = {
    .name = "advise",
    .usage = "SOURCE... [--goal p90=2h] [--budget N] [--prices FILE] [--growth 20%] [-o DIR]",
    .summary = "Find what to buy or change, what it costs, and how sure that is",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING | OPTIONS_GROUPING | OPTIONS_FORMAT,
    .options =
        (const struct option[]){
            {"goal", 0, "GOAL",
             "find the cheapest plan for p90=2h, partition.NAME.mean=1h, account.NAME.p90=4h or "
             "energy=-10%; may be repeated",
             0},
            {"budget", 0, "N", "find the best plan within it; in nodes, unless there are prices",
             0},
            {"prices", 0, "FILE", "an INI file with the price, watts and life of each type of node",
             0},
            {"growth", 0, "20%|trend",
             "find when a yearly rise in demand makes each partition miss the goal", 0},
            {"only", 0, "KINDS",
             "try only these: buy, share, move, limits, hours, time-limits, weights, backfill, "
             "preemption, requests, power, retire",
             0},
            {"without", 0, "KINDS", "try all but these", 0},
            {"output", 'o', "DIR",
             "also write advice.html, a page for a committee, and the tables there", 0},
            {0}},
    .run = run_advise,
};
