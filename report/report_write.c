/* Writes a report's files to a hidden staging folder, then moves them into place together. */
#include "report/report.h"

#include "base/util/files.h"
#include "plots/gnuplot.h"
#include "report/page/page.h"

#include <errno.h>
#include <sys/stat.h>

static const char *const parts[] = {"tables", "charts", "report.md", "index.html"};

int report_check_folder(const char *folder, struct error *error)
{
    struct arena paths = {0};
    struct strbuf page = {0};
    struct stat status;
    bool ours = !file_read(arena_format(&paths, "%s/index.html", folder), &page, error) &&
                page_is_from_qwatt(strbuf_text(&page));
    const char *foreign = NULL;
    for (size_t i = 0; i < COUNT_OF(parts) && !ours; i++)
        if (!lstat(arena_format(&paths, "%s/%s", folder, parts[i]), &status))
            foreign = parts[i];
    strbuf_release(&page);
    arena_release(&paths);
    return foreign ? fail(error,
                          "'%s/%s' is not from a qwatt report, and would be replaced; choose "
                          "another folder with -o",
                          folder, foreign)
                   : 0;
}

static int write_tables(struct report *report, const char *folder, struct error *error)
{
    int status = folder_make(folder, error);
    for (size_t i = 0; i < report->entries.count && !status; i++) {
        const struct report_entry *entry = &report->entries.items[i];
        if (!entry->failure)
            status =
                table_save(&entry->table,
                           arena_format(&report->texts, "%s/%s.csv", folder, entry->name), error);
    }
    return status;
}

static int draw(const struct chart *chart, const char *folder, const char *formats,
                struct strbuf *svg, struct error *error)
{
    static const char *const others[] = {"png", "pdf"};
    int status = chart_draw(chart, folder, "svg", svg, error);
    if (!status && !svg->length)
        status = fail(error, "%s.gp drew nothing", chart->name);
    for (size_t i = 0; i < COUNT_OF(others) && !status; i++)
        if (list_has(formats, ',', span_of(others[i])))
            status = chart_draw(chart, folder, others[i], NULL, error);
    return status;
}

/* A chart that gnuplot cannot draw is not an error: the report leaves it out, and says so. */
static int write_charts(struct report *report, const char *folder, const char *formats,
                        const volatile sig_atomic_t *stop, struct error *error)
{
    const struct context *context = report->query->data->context;
    struct chart **charts = report->charts.all.items;
    size_t count = report->charts.all.count, first_failed = count;
    struct error first_error;
    int status = folder_make(folder, error);
    for (size_t i = 0; i < count && !status; i++)
        status = chart_is_empty(charts[i]) ? 0 : chart_write(charts[i], folder, error);
    if (status)
        return -1;
    if (gnuplot_check(&first_error)) {
        strbuf_addf(&report->chart_note,
                    "There are no charts (%s). Their scripts and data are in charts/.",
                    first_error.message);
        return 0;
    }
#pragma omp parallel for num_threads(context->threads) schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        struct error own;
        context_progress(context, "drawing charts", (double)i / (double)count);
        if (*stop || chart_is_empty(charts[i]) ||
            !draw(charts[i], folder, formats, &report->svgs[i], &own))
            continue;
#pragma omp critical
        if (i < first_failed) {
            first_failed = i;
            first_error = own;
        }
    }
    if (first_failed < count)
        strbuf_addf(&report->chart_note, "Some charts could not be drawn (%s).",
                    first_error.message);
    return 0;
}

static int write_pages(struct report *report, const char *folder, struct error *error)
{
    struct strbuf markdown = {0}, html = {0};
    page_render(report, &markdown, &html);
    int status =
        file_write(arena_format(&report->texts, "%s/report.md", folder), &markdown, error) ||
        file_write(arena_format(&report->texts, "%s/index.html", folder), &html, error);
    strbuf_release(&markdown);
    strbuf_release(&html);
    return status;
}

static int move_into_place(struct arena *paths, const char *staging, const char *folder,
                           struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *place = arena_format(paths, "%s/%s", folder, parts[i]);
        if (!strchr(parts[i], '.'))
            rename(place, arena_format(paths, "%s/old-%s", staging, parts[i]));
        if (rename(arena_format(paths, "%s/%s", staging, parts[i]), place))
            return fail(error, "cannot write '%s': %s", place, strerror(errno));
    }
    return 0;
}

int report_write(struct report *report, const char *folder, const char *formats,
                 const volatile sig_atomic_t *stop, struct error *error)
{
    struct arena *paths = &report->texts;
    char *staging = report_check_folder(folder, error) || folder_make(folder, error)
                        ? NULL
                        : folder_make_temporary(arena_format(paths, "%s/.qwatt-", folder), error);
    if (!staging)
        return -1;
    int status =
        write_tables(report, arena_format(paths, "%s/tables", staging), error) ||
        write_charts(report, arena_format(paths, "%s/charts", staging), formats, stop, error) ||
        write_pages(report, staging, error);
    if (!status)
        status = *stop ? fail(error, "interrupted; '%s' is as it was", folder)
                       : move_into_place(paths, staging, folder, error);
    folder_remove(staging);
    free(staging);
    return status ? -1 : 0;
}
