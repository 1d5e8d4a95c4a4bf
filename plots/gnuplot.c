#include "plots/gnuplot.h"

#include "base/text/template.h"
#include "base/util/files.h"
#include "base/util/process.h"

#include "base/util/stats.h"
#include <errno.h>
#include <unistd.h>

enum { WIDTH = 880, LONGEST_LABEL = 38, LONGEST_TITLE = 96, MOST_TICKS = 60 };
/* In pixels: a heat map's top margin, a letter's width, and a slanted letter's drop and width. */
enum { HEAT_TOP = 46, LETTER = 7, SLANT_DROP = 4, SLANT_REACH = 6 };

/* For the inside of double quotes, where gnuplot would run a backquoted command. */
static void escape_gnuplot(struct strbuf *out, const char *text)
{
    for (; *text; text++) {
        if ((unsigned char)*text < ' ')
            strbuf_addc(out, ' ');
        else if (strchr("\"\\`@", *text))
            strbuf_addf(out, "\\%03o", (unsigned)*text);
        else
            strbuf_addc(out, *text);
    }
}

/* A data file has no escape for a quote. gnuplot's SVG passes "&#" through as markup, so a
 * zero-width space goes between the two. */
static void add_label(struct strbuf *out, const char *text, size_t width)
{
    struct strbuf shown = {0};
    text_shorten(&shown, text ? text : "", width);
    for (const char *c = shown.data; *c; c++) {
        if (*c == '"' || *c == '\\')
            strbuf_adds(out, *c == '"' ? "″" : "⧵");
        else if (*c == '&' && c[1] != ' ')
            strbuf_adds(out, "&\xe2\x80\x8b");
        else
            strbuf_addc(out, (char)((unsigned char)*c < ' ' ? ' ' : *c));
    }
    strbuf_release(&shown);
}

static void add_quoted(struct strbuf *out, const char *text)
{
    strbuf_addc(out, '"');
    add_label(out, text, LONGEST_LABEL);
    strbuf_adds(out, "\"\t");
}

static void add_value(struct strbuf *out, double value)
{
    if (known(value))
        strbuf_add_number(out, value, 6);
    else
        strbuf_adds(out, "NaN");
    strbuf_addc(out, '\t');
}

static void add_data(struct strbuf *out, const struct chart *chart)
{
    strbuf_adds(out, "\"label\"\t\"x\"\t\"note\"\t");
    EACH (sery, chart->series)
        add_quoted(out, sery->label);
    out->data[out->length - 1] = '\n';
    for (size_t row = 0; row < chart->rows.count; row++) {
        add_quoted(out, chart->rows.items[row].label);
        add_value(out, chart->time_x ? round(chart->rows.items[row].x) : chart->rows.items[row].x);
        add_quoted(out, chart->rows.items[row].note);
        for (size_t i = 0; i < chart->series.count; i++)
            add_value(out, chart->values.items[row * chart->series.count + i] *
                               (chart->percent ? 100 : 1));
        out->data[out->length - 1] = '\n';
    }
}

/* What a script needs to know of the data, to lay it out. */
struct extent {
    double x_from, x_to, low, high;
    size_t label_width, note_width, series_width; /* in characters */
};

static size_t widest(size_t width, const char *text)
{
    size_t own = text_width(text) < LONGEST_LABEL ? text_width(text) : LONGEST_LABEL;
    return own > width ? own : width;
}

static struct extent extent_of(const struct chart *chart)
{
    struct extent extent = {MISSING, MISSING, MISSING, MISSING, 0, 0, 0};
    bool stacked = chart->stacked || chart->kind == CHART_COLUMNS;
    for (size_t row = 0; row < chart->rows.count; row++) {
        double sum = 0;
        for (size_t i = 0; i < chart->series.count; i++) {
            double value = chart->values.items[row * chart->series.count + i];
            sum += or_else(value, 0);
            extent.low = fmin(extent.low, value);
            extent.high = fmax(extent.high, stacked ? sum : value);
        }
        extent.x_from = fmin(extent.x_from, chart->rows.items[row].x);
        extent.x_to = fmax(extent.x_to, chart->rows.items[row].x + chart->step);
        extent.label_width = widest(extent.label_width, chart->rows.items[row].label);
        extent.note_width = widest(extent.note_width, chart->rows.items[row].note);
    }
    EACH (sery, chart->series)
        extent.series_width = widest(extent.series_width, sery->label);
    extent.x_from = or_else(chart->x_from, extent.x_from);
    extent.x_to = or_else(chart->x_to, extent.x_to);
    extent.high =
        or_else(chart->value_to, fmax(extent.high, chart->mark)) * (chart->percent ? 100 : 1);
    extent.low *= chart->percent ? 100 : 1;
    return extent;
}

/* Whether a heat map's column labels are too long to lie flat. */
static bool heat_slants(const struct chart *chart, const struct extent *extent)
{
    return chart->series.count * (extent->series_width + 1) + extent->label_width > 104;
}

