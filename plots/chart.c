#include "plots/chart.h"

#include "base/text/text.h"
#include "base/util/stats.h"

#include <strings.h>

/* Okabe and Ito's palette, then some of Paul Tol's muted one. */
colour colour_nth(size_t n)
{
    static const colour palette[] = {
        COLOUR_BLUE, COLOUR_ORANGE, COLOUR_GREEN, COLOUR_RED, COLOUR_SKY, COLOUR_PINK, 0x332288,
        0xddcc77,    0x882255,      0x999933,     0x222222,   0x88ccaa,   0xb3d9f2,    0x7a5200,
        0xf2c6de,    0x004d38,      0xf0e442,     0x9988dd,   0xffb380,   0x003f63};
    return palette[n % COUNT_OF(palette)];
}

static const char *copy_text(struct chart *chart, const char *text)
{
    return arena_text(&chart->texts, text ? text : "", text ? strlen(text) : 0);
}

static bool name_is_taken(const struct charts *charts, const char *name)
{
    EACH (chart, charts->all)
        if (!strcasecmp((*chart)->name, name))
            return true;
    return false;
}

struct chart *charts_add(struct charts *charts, enum chart_kind kind, const char *subject,
                         const char *title_format, ...)
{
    struct chart *chart = xmalloc(1, sizeof(*chart));
    struct strbuf text = {0};
    va_list arguments;
    *chart = (struct chart){
        .kind = kind, .x_from = MISSING, .x_to = MISSING, .value_to = MISSING, .mark = MISSING};
    va_start(arguments, title_format);
    chart->title = arena_vformat(&chart->texts, title_format, arguments);
    va_end(arguments);
    strbuf_adds(&text, charts->prefix ? charts->prefix : "chart");
    if (subject) {
        strbuf_addc(&text, '-');
        escape_file_name(&text, subject);
    }
    for (size_t length = text.length, number = 2; name_is_taken(charts, text.data); number++) {
        strbuf_cut(&text, length);
        strbuf_addf(&text, "-%zu", number);
    }
    chart->name = copy_text(chart, text.data);
    strbuf_release(&text);
    PUSH(charts->all, chart);
    return chart;
}

void charts_release(struct charts *charts)
{
    for (size_t i = 0; i < charts->all.count; i++) {
        struct chart *chart = charts->all.items[i];
        free(chart->series.items);
        free(chart->rows.items);
        free(chart->values.items);
        arena_release(&chart->texts);
        free(chart);
    }
    free(charts->all.items);
    *charts = (struct charts){0};
}

void chart_add_series(struct chart *chart, const char *label, colour shade)
{
    PUSH(chart->series, (struct chart_series){copy_text(chart, label), shade});
}

void chart_add_row(struct chart *chart, struct chart_row row, const double *values)
{
    PUSH(chart->rows,
         (struct chart_row){copy_text(chart, row.label), copy_text(chart, row.note), row.x});
    for (size_t i = 0; i < chart->series.count; i++)
        PUSH(chart->values,
             isfinite(values[i]) && !(chart->log_y && values[i] <= 0) ? values[i] : MISSING);
}

bool chart_is_empty(const struct chart *chart)
{
    EACH (value, chart->values)
        if (known(*value) && (*value != 0 || chart->kind == CHART_TIMELINE))
            return false;
    return true;
}
