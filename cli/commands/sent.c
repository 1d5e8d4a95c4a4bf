/* qwatt sent: record in a store that drafts of `qwatt letters` were sent. */
#include "report/letters/sent.h"
#include "cli/console.h"
#include "cli/run.h"
#include "ingest/load.h"

static int record(struct run *run, const char *store, struct error *error)
{
    double sent;
    if (moment_parse("--on", invocation_value(run->invocation, "on"), &run->context.zone,
                     clock_now(), &sent, error))
        return -1;
    sent = or_else(sent, clock_now());
    EACH (path, run->invocation->words)
        if (sent_add_drafts(&run->data.site, *path, sent, error))
            return -1;
    EACH (letter, run->data.site.letters) {
        if (letter->judged_to - sent >= DAY_S)
            return misuse(
                error, "the letter to %s is about jobs up to %s, so it cannot have been sent on %s",
                letter->name, say_date(&run->context.zone, letter->judged_to).text,
                say_date(&run->context.zone, sent).text);
        letter->sent = greater(sent, letter->judged_to);
    }
    double count = (double)run->data.site.letters.count;
    if (add_site_to_store(&run->data, store, error))
        return -1;
    if (!run->quiet)
        console_say("recorded %s as sent on %s; `qwatt show follow-up %s` will tell what changes.",
                    say_counted(count, "letter").text, say_date(&run->context.zone, sent).text,
                    store);
    return 0;
}

static int sent(const struct invocation *invocation, struct error *error)
{
    const char *store = invocation_value(invocation, "db");
    struct run run;
    if (!store || !invocation->words.count)
        return misuse(error, "sent needs the drafts or their folder, and --db FILE");
    int status = run_init(&run, invocation, 0, error) || record(&run, store, error);
    run_release(&run);
    return status;
}

const struct command sent_command = {
    .name = "sent",
    .usage = "DRAFT... --db FILE",
    .summary = "Record that you sent drafts of `qwatt letters`, or a whole folder of them",
    .sets = OPTIONS_SITE,
    .options = (const struct option[]){{"db", 0, "FILE", "the store", 0},
                                       {"on", 0, "TIME", "when they were sent (default: now)", 0},
                                       {"tz", 0, "ZONE",
                                        "the zone of that time (default: the machine's)", 0},
                                       {"quiet", 0, NULL, "do not say what was recorded", 0},
                                       {0}},
    .run = sent,
};