/* In pixels. gnuplot misjudges the room for slanted labels, so a heat map sets its own margins. */
static double heat_bottom_margin(const struct chart *chart, const struct extent *extent)
{
    return (chart->x_label ? 60 : 36) +
           (heat_slants(chart, extent) ? (double)extent->series_width * SLANT_DROP : 0);
}

static double heat_left_margin(const struct chart *chart, const struct extent *extent)
{
    double left = 20 + (double)extent->label_width * LETTER;
    double cell = (WIDTH - 250.0) / (double)chart->series.count;
    for (size_t i = 0; heat_slants(chart, extent) && i < chart->series.count; i++)
        left = fmax(left, 10 + (double)widest(0, chart->series.items[i].label) * SLANT_REACH -
                              ((double)i + 0.5) * cell);
    return round(left);
}

static double key_columns(const struct extent *extent)
{
    return floor(100.0 / ((double)extent->series_width + 9));
}

static double height_of(const struct chart *chart, const struct extent *extent)
{
    double rows = (double)chart->rows.count, series = (double)chart->series.count;
    double key_rows = series > 1 && !chart->band ? ceil(series / key_columns(extent)) : 0;
    switch (chart->kind) {
    case CHART_BARS:
        return (key_rows > 0 ? 160 : 125) + 19 * key_rows +
               rows * (chart->stacked ? 22 : 12 + 10 * series);
    case CHART_INTERVALS:
        return 145 + rows * 22;
    case CHART_HEAT:
        return HEAT_TOP + rows * 26 + heat_bottom_margin(chart, extent);
    case CHART_TIMELINE:
        return 130 + fmin(rows, MOST_TICKS) * (rows < 12 ? 28 : 15);
    default:
        return 380 + 19 * key_rows;
    }
}

static void add_variables(struct strbuf *out, const struct chart *chart)
{
    struct extent extent = extent_of(chart);
    const struct {
        const char *name;
        double value;
    } variables[] = {{"width", WIDTH},
                     {"height", round(height_of(chart, &extent))},
                     {"rows", (double)chart->rows.count},
                     {"series", (double)chart->series.count},
                     {"x_from", extent.x_from},
                     {"x_to", extent.x_to},
                     {"step", chart->step},
                     {"mark", or_else(chart->mark, 0) * (chart->percent ? 100 : 1)},
                     {"low", extent.low},
                     {"high", extent.high},
                     {"label_width", (double)extent.label_width},
                     {"note_width", (double)extent.note_width},
                     {"key_columns", key_columns(&extent)},
                     {"stacked", chart->stacked},
                     {"percent", chart->percent},
                     {"time_x", chart->time_x},
                     {"large_points", chart->large_points},
                     {"band", chart->band},
                     {"log_x", chart->log_x},
                     {"log_y", chart->log_y},
                     {"signed", chart->signed_scale}};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        strbuf_addf(out, "%s = ", variables[i].name);
        add_value(out, variables[i].value);
        out->data[out->length - 1] = '\n';
    }
    if (chart->kind == CHART_HEAT)
        strbuf_addf(out, "head = %d\nfoot = %.0f\nleft = %.0f\nslanted = %d\n", HEAT_TOP,
                    heat_bottom_margin(chart, &extent), heat_left_margin(chart, &extent),
                    heat_slants(chart, &extent));
    for (size_t i = 0; chart->kind < CHART_HEAT && i < chart->series.count; i++)
        strbuf_addf(out, "set linetype %zu linecolor rgb \"#%06x\"\n", i + 1,
                    chart->series.items[i].colour);
}

static void add_script(struct strbuf *out, const struct chart *chart)
{
    static const char *const scripts[] = {
        [CHART_BARS] = "plots/bars.gp",        [CHART_INTERVALS] = "plots/intervals.gp",
        [CHART_COLUMNS] = "plots/columns.gp",  [CHART_LINES] = "plots/lines.gp",
        [CHART_POINTS] = "plots/points.gp",    [CHART_HEAT] = "plots/heat.gp",
        [CHART_TIMELINE] = "plots/timeline.gp"};
    struct strbuf variables = {0}, title = {0}, x_label = {0}, y_label = {0};
    add_variables(&variables, chart);
    add_label(&title, chart->title, LONGEST_TITLE);
    add_label(&x_label, chart->x_label, LONGEST_TITLE);
    add_label(&y_label, chart->y_label, LONGEST_TITLE);
    template_fill(out, span_of(asset_text("plots/common.gp")), escape_gnuplot,
                  VALUES("name", chart->name, "variables", variables.data, "title",
                         strbuf_text(&title), "x_label", strbuf_text(&x_label), "y_label",
                         strbuf_text(&y_label)));
    strbuf_adds(out, asset_text(scripts[chart->kind]));
    strbuf_release(&variables);
    strbuf_release(&title);
    strbuf_release(&x_label);
    strbuf_release(&y_label);
}

