/* qwatt show: one table. */
#include "base/text/text.h"
#include "cli/console.h"
#include "cli/run.h"
#include "report/analysis.h"

/* How many of the latest jobs a table of the present loads, whatever days they span. */
enum { FEWEST_PAST_JOBS = 5000, MOST_PAST_JOBS = 100000 };

static int list_by_question(void)
{
    enum { TITLE_COLUMN = 25 };
    struct strbuf text = {0};
    for (size_t i = 0; i < analysis_count; i++) {
        const struct analysis *analysis = analysis_in_order(i);
        if (!i || analysis->section != analysis_in_order(i - 1)->section)
            strbuf_addf(&text, "%s%s\n", i ? "\n" : "", section_titles[analysis->section]);
        strbuf_addf(&text, "  %-*s", TITLE_COLUMN - 2, analysis->name);
        text_wrap(&text, span_of(analysis->title), TITLE_COLUMN, console_width());
        strbuf_addc(&text, '\n');
    }
    fputs(strbuf_text(&text), stdout);
    strbuf_release(&text);
    return 0;
}

static int list_tables(const struct invocation *invocation, struct error *error)
{
    const char *name = invocation_value(invocation, "format");
    enum format format = FORMAT_TEXT;
    struct table table = {0};
    if (name && format_parse(name, &format, error))
        return -1;
    if (format == FORMAT_TEXT)
        return list_by_question();
    TABLE_COLUMNS(&table, {"table", "Table", UNIT_TEXT}, {"by", "Default --by", UNIT_TEXT},
                  {"title", "What it shows", UNIT_TEXT}, {"about", "About", UNIT_TEXT},
                  {"question", "Question", UNIT_TEXT});
    for (size_t i = 0; i < analysis_count; i++) {
        const struct analysis *analysis = analysis_in_order(i);
        table_text(&table, analysis->name);
        table_text(&table, analysis->by);
        table_text(&table, analysis->title);
        table_text(&table, analysis->about);
        table_text(&table, section_titles[analysis->section]);
    }
    table_write(&table, format, &zone_utc, stdout);
    table_release(&table);
    return 0;
}

static int show(const struct invocation *invocation, struct error *error)
{
    if (!invocation->words.count)
        return list_tables(invocation, error);
    const struct analysis *analysis = analysis_find(invocation->words.items[0], error);
    if (!analysis)
        return -1;
    struct run run;
    struct table table = {0};
    int status = run_init(&run, invocation, 1, error);
    run.reading.checksums = analysis == &sources_analysis;
    if (analysis->flags & ANALYSIS_OF_PRESENT) {
        run.reading.history = (struct history){run.context.settings.queue_history_days,
                                               FEWEST_PAST_JOBS, MOST_PAST_JOBS};
        run.reading.squeue = !run.reading.now;
    }
    if (!status)
        status = run_load(&run, analysis->reads ? analysis->reads | analysis->needs : EVERY_FIELD,
                          error) ||
                 analysis_run(analysis, &run.query, run.request.by, &table, error);
    status = status || run_print(&run, &table, error);
    table_release(&table);
    run_release(&run);
    return status;
}

const struct command show_command = {
    .name = "show",
    .usage = "[TABLE SOURCE...]",
    .summary = "Print one table, or with no TABLE the list of them",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING | OPTIONS_GROUPING | OPTIONS_FORMAT,
    .run = show,
};
