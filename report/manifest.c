#include "report/manifest.h"

#include "base/util/files.h"
#include "plots/gnuplot.h"
#include "report/page/page.h"

#include <dirent.h>
#include <sys/stat.h>
#include <zlib.h>

/* Of a file that is not regular or cannot be read, it is 0, as of an empty one. */
static uint32_t checksum_of(const char *path)
{
    struct stat status;
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    unsigned char chunk[1 << 15];
    uLong sum = 0;
    for (size_t got; file && (got = fread(chunk, 1, sizeof(chunk), file));)
        sum = crc32(sum, chunk, (uInt)got);
    if (file)
        fclose(file);
    return (uint32_t)sum;
}

bool manifest_file_unchanged(const struct manifest_file *file, const char *path)
{
    return file->checksum && checksum_of(path) == file->checksum;
}

const struct manifest_file *manifest_find(const struct manifest *manifest, const char *name)
{
    EACH (file, manifest->files)
        if (!strcmp(file->name, name))
            return file;
    return NULL;
}

/* Whether a report could have written a file of this name, so that no list can reach further. */
static bool is_report_name(struct span name)
{
    if (list_has("index.html,report.md", ',', name))
        return true;
    return list_has("tables,charts,paper", ',', span_take(&name, '/')) && name.length &&
           name.at[0] != '.' && !span_find(name, '/');
}

static void add(struct manifest *manifest, const char *name, uint32_t checksum)
{
    if (is_report_name(span_of(name)) && !manifest_find(manifest, name))
        PUSH(manifest->files, (struct manifest_file){name, checksum});
}

