/* qwatt export: jobs and figures in other tools' formats. */
#include "report/export/export.h"
#include "base/util/output.h"
#include "cli/run.h"

#define PROMETHEUS_SINCE "7d"

static int write_export(struct run *run, const char *format, FILE *out, struct error *error)
{
    const char *target = invocation_value(run->invocation, "target");
    struct table notes = {0};
    double now;
    if (run_now(run, &now, error))
        return -1;
    if (!strcmp(format, "prometheus")) {
        export_prometheus(&run->query, or_else(now, clock_now()), out);
        return 0;
    }
    int status =
        !strcmp(format, "swf")
            ? export_swf(&run->query, out, &notes, error)
            : export_libsvm(&run->query, target && !strcmp(target, "energy"), out, &notes, error);
    if (!status)
        run_print_notes(run, &notes);
    table_release(&notes);
    return status;
}

/* A collector must never see half a file, nor lose the last one to an export that fails. */
static int write_file(struct run *run, const char *format, const char *path, struct error *error)
{
    struct output output;
    if (output_open(&output, path, error))
        return -1;
    if (!write_export(run, format, output.file, error))
        return output_close(&output, error);
    output_discard(&output);
    return -1;
}

static int export(const struct invocation *invocation, struct error *error)
{
    const char *format = invocation->words.count ? invocation->words.items[0] : "";
    const char *target = invocation_value(invocation, "target"),
               *path = invocation_value(invocation, "output");
    if (!list_has("libsvm,swf,prometheus", ',', span_of(format)))
        return misuse(error, "export takes libsvm, swf or prometheus, and then the sources");
    if (target && (strcmp(format, "libsvm") != 0 || !list_has("wait,energy", ',', span_of(target))))
        return misuse(error, "--target is for libsvm, and takes wait or energy");
    struct run run;
    int status = run_init(&run, invocation, 1, error);
    if (!strcmp(format, "prometheus")) {
        run.brief = true;
        if (!run.request.since && !run.request.until)
            run.reading.since = run.request.since = PROMETHEUS_SINCE;
    }
    status =
        status || run_load(&run, EVERY_FIELD, error) ||
        (path ? write_file(&run, format, path, error) : write_export(&run, format, stdout, error));
    run_release(&run);
    return status;
}

const struct command export_command = {
    .name = "export",
    .usage = "libsvm|swf|prometheus SOURCE...",
    .summary =
        "Print jobs for libsvm or in the Standard Workload Format, or metrics for Prometheus",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING,
    .options =
        (const struct option[]){
            {"target", 0, "NAME", "libsvm's label: wait (default) or energy", 0},
            {"output", 'o', "FILE", "replace this file, whole or not at all, instead of printing",
             0},
            {0}},
    .run = export,
};
