/* qwatt statements: one printable page for each account. */
#include "report/statements.h"
#include "cli/console.h"
#include "cli/run.h"

#include <sys/stat.h>

static int statements(const struct invocation *invocation, struct error *error)
{
    const char *folder = invocation_value(invocation, "output");
    struct statement_keys keys;
    struct run run;
    size_t count;
    folder = folder ? folder : "qwatt-statements";
    /* Pages name people, and login nodes are shared. */
    umask(077);
    int status = run_init(&run, invocation, 0, error) ||
                 statement_keys_parse(&keys, run.request.by, error) ||
                 run_load(&run, EVERY_FIELD, error) ||
                 statements_write(&run.query, keys, folder, &count, error);
    if (!status && !run.quiet)
        console_say("wrote %s to %s.", say_counted((double)count, "statement").text, folder);
    run_release(&run);
    return status;
}

const struct command statements_command = {
    .name = "statements",
    .usage = "SOURCE... [-o DIR]",
    .summary = "Write a printable page for each account: hours, billing, energy and cost",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING,
    .options =
        (const struct option[]){
            {"output", 'o', "DIR", "where to write (default qwatt-statements)", 0},
            {"by", 0, "KEYS", "whose pages, and their period (default account,month)", 0},
            {0}},
    .run = statements,
};
