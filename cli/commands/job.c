/* qwatt job: why one job waited, what it used, and what to change. */
#include "cli/console.h"
#include "cli/run.h"
#include "report/job/story.h"

static int print_story(const struct run *run, struct job_story *story, struct error *error)
{
    static const char listed[] = "job_id,cluster,user,name,submit,state";
    const struct table *facts = &story->facts;
    struct strbuf text = {0};
    int status = 0;
    if (!run_wants_table(run) && run->format != FORMAT_LATEX) {
        job_story_write(story, run->format, console_width(), &text);
        console_clear();
        printf("%s%s", strbuf_text(&text), table_rows(facts) ? "" : "\n");
        if (!table_rows(facts) &&
            !table_keep_columns(&story->records, listed, &(struct error){0})) {
            table_note(&story->records, "Choose with --since and --until, --cluster or --user.");
            status = run_print(run, &story->records, error);
        }
    } else {
        table_note(&story->records, "%s", strbuf_text(&story->headline));
        for (size_t row = 0; row < table_rows(facts); row++) {
            const char *item = table_text_at(facts, row, "item");
            table_note(&story->records, "%s%s%s", item, *item ? ": " : "",
                       table_text_at(facts, row, "text"));
        }
        status = run_print(run, &story->records, error);
    }
    strbuf_release(&text);
    return status;
}

static int job(const struct invocation *invocation, struct error *error)
{
    struct run run;
    struct job_story story = {.headline = {0}};
    struct job_id id;
    if (!invocation->words.count)
        return misuse(error, "no job id was given; usage: qwatt job ID SOURCE...");
    const char *text = invocation->words.items[0];
    if (job_id_parse(&id, text, error))
        return -1;
    int status = run_init(&run, invocation, 1, error);
    const struct settings *settings = &run.context.settings;
    run.reading.job_text = text;
    run.reading.job = id;
    run.reading.history =
        (struct history){settings->job_history_days, 0, (size_t)settings->job_history_jobs};
    run.reading.squeue = !run.reading.now;
    run.brief = true;
    status = status || run_load(&run, EVERY_FIELD, error) ||
             job_story_init(&story, &run.query, text, invocation_value(invocation, "names"), error);
    status = status || print_story(&run, &story, error);
    job_story_release(&story);
    run_release(&run);
    return status;
}

const struct command job_command = {
    .name = "job",
    .usage = "ID [SOURCE...]",
    .summary = "Tell why one job waited, what it used, and what to ask for next time",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING | OPTIONS_FORMAT,
    .options =
        (const struct option[]){{"names", 0, NULL, "name the users whose jobs it waited behind", 0},
                                {0}},
    .run = job,
};