/* The text of a file, which lasts as long as the manifest; empty if there is none. */
static const char *text_of(struct manifest *manifest, const char *folder, const char *name)
{
    struct strbuf text = {0};
    struct error ignored;
    file_read(arena_format(&manifest->texts, "%s/%s", folder, name), &text, &ignored);
    const char *kept = arena_text(&manifest->texts, strbuf_text(&text), text.length);
    strbuf_release(&text);
    return kept;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void scan_part(struct manifest *manifest, const char *folder, const char *part)
{
    struct dirent **entries = NULL;
    int count =
        scandir(arena_format(&manifest->texts, "%s/%s", folder, part), &entries, NULL, by_name);
    for (int i = 0; i < count; i++) {
        add(manifest, arena_format(&manifest->texts, "%s/%s", part, entries[i]->d_name), 0);
        free(entries[i]);
    }
    free(entries);
}

/* The page comes last, so that it is replaced after all that it links to. */
static void scan_names(struct manifest *manifest, const char *folder)
{
    scan_part(manifest, folder, "charts");
    scan_part(manifest, folder, "tables");
    scan_part(manifest, folder, "paper");
    add(manifest, "report.md", 0);
    add(manifest, "index.html", 0);
}

void manifest_scan(struct manifest *manifest, const char *folder)
{
    scan_names(manifest, folder);
    EACH (file, manifest->files)
        file->checksum = checksum_of(arena_format(&manifest->texts, "%s/%s", folder, file->name));
}

/* The pages of a report that came with no list. */
struct pages {
    struct manifest *manifest;
    const char *folder, *html, *markdown;
};

/* Each table on the page has an anchor, even if it has no rows and so no link to its file. */
static bool shows_table(const struct pages *pages, const char *name)
{
    struct span file = span_of(name);
    if (!span_is(span_take(&file, '/'), "tables") || !span_ends(file, ".csv"))
        return false;
    static const char *const tags[] = {"section", "article", "details", "details class=\"detail\""};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (strstr(pages->html, arena_format(&pages->manifest->texts, "<%s id=\"%.*s\"", tags[i],
                                             (int)(file.length - strlen(".csv")), file.at)))
            return true;
    return false;
}

/* A table by week or month is written even where the page shows a shorter period instead. */
static bool is_unshown_table(const struct pages *pages, const char *name)
{
    struct arena *texts = &pages->manifest->texts;
    for (size_t i = 0; i < analysis_count; i++) {
        const struct analysis *analysis = analysis_in_order(i);
        for (struct span rest = span_of(analysis->also_by ? analysis->also_by : ""); rest.length;) {
            struct span keys = span_take(&rest, ';'), first = span_take(&keys, ',');
            if (list_has("week,month", ',', first) &&
                !strcmp(name,
                        arena_format(texts, "tables/%s-by-%.*s%s%.*s.csv", analysis->name,
                                     SPAN_BRIEF(first), keys.length ? "-" : "", SPAN_BRIEF(keys))))
                return shows_table(pages, arena_format(texts, "tables/%s.csv", analysis->name));
        }
    }
    return false;
}

/* Whether the command that the page records asked for charts in this format. */
static bool asked_for(const struct pages *pages, const char *format)
{
    const char *footer = strstr(pages->html, "<footer>");
    const char *option = footer ? strstr(footer, " --charts ") : NULL;
    struct span rest = span_of(option ? option + strlen(" --charts ") : "");
    return span_contains(span_take_word(&rest), format);
}

static bool is_chart_file(const struct pages *pages, const char *name)
{
    struct arena *texts = &pages->manifest->texts;
    const char *dot = strrchr(name, '.');
    if (!span_starts(span_of(name), "charts/") || !dot ||
        !(list_has("gp,tsv,svg", ',', span_of(dot + 1)) ||
          (list_has("png,pdf", ',', span_of(dot + 1)) && asked_for(pages, dot + 1))))
        return false;
    const char *stem = arena_text(texts, name, (size_t)(dot - name));
    if (strstr(pages->markdown, arena_format(texts, "](%s.svg)", stem)))
        return true;
    /* The pages do not name a chart that was not drawn, but its script does. */
    if (file_exists(arena_format(texts, "%s/%s.svg", pages->folder, stem)))
        return false;
    const char *script =
        text_of(pages->manifest, pages->folder, arena_format(texts, "%s.gp", stem));
    return chart_script_is_for(script, stem + strlen("charts/"));
}

/* paper.tex has an \input for each of the others. */
static bool is_paper_file(const struct pages *pages, const char *name)
{
    struct span file = span_of(name);
    if (!span_is(span_take(&file, '/'), "paper") || !strstr(pages->html, "paper/paper.tex") ||
        !(span_ends(file, ".tex") || span_ends(file, ".pdf")))
        return false;
    return span_is(file, "paper.tex") ||
           strstr(text_of(pages->manifest, pages->folder, "paper/paper.tex"),
                  arena_format(&pages->manifest->texts, "\\input{%.*s%s}",
                               (int)(file.length - strlen(".tex")), file.at,
                               span_ends(file, ".pdf") ? "-figure" : ""));
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* The page was written last, so a file that is newer has been changed since. */
static void read_pages(struct manifest *manifest, const char *folder)
{
    struct pages pages = {manifest, folder, text_of(manifest, folder, "index.html"),
                          text_of(manifest, folder, "report.md")};
    struct manifest present = {0};
    struct stat page, status;
    if (stat(arena_format(&manifest->texts, "%s/index.html", folder), &page))
        return;
    scan_names(&present, folder);
    arena_adopt(&manifest->texts, &present.texts);
    EACH (file, present.files) {
        const char *path = arena_format(&manifest->texts, "%s/%s", folder, file->name);
        if (!stat(path, &status) &&
            (!strchr(file->name, '/') || shows_table(&pages, file->name) ||
             is_unshown_table(&pages, file->name) || is_chart_file(&pages, file->name) ||
             is_paper_file(&pages, file->name)))
            add(manifest, file->name,
                is_later(status.st_mtim, page.st_mtim) ? 0 : checksum_of(path));
    }
    manifest_release(&present);
}

void manifest_read(struct manifest *manifest, const char *folder)
{
    for (struct span rest = span_of(text_of(manifest, folder, MANIFEST_NAME)); rest.length;) {
        struct span line = span_take_line(&rest);
        int64_t checksum;
        if (span_take_whole(&line, &checksum) && span_eat(&line, ' '))
            add(manifest, arena_text(&manifest->texts, line.at, line.length), (uint32_t)checksum);
    }
    /* If another page has taken the place of the listed one, the list is not that page's. */
    const struct manifest_file *page = manifest_find(manifest, "index.html");
    const char *path = arena_format(&manifest->texts, "%s/index.html", folder);
    if (page && (!file_exists(path) || manifest_file_unchanged(page, path)))
        return;
    if (page_is_from_qwatt(text_of(manifest, folder, "index.html")))
        read_pages(manifest, folder);
    else
        manifest->files.count = 0;
}

int manifest_write(const struct manifest *manifest, const char *folder, struct error *error)
{
    struct strbuf text = {0};
    char *path = xformat("%s/" MANIFEST_NAME, folder);
    strbuf_adds(&text, "# The CRC-32 and name of each file that qwatt report wrote here. The next "
                       "report touches no other.\n");
    EACH (file, manifest->files)
        strbuf_addf(&text, "%lu %s\n", (unsigned long)file->checksum, file->name);
    int status = file_write(path, &text, error);
    free(path);
    strbuf_release(&text);
    return status;
}

void manifest_release(struct manifest *manifest)
{
    free(manifest->files.items);
    arena_release(&manifest->texts);
}
