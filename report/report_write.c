/* Writes a report's files to a hidden staging folder, then moves them into place together. */
#include "report/report.h"

#include "base/util/files.h"
#include "base/util/output.h"
#include "plots/gnuplot.h"
#include "report/manifest.h"
#include "report/page/page.h"
#include "report/paper/paper.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const parts[] = {"tables", "charts", "paper", "report.md", "index.html"};

int report_check_folder(const char *folder, struct error *error)
{
    struct manifest earlier = {0};
    const char *foreign = NULL;
    manifest_read(&earlier, folder);
    for (size_t i = 0; i < COUNT_OF(parts) && !earlier.files.count; i++)
        if (file_exists(arena_format(&earlier.texts, "%s/%s", folder, parts[i])))
            foreign = parts[i];
    manifest_release(&earlier);
    return foreign
               ? fail(error, "'%s/%s' is not from a qwatt report; choose another folder with -o",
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

enum drawing { DRAWN, NOT_DRAWN, NOT_WRITTEN };

static enum drawing draw(const struct chart *chart, const char *folder, const char *formats,
                         struct strbuf *svg, struct error *error)
{
    static const char *const all[] = {"svg", "png", "pdf"};
    enum drawing outcome = DRAWN;
    for (size_t i = 0; i < COUNT_OF(all) && outcome == DRAWN; i++) {
        struct strbuf other = {0}, *image = i ? &other : svg;
        if (i && !list_has(formats, ',', span_of(all[i])))
            continue;
        if (chart_render(chart, folder, all[i], image, error))
            outcome = NOT_DRAWN;
        else if (chart_save(chart, folder, all[i], image, error))
            outcome = NOT_WRITTEN;
        strbuf_release(&other);
    }
    return outcome;
}

/* A heat map spans both columns. */
static enum drawing draw_for_paper(const struct chart *chart, const char *folder,
                                   const char *paper_folder, struct error *error)
{
    struct strbuf image = {0};
    enum drawing outcome =
        chart_render(chart, folder, chart->kind == CHART_HEAT ? "pdf" : "column", &image, error)
            ? NOT_DRAWN
        : chart_save(chart, paper_folder, "pdf", &image, error) ? NOT_WRITTEN
                                                                : DRAWN;
    strbuf_release(&image);
    return outcome;
}

/* A chart that gnuplot cannot draw is not an error: the report leaves it out, and says so. */
static int write_charts(struct report *report, const char *folder, const char *paper_folder,
                        const char *formats, const volatile sig_atomic_t *stop, struct error *error)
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
        enum drawing outcome = *stop || chart_is_empty(charts[i])
                                   ? DRAWN
                                   : draw(charts[i], folder, formats, &report->svgs[i], &own);
        if (outcome == DRAWN && !*stop && paper_has_chart(report, i))
            outcome = draw_for_paper(charts[i], folder, paper_folder, &own);
#pragma omp critical
        if (outcome == NOT_WRITTEN) {
            status = -1;
            *error = own;
        } else if (outcome == NOT_DRAWN && i < first_failed) {
            first_failed = i;
            first_error = own;
        }
    }
    if (first_failed < count)
        strbuf_addf(&report->chart_note, "Some charts could not be drawn (%s).",
                    first_error.message);
    return status;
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

/* A name is a report's to write if nothing has it, or an earlier report wrote it. A link is
 * followed only to what that report wrote. */
static int check_place(const struct manifest *earlier, const char *name, const char *path,
                       struct error *error)
{
    const struct manifest_file *listed = manifest_find(earlier, name);
    struct stat status;
    if (lstat(path, &status) ||
        (listed && (S_ISREG(status.st_mode) || manifest_file_unchanged(listed, path))))
        return 0;
    return fail(error,
                "'%s' is not from a qwatt report, and would be replaced; move it, or choose "
                "another folder with -o",
                path);
}

/* Removes the earlier files that the new report lacks. One that was changed stays, and stays
 * listed. */
static void remove_stale(const struct manifest *earlier, struct manifest *written,
                         const char *folder)
{
    EACH (file, earlier->files) {
        const char *path = arena_format(&written->texts, "%s/%s", folder, file->name);
        if (!manifest_find(written, file->name) && file_exists(path) &&
            (!manifest_file_unchanged(file, path) || unlink(path)))
            PUSH(written->files, *file);
    }
}

/* Both reports' files are listed while they are moved, so that a crash leaves none unlisted. */
static int move_into_place(struct arena *paths, const char *staging, const char *folder,
                           struct error *error)
{
    struct manifest earlier = {0}, written = {0};
    manifest_read(&earlier, folder);
    manifest_scan(&written, staging);
    size_t count = written.files.count;
    int status = 0;
    EACH (file, written.files)
        status = status || check_place(&earlier, file->name,
                                       arena_format(paths, "%s/%s", folder, file->name), error);
    status = status || folder_make(arena_format(paths, "%s/tables", folder), error) ||
             folder_make(arena_format(paths, "%s/charts", folder), error) ||
             folder_make(arena_format(paths, "%s/paper", folder), error);
    EACH (file, earlier.files)
        if (!manifest_find(&written, file->name))
            PUSH(written.files, *file);
    status = status || manifest_write(&written, folder, error);
    written.files.count = count;
    EACH (file, written.files)
        status = status || output_move(arena_format(paths, "%s/%s", staging, file->name),
                                       arena_format(paths, "%s/%s", folder, file->name), error);
    if (!status)
        remove_stale(&earlier, &written, folder);
    status = status || manifest_write(&written, folder, error);
    manifest_release(&earlier);
    manifest_release(&written);
    return status;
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
    const char *paper = arena_format(paths, "%s/paper", staging);
    int status = folder_make(paper, error) ||
                 write_tables(report, arena_format(paths, "%s/tables", staging), error) ||
                 write_charts(report, arena_format(paths, "%s/charts", staging), paper, formats,
                              stop, error) ||
                 paper_write(report, paper, error) || write_pages(report, staging, error);
    if (!status)
        status = *stop ? fail(error, "interrupted; '%s' is as it was", folder)
                       : move_into_place(paths, staging, folder, error);
    folder_remove(staging);
    free(staging);
    return status ? -1 : 0;
}
