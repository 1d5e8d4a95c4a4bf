/* Charts on a page. They are embedded as <img> elements, in which no script can run. */
#include "report/page/parts.h"

/* Mail encoding adds a third to the size, and many mail servers refuse more than 10 MB. */
enum { MOST_EMBEDDED_BYTES = 5 << 20 };

/* Skips an attribute at the start of `rest` that only restates SVG's default. */
static bool skip_default(struct span *rest)
{
    static const char *const defaults[] = {" stroke-linecap=\"butt\"",
                                           " stroke-linejoin=\"miter\""};
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (span_starts(*rest, defaults[i])) {
            *rest = span_skip(*rest, strlen(defaults[i]));
            return true;
        }
    }
    return false;
}

/* Removes the last tag of `out` if it opens a group, which is then empty. */
static bool drop_open_group(struct strbuf *out)
{
    const char *tag = out->length ? memrchr(out->data, '<', out->length) : NULL;
    if (!tag || strncmp(tag, "<g ", 3) != 0 || out->data[out->length - 2] == '/')
        return false;
    strbuf_cut(out, (size_t)(tag - out->data));
    return true;
}

/* The markers that gnuplot defines in every file, if this one uses none. */
static struct span unused_definitions(const char *svg)
{
    const char *from = strstr(svg, "<defs>"), *to = from ? strstr(from, "</defs>") : NULL;
    if (!to || strstr(to, "href='#") || strstr(to, "href=\"#") || strstr(to, "url(#"))
        return (struct span){NULL, 0};
    return span_between(from, to + strlen("</defs>"));
}

/* Minifies the SVG to about half its size. A label cannot be mistaken for what is removed, as it
 * holds no quote, line break, tab or '<'. */
static void shrink_svg(struct strbuf *out, const struct strbuf *svg)
{
    const char *text = strbuf_text(svg), *font_at = strstr(text, " font-family=\"");
    const char *font_end = font_at ? strchr(font_at + strlen(" font-family=\""), '"') : NULL;
    char *font = xformat("%.*s", font_end ? (int)(font_end + 1 - font_at) : 0,
                         text + (font_end ? font_at - text : 0));
    struct span rest = {text, svg->length}, unused = unused_definitions(text);
    while (rest.length) {
        size_t breaks = strspn(rest.at, "\n\t");
        if (rest.at == unused.at) {
            rest = span_skip(rest, unused.length);
        } else if (breaks) {
            rest = span_skip(rest, breaks);
            if (*rest.at != '<' || span_starts(rest, "<tspan"))
                strbuf_addc(out, ' ');
        } else if (span_starts(rest, "<svg")) {
            strbuf_addf(out, "<svg%s", font);
            rest = span_skip(rest, strlen("<svg"));
        } else if (*font && span_starts(rest, font)) {
            rest = span_skip(rest, strlen(font));
        } else if (span_starts(rest, "</g>") && drop_open_group(out)) {
            rest = span_skip(rest, strlen("</g>"));
        } else if (!skip_default(&rest)) {
            size_t plain = 1 + strcspn(rest.at + 1, " <\n\t");
            strbuf_add(out, rest.at, plain);
            rest = span_skip(rest, plain);
        }
    }
    free(font);
}

bool chart_belongs(const struct page *page, size_t index, const char *partition)
{
    const char *own = page->report->charts.all.items[index]->partition;
    if (!page->report->svgs[index].length)
        return false;
    if (!own || !*own || !has_partition_sections(page))
        return !partition;
    return partition && !strcmp(own, partition);
}

static void embed(struct page *page, size_t from, size_t count, const char *partition, size_t *room)
{
    for (size_t i = from; i < from + count; i++) {
        if (!chart_belongs(page, i, partition))
            continue;
        strbuf_cut(&page->scratch, 0);
        shrink_svg(&page->scratch, &page->report->svgs[i]);
        if ((page->scratch.length + 2) / 3 * 4 > *room)
            continue;
        text_base64(&page->embedded[i], (struct span){page->scratch.data, page->scratch.length});
        *room -= page->embedded[i].length;
    }
}

void embed_images(struct page *page)
{
    const struct report *report = page->report;
    size_t room = MOST_EMBEDDED_BYTES;
    page->embedded = xcalloc(report->charts.all.count, sizeof(*page->embedded));
    for (int folded = 0; folded < 2; folded++)
        for (size_t i = 0; i < report->entries.count; i++)
            if (is_exhibit(&report->entries.items[i]) != folded)
                embed(page, report->entries.items[i].first_chart,
                      report->entries.items[i].chart_count, NULL, &room);
    for (size_t n = 0; n < page->partition_count; n++)
        embed(page, 0, report->charts.all.count, nth_partition(page, n)->labels[0], &room);
}

void put_chart(struct page *page, size_t index)
{
    const struct chart *chart = page->report->charts.all.items[index];
    const char *base64 = page->embedded ? strbuf_text(&page->embedded[index]) : "";
    PUT(page, *base64 ? "embedded_chart" : "linked_chart", "name", chart->name, "title",
        chart->title, "caption", chart->caption, "base64", base64);
}