static int write_part(const struct chart *chart, const char *folder, const char *ending,
                      void (*add)(struct strbuf *, const struct chart *), struct error *error)
{
    struct strbuf text = {0};
    char *path = xformat("%s/%s.%s", folder, chart->name, ending);
    add(&text, chart);
    int status = file_write(path, &text, error);
    free(path);
    strbuf_release(&text);
    return status;
}

int chart_write(const struct chart *chart, const char *folder, struct error *error)
{
    return write_part(chart, folder, "tsv", add_data, error)
               ? -1
               : write_part(chart, folder, "gp", add_script, error);
}

int chart_formats_check(const char *formats, struct error *error)
{
    for (struct span rest = span_of(formats); rest.length;)
        if (!list_has("svg,png,pdf", ',', span_trim(span_take(&rest, ','))))
            return misuse(error, "--charts takes a list of svg, png and pdf, not '%s'", formats);
    return 0;
}

int gnuplot_check(struct error *error)
{
    return process_run((const char *[]){"gnuplot", "--version", NULL}, error);
}

/* Browsers blur a stretched image, which would run one node's band into the next. */
static void sharpen_image(struct strbuf *svg)
{
    const char *image = strstr(strbuf_text(svg), "<image ");
    struct strbuf sharp = {0};
    if (!image)
        return;
    strbuf_add(&sharp, svg->data, image - svg->data);
    strbuf_addf(&sharp, "<image style='image-rendering:pixelated'%s", image + strlen("<image"));
    strbuf_release(svg);
    *svg = sharp;
}

/* So that the same chart gives the same bytes. Blanks keep the PDF's byte offsets valid. */
static void remove_date(struct strbuf *pdf)
{
    static const char key[] = "/CreationDate (";
    char *from = pdf->length ? memmem(pdf->data, pdf->length, key, strlen(key)) : NULL;
    char *to = from ? memchr(from, ')', pdf->data + pdf->length - from) : NULL;
    if (to)
        memset(from, ' ', to + 1 - from);
}

/* The image comes through a pipe, since gnuplot does not notice a full disk. */
static int run_gnuplot(const struct chart *chart, const char *folder, const char *format,
                       struct strbuf *image, struct error *error)
{
    struct strbuf setup = {0};
    /* "./" keeps a folder's name from meaning anything to gnuplot, as a leading ~ would. */
    template_fill(&setup,
                  span_of("cd \"{{dot}}{{folder}}\"; format = \"{{format}}\"; to_stdout = 1"),
                  escape_gnuplot,
                  VALUES("dot", folder[0] == '/' ? "" : "./", "folder", folder, "format", format));
    char *script = xformat("%s.gp", chart->name);
    char chunk[1 << 14];
    struct process process;
    int status = process_start(
        &process, (const char *[]){"gnuplot", "-d", "-e", setup.data, script, NULL}, NULL, error);
    for (ssize_t got;
         !status && (got = TEMP_FAILURE_RETRY(read(process.output, chunk, sizeof(chunk)))) > 0;)
        strbuf_add(image, chunk, (size_t)got);
    status = status ? status : process_finish(&process, NULL, error);
    if (!status && !image->length)
        status = fail(error, "gnuplot drew nothing");
    if (status)
        error_prefix(error, "%s", script);
    free(script);
    strbuf_release(&setup);
    return status;
}

int chart_render(const struct chart *chart, const char *folder, const char *format,
                 struct strbuf *image, struct error *error)
{
    if (run_gnuplot(chart, folder, format, image, error)) {
        strbuf_release(image);
        return -1;
    }
    if (chart->kind == CHART_TIMELINE && !strcmp(format, "svg"))
        sharpen_image(image);
    if (!strcmp(format, "pdf") || !strcmp(format, "column"))
        remove_date(image);
    return 0;
}

int chart_save(const struct chart *chart, const char *folder, const char *format,
               const struct strbuf *image, struct error *error)
{
    char *path = xformat("%s/%s.%s", folder, chart->name, format);
    int status = file_write(path, image, error);
    free(path);
    return status;
}

int chart_draw(const struct chart *chart, const char *folder, const char *format,
               struct error *error)
{
    struct strbuf image = {0};
    int status = chart_render(chart, folder, format, &image, error) ||
                 chart_save(chart, folder, format, &image, error);
    strbuf_release(&image);
    return status ? -1 : 0;
}

bool chart_script_is_for(const char *script, const char *name)
{
    struct span model = span_of(asset_text("plots/common.gp")), rest = span_of(script);
    struct strbuf line = {0};
    template_fill(&line, span_take_line(&model), escape_gnuplot, VALUES("name", name));
    bool same = span_is(span_take_line(&rest), strbuf_text(&line));
    strbuf_release(&line);
    return same;
}
