/* qwatt ingest: add sources to a store. */
#include "cli/console.h"
#include "cli/prediction_cache.h"
#include "ingest/load.h"

static int ingest(const struct invocation *invocation, struct error *error)
{
    const char *path = invocation_value(invocation, "db");
    struct store_change change;
    struct run run;
    if (!path)
        return misuse(error, "ingest needs --db FILE");
    int status = run_init(&run, invocation, 0, error);
    if (!status) {
        run.reading.fields = EVERY_FIELD;
        status = load_into_store(&run.data, &run.reading, path, &change, error);
        if (!status || !run.reading.strict)
            run_print_faults(&run);
    }
    if (!status && !run.quiet && change.site_rows)
        console_say("read %s on nodes, settings, events, GPUs and power.",
                    say_counted((double)change.site_rows, "row").text);
    if (!status && !run.quiet)
        console_say("read %s, %s of them new; %s now holds %s.",
                    say_counted((double)change.read, "job").text,
                    say_count((double)change.added).text, path,
                    say_count((double)change.total).text);
    /* After the first ingest, which may be one of many that fill the store. */
    bool refits = !status && change.total > change.added &&
                  (double)change.total >= run.context.settings.forecast_refit_jobs;
    bool quiet = run.quiet;
    run_release(&run);
    struct error why;
    if (refits && prediction_cache_share(invocation, path, &why) && !quiet)
        console_say("the models of predict were not fitted: %s.", why.message);
    return status;
}

const struct command ingest_command = {
    .name = "ingest",
    .usage = "SOURCE... --db FILE",
    .summary = "Add sources to a lasting SQLite store",
    .sets = OPTIONS_SITE | OPTIONS_READING,
    .options =
        (const struct option[]){
            {"db", 0, "FILE", "the store, which is made if need be", 0},
            {"since", 0, "TIME", "where --sacct starts (default: where it last stopped)", 0},
            {"until", 0, "TIME", "where --sacct stops (default: now)", 0},
            {0}},
    .run = ingest,
};
