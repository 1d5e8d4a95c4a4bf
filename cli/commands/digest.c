/* qwatt digest: what changed in the last week. Nothing is sent. */
#include "report/digest/digest.h"
#include "cli/console.h"
#include "cli/run.h"

#include <sys/stat.h>

static int tell(struct run *run, struct digest *digest, struct error *error)
{
    const char *folder = invocation_value(run->invocation, "output");
    struct strbuf text = {0};
    struct table table = {0};
    int status = 0;
    if (folder) {
        /* The digest names people, and login nodes are shared. */
        umask(077);
        const char *path = digest_write(digest, folder, error);
        if (!path)
            return -1;
        if (!run->quiet)
            console_say("wrote %s, and the same as a page. Nothing was sent.", path);
    }
    if (run->format != FORMAT_TEXT || run_wants_table(run)) {
        digest_table(digest, &table);
        status = run_print(run, &table, error);
    } else {
        digest_text(digest, console_width(), &text);
        console_clear();
        fputs(strbuf_text(&text), stdout);
    }
    strbuf_release(&text);
    table_release(&table);
    return status;
}

static int load(struct run *run, double *now, struct error *error)
{
    if (run->request.since || run->request.until)
        return misuse(error, "a digest is of the last week, so it takes no --since or --until; for "
                             "an earlier week, give its end with --now");
    run->reading.since = run->request.since = DIGEST_SINCE;
    run->brief = true;
    run->silent = invocation_value(run->invocation, "if-needed");
    return digest_check_settings(&run->context.settings, error) ||
           run_load(run, EVERY_FIELD, error) || run_now(run, now, error);
}

static int digest(const struct invocation *invocation, struct error *error)
{
    struct run run;
    struct digest week = {0};
    double now = MISSING;
    int status = run_init(&run, invocation, 0, error) || load(&run, &now, error) ||
                 digest_init(&week, &run.query, now, error);
    if (!status && (week.changes.count || !run.silent))
        status = tell(&run, &week, error);
    digest_release(&week);
    run_release(&run);
    return status;
}

const struct command digest_command = {
    .name = "digest",
    .usage = "SOURCE... [-o DIR]",
    .summary = "Say what changed in the last week, and what to do; nothing is sent",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING | OPTIONS_FORMAT,
    .options =
        (const struct option[]){
            {"output", 'o', "DIR", "also write it there, as a mail file and a page", 0},
            {"if-needed", 0, NULL, "print and write nothing unless something needs action", 0},
            {0}},
    .run = digest,
};
