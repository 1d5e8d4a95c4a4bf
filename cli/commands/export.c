/* qwatt export: jobs in other tools' formats. */
#include "report/export/export.h"
#include "cli/run.h"

static int export(const struct invocation *invocation, struct error *error)
{
    const char *format = invocation->words.count ? invocation->words.items[0] : "";
    const char *target = invocation_value(invocation, "target");
    bool is_swf = !strcmp(format, "swf");
    if (!is_swf && strcmp(format, "libsvm") != 0)
        return misuse(error, "export takes libsvm or swf, and then the sources");
    if (target && (is_swf || !list_has("wait,energy", ',', span_of(target))))
        return misuse(error, "--target is for libsvm, and takes wait or energy");
    struct run run;
    struct table notes = {0};
    int status = run_init(&run, invocation, 1, error) || run_load(&run, EVERY_FIELD, error) ||
                 (is_swf ? export_swf(&run.query, stdout, &notes, error)
                         : export_libsvm(&run.query, target && !strcmp(target, "energy"), stdout,
                                         &notes, error));
    if (!status)
        run_print_notes(&run, &notes);
    table_release(&notes);
    run_release(&run);
    return status;
}

const struct command export_command = {
    .name = "export",
    .usage = "libsvm|swf SOURCE...",
    .summary = "Print jobs in libsvm's format, or the Standard Workload Format",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING,
    .options =
        (const struct option[]){
            {"target", 0, "NAME", "libsvm's label: wait (default) or energy", 0}, {0}},
    .run = export,
};
