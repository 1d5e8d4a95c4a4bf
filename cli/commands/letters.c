/* qwatt letters: drafts to those who leave resources unused. Nothing is sent. */
#include "report/letters/letters.h"
#include "cli/console.h"
#include "cli/run.h"

#include <sys/stat.h>

static int explain(struct run *run, const struct letters *letters, const char *name,
                   struct error *error)
{
    struct strbuf text = {0};
    int status = run_load(run, EVERY_FIELD, error) ||
                 letters_explain(letters, &run->query, name, &text, error);
    console_clear();
    fputs(strbuf_text(&text), stdout);
    strbuf_release(&text);
    return status;
}

static void print_summary(const struct letters *letters, const char *folder, bool wants_addresses)
{
    double unaddressed = 0;
    EACH (letter, letters->all)
        unaddressed += !letter->address;
    if (wants_addresses && unaddressed > 0)
        console_say("no address is known for %s; set letters.domain, or [addresses], and "
                    "letters.from in the site file.",
                    say_counted(unaddressed, "draft").text);
    if (letters->all.count)
        console_say("wrote %s to %s, listed in letters.csv. Nothing was sent; record those that "
                    "you send with `qwatt sent`.",
                    say_counted((double)letters->all.count, "draft").text, folder);
    else if (letters->held_back > 0)
        console_say("there is no new draft.");
    else
        console_say(
            "nobody is over the thresholds, so there is no draft; --explain NAME says why.");
}

static int draft(struct run *run, struct letters *letters, const struct invocation *invocation,
                 struct error *error)
{
    const char *folder = invocation_value(invocation, "output"),
               *format = invocation_value(invocation, "format");
    bool as_mail = !format || !strcmp(format, "eml");
    folder = folder ? folder : "qwatt-letters";
    if (!as_mail && strcmp(format, "text") != 0)
        return misuse(error, "--format takes eml or text, not '%s'", format);
    if (letters_check_folder(folder, invocation_value(invocation, "replace"), error) ||
        run_load(run, EVERY_FIELD, error) || letters_draft(letters, &run->query, error))
        return -1;
    /* Drafts name people, and login nodes are shared. */
    umask(077);
    if (letters_write(letters, folder, as_mail, error))
        return -1;
    run_print_notes(run, &letters->notes);
    if (!run->quiet)
        print_summary(letters, folder, as_mail && !run->data.anonymous);
    return 0;
}

static int letters(const struct invocation *invocation, struct error *error)
{
    if (invocation_value(invocation, "template")) {
        fputs(asset_text(WORDING_ASSET), stdout);
        return 0;
    }
    const char *name = invocation_value(invocation, "explain");
    struct run run;
    struct letters drafts = {.from = NULL};
    int status =
        run_init(&run, invocation, 0, error) ||
        letters_init(&drafts, &run.context.settings, run.request.by, error) ||
        (name ? explain(&run, &drafts, name, error) : draft(&run, &drafts, invocation, error));
    letters_release(&drafts);
    run_release(&run);
    return status;
}

const struct command letters_command = {
    .name = "letters",
    .usage = "SOURCE... [-o DIR]",
    .summary = "Draft mail to those who leave GPUs, CPUs or memory unused; nothing is sent",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING,
    .options =
        (const struct option[]){
            {"output", 'o', "DIR", "where to write (default qwatt-letters)", 0},
            {"by", 0, "KEY", "write to each user (the default), account or group", 0},
            {"format", 0, "NAME", "eml (the default) or text", 0},
            {"replace", 0, NULL, "remove an earlier run's drafts from the folder", 0},
            {"explain", 0, "NAME", "write nothing, and say why NAME is listed or is not", 0},
            {"template", 0, NULL, "print the letters' wording, to edit for letters.template", 0},
            {0}},
    .run = letters,
};
