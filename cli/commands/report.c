/* qwatt report: everything, in a folder. */
#include "report/report.h"
#include "cli/console.h"
#include "cli/run.h"
#include "plots/gnuplot.h"

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t stop_signal;

static void on_signal(int number)
{
    stop_signal = number;
}

/* A signal that comes while writing is raised again once the temporary files are removed. */
static int write_deferring_signals(struct report *report, const char *folder, const char *formats,
                                   struct error *error)
{
    void (*before[COUNT_OF(stop_signals)])(int);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if ((before[i] = signal(stop_signals[i], on_signal)) == SIG_IGN)
            signal(stop_signals[i], SIG_IGN);
    int status = report_write(report, folder, formats, &stop_signal, error);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        signal(stop_signals[i], before[i]);
    if (stop_signal)
        raise(stop_signal);
    return status;
}

static int write_report(struct run *run, const char *folder, const char *formats,
                        struct error *error)
{
    struct report report;
    if (!run->query.selection.count)
        return fail(error, "no job matches the window and the filters");
    report_init(&report, &run->query, run_command(run, NULL));
    int status = write_deferring_signals(&report, folder, formats, error);
    if (!status && report.chart_note.length)
        console_say("%s", report.chart_note.data);
    if (!status && !run->quiet)
        console_say("wrote %s/index.html, on %s.", folder,
                    say_counted((double)run->query.selection.count, "job").text);
    report_release(&report);
    return status;
}

static int report(const struct invocation *invocation, struct error *error)
{
    const char *folder = invocation_value(invocation, "output"),
               *formats = invocation_value(invocation, "charts");
    struct run run;
    folder = folder ? folder : "qwatt-report";
    formats = formats ? formats : "svg";
    int status = run_init(&run, invocation, 0, error);
    run.reading.checksums = true;
    status = status || chart_formats_check(formats, error) || report_check_folder(folder, error) ||
             run_load(&run, EVERY_FIELD, error) || write_report(&run, folder, formats, error);
    run_release(&run);
    return status;
}

const struct command report_command = {
    .name = "report",
    .usage = "SOURCE... [-o DIR]",
    .summary = "Write every analysis: index.html, report.md, tables/, charts/ and paper/",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING | OPTIONS_GROUPING,
    .options =
        (const struct option[]){
            {"output", 'o', "DIR", "where to write (default qwatt-report)", 0},
            {"charts", 0, "LIST", "chart formats to make besides svg: png, pdf", 0},
            {0}},
    .run = report,
};
